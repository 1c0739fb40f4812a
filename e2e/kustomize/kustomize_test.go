// Package kustomize_test holds the kustomize stage to the real kustomize CLI.
package kustomize_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"argocd-chain/e2e/harness"
)

func TestMain(m *testing.M) { os.Exit(harness.RunOffline(m)) }

func folder(t *testing.T, files harness.Files) string {
	dir := harness.TempDir(t)
	files.WriteTo(t, dir)
	return dir
}

func cli(t *testing.T, tool, dir string, env []string, flags ...string) harness.Result {
	return harness.Command{Path: harness.Tool(t, tool), Args: append([]string{"build", "."}, flags...), Dir: dir, Env: env}.Run(t)
}

func equalInOrder(t *testing.T, want, got harness.Objects) {
	t.Helper()
	harness.Equal(t, want, got)
	if !slices.Equal(want.Names(), got.Names()) {
		t.Errorf("the order is %v, want %v", got.Names(), want.Names())
	}
}

func TestEveryKustomizationOfTheCorpus(t *testing.T) {
	root := harness.Corpus(t)
	chain := harness.WriteFile(t, "application.yaml", `{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: demo},
spec: {project: default, destination: {namespace: demo}, source: {repoURL: "https://git.example.com/apps.git", path: ., `+
		harness.Inline("allowEmpty: true\nstages: [{kustomize: {path: .}}]")+"}}}")
	built := 0
	err := fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !slices.Contains([]string{"kustomization.yaml", "kustomization.yml", "Kustomization"}, entry.Name()) {
			return err
		}
		t.Run(filepath.Dir(name), func(t *testing.T) {
			dir := filepath.Join(root, filepath.Dir(name))
			want := cli(t, "kustomize", dir, nil, "--load-restrictor=LoadRestrictionsNone")
			got := harness.Run(t, dir, "render", ".", "--root", root, "--app", chain)
			if want.ExitCode != 0 {
				if got.ExitCode == 0 {
					t.Errorf("it renders, though kustomize says: %s", want.Stderr)
				}
				return
			}
			built++
			equalInOrder(t, want.Objects(t), got.Objects(t))
		})
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Logf("kustomize builds %d of them", built)
}

const chartTemplate = `apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  namespace: {{ .Release.Namespace }}
  cluster: {{ .Capabilities.KubeVersion.Version }}
  values: {{ toJson .Values | quote }}
  word: yes
`

func TestHelmChartsEqualTheCLI(t *testing.T) {
	dir := folder(t, harness.Files{
		"base/charts/web/Chart.yaml":          "{apiVersion: v2, name: web, version: 1.0.0}",
		"base/charts/web/values.yaml":         "a: chart\nnone: null\nlist: [{name: a, x: 1}]\nnested: {b: 10000000, c: yes}\n",
		"base/charts/web/templates/a.yaml":    chartTemplate,
		"base/charts/web/templates/hook.yaml": `{apiVersion: v1, kind: Pod, metadata: {name: "{{ .Release.Name }}-hook", annotations: {helm.sh/hook: pre-install}}}`,
		"base/charts/web/templates/test.yaml": `{apiVersion: v1, kind: Pod, metadata: {name: "{{ .Release.Name }}-test", annotations: {helm.sh/hook: test}}}`,
		"base/charts/web/crds/a.yaml":         "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: a.example.com}}",
		"base/mine.yaml":                      "a: mine\nnested: {d: 0644}\n",
		"base/more.yaml":                      "nested: {b: null}\n",
		"base/kustomization.yaml": `helmCharts:
- {name: web, includeCRDs: true}
- {name: web, releaseName: override, skipTests: true, valuesInline: {a: null, list: [{name: b}], nested: {e: 20000000}}}
- {name: web, releaseName: merge, skipHooks: true, valuesFile: mine.yaml, valuesMerge: merge, valuesInline: {a: inline, f: 1.5}}
- {name: web, releaseName: replace, namespace: own, valuesFile: mine.yaml, valuesMerge: replace, valuesInline: {f: 1}}
- {name: web, nameTemplate: more, kubeVersion: 1.29.0, additionalValuesFiles: [mine.yaml, more.yaml]}
generators: ['{apiVersion: builtin, kind: HelmChartInflationGenerator, metadata: {name: g}, name: web, releaseName: plugin}']`,
		"app/kustomization.yaml": "resources: [../base]\nnamespace: shop\nnamePrefix: p-\npatches: [{patch: '{apiVersion: v1, kind: ConfigMap, metadata: {name: merge}, data: {a: b}}'}]",
	})
	for _, helm := range []harness.Helm{harness.Helm4, harness.Helm3} {
		t.Run(helm.String(), func(t *testing.T) {
			app := filepath.Join(dir, "app")
			want := cli(t, "kustomize", app, []string{harness.ToolPath(t, helm)}, "--enable-helm", "--helm-kube-version=1.31.2").Objects(t)
			policy := harness.WriteFile(t, "policy.yaml", harness.PolicyFile("defaults: {helm: "+helm.Version()+"}"))
			equalInOrder(t, want, harness.Run(t, app, "render", "--root", dir, "--policy", policy, "--kube-version", "1.31.2").Objects(t))
		})
	}
}

func TestLegacyPluginsEqualTheCLI(t *testing.T) {
	home := folder(t, harness.Files{
		"example.com/v1/maker/Maker": `#!/bin/sh
echo "{apiVersion: v1, kind: ConfigMap, metadata: {name: made, annotations: {kustomize.config.k8s.io/needs-hash: 'true'}},"
echo " data: {word: $(sed -n 's/^word: //p' "$1"), file: $(cat "$KUSTOMIZE_PLUGIN_CONFIG_ROOT/word.txt"), here: $(cat word.txt), bare: yes}}"`,
		"example.com/v1/editor/Editor": "#!/bin/sh\nexec sed \"s/$2/$3/\"",
	})
	dir := folder(t, harness.Files{
		"kustomization.yaml": "namePrefix: p-\nresources: [pod.yaml]\ngenerators: [maker.yaml]\ntransformers: [editor.yaml]",
		"pod.yaml":           "{apiVersion: v1, kind: Pod, metadata: {name: pod}, spec: {hostname: before, volumes: [{configMap: {name: made}}]}}",
		"maker.yaml":         "{apiVersion: example.com/v1, kind: Maker, metadata: {name: m}, word: before}",
		"editor.yaml":        "{apiVersion: example.com/v1, kind: Editor, metadata: {name: e}, argsOneLiner: \"before 'long after'\"}",
		"word.txt":           "text",
	})
	policy := harness.WriteFile(t, "policy.yaml", harness.PolicyFile(fmt.Sprintf(`tools:
  maker: {command: [%[1]s/maker/Maker], protocol: render, kinds: [example.com/v1/Maker]}
  editor: {command: [%[1]s/editor/Editor], protocol: filter, kinds: [example.com/v1/Editor], allowArgs: true}`, home+"/example.com/v1")))
	want := cli(t, "kustomize", dir, []string{"KUSTOMIZE_PLUGIN_HOME=" + home}, "--enable-alpha-plugins").Objects(t)
	if got := want.Field(t, "Pod/p-pod", "spec", "hostname"); got != "long after" {
		t.Fatalf("the CLI left the hostname %v", got)
	}
	equalInOrder(t, want, harness.Run(t, dir, "render", "--policy", policy).Objects(t))
}

func TestContainerFunctionExample(t *testing.T) {
	repo := harness.NewRepo(t, harness.Files{})
	repo.Copy(t, "examples", filepath.Join(harness.Root(), "examples"))
	objects := harness.Run(t, filepath.Join(repo.Dir, "examples", "kustomize-function"), "render", "--root", repo.Dir, "--name", "shop", "--policy", "policy.yaml", "--project", "shop").Objects(t)
	if got := objects.Field(t, "Deployment/shop", "spec", "template", "spec", "containers", 0, "image"); got != "mirror.example.com/nginx:1.27" {
		t.Errorf("the image is %v", got)
	}
}

func TestTwoReleasesWithTheirOwnOptions(t *testing.T) {
	const config = `{apiVersion: v1, kind: ConfigMap, metadata: {name: config}, data: {host: db, config.json: '{"host": "none"}'}}`
	// Replacing inside a string of JSON came with 5.8.
	const intoJSON = "resources: [a.yaml]\nreplacements: [{source: {name: config, fieldPath: data.host}, targets: [{select: {name: config}, fieldPaths: ['data.config\\.json.host']}]}]"
	files := harness.Files{
		"json/kustomization.yaml": intoJSON, "json/a.yaml": config,
		"above/kustomization.yaml": "resources: [../json/a.yaml]",
		"stream/a.yaml":            config + "\n---\n{apiVersion: batch/v1, kind: Job, metadata: {generateName: hook-}}",
	}
	repo := harness.NewRepo(t, files)
	argo := harness.Start(t, harness.Options{Policy: fmt.Sprintf(`versions:
  kustomize:
    new: {path: %s}
    old: {path: %s, buildOptions: --load-restrictor LoadRestrictionsNone}`, harness.Tool(t, "kustomize"), harness.Tool(t, "kustomize57"))})
	app := func(dir, stages string) harness.App {
		return harness.App{Repo: repo, Path: dir, Source: harness.Inline("stages: [" + stages + "]")}
	}
	fails := func(dir, stages string, parts ...string) {
		t.Helper()
		_, err := argo.Render(t, app(dir, stages))
		harness.WantError(t, err, parts...)
	}

	harness.Equal(t, cli(t, "kustomize", filepath.Join(repo.Dir, "json"), nil).Objects(t), argo.MustRender(t, app("json", "{kustomize: {version: new}}")))
	fails("json", "{kustomize: {version: old}}", "kustomize old failed")

	harness.Equal(t, harness.Parse(t, config), argo.MustRender(t, app("above", "{kustomize: {version: old}}")))
	fails("above", "{kustomize: {version: new}}", "kustomize new failed", "is not in or below")

	const overlay = "namePrefix: p-, commonLabels: {a: b}}}"
	harness.Equal(t, argo.MustRender(t, app("stream", "{manifests: {}}, {kustomize: {"+overlay)),
		argo.MustRender(t, app("stream", "{manifests: {}}, {kustomize: {version: old, "+overlay)))

	fails("json", "{kustomize: {version: v3}}", `unknown kustomize version "v3"`, "new, old")
}

func TestExecFunctionsEqualTheCLI(t *testing.T) {
	config := func(name string) string {
		return "{kind: F, metadata: {name: " + name + ", annotations: {config.kubernetes.io/function: 'exec: {path: ./" + name + "}'}}}"
	}
	dir := folder(t, harness.Files{
		"kustomization.yaml": "namePrefix: p-\ngenerators: [plain.yaml]\ntransformers: [edit.yaml]",
		"plain.yaml":         config("plain"),
		"edit.yaml":          config("edit"),
		"plain": `#!/bin/sh
cat >/dev/null
echo "{apiVersion: v1, kind: List, items: [{apiVersion: v1, kind: ConfigMap, metadata: {name: listed}}]}"
echo ---
echo "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {word: before}}"`,
		"edit": "#!/bin/sh\nexec sed s/before/after/",
	})
	policy := harness.WriteFile(t, "policy.yaml", harness.PolicyFile(fmt.Sprintf(
		"tools: {plain: {command: [%[1]s/plain], protocol: krm}, edit: {command: [%[1]s/edit], protocol: krm}}", dir)))
	want := cli(t, "kustomize", dir, nil, "--enable-alpha-plugins", "--enable-exec").Objects(t)
	if got := want.Field(t, "ConfigMap/p-a", "data", "word"); got != "after" {
		t.Fatalf("the CLI left the word %v", got)
	}
	equalInOrder(t, want, harness.Run(t, dir, "render", "--policy", policy).Objects(t))
}
