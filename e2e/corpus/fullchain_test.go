package corpus

import (
	"path/filepath"
	"strings"
	"testing"

	"argocd-chain/e2e/harness"
)

const fullChain = "examples/full-chain"

// sizing is what the example's ytt template works out for prod.
const sizing = "resources: {requests: {memory: 512Mi}, limits: {memory: 1024Mi}}\n"

func TestFullChainExample(t *testing.T) {
	repo := harness.NewRepo(t, nil)
	repo.Copy(t, "examples", filepath.Join(harness.Root(), "examples"))
	repo.Commit(t, nil)
	wantFullChain(t, repo, "examples/charts/web", sizing+`image: {tag: "1.30"}
replicas: 2
env: {DATABASE: 192.0.2.20}`)
}

func TestFullChainExampleWithAPublicChart(t *testing.T) {
	repo := harness.NewRepo(t, nil)
	repo.Copy(t, "podinfo", filepath.Join(harness.Corpus(t), harness.CaseNamed(t, "podinfo").Dir))
	repo.Copy(t, fullChain, filepath.Join(harness.Root(), fullChain))
	repo.Commit(t, harness.Files{
		fullChain + "/chain.yaml":  strings.Replace(harness.ReadFile(t, repo.Dir, fullChain, "chain.yaml"), "../charts/web", "/podinfo, skipTests: true", 1),
		fullChain + "/values.yaml": "image:\n  tag: ${TAG}\nreplicaCount: ${REPLICAS}\nbackend: http://host(db-${ENV})\n",
	})
	wantFullChain(t, repo, "podinfo", sizing+`image: {tag: "1.30"}
replicaCount: 2
backend: http://192.0.2.20`)
}

// wantFullChain holds the example's Application to the Helm and kustomize CLIs,
// given the values that its first three stages should arrive at.
func wantFullChain(t *testing.T, repo *harness.Repo, chart, values string) {
	example := filepath.Join(repo.Dir, fullChain)
	overlay := harness.TempDir(t)
	harness.Files{
		"kustomization.yaml": harness.ReadFile(t, example, "overlays/prod/kustomization.yaml") + "\nresources: [chart.yaml]\n",
		"chart.yaml": harness.Command{
			Path: harness.Tool(t, "helm4"), Dir: repo.Dir, Stdin: values,
			Args: []string{"template", "shop", chart, "--namespace=shop", "--kube-version=1.33.0", "--skip-tests", "--values=-"},
		}.Run(t).Output(t),
	}.WriteTo(t, overlay)
	want := harness.Command{Path: harness.Tool(t, "kustomize"), Args: []string{"build", overlay}}.Run(t).Objects(t)

	app := harness.ReadApp(t, repo, filepath.Join(example, "application.yaml"))
	options := harness.Options{SidecarEnv: []string{"ARGOCD_CHAIN_POLICY=" + filepath.Join(example, "policy.yaml")}}
	t.Parallel()
	harness.EachServer(t, options, func(t *testing.T, argo *harness.Install) {
		harness.Equal(t, want, argo.MustRender(t, app))
	})
}
