package harness

import (
	"fmt"
	"strings"
	"testing"

	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
)

const configMap = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {n: '1'}}"

func TestDiffSeesEveryKindOfDifference(t *testing.T) {
	one := "---\n" + configMap
	other := strings.Replace(one, "name: a", "name: b", 1)
	if diff := Diff(Parse(t, one, other), Parse(t, other, one)); diff != "" {
		t.Errorf("order counts as a difference:\n%s", diff)
	}
	for name, got := range map[string]Objects{
		"missing":    nil,
		"extra":      Parse(t, one, other),
		"twice":      Parse(t, one, one),
		"value":      Parse(t, strings.Replace(one, "'1'", "'2'", 1)),
		"type":       Parse(t, strings.Replace(one, "'1'", "1", 1)),
		"null field": Parse(t, strings.Replace(one, "data:", "spec: null, data:", 1)),
	} {
		if Diff(Parse(t, one), got) == "" {
			t.Errorf("%s: no difference", name)
		}
	}
}

// Pack writes out the variables itself, so it is held to the real repo-server's.
func TestPackSendsWhatTheRepoServerSends(t *testing.T) {
	pod := NewPod(t)
	plugin := pod.Sibling(t, "env", `
printf 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: env}\ndata:\n  all: |\n'
{ env | grep -E '^(ARGOCD_(APP|ENV)_|KUBE_|PARAM_)' | sort; ls -A . ..; } | grep -v '^.git$' | sed 's/^/    /'`)
	app := App{
		Repo: NewRepo(t, Files{"app/a.txt": "a", "b.txt": "b"}), Path: "app", APIVersions: []string{"a/v1", "b/v1"},
		Source: "plugin: {name: env, env: [{name: A, value: $ARGOCD_APP_NAME}], parameters: [{name: p, string: x}]}",
	}
	manifests, err := plugin.Generate(t.Context(), Pack(t, app))
	must(t, err)
	Equal(t, pod.StartRepoServer(t, Options{}).MustRender(t, app), Parse(t, manifests...))
}

// The versions are those that each release ships, and that of each Helm's Kubernetes client.
func TestEachReleaseHasItsOwnHelmAndKustomize(t *testing.T) {
	repo := NewRepo(t, Files{
		"kustomization.yaml":   "{buildMetadata: [managedByLabel], helmCharts: [{name: c}]}",
		"charts/c/Chart.yaml":  "{apiVersion: v2, name: c, version: 1.0.0}",
		"charts/c/values.yaml": "",
		"charts/c/templates/a.yaml": `apiVersion: v1
kind: ConfigMap
metadata: {name: a}
data: {helm: {{ .Capabilities.HelmVersion.Version }}, kube: {{ .Capabilities.KubeVersion.Version }}}`,
	})
	app := App{Repo: repo, KustomizeOptions: &v1alpha1.KustomizeOptions{BuildOptions: "--enable-helm"}}
	for argo, want := range map[Argo]string{
		Argo36: "v4.3.3 kustomize-v5.8.3 v1.37.0",
		Argo35: "v4.2.1 kustomize-v5.8.3 v1.36.0",
		Argo34: "v3.19.4 kustomize-v5.8.1 v1.34.0",
		Argo3:  "v3.18.4 kustomize-v5.7.0 v1.33.0",
		Argo2:  "v3.16.3 kustomize-v5.4.3 v1.31.0",
	} {
		t.Run(argo.String(), func(t *testing.T) {
			served := NewPod(t).StartRepoServer(t, Options{Argo: argo}).MustRender(t, app)
			alone := Command{Path: Tool(t, argo.Programs().Helm), Args: []string{"template", "charts/c"}, Dir: repo.Dir}.Run(t).Objects(t)
			got := fmt.Sprintf("%s %s %s", served.Field(t, "ConfigMap/a", "data", "helm"),
				served[0].GetLabels()["app.kubernetes.io/managed-by"], alone.Field(t, "ConfigMap/a", "data", "kube"))
			if got != want {
				t.Errorf("got %s, want %s", got, want)
			}
		})
	}
}
