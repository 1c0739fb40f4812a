package sandbox

import "golang.org/x/sys/unix"

const (
	auditArch = unix.AUDIT_ARCH_X86_64
	sysChmod  = unix.SYS_CHMOD
)

// openCalls returns the calls that open a path, each to the argument with its flags.
func openCalls() map[uint32]uint32 { return map[uint32]uint32{unix.SYS_OPENAT: 2, unix.SYS_OPEN: 1} }

func chownCalls() []uint32 {
	return []uint32{unix.SYS_FCHOWN, unix.SYS_FCHOWNAT, unix.SYS_CHOWN, unix.SYS_LCHOWN}
}

func workerArchCalls() []uint32 { return []uint32{unix.SYS_ARCH_PRCTL, unix.SYS_EPOLL_WAIT} }

// programArchCalls returns the older spellings of calls that programs have anyway.
func programArchCalls() []uint32 {
	return []uint32{
		unix.SYS_ARCH_PRCTL, unix.SYS_OPEN, unix.SYS_CREAT, unix.SYS_STAT, unix.SYS_LSTAT, unix.SYS_ACCESS, unix.SYS_READLINK,
		unix.SYS_GETDENTS, unix.SYS_MKDIR, unix.SYS_RMDIR, unix.SYS_RENAME, unix.SYS_LINK, unix.SYS_UNLINK, unix.SYS_SYMLINK,
		unix.SYS_MKNOD, unix.SYS_PIPE, unix.SYS_DUP2, unix.SYS_POLL, unix.SYS_SELECT, unix.SYS_EPOLL_CREATE,
		unix.SYS_EPOLL_WAIT, unix.SYS_EVENTFD, unix.SYS_SIGNALFD, unix.SYS_FORK, unix.SYS_VFORK, unix.SYS_GETPGRP,
		unix.SYS_ALARM, unix.SYS_PAUSE, unix.SYS_TIME,
	}
}
