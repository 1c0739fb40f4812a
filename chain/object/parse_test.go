package object_test

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"

	"argocd-chain/chain/object"
)

func configMap(name string) string {
	return "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: " + name + "\n"
}

func names(t *testing.T, text string) string {
	t.Helper()
	objects, err := object.Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	var all []string
	for _, o := range objects {
		all = append(all, o.Name)
	}
	return strings.Join(all, " ")
}

func TestParseFindsEveryObject(t *testing.T) {
	two := configMap("a") + "---\n" + configMap("b")
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(two)
	const a, b = `{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"a"}}`, `{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"b"}}`
	for name, text := range map[string]string{
		"plain":                 two,
		"CRLF":                  strings.ReplaceAll(two, "\n", "\r\n"),
		"BOM":                   "\uFEFF---\n" + two,
		"UTF-16":                utf16,
		"no final newline":      strings.TrimSpace(two),
		"comments and notes":    "# top\n---\n# only this\n--- # note\n" + two + "---\n\n---",
		"separator in a scalar": configMap("a") + "data:\n  k: |\n    x\n    ---\n    y\n---\n" + configMap("b"),
		"end marker":            configMap("a") + "...\n---\n" + configMap("b") + "...\n",
		"directive":             "%YAML 1.1\n---\n" + two,
		"JSON stream":           a + "\r\n\t" + b,
		"JSON between dashes":   a + "\n---\n" + b,
		"list with an alias":    "apiVersion: v1\nkind: ConfigMapList\nitems:\n- &one " + a + "\n- <<: *one\n  metadata: {name: b}\n",
		"null and empty lists":  "{apiVersion: v1, kind: List, items: null}\n---\n{apiVersion: v1, kind: List, items: []}\n---\n" + two,
		"list within a list":    `{"apiVersion":"v1","kind":"List","items":[` + a + `,{"apiVersion":"v1","kind":"List","items":[` + b + `]}]}`,
	} {
		t.Run(name, func(t *testing.T) {
			if got := names(t, text); got != "a b" {
				t.Errorf("got %q, want a and b", got)
			}
		})
	}
}

func TestParseNamesTheLineAndQuotesNothing(t *testing.T) {
	first := configMap("a") + "---\n"
	for text, want := range map[string]string{
		first + "hunter2\n":                           "line 6: not a Kubernetes object: it is stray text",
		first + "- hunter2\n":                         "line 6: not a Kubernetes object: it is a list",
		first + "\npassword: hunter2\n":               "line 7: not a Kubernetes object: it has no apiVersion and no kind",
		first + "Fetching hunter2\n" + configMap("b"): "line 6: stray text where an object should start",
		first + "a: 1\nb: hunter2: 3\n":               "line 7: invalid YAML: mapping values are not allowed",
		first + "a:\u00a0hunter2\nb: 1\n":             "line 6: invalid YAML: a no-break space",
		first + "a: *hunter2\n":                       "line 6: invalid YAML: an alias names no anchor",
		first + "a: {{ hunter2 }}\n":                  "line 6: invalid YAML: a key is not a plain value",
		first + "a: !!int hunter2\n":                  "line 6: invalid YAML: a value does not fit its !!tag",
		configMap("a") + "--- hunter2\n":              "line 5: text follows the document separator",
		"kind: List\nitems: [{kind: hunter2}]\n":      "line 1: item 1: not a Kubernetes object: it has no apiVersion",
		// Kubernetes' decoder drops the second object of these without a word.
		configMap("a") + "...\n" + configMap("hunter2"):                     "invalid YAML",
		"# c\n{apiVersion: v1, kind: A}\n{apiVersion: v1, kind: hunter2}\n": "invalid YAML",
	} {
		_, err := object.Parse([]byte(text))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("for %q: got %v, want %q", text, err, want)
		}
	}
}

func TestYAMLReadsBackAlikeInBothVersions(t *testing.T) {
	pieces := []string{
		"yes", "No", "on", "y", "null", "~", "0123456", "6063e25", "4651090", "1:30", "2024-01-02", "0x1f", "0o7", "1_0", ".5", ".inf", "<<", "=",
		" ", "\n", "\t", "\r", "---", "...", "#", ": ", "- ", "*a", "&", "!", "'", `"`, `\`, "é", "\u0085", "\u2028", "\uFEFF", "\x01", "\x7f", "😀", "word",
	}
	random := rand.New(rand.NewPCG(3, 4))
	text := func() string {
		var s string
		for range random.IntN(4) {
			s += pieces[random.IntN(len(pieces))]
		}
		return s
	}
	for range 5000 {
		want, err := object.FromMap(map[string]any{
			"apiVersion": "v1", "kind": "X", "data": map[string]any{text(): text()},
			"list": []any{text(), int64(9007199254740993), 1e21, 0.5, nil, true, map[string]any{}, []any{}},
		})
		if err != nil {
			t.Fatal(err)
		}
		printed, err := object.YAML([]object.Object{want})
		if err != nil {
			t.Fatal(err)
		}
		if got, err := object.Parse(printed); err != nil || len(got) != 1 || !bytes.Equal(got[0].JSON(), want.JSON()) {
			t.Fatalf("YAML 1.1 misreads %s as printed:\n%s\n%v", want.JSON(), printed, err)
		}
		var fields map[string]any
		if err := yaml.Unmarshal(printed, &fields); err != nil {
			t.Fatal(err)
		}
		if got, _ := json.Marshal(fields); !bytes.Equal(got, want.JSON()) {
			t.Fatalf("YAML 1.2 reads %s as %s", want.JSON(), got)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(configMap("a") + "--- # x\nkind: List\nitems: [{apiVersion: v1, kind: A}]"))
	f.Add([]byte(`{"apiVersion":"v1","kind":"A"} {"kind":"List","items":null}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		objects, _ := object.Parse(text)
		for _, o := range objects {
			if !json.Valid(o.JSON()) || o.Kind == "" || o.APIVersion == "" {
				t.Errorf("got the object %s", o.JSON())
			}
		}
	})
}
