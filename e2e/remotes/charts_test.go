package remotes

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"argocd-chain/e2e/harness"
)

func TestChartsEqualHelmTemplate(t *testing.T) {
	s := startSources(t)
	s.publish(t, "web", "1.2.0", "1.3.0+build.7", "1.10.0", "2.0.0-rc.1")
	argo := harness.Start(t, harness.Options{Policy: s.policy(t)})

	for _, version := range []string{"1.2.0", "1.3.0+build.7", "~1.3", "^1.0.0", "*", ">=2.0.0-0"} {
		fromIndex := harness.Parse(t, s.helm(t, harness.Helm4, "template", "demo", "test/web", "--version", version))
		harness.Equal(t, fromIndex, argo.MustRender(t, chartApp(t, s.repository, "web", version)))
		harness.Equal(t, s.templateOCI(t, "/web", "--version", version), argo.MustRender(t, chartApp(t, s.oci, "web", version)))
	}

	t.Run("a digest, and no scheme", func(t *testing.T) {
		push := harness.Command{Path: harness.Tool(t, "helm4"), Args: []string{"push", s.archive("web", "1.2.0"), s.oci, "--ca-file", s.caFile}, Env: s.userEnv}.Run(t)
		digest := regexp.MustCompile(`sha256:\w+`).FindString(push.Stdout + push.Stderr)
		harness.Equal(t, s.templateOCI(t, "/web@"+digest), argo.MustRender(t, chartApp(t, strings.TrimPrefix(s.oci, "oci://"), "web", digest)))
	})

	t.Run("values by URL", func(t *testing.T) {
		harness.Files{"values.yaml": "greeting: from afar"}.WriteTo(t, s.dir)
		objects := argo.MustRender(t, shopApp(t, harness.Files{"chain.yaml": harness.ChainFile(
			fmt.Sprintf("stages: [{helm: {repoURL: %q, chart: web, targetRevision: 1.2.0, valueFiles: [%q]}}]", s.oci, s.repository+"/values.yaml"))}))
		harness.Equal(t, s.templateOCI(t, "/web", "--version", "1.2.0", "--values", filepath.Join(s.dir, "values.yaml")), objects)
	})

	t.Run("under the stock server", func(t *testing.T) {
		stock := harness.Start(t, harness.Options{Server: harness.Stock, Policy: s.policy(t)})
		for _, repoURL := range []string{s.repository, s.oci} {
			wantVersion(t, stock.MustRender(t, chartApp(t, repoURL, "web", "^1")), "web", "1.10.0")
		}
	})

	t.Run("locally, with Helm's logins", func(t *testing.T) {
		for _, repoURL := range []string{s.repository, s.oci} {
			render := harness.Command{Args: []string{"render"}, Dir: chartApp(t, repoURL, "web", "^1").Repo.Dir, Env: s.userEnv}
			wantVersion(t, render.Run(t).Objects(t), "web", "1.10.0")
		}
	})

	t.Run("the example", func(t *testing.T) {
		host := strings.TrimSuffix(strings.TrimPrefix(s.oci, "oci://"), "/charts")
		credentials := harness.TempDir(t)
		harness.Files{"username": username, "password": password}.WriteTo(t, credentials)
		onLoopback := strings.NewReplacer("registry.example.com", host, "/creds/registry", credentials, strings.TrimSpace(harness.PolicyFile("")), "")
		example := func(name string) string {
			return onLoopback.Replace(harness.ReadFile(t, harness.Root(), "examples", "private-oci-chart", name))
		}
		repo := harness.NewRepo(t, harness.Files{
			"examples/private-oci-chart/chain.yaml": example("chain.yaml"), "examples/private-oci-chart/values.yaml": example("values.yaml"),
		})
		argo := harness.Start(t, harness.Options{Policy: example("policy.yaml") + "    caFile: " + s.caFile})
		objects := argo.MustRender(t, harness.ReadApp(t, repo, filepath.Join(harness.Root(), "examples", "private-oci-chart", "application.yaml")))
		wantVersion(t, objects, "web", "1.2.0")
		if objects.Field(t, "ConfigMap/web", "data", "greeting") != "Welcome to the shop" ||
			objects.Field(t, "ConfigMap/web", "metadata", "annotations", "example.com/team") != "shop" {
			t.Errorf("got %v", objects[0])
		}
	})
}

// templateOCI leaves out what Helm prints of the pull.
func (s *sources) templateOCI(t *testing.T, chart string, args ...string) harness.Objects {
	t.Helper()
	printed := s.helm(t, harness.Helm4, append([]string{"template", "demo", s.oci + chart, "--ca-file", s.caFile}, args...)...)
	_, manifests, _ := strings.Cut(printed, "---\n")
	return harness.Parse(t, manifests)
}

func TestDependenciesEqualHelmDependencyBuild(t *testing.T) {
	s := startSources(t)
	s.publish(t, "web", "1.0.0", "1.1.0+build.7")
	s.publish(t, "cache", "0.1.0")
	umbrella := harness.Files{
		"Chart.yaml": fmt.Sprintf(`apiVersion: v2
name: shop
version: 1.0.0
dependencies:
- {name: web, version: ^1.0.0, repository: %[2]q}
- {name: cache, version: ~0.1, repository: %[1]q, alias: sessions}
- {name: cache, version: ~0.1, repository: %[1]q, alias: pages, condition: pages.enabled}
`, s.repository, s.oci),
		"values.yaml": "{sessions: {greeting: hi}, pages: {enabled: false}}",
	}
	build := func(helm harness.Helm, files harness.Files) (objects harness.Objects, lock string) {
		dir := harness.TempDir(t)
		files.WriteTo(t, dir)
		s.helm(t, helm, "dependency", "build", dir, "--ca-file", s.caFile)
		return harness.Parse(t, s.helm(t, helm, "template", "demo", dir)), harness.ReadFile(t, dir, "Chart.lock")
	}
	_, lock := build(harness.Helm4, umbrella)
	locked := harness.Files{"Chart.yaml": umbrella["Chart.yaml"], "values.yaml": umbrella["values.yaml"], "Chart.lock": lock}
	s.publish(t, "web", "1.2.0")
	s.publish(t, "cache", "0.1.1")

	for _, helm := range []harness.Helm{harness.Helm4, harness.Helm3} {
		argo := harness.Start(t, harness.Options{Policy: s.policy(t) + "defaults: {helm: " + helm.Version() + "}"})
		for version, files := range map[string]harness.Files{"1.1.0+build.7": locked, "1.2.0": umbrella} {
			want, _ := build(helm, files)
			got := argo.MustRender(t, shopApp(t, files))
			harness.Equal(t, want, got)
			wantVersion(t, got, "web", version)
		}
	}
}

func TestASecondProjectGetsNoCachedChart(t *testing.T) {
	s := startSources(t)
	s.publish(t, "web", "1.0.0")
	anonymous := fmt.Sprintf("- {url: %q, caFile: %[3]q, projects: [blog]}\n- {url: %[2]q, caFile: %[3]q, projects: [blog]}\n", s.repository, s.oci, s.caFile)
	for _, server := range []harness.Server{harness.Serve, harness.Stock} {
		argo := harness.Start(t, harness.Options{Server: server, Policy: s.policy(t) + anonymous})
		for _, repoURL := range []string{s.repository, s.oci} {
			app := chartApp(t, repoURL, "web", "1.0.0")
			wantVersion(t, argo.MustRender(t, app), "web", "1.0.0")
			for project, want := range map[string]string{"blog": "401", "other": "do not list"} {
				app.Project = project
				_, err := argo.Render(t, app)
				harness.WantError(t, err, repoURL, want, "`remotes`")
			}
		}
	}
}

func TestWithNoRemotesLoopbackIsRefused(t *testing.T) {
	s := startSources(t)
	argo := harness.Start(t, harness.Options{SidecarEnv: s.userEnv})
	for _, repoURL := range []string{s.repository, s.oci} {
		_, err := argo.Render(t, chartApp(t, repoURL, "web", "1.0.0"))
		harness.WantError(t, err, repoURL, "private or loopback", "`remotes`")
	}
}

func TestBadInputPoisonsNothing(t *testing.T) {
	s := startSources(t)
	s.publish(t, "web", "1.0.0", "1.1.0")
	argo := harness.Start(t, harness.Options{Policy: s.policy(t)})
	overwrite := func(name, text string) { must(t, os.WriteFile(name, []byte(text), 0o600)) }

	overwrite(s.passwordFile, "wrong-battery-staple")
	for _, repoURL := range []string{s.repository, s.oci} {
		_, err := argo.Render(t, chartApp(t, repoURL, "web", "1.0.0"))
		harness.WantError(t, err, "chain.yaml:3: stage 1 (helm)", repoURL, "401", "refused the credentials")
		if strings.Contains(err.Error()+argo.Chain.Log(), "battery") {
			t.Errorf("the password is in the error or the log: %v", err)
		}
	}
	overwrite(s.passwordFile, password)
	for _, repoURL := range []string{s.repository, s.oci} {
		_, err := argo.Render(t, chartApp(t, repoURL, "web", "9.0.0"))
		harness.WantError(t, err, repoURL, `no version "9.0.0"`, "1.1.0, 1.0.0")
	}

	genuine := harness.ReadFile(t, s.archive("web", "1.0.0"))
	overwrite(s.archive("web", "1.0.0"), harness.ReadFile(t, s.archive("web", "1.1.0")))
	_, err := argo.Render(t, chartApp(t, s.repository, "web", "1.0.0"))
	harness.WantError(t, err, s.repository+"/web-1.0.0.tgz", "digest mismatch", "published again")
	overwrite(s.archive("web", "1.0.0"), genuine)

	for _, repoURL := range []string{s.repository, s.oci} {
		wantVersion(t, argo.MustRender(t, chartApp(t, repoURL, "web", "1.0.0")), "web", "1.0.0")
	}
}

func TestAPinnedChartRendersWhileItsRegistryIsDown(t *testing.T) {
	s := startSources(t)
	s.publish(t, "web", "1.0.0")
	// With no results reused, and under the stock server in a new process each time.
	policy := s.policy(t) + "limits: {cache: 0}"
	sidecars := []*harness.Install{harness.Start(t, harness.Options{Policy: policy}), harness.Start(t, harness.Options{Policy: policy, Server: harness.Stock})}
	renderAll := func() {
		for _, argo := range sidecars {
			for _, repoURL := range []string{s.repository, s.oci} {
				wantVersion(t, argo.MustRender(t, chartApp(t, repoURL, "web", "1.0.0")), "web", "1.0.0")
			}
		}
	}
	renderAll()
	s.stop()
	renderAll()
	_, err := sidecars[1].Render(t, chartApp(t, s.oci, "web", "^1"))
	harness.WantError(t, err, s.oci, "connection refused")
}
