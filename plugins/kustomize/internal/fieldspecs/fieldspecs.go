// Mirrors sigs.k8s.io/kustomize/api@v0.21.2: internal/plugins/builtinconfig/transformerconfig.go,
// internal/plugins/builtinconfig/namebackreferences.go, internal/target/kusttarget_configplugin.go

// Package fieldspecs holds the tables that tell kustomize's transformers which
// fields to change: its built-in ones, and what a kustomization adds to them.
package fieldspecs

import (
	"fmt"
	"slices"
	"sort"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"
	"sigs.k8s.io/yaml"
)

// Tables is the content of a file under `configurations`. It is never changed
// once it is made. A nil Tables is empty.
type Tables struct {
	NamePrefix        types.FsSlice `json:"namePrefix"`
	NameSuffix        types.FsSlice `json:"nameSuffix"`
	Namespace         types.FsSlice `json:"namespace"`
	CommonLabels      types.FsSlice `json:"commonLabels"`
	Labels            types.FsSlice `json:"labels"`
	TemplateLabels    types.FsSlice `json:"templateLabels"`
	ClaimLabels       types.FsSlice `json:"volumeClaimTemplateLabels"`
	CommonAnnotations types.FsSlice `json:"commonAnnotations"`
	VarReference      types.FsSlice `json:"varReference"`
	Images            types.FsSlice `json:"images"`
	Replicas          types.FsSlice `json:"replicas"`
	NameReference     []Reference   `json:"nameReference"`

	// twice is set in built-in tables alone. It is the result of merging them with themselves, however often.
	twice *Tables
}

// Reference lists the fields that hold the name of an object of one kind.
type Reference struct {
	resid.Gvk `json:",inline"`
	Referrers types.FsSlice `json:"fieldSpecs"`
}

// Parse reads a file of `configurations`.
func Parse(text []byte) (*Tables, error) {
	tables := &Tables{}
	if err := yaml.UnmarshalStrict(text, tables); err != nil {
		return nil, err
	}
	tables.sort()
	return tables, nil
}

// IsBuiltin reports whether no kustomization has added to the tables.
func (t *Tables) IsBuiltin() bool { return t != nil && t.twice != nil }

// Merge returns the union of both tables.
func (t *Tables) Merge(other *Tables) (*Tables, error) {
	switch {
	case other == nil:
		return t, nil
	case other.IsBuiltin() && (t == nil || t.IsBuiltin()):
		return other.twice, nil
	case t == nil:
		return new(Tables).union(other)
	}
	return t.union(other)
}

func (t *Tables) union(other *Tables) (*Tables, error) {
	merged := &Tables{NameReference: slices.Clone(t.NameReference)}
	own, others := t.lists(), other.lists()
	for i, list := range merged.lists() {
		var err error
		if *list, err = union(*own[i], *others[i]); err != nil {
			return nil, err
		}
	}
	for _, reference := range other.NameReference {
		if err := merged.addReference(reference); err != nil {
			return nil, err
		}
	}
	merged.sort()
	return merged, nil
}

func (t *Tables) addReference(added Reference) (err error) {
	known := false
	for i, reference := range t.NameReference {
		if reference.Equals(added.Gvk) {
			known = true
			if t.NameReference[i].Referrers, err = union(reference.Referrers, added.Referrers); err != nil {
				return err
			}
		}
	}
	if !known {
		t.NameReference = append(t.NameReference, added)
	}
	return nil
}

func union(list, added types.FsSlice) (merged types.FsSlice, err error) {
	merged = slices.Clip(list)
	for _, spec := range added {
		if merged, err = merged.MergeOne(spec); err != nil {
			return nil, fmt.Errorf("two field specs for %q disagree about `create`", spec.Path)
		}
	}
	return merged, nil
}

// ForLabels returns the fields that one entry of `labels` changes.
func (t *Tables) ForLabels(label types.Label) (types.FsSlice, error) {
	added := slices.Clip(t.Labels)
	if label.IncludeSelectors {
		return union(label.FieldSpecs, append(added, t.CommonLabels...))
	}
	if label.IncludeTemplates {
		added = append(added, t.TemplateLabels...)
	}
	if label.IncludeVolumeClaimTemplates {
		added = append(added, t.ClaimLabels...)
	}
	return union(label.FieldSpecs, append(added, types.FieldSpec{Path: "metadata/labels", CreateIfNotPresent: true}))
}

func (t *Tables) lists() []*types.FsSlice {
	return []*types.FsSlice{
		&t.NamePrefix, &t.NameSuffix, &t.Namespace, &t.CommonLabels, &t.Labels,
		&t.TemplateLabels, &t.ClaimLabels, &t.CommonAnnotations, &t.VarReference, &t.Images, &t.Replicas,
	}
}

// sort uses kustomize's unstable sort, because the order decides which of two
// overlapping specs survives a merge.
func (t *Tables) sort() {
	for _, list := range t.lists() {
		*list = slices.Clone(*list)
		sort.Sort(*list)
	}
	sort.Slice(t.NameReference, func(i, j int) bool {
		return t.NameReference[i].IsLessThan(t.NameReference[j].Gvk)
	})
}
