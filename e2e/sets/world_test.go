package sets

import (
	"os"
	"path/filepath"
	"testing"

	"argocd-chain/e2e/harness"
)

const clusters = `apiVersion: v1
kind: Secret
metadata:
  name: z-prod
  labels: {argocd.argoproj.io/secret-type: cluster, env: prod, region: eu, example.com/tier: "1"}
  annotations: {owner: Team A}
stringData: {name: Prod_EU, server: "https://prod.example.com/", project: shop, config: '{"bearerToken": "t"}'}
---
apiVersion: v1
kind: Secret
metadata:
  name: dev
  labels: {argocd.argoproj.io/secret-type: cluster, env: dev}
data: {name: ZGV2, server: aHR0cHM6Ly9kZXYuZXhhbXBsZS5jb20=}
---
apiVersion: v1
kind: Secret
metadata:
  name: staging
  labels: {argocd.argoproj.io/secret-type: cluster, env: staging, environment: staging, use-kafka: "false"}
stringData: {name: web, server: "https://staging.example.com"}
---
apiVersion: v1
kind: Secret
metadata:
  name: repository
  labels: {argocd.argoproj.io/secret-type: repository, env: prod}
stringData: {name: no-cluster, url: "https://git.example.com"}
`

// newWorld has a tag with one app less, and in its work tree what git would not show Argo CD.
func newWorld(t *testing.T) world {
	repo := harness.NewRepo(t, harness.Files{
		".gitignore":                "ignored/\n",
		"top.yaml":                  "env: top\n",
		"apps/web/config.json":      `{"env": "prod", "name": "web", "replicas": 3, "big": 12345678, "ratio": 0.5, "on": true, "none": null, "config": {"a": "1", "deep": {"x": [1, {"y": "z"}]}}}`,
		"apps/web/sub/config.json":  `{"env": "dev", "config": {"b": "2"}, "path": "its own", "values": {"own": "x"}}`,
		"apps/My_API/config.json":   "\ufeff{\r\n  \"env\": \"dev\", \"name\": \"api\"\r\n}",
		"apps/.hidden/config.json":  `{"env": "hidden"}`,
		"apps/.hidden/deeper/x.txt": "",
		"apps/größe/notes.txt":      "only text",
		"envs/dev.yaml":             "env: dev\nname: dev\nfolder: apps/web\nenabled: yes\nversion: 1.10\ndate: 2024-01-02\nitems: [{item: a}, {item: b}]\n---\nenv: second\n",
		"envs/prod.yaml":            "env: prod\r\nname: web\r\nfolder: apps/*\r\nitems: []\r\nconfig: {a: prod}\r\n",
		"lists/both.yaml":           "- {env: dev, name: one}\n- {env: prod, name: two, config: {c: [x]}}\n",
		"odd/empty.yaml":            "",
		"odd/none.yaml":             "[]",
		"odd/[x].yaml":              "env: brackets",
		"odd/é.yaml":                "env: accent",
		"odd/x.yaml":                "env: x",
		"broken/syntax.yaml":        "a: b\n c: [\n",
		"broken/scalars.yaml":       "- a\n- b\n",
	})
	repo.Git(t, "tag", "v1")
	harness.Files{"apps/link": harness.Link("web"), "odd/link.yaml": harness.Link("../top.yaml")}.WriteTo(t, repo.Dir)
	repo.Commit(t, harness.Files{"apps/db/config.json": `{"env": "staging", "name": "db"}`})
	harness.Files{"apps/ignored/config.json": `{"env": "ignored"}`}.WriteTo(t, repo.Dir)
	if err := os.Mkdir(filepath.Join(repo.Dir, "apps/empty"), 0o755); err != nil {
		t.Fatal(err)
	}
	return world{repo: repo, clusters: clusters}
}
