// Package programs tests catalog tools, KRM functions and sibling plugins among Argo CD's real servers.
package programs

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"argocd-chain/e2e/harness"
)

func TestMain(m *testing.M) { os.Exit(harness.RunOffline(m)) }

const settings = `apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
data: {answer: "no", mode: "0644"}
`

func chained(repo *harness.Repo, path, project string) harness.App {
	return harness.App{Repo: repo, Path: path, Project: project, Source: harness.ByChain}
}

func wantField(t *testing.T, objects harness.Objects, want any, name string, path ...any) {
	t.Helper()
	if got := objects.Field(t, name, path...); got != want {
		t.Errorf("%v of %s is %q, want %q", path, name, got, want)
	}
}

func TestFunctionOfKyamlsFrameworkGivesWhatTheKustomizeCLIGives(t *testing.T) {
	function := filepath.Join(t.TempDir(), "owner")
	if output, err := exec.CommandContext(t.Context(), "go", "build", "-ldflags=-s -w", "-o", function, "./function").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	stage := func(owner string) string {
		return harness.ChainFile("stages:\n- manifests: {files: [/overlay/settings.yaml]}\n" +
			"- exec: {tool: owner, config: {apiVersion: example.com/v1, kind: Owner, data: {owner: '" + owner + "'}}}")
	}
	repo := harness.NewRepo(t, harness.Files{
		"overlay/settings.yaml":      settings,
		"overlay/kustomization.yaml": "resources: [settings.yaml]\ntransformers: [owner.yaml]\n",
		"overlay/owner.yaml": `apiVersion: example.com/v1
kind: Owner
metadata:
  name: owner
  annotations:
    config.kubernetes.io/function: "exec: {path: owner}"
data: {owner: shop}
`,
		"stage/chain.yaml":   stage("shop"),
		"failing/chain.yaml": stage(""),
	})
	want := harness.Command{
		Path: harness.Tool(t, "kustomize"), Args: []string{"build", "--enable-alpha-plugins", "--enable-exec", "overlay"},
		Dir: repo.Dir, Env: []string{"PATH=" + filepath.Dir(function)},
	}.Run(t).Objects(t)
	wantField(t, want, "shop", "ConfigMap/owner", "metadata", "labels", "owner")

	policy := "tools: {owner: {command: [" + function + "], protocol: krm}}"
	local := harness.Run(t, repo.Dir, "render", "stage", "--policy", harness.WriteFile(t, "policy.yaml", harness.PolicyFile(policy)))
	harness.Equal(t, want, local.Objects(t))
	if !strings.Contains(local.Stderr, "labelled 2 objects") {
		t.Errorf("the function's warning is not shown: %q", local.Stderr)
	}

	argo := harness.Start(t, harness.Options{Policy: policy})
	for _, path := range []string{"stage", "overlay"} {
		got := argo.MustRender(t, chained(repo, path, "default"))
		harness.Equal(t, withoutTracking(want), withoutTracking(got))
	}
	_, err := argo.Render(t, chained(repo, "failing", "default"))
	harness.WantError(t, err, "stage 2 (exec)", "data.owner: the owner is missing")
}

// withoutTracking takes off what the repo-server adds to each object.
func withoutTracking(objects harness.Objects) harness.Objects {
	for _, o := range objects {
		labels, annotations := o.GetLabels(), o.GetAnnotations()
		delete(labels, "app.kubernetes.io/instance")
		delete(annotations, "argocd.argoproj.io/tracking-id")
		o.SetLabels(labels)
		o.SetAnnotations(annotations)
	}
	return objects.WithoutEmptyAnnotations()
}

func TestProgramsGetWhatTheirProjectIsGranted(t *testing.T) {
	key := harness.WriteFile(t, "key", "private")
	repo := harness.NewRepo(t, harness.Files{
		"tool/chain.yaml":    harness.ChainFile("stages: [{exec: {tool: print}}]"),
		"command/chain.yaml": harness.ChainFile("stages: [{exec: {command: run, protocol: render}}]"),
		"command/run": "#!/bin/sh\ncat <<END\n" + strings.Replace(settings, `answer: "no"`,
			`token: "$SIDECAR_TOKEN", key: "$(cat `+key+`)", sockets: "$ARGOCD_PLUGINSOCKFILEPATH", project: "$ARGOCD_APP_PROJECT_NAME"`, 1) + "END\n",
	})
	tool := harness.WriteFile(t, "print", "#!/bin/sh\ncat <<END\n"+strings.Replace(settings, "no", "$SIDECAR_TOKEN", 1)+"END\n")
	options := harness.Options{SidecarEnv: []string{"SIDECAR_TOKEN=secret"}, Policy: `
tools:
  print: {command: [` + tool + `], protocol: render, env: [SIDECAR_TOKEN], projects: [shop]}
  stamp: {command: [sed, s/0644/stamped/], protocol: filter, projects: [nobody]}
commands: [{projects: [shop]}]
after: [{stages: [{exec: {tool: stamp}}]}]`}

	harness.EachServer(t, options, func(t *testing.T, argo *harness.Install) {
		objects := argo.MustRender(t, chained(repo, "tool", "shop"))
		wantField(t, objects, "secret", "ConfigMap/settings", "data", "answer")
		wantField(t, objects, "stamped", "ConfigMap/settings", "data", "mode")

		objects = argo.MustRender(t, chained(repo, "command", "shop"))
		for field, want := range map[string]string{"token": "", "key": "", "sockets": "", "project": "shop"} {
			wantField(t, objects, want, "ConfigMap/settings", "data", field)
		}

		_, err := argo.Render(t, chained(repo, "tool", "bank"))
		harness.WantError(t, err, "no tool")
		_, err = argo.Render(t, chained(repo, "command", "bank"))
		harness.WantError(t, err, "does not let this application run")
	})
}
