package kustomize_test

import (
	"bytes"
	"fmt"
	"log"
	"strings"
	"testing"
)

func TestErrorsOfTheStage(t *testing.T) {
	for stage, want := range map[string][]string{
		"{patchs: []}":  {"patchs", `did you mean "patches"`},
		"{version: v1}": {`unknown kustomize version "v1"`, "known: v5.8.3, v5.8.1"},
		"{images: [nginx], replicas: [{name: a, count: x}]}": {`image "nginx" says nothing`, `count "x" is not a whole number`},
		"{patches: [{}]}":                                     {"either patch or path"},
		"{patches: [{path: strem.yaml}]}":                     {`patch "strem.yaml" does not exist`, `did you mean "stream.yaml"`},
		"{components: [none]}":                                {`component "none" does not exist`},
		"{commonLabels: {a: b}, labelIncludeTemplates: true}": {"needs labelWithoutSelector"},
		"{path: ap}":                                          {`folder "ap" does not exist`, `did you mean "app"`},
		"{path: .}":                                           {`folder "." has no kustomization.yaml`},
		"{path: app/kustomization.yaml}":                      {"name the folder"},
		"{path: ..}":                                          {"outside the repository"},
		"{path: app, commonLabels: {a: c}}":                   {`sets "a" already`, "forceCommonLabels"},
		"{path: app, commonAnnotations: {a: c}}":              {`sets "a" already`, "forceCommonAnnotations"},
		"{replicas: [{name: none, count: 1}]}":                {"replicas: resource with name none does not match"},
	} {
		t.Run(stage, func(t *testing.T) {
			over(deployment, stage, files{"app/kustomization.yaml": "commonLabels: {a: b}\ncommonAnnotations: {a: b}"}).Fails(t, want...)
		})
	}
}

func TestOverlayIsNeverSkippedInSilence(t *testing.T) {
	over(deployment, "{}", files{"Kustomization.yaml": "namePrefix: a-"}).Fails(t, "does not read Kustomization.yaml", "rename it")
	over(deployment, "{}", files{"kustomization.yaml": "", "kustomization.yml": ""}).Fails(t, "several kustomizations")
	chainOf("- kustomize: {}\n- manifests: {}\n", files{"a.yaml": deployment}).Fails(t, "there is no kustomization.yaml")
}

func TestErrorsOfAKustomization(t *testing.T) {
	for text, want := range map[string][]string{
		"":                                {"app/kustomization.yaml is empty"},
		"resources: []\npatchs: []":       {`app/kustomization.yaml: line 2: unknown key "patchs"`, `did you mean "patches"`},
		"images: [{name: a, newTag: 1}]":  {"images.newTag cannot be of type number", "quote"},
		"resources: [a\n":                 {"app/kustomization.yaml: line", "invalid YAML"},
		"kind: Deployment":                {"kind should be Kustomization or Component"},
		"resources: [wep.yaml]":           {`resources[0]: "wep.yaml" does not exist`, `did you mean "web.yaml"`},
		"resources: [web.yaml, web.yaml]": {"resources[1]: there are two of Deployment/web"},
		"resources: [broken.yaml]":        {"broken.yaml: line 4: invalid YAML"},
		"resources: [nameless.yaml]":      {"a Job has no metadata.name"},
		"resources: [twice.yaml]":         {`ConfigMap/a: the key "a" is given twice`},
		"resources: [numeric.yaml]":       {"ConfigMap/a: a key is not a string"},
		"resources: [web.yaml]\npatches: [{target: {name: web}, patch: '[{op: remove, path: /a}]'}]": {"patches[0]: Deployment/web: ", "/a"},
		"resources: [.]":                                    {"cycle"},
		"resources: [../plain]":                             {"not a folder with a kustomization.yaml"},
		"resources: [../part]":                              {"part/kustomization.yaml is a Component, but is used as a Kustomization"},
		"components: [../part]":                             {`part/kustomization.yaml: resources[0]: "gone.yaml" does not exist`},
		"configMapGenerator: [{name: a, envs: [long.env]}]": {"long.env: line 2 is longer than 64 KiB"},
		"configMapGenerator: [{name: a, behavior: merge}]":  {"there is no ConfigMap/a to merge"},
		"resources: [web.yaml]\nopenapi: {path: broken.yaml}\npatches: [{path: web.yaml}]":                                                                           {"invalid schema file"},
		"resources: [web.yaml]\nvalidators: ['{apiVersion: builtin, kind: PrefixTransformer, metadata: {name: a}, prefix: a, fieldSpecs: [{path: metadata/name}]}']": {"must not change"},
	} {
		t.Run(text, func(t *testing.T) {
			alone(files{
				"app/kustomization.yaml": text, "app/web.yaml": deployment, "plain/a.yaml": "",
				"app/broken.yaml":         configMap("a") + "\n---\nkind: A\n\tb: c\n",
				"app/nameless.yaml":       "{apiVersion: batch/v1, kind: Job, metadata: {generateName: a}}",
				"app/twice.yaml":          "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {a: b, a: c}}",
				"app/numeric.yaml":        "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {80: b}}",
				"app/long.env":            "A=1\nB=" + strings.Repeat("x", 70_000) + "\nC=3\n",
				"part/kustomization.yaml": "kind: Component\nresources: [gone.yaml]",
			}).Fails(t, want...)
		})
	}
}

func TestErrorsAndLogsHoldNoValue(t *testing.T) {
	var logged bytes.Buffer
	defer log.SetOutput(log.Writer())
	log.SetOutput(&logged)
	renaming := func(name string) string {
		return "resources: [../app/file.yaml]\npatches: [{target: {name: a}, options: {allowNameChange: true}, patch: '{kind: X, metadata: {name: " + name + "}}'}]"
	}
	// The engine masks the values of Secrets, so a ConfigMap shows what reaches it.
	for _, kind := range []string{"Secret", "ConfigMap"} {
		holder := func(metadata, more string) string {
			return fmt.Sprintf("{apiVersion: v1, kind: %s, metadata: {%s}, data: {key: hunter2%s}}", kind, metadata, more)
		}
		generator := strings.ToLower(kind[:1]) + kind[1:] + "Generator: "
		const ambiguous = "resources: [../one, ../two, pod.yaml]"
		for name, c := range map[string]struct{ kustomization, file string }{
			"namespace clash":  {"namespace: x", documents(holder("name: a, namespace: one", ""), holder("name: a, namespace: two", ""))},
			"no name":          {"", holder("annotations: {a: hunter2}", "")},
			"repeated key":     {"patches: [{target: {name: a}, patch: '[{op: add, path: /b, value: 1}]'}]", holder("name: a", ", key: hunter2")},
			"alias":            {"", holder("name: a", ", other: *hunter2")},
			"tag":              {"", holder("name: a", ", other: !!int hunter2")},
			"separator":        {"", holder("name: a", "") + "\n--- hunter2\n"},
			"scalar for a map": {"commonLabels: {a: b}", holder("name: a, labels: hunter2", "")},
			"merge of kinds":   {"patches: [{target: {name: a}, patch: '{kind: X, metadata: {name: a}, data: [hunter2]}'}]", holder("name: a", "")},
			"broken patch":     {"patches: [{patch: 'data: {key: hunter2}'}]", holder("name: a", "")},
			"broken old patch": {"patchesStrategicMerge: ['data: {key: hunter2}']", holder("name: a", "")},
			"failed test":      {"patches: [{target: {name: a}, patch: '[{op: test, path: /data/key, value: hunter22}]'}]", holder("name: a", "")},
			"replacement":      {"replacements: [{source: {name: a, fieldPath: data.key, options: {delimiter: ',', index: 4}}, targets: [{select: {name: a}}]}]", holder("name: a", "")},
			"literal":          {generator + "[{name: b, literals: [hunter2]}]", ""},
			"env file":         {generator + "[{name: b, envs: [file.yaml]}]", "A=hunter2\xff"},
			"inline plugin":    {"generators: ['{kind: A, literals: [a=hunter2]']", ""},
			"fatal merge":      {generator + "[{name: a, behavior: merge}]", holder("name: a", `, "": hunter2`)},
			"ambiguous name":   {ambiguous, holder("name: a", "")},
			"fatal ambiguity":  {ambiguous, holder("name: a", ", 80: x")},
		} {
			t.Run(kind+"/"+name, func(t *testing.T) {
				if c.kustomization != ambiguous && !strings.Contains(c.kustomization, "envs") {
					c.kustomization += "\nresources: [file.yaml]"
				}
				message := alone(files{
					"app/kustomization.yaml": c.kustomization, "app/file.yaml": c.file,
					"one/kustomization.yaml": renaming("one"),
					"two/kustomization.yaml": renaming("two"),
					"app/pod.yaml":           "{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {volumes: [{secret: {secretName: a}, configMap: {name: a}}]}}",
				}).Fails(t, "stage 1 (kustomize)")
				t.Log(message)
				if strings.Contains(message+logged.String(), "hunter2") {
					t.Errorf("the value shows:\n%s\n%s", message, &logged)
				}
			})
		}
	}
}

func TestAliasBlowUpIsRefused(t *testing.T) {
	bomb := "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, a0: &a0 [x, x]"
	for i := 1; i < 40; i++ {
		bomb += fmt.Sprintf(", a%d: &a%d [*a%d, *a%d]", i, i, i-1, i-1)
	}
	bomb += "}"
	for _, text := range []string{
		bomb, "resources: [bomb.yaml]", "resources: [list.yaml]", "patches: [{path: bomb.yaml}]", "patches: [{patch: '" + bomb + "'}]",
		"patchesStrategicMerge: ['" + bomb + "']", "transformers: ['" + bomb + "']", "generators: [bomb.yaml]",
		"configurations: [bomb.yaml]", "replacements: [{path: bomb.yaml}]", "openapi: {path: bomb.yaml}",
		"helmCharts: [{name: c, valuesFile: bomb.yaml, valuesInline: {a: b}}]",
	} {
		t.Run(text[:min(len(text), 30)], func(t *testing.T) {
			alone(files{
				"app/kustomization.yaml": text, "app/bomb.yaml": bomb, "app/list.yaml": "{apiVersion: v1, kind: List, items: [" + bomb + "]}",
				"app/charts/c/Chart.yaml": "{apiVersion: v2, name: c, version: 1.0.0}",
			}).Fails(t, "aliases expand past the limit")
		})
	}
	alone(files{"app/kustomization.yaml": "resources: [a.yaml]", "app/a.yaml": "&a {kind: A, self: *a}"}).Fails(t, "inside its own anchor")
}
