package fields

import (
	"strings"
	"testing"

	"argocd-chain/e2e/harness"
	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
)

var jsonnetCases = []fieldCase{
	{field: "tlas", settings: `tlas: [{name: value, value: "1 + 1"}]`},
	{field: "tlas", variant: "build variable", settings: `tlas: [{name: value, value: $ARGOCD_APP_NAME}]`},
	{field: "tlas", variant: "same name twice", settings: `tlas: [{name: value, value: one}, {name: value, value: two}]`},
	{field: "tlas.code", settings: `tlas: [{name: value, value: "{sum: 1 + 1, third: 1 / 3, big: 1e20}", code: true}]`},
	{field: "extVars", path: "jsonnet/ext", settings: `extVars: [{name: value, value: "in ${ARGOCD_APP_NAMESPACE}"}]`},
	{field: "extVars.code", path: "jsonnet/ext", settings: `extVars: [{name: value, value: "[true, null]", code: true}]`},
	{field: "libs", path: "jsonnet/imports", settings: `libs: [/jsonnet/vendor]`},
	{field: "libs", variant: "order", path: "jsonnet/imports", settings: `libs: [/jsonnet/vendor, /jsonnet/fork]`},
}

func TestEveryJsonnetFieldHasACase(t *testing.T) {
	wantEveryField[v1alpha1.ApplicationSourceJsonnet](t, jsonnetCases, "tlas.name", "tlas.value", "extVars.name", "extVars.value")
}

func TestJsonnetFields(t *testing.T) {
	t.Parallel()
	suite{
		app:    harness.App{Repo: fixtures(t), Path: "jsonnet/function"},
		native: func(settings string) string { return "directory: {jsonnet: " + settings + "}" },
		stage: func(settings string) string {
			return harness.Inline(`stages: [{jsonnet: {files: ["*.jsonnet"], ` + strings.TrimPrefix(settings, "{") + "}]")
		},
		cases: jsonnetCases,
	}.run(t, harness.Start(t, harness.Options{}))
}
