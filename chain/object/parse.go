package object

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"slices"
	"sync"

	"go.yaml.in/yaml/v3"

	"argocd-chain/chain/fault"
	"argocd-chain/chain/text"
)

// Parse reads a stream of YAML documents or JSON values as Argo CD does. Empty
// documents are dropped and Lists flattened. An error's cause starts with
// "line N: ", and quotes nothing of the text.
func Parse(data []byte) ([]Object, error) { return ParseOwned(text.Decode(data)) }

// ParseOwned is Parse without its copy, for UTF-8 that nobody will change: the objects keep it.
func ParseOwned(data []byte) ([]Object, error) {
	documents, isJSON := splitJSON(data)
	if !isJSON {
		var err error
		if documents, err = splitYAML(data); err != nil {
			return nil, err
		}
	}
	var objects []Object
	for _, d := range documents {
		var err error
		if objects, err = d.appendObjects(objects); err != nil {
			return nil, err
		}
	}
	return objects, nil
}

// ParseJSON is Parse for one JSON value that is known to be valid, compact and free of repeated
// keys. Its objects get their styles from the tree of the whole value, as with WithStyles.
func ParseJSON(value []byte, styles func() *yaml.Node) ([]Object, error) {
	return appendFlattened(nil, value, styles)
}

// streamPart is one part of a stream.
type streamPart struct {
	text []byte
	json []byte // set where the text was JSON already
	line int    // of its first byte
}

func (d streamPart) appendObjects(objects []Object) ([]Object, error) {
	value := d.json
	if value == nil {
		var invalid *fault.Error
		if value, invalid = objectsToJSON(d.text); invalid != nil {
			return nil, d.syntaxFault(invalid)
		}
	}
	if string(value) == "null" {
		return objects, nil
	}
	before := len(objects)
	objects, err := appendFlattened(objects, value, func() *yaml.Node { return ParseStyles(d.text) })
	if err != nil {
		line, _ := d.firstContent()
		return nil, fault.Within(err, "line %d", line)
	}
	if len(objects) == before+1 && len(objects[before].json) == len(value) {
		objects[before].source, objects[before].styles = d.text, nil
	}
	return objects, nil
}

var opensObject = regexp.MustCompile(`^\s*(?:[-{\["'&!?%]|[^\s:]+\s*:(?:\s|$))`)

// syntaxFault blames a stray first line rather than the one that the parser tripped on.
func (d streamPart) syntaxFault(e *fault.Error) error {
	line, content := d.firstContent()
	switch {
	case e.Remedy == "" && !opensObject.Match(content):
		e = fault.New("stray text where an object should start")
	case e.Line > 0:
		line = d.line + e.Line - 1
	}
	e.Line = 0
	return fault.Within(e, "line %d", line)
}

// firstContent finds the first line that is neither blank nor a comment.
func (d streamPart) firstContent() (int, []byte) {
	number := d.line
	for line := range bytes.Lines(d.text) {
		if trimmed := bytes.TrimSpace(line); len(trimmed) > 0 && trimmed[0] != '#' {
			return number, line
		}
		number++
	}
	return d.line, nil
}

// isDirective reports whether this is only the %YAML line that some tools print first.
func (d streamPart) isDirective() bool { return directive.Match(d.text) }

var directive = regexp.MustCompile(`^%YAML [0-9.]+\s*$`)

// Flatten replaces each object that an edit has made a List by its items, as Argo CD would.
func Flatten(objects []Object) ([]Object, error) {
	flat := make([]Object, 0, len(objects))
	for _, o := range objects {
		var err error
		if !o.isList {
			flat = append(flat, o)
		} else if flat, err = appendFlattened(flat, o.json, o.written); err != nil {
			return nil, fault.Within(err, "%s", o.ID)
		}
	}
	return flat, nil
}

func appendFlattened(objects []Object, value []byte, styles func() *yaml.Node) ([]Object, error) {
	if value[0] != '{' {
		return nil, fault.New("not a Kubernetes object: it is %s", describe(value[0])).WithCode(fault.NotAnObject)
	}
	top := readTop(value)
	if top.Kind == "" || !top.isList() {
		o, err := top.object(value)
		return append(objects, o.WithStyles(styles)), err
	}
	items := sync.OnceValue(func() *yaml.Node {
		fields := map[string]writtenField{}
		collectFields(fields, styles(), 0)
		return fields["items"].value
	})
	for i, item := range top.items.Array() {
		var err error
		itemStyles := func() *yaml.Node { return itemOf(items(), i) }
		if objects, err = appendFlattened(objects, []byte(item.Raw), itemStyles); err != nil {
			return nil, fault.Within(err, "item %d", i+1)
		}
	}
	return objects, nil
}

func describe(firstByte byte) string {
	switch firstByte {
	case '[':
		return "a list"
	case '"':
		return "stray text"
	default:
		return "a single value"
	}
}

// splitJSON reads a stream of JSON objects. Anything else may still be YAML.
func splitJSON(data []byte) ([]streamPart, bool) {
	if !bytes.HasPrefix(bytes.TrimSpace(data), []byte("{")) {
		return nil, false
	}
	var documents []streamPart
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	for line, start := 1, int64(0); ; start = decoder.InputOffset() {
		// Decoding settles repeated keys as Argo CD does: the last one wins.
		var value any
		if err := decoder.Decode(&value); err != nil {
			return documents, errors.Is(err, io.EOF)
		}
		compact, err := json.Marshal(value)
		if err != nil {
			return nil, false
		}
		source := data[start:decoder.InputOffset()]
		documents = append(documents, streamPart{text: source, json: compact, line: line})
		line += bytes.Count(source, []byte("\n"))
	}
}

// splitYAML cuts at the lines that start with "---", as apimachinery's reader does.
func splitYAML(data []byte) ([]streamPart, error) {
	if bytes.IndexByte(data, '\r') >= 0 {
		data = bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
	}
	if !bytes.HasSuffix(data, []byte("\n")) {
		data = append(slices.Clip(data), '\n')
	}
	var documents []streamPart
	start, startLine, offset, number := 0, 1, 0, 0
	for line := range bytes.Lines(data) {
		number++
		if rest, isSeparator := bytes.CutPrefix(line, []byte("---")); isSeparator {
			if rest = bytes.TrimSpace(rest); len(rest) > 0 && rest[0] != '#' {
				return nil, fault.New("line %d: text follows the document separator", number).
					Hint("put --- on a line of its own")
			}
			if d := (streamPart{text: data[start:offset], line: startLine}); !d.isDirective() {
				documents = append(documents, d)
			}
			start, startLine = offset+len(line), number+1
		}
		offset += len(line)
	}
	return append(documents, streamPart{text: data[start:], line: startLine}), nil
}
