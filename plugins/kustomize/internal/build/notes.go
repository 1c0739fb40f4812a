// Mirrors sigs.k8s.io/kustomize/api@v0.21.2: internal/utils/annotations.go, resource/resource.go

package build

import (
	"maps"
	"slices"

	"go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/resource"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"

	"argocd-chain/plugins/kustomize/internal/nodes"
)

// The annotations in which kustomize keeps notes while it builds, where the
// library does not export their names.
const (
	previousNames       = konfig.ConfigAnnoDomain + "/previousNames"
	previousKinds       = konfig.ConfigAnnoDomain + "/previousKinds"
	previousNamespaces  = konfig.ConfigAnnoDomain + "/previousNamespaces"
	referrersNote       = konfig.ConfigAnnoDomain + "/refBy"
	originNote          = "config.kubernetes.io/origin"
	transformationsNote = "alpha.config.kubernetes.io/transformations"
)

func isNote(key string) bool {
	return key == originNote || key == transformationsNote || slices.Contains(resource.BuildAnnotations, key)
}

func metadataOf(r *resource.Resource) *yaml.Node { return nodes.Field(r.YNode(), "metadata") }

func annotationsOf(r *resource.Resource) *yaml.Node { return nodes.Field(metadataOf(r), "annotations") }

func clearAnnotations(r *resource.Resource) {
	nodes.Take(metadataOf(r), func(key string) bool { return key == "annotations" })
}

// dropAnnotations leaves the other annotations as they are, which SetAnnotations does not.
func dropAnnotations(r *resource.Resource, isDropped func(key string) bool) {
	annotations := annotationsOf(r)
	if len(nodes.Take(annotations, isDropped)) > 0 && len(annotations.Content) == 0 {
		clearAnnotations(r)
	}
}

// dropNotes leaves an object's annotations as kustomize does: all strings, or absent.
func dropNotes(r *resource.Resource, isDropped func(key string) bool) {
	values := r.GetAnnotations()
	maps.DeleteFunc(values, func(key, _ string) bool { return isDropped(key) })
	if len(values) == 0 {
		clearAnnotations(r)
		return
	}
	kept := yaml.Node{Kind: yaml.MappingNode}
	for key, value := range values {
		kept.Content = append(kept.Content, kyaml.NewStringRNode(key).YNode(), kyaml.NewStringRNode(value).YNode())
	}
	*annotationsOf(r) = kept
}
