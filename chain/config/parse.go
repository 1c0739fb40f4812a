package config

import (
	"bytes"
	"errors"
	"io"
	"iter"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"argocd-chain/chain/fault"
	"argocd-chain/chain/subst"
	"argocd-chain/chain/text"
)

const (
	// MaxSize is the largest file that Parse reads.
	MaxSize = 1 << 20
	// maxNodes bounds what aliases may expand to.
	maxNodes = 500_000
	maxDepth = 200
)

// Parse reads one YAML document, and expands its aliases and merge keys. An empty
// file gives a null node. Faults carry their Line, and no File.
func Parse(data []byte) (*yaml.Node, error) {
	if len(data) > MaxSize {
		return nil, fault.New("the file is larger than the limit of %d KiB", MaxSize>>10)
	}
	source := text.String(data)
	if !strings.HasSuffix(source, "\n") {
		source += "\n" // or a last block scalar would lose its own
	}
	masked, unmask := subst.MaskPlaceholders(source)
	decoder := yaml.NewDecoder(bytes.NewReader([]byte(masked)))
	var root *yaml.Node
	for {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF) && root == nil:
			return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null", Line: 1}, nil
		case errors.Is(err, io.EOF):
			return (&expander{unmask: unmask}).expand(root, 0)
		case err != nil:
			return nil, fault.SyntaxIn([]byte(masked), err)
		case IsNull(document.Content[0]):
		case root != nil:
			return nil, faultAt(document.Content[0], "a second document starts here").Hint("the file holds one document")
		default:
			root = document.Content[0]
		}
	}
}

// IsNull reports whether a node is absent or null.
func IsNull(n *yaml.Node) bool {
	return n.Kind == 0 || n.Kind == yaml.ScalarNode && n.ShortTag() == "!!null"
}

type expander struct {
	unmask func(string) string
	nodes  int
}

func (x *expander) expand(n *yaml.Node, depth int) (*yaml.Node, error) {
	if n.Kind == yaml.AliasNode {
		n = n.Alias
	}
	if x.nodes += 1 + len(n.Value)/64; x.nodes > maxNodes {
		return nil, faultAt(n, "aliases expand past the limit of %d values", maxNodes)
	}
	if depth > maxDepth {
		return nil, faultAt(n, "values nest past the limit of %d levels", maxDepth)
	}
	expanded := &yaml.Node{Kind: n.Kind, Style: n.Style, Tag: n.Tag, Value: x.unmask(n.Value), Line: n.Line, Column: n.Column}
	for _, child := range n.Content {
		child, err := x.expand(child, depth+1)
		if err != nil {
			return nil, err
		}
		expanded.Content = append(expanded.Content, child)
	}
	if n.Kind == yaml.MappingNode && slices.ContainsFunc(expanded.Content, isMergeKey) {
		return expanded, merge(expanded)
	}
	return expanded, nil
}

func isMergeKey(n *yaml.Node) bool { return n.Tag == "!!merge" }

// merge replaces each << with the keys that the mapping does not set itself.
func merge(mapping *yaml.Node) error {
	var own, sources []*yaml.Node
	has := map[string]bool{}
	for key, value := range Pairs(mapping) {
		switch {
		case !isMergeKey(key):
			own, has[key.Value] = append(own, key, value), true
		case value.Kind == yaml.SequenceNode:
			sources = append(sources, value.Content...)
		default:
			sources = append(sources, value)
		}
	}
	for _, source := range sources {
		if source.Kind != yaml.MappingNode {
			return faultAt(source, "<< takes a mapping or a list of mappings")
		}
		for key, value := range Pairs(source) {
			if !has[key.Value] {
				own, has[key.Value] = append(own, key, value), true
			}
		}
	}
	mapping.Content = own
	return nil
}

// Pairs iterates over a mapping's keys and values.
func Pairs(mapping *yaml.Node) iter.Seq2[*yaml.Node, *yaml.Node] {
	return func(yield func(key, value *yaml.Node) bool) {
		for i := 0; i+1 < len(mapping.Content) && yield(mapping.Content[i], mapping.Content[i+1]); i += 2 {
		}
	}
}

func faultAt(n *yaml.Node, format string, args ...any) *fault.Error {
	e := fault.New(format, args...)
	e.Line = n.Line
	return e
}
