// Package argocd tests what an Application's user sees of the plugin, through the real repo-server.
package argocd

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"argocd-chain/e2e/harness"
	"github.com/google/go-cmp/cmp"
)

const configMap = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: app}\n"

// eachInstall runs test on both releases of Argo CD, each with both servers.
func eachInstall(t *testing.T, options harness.Options, test func(t *testing.T, argo *harness.Install)) {
	t.Parallel()
	for _, options.Argo = range []harness.Argo{harness.Argo3, harness.Argo2} {
		t.Run(options.Argo.String(), func(t *testing.T) { harness.EachServer(t, options, test) })
	}
}

func wantData(t *testing.T, objects harness.Objects, want map[string]any) {
	t.Helper()
	if diff := cmp.Diff(any(want), objects.Field(t, "ConfigMap/app", "data")); diff != "" {
		t.Errorf("the data differs (-want +got):\n%s", diff)
	}
}

var withVariables = harness.Files{
	"app/chain.yaml": harness.ChainFile(`vars:
  ENV: {enum: [dev, prod], description: Which overlay to apply}
  TAG: {type: string, default: latest}
  REPLICAS: {default: 2}
stages:
  - manifests: {}
  - envsubst: {}`),
	"app/map.yaml": configMap + "data:\n  env: ${ENV}\n  tag: ${TAG}\n  replicas: ${REPLICAS}\n",
}

func TestVariablesAreAnnouncedAsParameters(t *testing.T) {
	app := harness.App{Repo: harness.NewRepo(t, withVariables), Path: "app", Source: harness.ByChain}
	eachInstall(t, harness.Options{}, func(t *testing.T, argo *harness.Install) {
		details, err := argo.Details(t, app)
		if err != nil {
			t.Fatal(err)
		}
		got := map[string]string{}
		for _, parameter := range details.Plugin.ParametersAnnouncement {
			got[parameter.Name] = fmt.Sprintf("required=%t default=%q", parameter.Required, parameter.String_)
			if parameter.Name == "ENV" && (!strings.Contains(parameter.Tooltip, "Which overlay to apply") || !strings.Contains(parameter.Tooltip, "prod")) {
				t.Errorf("the tooltip %q lacks the description or the choices", parameter.Tooltip)
			}
		}
		maps.DeleteFunc(got, func(name, _ string) bool { return name == "chain" || name == "chain-file" })
		want := map[string]string{
			"ENV":      `required=true default=""`,
			"TAG":      `required=false default="latest"`,
			"REPLICAS": `required=false default="2"`,
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("the announcement differs (-want +got):\n%s", diff)
		}
	})
}

func TestAppWithoutVariablesHasAParametersTab(t *testing.T) {
	app := harness.App{Repo: harness.NewRepo(t, harness.Files{"map.yaml": configMap}), Source: harness.ByChain}
	eachInstall(t, harness.Options{}, func(t *testing.T, argo *harness.Install) {
		details, err := argo.Details(t, app)
		if err != nil {
			t.Fatal(err)
		}
		for _, parameter := range details.Plugin.ParametersAnnouncement {
			if parameter.Required {
				t.Errorf("%s is announced as required", parameter.Name)
			}
		}
	})
}

func TestParametersWinOverEnvAndDefaults(t *testing.T) {
	app := harness.App{Repo: harness.NewRepo(t, withVariables), Path: "app"}
	eachInstall(t, harness.Options{}, func(t *testing.T, argo *harness.Install) {
		for settings, want := range map[string]map[string]any{
			`env: [{name: ENV, value: dev}]`: {"env": "dev", "tag": "latest", "replicas": "2"},
			`env: [{name: ENV, value: dev}, {name: TAG, value: $ARGOCD_APP_NAME=1}], parameters: [{name: ENV, string: prod}]`: {"env": "prod", "tag": "demo=1", "replicas": "2"},
			`parameters: [{name: ENV, string: dev}, {name: TAG, string: "0123 #$ARGOCD_APP_NAME\n\\é"}]`:                      {"env": "dev", "tag": "0123 #$ARGOCD_APP_NAME\n\\é", "replicas": "2"},
		} {
			wantData(t, argo.MustRender(t, app.With("plugin: {name: chain, "+settings+"}")), want)
		}
	})
}

func TestSidecarsEnvironmentIsNoVariable(t *testing.T) {
	app := harness.App{Repo: harness.NewRepo(t, withVariables), Path: "app", Source: "plugin: {name: chain, env: [{name: ENV, value: dev}]}"}
	eachInstall(t, harness.Options{SidecarEnv: []string{"TAG=sidecar", "REPLICAS=9"}}, func(t *testing.T, argo *harness.Install) {
		wantData(t, argo.MustRender(t, app), map[string]any{"env": "dev", "tag": "latest", "replicas": "2"})
	})
}

func TestApplicationInAnyNamespaceKeepsItsReleaseName(t *testing.T) {
	app := harness.App{Name: "team_shop", Repo: harness.NewRepo(t, harness.Files{
		"Chart.yaml":         "{apiVersion: v2, name: web, version: 1.0.0}",
		"templates/map.yaml": configMap + "data: {release: {{ .Release.Name }}}",
	})}
	eachInstall(t, harness.Options{}, func(t *testing.T, argo *harness.Install) {
		chained := argo.MustRender(t, app.With(harness.ByChain))
		wantData(t, chained, map[string]any{"release": "shop"})
		harness.Equal(t, argo.MustRender(t, app), chained)
	})
}

func TestEachCommitRendersItsOwnFilesAndRevision(t *testing.T) {
	eachInstall(t, harness.Options{}, func(t *testing.T, argo *harness.Install) {
		repo := harness.NewRepo(t, harness.Files{"app/chain.yaml": harness.ChainFile("stages: [{manifests: {}}, {envsubst: {}}]")})
		app := harness.App{Repo: repo, Path: "app", Source: harness.ByChain}
		for _, text := range []string{"one", "two"} {
			repo.Commit(t, harness.Files{"app/map.yaml": configMap + "data: {text: " + text + "}"})
			wantData(t, argo.MustRender(t, app), map[string]any{"text": text})
		}
		for _, change := range []harness.Files{{"app/map.yaml": configMap + "data:\n  at: ${ARGOCD_APP_REVISION}"}, {"unrelated.txt": "x"}} {
			repo.Commit(t, change)
			wantData(t, argo.MustRender(t, app), map[string]any{"at": repo.Revision})
		}
	})
}

func TestDiscovery(t *testing.T) {
	t.Parallel()
	repo := harness.NewRepo(t, harness.Files{
		"chained/chain.yaml": harness.ChainFile("stages: [{manifests: {}}, {kustomize: {namePrefix: chained-}}]"),
		"chained/map.yaml":   configMap,
		"plain/map.yaml":     configMap,
	})
	for _, version := range []harness.Argo{harness.Argo3, harness.Argo2} {
		t.Run(version.String()+"/on", func(t *testing.T) {
			argo := harness.Start(t, harness.Options{Argo: version, ServeArgs: []string{"--discover"}})
			for _, source := range []string{"", "plugin: {}", harness.ByChain} {
				argo.MustRender(t, harness.App{Repo: repo, Path: "chained", Source: source}).Get(t, "ConfigMap/chained-app")
			}
			details, err := argo.Details(t, harness.App{Repo: repo, Path: "plain"})
			if err != nil || details.Type != "Directory" {
				t.Errorf("a folder with no chain file is of type %q: %v", details.GetType(), err)
			}
		})
		t.Run(version.String()+"/off", func(t *testing.T) {
			harness.EachServer(t, harness.Options{Argo: version}, func(t *testing.T, argo *harness.Install) {
				_, err := argo.Render(t, harness.App{Repo: repo, Path: "chained", Source: "plugin: {}"})
				harness.WantError(t, err, "plugin supporting the given repository")
			})
		})
	}
}

func TestManifestGeneratePathsMovesTheRoot(t *testing.T) {
	repo := harness.NewRepo(t, harness.Files{
		"teams/shop/app/chain.yaml":   harness.ChainFile("stages: [{manifests: {files: [../base/map.yaml]}}]"),
		"teams/shop/base/map.yaml":    configMap,
		"teams/shop/climb/chain.yaml": harness.ChainFile(`stages: [{manifests: {files: ["../../../**/map.yaml"]}}]`),
	})
	options := harness.Options{RepoServerArgs: []string{"--plugin-use-manifest-generate-paths"}}
	eachInstall(t, options, func(t *testing.T, argo *harness.Install) {
		app := harness.App{Repo: repo, Path: "teams/shop/app", Source: harness.ByChain}
		for _, app.GeneratePaths = range []string{"", ".;../base", "/teams"} {
			harness.Equal(t, harness.Parse(t, configMap), argo.MustRender(t, app))
		}
		app.Path, app.GeneratePaths = "teams/shop/base", "."
		harness.Equal(t, harness.Parse(t, configMap), argo.MustRender(t, app))

		app.Path = "teams/shop/app"
		_, err := argo.Render(t, app)
		harness.WantError(t, err, "../base/map.yaml")

		// Under the stock server, the folders above the root are other requests'.
		harness.Files{"_cmp_server/neighbour/map.yaml": configMap}.WriteTo(t, argo.Chain.TempDir)
		app.Path = "teams/shop/climb"
		_, err = argo.Render(t, app)
		harness.WantError(t, err, "stage 1 (manifests)")
	})
}

func TestSiblingSidecarRendersBetweenStages(t *testing.T) {
	app := harness.App{Path: "app", Project: "shop", Repo: harness.NewRepo(t, harness.Files{
		"app/chain.yaml": harness.ChainFile(`vars: {COLOR: {default: green}}
stages:
  - envsubst: {files: [map.yaml]}
  - plugin: {name: sibling, env: {GREETING: hello}}
  - kustomize: {namespace: moved}`),
		"app/map.yaml": configMap + "data:\n  color: ${COLOR}\n",
	})}
	t.Parallel()
	harness.EachServer(t, harness.Options{Policy: "plugins: [{name: sibling}]"}, func(t *testing.T, argo *harness.Install) {
		argo.Sibling(t, "sibling", `cat map.yaml; echo "  said: $ARGOCD_ENV_GREETING to $ARGOCD_APP_NAME of $ARGOCD_APP_PROJECT_NAME"`)
		objects := argo.MustRender(t, app.With(harness.ByChain))
		wantData(t, objects, map[string]any{"color": "green", "said": "hello to demo of shop"})
		if namespace := objects.Get(t, "ConfigMap/app").GetNamespace(); namespace != "moved" {
			t.Errorf("the namespace is %q", namespace)
		}
	})
}
