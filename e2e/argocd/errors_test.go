package argocd

import (
	"strings"
	"testing"

	"argocd-chain/e2e/harness"
)

func TestErrorsReachTheUser(t *testing.T) {
	const password = "correct-horse-battery"
	const chart = "{apiVersion: v2, name: web, version: 1.0.0}"
	cases := map[string]struct {
		chain string
		files harness.Files
		want  []string
	}{
		"missing file": {
			chain: "stages:\n  - manifests: {files: [map.yaml]}\n  - helm: {valueFiles: [sizeing.yaml]}",
			files: harness.Files{"Chart.yaml": chart, "sizing.yaml": "a: b", "map.yaml": configMap},
			want:  []string{"chain.yaml:5: stage 2 (helm): ", `"sizeing.yaml" does not exist`, `hint: did you mean "sizing.yaml"?`},
		},
		"two unknown keys": {
			chain: "stages:\n  - helm: {valuesFiles: [a.yaml]}\n  - kustomize: {patchs: []}",
			want:  []string{"chain.yaml:4: stage 1 (helm): ", "valuesFiles", "chain.yaml:5: stage 2 (kustomize): ", "patchs"},
		},
		"missing variable": {
			chain: "vars: {TAG: {type: string}}\nstages: [{manifests: {}}]",
			files: harness.Files{"map.yaml": configMap},
			want:  []string{"chain.yaml:3: ", "TAG"},
		},
		"failing template": {
			chain: "stages: [{helm: {}}]",
			files: harness.Files{"Chart.yaml": chart, "templates/map.yaml": `{{ required "set a host, 100%s" .Values.host }}`},
			want:  []string{"stage 1 (helm): ", "templates/map.yaml", "set a host, 100%s"},
		},
		"no objects": {
			chain: "stages: [{helm: {}}]",
			files: harness.Files{"Chart.yaml": chart},
			want:  []string{"no objects", "allowEmpty"},
		},
		"failing patch of a secret": {
			chain: "stages:\n  - manifests: {}\n  - kustomize: {patches: [{target: {kind: Secret}, patch: '[{op: replace, path: /a/b, value: 1}]'}]}",
			files: harness.Files{"secret.yaml": "{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {password: " + password + "}}"},
			want:  []string{"chain.yaml:5: stage 2 (kustomize): "},
		},
		"program without a grant": {
			chain: "stages: [{exec: {command: ./render.sh, protocol: render}}]",
			files: harness.Files{"render.sh": "#!/bin/sh\necho '" + configMap + "'"},
			want:  []string{"stage 1 (exec): ", "policy"},
		},
	}
	files := harness.Files{"healthy/map.yaml": configMap}
	for name, c := range cases {
		files[name+"/chain.yaml"] = harness.ChainFile(c.chain)
		for file, text := range c.files {
			files[name+"/"+file] = text
		}
	}
	repo := harness.NewRepo(t, files)

	eachInstall(t, harness.Options{}, func(t *testing.T, argo *harness.Install) {
		for name, c := range cases {
			t.Run(name, func(t *testing.T) {
				_, err := argo.Render(t, harness.App{Repo: repo, Path: name, Source: harness.ByChain})
				harness.WantError(t, err, c.want...)
				for _, private := range []string{password, argo.Chain.TempDir, "_cmp_server"} {
					if strings.Contains(err.Error(), private) {
						t.Errorf("the error shows %q:\n%v", private, err)
					}
				}
			})
		}
		argo.MustRender(t, harness.App{Repo: repo, Path: "healthy", Source: harness.ByChain}).Get(t, "ConfigMap/app")
		if strings.Contains(argo.Chain.Log(), password) {
			t.Error("the sidecar's log shows the password")
		}
	})
}

func TestEmptyAppIsAllowedOnRequest(t *testing.T) {
	app := harness.App{Source: harness.ByChain, Repo: harness.NewRepo(t, harness.Files{
		"chain.yaml": harness.ChainFile("allowEmpty: true\nstages: [{helm: {}}]"),
		"Chart.yaml": "{apiVersion: v2, name: web, version: 1.0.0}",
	})}
	eachInstall(t, harness.Options{}, func(t *testing.T, argo *harness.Install) {
		harness.Equal(t, nil, argo.MustRender(t, app))
	})
}
