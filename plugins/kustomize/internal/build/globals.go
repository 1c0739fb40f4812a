package build

import (
	"context"
	"errors"
	"io"
	"log"
	"runtime"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/openapi"
)

// globals is held by one build at a time, because kyaml keeps its OpenAPI
// schema in unguarded package variables.
var globals = make(chan struct{}, 1)

// schemaState says what a build has done to kyaml's schema. The built-in one is
// slow to parse, so it stays from build to build.
type schemaState struct{ reset bool }

// errSchemaReset asks for the build to start again. What a custom schema does
// depends on what was parsed before it, so it needs the state of a new process.
var errSchemaReset = errors.New("the OpenAPI schema was reset")

func acquireGlobals(ctx context.Context) (_ *schemaState, release func(), _ error) {
	select {
	case globals <- struct{}{}:
	case <-ctx.Done():
		return nil, nil, context.Cause(ctx)
	}
	schema, logOutput := &schemaState{}, log.Writer()
	log.SetOutput(libraryLog{logOutput})
	return schema, func() {
		if schema.reset {
			openapi.ResetOpenAPI()
		}
		log.SetOutput(logOutput)
		<-globals
	}, nil
}

// useSchema applies the kustomization's `openapi`. The first one in a build wins.
func (f *folder) useSchema() error {
	if len(f.OpenAPI) == 0 {
		return nil
	}
	if !f.schema.reset {
		openapi.ResetOpenAPI()
		f.schema.reset = true
		return errSchemaReset
	}
	var custom []byte
	if location, given := f.OpenAPI["path"]; given {
		var err error
		if custom, err = f.loadYAML(location); err != nil {
			return f.blame(err, "openapi")
		}
	}
	return f.blame(openapi.SetSchema(f.OpenAPI, custom, f.parent == nil), "openapi")
}

// libraryLog stands in for the standard logger's output during a build. It drops
// kustomize's lines, which can hold objects, and turns its log.Fatal into a panic
// before the exit. Other goroutines' lines pass.
type libraryLog struct{ others io.Writer }

var errLibraryExit = errors.New("an object is malformed: look for an empty, repeated or unquoted numeric key")

func (l libraryLog) Write(line []byte) (int, error) {
	callers := make([]uintptr, 8)
	frames := runtime.CallersFrames(callers[:runtime.Callers(2, callers)])
	frame, more := frames.Next()
	fatal := false
	for ; more && strings.HasPrefix(frame.Function, "log."); frame, more = frames.Next() {
		fatal = strings.HasPrefix(frame.Function, "log.Fatal")
	}
	switch {
	case !strings.HasPrefix(frame.Function, "sigs.k8s.io/kustomize/"):
		return l.others.Write(line)
	case fatal:
		panic(errLibraryExit)
	}
	return len(line), nil
}
