// Package direct reaches the sidecar as a kustomize version, through the real repo-server.
package direct

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"

	"argocd-chain/e2e/harness"
)

func TestMain(m *testing.M) { os.Exit(harness.RunOffline(m)) }

const (
	configMap  = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: app}\n"
	deployment = `apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec: {replicas: 1, template: {spec: {containers: [{name: web, image: "nginx:1.0"}]}}}
`
	chart     = "{apiVersion: v2, name: web, version: 1.0.0}"
	noEntries = "resources: []"
)

// install is a pod of one Argo CD release.
type install struct {
	*harness.Install
	release harness.Argo
}

func eachRelease(t *testing.T, options harness.Options, test func(*testing.T, install)) {
	t.Parallel()
	for _, options.Argo = range []harness.Argo{harness.Argo35, harness.Argo3, harness.Argo2} {
		t.Run(options.Argo.String(), func(t *testing.T) { test(t, install{harness.Start(t, options), options.Argo}) })
	}
}

func (i install) direct(t *testing.T, app harness.App, fields string) harness.Objects {
	t.Helper()
	return i.MustRender(t, app.Direct(t, i.release, fields))
}

func (i install) directFails(t *testing.T, app harness.App, fields string, parts ...string) string {
	t.Helper()
	_, err := i.Render(t, app.Direct(t, i.release, fields))
	harness.WantError(t, err, parts...)
	return err.Error()
}

func withData(data string) string { return configMap + "data: " + data + "\n" }

func TestTheCorpusEqualsNativeRendering(t *testing.T) {
	cases := harness.Cases(t)
	eachRelease(t, harness.Options{}, func(t *testing.T, argo install) {
		for _, c := range cases {
			t.Run(c.Name, func(t *testing.T) {
				app := c.App(t)
				app.APIVersions = []string{"monitoring.coreos.com/v1", "monitoring.coreos.com/v1/ServiceMonitor"}
				app.Repo.Commit(t, harness.Files{path.Join(app.Path, "chain.yaml"): harness.ChainFile(fmt.Sprintf("stages: [{%s: %s}]", c.Tool, c.Settings()))})
				native, direct := argo.MustRender(t, app), argo.direct(t, app, "")
				harness.Equal(t, native, direct)
				if len(native) < c.Objects || !slices.Equal(native.Names(), direct.Names()) {
					t.Errorf("the objects are\n%v\nand natively\n%v", direct.Names(), native.Names())
				}
			})
		}
	})
}

func TestBothWaysGiveTheSameObjects(t *testing.T) {
	repo := harness.NewRepo(t, harness.Files{
		"my app/Chart.yaml": chart,
		"my app/chain.yaml": harness.ChainFile("stages: [helm: {}, manifests: {files: [/base/*.yaml]}, envsubst: {}]"),
		"my app/templates/a.yaml": withData(`
  cluster: {{ .Capabilities.KubeVersion.Version }} {{ .Capabilities.APIVersions.Has "example.com/v1/Thing" }}
  release: {{ .Release.Name }} {{ .Release.Namespace }}
  build: ${ARGOCD_APP_REVISION} ${ARGOCD_APP_SOURCE_PATH} ${KUBE_API_VERSIONS}
  text: "a\u2028b \U0001F600 <&>\n---\nc"`),
		"base/web.yaml": deployment,
	})
	eachRelease(t, harness.Options{}, func(t *testing.T, argo install) {
		for _, written := range []string{"my app", "./my app/", "base/../my app"} {
			app := harness.App{Repo: repo, Path: written, KubeVersion: "1.29.4", APIVersions: []string{"example.com/v1", "example.com/v1/Thing"}}
			direct := argo.direct(t, app, "")
			harness.Equal(t, argo.MustRender(t, app.With(harness.ByChain)), direct)
			if got := direct.Get(t, "ConfigMap/app").Object["data"].(map[string]any)["cluster"]; got != "v1.29.4 true" {
				t.Errorf("the chart saw the cluster as %q", got)
			}
		}
		harness.Equal(t, harness.Parse(t, deployment), argo.direct(t, harness.App{Repo: harness.NewRepo(t, harness.Files{"web.yaml": deployment})}, ""))
	})
}

func TestWithoutTheClusterNothingIsRendered(t *testing.T) {
	eachRelease(t, harness.Options{}, func(t *testing.T, argo install) {
		app := harness.App{Repo: harness.NewRepo(t, harness.Files{"a.yaml": configMap})}.Direct(t, argo.release, "")
		app.KustomizeOptions.BuildOptions = "--load-restrictor LoadRestrictionsNone"
		_, err := argo.Render(t, app)
		harness.WantError(t, err, "did not say which cluster", "--enable-helm=false")
	})
}

func TestTheBuildOptionDoesNotSwitchHelmOnForNativeApps(t *testing.T) {
	repo := harness.NewRepo(t, harness.Files{
		"plain/kustomization.yaml": "resources: [a.yaml]", "plain/a.yaml": configMap,
		"charts/kustomization.yaml": "helmCharts: [{name: web}]", "charts/charts/web/Chart.yaml": chart,
	})
	eachRelease(t, harness.Options{}, func(t *testing.T, argo install) {
		app := harness.App{Repo: repo, Path: "plain", APIVersions: []string{"v1"}}.With("kustomize: {}")
		app.KustomizeOptions = &v1alpha1.KustomizeOptions{BuildOptions: app.Direct(t, argo.release, "").KustomizeOptions.BuildOptions}
		harness.Equal(t, harness.Parse(t, configMap), argo.MustRender(t, app))
		app.Path = "charts"
		_, err := argo.Render(t, app)
		harness.WantError(t, err, "must specify --enable-helm")
	})
}

const allFields = `namePrefix: p-, nameSuffix: -s, namespace: moved, images: ["nginx:2.0"], replicas: [{name: web, count: 3}],
  commonLabels: {team: shop}, commonAnnotations: {wave: "1"}, components: [../component],
  patches: [{target: {kind: Deployment}, patch: '[{"op": "add", "path": "/spec/paused", "value": true}]'}]`

func TestKustomizeFieldsReachAChartAsTheyDoNativeManifests(t *testing.T) {
	repo := harness.NewRepo(t, harness.Files{
		"native/kustomization.yaml": "resources: [web.yaml]", "native/web.yaml": deployment,
		"chart/Chart.yaml": chart, "chart/templates/web.yaml": deployment, "chart/kustomization.yaml": noEntries,
		"component/kustomization.yaml": "kind: Component\nconfigMapGenerator: [{name: extra, literals: [a=b]}]",
	})
	eachRelease(t, harness.Options{}, func(t *testing.T, argo install) {
		app := harness.App{Repo: repo, Path: "chart"}
		harness.Equal(t, harness.Parse(t, deployment), argo.direct(t, app, ""))
		harness.Equal(t, argo.MustRender(t, harness.App{Repo: repo, Path: "native", Source: "kustomize: {" + allFields + "}"}), argo.direct(t, app, allFields))
		// The same commit, and so the same files but for the edit.
		for _, tag := range []string{"3.0", "4.0"} {
			harness.Equal(t, harness.Parse(t, strings.Replace(deployment, "1.0", tag, 1)), argo.direct(t, app, "images: ['nginx:"+tag+"']"))
		}
		harness.Equal(t, harness.Parse(t, deployment), argo.direct(t, app, ""))

		details, err := argo.Details(t, app.Direct(t, argo.release, ""))
		if err != nil || !slices.Equal(details.Kustomize.Images, []string{"nginx:1.0"}) {
			t.Errorf("the UI is told %v and %v", details, err)
		}
	})
}

func TestImageUpdatersWriteBack(t *testing.T) {
	app := harness.App{Path: "app", Repo: harness.NewRepo(t, harness.Files{
		"app/Chart.yaml": chart, "app/templates/web.yaml": deployment, "app/kustomization.yaml": noEntries,
		"app/.argocd-source-demo.yaml": "kustomize: {images: ['nginx:2.0']}",
	})}
	eachRelease(t, harness.Options{}, func(t *testing.T, argo install) {
		harness.Equal(t, harness.Parse(t, strings.Replace(deployment, "1.0", "2.0", 1)), argo.direct(t, app, ""))
	})
}

func TestAnEditThatTheChainDoesNotUseIsAnError(t *testing.T) {
	files := harness.Files{"overlay/kustomization.yaml": "namePrefix: p-", "bare/web.yaml": deployment}
	chains := map[string]string{
		"chart":      "stages: [helm: {}]",
		"elsewhere":  "stages: [helm: {}, kustomize: {path: /overlay}]",
		"rewritten":  "stages: [ytt: {files: [kustomization.yaml], inPlace: true}, helm: {}, kustomize: {}]",
		"early":      "stages: [kustomize: {}, helm: {}]",
		"overridden": "stages: [helm: {}, kustomize: {images: [nginx=mirror/nginx]}]",
	}
	for dir, chain := range chains {
		files[dir+"/chain.yaml"], files[dir+"/kustomization.yaml"] = harness.ChainFile(chain), noEntries
		files[dir+"/Chart.yaml"], files[dir+"/templates/web.yaml"] = chart, deployment
	}
	repo := harness.NewRepo(t, files)
	eachRelease(t, harness.Options{}, func(t *testing.T, argo install) {
		for dir := range chains {
			app := harness.App{Repo: repo, Path: dir}
			for range 2 { // the second time, results are reused
				argo.direct(t, app, "")
				for _, fields := range []string{"images: ['nginx:2.0']", "patches: [{target: {kind: Deployment}, patch: '[]'}]"} {
					argo.directFails(t, app, fields, dir+"/kustomization.yaml, which the chain does not apply", "a kustomize stage must build that file")
				}
			}
		}
		argo.directFails(t, harness.App{Repo: repo, Path: "bare"}, "images: ['nginx:2.0']", "kustomization")
	})
}

func TestNoResultIsStale(t *testing.T) {
	eachRelease(t, harness.Options{}, func(t *testing.T, argo install) {
		repo := harness.NewRepo(t, harness.Files{
			"app/chain.yaml": harness.ChainFile("stages: [helm: {valueFiles: [/extra.yaml], ignoreMissingValueFiles: true}, envsubst: {}]"),
			"app/Chart.yaml": chart, "app/values.yaml": "text: one",
			"app/templates/a.yaml": withData("{text: '{{ .Values.text }}'}"),
		})
		app := harness.App{Repo: repo, Path: "app"}
		want := func(texts ...string) {
			t.Helper()
			for range 2 {
				harness.Equal(t, harness.Parse(t, texts...), argo.direct(t, app, ""))
			}
		}
		want(withData("{text: one}"))
		repo.Commit(t, harness.Files{"unrelated.txt": "x"})
		want(withData("{text: one}"))
		if hits := strings.Count(argo.Chain.Log(), `"cache":"hit"`); hits != 3 {
			t.Fatalf("%d results were reused, so this test would prove little:\n%s", hits, argo.Chain.Log())
		}
		repo.Commit(t, harness.Files{"app/values.yaml": "text: two"}) // of the same size
		want(withData("{text: two}"))
		repo.Commit(t, harness.Files{"extra.yaml": "text: was-absent"})
		want(withData("{text: was-absent}"))
		repo.Commit(t, harness.Files{"app/templates/b.yaml": deployment})
		want(withData("{text: was-absent}"), deployment)
		for _, change := range []harness.Files{{"extra.yaml": "text: ${ARGOCD_APP_REVISION}"}, {"unrelated.txt": "y"}} {
			repo.Commit(t, change)
			want(withData("{text: '"+repo.Revision+"'}"), deployment)
		}
	})
}

func TestAChainCannotLeaveItsCheckout(t *testing.T) {
	const secret = "another-tenants-value"
	theirs := harness.NewRepo(t, harness.Files{"map.yaml": withData("{a: " + secret + "}")})
	eachRelease(t, harness.Options{Policy: "commands: [{}]"}, func(t *testing.T, argo install) {
		argo.direct(t, harness.App{Repo: theirs}, "")
		clones, _ := filepath.Glob(filepath.Join(argo.TempDir, "_argocd-repo", "*"))
		if os.Getuid() == 0 && len(clones) != 1 { // only root may list them
			t.Fatalf("the clones are %v", clones)
		}
		outside := append(clones, theirs.Dir)[0]
		chains := []string{
			"[manifests: {files: [../../*/map.yaml]}]",
			"[manifests: {files: ['" + outside + "/map.yaml']}]",
			"[manifests: {files: [/.git/config]}]",
			"[manifests: {files: [history/config]}]",
			"[kustomize: {components: [../../" + filepath.Base(outside) + "]}]",
			"[exec: {command: read.sh, protocol: render, args: ['" + outside + "/map.yaml']}]",
			"[exec: {command: read.sh, protocol: render, args: [../.git/config]}]",
		}
		repo := harness.NewRepo(t, harness.Files{"app/read.sh": "#!/bin/sh\ncat \"$1\" >&2\nexit 1"})
		harness.Files{"app/history": harness.Link("../.git")}.WriteTo(t, repo.Dir)
		for _, stages := range chains {
			repo.Commit(t, harness.Files{"app/chain.yaml": harness.ChainFile("stages: " + stages)})
			said := argo.directFails(t, harness.App{Repo: repo, Path: "app"}, "", "chain.yaml:3: stage 1")
			if strings.Contains(said, secret) || strings.Contains(said, "repositoryformatversion") {
				t.Errorf("%s gave %s", stages, said)
			}
		}
	})
}

func TestTheCheckoutIsNeverWritten(t *testing.T) {
	t.Parallel()
	repo := harness.NewRepo(t, harness.Files{
		"app/chain.yaml": harness.ChainFile(`stages:
  - envsubst: {files: [a.yaml]}
  - exec: {command: edit.sh, protocol: files}
  - {manifests: {files: [a.yaml]}, output: out.yaml}
  - manifests: {files: [out.yaml]}`),
		"app/a.yaml": withData("{name: '${ARGOCD_APP_NAME}', text: old}"), "app/edit.sh": "#!/bin/sh\nsed -i s/old/new/ a.yaml; touch ../added",
	})
	pod := harness.NewPod(t)
	pod.StartChain(t, harness.Options{Policy: "commands: [{}]"})
	harness.Equal(t, harness.Parse(t, withData("{name: demo, text: new}")), build(t, pod, repo, "app").Objects(t))
	if changes := repo.Git(t, "status", "--porcelain", "--ignored"); changes != "" {
		t.Errorf("the checkout has changed:\n%s", changes)
	}
}

// build runs the program as the repo-server does, but on the repository's own work tree.
func build(t *testing.T, pod *harness.Pod, repo *harness.Repo, dir string) harness.Result {
	return harness.Command{
		Path: harness.DirectBinary(t), Args: []string{"build", filepath.Join(repo.Dir, dir), "--enable-helm=false", "--helm-kube-version", "1.33.0"},
		Env: []string{"ARGOCD_PLUGINSOCKFILEPATH=" + pod.Sockets, "ARGOCD_APP_NAME=demo", "ARGOCD_APP_SOURCE_PATH=" + dir},
	}.Run(t)
}

func TestWithTheSidecarDownTheAppFails(t *testing.T) {
	repo := harness.NewRepo(t, harness.Files{"a.yaml": configMap})
	eachRelease(t, harness.Options{}, func(t *testing.T, argo install) {
		argo.direct(t, harness.App{Repo: repo}, "")
		argo.Chain.Stop()
		argo.directFails(t, harness.App{Repo: repo}, "", "the argocd-chain sidecar does not answer", "hint: check that its container is running")
		if result := build(t, argo.Pod, repo, "."); result.ExitCode != 1 || result.Stdout != "" {
			t.Errorf("the program gave %+v", result)
		}
		argo.StartChain(t, harness.Options{})
		argo.direct(t, harness.App{Repo: repo}, "")
	})
}

func TestThePolicyHolds(t *testing.T) {
	t.Parallel()
	repo := harness.NewRepo(t, harness.Files{
		"chain.yaml": harness.ChainFile("stages: [exec: {command: make.sh, protocol: render}]"),
		"make.sh":    "#!/bin/sh\ncat <<END\n" + withData("{seen: \"$(env | grep -c '^GIT_\\|^ARGOCD_GPG\\|^ARGOCD_ASK')\"}") + "END",
	})
	argo := install{release: harness.ArgoNewest, Install: harness.Start(t, harness.Options{Policy: `
commands: [{repos: ["*"]}, {projects: [trusted]}]
after: [{stages: [kustomize: {commonAnnotations: {checked: "yes"}}]}]`})}
	app := harness.App{Repo: repo, Project: "shop"}
	argo.MustRender(t, app.With(harness.ByChain))
	// The Application can change what runs, so a grant that rests on repos alone does not apply.
	argo.directFails(t, app, "", "the policy does not let this application run")
	app.Project = "trusted"
	harness.Equal(t, harness.Parse(t, `{apiVersion: v1, kind: ConfigMap, metadata: {name: app, annotations: {checked: "yes"}}, data: {seen: "0"}}`), argo.direct(t, app, ""))
}

func TestTheHydratorGetsNoSecretByNamingAVersionItself(t *testing.T) {
	repo := harness.NewRepo(t, harness.Files{"chain.yaml": harness.ChainFile("stages: [exec: {tool: print}]")})
	secret := harness.WriteFile(t, "secret.yaml", configMap)
	eachRelease(t, harness.Options{Policy: fmt.Sprintf("tools: {print: {command: [cat, %q], protocol: render, read: [%[1]q]}}", secret)}, func(t *testing.T, argo install) {
		argo.direct(t, harness.App{Repo: repo}, "")
		for _, fields := range []string{"", "kubeVersion: 1.33.0"} {
			argo.directFails(t, harness.App{Repo: repo, Hydrator: true}, fields, "source hydrator")
		}
	})
}
