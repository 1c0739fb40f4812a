// Mirrors sigs.k8s.io/kustomize/api@v0.21.2: resource/factory.go

// Package nodes moves objects in and out of kustomize's form, the YAML node
// tree, with the results of kustomize's own routines and without their copying.
package nodes

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/kyaml/kio"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"

	"argocd-chain/chain/fault"
	"argocd-chain/chain/object"
	"argocd-chain/plugins/internal/aliases"
)

// Read parses a file of resources as kustomize does. The items of a List go to the end.
func Read(text []byte, quotes Quotes) ([]*resource.Resource, error) {
	queue, err := documents(text, true)
	if err != nil {
		return nil, err
	}
	if bytes.IndexByte(text, '$') >= 0 {
		for _, r := range queue {
			quotes.Note(r.YNode())
		}
	}
	var resources []*resource.Resource
	for i := 0; i < len(queue); i++ {
		r := queue[i]
		if err := CheckIdentity(r); err != nil {
			return nil, fault.Within(err, "object %d", i+1)
		}
		items := Field(r.YNode(), "items")
		if items == nil || !strings.HasSuffix(r.GetKind(), "List") {
			resources = append(resources, r)
		} else if queue, err = appendItems(queue, items, quotes); err != nil {
			return nil, err
		}
	}
	return resources, nil
}

// appendItems sends each item through JSON, as kustomize does, since that shows in the result.
func appendItems(queue []*resource.Resource, list *kyaml.Node, quotes Quotes) ([]*resource.Resource, error) {
	var items []any
	if err := list.Decode(&items); err != nil {
		return nil, err
	}
	for i, item := range items {
		data, err := json.Marshal(item)
		if err != nil {
			return nil, err
		}
		parsed, err := documents(data, true)
		if err != nil {
			return nil, err
		}
		for _, r := range parsed {
			quotes.assign(r.YNode(), quotes.Of(list.Content[i]))
		}
		queue = append(queue, parsed...)
	}
	return queue, nil
}

// Documents parses the documents of text that are not empty, or the items of a
// lone List or ResourceList. It asks nothing of them, and loses no key.
func Documents(text []byte) ([]*resource.Resource, error) { return documents(text, false) }

// documents leaves aliases to kyaml only where there are any, because kyaml
// copies every mapping at every level. It also drops a quoted "<<" key there.
func documents(text []byte, dropQuotedMergeKeys bool) ([]*resource.Resource, error) {
	parsed, err := parse(text)
	if err != nil {
		return nil, err
	}
	var budget aliases.Budget
	var resources []*resource.Resource
	for _, document := range parsed {
		if err := budget.Spend(document.YNode()); err != nil {
			return nil, err
		}
		if holds(document.YNode(), func(node *kyaml.Node) bool {
			return node.Anchor != "" || node.Alias != nil || node.Value == "<<" && (dropQuotedMergeKeys || node.Tag == kyaml.MergeTag)
		}) {
			if err := document.DeAnchor(); err != nil {
				return nil, err
			}
		}
		if !document.IsNilOrEmpty() {
			resources = append(resources, &resource.Resource{RNode: *document})
		}
	}
	return resources, nil
}

func holds(node *kyaml.Node, wanted func(*kyaml.Node) bool) bool {
	return wanted(node) || slices.ContainsFunc(node.Content, func(child *kyaml.Node) bool { return holds(child, wanted) })
}

func parse(text []byte) ([]*kyaml.RNode, error) {
	return (&kio.ByteReader{Reader: bytes.NewReader(text), OmitReaderAnnotations: true}).Read()
}

// CheckIdentity refuses what kustomize does not take for an object.
func CheckIdentity(r *resource.Resource) error {
	meta, _ := r.GetMeta() // fails only where the kind is missing too
	switch {
	case object.IsCiphertext(meta.Kind):
		return object.ErrEncrypted()
	case meta.Kind == "":
		return fault.New("not a Kubernetes object: it has no kind").WithCode(fault.NotAnObject)
	case meta.Name == "" && !strings.HasSuffix(meta.Kind, "List"):
		return fault.New("a %s has no metadata.name", meta.Kind).
			Hint("kustomize needs one in its own files; an object with only generateName can come from a `manifests` stage")
	}
	return nil
}
