package mask

import (
	"bytes"
	"errors"
	"io"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"argocd-chain/chain/object"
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
	learn := func(_, value string) string {
		if !bytes.Contains(change.Before, []byte(value)) || len(value) < shortestPart {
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

// File gives both sides of a change as they may be shown. A YAML or JSON file
// that holds a secret is printed anew, since its own spelling of a value may be
// folded or escaped in any way.
func (m *Masker) File(change workcopy.Change) (before, after string) {
	before, after = string(text.Decode(change.Before)), string(text.Decode(change.After))
	if m == nil {
		return before, after
	}
	oldDocuments, oldParses := parse(change.Path, change.Before)
	newDocuments, newParses := parse(change.Path, change.After)
	holdsSecret := replaceScalars(slices.Concat(oldDocuments, newDocuments), "", m.fileValue)
	show := func(original string, documents []*yaml.Node, parses bool) string {
		if parses && holdsSecret {
			return m.Text(encode(documents))
		}
		return m.Text(replaceInLines(original, m.fileValue))
	}
	return show(before, oldDocuments, oldParses), show(after, newDocuments, newParses)
}

// fileValue also hides a value that a template went on to put inside a Secret's value.
func (m *Masker) fileValue(key, value string) string {
	isSetting := slices.Contains([]string{"", "true", "false", "null", "~"}, value)
	isPlaceholder := strings.HasPrefix(value, "${") && strings.HasSuffix(value, "}") && !strings.ContainsAny(value, ":-=")
	switch {
	case isSetting || isPlaceholder:
		return value
	case secretName().MatchString(key), len(value) >= shortestPart && m.inASecret(value):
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

// replaceScalars visits the values among and below nodes, and reports whether any changed.
func replaceScalars(nodes []*yaml.Node, key string, replace func(key, value string) string) (changed bool) {
	for _, node := range nodes {
		switch node.Kind {
		case yaml.ScalarNode:
			if replaced := replace(key, node.Value); replaced != node.Value {
				node.Value, node.Tag, changed = replaced, "!!str", true
			}
		case yaml.MappingNode:
			node.Style = 0 // a line an entry keeps the diff of a JSON file small
			for i := 0; i < len(node.Content); i += 2 {
				changed = replaceScalars(node.Content[i+1:i+2], node.Content[i].Value, replace) || changed
			}
		default:
			changed = replaceScalars(node.Content, key, replace) || changed
		}
	}
	return changed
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
