package sandbox

import "golang.org/x/sys/unix"

const (
	auditArch = unix.AUDIT_ARCH_AARCH64
	// sysChmod is a number that no call has: arm64 knows only fchmodat.
	sysChmod = 1 << 29
)

// openCalls returns the calls that open a path, each to the argument with its flags.
func openCalls() map[uint32]uint32 { return map[uint32]uint32{unix.SYS_OPENAT: 2} }

func chownCalls() []uint32 { return []uint32{unix.SYS_FCHOWN, unix.SYS_FCHOWNAT} }

func workerArchCalls() []uint32 { return nil }

func programArchCalls() []uint32 { return nil }
