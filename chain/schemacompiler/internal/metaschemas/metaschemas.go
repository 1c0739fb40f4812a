// Package metaschemas puts off the init function of the JSON Schema library, which
// compiles the metaschemas of five drafts. That is a quarter of each worker's start,
// and few renders compile a schema. Helm imports the library, so it cannot be left out.
//
// This package must not import the library. Go initialises packages in the order of
// their paths where imports allow it, so this one then comes first.
package metaschemas

import (
	"runtime"
	"sync"
	"unsafe"
)

// initTask is the list of a package's initialisers, as the linker lays it out for the runtime.
type initTask struct {
	state, count uint32
	// functions is the first of count addresses. The package's variables come first, and its init functions last.
	functions uintptr
}

const (
	notStarted  = 0
	libraryInit = "github.com/santhosh-tekuri/jsonschema/v6.init.0"
)

//go:linkname libraryTask github.com/santhosh-tekuri/jsonschema/v6..inittask
var libraryTask initTask

// Compile runs the library's init function, once. A schema that is compiled earlier panics.
var Compile = sync.OnceFunc(takeLast(&libraryTask, libraryInit))

// takeLast takes the named function off the end of a task. Any other task is left to
// run as usual, so a new release of Go or of the library can only cost time.
func takeLast(task *initTask, name string) func() {
	if task.state != notStarted || task.count < 2 {
		return func() {}
	}
	last := &unsafe.Slice(&task.functions, task.count)[task.count-1]
	if runtime.FuncForPC(*last).Name() != name {
		return func() {}
	}
	task.count--
	return *(*func())(unsafe.Pointer(&last)) // a func value points at the code's address
}
