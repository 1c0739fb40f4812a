package harness

import (
	"strings"
	"testing"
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

func TestEachRepoServerDrivesEachHelm(t *testing.T) {
	repo := NewRepo(t, Files{
		"Chart.yaml":          "{apiVersion: v2, name: c, version: 1.0.0}",
		"templates/helm.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: {{ .Capabilities.HelmVersion.Version | trunc 2 }}}",
	})
	for _, argo := range []Argo{Argo3, Argo2} {
		for _, helm := range []Helm{Helm4, Helm3} {
			t.Run(argo.String()+"-"+helm.String(), func(t *testing.T) {
				server := NewPod(t).StartRepoServer(t, Options{Argo: argo, Helm: helm})
				server.MustRender(t, App{Repo: repo}).Get(t, "ConfigMap/"+helm.Version())
			})
		}
	}
}
