package object

import (
	"bytes"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v3"
)

// YAML prints the objects as a stream that YAML 1.1 and 1.2 read alike.
func YAML(objects []Object) ([]byte, error) {
	var out bytes.Buffer
	for i, o := range objects {
		if i > 0 {
			out.WriteString("---\n")
		}
		encoder := yaml.NewEncoder(&out)
		encoder.SetIndent(2)
		encoder.CompactSeqIndent()
		if err := encoder.Encode(Node(o.json)); err != nil {
			return nil, err
		}
		if err := encoder.Close(); err != nil {
			return nil, err
		}
	}
	return out.Bytes(), nil
}

// Node builds the YAML tree of a valid JSON value. Every node has its tag, and a
// string that any YAML version would read as something else is quoted.
func Node(json []byte) *yaml.Node { return node(gjson.ParseBytes(json)) }

func node(value gjson.Result) *yaml.Node {
	switch value.Type {
	case gjson.String:
		return stringNode(value.Str)
	case gjson.Number:
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: numberTag(value.Raw), Value: value.Raw}
	case gjson.True, gjson.False:
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!bool", Value: value.Raw}
	case gjson.Null:
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null", Value: "null"}
	}
	n := &yaml.Node{Kind: yaml.SequenceNode, Tag: "!!seq"}
	if value.IsObject() {
		n.Kind, n.Tag = yaml.MappingNode, "!!map"
	}
	value.ForEach(func(key, child gjson.Result) bool {
		if n.Kind == yaml.MappingNode {
			n.Content = append(n.Content, stringNode(key.Str))
		}
		n.Content = append(n.Content, node(child))
		return true
	})
	return n
}

func numberTag(number string) string {
	if _, err := strconv.ParseInt(number, 10, 64); err == nil {
		return "!!int"
	}
	if _, err := strconv.ParseUint(number, 10, 64); err == nil {
		return "!!int"
	}
	return "!!float"
}

func stringNode(s string) *yaml.Node {
	n := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: s}
	if needsQuotes(s) {
		n.Style = yaml.DoubleQuotedStyle
	}
	return n
}

func needsQuotes(s string) bool {
	if s == "" || strings.Contains(s, "\u0085") || strings.Contains(s, "\u2028") || strings.Contains(s, "\u2029") {
		return true
	}
	if len(s) <= len("false") {
		switch strings.ToLower(s) {
		case "y", "n", "yes", "no", "on", "off", "true", "false", "null", "~", "=", "<<",
			".inf", "+.inf", "-.inf", ".nan":
			return true
		}
	}
	switch c := s[0]; {
	case c == ' ', c == '\t', c == '\n':
		return true // the encoder's block scalars lose leading space
	case c >= '0' && c <= '9', c == '+', c == '-', c == '.':
		// Numbers in any base, sexagesimals and timestamps are made of these.
		return strings.Trim(s, "0123456789abcdefABCDEFxXoOtTzZ_+-.:, ") == ""
	}
	return false
}
