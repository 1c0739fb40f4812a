// Mirrors sigs.k8s.io/kustomize/api@v0.21.2: internal/accumulator/loadconfigfromcrds.go

package fieldspecs

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"
	"sigs.k8s.io/yaml"
)

// definitions is a file under `crds`: OpenAPI schemas by Go type name.
type definitions map[string]struct {
	Schema struct {
		Properties map[string]property
	}
}

type property struct {
	Ref           string  `json:"$ref"`
	Annotation    *string `json:"x-kubernetes-annotation"`
	LabelSelector *string `json:"x-kubernetes-label-selector"`
	Identity      *string `json:"x-kubernetes-identity"`
	RefVersion    *string `json:"x-kubernetes-object-ref-api-version"`
	RefKind       *string `json:"x-kubernetes-object-ref-kind"`
	RefNameKey    *string `json:"x-kubernetes-object-ref-name-key"`
}

// FromDefinitions derives tables from a file of `crds`.
func FromDefinitions(text []byte) (*Tables, error) {
	var all definitions
	if err := yaml.Unmarshal(text, &all); err != nil {
		return nil, err
	}
	found := &Tables{}
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if !all.isObject(name) {
			continue
		}
		kind := resid.Gvk{Kind: name[strings.LastIndex(name, ".")+1:]}
		if err := all.collect(found, kind, "", []string{name}); err != nil {
			return nil, err
		}
	}
	return new(Tables).union(found)
}

func (d definitions) isObject(name string) bool {
	return !slices.ContainsFunc([]string{"apiVersion", "kind", "metadata"}, func(field string) bool {
		_, has := d[name].Schema.Properties[field]
		return !has
	})
}

// collect adds the fields of the last type in trail, which lies at prefix.
func (d definitions) collect(into *Tables, kind resid.Gvk, prefix string, trail []string) error {
	properties := d[trail[len(trail)-1]].Schema.Properties
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		p, spec := properties[name], types.FieldSpec{Gvk: kind, Path: path.Join(prefix, name)}
		if p.Annotation != nil {
			into.CommonAnnotations = append(into.CommonAnnotations, spec)
		}
		if p.LabelSelector != nil {
			into.CommonLabels = append(into.CommonLabels, spec)
		}
		if p.Identity != nil {
			into.NamePrefix = append(into.NamePrefix, spec)
		}
		if p.RefVersion != nil && p.RefKind != nil {
			key := "name"
			if p.RefNameKey != nil {
				key = *p.RefNameKey
			}
			into.NameReference = append(into.NameReference, Reference{
				Gvk:       resid.Gvk{Version: *p.RefVersion, Kind: *p.RefKind},
				Referrers: types.FsSlice{{Gvk: kind, Path: spec.Path + "/" + key}},
			})
		}
		if p.Ref == "" {
			continue
		}
		if slices.Contains(trail, p.Ref) {
			return fmt.Errorf("the definition %q refers to itself", p.Ref)
		}
		if err := d.collect(into, kind, spec.Path, append(trail, p.Ref)); err != nil {
			return err
		}
	}
	return nil
}
