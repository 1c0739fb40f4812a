// Package corpus renders public charts and overlays through the real repo-server.
package corpus

import (
	"fmt"
	"os"
	"path"
	"slices"
	"testing"

	"argocd-chain/e2e/harness"
)

func TestMain(m *testing.M) { os.Exit(harness.RunOffline(m)) }

func TestCasesEqualNativeRendering(t *testing.T) {
	cases := harness.Cases(t)
	for _, argo := range []harness.Argo{harness.ArgoNewest, harness.Argo34, harness.Argo3, harness.Argo2} {
		t.Run(argo.String(), func(t *testing.T) {
			t.Parallel()
			installs := map[harness.Server]*harness.Install{}
			for _, server := range []harness.Server{harness.Serve, harness.Stock} {
				installs[server] = harness.Start(t, harness.Options{Argo: argo, Server: server})
			}
			for _, c := range cases {
				t.Run(c.Name, func(t *testing.T) { compareCase(t, c, installs) })
			}
		})
	}
}

func compareCase(t *testing.T, c harness.Case, installs map[harness.Server]*harness.Install) {
	app := c.App(t)
	stage := fmt.Sprintf("{%s: %s}", c.Tool, c.Settings())
	app.Repo.Commit(t, harness.Files{
		path.Join(app.Path, "chain.yaml"): harness.ChainFile("stages: [" + stage + "]"),
		"empty/kustomization.yaml":        "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\nresources: []\n",
	})
	native := installs[harness.Serve].MustRender(t, app)
	if len(native) != c.Objects {
		t.Fatalf("native rendering gives %d objects, and cases.json says %d", len(native), c.Objects)
	}
	for server, install := range installs {
		t.Run(server.String(), func(t *testing.T) {
			chained := install.MustRender(t, app.With(harness.ByChain))
			harness.Equal(t, native, chained)
			if !slices.Equal(native.Names(), chained.Names()) {
				t.Errorf("the order is\n%v\nand natively\n%v", chained.Names(), native.Names())
			}
		})
		if c.Tool != "helm" {
			continue
		}
		t.Run(server.String()+"-empty-overlay", func(t *testing.T) {
			overlaid := install.MustRender(t, app.With(harness.Inline("stages: ["+stage+", {kustomize: {path: /empty}}]")))
			harness.Equal(t, native.WithoutEmptyAnnotations(), overlaid.WithoutEmptyAnnotations())
		})
	}
}

// plainCase is the tool's first case that needs no settings.
func plainCase(t *testing.T, tool string) harness.Case {
	t.Helper()
	cases := harness.Cases(t)
	at := slices.IndexFunc(cases, func(c harness.Case) bool { return c.Tool == tool && c.Settings() == "{}" })
	if at < 0 {
		t.Fatalf("the corpus has no plain case for %s", tool)
	}
	return cases[at]
}

func TestInferredChainEqualsNativeRendering(t *testing.T) {
	cases := []harness.Case{plainCase(t, "helm"), plainCase(t, "kustomize")}
	harness.EachServer(t, harness.Options{}, func(t *testing.T, argo *harness.Install) {
		for _, c := range cases {
			app := c.App(t)
			harness.Equal(t, argo.MustRender(t, app.With("")), argo.MustRender(t, app.With(harness.ByChain)))
		}
	})
}
