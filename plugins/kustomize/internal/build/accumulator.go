// Mirrors sigs.k8s.io/kustomize/api@v0.21.2: internal/accumulator/resaccumulator.go, resmap/reswrangler.go

package build

import (
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/resource"

	"argocd-chain/chain/fault"
	"argocd-chain/plugins/kustomize/internal/fieldspecs"
	"argocd-chain/plugins/kustomize/internal/nodes"
)

// accumulator is what a kustomization has gathered, and hands to the one that uses it.
type accumulator struct {
	collection
	specs *fieldspecs.Tables
	vars  []boundVar
	// styles is the builder's, once the stream has joined.
	styles map[*resource.Resource]*nodes.LazyStyles

	indexes objectIndexes
	images  *imageSearch
	// thawed and settled are how far thaw and settle have come.
	thawed, settled bookmark
}

func newAccumulator() *accumulator { return &accumulator{indexes: newObjectIndexes()} }

// applyToAll runs one of kustomize's transformers on every object.
func (a *accumulator) applyToAll(transform func(resmap.ResMap) error) error {
	return a.apply(transform, a.Resources())
}

// identity is what no two objects of a build may share.
type identity struct{ apiVersion, kind, namespace, name string }

func identityOf(r *resource.Resource) identity {
	id := r.CurId()
	return identity{id.ApiVersion(), id.Kind, id.EffectiveNamespace(), id.Name}
}

// registry finds two objects with one identity.
type registry map[identity]*resource.Resource

func (b *builder) register(known registry, resources []*resource.Resource) error {
	for _, r := range resources {
		id := identityOf(r)
		other, taken := known[id]
		switch {
		case !taken:
			known[id] = r
		case b.areTwins(r, other):
		case b.streamed[r] != nil && b.streamed[other] == nil, b.streamed[r] == nil && b.streamed[other] != nil:
			return fault.New("%s is both in the kustomization and in the stream", describe(r)).
				Hint("an earlier stage's objects are already resources; to change one, use `patches`")
		default:
			return fault.New("there are two of %s", describe(r))
		}
	}
	return nil
}

func (b *builder) checkUnique(all *accumulator) error {
	return b.register(make(registry, len(all.members)), all.Resources())
}
