package plugins_test

import (
	"maps"
	"testing"

	"argocd-chain/chain/chaintest"
	"argocd-chain/plugins"
)

// These tests are of what happens where stages of different kinds meet.

// chartApp is a chain in the folder of a chart that gives one ConfigMap.
func chartApp(body string, more chaintest.Files) chaintest.Case {
	files := chaintest.Files{
		"chain.yaml":       chaintest.Header + body,
		"Chart.yaml":       "{apiVersion: v2, name: web, version: 1.0.0}",
		"templates/a.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ .Release.Name }}\n",
	}
	maps.Copy(files, more)
	return chaintest.Case{Kinds: plugins.All(), Files: files}
}

func TestChartThatOnlyHoldsAnOutputDoesNotReadIt(t *testing.T) {
	outputTo := func(file string) string {
		return "stages: [{helm: {releaseName: first}, output: " + file + "}, helm: {releaseName: second}]"
	}
	chartApp(outputTo("first.yaml"), nil).Fails(t, `no later stage reads output "first.yaml"`)
	for want, c := range map[string]chaintest.Case{
		"ConfigMap/second ConfigMap/first": chartApp(outputTo("templates/b.yaml"), nil),
		"ConfigMap/first ConfigMap/second": chartApp(outputTo("first.yaml"), chaintest.Files{"templates/0.yaml": `{{ .Files.Get "first.yaml" }}`}),
	} {
		if got := chaintest.Names(c.Objects(t)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
