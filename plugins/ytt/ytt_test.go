package ytt

import (
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"argocd-chain/chain"
	"argocd-chain/chain/chaintest"
	"argocd-chain/chain/object"
	"argocd-chain/plugins/manifests"
)

type repo = chaintest.Files

func run(body string, files repo) chaintest.Case {
	all := repo{"chain.yaml": chaintest.Header + body}
	for name, content := range files {
		all[name] = content
	}
	return chaintest.Case{Kinds: []chain.Kind{Kind, manifests.Kind}, Files: all}
}

func configMap(name, data string) string {
	return "---\napiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: " + name + "\ndata:\n  " + data + "\n"
}

const (
	loadData    = "#@ load(\"@ytt:data\", \"data\")\n"
	loadOverlay = "#@ load(\"@ytt:overlay\", \"overlay\")\n"
	labelAll    = loadOverlay + "#@overlay/match by=overlay.all, expects=\"1+\"\n---\nmetadata:\n  #@overlay/match missing_ok=True\n  labels: {seen: \"yes\"}\n"
	noOverlay   = loadOverlay + "#@overlay/match by=overlay.all, expects=\"0+\"\n---\n{}\n"
)

func wantNames(t *testing.T, objects []object.Object, want string) {
	t.Helper()
	if got := chaintest.Names(objects); got != want {
		t.Fatalf("the objects are %q, want %q", got, want)
	}
}

func TestOverlayAppliesToStreamAndTemplates(t *testing.T) {
	objects := run("stages: [{manifests: {files: [a.yaml]}}, {ytt: {files: [config]}}]", repo{
		"a.yaml": configMap("a", "k: v"), "config/b.yml": configMap("b", "k: #@ str(1 + 1)"), "config/label.yaml": labelAll,
	}).Objects(t)
	wantNames(t, objects, "ConfigMap/a ConfigMap/b")
	chaintest.WantField(t, objects[1], "data.k", `"2"`)
	for _, o := range objects {
		chaintest.WantField(t, o, "metadata.labels.seen", `"yes"`)
	}
}

func passThrough(t testing.TB, options string, spec any) (want, got map[string]any) {
	source, err := object.FromMap(map[string]any{"apiVersion": "x.io/v1", "kind": "X", "metadata": map[string]any{"name": "x"}, "spec": spec})
	if err != nil {
		t.Fatal(err)
	}
	objects := run("stages: [{manifests: {files: [x.json]}}, {ytt: {files: [o.yaml]"+options+"}}]",
		repo{"x.json": string(source.JSON()), "o.yaml": noOverlay}).Objects(t)
	want, _ = source.Map()
	got, _ = objects[0].Map()
	return want, got
}

func TestStreamIsDataAndNoTemplate(t *testing.T) {
	spec := map[string]any{strings.Repeat("k", 2000): 1, "<<": map[string]any{"a": nil}, "yes": true, "12": 12, "": []any{nil, 1.5, 1e21, int64(1)<<62 + 1, map[string]any{}, []any{}}}
	for _, text := range []string{
		"no", "0123456", "6063e25", "2024-01-02", "null", "~", "", "#@ fail('x')", "a\n#@ fail('x')\n", "(@= 1 @)", "*abc", "a #b",
		"\\/", "\u0085\u2028\ufeff\x7f\x00", "😀", " lead", "---\n", "a\r\nb", "<&>",
	} {
		spec["key "+text], spec[text+" "] = text, []any{text}
	}
	for _, options := range []string{"", ", strict: true"} {
		if want, got := passThrough(t, options, spec); !cmp.Equal(want, got) {
			t.Errorf("with %q: %s", options, cmp.Diff(want, got))
		}
	}
}

func TestAnyTextSurvivesTheStream(t *testing.T) {
	texts := rapid.MapOf(rapid.String(), rapid.SliceOf(rapid.String()))
	for seed := range 100 {
		if want, got := passThrough(t, "", texts.Example(seed)); !cmp.Equal(want, got) {
			t.Fatalf("seed %d: %s", seed, cmp.Diff(want, got))
		}
	}
}

func TestDataValuesKeepTheirTypesAndOrder(t *testing.T) {
	c := run(`vars: {TAG: {type: string}, N: {default: 3}}
stages:
  - ytt:
      files: [.]
      dataValuesFiles: [env, env.json]
      dataValues:
        tag: ${TAG}
        count: ${N}
        nested: {inline: "#@ 1"}
      dataValuesFromFiles: {nested.pem: ca.pem}
`, repo{
		"defaults.yaml": "#@data/values\n---\ntag: old\nlist: [1, 2]\nnested: {own: 1, inline: 0}\n",
		"env/1.yaml":    "list: [3]\nfile: first\ntag: file\n", "env/README.md": "text", "env.json": `{"file": "second"}`, "ca.pem": "a\r\nb",
		"app.yaml": loadData + "apiVersion: x.io/v1\nkind: X\nmetadata: {name: x}\nspec: #@ data.values\n",
	})
	c.Request.Vars = map[string]string{"TAG": "0123456"}
	chaintest.WantField(t, c.Objects(t)[0], "spec",
		`{"count":3,"file":"second","list":[3],"nested":{"inline":"#@ 1","own":1,"pem":"a\r\nb"},"tag":"0123456"}`)
}

func TestLibrariesAndDataFiles(t *testing.T) {
	objects := run(`stages: [{ytt: {files: [config], dataValues: {"@web": {name: inline}}, dataValuesFiles: ["@web:web.yaml"]}}]`, repo{
		"config/app.yaml": loadData + `#@ load("lib/math.star", "double")
#@ load("@ytt:library", "library")
#@ load("@ytt:template", "template")
#@ load("@ytt:toml", "toml")
#@ load("@ytt:version", "version")
#@ version.require_at_least("0.40.0")
--- #@ template.replace(library.get("web").eval())
` + configMap("app", `k: #@ str(double(toml.decode(data.read("n.toml"))["n"]))`),
		"config/lib/math.star":   "def double(n):\n  return 2 * n\nend\n",
		"config/n.toml":          "n = 21",
		"config/_ytt_lib":        chaintest.Link("../shared"),
		"shared/web/values.yaml": "#@data/values\n---\nname: own\nk: own\n",
		"shared/web/web.yaml":    loadData + configMap("#@ data.values.name", "k: #@ data.values.k"),
		"web.yaml":               "k: file",
	}).Objects(t)
	wantNames(t, objects, "ConfigMap/inline ConfigMap/app")
	chaintest.WantField(t, objects[0], "data.k", `"file"`)
	chaintest.WantField(t, objects[1], "data.k", `"42"`)
}

func TestGlobKeepsFoldersAndNamedFileKeepsItsPlace(t *testing.T) {
	set := func(value string) string { return "#@data/values\n---\nk: " + value + "\n" }
	objects := run(`stages: [{ytt: {files: ["c/**", c/a-prod.yaml]}}]`, repo{
		"c/a-prod.yaml": set("prod"), "c/defaults.yaml": set("default"), "c/lib/n.star": "name = 'x'",
		"c/app.yaml": loadData + "#@ load('lib/n.star', 'name')\n" + configMap("#@ name", "k: #@ data.values.k"),
	}).Objects(t)
	wantNames(t, objects, "ConfigMap/x")
	chaintest.WantField(t, objects[0], "data.k", `"prod"`)
}

func TestInPlaceRewritesEachTemplate(t *testing.T) {
	c := run(`stages:
  - manifests: {files: [plain.yaml]}
  - ytt: {files: [a/app.yaml, b/app.yaml, off.yaml, label.yaml, note.txt, values.yaml], inPlace: true}
  - manifests: {files: ["*/app.yaml", off.yaml]}
`, repo{
		"plain.yaml": configMap("plain", "k: v"), "a/app.yaml": configMap("#@ 'a'", "k: v"), "b/app.yaml": configMap("#@ 'b'", "k: v"),
		"off.yaml": "#@ if/end False:\n" + configMap("unwanted", "k: v"), "label.yaml": labelAll,
		"note.txt": `(@ load("@ytt:data", "data") @)k is (@= data.values.k @)`, "values.yaml": "#@data/values\n---\nk: v\n",
	})
	c.Request.Trace = true
	outcome, err := c.Run(t)
	if err != nil {
		t.Fatal(err)
	}
	wantNames(t, outcome.Objects, "ConfigMap/plain ConfigMap/a ConfigMap/b")
	chaintest.WantField(t, outcome.Objects[0], "metadata.labels", "")
	chaintest.WantField(t, outcome.Objects[2], "metadata.labels.seen", `"yes"`)
	changed := map[string]string{}
	for _, change := range outcome.Stages[1].Changes {
		changed[change.Path] = string(change.After)
	}
	if _, rewritten := changed["values.yaml"]; rewritten || changed["note.txt"] != "k is v" {
		t.Errorf("the changes are %q", changed)
	}
}

func TestBOMAndCRLFChangeNothing(t *testing.T) {
	files := repo{
		"app.yaml": "---\n#@ load('n.star', 'text')\n" + loadData + configMap("x", "star: #@ text\n  value: #@ data.values.k\n  block: |\n    a\n    b"),
		"n.star":   "text = \"\"\"a\nb\"\"\"\n", "values.yaml": "---\nk: v\n",
	}
	const body = "stages: [{ytt: {files: [app.yaml, n.star], dataValuesFiles: [values.yaml]}}]"
	want := run(body, files).Objects(t)[0]
	for name, content := range files {
		files[name] = "\ufeff" + strings.ReplaceAll(content, "\n", "\r\n")
	}
	chaintest.WantField(t, run(body, files).Objects(t)[0], "data", want.Get("data").Raw)
}

func TestIgnoredFileIsNoSmallerApp(t *testing.T) {
	const manifest = `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "b"}}`
	for name, content := range map[string]string{"b.json": manifest, "b.YAML": configMap("b", "k: v"), "b.yaml.tpl": configMap("#@ 'b'", "k: v"), "b": manifest} {
		files := repo{"c/a.yaml": configMap("a", "k: v"), "c/" + name: content, "c/README.md": "Use #@ for code."}
		run("stages: [{ytt: {files: [c]}}]", files).Fails(t, "c/"+name+" would be left out", "fileMarks")
		for mark, want := range map[string]string{"type: yaml-template": "ConfigMap/a ConfigMap/b", "type: data": "ConfigMap/a", "exclude: true": "ConfigMap/a"} {
			wantNames(t, run("stages: [{ytt: {files: [c], fileMarks: [{file: c/"+name+", "+mark+"}]}}]", files).Objects(t), want)
		}
	}
	files := repo{"a.yaml": configMap("a", "k: v"), "b.txt": manifest, "notes.md": "text"}
	run("stages: [{ytt: {files: [a.yaml, b.txt]}}]", files).Fails(t, "the result of b.txt is dropped")
	run("stages: [{manifests: {}}, {ytt: {files: [notes.md]}}]", files).Fails(t, "none of the files is a template")
}

func TestManifestThatATemplateReadsIsData(t *testing.T) {
	wantNames(t, run("stages: [{ytt: {files: [a.yaml, sub/b.json], fileMarks: [{file: sub/b.json, name: in/b.json}]}}]", repo{
		"a.yaml":     loadData + configMap("a", `k: #@ data.read("in/b.json")`),
		"sub/b.json": `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "b"}}`,
	}).Objects(t), "ConfigMap/a")
}

func TestOptionsReachYtt(t *testing.T) {
	for option, content := range map[string]string{
		"ignoreUnknownComments":   "# plain\n" + configMap("#@ 'a'", "k: v"),
		"implicitMapKeyOverrides": configMap("#@ 'a'", "k: v\n  k: w"),
		"skipValidation":          "#@data/values-schema\n---\n#@schema/validation min=1\ncount: 0\n",
	} {
		files := repo{"a.yaml": content, "b.yaml": configMap("b", "k: v")}
		run("stages: [{ytt: {files: [.]}}]", files).Fails(t, "a.yaml:")
		run("stages: [{ytt: {files: [.], "+option+": true}}]", files).Objects(t)
	}
	run("stages: [{ytt: {files: [.], strict: true}}]", repo{"a.yaml": configMap("a", "k: yes")}).Fails(t, "a.yaml", "Strict parsing")
}

func TestNothingOutsideTheWorkingCopyIsRead(t *testing.T) {
	real := t.TempDir() + "/real.yaml"
	if err := os.WriteFile(real, []byte("k: v"), 0o600); err != nil {
		t.Fatal(err)
	}
	plain := configMap("a", "k: v")
	run("stages: [{ytt: {files: [a.yaml], dataValuesFiles: ["+real+"]}}]", repo{"a.yaml": plain}).Fails(t, "does not exist")
	run("stages: [{ytt: {files: [a.yaml], dataValuesFromFiles: {\"k="+real+"\": a.yaml}}}]", repo{"a.yaml": plain}).Fails(t, "not a key")
	run("stages: [{ytt: {files: [a.yaml]}}]", repo{"a.yaml": loadData + configMap("a", "k: #@ data.read('"+real+"')")}).Fails(t, "a.yaml:8", "Expected to find file")
	run("stages: [{ytt: {files: [../a.yaml]}}]", nil).Fails(t, "outside the repository")
	run("stages: [{ytt: {files: [c]}}]", repo{"c/a.yaml": chaintest.Link(real)}).Fails(t, "outside the repository")
	run("stages: [{ytt: {files: [c]}}]", repo{"c/a.yaml": plain, "c/loop": chaintest.Link(".")}).Fails(t, "a link to a folder that holds it")
}

func TestPrintIsAMaskedWarning(t *testing.T) {
	outcome, err := run("stages: [{manifests: {files: [s.yaml]}}, {ytt: {files: [a.yaml]}}]", repo{
		"s.yaml": "{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {k: hunter2}}",
		"a.yaml": "#@ print('it is', 'hunter2', 1)\n" + configMap("a", "k: v"),
	}).Run(t)
	if err != nil || !strings.HasSuffix(outcome.Warnings.Error(), "print: it is *** 1") {
		t.Errorf("the warnings are %q, and the error %v", outcome.Warnings, err)
	}
}

func TestRendersSideBySide(t *testing.T) {
	var group sync.WaitGroup
	for _, name := range strings.Fields("a b c d e f g h") {
		group.Go(func() {
			outcome, err := run("stages: [{ytt: {files: [.]}}]", repo{"a.yaml": "#@ print('" + name + "')\n" + configMap(name, "k: v")}).Run(t)
			if err != nil || !strings.HasSuffix(outcome.Warnings.Error(), "print: "+name) || len(outcome.Warnings) != 1 {
				t.Errorf("%s has the warnings %q, and the error %v", name, outcome.Warnings, err)
			}
		})
	}
	group.Wait()
}

func TestVersionIsTheLinkedOne(t *testing.T) {
	module, err := os.ReadFile("../../go.mod")
	if err != nil || !strings.Contains(string(module), "carvel.dev/ytt v"+yttVersion+"\n") {
		t.Errorf("go.mod does not require ytt %s: %v", yttVersion, err)
	}
}
