package helmchart

import (
	"bytes"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	loader3 "helm.sh/helm/v3/pkg/chart/loader"
	engine3 "helm.sh/helm/v3/pkg/engine"
	release3 "helm.sh/helm/v3/pkg/releaseutil"
	loader4 "helm.sh/helm/v4/pkg/chart/v2/loader"
	engine4 "helm.sh/helm/v4/pkg/engine"
	release4 "helm.sh/helm/v4/pkg/release/v1/util"
	"pgregory.net/rapid"

	"argocd-chain/chain"
	"argocd-chain/chain/chaintest"
	"argocd-chain/chain/object"
)

// plainHelm is `helm template` made of Helm's own loader, engine and sorter, with no shortcut.
func plainHelm(t testing.TB, helm *major, dir string, options Options) (outputs map[string]string, text string) {
	t.Helper()
	values := must(helm.mergeValues(options))(t)
	var plain, hooks strings.Builder
	const entry = "---\n# Source: %s\n%s\n"
	manifests := func() map[string]string {
		kept := maps.Clone(outputs)
		maps.DeleteFunc(kept, func(name, _ string) bool { return strings.HasSuffix(name, "NOTES.txt") })
		return kept
	}
	if helm == helm4 {
		c := must(loader4.LoadDir(dir))(t)
		outputs = must(engine4.Engine{}.RenderWithContext(t.Context(), c, must(valuesForHelm4(helm, c, values, options))(t)))(t)
		sortedHooks, sorted, err := release4.SortManifests(manifests(), nil, release4.InstallOrder)
		for _, crd := range must(c.CRDObjects(), err)(t) {
			fmt.Fprintf(&plain, entry, crd.Filename, crd.File.Data)
		}
		for _, m := range sorted {
			fmt.Fprintf(&plain, entry, m.Name, m.Content)
		}
		for _, h := range sortedHooks {
			fmt.Fprintf(&hooks, entry, h.Path, h.Manifest)
		}
	} else {
		c := must(loader3.LoadDir(dir))(t)
		outputs = must(engine3.Render(c, must(valuesForHelm3(helm, c, values, options))(t)))(t)
		sortedHooks, sorted, err := release3.SortManifests(manifests(), nil, release3.InstallOrder)
		for _, crd := range must(c.CRDObjects(), err)(t) {
			fmt.Fprintf(&plain, entry, crd.Filename, crd.File.Data)
		}
		for _, m := range sorted {
			fmt.Fprintf(&plain, entry, m.Name, m.Content)
		}
		for _, h := range sortedHooks {
			fmt.Fprintf(&hooks, entry, h.Path, h.Manifest)
		}
	}
	return outputs, strings.TrimSpace(plain.String()) + "\n" + hooks.String()
}

// wantAsPlainHelm compares each template's output, the whole text, and the objects.
func wantAsPlainHelm(t *testing.T, helm *major, dir string, options Options) {
	t.Helper()
	wantOutputs, wantText := plainHelm(t, helm, dir, options)
	wantObjects := must(object.Parse([]byte(strings.TrimSuffix(wantText, "\n"))))(t)
	withStep(t, os.DirFS(dir), func(step *chain.Step) {
		chart := must(Load(t.Context(), step, Source{Path: "."}))(t)
		prepared := must(helm.prepare(chart.root, must(helm.mergeValues(options))(t), options))(t)
		outputs := map[string]string{}
		for _, out := range must(execute(t.Context(), helm, prepared, &chance{volatile: func(string) {}}))(t) {
			outputs[out.name] = out.text
		}
		if !maps.Equal(wantOutputs, outputs) {
			t.Fatalf("the templates' outputs differ (-Helm +ours):\n%s", cmp.Diff(wantOutputs, outputs))
		}
		if text := string(must(chart.Text(t.Context(), step, options))(t)); text != wantText {
			t.Fatalf("the text differs (-Helm +ours):\n%s", cmp.Diff(wantText, text))
		}
		if objects := must(chart.Render(t.Context(), step, options))(t); !slices.EqualFunc(wantObjects, objects, sameObject) {
			t.Fatalf("the objects differ:\nHelm: %s\nours: %s", jsonOf(wantObjects), jsonOf(objects))
		}
	})
}

func sameObject(a, b object.Object) bool { return bytes.Equal(a.JSON(), b.JSON()) }

func jsonOf(objects []object.Object) (all string) {
	for _, o := range objects {
		all += fmt.Sprintf("%.500s\n", o.JSON())
	}
	return all
}

func onDisk(t testing.TB, files fs.FS) string {
	dir := filepath.Join(t.TempDir(), "chart")
	if err := os.CopyFS(dir, files); err != nil {
		t.Fatal(err)
	}
	return dir
}

func chartYAML(name, more string) string {
	return "apiVersion: v2\nname: " + name + "\nversion: 1.0.0\n" + more
}

func plainOptions(helm *major) Options {
	return Options{Helm: helm.name, Release: "demo", Namespace: "demo", KubeVersion: "1.33.0"}
}

func TestCorpusRendersAsWithPlainHelm(t *testing.T) {
	for _, c := range corpusCharts(t) {
		if c.SkipTests { // its tests have random names, so no two runs print the same
			continue
		}
		for _, helm := range majors {
			t.Run(c.Name+"/"+helm.name, func(t *testing.T) { wantAsPlainHelm(t, helm, c.Dir, c.options(helm)) })
		}
	}
}

// NOTES.txt is run like any template, and may hold any text.
func TestTemplatesSeeWhatHelmsEngineShowsThem(t *testing.T) {
	const scope = `{{ toJson (omit . "Subcharts") }} {{ typeOf . }} {{ typeOf .Values }} {{ typeOf .Template }} {{ typeOf .Chart }}
{{ range $name, $sub := .Subcharts }}{{ $name }} {{ keys $sub | sortAlpha }} {{ toJson $sub.Template }} {{ toJson $sub.Values }}{{ end }}
{{ include "shared" . }} {{ include "library" . }} {{ .Files.Get "data.txt" }} {{ (.Files.Glob "*.txt").AsConfig }}`
	dir := onDisk(t, chaintest.Files{
		"Chart.yaml": chartYAML("top", `dependencies:
- {name: mid, version: 1.0.0, alias: left, import-values: [{child: exported, parent: imported}]}
- {name: mid, version: 1.0.0, alias: right, tags: [extra]}
- {name: mid, version: 1.0.0, alias: unused, condition: unused.enabled}
- {name: lib, version: 1.0.0}`),
		"values.yaml": `{global: {g: 1}, gone: null, left: {size: 2}, unused: {enabled: false}, tags: {extra: true},
  inner: '{{ include "own" . }}{{ tpl "{{ include \"own\" . }}" . }}', big: 12345678901234567890, deep: {a: [1, {b: "x\ny"}]}}`,
		"data.txt":               "\uFEFFtop data",
		".helmignore":            "*.bak\nsecret/\n",
		"old.bak":                "ignored",
		"secret/key":             "ignored",
		"templates/.hidden":      "{{ fail \"hidden files are not templates\" }}",
		"templates/_helpers.tpl": `{{ define "shared" }}the parent's{{ end }}{{ define "own" }}the file's{{ end }}{{ define "empty" }}{{ end }}{{ fail "never run" }}`,
		"templates/NOTES.txt":    scope,
		"templates/tpl/NOTES.txt": `[{{ tpl "" . }}] [{{ tpl " \n" . }}] [{{ tpl "a <no value> }} b" . }}] [{{ tpl "{{/* c */}}" . }}] [{{ tpl "{{ .Values.none }}" . | len }}]
[{{ tpl .Values.inner . }}] [{{ tpl "{{ define \"own\" }}tpl's{{ end }}{{ tpl .Values.inner . }}" . }}] [{{ include "own" . }}]
[{{ tpl "{{ block \"own\" . }}block{{ end }}" . }}] [{{ tpl "{{ define \"own\" }}{{ end }}{{ template \"own\" }}" . }}] [{{ tpl "{{ define \"x\" }}x{{ end }}" . }}]
[{{ tpl "{{ tpl \"{{- /* */ -}}\" . }}" . }}] [{{ include "empty" . }}] [{{ tpl "{{ .none }}" (dict) }}] [{{ tpl "{{ . }}" 5 }}] [{{ tpl "{{ .a }}" nil }}]
[{{ include (print .Template.BasePath "/NOTES.txt") . | sha256sum }}] {{ $_ := set .Values "written" .Template.Name }}`,
		"templates/functions/NOTES.txt": `{{ toYaml .Values }} {{ toYaml nil }} {{ toYaml "x" }} {{ toYaml .Chart }} {{ toToml .Values.deep }} {{ toYamlPretty .Values.deep }}
{{ fromYaml "a: [1, yes]" }} {{ fromYaml "- 1" }} {{ fromYaml "" }} {{ fromYaml "a: {" }} {{ fromYaml "a: 1\n---\nb: 2" }} {{ fromYamlArray "- 1" }} {{ fromJson "[" }}
{{ lookup "v1" "Secret" "a" "b" }} [{{ getHostByName "localhost" }}] {{ required "m" 0 }} {{ required "m" false }} {{ required "m" (list) }}
{{ keys (dict "a" 1) (dict "a" 2) }} {{ keys (dict) | toJson }} {{ values (dict) | toJson }} {{ values (dict "a" nil) }} {{ date "2006" 86400000 }}
{{ and 1 (or 0 (not 1)) }} {{ html "<" }} {{ js "'" }} {{ urlquery "a b" }} {{ slice (list 1 2) 1 }} {{ println (ge 1 2) (le 1 2) (gt 1 2) (lt 1 2) (ne 1 2) }}
{{ regexMatch "(" "a" }} {{ regexMatch "^a+$" "aa" }} {{ regexReplaceAll "(a)" "banana" "${1}x" }} {{ regexFind "n." "banana" }}
{{ semverCompare ">=1.2-0" "v1.33.0" }} {{ semverCompare "<1" "1.0.0" }}`,
		"charts/mid/Chart.yaml":                      chartYAML("mid", "dependencies: [{name: leaf, version: 1.0.0}]"),
		"charts/mid/values.yaml":                     "{size: 1, exported: {e: 1}, nothing: null}",
		"charts/mid/data.txt":                        "mid data",
		"charts/mid/crds/thing.yml":                  "apiVersion: v1\nkind: Definition\nmetadata: {name: a}\n---\n# nothing\n",
		"charts/mid/crds/README.md":                  "no CRD",
		"charts/mid/templates/_helpers.tpl":          `{{ define "shared" }}the subchart's{{ end }}`,
		"charts/mid/templates/NOTES.txt":             scope,
		"charts/mid/charts/leaf/Chart.yaml":          chartYAML("leaf", ""),
		"charts/mid/charts/leaf/templates/NOTES.txt": scope,
		"charts/lib/Chart.yaml":                      chartYAML("lib", "type: library"),
		"charts/lib/templates/_lib.tpl":              `{{ define "library" }}{{ .Chart.Name }}{{ end }}`,
		"charts/lib/templates/object.yaml":           "{{ not even parsed",
		"charts/_skipped/Chart.yaml":                 "not read",
	}.FS())
	for _, helm := range majors {
		t.Run(helm.name, func(t *testing.T) { wantAsPlainHelm(t, helm, dir, plainOptions(helm)) })
	}
}

func TestDocumentsAreChosenAndSortedAsByHelm(t *testing.T) {
	kind := rapid.SampledFrom([]string{"Secret", "Job", "Namespace", "Zebra", "Apple", "ValidatingWebhookConfiguration"})
	hook := rapid.SampledFrom([]string{"", "", "", "helm.sh/hook: test", `helm.sh/hook: "Pre-Install, post-delete"`,
		"helm.sh/hook: crd-install", "helm.sh/hook: null", "other: 1"})
	document := rapid.Custom(func(t *rapid.T) string {
		head := fmt.Sprintf("apiVersion: v1\nkind: %s\nmetadata: {name: n%d, annotations: {%s}}\n",
			kind.Draw(t, "kind"), rapid.IntRange(0, 99).Draw(t, "name"), hook.Draw(t, "hook"))
		item := "{apiVersion: v1, kind: Job, metadata: {name: item, annotations: {" + hook.Draw(t, "item's hook") + "}}}"
		return rapid.SampledFrom([]string{
			head, head + "text: |\n  a\n  ---\n  b  ", head + "text: |+\n  a\n", head + "text: >2+\n  a", head + "text: >-\n  a",
			head + "items:\n- " + item, head + `"items": [` + item + "]", head + "items: []", "# only a comment", "",
			"# indented\n  " + strings.ReplaceAll(head+"items: ["+item+"]", "\n", "\n  "),
			`{"apiVersion": "v1", "kind": "Secret", "n": 1.0, "big": 1e3}`, "{apiVersion: v1, kind: List, items: [" + item + "]}",
			strings.ReplaceAll(head+"text: |\n  a\n", "\n", "\r\n"),
		}).Draw(t, "form") + rapid.SampledFrom([]string{"", "\n", "\n\n", "\n    \n"}).Draw(t, "end")
	})
	output := rapid.Custom(func(t *rapid.T) string {
		separator := rapid.SampledFrom([]string{"\n---\n", "\n--- # note\n", "\n---\n---\n", "\n---"}).Draw(t, "separator")
		return strings.Join(rapid.SliceOfN(document, 0, 4).Draw(t, "documents"), separator)
	})
	for seed := range 150 {
		dir := onDisk(t, chaintest.Files{
			"Chart.yaml": chartYAML("top", ""), "templates/a.yaml": output.Example(seed), "templates/b/c.yaml": output.Example(seed + 1000),
		}.FS())
		for _, helm := range majors {
			wantAsPlainHelm(t, helm, dir, plainOptions(helm))
		}
	}
}

func FuzzSplitEqualsHelms(f *testing.F) {
	for _, seed := range []string{"", "---", "a\n---\n---\nb", " \n---a: 1\n --- \n------\n\u00a0\n---\t\r\n b \n", "a\n---\n\n---\n---\nb\n\n---"} {
		f.Add(seed)
	}
	pieces := rapid.SliceOfN(rapid.SampledFrom([]string{"---", "-", "\n", "\n", " ", "\t", "\r", "\v", "\f", "\u0085", "a", "#"}), 0, 14)
	for seed := range 500 {
		f.Add(strings.Join(pieces.Example(seed), ""))
	}
	f.Fuzz(func(t *testing.T, output string) {
		for helm, split := range map[*major]func(string) map[string]string{helm4: release4.SplitManifests, helm3: release3.SplitManifests} {
			var want []string
			for byKey, i := split(output), 0; i < len(byKey); i++ {
				if document := byKey[fmt.Sprint("manifest-", i)]; document != "" {
					want = append(want, document)
				}
			}
			if got := helm.split(output); !slices.Equal(got, want) {
				t.Errorf("%s splits %q into %q, want %q", helm.name, output, got, want)
			}
		}
	})
}
