package kustomize_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"
)

const workload = deployment + `---
apiVersion: v1
kind: Service
metadata: {name: web, annotations: {port: 80, empty: }}
spec: {selector: {app: web}, ports: [{port: 80, targetPort: "http"}]}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: web, annotations: {}}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: web}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: web}
subjects: [{kind: ServiceAccount, name: web}, {kind: ServiceAccount, name: web, namespace: default}, {kind: ServiceAccount, name: default}]
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: web}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: first}}
---
{apiVersion: example.com/v1, kind: Namespace, metadata: {name: other}}
---
apiVersion: example.com/v1
kind: Widget
metadata: {name: one}
spec: {secret: {name: login}, parts: [{name: a, size: 1}, {name: b, size: 2}], selector: {}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: local, annotations: {config.kubernetes.io/local-config: "true"}}, data: {a: b}}
`

const crd = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  versions: [{name: v1, served: true, schema: {openAPIV3Schema: {type: object, description: $(SERVICE)}}}]
`

// fields are parts of a kustomization that work in any mix. Each has its own key.
var fields = []string{
	"namespace: shop",
	"namePrefix: p-",
	"nameSuffix: -s",
	"commonLabels: {team: a, 'yes': 'no'}",
	"labels: [{pairs: {tier: '1'}, includeTemplates: true}, {pairs: {x: z}, fields: [{kind: Widget, path: spec/selector, create: true}]}]",
	"commonAnnotations: {note: \"two\\nlines\", num: '1.10'}",
	"images: [{name: nginx, newTag: '1.10'}, {name: example.com/proxy, newName: other, digest: 'sha256:abc'}]",
	"replicas: [{name: web, count: 3}]",
	"patches: [{path: ../parts/merge.yaml}, {path: ../parts/ops.json, target: {kind: Widget}}, {target: {labelSelector: app=web}, patch: '{kind: X, metadata: {name: x, labels: {hit: ok}}}'}]",
	"patchesStrategicMerge: [../parts/merge.yaml, '{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{port: 80, targetPort: 8080}]}}']",
	"patchesJson6902: [{target: {kind: Deployment, name: web}, patch: '- {op: add, path: /spec/minReadySeconds, value: 10000000}'}]",
	"replacements: [{source: {kind: Service, fieldPath: metadata.name}, targets: [{select: {kind: Widget}, fieldPaths: [spec.host], options: {create: true}}]}]",
	"configurations: [../parts/specs.yaml]",
	"crds: [../parts/definitions.json]",
	"components: [../component]",
	"transformers: [../parts/transformers.yaml, '{apiVersion: builtin, kind: AnnotationsTransformer, metadata: {name: a}, annotations: {i: j}, fieldSpecs: [{path: metadata/annotations, create: true}]}']",
	"configMapGenerator: [{name: settings, behavior: merge, literals: [more=1]}]",
	"generatorOptions: {labels: {made: here}}",
}

// topFields count only in the top kustomization, or cannot be repeated.
var topFields = []string{
	"buildMetadata: [originAnnotations, transformerAnnotations]",
	"sortOptions: {order: fifo}",
	"sortOptions: {order: legacy, legacySortOptions: {orderFirst: [Widget], orderLast: [Service]}}",
	"vars: [{name: SERVICE, objref: {apiVersion: v1, kind: Service, name: web}}]",
	"generators: [../parts/generators.yaml]",
	"validators: ['{apiVersion: builtin, kind: LabelTransformer, metadata: {name: v}, labels: {a: b}, fieldSpecs: [{path: absent}]}']",
	"openapi: {path: ../parts/schema.json}",
}

const widgetSchema = `{"definitions": {"Widget": {"type": "object",
  "x-kubernetes-group-version-kind": [{"group": "example.com", "version": "v1", "kind": "Widget"}],
  "properties": {"spec": {"type": "object", "properties": {"parts": {"type": "array", "items": {"type": "object"},
    "x-kubernetes-patch-merge-key": "name", "x-kubernetes-patch-strategy": "merge"}}}}}}}`

var shared = files{
	"base/kustomization.yaml": `resources: [workload.yaml, crd.yaml]
configMapGenerator: [{name: settings, envs: [settings.env], files: [key=settings.env]}]
secretGenerator: [{name: login, literals: ['password="x"']}]`,
	"base/workload.yaml":           workload,
	"base/crd.yaml":                crd,
	"base/settings.env":            "A=1\n# note\nB=two words\n",
	"component/kustomization.yaml": "kind: Component\nnameSuffix: -c\ncommonAnnotations: {component: used}",
	"parts/merge.yaml": documents(
		"{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {template: {spec: {containers: [{name: proxy, $patch: delete}, {name: web, tty: true}]}}}}",
		"{apiVersion: example.com/v1, kind: Widget, metadata: {name: one}, spec: {parts: [{name: b, size: 3}]}}"),
	"parts/ops.json":    `[{"op": "add", "path": "/spec/big", "value": 12345678901}]`,
	"parts/schema.json": widgetSchema,
	"parts/specs.yaml": `nameReference: [{kind: Secret, fieldSpecs: [{kind: Widget, path: spec/secret/name}]}]
varReference: [{kind: CustomResourceDefinition, path: spec/versions/schema/openAPIV3Schema/description}]
commonAnnotations: [{kind: CustomResourceDefinition, path: spec/versions/notes, create: true}]`,
	"parts/definitions.json": `{"example.Widget": {"Schema": {"properties": {"apiVersion": {}, "kind": {}, "metadata": {}, "spec": {"$ref": "example.Spec"}}}},
"example.Spec": {"Schema": {"properties": {"selector": {"x-kubernetes-label-selector": ""},
  "secret": {"x-kubernetes-object-ref-api-version": "v1", "x-kubernetes-object-ref-kind": "Secret"}}}}}`,
	"parts/generators.yaml": documents(
		"{apiVersion: builtin, kind: ConfigMapGenerator, metadata: {name: extra}, literals: [a=b]}",
		"{apiVersion: builtin, kind: SecretGenerator, metadata: {name: tls, namespace: x}, type: kubernetes.io/tls, literals: [a=b]}"),
	"parts/transformers.yaml": documents(
		"{apiVersion: builtin, kind: NamespaceTransformer, metadata: {name: ns, namespace: late}, unsetOnly: true, setRoleBindingSubjects: allServiceAccounts}",
		"{apiVersion: builtin, kind: PrefixSuffixTransformer, metadata: {name: both}, prefix: a-, suffix: -z, fieldSpecs: [{kind: Role, path: metadata/name}]}",
		"{apiVersion: builtin, kind: PatchTransformer, metadata: {name: p}, target: {kind: CustomResourceDefinition}, patch: '[{\"op\": \"add\", \"path\": \"/spec/versions/0/storage\", \"value\": true}]'}"),
}

func equalsKrusty(t *testing.T, repository files) {
	t.Helper()
	maps.Insert(repository, maps.All(shared))
	want, err := byKrusty(inMemory(t, repository), "/app")
	if err != nil {
		t.Fatalf("krusty: %v", err)
	}
	wantSame(t, alone(repository).Objects(t), want)
}

func TestEachFieldEqualsKrusty(t *testing.T) {
	for _, field := range append(topFields, fields...) {
		t.Run(field[:strings.Index(field, ":")], func(t *testing.T) {
			equalsKrusty(t, files{"app/kustomization.yaml": "resources: [../base]\n" + field})
		})
	}
}

func someFields(random *rand.Rand) string {
	var chosen string
	for _, field := range fields {
		if random.IntN(4) == 0 {
			chosen += field + "\n"
		}
	}
	return chosen
}

func TestLayersOfFieldsEqualKrusty(t *testing.T) {
	for seed := range uint64(16) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			equalsKrusty(t, files{
				"middle/kustomization.yaml": "resources: [../base]\n" + someFields(random),
				"app/kustomization.yaml":    "resources: [../middle]\n" + someFields(random) + topFields[random.IntN(len(topFields))],
			})
		})
	}
}

// The stream takes shortcuts that files do not, such as leaving a CRD's versions unparsed.
func TestStreamEqualsTheSameObjectsInAFile(t *testing.T) {
	stream := documents(deployment, crd, configMap("settings"),
		"{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{port: 80, targetPort: http}]}}",
		"{apiVersion: example.com/v1, kind: Widget, metadata: {name: one}, spec: {parts: [], selector: {}}}")
	reaching := []string{
		"patches: [{patch: '{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.example.com, labels: {a: b}}}'}]",
		"patches: [{target: {kind: CustomResourceDefinition}, patch: '{kind: X, metadata: {name: x}, spec: {versions: [{name: v2}]}}'}]",
		"replacements: [{source: {kind: CustomResourceDefinition, fieldPath: spec.versions.0.name}, targets: [{select: {kind: ConfigMap}, fieldPaths: [data.a]}]}]",
		"labels: [{pairs: {a: b}, fields: [{kind: CustomResourceDefinition, path: spec/versions/labels, create: true}]}]",
		"configurations: [../parts/specs.yaml]\ncommonAnnotations: {a: b}",
		"configurations: [../parts/specs.yaml]\n" + topFields[3],
	}
	for _, field := range append(reaching, fields...) {
		t.Run(field[:strings.Index(field, ":")], func(t *testing.T) {
			repository := files{"app/kustomization.yaml": "resources: [../stream.yaml]\n" + field, "stream.yaml": stream}
			maps.Insert(repository, maps.All(shared))
			want, err := byKrusty(inMemory(t, repository), "/app")
			if err != nil {
				t.Fatalf("krusty: %v", err)
			}
			repository["app/kustomization.yaml"] = field
			wantSame(t, over(stream, "{path: app}", repository).Objects(t), want)
		})
	}
}

func TestOddYAMLInFilesEqualsKrusty(t *testing.T) {
	const head = "apiVersion: example.com/v1\nkind: Odd\nmetadata: {name: odd}\n"
	for name, text := range map[string]string{
		"scalars": head + "spec: [yes, on, 0644, 0o17, 0x1f, 1_000, 1e3, 1.0, .5, 2024-01-02, 9007199254740993, 1e30, 1:30, ~, !!str 1]",
		"blocks":  head + "a: >\n  one\n    two\n  three\nb: |2\n    indented\nc: {d: }\n",
		"merges":  head + "a: &a {x: 1, z: 2}\nb: {<<: *a, z: 3}\nc: *a\n",
		"lists": documents("{apiVersion: v1, kind: ConfigMapList, items: null}",
			"{apiVersion: v1, kind: ConfigMapList, items: [&one "+configMap("one")+", {<<: *one, metadata: {name: two}}]}"),
		"comments": "# only\n--- # note\n" + head + "text: |\n  a\n  ---\n  b\n",
	} {
		t.Run(name, func(t *testing.T) {
			equalsKrusty(t, files{"app/kustomization.yaml": "resources: [odd.yaml]\nnamespace: seen", "app/odd.yaml": text})
		})
	}
}

func TestCustomSchemaEndsWithItsBuild(t *testing.T) {
	patched := func(top, middle string) files {
		repository := files{
			"middle/kustomization.yaml": "resources: [../base]\n" + middle,
			"app/kustomization.yaml":    "resources: [../middle]\npatches: [{path: ../parts/merge.yaml}]\n" + top,
		}
		maps.Insert(repository, maps.All(shared))
		return repository
	}
	const custom = "openapi: {path: ../parts/schema.json}"
	builds := []files{patched("", ""), patched(custom, ""), patched("", custom)}
	var want [][]string
	for _, repository := range builds {
		objects, err := byKrusty(inMemory(t, repository), "/app")
		if err != nil {
			t.Fatal(err)
		}
		want = append(want, jsonOf(objects))
	}
	if fmt.Sprint(want[0]) == fmt.Sprint(want[1]) {
		t.Fatal("the schema makes no difference")
	}
	// Side by side, and so in any order.
	t.Run("builds", func(t *testing.T) {
		for _, i := range []int{0, 1, 0, 2, 0} {
			t.Run(fmt.Sprint(i), func(t *testing.T) {
				t.Parallel()
				if got := jsonOf(alone(builds[i]).Objects(t)); fmt.Sprint(got) != fmt.Sprint(want[i]) {
					t.Errorf("got %s\nwant %s", got, want[i])
				}
			})
		}
	})
}
