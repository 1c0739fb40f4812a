package harness

import (
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

// serverAttributes also ends a server when its test times out or is killed.
func serverAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}

// unshareNetwork is a command that runs another in an empty network namespace.
func unshareNetwork() ([]string, error) {
	path, err := exec.LookPath("unshare")
	if err != nil {
		return nil, err
	}
	argv := []string{path, "-n"}
	if os.Geteuid() != 0 {
		argv = append(argv, "-r")
	}
	return argv, exec.Command(path, append(argv[1:], "true")...).Run()
}

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP | unix.IFF_LOOPBACK | unix.IFF_RUNNING)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}
