package mask

import (
	"bytes"
	"errors"
	"index/suffixarray"
	"io"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"argocd-chain/chain/object"
	"argocd-chain/chain/redact"
	"argocd-chain/chain/text"
	"argocd-chain/chain/workcopy"
)

// Decrypts reports whether a change turned SOPS ciphertext into plain text,
// whichever stage or tool did it.
func Decrypts(change workcopy.Change) bool {
	ciphertext := []byte("ENC[AES256_GCM,")
	return bytes.Contains(change.Before, ciphertext) && !change.Removed && !bytes.Contains(change.After, ciphertext)
}

func (m *Masker) learnFile(change workcopy.Change) {
	for _, content := range [][]byte{change.Before, change.After} {
		if bytes.Contains(content, []byte("Secret")) {
			objects, _ := object.Parse(content) // a template is masked value by value
			m.learnObjects(objects)
		}
	}
	if !Decrypts(change) {
		return
	}
	before := suffixarray.New(change.Before)
	learn := func(_, value string) string {
		if before.Lookup([]byte(value), 1) == nil || len(value) < redact.ShortestPart {
			m.learnDecrypted(value)
		}
		return value
	}
	if documents, ok := parse(change.Path, change.After); ok {
		replaceScalars(documents, "", learn)
	} else {
		replaceInLines(string(change.After), learn)
	}
}

// File gives both sides of a change as they may be shown. Where a YAML or JSON
// file folds or escapes a secret so that its lines can't be masked one by one,
// both sides are printed anew.
func (m *Masker) File(change workcopy.Change) (before, after string) {
	if m == nil {
		return text.String(change.Before), text.String(change.After)
	}
	old, current := m.maskFile(change.Path, change.Before), m.maskFile(change.Path, change.After)
	if old.linesSuffice && current.linesSuffice {
		return old.byLines, current.byLines
	}
	return old.reprinted, current.reprinted
}

type maskedFile struct {
	byLines, reprinted string
	linesSuffice       bool
}

func (m *Masker) maskFile(name string, content []byte) maskedFile {
	byLines := m.Text(replaceInLines(text.String(content), m.fileValue))
	documents, parses := parse(name, content)
	if !parses {
		return maskedFile{byLines, byLines, true}
	}
	replaceScalars(documents, "", m.fileValue)
	m.maskComments(documents)
	fromLines, _ := parse(name, []byte(byLines))
	return maskedFile{byLines, m.Text(encode(documents)), slices.Equal(scalars(documents), scalars(fromLines))}
}

// maskComments covers ytt's code, which stands in comments.
func (m *Masker) maskComments(nodes []*yaml.Node) {
	for _, node := range nodes {
		for _, comment := range []*string{&node.HeadComment, &node.LineComment, &node.FootComment} {
			*comment = replaceInLines(*comment, m.fileValue)
		}
		m.maskComments(node.Content)
	}
}

func scalars(documents []*yaml.Node) (values []string) {
	replaceScalars(documents, "", func(_, value string) string {
		values = append(values, value)
		return value
	})
	return values
}

// fileValue also hides a value that a template went on to put inside a Secret's value.
func (m *Masker) fileValue(key, value string) string {
	isSetting := slices.Contains([]string{"", "true", "false", "null", "~"}, value)
	isPlaceholder := strings.HasPrefix(value, "${") && strings.HasSuffix(value, "}") && !strings.ContainsAny(value, ":-=")
	switch {
	case isSetting || isPlaceholder:
		return value
	case redact.NamesCredential(key), len(value) >= redact.ShortestPart && m.inASecret(value):
		return m.token(value)
	}
	return m.Text(value)
}

func parse(name string, content []byte) ([]*yaml.Node, bool) {
	if !slices.Contains([]string{".yaml", ".yml", ".json"}, path.Ext(name)) {
		return nil, false
	}
	var documents []*yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(text.Decode(content))); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return documents, true
		} else if err != nil {
			return nil, false
		}
		documents = append(documents, &document)
	}
}

func encode(documents []*yaml.Node) string {
	var out strings.Builder
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	for _, document := range documents {
		if encoder.Encode(document) != nil {
			return "(holds secrets, and can't be shown without them)\n"
		}
	}
	return out.String()
}

// replaceScalars visits the values among and below nodes.
func replaceScalars(nodes []*yaml.Node, key string, replace func(key, value string) string) {
	for _, node := range nodes {
		switch node.Kind {
		case yaml.ScalarNode:
			if replaced := replace(key, node.Value); replaced != node.Value {
				node.Value, node.Tag = replaced, "!!str"
			}
		case yaml.MappingNode:
			node.Style = 0 // a line an entry keeps the diff of a JSON file small
			for i := 0; i < len(node.Content); i += 2 {
				replaceScalars(node.Content[i+1:i+2], node.Content[i].Value, replace)
			}
		default:
			replaceScalars(node.Content, key, replace)
		}
	}
}

// replaceInLines visits what follows the first = or : of each line, or else the line.
func replaceInLines(content string, replace func(key, value string) string) string {
	const padding = " \t\r\n\"',;"
	var out strings.Builder
	for line := range strings.Lines(content) {
		start := strings.IndexAny(line, "=:") + 1
		key, value := strings.Trim(line[:start], padding+"=:"), strings.Trim(line[start:], padding)
		if value != "" {
			line = line[:start] + strings.Replace(line[start:], value, replace(key, value), 1)
		}
		out.WriteString(line)
	}
	return out.String()
}
