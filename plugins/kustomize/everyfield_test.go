package kustomize_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"argocd-chain/internal/policy"

	"sigs.k8s.io/kustomize/api/types"
	k8syaml "sigs.k8s.io/yaml"
)

// The build loop is ours, so a field that a new kustomize adds would decode and then be ignored. This test finds
// every field by reflection, changes it in a sample, and wants the result to change with it, as kustomize's does.

// samples has a kustomization for each top-level field that holds further fields.
var samples = map[string]string{
	"metadata":                    "metadata: {}",
	"labels":                      "labels: [{pairs: {a: b}, fields: [{kind: Deployment, path: spec/made, create: true}]}]",
	"patches":                     "patches: [{target: {name: web}, options: {}, patch: '{kind: Other, metadata: {name: other}, hit: 1}'}]",
	"patchesJson6902":             "patchesJson6902: [{target: {name: web}, options: {}, patch: '- {op: add, path: /hit, value: 1}'}]",
	"images":                      "images: [{name: nginx, newName: mirror}]",
	"imageTags":                   "imageTags: [{name: nginx, newName: mirror}]",
	"replicas":                    "replicas: [{name: web, count: 2}]",
	"vars":                        "vars: [{name: SERVICE, objref: {version: v1, kind: ConfigMap, name: a}, fieldref: {}}]",
	"sortOptions":                 "sortOptions: {order: legacy, legacySortOptions: {}}",
	"configMapGenerator":          "configMapGenerator: [{name: made, options: {}}]",
	"secretGenerator":             "secretGenerator: [{name: made, options: {}}]",
	"generatorOptions":            "generatorOptions: {}\nsecretGenerator: [{name: made}]",
	"helmGlobals":                 "helmGlobals: {}\nhelmCharts: [{name: web}]",
	"helmCharts":                  "helmCharts: [{name: web}]",
	"helmChartInflationGenerator": "helmChartInflationGenerator: [{chartName: web}]",
	"replacements": `replacements: [{source: {kind: Deployment, fieldPath: spec.template.spec.containers.0.image, options: {delimiter: ":"}},
  targets: [{select: {name: a|b}, reject: [{name: b}], fieldPaths: [data.a], options: {delimiter: "-"}}]}]`,
}

// ownSamples is for the fields that need something else of a sample to show.
var ownSamples = map[string]string{
	"labels.includeVolumeClaimTemplates":             "labels: [{pairs: {a: b}}]\ncomponents: [../claims]",
	"replacements.targets.options.create":            strings.Replace(samples["replacements"], "data.a", "data.absent", 1),
	"replacements.targets.reject.labelSelector":      strings.Replace(samples["replacements"], "reject: [{name: b}]", "reject: [{labelSelector: '!a'}]", 1),
	"replacements.targets.reject.annotationSelector": strings.Replace(samples["replacements"], "reject: [{name: b}]", "reject: [{annotationSelector: '!a'}]", 1),
	"helmCharts.version":                             "helmCharts: [{name: web, repo: 'https://charts.example.com'}]",
	"helmCharts.repo":                                "helmCharts: [{name: web, version: 1.0.0}]",
	"helmCharts.apiVersions":                         "helmCharts: [{name: web, apiVersions: [example.com/v1]}]",
	"helmChartInflationGenerator.chartVersion":       "helmChartInflationGenerator: [{chartName: web, chartRepoUrl: 'https://charts.example.com'}]",
	"helmChartInflationGenerator.chartRepoUrl":       "helmChartInflationGenerator: [{chartName: web, chartVersion: 1.0.0}]",
}

const ignoredByKustomize = "kustomize ignores it too"

// withoutEffect says why a field changes nothing here.
var withoutEffect = map[string]string{
	"metadata.name":                                ignoredByKustomize,
	"metadata.namespace":                           ignoredByKustomize,
	"metadata.labels":                              ignoredByKustomize,
	"metadata.annotations":                         ignoredByKustomize,
	"patchesJson6902.options.allowNameChange":      ignoredByKustomize,
	"patchesJson6902.options.allowKindChange":      ignoredByKustomize,
	"replacements.source.options.encoding":         ignoredByKustomize,
	"replacements.source.options.create":           ignoredByKustomize,
	"replacements.targets.options.encoding":        ignoredByKustomize,
	"helmChartInflationGenerator.chartRepoName":    ignoredByKustomize,
	"helmChartInflationGenerator.helmBin":          ignoredByKustomize,
	"helmChartInflationGenerator.releaseNamespace": ignoredByKustomize,
	"helmChartInflationGenerator.extraArgs":        ignoredByKustomize,
	"helmChartInflationGenerator.helmHome":         "no Helm program runs",
	"helmGlobals.configHome":                       "no Helm program runs",
	"helmCharts.debug":                             "no Helm program runs",
	"helmCharts.devel":                             "it needs a server: see TestDevelAllowsAPrerelease",
}

// changedValues is for the fields to which the word "other" means nothing.
var changedValues = map[string]string{
	"openapi":                                  `{"version": "other"}`,
	"configMapGenerator.behavior":              `"merge"`,
	"secretGenerator.behavior":                 `"merge"`,
	"replacements.targets.options.delimiter":   `"b"`,
	"buildMetadata":                            `["originAnnotations"]`,
	"sortOptions.legacySortOptions.orderFirst": `["ConfigMap"]`,
	"sortOptions.legacySortOptions.orderLast":  `["Deployment"]`,
	"helmCharts.valuesInline":                  `{"a": "other"}`,
	"helmChartInflationGenerator.valuesLocal":  `{"a": "other"}`,
}

// leavesOf maps the path of each field that holds no further fields to its type.
func leavesOf(t reflect.Type, path string, into map[string]reflect.Type) {
	inner := t
	for inner.Kind() == reflect.Pointer || inner.Kind() == reflect.Slice {
		inner = inner.Elem()
	}
	if inner.Kind() != reflect.Struct {
		into[strings.TrimPrefix(path, ".")] = t
		return
	}
	for field := range inner.Fields() {
		switch key, _, _ := strings.Cut(field.Tag.Get("json"), ","); {
		case key != "":
			leavesOf(field.Type, path+"."+key, into)
		case field.Anonymous:
			leavesOf(field.Type, path, into)
		case field.IsExported():
			leavesOf(field.Type, path+"."+field.Name, into)
		}
	}
}

// change gives a field of a decoded sample another value. Of a list, it takes the first entry.
func change(t *testing.T, sample any, path string, leaf reflect.Type) {
	keys := strings.Split(path, ".")
	for _, key := range keys[:len(keys)-1] {
		sample = sample.(map[string]any)[key]
		if list, isList := sample.([]any); isList {
			sample = list[0]
		}
		if sample == nil {
			t.Fatalf("the sample needs %s", key)
		}
	}
	fields, key := sample.(map[string]any), keys[len(keys)-1]
	switch kind := leaf.Kind(); {
	case changedValues[path] != "":
		fields[key] = json.RawMessage(changedValues[path])
	case kind == reflect.Bool:
		fields[key] = fields[key] != true
	case kind == reflect.Int || kind == reflect.Int64:
		fields[key] = 1
	case kind == reflect.Slice:
		fields[key] = []string{"other"}
	case kind == reflect.Map:
		fields[key] = map[string]string{"other": "other"}
	default:
		fields[key] = "other"
	}
}

func TestNoFieldOfAKustomizationIsIgnored(t *testing.T) {
	leaves := map[string]reflect.Type{}
	leavesOf(reflect.TypeFor[types.Kustomization](), "", leaves)
	for _, listed := range []map[string]string{ownSamples, withoutEffect, changedValues} {
		for path := range listed {
			if leaves[path] == nil {
				t.Errorf("a kustomization has no field %s any more", path)
			}
		}
	}
	for _, path := range slices.Sorted(maps.Keys(leaves)) {
		t.Run(path, func(t *testing.T) {
			top, _, _ := strings.Cut(path, ".")
			text, isOwn := ownSamples[path]
			if !isOwn {
				text = samples[top]
			}
			var sample map[string]any
			if err := k8syaml.Unmarshal([]byte("resources: [all.yaml]\n"+text), &sample); err != nil {
				t.Fatal(err)
			}
			before := resultOf(t, sample)
			if before == nil && !isOwn {
				t.Fatal("the sample does not build")
			}
			change(t, sample, path, leaves[path])
			switch hasEffect, reason := !slices.Equal(before, resultOf(t, sample)), withoutEffect[path]; {
			case !hasEffect && reason == "":
				t.Error("the field decodes and is ignored: handle it in internal/build, or say in withoutEffect why it needs nothing")
			case hasEffect && reason != "":
				t.Errorf("the field has an effect, though %s", reason)
			}
		})
	}
}

// resultOf returns nil for an error. It holds all but charts, for which kustomize needs Helm's program, to krusty.
func resultOf(t *testing.T, kustomization map[string]any) []string {
	text, err := json.Marshal(kustomization)
	if err != nil {
		t.Fatal(err)
	}
	repository := chartAt("app/charts/web")
	repository["app/kustomization.yaml"] = string(text)
	repository["claims/kustomization.yaml"] = "kind: Component\nresources: [set.yaml]"
	repository["claims/set.yaml"] = "{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: a}, spec: {volumeClaimTemplates: [{}]}}"
	repository["app/all.yaml"] = documents(deployment, configMap("a"), configMap("b"))
	outcome, err := alone(repository).Run(t)
	if !strings.Contains(string(text), `"helm`) {
		build := runKrusty
		if kustomization["openapi"] != nil {
			build = byKrusty
		}
		want, wantErr := build(inMemory(t, repository), "/app")
		if (err == nil) != (wantErr == nil) || fmt.Sprint(jsonOf(outcome.Objects)) != fmt.Sprint(jsonOf(want)) {
			t.Errorf("%s\n gives %s, %v\n want %s, %v", text, jsonOf(outcome.Objects), err, jsonOf(want), wantErr)
		}
	}
	if err != nil {
		return nil
	}
	return jsonOf(outcome.Objects)
}

func TestDevelAllowsAPrerelease(t *testing.T) {
	archive := packedChart(t)
	s := newServer(t)
	s.put(t, "files", files{"web.tgz": archive, "index.yaml": fmt.Sprintf(
		"apiVersion: v1\nentries:\n  web:\n  - {name: web, version: 1.0.0-rc.1, urls: [web.tgz], digest: %x}\n", sha256.Sum256([]byte(archive)))})
	const entry = "helmCharts: [{name: web, repo: URL/files, skipHooks: true, devel: "
	wantNames(t, s.build(t, entry+"true}]", policy.Remote{URL: s.URL}).Objects(t), "ConfigMap/release-name")
	s.build(t, entry+"false}]", policy.Remote{URL: s.URL}).Fails(t, "helmCharts[0]", "version")
}

func packedChart(t *testing.T) string {
	chart := chartAt("web")
	chart["web/Chart.yaml"] = "{apiVersion: v2, name: web, version: 1.0.0-rc.1}"
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	packed := tar.NewWriter(zipped)
	if err := errors.Join(packed.AddFS(chart.FS()), packed.Close(), zipped.Close()); err != nil {
		t.Fatal(err)
	}
	return archive.String()
}
