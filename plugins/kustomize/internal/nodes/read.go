// Package nodes moves objects in and out of kustomize's form, the YAML node
// tree, with the results of kustomize's own routines and without their copying.
package nodes

import (
	"bytes"
	"strings"

	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/kyaml/kio"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"

	"argocd-chain/chain/fault"
)

// Read parses a file of resources as kustomize does.
func Read(text []byte) ([]*resource.Resource, error) {
	resources, err := Documents(text)
	if err != nil {
		return nil, err
	}
	hasList := false
	for i, r := range resources {
		if err := CheckIdentity(r); err != nil {
			return nil, fault.Within(err, "document %d", i+1)
		}
		hasList = hasList || strings.HasSuffix(r.GetKind(), "List")
	}
	if hasList {
		// Items take a trip through JSON there, which shows in the result.
		return resource.NewFactory(nil).SliceFromBytes(text)
	}
	return resources, nil
}

// Documents parses the documents of text that are not empty, or the items of a
// lone List or ResourceList. kyaml expands aliases by copying every mapping at
// every level, so only a document that has any goes that way.
func Documents(text []byte) ([]*resource.Resource, error) {
	documents, err := parse(text)
	if err != nil {
		return nil, err
	}
	var budget aliasBudget
	var resources []*resource.Resource
	for _, document := range documents {
		expands, err := budget.spend(document.YNode())
		if err == nil && expands {
			err = document.DeAnchor()
		}
		if err != nil {
			return nil, err
		}
		if !document.IsNilOrEmpty() {
			resources = append(resources, &resource.Resource{RNode: *document})
		}
	}
	return resources, nil
}

func parse(text []byte) ([]*kyaml.RNode, error) {
	return (&kio.ByteReader{Reader: bytes.NewReader(text), OmitReaderAnnotations: true}).Read()
}

// CheckIdentity refuses what kustomize does not take for an object.
func CheckIdentity(r *resource.Resource) error {
	meta, _ := r.GetMeta() // fails only where the kind is missing too
	switch {
	case meta.Kind == "":
		return fault.New("not a Kubernetes object: it has no kind")
	case meta.Name == "" && !strings.HasSuffix(meta.Kind, "List"):
		return fault.New("a %s has no metadata.name", meta.Kind).
			Hint("kustomize needs one in its own files; an object with only generateName can come from a `manifests` stage")
	}
	return nil
}
