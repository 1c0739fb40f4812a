package nodes

import (
	"bytes"

	"go.yaml.in/yaml/v3"

	"argocd-chain/chain/fault"
)

// What the aliases of one file may add to it. kyaml copies them with no limit.
const (
	maxAliasNodes = 500_000
	maxAliasBytes = 32 << 20
)

// CheckAliases refuses text whose aliases expand past the limit. Text that is
// not YAML passes, since whatever parses it next reports that better.
func CheckAliases(text []byte) error {
	if !bytes.ContainsRune(text, '&') || !bytes.ContainsRune(text, '*') {
		return nil
	}
	parsed, _ := parse(text)
	var budget aliasBudget
	for _, document := range parsed {
		if err := budget.spend(document.YNode()); err != nil {
			return err
		}
	}
	return nil
}

// aliasBudget counts what expanding aliases adds.
type aliasBudget struct {
	nodes, bytes int
	open         map[*yaml.Node]bool
}

// spend charges for the aliases under node.
func (b *aliasBudget) spend(node *yaml.Node) error {
	if node.Kind == yaml.AliasNode {
		return b.charge(node)
	}
	for _, child := range node.Content {
		if err := b.spend(child); err != nil {
			return err
		}
	}
	return nil
}

func (b *aliasBudget) charge(node *yaml.Node) error {
	b.nodes++
	b.bytes += len(node.Value)
	if b.nodes > maxAliasNodes || b.bytes > maxAliasBytes {
		return fault.New("YAML aliases expand past the limit of %d values or %d MiB", maxAliasNodes, maxAliasBytes>>20).
			Hint("use fewer aliases of aliases")
	}
	if node.Kind == yaml.AliasNode {
		if b.open[node.Alias] {
			return fault.New("a YAML alias lies inside its own anchor")
		}
		if b.open == nil {
			b.open = map[*yaml.Node]bool{}
		}
		b.open[node.Alias] = true
		defer delete(b.open, node.Alias)
		return b.charge(node.Alias)
	}
	for _, child := range node.Content {
		if err := b.charge(child); err != nil {
			return err
		}
	}
	return nil
}
