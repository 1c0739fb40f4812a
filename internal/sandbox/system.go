package sandbox

// SystemPaths returns what every program may read. Most of /etc is left out,
// because operators mount secrets there, and all of /proc that tells of a process.
func SystemPaths(network bool) []string {
	paths := []string{
		"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store",
		"/etc/alternatives", "/etc/ld.so.cache", "/etc/ld-musl-x86_64.path", "/etc/ld-musl-aarch64.path",
		"/etc/passwd", "/etc/group", "/etc/nsswitch.conf", "/etc/localtime", "/etc/os-release", "/etc/mime.types",
		"/etc/gitconfig", "/etc/perl", "/etc/ssl/openssl.cnf", "/etc/ssl/certs", "/etc/ssl/cert.pem",
		"/etc/pki/tls/certs", "/etc/pki/ca-trust", "/etc/ca-certificates",
		"/dev/zero", "/dev/random", "/dev/urandom",
		"/proc/cpuinfo", "/proc/meminfo", "/sys/devices/system/cpu", "/sys/kernel/mm/transparent_hugepage",
	}
	if network {
		paths = append(paths, "/etc/resolv.conf", "/etc/hosts", "/etc/host.conf", "/etc/gai.conf", "/etc/services", "/etc/protocols")
	}
	return paths
}
