// Mirrors sigs.k8s.io/kustomize/api@v0.21.2: internal/builtins/SortOrderTransformer.go

package build

import (
	"cmp"
	"maps"
	"slices"

	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"argocd-chain/chain/fault"
)

// sorted applies `sortOptions`, whose default in the CLI is the legacy order. kustomize exports the order of types,
// but not its sorter, which would also refuse the twins that a stream may hold. Twins keep their order.
func sorted(resources []*resource.Resource, options *types.SortOptions) ([]*resource.Resource, error) {
	options = cmp.Or(options, &types.SortOptions{Order: types.LegacySortOrder})
	switch {
	case options.Order == types.FIFOSortOrder && options.LegacySortOptions == nil:
		return resources, nil
	case options.Order == types.FIFOSortOrder:
		return nil, fault.New("legacySortOptions needs the order %q", types.LegacySortOrder)
	case options.Order != types.LegacySortOrder:
		return nil, fault.New("the order must be %q or %q", types.LegacySortOrder, types.FIFOSortOrder)
	}
	shelves := map[resid.Gvk]map[string][]*resource.Resource{}
	var kinds []resid.Gvk
	for _, r := range resources {
		id := r.CurId()
		if shelves[id.Gvk] == nil {
			shelves[id.Gvk], kinds = map[string][]*resource.Resource{}, append(kinds, id.Gvk)
		}
		// Namespace and name sort as one text, so a-b comes before a. The tilde sends what is absent to the end.
		key := cmp.Or(id.Namespace, "~") + "|" + cmp.Or(id.Name, "~")
		shelves[id.Gvk][key] = append(shelves[id.Gvk][key], r)
	}
	slices.SortFunc(kinds, typeOrder(options.LegacySortOptions))
	result := make([]*resource.Resource, 0, len(resources))
	for _, kind := range kinds {
		for _, key := range slices.Sorted(maps.Keys(shelves[kind])) {
			result = append(result, shelves[kind][key]...)
		}
	}
	return result, nil
}

// typeOrder compares two different types. Among the kinds called Namespace, the core one comes first.
func typeOrder(own *types.LegacySortOptions) func(a, b resid.Gvk) int {
	// The kinds in neither list share the place 0.
	places := map[string]int{}
	if own != nil {
		for i, kind := range slices.Concat(own.OrderFirst, []string{""}, own.OrderLast) {
			places[kind] = i - len(own.OrderFirst)
		}
	}
	return func(a, b resid.Gvk) int {
		byPlace := cmp.Compare(places[a.Kind], places[b.Kind])
		if a.Kind == types.NamespaceKind && b.Kind == a.Kind && (a.Group == "" || b.Group == "") {
			a, b = b, a
		}
		if own != nil {
			// kyaml has no place for a kind that it does not know, and so gives only its alphabetical order.
			a.Kind, b.Kind = "own "+a.Kind, "own "+b.Kind
		}
		if a.IsLessThan(b) {
			return cmp.Or(byPlace, -1)
		}
		return cmp.Or(byPlace, 1)
	}
}
