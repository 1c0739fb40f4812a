package nodes

import (
	"slices"

	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v3"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"

	"argocd-chain/chain/object"
)

// frozenTag marks a scalar that stands for a whole subtree, and holds its JSON.
const frozenTag = "!frozen"

// FromJSON builds the tree of an object. The versions of a CRD, which are most
// of a large chart's bytes, stay frozen: no built-in field spec reaches them.
// Call Thaw before anything else may look there.
func FromJSON(data []byte) *kyaml.RNode {
	if gjson.GetBytes(data, "kind").Str != "CustomResourceDefinition" {
		return kyaml.NewRNode(object.Node(data))
	}
	versions := gjson.GetBytes(data, "spec.versions")
	if !versions.IsArray() || versions.Index == 0 {
		return kyaml.NewRNode(object.Node(data))
	}
	rest := slices.Concat(data[:versions.Index], []byte("0"), data[versions.Index+len(versions.Raw):])
	root := kyaml.NewRNode(object.Node(rest))
	*versionsOf(root) = yaml.Node{Kind: yaml.ScalarNode, Tag: frozenTag, Value: versions.Raw}
	return root
}

// Thaw parses what FromJSON left frozen, if anything.
func Thaw(root *kyaml.RNode) {
	if node := versionsOf(root); node != nil && isFrozen(node) {
		*node = *object.Node([]byte(node.Value))
	}
}

// isFrozen is not misled by a file that uses the tag: a parsed node has a line.
func isFrozen(node *yaml.Node) bool { return node.Tag == frozenTag && node.Line == 0 }

func versionsOf(root *kyaml.RNode) *yaml.Node { return Field(Field(root.YNode(), "spec"), "versions") }

// Field returns the value of a key, and nil if node is no mapping that has it.
func Field(node *yaml.Node, key string) *yaml.Node {
	if node == nil || node.Kind != yaml.MappingNode {
		return nil
	}
	for i := 0; i+1 < len(node.Content); i += 2 {
		if node.Content[i].Value == key {
			return node.Content[i+1]
		}
	}
	return nil
}

// Take removes the chosen keys from a mapping, and returns them with their values.
func Take(node *yaml.Node, chosen func(key string) bool) (taken []*yaml.Node) {
	if node == nil || node.Kind != yaml.MappingNode {
		return nil
	}
	kept := make([]*yaml.Node, 0, len(node.Content))
	for pair := range slices.Chunk(node.Content, 2) {
		if chosen(pair[0].Value) {
			taken = append(taken, pair...)
		} else {
			kept = append(kept, pair...)
		}
	}
	node.Content = kept
	return taken
}
