package programs

import (
	"path/filepath"
	"strings"
	"testing"

	"argocd-chain/e2e/harness"
)

func TestEnvsubstThenASiblingThenKustomize(t *testing.T) {
	repo := harness.NewRepo(t, harness.Files{
		"app/chain.yaml": harness.ChainFile(`vars: {TAG: {type: string}}
stages:
  - envsubst: {files: [source/template.txt]}
  - plugin: {name: other, path: source, env: {MODE: fast}, parameters: [{name: size, string: large}]}
  - kustomize: {namePrefix: prod-}`),
		"app/source/template.txt": strings.Replace(settings, `answer: "no"`, `tag: "${TAG}", seen: "SEEN"`, 1),
	})
	harness.EachServer(t, harness.Options{Policy: "plugins: [{name: other, projects: [shop]}]"}, func(t *testing.T, argo *harness.Install) {
		argo.Sibling(t, "other", `sed "s/SEEN/$ARGOCD_APP_PROJECT_NAME $ARGOCD_APP_NAME $ARGOCD_ENV_MODE $PARAM_SIZE [$ARGOCD_ENV_TAG]/" template.txt`)
		app := harness.App{Repo: repo, Path: "app", Project: "shop", Source: `plugin: {name: chain, env: [{name: TAG, value: "0123"}]}`}
		objects := argo.MustRender(t, app)
		wantField(t, objects, "0123", "ConfigMap/prod-settings", "data", "tag")
		wantField(t, objects, "shop demo fast large []", "ConfigMap/prod-settings", "data", "seen")

		app.Project = "bank"
		_, err := argo.Render(t, app)
		harness.WantError(t, err, "stage 2 (plugin)", "gives this application no plugin")
	})
}

func TestExampleInWhichHelmsOutputFeedsASibling(t *testing.T) {
	example := filepath.Join(harness.Root(), "examples/sibling-plugin")
	repo := harness.NewRepo(t, nil)
	repo.Copy(t, "examples/sibling-plugin", example)
	repo.Commit(t, nil)
	policy := strings.TrimPrefix(harness.ReadFile(t, example, "policy.yaml"), strings.TrimSpace(harness.PolicyFile("")))
	argo := harness.Start(t, harness.Options{Policy: policy})
	argo.StartStock(t, harness.Argo3, "fill-in", harness.ReadFile(t, example, "sibling.yaml"), "PASSWORD=opensesame")

	objects := argo.MustRender(t, harness.ReadApp(t, repo, filepath.Join(example, "application.yaml")))
	wantField(t, objects, "opensesame", "Secret/sibling-plugin-db", "stringData", "password")
	if len(objects) != 1 {
		t.Errorf("got %v, want only the sibling's Secret", objects.Names())
	}

	doctor := harness.Command{Args: []string{"doctor", "--policy", argo.Chain.PolicyFile}, Env: []string{"ARGOCD_PLUGINSOCKFILEPATH=" + argo.Sockets}}
	if report := doctor.Run(t).Output(t); !strings.Contains(report, "ok    plugin fill-in: it answers") {
		t.Errorf("doctor says:\n%s", report)
	}
}

func callsSibling(t *testing.T, name string) harness.App {
	return chained(harness.NewRepo(t, harness.Files{
		"app/chain.yaml":    harness.ChainFile("stages:\n- manifests: {}\n- plugin: {name: " + name + "}"),
		"app/settings.yaml": settings,
	}), "app", "default")
}

func TestSiblingThatFailsGivesNoPartialApp(t *testing.T) {
	argo := harness.Start(t, harness.Options{Policy: "plugins: [{name: failing}, {name: silent}, {name: down}, {name: absent}, {name: chain}]"})
	argo.Sibling(t, "failing", `cat settings.yaml; echo "the vault is $(echo sealed) in $PWD" >&2; exit 1`)
	argo.Sibling(t, "silent", "true")
	argo.Sibling(t, "down", "cat settings.yaml").Stop()
	for name, want := range map[string]string{
		"failing": "the vault is sealed", "silent": "gave no objects", "down": "does not answer", "absent": "does not answer", "chain": "cannot call itself",
	} {
		_, err := argo.Render(t, callsSibling(t, name))
		harness.WantError(t, err, "chain.yaml:5: stage 2 (plugin)", want)
		if strings.Contains(err.Error(), "_cmp_server") {
			t.Errorf("a temporary path is shown: %v", err)
		}
	}
}

func TestSlowSiblingMeetsTheTimeout(t *testing.T) {
	argo := harness.Start(t, harness.Options{Policy: "plugins: [{name: slow}]\nlimits: {timeout: 8s}"})
	argo.Sibling(t, "slow", "sleep 30; cat settings.yaml")
	_, err := argo.Render(t, callsSibling(t, "slow"))
	harness.WantError(t, err, "stage 2 (plugin)", "limits.timeout")
}
