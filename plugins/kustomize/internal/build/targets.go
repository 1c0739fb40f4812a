package build

import (
	"cmp"
	"slices"

	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"argocd-chain/chain/fault"
	"argocd-chain/chain/object"
)

// Whether a chart writes the Application's namespace on an object or leaves it
// to Argo CD is the chart's own affair, so a patch finds the object either way.

// selectTargets returns the objects that a patch's target selects.
func (b *builder) selectTargets(all resmap.ResMap, selector types.Selector) ([]*resource.Resource, error) {
	targets, err := all.Select(selector)
	if err != nil || selector.Namespace == "" || b.step.App.Namespace == "" {
		return targets, err
	}
	if pattern, err := types.NewSelectorRegex(&selector); err != nil || !pattern.MatchNamespace(b.step.App.Namespace) {
		return targets, err
	}
	selector.Namespace = ""
	anywhere, err := all.Select(selector)
	for _, r := range anywhere {
		if b.streamed[r] != nil && r.GetNamespace() == "" && !r.GetGvk().IsClusterScoped() && !slices.Contains(targets, r) {
			targets = append(targets, r)
		}
	}
	return targets, err
}

// namedTargets returns the objects that have or had the patch's own identity.
func (b *builder) namedTargets(all resmap.ResMap, id resid.ResId) []*resource.Resource {
	targets := all.GetMatchingResourcesByAnyId(id.Equals)
	destination := b.step.App.Namespace
	if len(targets) > 0 || cmp.Or(id.Namespace, destination) != destination {
		return targets
	}
	return slices.DeleteFunc(all.GetMatchingResourcesByAnyId(id.GvknEquals), func(r *resource.Resource) bool {
		return b.streamed[r] == nil || cmp.Or(r.GetNamespace(), destination) != destination
	})
}

// noTarget says that a patch matches nothing, and names the nearest object.
func noTarget(all resmap.ResMap, wanted resid.ResId) error {
	e := fault.New("the patch matches no object")
	if wanted.Name == "" {
		return e.Hint("check its target against what `argocd-chain render` prints")
	}
	e.Cause += ": it is for " + object.ID{Kind: cmp.Or(wanted.Kind, "*"), Namespace: wanted.Namespace, Name: wanted.Name}.String()
	var names []string
	for _, r := range all.Resources() {
		if r.IsNilOrEmpty() || wanted.Kind != "" && r.GetKind() != wanted.Kind {
			continue
		}
		if r.GetName() == wanted.Name {
			return e.Hint("there is %s in %s; the namespace, the apiVersion and any selector must match too", describe(r), r.GetApiVersion())
		}
		names = append(names, r.GetName())
	}
	return e.Suggest(wanted.Name, names)
}
