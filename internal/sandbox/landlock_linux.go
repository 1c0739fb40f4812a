//go:build linux && (amd64 || arm64)

package sandbox

import (
	"os"
	"slices"

	"github.com/landlock-lsm/go-landlock/landlock"
	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
)

const (
	readAccess  = ll.AccessFSReadFile | ll.AccessFSReadDir
	writeAccess = ll.AccessFSWriteFile | ll.AccessFSTruncate | ll.AccessFSRemoveDir | ll.AccessFSRemoveFile |
		ll.AccessFSMakeDir | ll.AccessFSMakeReg | ll.AccessFSMakeSym | ll.AccessFSRefer
	// fileAccess is what a rule may give a path that is no folder.
	fileAccess = ll.AccessFSReadFile | ll.AccessFSWriteFile | ll.AccessFSTruncate | ll.AccessFSExecute
)

func landlockConfigs() []landlock.Config {
	return []landlock.Config{
		landlock.V1, landlock.V2, landlock.V3, landlock.V4, landlock.V5, landlock.V6,
		landlock.V7, landlock.V8, landlock.V9, landlock.V10, landlock.V11,
	}
}

func landlockABI() int {
	abi, err := ll.LandlockGetABIVersion()
	if err != nil {
		return 0
	}
	// Without this fix, scoped signals also part the threads of one process.
	const signalFix = 1 << 1
	if errata, err := ll.LandlockGetErrata(); err != nil || errata&signalFix == 0 {
		return min(abi, abiSignals-1)
	}
	return abi
}

// landlockConfig denies all that this ABI can deny. It is strict: the library's
// best effort would confine nothing, in silence, where it met a gap.
func landlockConfig(abi int, network bool) landlock.Config {
	configs := landlockConfigs()
	config := configs[min(abi, len(configs))-1]
	if network {
		config.HandledAccessNet = 0
	}
	return config
}

// allow gives access to those of the paths that exist.
func allow(config landlock.Config, access landlock.AccessFSSet, paths ...string) []landlock.Rule {
	var rules []landlock.Rule
	for _, path := range paths {
		info, err := os.Stat(path)
		if err != nil {
			continue
		}
		rights := access & config.HandledAccessFS
		if !info.IsDir() {
			rights &= fileAccess
		}
		rules = append(rules, landlock.PathAccess(rights, path))
	}
	return rules
}

func workerPaths(w Worker, config landlock.Config) []landlock.Rule {
	return slices.Concat(
		allow(config, readAccess, w.Root, "/usr/share/zoneinfo", "/etc/localtime"), // templates format dates
		allow(config, readAccess|writeAccess, w.Scratch),
	)
}

func programPaths(o order, config landlock.Config) []landlock.Rule {
	rules := slices.Concat(
		allow(config, readAccess|ll.AccessFSExecute, slices.Concat(SystemPaths(o.Network), o.Read)...),
		allow(config, readAccess|writeAccess, "/dev/null"),
	)
	for i := range o.Writable {
		const access = readAccess | writeAccess | ll.AccessFSExecute | ll.AccessFSMakeFifo
		rules = append(rules, allow(config, access, descriptorPath(firstWritableFD+i))...)
	}
	return rules
}
