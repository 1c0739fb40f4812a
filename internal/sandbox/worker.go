package sandbox

import (
	"fmt"
	"runtime/debug"
)

// Worker is all that a worker keeps, besides the descriptors that it has or is sent.
type Worker struct {
	// Root, if any, is a folder that it may read.
	Root string
	// Scratch, if any, is a folder that it may read and write. A file's mode is
	// the one that it was created with: chmod is refused everywhere.
	Scratch string
	// Memory bounds its heap and stacks, in bytes; 0 sets no bound.
	Memory int64
}

// ConfineWorker confines every thread of this process for good: no other files,
// no new sockets, no programs, no hold on other processes. It uses all that Probe
// reports and fails if any of that cannot be applied; the rest it goes without.
func ConfineWorker(w Worker) error { return confineWorker(w, Probe()) }

func confineWorker(w Worker, kernel Kernel) error {
	if w.Memory > 0 {
		// The collector and the stack check must trip before the kernel's limit does.
		debug.SetMemoryLimit(min(debug.SetMemoryLimit(-1), w.Memory/4*3))
		debug.SetMaxStack(int(min(w.Memory/8, 256<<20)))
	}
	if err := restrictWorker(w, kernel); err != nil {
		return fmt.Errorf("confining the worker (%s): %w", kernel, err)
	}
	return nil
}
