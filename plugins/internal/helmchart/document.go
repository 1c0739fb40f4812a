// Mirrors helm.sh/helm/v4@v4.3.3: pkg/release/v1/util/manifest_sorter.go
// Mirrors helm.sh/helm/v3@v3.19.4: pkg/releaseutil/manifest_sorter.go

package helmchart

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"argocd-chain/chain/fault"
	"argocd-chain/chain/object"
)

var (
	testEvents    = []string{"test", "test-success"}
	releaseEvents = []string{
		"pre-install", "post-install", "pre-upgrade", "post-upgrade",
		"pre-delete", "post-delete", "pre-rollback", "post-rollback",
	}
)

// printedDocument is one part of a template's output, or a whole file of crds/.
type printedDocument struct {
	// name is its file's name to Helm, and origin to the user.
	name, origin string
	// number counts from 1 within the output, and is 0 for a file.
	number int
	// text is UTF-8, and its objects share it.
	text []byte

	// err is what Argo CD would say if the document reached it.
	objects []object.Object
	err     error

	// These are what Helm reads: of a List, its own fields and not its items'.
	kind    string
	isHook  bool
	events  []string
	headErr error
}

// asLines returns a copy of the text with a line break after it.
func asLines[Text string | []byte](text Text) []byte {
	return append(append(make([]byte, 0, len(text)+1), text...), '\n')
}

func (d *printedDocument) parse() {
	d.parseObjects()
	switch {
	case d.number == 0:
	case d.err == nil && len(d.objects) == 1 && !mayBeList(d.text):
		d.readHead(d.objects[0].JSON())
	default:
		head, err := object.ValueToJSON(d.text)
		if err != nil {
			d.headErr = cmp.Or(d.err, syntaxError(d.text, err))
			return
		}
		d.readHead(head)
	}
}

func (d *printedDocument) parseObjects() {
	text := d.text
	if bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) {
		text = append([]byte("---\n"), text...) // Helm's whole output is YAML, whose numbers differ from JSON's
	}
	d.objects, d.err = object.ParseOwned(text)
}

// mayBeList errs towards true: it is false only for a plain block mapping with no key like items.
func mayBeList(text []byte) bool {
	first := true
	for line := range bytes.Lines(text) {
		c := line[0]
		switch {
		case c == '#', c == '\n':
		case c >= 'a' && c <= 'z':
			if first = false; bytes.HasPrefix(line, []byte("items")) {
				return true
			}
		case first && len(bytes.TrimSpace(line)) > 0, c != ' ' && c != '-' && c != '\r':
			return true
		}
	}
	return false
}

func (d *printedDocument) readHead(json []byte) {
	d.kind = gjson.GetBytes(json, "kind").String()
	annotations := gjson.GetBytes(json, "metadata.annotations")
	if annotations.Type == gjson.Null {
		return
	}
	if !annotations.IsObject() {
		d.headErr = fault.New("metadata.annotations of a %s is not a mapping", d.kind)
		return
	}
	for key, value := range annotations.ForEach {
		if value.Type == gjson.JSON {
			d.headErr = fault.New("the annotation %q of a %s is not a string", key.Str, d.kind).Hint("quote its value in the template")
		}
		if key.Str == "helm.sh/hook" {
			d.isHook = true
			for event := range strings.SplitSeq(value.String(), ",") {
				d.events = append(d.events, strings.ToLower(strings.TrimSpace(event)))
			}
		}
	}
}

func (d *printedDocument) isTest() bool {
	return slices.ContainsFunc(d.events, func(event string) bool { return slices.Contains(testEvents, event) })
}

func (d *printedDocument) unknownEvent() (event string, found bool) {
	for _, event := range d.events {
		if !slices.Contains(releaseEvents, event) && !slices.Contains(testEvents, event) {
			return event, true
		}
	}
	return "", false
}

// shorten replaces the text with one that has less space at its end, which a final block scalar shows.
func (d *printedDocument) shorten(text []byte) {
	if !bytes.Equal(text, d.text) {
		d.text = text
		d.parseObjects()
	}
}

func (d *printedDocument) blame(err error) error {
	switch d.number {
	case 0:
		return fault.Within(err, "%s", d.origin)
	case 1:
		return fault.Within(err, "the output of %s", d.origin)
	}
	return fault.Within(err, "document %d in the output of %s", d.number, d.origin)
}
