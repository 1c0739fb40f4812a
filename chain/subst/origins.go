package subst

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v3"

	"argocd-chain/chain/fault"
)

// Origins is the texts that a stream's objects were read from. A transformer
// gives objects with no text, and these still show which placeholders were quoted.
type Origins struct {
	texts [][]byte
	// styles is made when first asked for, which most chains never do.
	styles map[spot]style
}

// spot is a placeholder under its last two keys, which transformers leave alone.
type spot struct{ parent, key, placeholder string }

func spotOf(at place, placeholder string) spot { return spot{at.parent, at.key, placeholder} }

type style struct{ quoted, bare bool }

// NewOrigins keeps the YAML or JSON texts, and parses them only at need.
func NewOrigins(texts [][]byte) *Origins { return &Origins{texts: texts} }

func (o *Origins) styleOf(at place, placeholder string) style {
	if o.styles == nil {
		o.styles = map[spot]style{}
		for _, text := range o.texts {
			masked, unmask := mask(string(text), gjson.ValidBytes(text))
			eachPlaceholder(masked, func(n *yaml.Node, at place) {
				key := spotOf(at, unmask(n.Value))
				seen := o.styles[key]
				o.styles[key] = style{quoted: seen.quoted || n.Style != 0, bare: seen.bare || n.Style == 0}
			})
		}
	}
	return o.styles[spotOf(at, placeholder)]
}

// wasBare reports whether a placeholder takes its variable's type. One that no text shows does.
func (o *Origins) wasBare(at place, placeholder string) (bool, error) {
	seen := o.styleOf(at, placeholder)
	if seen.quoted && seen.bare {
		return false, fault.New("a placeholder at %s is written both with and without quotes, and an earlier stage has lost which is which",
			strings.TrimPrefix(at.parent+"."+at.key, ".")).Hint("write it one way, or substitute before that stage")
	}
	return !seen.quoted, nil
}

// Requote puts back the quotes that placeholders had, in YAML printed from objects.
func (o *Origins) Requote(printed []byte) []byte {
	if !barePlaceholder.Match(printed) {
		return printed
	}
	text := cursor{source: string(printed), line: 1, column: 1}
	var out bytes.Buffer
	copied := 0
	eachPlaceholder(text.source, func(n *yaml.Node, at place) {
		if n.Style != 0 {
			return
		}
		if seen := o.styleOf(at, n.Value); seen.quoted && !seen.bare {
			span := text.scalarSpan(n)
			out.WriteString(text.source[copied:span.start] + quote(n.Value))
			copied = span.end
		}
	})
	return append(out.Bytes(), printed[copied:]...)
}

var barePlaceholder = regexp.MustCompile(` \$\{?[A-Za-z_#]`)

// eachPlaceholder visits the values that start with $, up to any fault in the text.
func eachPlaceholder(source string, visit func(*yaml.Node, place)) {
	var walk func(*yaml.Node, place)
	walk = func(n *yaml.Node, at place) {
		if n.Kind == yaml.ScalarNode && strings.HasPrefix(n.Value, "$") {
			visit(n, at)
		}
		for i, child := range n.Content {
			switch {
			case n.Kind == yaml.DocumentNode:
				walk(child, at)
			case n.Kind == yaml.SequenceNode:
				walk(child, at.item())
			case i%2 == 1:
				walk(child, at.field(n, n.Content[i-1].Value))
			}
		}
	}
	for decoder := yaml.NewDecoder(strings.NewReader(source)); ; {
		var root yaml.Node
		if decoder.Decode(&root) != nil {
			return
		}
		walk(&root, place{})
	}
}
