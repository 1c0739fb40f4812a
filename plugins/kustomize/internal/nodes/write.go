// Mirrors sigs.k8s.io/kustomize/api@v0.21.2: resource/resource.go, resmap/reswrangler.go

package nodes

import (
	"errors"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/resource"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"

	"argocd-chain/chain/fault"
	"argocd-chain/chain/object"
)

// errUnsure says that only kustomize's own printing can tell the result.
var errUnsure = errors.New("the value needs a trip through YAML text")

// Printed returns the JSON that Argo CD would decode from the kustomize CLI's
// output, which is YAML printed, parsed, turned into JSON and printed again.
func Printed(r *resource.Resource) ([]byte, error) {
	var w writer
	if err := w.value(r.YNode(), false); err != nil {
		return throughText(r)
	}
	return w.out, nil
}

// Exact returns the JSON of an object that came from FromObject. Unlike the
// CLI's printing, it alters no value.
func Exact(r *resource.Resource) ([]byte, error) { return exactValue(r.YNode()) }

// ScalarJSON is Exact for one value, and empty if its text does not fit its tag.
func ScalarJSON(node *yaml.Node) string {
	data, _ := exactValue(node)
	return string(data)
}

func exactValue(node *yaml.Node) ([]byte, error) {
	w := writer{exact: true}
	err := w.value(node, false)
	return w.out, err
}

func throughText(r *resource.Resource) ([]byte, error) {
	text, err := r.AsYAML()
	if err != nil && strings.Contains(err.Error(), "unsupported type: map[") {
		return nil, fault.New("a key is not a string").Hint("quote keys such as 8080 or true")
	}
	if err != nil {
		return nil, err
	}
	return object.ValueToJSON(text)
}

type writer struct {
	out   []byte
	exact bool
	// pairs is a stack of the entries of the mappings that are open.
	pairs []pair
}

type pair struct{ key, value *yaml.Node }

func (w *writer) value(node *yaml.Node, inFlow bool) error {
	inFlow = inFlow || node.Style&yaml.FlowStyle != 0
	switch {
	case node.Kind == yaml.ScalarNode:
		return w.scalar(node, inFlow)
	case w.exact && wasNull(node):
		w.out = append(w.out, "null"...)
		return nil
	case node.Kind == yaml.MappingNode && (w.exact || node.Tag == "" || node.Tag == kyaml.NodeTagMap):
		return w.mapping(node, inFlow)
	case node.Kind == yaml.SequenceNode && (w.exact || node.Tag == "" || node.Tag == kyaml.NodeTagSeq):
		return w.sequence(node, inFlow)
	case w.exact:
		return w.aloneThroughText(node)
	}
	return errUnsure
}

// wasNull spots a null that a transformer made a list only to look inside it.
func wasNull(node *yaml.Node) bool {
	return node.Kind == yaml.SequenceNode && node.Value == "null" && len(node.Content) == 0
}

func (w *writer) sequence(node *yaml.Node, inFlow bool) error {
	w.out = append(w.out, '[')
	for i, item := range node.Content {
		if i > 0 {
			w.out = append(w.out, ',')
		}
		if err := w.value(item, inFlow); err != nil {
			return err
		}
	}
	w.out = append(w.out, ']')
	return nil
}

func (w *writer) mapping(node *yaml.Node, inFlow bool) error {
	start := len(w.pairs)
	for i := 0; i+1 < len(node.Content); i += 2 {
		key := node.Content[i]
		if !w.exact && !isSafeKey(key) {
			return errUnsure
		}
		w.pairs = append(w.pairs, pair{key, node.Content[i+1]})
	}
	pairs := w.pairs[start:]
	slices.SortFunc(pairs, func(a, b pair) int { return strings.Compare(a.key.Value, b.key.Value) })
	w.out = append(w.out, '{')
	for i, p := range pairs {
		if i > 0 {
			if p.key.Value == pairs[i-1].key.Value {
				return fault.New("the key %q is given twice", p.key.Value)
			}
			w.out = append(w.out, ',')
		}
		w.out = append(appendString(w.out, p.key.Value), ':')
		if err := w.value(p.value, inFlow); err != nil {
			return err
		}
	}
	w.out = append(w.out, '}')
	w.pairs = w.pairs[:start]
	return nil
}

// aloneThroughText asks kustomize's printing about one value.
func (w *writer) aloneThroughText(node *yaml.Node) error {
	const head = `{"v":`
	wrapper := &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{{Kind: yaml.ScalarNode, Value: "v"}, node}}
	data, err := throughText(&resource.Resource{RNode: *kyaml.NewRNode(wrapper)})
	if err != nil {
		return err
	}
	w.out = append(w.out, data[len(head):len(data)-1]...)
	return nil
}
