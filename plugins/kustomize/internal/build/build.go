package build

import (
	"context"
	"errors"

	"sigs.k8s.io/kustomize/api/provider"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"

	"argocd-chain/chain"
	"argocd-chain/chain/fault"
	"argocd-chain/chain/object"
	"argocd-chain/chain/workcopy"
	"argocd-chain/plugins/kustomize/internal/nodes"
)

// Request is one build. The step's stream joins the kustomization's resources.
type Request struct {
	// Dir is the kustomization's folder, from the root.
	Dir string
	// File is the kustomization's name in Dir. With none, Edit makes all of it.
	File string
	// Version is the release of kustomize to match, such as v5.8.1.
	Version string
	// Edit changes the top kustomization once it is read.
	Edit func(*types.Kustomization) error
	// KubeVersion and APIVersions describe the cluster to helmCharts.
	KubeVersion string
	APIVersions []string
}

// builder is the state of one build.
type builder struct {
	ctx     context.Context
	step    *chain.Step
	request Request
	traits
	library *provider.DepProvider
	schema  *schemaState
	// allowsUnknownFields is set where an additional kustomize version will do the build.
	allowsUnknownFields bool

	// streamed marks the objects that earlier stages made.
	streamed map[*resource.Resource]*streamed
	// styles and quotes are what a later tool of a pipe would see of the objects besides their values.
	styles map[*resource.Resource]*nodes.LazyStyles
	quotes nodes.Quotes
	// secrets is every Secret seen, so that errors can be cleared of their values.
	secrets      []*resource.Resource
	repositories map[repository]*workcopy.FS
	checkouts    map[*workcopy.FS]string
	warnings     fault.List
}

// Run builds the kustomization and returns its objects in the CLI's order.
func Run(ctx context.Context, step *chain.Step, request Request) ([]object.Object, error) {
	schema, release, err := acquireGlobals(ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	traits := traitsOf(request.Version)
	defer traits.forgetScopes()()
	for {
		b := &builder{
			ctx: ctx, step: step, request: request, traits: traits, schema: schema, library: provider.NewDepProvider(),
			streamed: map[*resource.Resource]*streamed{}, repositories: map[repository]*workcopy.FS{},
			checkouts: map[*workcopy.FS]string{},
			styles:    map[*resource.Resource]*nodes.LazyStyles{}, quotes: nodes.Quotes{},
		}
		objects, err := b.run()
		if errors.Is(err, errSchemaReset) {
			continue
		}
		if err != nil || len(b.warnings) > 0 {
			b.concealSecrets()
		}
		for _, warning := range b.warnings {
			step.Warn(warning)
		}
		return objects, err
	}
}

func (b *builder) run() (objects []object.Object, err error) {
	defer func() {
		// The library panics on some malformed objects.
		if cause := recover(); cause != nil {
			objects, err = nil, fromPanic(cause)
		}
	}()
	top, err := b.openTop()
	if err != nil {
		return nil, err
	}
	all := newAccumulator()
	if err := top.accumulate(all); err != nil {
		return nil, err
	}
	return top.finish(all)
}

func (b *builder) factory() *resmap.Factory {
	return resmap.NewFactory(b.library.GetResourceFactory())
}
