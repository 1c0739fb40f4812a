// Package shared renders the examples of one chain for many services, through the real repo-server.
package shared

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"argocd-chain/e2e/harness"
)

func TestMain(m *testing.M) { os.Exit(harness.RunOffline(m)) }

const (
	example  = "examples/shared-chain"
	services = example + "/services/"
)

func examplesRepo(t *testing.T) *harness.Repo {
	repo := harness.NewRepo(t, nil)
	for _, dir := range []string{example, "examples/charts", "examples/image-updater", "examples/image-updater-direct"} {
		repo.Copy(t, dir, filepath.Join(harness.Root(), dir))
	}
	repo.Commit(t, nil)
	return repo
}

// generate returns the Applications of the example's ApplicationSet, by name.
func generate(t *testing.T, repo *harness.Repo) map[string]harness.App {
	t.Helper()
	result := harness.Run(t, repo.Dir, "expand", example+"/applicationset.yaml", "--repo-url", "https://git.example.com/team/apps.git")
	apps := map[string]harness.App{}
	for _, o := range result.Objects(t) {
		text, err := yaml.Marshal(o.Object)
		if err != nil {
			t.Fatal(err)
		}
		apps[o.GetName()] = harness.ReadApp(t, repo, harness.WriteFile(t, "application.yaml", string(text)))
	}
	return apps
}

func container(t *testing.T, objects harness.Objects, name string, field ...any) any {
	t.Helper()
	return objects.Field(t, "Deployment/"+name, append([]any{"spec", "template", "spec", "containers", 0}, field...)...)
}

// summary renders an Application by both ways, which must agree.
func summary(t *testing.T, argo *harness.Install, app harness.App) string {
	t.Helper()
	objects, service := argo.MustRender(t, app), filepath.Base(app.Path)
	harness.Equal(t, objects, argo.MustRender(t, app.Direct(t, harness.Argo3, "")))
	var kinds []string
	for _, o := range objects {
		kinds = append(kinds, o.GetKind())
	}
	slices.Sort(kinds)
	return fmt.Sprintf("%v x%v at %v: %s", strings.TrimPrefix(container(t, objects, service, "image").(string), "registry.example.com/shop/"),
		objects.Field(t, "Deployment/"+service, "spec", "replicas"), container(t, objects, service, "env", 0, "value"), strings.Join(kinds, " "))
}

func TestOneChainServesEveryServiceByBothWays(t *testing.T) {
	t.Parallel()
	repo, argo := examplesRepo(t), harness.Start(t, harness.Options{Argo: harness.Argo3})
	want := map[string]string{
		"cart-dev":      "cart:1.4.0 x1 at https://cart.dev.example.com: Deployment Service",
		"cart-prod":     "cart:1.4.0 x3 at https://cart.example.com: Deployment PodDisruptionBudget Service",
		"search-dev":    "search:2.10 x1 at https://search.dev.example.com: Deployment Service",
		"search-prod":   "search:2.10 x6 at https://search.example.com: Deployment PodDisruptionBudget Service",
		"checkout-dev":  "checkout:3.0.1 x1 at https://checkout.dev.example.com: ConfigMap Deployment Service",
		"checkout-prod": "checkout:3.0.1 x3 at https://pay.example.com: ConfigMap Deployment PodDisruptionBudget Service",
	}
	wantAll := func() {
		t.Helper()
		got := map[string]string{}
		for name, app := range generate(t, repo) {
			got[name] = summary(t, argo, app)
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Fatalf("(-want +got):\n%s", diff)
		}
	}
	wantAll()

	// A new service is one folder. The optional files that cart gains must end the reuse of its results.
	repo.Commit(t, harness.Files{
		services + "mail/chain.yaml":         harness.ReadFile(t, repo.Dir, services, "cart/chain.yaml"),
		services + "mail/vars.yaml":          "\ufeffTAG: 1.10\r\n",
		services + "cart/vars.dev.yaml":      "REPLICAS: 2",
		services + "search/manifests/a.yaml": "{apiVersion: v1, kind: ServiceAccount, metadata: {name: search}}",
	})
	maps.Copy(want, map[string]string{
		"mail-dev":    "mail:1.10 x1 at https://mail.dev.example.com: Deployment Service",
		"mail-prod":   "mail:1.10 x3 at https://mail.example.com: Deployment PodDisruptionBudget Service",
		"cart-dev":    "cart:1.4.0 x2 at https://cart.dev.example.com: Deployment Service",
		"search-dev":  want["search-dev"] + " ServiceAccount",
		"search-prod": want["search-prod"] + " ServiceAccount",
	})
	wantAll()

	stray := harness.App{Repo: repo, Path: services + "cart", Name: "cart-staging", Source: harness.ByChain}
	for _, app := range []harness.App{stray, stray.Direct(t, harness.Argo3, "")} {
		_, err := argo.Render(t, app)
		harness.WantError(t, err, "platform/web.yaml:5", `variable ENV (from default) cannot be "staging"`)
	}
}

func TestOtherWaysToReachTheSharedChain(t *testing.T) {
	t.Parallel()
	repo, argo := examplesRepo(t), harness.Start(t, harness.Options{Argo: harness.Argo3})
	app := harness.App{Repo: repo, Path: services + "search", Name: "search-prod", Source: harness.ByChain}
	want := argo.MustRender(t, app)

	named := app.With("plugin: {name: chain, parameters: [{name: chain-file, string: /" + example + "/platform/web.yaml}]}")
	harness.Equal(t, want, argo.MustRender(t, named))
	details, err := argo.Details(t, named)
	if err != nil {
		t.Fatal(err)
	}
	tab := map[string]string{}
	for _, p := range details.Plugin.ParametersAnnouncement {
		tab[p.Name] = p.String_ + " " + p.Tooltip
	}
	for name, shown := range map[string]string{
		"HOST":     "search.example.com (default: ${SERVICE}.${DOMAIN})",
		"DOMAIN":   "example.com (from " + example + "/platform/envs/prod.yaml:1)",
		"REPLICAS": "6 (from " + services + "search/vars.prod.yaml:1)",
	} {
		if tab[name] != shown {
			t.Errorf("the Parameters tab shows %s as %q, want %q", name, tab[name], shown)
		}
	}

	repo.Git(t, "rm", services+"search/chain.yaml")
	repo.Commit(t, harness.Files{services + "search/chain.yaml": harness.Link("../../platform/web.yaml")})
	harness.Equal(t, want, argo.MustRender(t, app))
	harness.Equal(t, want, argo.MustRender(t, app.Direct(t, harness.Argo3, "")))
}

// The edits are those that Image Updater 1.3 makes to an Application, or commits beside its chain.
func TestImageUpdatersEditsReachTheObjects(t *testing.T) {
	t.Parallel()
	repo, argo := examplesRepo(t), harness.Start(t, harness.Options{Argo: harness.Argo3})
	read := func(dir string) harness.App {
		return harness.ReadApp(t, repo, filepath.Join(repo.Dir, dir, "application.yaml"))
	}
	wantImage := func(app harness.App, name, want string) {
		t.Helper()
		if got := container(t, argo.MustRender(t, app), name, "image"); got != want {
			t.Errorf("%s runs %v, want %s", app.Path, got, want)
		}
	}
	plugin, direct := read("examples/image-updater"), read("examples/image-updater-direct")
	wantImage(plugin, "web", "nginx:1.28.0")
	wantImage(direct.Direct(t, harness.Argo3, "images: ['nginx:1.29.0']"), "web", "nginx:1.29.0")

	const image = "registry.example.com/shop/checkout:3.1.0"
	checkout := read(example).Direct(t, harness.Argo3, "images: ['"+image+"']")
	repo.Commit(t, harness.Files{
		"examples/image-updater/.argocd-source-web.yaml":        "plugin: {env: [{name: IMAGE, value: nginx}, {name: TAG, value: '1.30'}]}",
		"examples/image-updater-direct/.argocd-source-web.yaml": "kustomize: {images: ['nginx:1.30']}",
		services + "checkout/kustomization.yaml":                "resources: []",
	})
	wantImage(plugin, "web", "nginx:1.30")
	wantImage(direct.Direct(t, harness.Argo3, ""), "web", "nginx:1.30")
	wantImage(checkout, "checkout", image)
}
