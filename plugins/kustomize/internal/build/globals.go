// Mirrors sigs.k8s.io/kustomize/api@v0.21.2: krusty/kustomizer.go, internal/target/kusttarget.go
// Mirrors sigs.k8s.io/kustomize/kyaml@v0.21.2: openapi/openapi.go

package build

import (
	"context"
	"errors"

	"sigs.k8s.io/kustomize/kyaml/openapi"

	"argocd-chain/plugins/internal/librarylog"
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
	librarylog.Silence()
	schema := &schemaState{}
	return schema, func() {
		if schema.reset {
			openapi.ResetOpenAPI()
		}
		<-globals
	}, nil
}

// useSchema applies the kustomization's `openapi`. The first one in a build wins.
func (l *layer) useSchema() error {
	if len(l.OpenAPI) == 0 {
		return nil
	}
	if !l.schema.reset {
		openapi.ResetOpenAPI()
		l.schema.reset = true
		return errSchemaReset
	}
	var custom []byte
	if location, given := l.OpenAPI["path"]; given {
		var err error
		if custom, err = l.loadYAML(location); err != nil {
			return l.blame(err, "openapi")
		}
	}
	return l.blame(openapi.SetSchema(l.OpenAPI, custom, l.parent == nil), "openapi")
}
