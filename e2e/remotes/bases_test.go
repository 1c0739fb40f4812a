package remotes

import (
	"encoding/base64"
	"net/http"
	"net/http/cgi"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"argocd-chain/e2e/harness"
)

func configMap(name, release string) string {
	return "{apiVersion: v1, kind: ConfigMap, metadata: {name: " + name + "}, data: {release: " + release + "}}"
}

func TestRemoteBasesEqualKustomize(t *testing.T) {
	bases := harness.NewRepo(t, harness.Files{
		"web/kustomization.yaml":    "{resources: [../common], namePrefix: web-}",
		"common/kustomization.yaml": "resources: [map.yaml]",
		"common/map.yaml":           configMap("base", "first"),
	})
	first := bases.Revision
	bases.Commit(t, harness.Files{"common/map.yaml": configMap("base", "tagged")})
	bases.Git(t, "tag", "v1")
	bases.Commit(t, harness.Files{"common/map.yaml": configMap("base", "latest")})
	bases.Git(t, "branch", "next")
	root := harness.TempDir(t)
	bases.Git(t, "clone", "--bare", ".", filepath.Join(root, "team", "bases.git"))
	harness.Files{"files/extra.yaml": configMap("extra", "plain")}.WriteTo(t, root)

	git, err := exec.LookPath("git")
	must(t, err)
	routes := http.NewServeMux()
	routes.Handle("/team/", &cgi.Handler{Path: git, Args: []string{"http-backend"}, Stderr: t.Output(), Env: []string{"GIT_PROJECT_ROOT=" + root, "GIT_HTTP_EXPORT_ALL=1"}})
	routes.Handle("/files/", http.FileServer(http.Dir(root)))
	s := startSite(t, routes)
	passwordFile := harness.WriteFile(t, "password", password)
	argo := harness.Start(t, harness.Options{Policy: "remotes:\n" + s.entry(t, s.URL+"/team/bases", passwordFile) + s.entry(t, s.URL+"/files", passwordFile)})
	unlisted := harness.Start(t, harness.Options{})

	base := s.URL + "/team/bases.git//web"
	for resource, release := range map[string]string{base: "latest", base + "?ref=next": "latest", base + "?ref=v1": "tagged", base + "?ref=" + first: "first"} {
		app := shopApp(t, harness.Files{"kustomization.yaml": "{namespace: shop, resources: ['" + resource + "']}"})
		want := harness.Command{Path: harness.Tool(t, "kustomize"), Args: []string{"build", app.Repo.Dir}, Env: []string{
			"GIT_SSL_CAINFO=" + s.caFile, "GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=http.extraHeader",
			"GIT_CONFIG_VALUE_0=Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte(username+":"+password)),
		}}.Run(t).Objects(t)
		got := argo.MustRender(t, app)
		harness.Equal(t, want, got)
		if found := got.Field(t, "ConfigMap/web-base", "data", "release"); found != release {
			t.Errorf("%s gives %v, want %s", resource, found, release)
		}
		app.Project = "blog"
		_, err := argo.Render(t, app)
		harness.WantError(t, err, s.URL+"/team/bases", "`remotes`", "vendor")
	}

	plain := shopApp(t, harness.Files{"kustomization.yaml": "resources: ['" + s.URL + "/files/extra.yaml']"})
	harness.Equal(t, harness.Parse(t, configMap("extra", "plain")), argo.MustRender(t, plain))
	_, err = unlisted.Render(t, plain)
	harness.WantError(t, err, s.URL+"/files/extra.yaml", "`remotes`", "vendor")

	_, err = argo.Render(t, shopApp(t, harness.Files{"kustomization.yaml": "resources: ['" + base + "?ref=v2']"}))
	harness.WantError(t, err, strings.TrimSuffix(base, "//web"), `no branch or tag "v2"`)
}
