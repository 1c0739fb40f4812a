package kustomize_test

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"argocd-chain/chain/chaintest"
)

func TestStageFieldsEditTheKustomization(t *testing.T) {
	const containers = "spec.template.spec.containers.#.image"
	for name, c := range map[string]struct{ own, stage, field, want string }{
		"prefix and suffix replace": {"namePrefix: a-\nnameSuffix: -a", "namePrefix: b-, nameSuffix: -b", "metadata.name", `"b-web-b"`},
		"namespace replaces":        {"namespace: a", "namespace: b", "metadata.namespace", `"b"`},
		"replicas replace":          {"replicas: [{name: web, count: 2}]", "replicas: [{name: web, count: 9}, {name: web, count: '0'}]", "spec.replicas", "0"},
		"an image replaces its entry": {"images: [{name: nginx, newName: mirror}, {name: example.com/proxy, newTag: '3'}]",
			"images: ['nginx:2']", containers, `["nginx:2","example.com/proxy:3"]`},
		"a star keeps a part": {"images: [{name: nginx, newName: mirror}]", "images: ['nginx=*:2', 'example.com/proxy=*@sha256:ab']",
			containers, `["mirror:2","example.com/proxy@sha256:ab"]`},
		"images go in order of name": {"images: [{name: nginx, newName: alpha}]", "images: ['alpha:2']", containers, `["alpha:1.0","example.com/proxy:2"]`},
		"labels reach selectors":     {"commonLabels: {a: b}", "commonLabels: {c: 1.10}", "spec.selector.matchLabels", `{"a":"b","app":"web","c":"1.10"}`},
		"forced label":               {"commonLabels: {a: b}", "commonLabels: {a: c}, forceCommonLabels: true", "metadata.labels.a", `"c"`},
		"label without selector": {"", "commonLabels: {a: b}, labelWithoutSelector: true",
			"[metadata.labels.a,spec.template.metadata.labels,spec.selector.matchLabels]", `["b",{"app":"web"},{"app":"web"}]`},
		"label in templates": {"", "commonLabels: {a: b}, labelWithoutSelector: true, labelIncludeTemplates: true",
			"[spec.template.metadata.labels.a,spec.selector.matchLabels]", `["b",{"app":"web"}]`},
		"forced annotation": {"commonAnnotations: {a: b}", `commonAnnotations: {a: '"c"'}, forceCommonAnnotations: true`, "metadata.annotations", `{"a":"c"}`},
		"patches come last": {"patches: [{path: two.yaml}]", "patches: [{path: three.yaml}]", "spec.replicas", "3"},
		"a patch may rename": {"", `patches: [{target: {kind: Deployment}, options: {allowNameChange: true}, patch: "{kind: X, metadata: {name: new}}"}]`,
			"metadata.name", `"new"`},
		"components come last, once": {"components: [../parts/b]", "components: ['parts/*', parts/a]", "metadata.name", `"web-b-a"`},
		"missing component":          {"", "components: [parts/none, parts/a], ignoreMissingComponents: true", "metadata.name", `"web-a"`},
	} {
		t.Run(name, func(t *testing.T) {
			const replicas = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: "
			objects := chainOf("- kustomize: {path: app, "+c.stage+"}\n", files{
				"app/kustomization.yaml": "resources: [web.yaml]\n" + c.own, "app/web.yaml": deployment,
				"app/two.yaml": replicas + "2}}", "three.yaml": replicas + "3}}",
				"parts/a/kustomization.yaml": "kind: Component\nnameSuffix: -a", "parts/b/kustomization.yaml": "kind: Component\nnameSuffix: -b",
			}).Objects(t)
			chaintest.WantField(t, objects[0], c.field, c.want)
		})
	}
}

func TestOverlayBesideTheChartWithABaseAbove(t *testing.T) {
	c := chaintest.Case{Kinds: kinds, Files: files{
		"apps/web/chart/chain.yaml":           chaintest.Header + "stages: [{helm: {}}, {kustomize: {path: ../overlay}}]",
		"apps/web/chart/Chart.yaml":           "{apiVersion: v2, name: web, version: 1.0.0}",
		"apps/web/chart/templates/a.yaml":     configMap("chart"),
		"apps/web/overlay/kustomization.yaml": "namePrefix: p-\nresources: [../../base, /common/a.yaml, ../linked]",
		"apps/base/kustomization.yaml":        "resources: [a.yaml]",
		"apps/base/a.yaml":                    configMap("base"),
		"apps/web/linked":                     chaintest.Link("../../common/real"),
		"common/real/kustomization.yaml":      "resources: [../b.yaml]",
		"common/a.yaml":                       configMap("rooted"),
		"common/b.yaml":                       configMap("linked"),
	}}
	c.Request.Dir = "apps/web/chart"
	wantNames(t, c.Objects(t), "ConfigMap/p-base ConfigMap/p-chart ConfigMap/p-linked ConfigMap/p-rooted")
}

func TestEveryWayOfSavingGivesTheSameObjects(t *testing.T) {
	plain := files{
		"app/kustomization.yaml": "resources:\n- web.yaml\n- map.json\nconfigMapGenerator:\n- {name: settings, envs: [a.env]}\nconfigurations: [specs.yaml]\n" +
			"patches:\n- path: merge.yaml\n- {path: ops.json, target: {kind: Deployment}}\n",
		"app/web.yaml":   "---\n" + deployment + "---\n" + configMap("second") + "\n",
		"app/map.json":   "{\n\"apiVersion\": \"v1\", \"kind\": \"ConfigMap\",\n\"metadata\": {\"name\": \"json\"}}\n",
		"app/a.env":      "A=1\nB=é\n",
		"app/specs.yaml": "namePrefix:\n- path: spec/name\n",
		"app/merge.yaml": "apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: web\n  annotations:\n    text: |\n      a\n      b\nspec: {}\n",
		"app/ops.json":   "[\n{\"op\": \"add\", \"path\": \"/spec/paused\", \"value\": true}\n]\n",
	}
	want := alone(plain).Objects(t)
	for name, save := range map[string]func(string) string{
		"CRLF":             func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
		"BOM":              func(s string) string { return "\uFEFF" + s },
		"no final newline": func(s string) string { return strings.TrimSuffix(s, "\n") },
		"UTF-16": func(s string) string {
			encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(s, "\n", "\r\n"))
			return encoded
		},
	} {
		for _, spelling := range []string{"kustomization.yaml", "kustomization.yml", "Kustomization"} {
			t.Run(name+"/"+spelling, func(t *testing.T) {
				saved := files{}
				for file, content := range plain {
					saved[strings.Replace(file, "kustomization.yaml", spelling, 1)] = save(content)
				}
				wantSame(t, alone(saved).Objects(t), want)
			})
		}
	}
}

func TestGeneratedFileKeepsEveryByte(t *testing.T) {
	objects := alone(files{"app/kustomization.yaml": "configMapGenerator: [{name: a, files: [f]}]", "app/f": "\uFEFFa\r\n"}).Objects(t)
	if got := objects[0].Get("data.f").Str; got != "\uFEFFa\r\n" {
		t.Errorf("got %q", got)
	}
}

func TestLintWarnsOfPatchesThatMatchNothing(t *testing.T) {
	const patch = `patch: "[{op: add, path: /a, value: 1}]"`
	c := over(deployment, "\n    patches:\n    - {target: {kind: Deployment}, "+patch+"}\n    - {target: {kind: Deployment, name: wep}, "+patch+"}", files{
		"kustomization.yaml":      "resources: [base]",
		"base/kustomization.yaml": "patches: [{target: {kind: Deployment}, " + patch + "}]",
	})
	if outcome, err := c.Run(t); err != nil || len(outcome.Warnings) > 0 {
		t.Fatalf("without Lint: %v, %v", err, outcome.Warnings)
	}
	c.Request.Lint = true
	outcome, err := c.Run(t)
	if err != nil || len(outcome.Warnings) != 2 {
		t.Fatalf("with Lint: %v, %v", err, outcome.Warnings)
	}
	for i, want := range []string{
		"base/kustomization.yaml: patches[0]: the patch matches no object",
		"chain.yaml:8: stage 2 (kustomize): patches[1]: the patch matches no object: it is for Deployment/wep\nhint: did you mean \"web\"?",
	} {
		if got := outcome.Warnings[i].Error(); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
