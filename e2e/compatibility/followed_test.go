package compatibility

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"argocd-chain/e2e/harness"
)

const statefulSet = "{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: a}, spec: {volumeClaimTemplates: [{metadata: {name: data}}]}}"

const admissionPolicy = "{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: p}}\n---\n" +
	"{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: b}, spec: {policyName: p}}"

// withValues is a chart that shows which of each two values files came later.
func withValues(valueFiles string) sample {
	names := []string{"a", "b", "env/z", "env/a", "env/a-b", "env/a/y", "env/a-b/y", "env/inner/c", "env/inner/deep/b", "shared/s"}
	files := harness.Files{"app/link.yaml": harness.Link("a.yaml"), "app/env/linked": harness.Link("../shared"), "app/env/l.yaml": harness.Link("../b.yaml")}
	for i, name := range names {
		for j := range names {
			files["app/"+name+".yaml"] += fmt.Sprintf("of %d and %d: %s\n", min(i, j), max(i, j), name)
		}
	}
	return chart(".Values").with("valueFiles: ["+valueFiles+"]", files)
}

// followed are apps that the releases render differently, and the plugin as each of them does.
func followed() map[string]sample {
	inflated := func(top, entry string) sample {
		return sample{tool: "kustomize", files: chartIn("base/charts/web/", "web", "1.0.0", ".Release.Namespace")}.with("", harness.Files{
			"base/kustomization.yaml": "helmCharts: [{name: web, " + entry + "}]",
			"app/kustomization.yaml":  "resources: [../base]\n" + top,
		})
	}
	beside := sample{tool: "kustomize", files: chartIn("app/charts/web/", "web", "1.0.0", ".Release.Namespace")}
	schema := func(text string) harness.Files { return harness.Files{"app/values.schema.json": text} }
	return map[string]sample{
		"namespace beside helmCharts":  beside.with("", harness.Files{"app/kustomization.yaml": "namespace: prod\nhelmCharts: [{name: web}]"}),
		"namespace of the Application": beside.with("namespace: prod", harness.Files{"app/kustomization.yaml": "helmCharts: [{name: web}]"}),
		"namespace above helmCharts":   inflated("namespace: prod", ""),
		"namespace over a chart's own": inflated("namespace: prod", "namespace: own"),

		"kustomize's version":               kustomization("buildMetadata: [managedByLabel]", statefulSet),
		"labels for volume claim templates": kustomization("labels: [{pairs: {a: b}, includeTemplates: true}]", statefulSet),
		"an image in a CronJob's volume": kustomization("images: [{name: a, newTag: new}]",
			"{apiVersion: batch/v1, kind: CronJob, metadata: {name: a}, spec: {jobTemplate: {spec: {template: {spec: {volumes: [{image: {reference: 'a:old'}}]}}}}}}"),
		"a merge into stringData": kustomization("secretGenerator: [{name: a, behavior: merge, literals: [added=a]}]",
			"{apiVersion: v1, kind: Secret, metadata: {name: a}, stringData: {own: b}}"),
		"a namespace for admission policies": kustomization("namespace: shop\nnamePrefix: new-", admissionPolicy),
		"a target's namespace for admission policies": kustomization(
			`patches: [{target: {namespace: default}, patch: '[{"op": "add", "path": "/patched", "value": true}]'}]`, admissionPolicy),
		"one admission policy in two namespaces": kustomization("", admissionPolicy).with("", harness.Files{
			"app/kustomization.yaml": "resources: [x, z]", "app/x/kustomization.yaml": "namespace: x\nresources: [../base]",
			"app/z/kustomization.yaml": "namespace: z\nresources: [../base]", "app/base/kustomization.yaml": "resources: [a.yaml]", "app/base/a.yaml": admissionPolicy,
		}),
		"two dots in a base's name": kustomization("", "").with("", harness.Files{
			"app/kustomization.yaml": "resources: [../a..b]", "a..b/kustomization.yaml": "configMapGenerator: [{name: a}]",
		}),

		"a values file that is listed twice": withValues("a.yaml, b.yaml, ./a.yaml"),
		"a link to a listed values file":     withValues("a.yaml, b.yaml, link.yaml"),

		"Helm's version":           chart(".Capabilities.HelmVersion.Version"),
		"Helm's Kubernetes client": chart(`regexFind "kube_client_version[^,}]*" (toJson .Capabilities.HelmVersion)`),
		"Kubernetes's version":     chart(".Capabilities.KubeVersion"),
		"built-in APIs":            chart(".Capabilities.APIVersions"),
		"numbers in TOML":          chart("toToml .Values").with("valuesObject: {max_bytes: 10485760, ratio: 0.00001, 1e-05: [1000000, '1e+06']}"),
		"space before a separator": chart("1").with("", harness.Files{
			"app/templates/v.yaml": head + "v: |+\n  a  \n\n---\n---\n{apiVersion: v1, kind: Pod, metadata: {name: b}}\n---\n" +
				strings.Replace(head, "ConfigMap", "Secret", 1) + "v: |+\n  c  \n\n",
		}),
		"a null below an empty default": chart(".Values").with("valueFiles: [mine.yaml]", harness.Files{
			"app/values.yaml": "{processors: {}, unset: null}", "app/mine.yaml": "processors:\n  batch:\n",
		}),
		"nulls for subcharts": chart(".Values").with("valuesObject: {db: {a: null, b: null, new: null, leaf: {d: null}}, global: {g: null}}",
			chartIn("app/charts/db/", "db", "1.0.0", ".Values"), chartIn("app/charts/db/charts/leaf/", "leaf", "1.0.0", ".Values"),
			dependsOn("app/", "web", "{name: db, version: 1.0.0}"), harness.Files{
				"app/values.yaml":                       "{db: {b: parent, c: null}, global: {g: parent, deep: {x: {a: 1}}}}",
				"app/charts/db/values.yaml":             "{a: own, b: own, c: own, leaf: {e: null}, global: {g: own, deep: {x: {b: 1}}}}",
				"app/charts/db/charts/leaf/values.yaml": "{d: own, e: own}",
			}),

		"a schema with a list under items": chart("1").with("valuesObject: {a: [1]}", schema(`{"properties": {"a": {"items": [{"type": "integer"}]}}}`)),
		"a schema with a format":           chart("1").with("valuesObject: {a: x}", schema(`{"properties": {"a": {"format": "email"}}}`)),
		"a schema with a rule beside $ref": chart("1").with("valuesObject: {a: 1}",
			schema(`{"$id": "https://example.com/s", "definitions": {"any": {}}, "properties": {"a": {"$ref": "#/definitions/any", "type": "string"}}}`)),
	}
}

func TestPluginFollowsTheRelease(t *testing.T) {
	t.Parallel()
	results := map[string][]string{}
	harness.EachRelease(t, harness.Options{}, func(t *testing.T, _ harness.Argo, argo *harness.Install) {
		for name, s := range followed() {
			t.Run(name, func(t *testing.T) {
				native, ours := s.render(t, argo)
				wantAlike(t, native, ours)
				result, _, _ := strings.Cut(native.String(), ": ") // less an error's text
				results[name] = append(results[name], result)
			})
		}
	})
	for name, each := range results {
		if len(each) == len(harness.Releases) && len(slices.Compact(each)) == 1 {
			t.Errorf("%s: every release gives the same, so the sample shows nothing", name)
		}
	}
}

func TestGlobsOfValuesFilesAreThoseOfArgoCD(t *testing.T) {
	t.Parallel()
	argo := harness.Start(t, harness.Options{Argo: harness.Argo35})
	for _, valueFiles := range []string{
		`env/*.yaml`, `env/**/*.yaml`, `env/*/*.yaml`, `env/*/**/*.yaml`, `"env/{z,a}.y*"`, `"env/{inner,a}/**/*.yaml"`, `"/app/**/[a-c].yaml"`,
		`env/**/*.yaml, env/a.yaml`, `env/z.yaml, env/*.yaml`, `env/inner/*.yaml, env/**/*.yaml`, `env/l.yaml, env/*.yaml, a.yaml`, `link.yaml, "?.yaml"`,
		`"env/{a.yaml,inner}/*.yaml"`, `"env/{a.yaml,inner}/**/*.yaml"`, `"env/{a.yaml,inner/deep}/**/*"`,
	} {
		t.Run(valueFiles, func(t *testing.T) {
			native, ours := withValues(valueFiles).render(t, argo)
			if wantAlike(t, native, ours); native.err != nil {
				t.Error(native.err)
			}
		})
	}
}
