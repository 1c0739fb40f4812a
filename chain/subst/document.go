package subst

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"argocd-chain/chain/fault"
)

// YAML substitutes inside the scalars and keys of a YAML stream. It rewrites only
// those scalars, so comments and layout stay byte for byte.
func (s *Substituter) YAML(source string) (string, error) {
	return (&document{pass: pass{Substituter: s}}).rewrite(source)
}

// JSON is YAML for a file that must stay JSON.
func (s *Substituter) JSON(source string) (string, error) {
	return (&document{pass: pass{Substituter: s}, isJSON: true}).rewrite(source)
}

// Object is JSON for an object that no longer shows what its author quoted.
func (s *Substituter) Object(source string, origins *Origins) (string, error) {
	return (&document{pass: pass{Substituter: s}, isJSON: true, origins: origins}).rewrite(source)
}

// document is one file under substitution.
type document struct {
	pass
	isJSON bool
	// isPatch is set for YAML within a string, whose own strings are text.
	isPatch bool
	// origins, if set, tells what was quoted, in place of the text.
	origins *Origins

	text   cursor // over the masked source
	unmask func(string) string
	out    strings.Builder
	copied int
}

func (d *document) rewrite(source string) (string, error) {
	if !strings.Contains(source, "$") {
		return source, nil
	}
	// The parser would decode or skip a byte order mark, and its columns would not be ours.
	if !utf8.ValidString(source) {
		return "", fault.New("the text is not UTF-8").Hint("save the file as UTF-8")
	}
	var masked string
	masked, d.unmask = mask(strings.TrimLeft(source, "\uFEFF"), d.isJSON)
	d.text = cursor{source: masked, line: 1, column: 1}
	decoder := yaml.NewDecoder(strings.NewReader(masked))
	for {
		var root yaml.Node
		if err := decoder.Decode(&root); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			syntax := fault.SyntaxIn([]byte(masked), err)
			line := max(syntax.Line, 1)
			syntax.Line = 0
			return "", fault.Within(syntax, "line %d", line)
		}
		if err := d.walk(&root, place{}); err != nil {
			return "", err
		}
	}
	return d.out.String() + d.unmask(masked[d.copied:]), d.undeclaredError()
}

func (d *document) walk(n *yaml.Node, at place) error {
	switch n.Kind {
	case yaml.ScalarNode:
		_, err := d.scalar(n, at)
		return err
	case yaml.MappingNode:
		return d.mapping(n, at)
	case yaml.SequenceNode:
		at = at.item()
	}
	for _, child := range n.Content {
		if err := d.walk(child, at); err != nil {
			return err
		}
	}
	return nil
}

func (d *document) mapping(n *yaml.Node, at place) error {
	substituted := map[string]bool{} // by key
	for i := 0; i+1 < len(n.Content); i += 2 {
		keyNode := n.Content[i]
		var key string
		var err error
		if keyNode.Kind == yaml.ScalarNode {
			key, err = d.scalar(keyNode, place{isKey: true})
		} else {
			err = d.walk(keyNode, place{})
		}
		if err != nil {
			return err
		}
		changed := strings.Contains(keyNode.Value, "$") && key != d.unmask(keyNode.Value)
		if earlier, repeated := substituted[key]; repeated && (earlier || changed) {
			return fault.New("line %d: two keys are the same once their variables are substituted", keyNode.Line)
		}
		substituted[key] = changed
		if err := d.walk(n.Content[i+1], at.field(n, key)); err != nil {
			return err
		}
	}
	return nil
}

// scalar rewrites one scalar if it holds a placeholder, and returns its value.
func (d *document) scalar(n *yaml.Node, at place) (string, error) {
	if !strings.Contains(n.Value, "$") {
		return n.Value, nil
	}
	value := d.unmask(n.Value)
	if d.isJSON && value != n.Value && n.Style&yaml.DoubleQuotedStyle != 0 {
		if json.Unmarshal([]byte(`"`+value+`"`), &value) != nil {
			return "", fault.New("line %d: invalid JSON: a string has a broken escape", n.Line)
		}
	}
	result, err := d.expandAt(value, at)
	if err != nil {
		return "", fault.Within(err, "line %d", n.Line)
	}
	if result.Text == value {
		return value, nil
	}
	replacement := quote(result.Text)
	if result.Type != String && !at.onlyStrings() {
		isBare := n.Style == 0
		if d.origins != nil {
			if isBare, err = d.origins.wasBare(at, value); err != nil {
				return "", err
			}
		}
		if isBare {
			replacement, _ = result.Type.Normalize(result.Text)
		}
	}
	span := d.text.scalarSpan(n)
	d.out.WriteString(d.unmask(d.text.source[d.copied:span.start]))
	d.out.WriteString(span.indent + replacement + d.unmask(span.comment))
	d.copied = span.end
	return result.Text, nil
}

// expandAt treats a kustomization's inline patch as the YAML that it is, so that
// a value cannot change its structure either.
func (d *document) expandAt(value string, at place) (Result, error) {
	if !at.isInlinePatch() || d.isPatch || !isCollection(value) {
		return d.expand(value, 0)
	}
	patch := &document{pass: d.pass, isPatch: true}
	text, err := patch.rewrite(value)
	d.undeclared = patch.undeclared
	if _, isUndeclared := errors.AsType[*UndeclaredError](err); isUndeclared {
		err = nil // the file's one error lists them
	}
	return Result{Text: text, Type: String}, fault.Within(err, "in the patch")
}

// isCollection tells a patch from a file's name, and from what is YAML only once substituted.
func isCollection(source string) bool {
	masked, _ := mask(source, false)
	var root yaml.Node
	return yaml.Unmarshal([]byte(masked), &root) == nil && len(root.Content) > 0 && root.Content[0].Kind != yaml.ScalarNode
}

// quote writes a string on one line, as both YAML and JSON read it.
func quote(s string) string {
	var b strings.Builder
	b.WriteByte('"')
	for _, r := range s {
		switch {
		case r == '"', r == '\\':
			b.WriteByte('\\')
			b.WriteRune(r)
		case r == '\n':
			b.WriteString(`\n`)
		case r <= 0xFFFF && !unicode.IsPrint(r):
			fmt.Fprintf(&b, `\u%04x`, r)
		default:
			b.WriteRune(r)
		}
	}
	b.WriteByte('"')
	return b.String()
}
