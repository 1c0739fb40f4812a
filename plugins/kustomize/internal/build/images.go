// Mirrors sigs.k8s.io/kustomize/api@v0.21.2: filters/imagetag/imagetag.go, filters/imagetag/legacy.go,
// internal/image/image.go

package build

import (
	"slices"

	"go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/builtins" //nolint:staticcheck // the only public door to kustomize's transformers
	"sigs.k8s.io/kustomize/api/filters/fsslice"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"

	"argocd-chain/plugins/kustomize/internal/nodes"
)

// imageSearch is what the entries of `images` have learnt of the objects, under one set of field specs.
type imageSearch struct {
	specs types.FsSlice
	names objectIndex
	// visited is how far an entry has been run on every object.
	visited bookmark
}

// setImage runs an entry on the objects that may have its image, and on those that no entry has seen as they
// are now. Whatever the image, the transformer refuses a malformed field and turns a null list into an empty one.
func (a *accumulator) setImage(image types.Image, specs types.FsSlice) error {
	if a.images == nil || !slices.Equal(a.images.specs, specs) {
		keysOf := func(r *resource.Resource) []string { return imageNames(r, specs) }
		a.images = &imageSearch{specs: specs, names: objectIndex{keysOf: keysOf}}
	}
	listed := shortlist{a.members}
	// The name is a regular expression that kustomize does not bracket, so only a plain one has a sure meaning.
	if a.images.visited > 0 && isLiteralButForDots(image.Name) {
		listed = append(a.images.names.matching(&a.collection, image.Name), a.membersSince(&a.images.visited))
	}
	transformer := builtins.ImageTagTransformerPlugin{ImageTag: image, FieldSpecs: specs}
	err := a.apply(transformer.Transform, inOrder(listed...))
	a.images.visited = bookmark(len(a.changes))
	return err
}

// imageNames returns what an entry could call the object's images: each up to any colon or at sign, and whole.
func imageNames(r *resource.Resource, specs types.FsSlice) (names []string) {
	if r.GetKind() == "CustomResourceDefinition" {
		return nil
	}
	note := func(image *yaml.Node) {
		for i, c := range image.Value {
			if c == ':' || c == '@' {
				names = append(names, image.Value[:i])
			}
		}
		names = append(names, image.Value)
	}
	var search func(*yaml.Node)
	search = func(node *yaml.Node) {
		if image := nodes.Field(node, "image"); image != nil {
			note(image)
		}
		for _, child := range node.Content {
			search(child)
		}
	}
	search(r.YNode())
	// The transformer meets the same error, and reports it.
	_ = r.PipeE(fsslice.Filter{FsSlice: specs, SetValue: func(field *kyaml.RNode) error { note(field.YNode()); return nil }})
	return names
}
