package schema

import (
	"bytes"
	"io/fs"
	"os"
	"path"
	"reflect"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"argocd-chain/chain"
	"argocd-chain/chain/config"
	"argocd-chain/chain/object"
	"argocd-chain/chain/schemacompiler"
	"argocd-chain/internal/policy"
	"argocd-chain/plugins"
)

var project = os.DirFS("../..")

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// validator checks YAML against a schema.
func validator(t *testing.T, generate func([]chain.Kind) ([]byte, error)) func(text []byte) error {
	compiler := schemacompiler.New()
	document := must(jsonschema.UnmarshalJSON(bytes.NewReader(must(generate(plugins.All()))(t))))(t)
	if err := compiler.AddResource("schema.json", document); err != nil {
		t.Fatal(err)
	}
	schema := must(compiler.Compile("schema.json"))(t)
	return func(text []byte) error {
		data, err := object.ValueToJSON(text)
		if err != nil {
			return err
		}
		return schema.Validate(must(jsonschema.UnmarshalJSON(bytes.NewReader(data)))(t))
	}
}

func TestEveryExampleFitsItsSchema(t *testing.T) {
	validators := map[string]func([]byte) error{"chain.yaml": validator(t, Chain), "policy.yaml": validator(t, Policy)}
	seen := map[string]int{}
	err := fs.WalkDir(project, "examples", func(name string, _ fs.DirEntry, err error) error {
		if validate := validators[path.Base(name)]; validate != nil {
			seen[path.Base(name)]++
			if err := validate(must(fs.ReadFile(project, name))(t)); err != nil {
				t.Errorf("%s: %v", name, err)
			}
		}
		return err
	})
	if err != nil || len(seen) != len(validators) {
		t.Errorf("found %v, error %v", seen, err)
	}
}

func TestChainSchema(t *testing.T) {
	validate := validator(t, Chain)
	for stages, valid := range map[string]bool{
		`[{helm: null}, {kustomize: {}, name: a, when: {A: [1, b], B: c}, keep: "*"}]`:          true,
		`[{helm: {skipCrds: "${SKIP}", targetRevision: 1.2, valuesObject: {a: [null]}}}]`:       true,
		`[{exec: {command: a, protocol: $PROTOCOL}}]`:                                           true,
		`[{helm: {skipCrds: perhaps}}]`:                                                         false,
		`[{helm: {valuesFiles: [a]}}]`:                                                          false,
		`[{helm: {valueFiles: a}}]`:                                                             false,
		`[{helm: {parameters: [{value: a}]}}]`:                                                  false,
		`[{exec: {command: a, protocol: shell}}]`:                                               false,
		`[{helm: {}, kustomize: {}}]`:                                                           false,
		`[{name: a}]`:                                                                           false,
		`[{include: {file: a}, unless: {A: b}}]` + "\nvarFiles: [a, {path: b, optional: true}]": true,
		`[{include: null}]`:                                                                     false,
	} {
		if err := validate([]byte("apiVersion: argocd-chain/v1\nkind: Chain\nstages: " + stages)); (err == nil) != valid {
			t.Errorf("%s: want valid %t, got %v", stages, valid, err)
		}
	}
}

func TestPolicySchema(t *testing.T) {
	validate := validator(t, Policy)
	for body, valid := range map[string]bool{
		"limits: {memory: 2Gi, cache: 0, files: 10}": true,
		"after: [{stages: [{validate: {}}]}]":        true,
		"after: [{stages: [{validat: {}}]}]":         false,
		`limits: {files: "${FILES}"}`:                false,
		"tools: {a: {protocol: files}}":              false,
	} {
		if err := validate([]byte("apiVersion: argocd-chain/v1\nkind: Policy\n" + body)); (err == nil) != valid {
			t.Errorf("%s: want valid %t, got %v", body, valid, err)
		}
	}
}

func TestEveryFieldIsDescribed(t *testing.T) {
	types := []reflect.Type{reflect.TypeFor[chain.Document](), reflect.TypeFor[chain.StageOptions](), reflect.TypeFor[policy.Policy]()}
	for _, kind := range plugins.All() {
		types = append(types, configOf(kind))
	}
	for _, each := range types {
		for row := range strings.Lines(table(each)) {
			if strings.HasSuffix(row, "|  |\n") {
				t.Errorf("%s has no doc tag for %s", each, row)
			}
		}
	}
}

func TestTable(t *testing.T) {
	type item struct {
		Name string `json:"name" required:"true" doc:"A|B, or *."`
	}
	type settings struct {
		Items []item           `json:"items" doc:"Items."`
		Mode  string           `json:"mode" enum:"a,b" doc:"Mode."`
		Env   map[string]int   `json:"env" doc:"Env."`
		Keep  config.OneOrMore `json:"keep" doc:"Keep."`
	}
	want := strings.ReplaceAll(`| field | type | meaning |
|---|---|---|
| 'items' | list | Items. |
| 'items[].name' | string; required | A\|B, or \*. |
| 'mode' | 'a', 'b' | Mode. |
| 'env' | map of ints | Env. |
| 'keep' | string or list | Keep. |
`, "'", "`")
	if got := table(reflect.TypeFor[settings]()); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}
