//go:build !linux || !(amd64 || arm64)

package sandbox

import (
	"errors"
	"os"
	"syscall"
)

// Probe asks the kernel what it offers: here, nothing that we use.
func Probe() Kernel { return Kernel{} }

// ProtectSupervisor does nothing on this system.
func ProtectSupervisor() error { return nil }

func ownExecutable() (string, error) { return os.Executable() }

func restrictWorker(Worker, Kernel) error { return nil }

func startProgram(o order) (int, error) {
	if o.Confined {
		return 0, errors.New("this system has no sandbox")
	}
	return o.forkExec(&syscall.SysProcAttr{Setsid: true})
}

// killDescendants reaches only the program's process group on this system.
func killDescendants(program int) { _ = syscall.Kill(-program, syscall.SIGKILL) }

func watchLimits(order) <-chan Limit { return nil }
