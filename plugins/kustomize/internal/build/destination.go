package build

import (
	"cmp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/filters/fieldspec"
	"sigs.k8s.io/kustomize/api/filters/nameref"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"

	"argocd-chain/plugins/kustomize/internal/nodes"
)

// To kustomize no namespace is "default", but Argo CD makes it the Application's.
// Charts write that on some objects and not on others, so kustomize alone would
// leave a reference between the two with a name that nothing has any more.

// fixInDestination mends such references in one field, where an object of the stream is either end.
func (b *builder) fixInDestination(all resmap.ResMap, filter nameref.Filter, renamed map[string][]*resource.Resource) error {
	referrer, fieldPath := filter.Referrer, filter.NameFieldToUpdate.Path
	if len(b.streamed) == 0 || b.step.App.Namespace == "" {
		return nil
	}
	var fix func(field *yaml.Node)
	fix = func(field *yaml.Node) {
		name, namespace, kind := field, referrer.GetNamespace(), filter.ReferralTarget.Kind
		switch {
		case field.Kind == yaml.SequenceNode:
			for _, item := range field.Content {
				fix(item)
			}
			return
		case field.Kind == yaml.MappingNode:
			name, namespace, kind = nodes.Field(field, "name"), cmp.Or(valueIn(field, "namespace"), namespace), cmp.Or(valueIn(field, "kind"), kind)
		case strings.HasSuffix(fieldPath, "roleRef/name"):
			kind = valueIn(nodes.Field(referrer.YNode(), "roleRef"), "kind")
		}
		if name == nil || kind != filter.ReferralTarget.Kind || !b.isDestination(namespace) {
			return
		}
		target := b.soleTarget(renamed[name.Value])
		if target == nil || target.GetName() == name.Value || b.streamed[referrer] == nil && b.streamed[target] == nil {
			return
		}
		stillExists := slices.ContainsFunc(all.Resources(), func(r *resource.Resource) bool {
			return r.GetName() == name.Value && r.GetKind() == kind && b.isDestination(r.GetNamespace())
		})
		if !stillExists {
			name.Value = target.GetName()
		}
	}
	return referrer.PipeE(fieldspec.Filter{
		FieldSpec: types.FieldSpec{Path: fieldPath},
		SetValue:  func(field *kyaml.RNode) error { fix(field.YNode()); return nil },
	})
}

func (b *builder) isDestination(namespace string) bool {
	return namespace == "" || namespace == b.step.App.Namespace
}

// soleTarget returns the candidate in the Application's namespace, unless they differ in name.
func (b *builder) soleTarget(candidates []*resource.Resource) (target *resource.Resource) {
	for _, r := range candidates {
		switch {
		case r.GetGvk().IsClusterScoped() || !b.isDestination(r.GetNamespace()):
		case target != nil && target.GetName() != r.GetName():
			return nil
		default:
			target = r
		}
	}
	return target
}

func valueIn(mapping *yaml.Node, key string) string {
	if value := nodes.Field(mapping, key); value != nil {
		return value.Value
	}
	return ""
}
