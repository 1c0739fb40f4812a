package migrate

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"argocd-chain/chain/fault"
	"argocd-chain/chain/object"
	"argocd-chain/chain/text"
	"argocd-chain/internal/cli/internal/application"
	"argocd-chain/internal/cli/internal/objdiff"
	"argocd-chain/internal/cli/internal/yamlnode"
)

// toolKeys are the keys of a source that the plugin's takes the place of.
var toolKeys = []string{"plugin", "helm", "kustomize", "directory"}

// edit is what becomes of one source. The zero edit leaves it alone.
type edit struct {
	plugin *application.Plugin
	home   *application.Source
	// direct is the kustomize version of the direct way, which takes the place of plugin.
	direct *yaml.Node
	drop   bool
}

func (e edit) changes() bool { return e.plugin != nil || e.direct != nil || e.drop }

// replacement puts a key in the place of the first of some others, which all go.
type replacement struct {
	old   []string
	key   string
	value *yaml.Node
}

// replacements applies to a source as it is written, which keeps the lines that need not change.
func (e edit) replacements(source *yaml.Node) []replacement {
	var all []replacement
	if e.home != nil {
		for _, field := range [][2]string{
			{"repoURL", e.home.RepoURL}, {"targetRevision", e.home.TargetRevision}, {"tagPrefix", e.home.TagPrefix},
		} {
			if key, value := field[0], field[1]; yamlnode.Get(source, key).Value != value {
				all = append(all, replacement{[]string{key}, key, yamlnode.Of(value)})
			}
		}
		all = append(all, replacement{[]string{"chart", "path"}, "path", yamlnode.Of(e.home.Path)})
	}
	if e.plugin != nil {
		all = append(all, replacement{toolKeys, "plugin", yamlnode.Of(e.plugin)})
	}
	if e.direct != nil {
		settings := yamlnode.Mapping()
		if written := yamlnode.Get(source, "kustomize"); written.Kind == yaml.MappingNode {
			settings.Content, settings.Style = slices.Clone(written.Content), written.Style
		}
		yamlnode.Set(settings, "version", e.direct)
		all = append(all, replacement{toolKeys, "kustomize", settings})
	}
	return all
}

// applicationFile is a file of Applications, and perhaps other objects.
type applicationFile struct {
	text    string
	crlf    bool
	entries []writtenObject
}

// writtenObject is one object, as Kubernetes reads it and as it was written.
type writtenObject struct {
	object object.Object
	node   *yaml.Node
	edits  []edit
}

func (e writtenObject) source(index int) *yaml.Node { return sourceOf(e.node, index) }

// specOf returns the spec of an Application, or of a set's template.
func specOf(written *yaml.Node) *yaml.Node {
	spec := yamlnode.Get(written, "spec")
	if yamlnode.Get(written, "kind").Value == "ApplicationSet" {
		return yamlnode.Get(yamlnode.Get(spec, "template"), "spec")
	}
	return spec
}

func sourceOf(written *yaml.Node, index int) *yaml.Node {
	if sources := yamlnode.Get(specOf(written), "sources").Content; index < len(sources) {
		return sources[index]
	}
	return yamlnode.Get(specOf(written), "source")
}

func (d *applicationFile) isEdited() bool {
	return slices.ContainsFunc(d.entries, func(e writtenObject) bool { return slices.ContainsFunc(e.edits, edit.changes) })
}

func parseDocument(data []byte) (*applicationFile, error) {
	decoded := text.String(data)
	d := &applicationFile{text: strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(decoded), crlf: strings.Contains(decoded, "\r\n")}
	objects, err := object.Parse([]byte(d.text))
	if err != nil {
		return nil, err
	}
	var nodes []*yaml.Node
	for decoder := yaml.NewDecoder(strings.NewReader(d.text)); ; {
		var root yaml.Node
		if err := decoder.Decode(&root); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, fault.Syntax(err)
		}
		if node := root.Content[0]; yamlnode.Index(node, "items") >= 0 {
			nodes = append(nodes, yamlnode.Get(node, "items").Content...)
		} else if len(node.Content) > 0 {
			node.HeadComment, node.FootComment = root.HeadComment, root.FootComment
			nodes = append(nodes, node)
		}
	}
	if len(nodes) != len(objects) {
		return nil, fault.New("its lists are nested").Hint("save the Application in a file of its own")
	}
	for i, o := range objects {
		d.entries = append(d.entries, writtenObject{object: o, node: nodes[i]})
	}
	return d, nil
}

// rewrite edits only the lines that must change. Where that would not give the
// right objects, as with flow style or anchors, it prints that document anew.
func (d *applicationFile) rewrite(name string) ([]byte, error) {
	rewritten, err := d.reprint()
	if err != nil {
		return nil, err
	}
	wanted, err := object.Parse(rewritten)
	if err != nil {
		return nil, err
	}
	if edited, err := d.editLines(); err == nil && holds(edited, wanted) {
		rewritten = edited
	} else if filepath.Ext(name) == ".json" {
		if rewritten, err = indentJSON(wanted); err != nil {
			return nil, err
		}
	} else if edited, err := d.rewriteEachDocument(name); err == nil && holds(edited, wanted) {
		rewritten = edited
	}
	if d.crlf {
		rewritten = bytes.ReplaceAll(rewritten, []byte("\n"), []byte("\r\n"))
	}
	return rewritten, nil
}

var documentMarker = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^---([ \t]+(#.*)?)?\n`) })

// rewriteEachDocument keeps the text of the documents that have no edit, such as one that is commented out.
func (d *applicationFile) rewriteEachDocument(name string) (out []byte, _ error) {
	marker := documentMarker()
	markers, entries := append(marker.FindAllString(d.text, -1), ""), d.entries
	for i, written := range marker.Split(d.text, -1) {
		part, err := parseDocument([]byte(written))
		if err != nil || written == d.text || len(part.entries) > len(entries) {
			return nil, errors.New("the file has no documents that stand alone")
		}
		for j := range part.entries {
			part.entries[j].edits, entries = entries[0].edits, entries[1:]
		}
		rewritten := []byte(written)
		if part.isEdited() {
			if rewritten, err = part.rewrite(name); err != nil {
				return nil, err
			}
		}
		out = append(append(out, rewritten...), markers[i]...)
	}
	return out, nil
}

func holds(data []byte, wanted []object.Object) bool {
	objects, broken := object.Parse(data)
	changes, err := objdiff.Compare(objects, wanted)
	return broken == nil && err == nil && len(changes) == 0
}

// indentJSON puts several objects into a List, since Argo CD refuses a JSON file with more than one.
func indentJSON(objects []object.Object) ([]byte, error) {
	var items [][]byte
	for _, o := range objects {
		items = append(items, o.JSON())
	}
	data := bytes.Join(items, []byte(","))
	if len(items) > 1 {
		data = slices.Concat([]byte(`{"apiVersion":"v1","kind":"List","items":[`), data, []byte("]}"))
	}
	var out bytes.Buffer
	err := json.Indent(&out, data, "", "  ")
	return append(out.Bytes(), '\n'), err
}

func (d *applicationFile) reprint() ([]byte, error) {
	var documents [][]byte
	for _, e := range d.entries {
		text, err := e.reprint()
		if err != nil {
			return nil, err
		}
		documents = append(documents, text)
	}
	return bytes.Join(documents, []byte("---\n")), nil
}

func (e writtenObject) reprint() ([]byte, error) {
	node := object.Node(e.object.JSON())
	yamlnode.Adopt(node, e.node)
	node.Style = 0
	for index, change := range slices.Backward(e.edits) {
		source := sourceOf(node, index)
		for _, r := range change.replacements(source) {
			for _, key := range slices.DeleteFunc(slices.Clone(r.old), func(key string) bool { return key == r.key }) {
				yamlnode.Unset(source, key)
			}
			yamlnode.Set(source, r.key, r.value)
		}
		if sources := yamlnode.Get(specOf(node), "sources"); change.drop {
			sources.Content = slices.Delete(sources.Content, index, index+1)
		} else if change.plugin != nil && len(change.plugin.Parameters) > 0 {
			// In flow style, an inline chain would be one long line.
			sources.Style, source.Style, specOf(node).Style = 0, 0, 0
		}
	}
	return yamlnode.Encode(node)
}
