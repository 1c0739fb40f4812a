package jsonnet

import (
	"os"
	"strings"
	"testing"

	"argocd-chain/chain"
	"argocd-chain/chain/chaintest"
	"argocd-chain/chain/rendering"
)

type repo = chaintest.Files

// run renders the folder app, whose one stage has the given fields.
func run(fields string, files repo) chaintest.Case {
	files["app/chain.yaml"] = chaintest.Header + "stages: [{jsonnet: {" + fields + "}}]"
	return chaintest.Case{Kinds: []chain.Kind{Kind}, Files: files, Request: rendering.Request{Dir: "app"}}
}

func withSpec(spec string) string {
	return "{apiVersion: 'x.io/v1', kind: 'X', metadata: {name: 'x'}, spec: " + spec + "}"
}

func TestObjectsListsAndNulls(t *testing.T) {
	const named = "local o(name) = {apiVersion: 'v1', kind: 'ConfigMap', metadata: {name: name}};\n"
	objects := run("", repo{
		"app/a.jsonnet": named + "o('a')", "app/b.jsonnet": named + "[o('b'), if false then o('off'), o('c')]",
		"app/c.jsonnet": named + "{apiVersion: 'v1', kind: 'List', items: [o('d')]}", "app/d.jsonnet": "null", "app/e.jsonnet": "[]",
		"app/f.libsonnet": named + "o('library')", "app/sub/g.jsonnet": named + "o('below')",
	}).Objects(t)
	if got := chaintest.Names(objects); got != "ConfigMap/a ConfigMap/b ConfigMap/c ConfigMap/d" {
		t.Errorf("the objects are %s", got)
	}
}

func TestVariablesAreStringsUnlessCode(t *testing.T) {
	objects := run(`extVars: [{name: e, value: 1.10}, {name: c, value: "import 'n.libsonnet'", code: true}],
  tlas: [{name: a, value: old}, {name: a, value: "${ARGOCD_APP_NAME}"}, {name: b, value: 1 + 1, code: true}]`, repo{
		"app/a.jsonnet":   "function(a, b, c='default') " + withSpec("[a, b, c, std.extVar('e'), std.extVar('c')]"),
		"app/n.libsonnet": "[true]",
	}).Objects(t)
	chaintest.WantField(t, objects[0], "spec", `["demo",2,"default","1.10",[true]]`)
}

func TestImportsAreFoundInArgoCDsOrder(t *testing.T) {
	files := repo{"app/src/a.jsonnet": withSpec("importstr 'where'")}
	for _, folder := range []string{"app", "first", "second", "app/src"} {
		files[folder+"/where"], files["first/.keep"], files["second/.keep"] = folder, "", ""
		chaintest.WantField(t, run("files: [src/a.jsonnet], libs: [../first, /second]", files).Objects(t)[0], "spec", `"`+folder+`"`)
	}
}

func TestAnExcludedProgramIsNotEvaluated(t *testing.T) {
	objects := run("exclude: [b*, absent/**]", repo{"app/a.jsonnet": withSpec("1"), "app/b.jsonnet": "error 'no'"}).Objects(t)
	if len(objects) != 1 {
		t.Errorf("it gave %d objects", len(objects))
	}
}

func TestImportThatIsAboveTheRootFromOneFolderIsFoundFromAnother(t *testing.T) {
	objects := run("libs: [/a/b]", repo{"app/a.jsonnet": withSpec("[importstr '../../n', importstr '/n']"), "a/b/.keep": "", "n": "root"}).Objects(t)
	chaintest.WantField(t, objects[0], "spec", `["root","root"]`)
}

func TestImportsStayInTheWorkingCopy(t *testing.T) {
	outside := t.TempDir() + "/outside"
	if err := os.WriteFile(outside, []byte("'text'"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, keyword := range []string{"import", "importstr", "importbin"} {
		for target, reason := range map[string]string{
			outside: "does not exist", "../../../../../.." + outside: "not in the repository", "link": "leads outside the repository", "/.git/config": "does not exist",
		} {
			run("", repo{"app/a.jsonnet": withSpec(keyword + " '" + target + "'"), "app/link": chaintest.Link(outside), ".git/config": "'text'"}).
				Fails(t, "a.jsonnet:1: cannot import", reason)
		}
	}
	run("libs: [../..]", repo{"app/a.jsonnet": "[]"}).Fails(t, "outside the repository")
}

func TestBOMIsDroppedFromCodeOnly(t *testing.T) {
	objects := run("", repo{
		"app/a.jsonnet": "\ufeff\r\n" + withSpec("[import 'v.json', importbin 'b.bin']") + "\r\n", "app/v.json": "\ufeff1", "app/b.bin": "\ufeff",
	}).Objects(t)
	chaintest.WantField(t, objects[0], "spec", `[1,[239,187,191]]`)
}

func TestErrorsNameThePlaceAndQuoteNoBody(t *testing.T) {
	for program, want := range map[string]string{
		"\n{a: 'BODY' b}":                      "a.jsonnet:2: Expected a comma",
		"\n\nnope":                             "a.jsonnet:3: Unknown variable: nope",
		"import '../lib/broken.libsonnet'":     "../lib/broken.libsonnet:2: Unexpected",
		"(import '../lib/fails.libsonnet').f":  "../lib/fails.libsonnet:2: no good",
		"\nstd.extVar('x')":                    "a.jsonnet:2: Undefined external variable: x\nhint: give it under extVars",
		"function(x) x":                        "a.jsonnet: Missing argument: x\nhint: an argument of the program itself goes under tlas",
		"\nstd.assertEqual({k: 'BODY'}, {})":   "a.jsonnet:2: std.assertEqual: the values differ",
		"local f(n) = 1 + f(n); f(1)":          "a.jsonnet:1: max stack frames exceeded",
		"{web: " + withSpec("'BODY'") + "}":    "a.jsonnet: not a Kubernetes object: it has no apiVersion and no kind\nhint: a program gives an object or a list of objects; for a map of objects, use std.objectValues",
		"[null, [" + withSpec("'BODY'") + "]]": "a.jsonnet: item 2: not a Kubernetes object: it is a list",
		"'BODY'":                               "a.jsonnet: not a Kubernetes object: it is a single value",
	} {
		got := run("", repo{
			"app/a.jsonnet": program, "lib/broken.libsonnet": "{\nBODY: }", "lib/fails.libsonnet": "{\nf: error 'no good\\nBODY'}",
		}).Fails(t, "stage 1 (jsonnet): "+want)
		if strings.Contains(got, "BODY") {
			t.Errorf("the error quotes the source: %s", got)
		}
	}
}

func TestMissingFilesAndLibrariesAreReportedTogether(t *testing.T) {
	run("libs: [vendor]", repo{"vendor/a.libsonnet": "1"}).Fails(t, `"*.jsonnet" matches no file`, `did you mean "/vendor"?`)
}

func TestTraceIsAWarning(t *testing.T) {
	outcome, err := run("", repo{"app/a.jsonnet": withSpec("std.trace('here', 1)")}).Run(t)
	if err != nil || !strings.HasSuffix(outcome.Warnings.Error(), "app/a.jsonnet:1 here") {
		t.Errorf("the warnings are %q, and the error %v", outcome.Warnings, err)
	}
}
