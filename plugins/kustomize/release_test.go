package kustomize_test

import (
	"testing"

	"argocd-chain/chain/argocd"
	"argocd-chain/chain/chaintest"
)

// e2e/compatibility holds the same to the kustomize of each release.
func TestNamespaceBesideHelmChartsFollowsTheRelease(t *testing.T) {
	for release, want := range map[argocd.Release]string{
		{Major: 2, Minor: 14}: `[{"name":"r","namespace":"prod"},"default"]`,
		{Major: 3, Minor: 2}:  `[{"name":"r","namespace":"prod"},"default"]`,
		{Major: 3, Minor: 3}:  `[{"name":"r"},"prod"]`,
		{}:                    `[{"name":"r"},"prod"]`,
	} {
		c := withChart("namespace: prod\nhelmCharts: [{name: web, releaseName: r}]", "")
		c.Request.Grants.ArgoCD = release
		chaintest.WantField(t, c.Objects(t)[0], "[metadata,data.namespace]", want)
	}
}

func TestWhatKustomize582ChangedFollowsTheRelease(t *testing.T) {
	const (
		set     = "{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: a}, spec: {volumeClaimTemplates: [{metadata: {name: data}}]}}"
		job     = "{apiVersion: batch/v1, kind: CronJob, metadata: {name: a}, spec: {jobTemplate: {spec: {template: {spec: {volumes: [{image: {reference: 'a:old'}}]}}}}}}"
		volume  = "spec.jobTemplate.spec.template.spec.volumes.0.image.reference"
		claimed = "spec.volumeClaimTemplates.0.metadata.labels"
	)
	for _, test := range []struct{ kustomization, object, field, before, since string }{
		{"labels: [{pairs: {a: b}, includeTemplates: true}]", set, claimed, `{"a":"b"}`, ""},
		{"labels: [{pairs: {a: b}, includeSelectors: true}]", set, claimed, `{"a":"b"}`, `{"a":"b"}`},
		{"images: [{name: a, newTag: new}]", job, volume, `"a:old"`, `"a:new"`},
		{"images: [{name: a, newTag: new}]\nconfigurations: [volumes.yaml]", job, volume, `"a:new"`, `"a:new"`},
		{
			"secretGenerator: [{name: a, behavior: merge, literals: [added=a]}]", "{apiVersion: v1, kind: Secret, metadata: {name: a}, stringData: {own: b}}",
			"[data,stringData]", `[{"added":"YQ=="}]`, `[{"added":"YQ==","own":"Yg=="}]`,
		},
		{
			"namespace: shop", "{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: p}}",
			"[apiVersion,metadata.namespace]", `["admissionregistration.k8s.io/v1","shop"]`, `["admissionregistration.k8s.io/v1"]`,
		},
		{
			`patches: [{target: {namespace: default}, patch: '[{op: add, path: /spec, value: patched}]'}]`,
			"{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: p}}", "spec", `"patched"`, "",
		},
		{"buildMetadata: [managedByLabel]", set, "metadata.labels.@values", `["kustomize-v5.8.1"]`, `["kustomize-v5.8.3"]`},
	} {
		parts := files{
			"app/kustomization.yaml": "resources: [r.yaml]\n" + test.kustomization, "app/r.yaml": test.object,
			"app/volumes.yaml": "images: [{path: 'spec/jobTemplate/spec/template/spec/volumes[]/image/reference', create: true}]",
		}
		for patch, want := range map[int]string{11: test.before, 12: test.since} {
			c := alone(parts)
			c.Request.Grants.ArgoCD = argocd.Release{Major: 3, Minor: 5, Patch: patch, HasPatch: true}
			chaintest.WantField(t, c.Objects(t)[0], test.field, want)
		}
		named := chainOf("- kustomize: {path: app, version: v5.8.1}\n", parts)
		chaintest.WantField(t, named.Objects(t)[0], test.field, test.before)
	}
}

func TestEntriesThatAnIndentationJoinedAreRefusedFromKustomize582(t *testing.T) {
	c := alone(files{
		"app/kustomization.yaml": "resources:\n- ../a\n - ../../b\n",
		"b/kustomization.yaml":   "configMapGenerator: [{name: b, options: {disableNameSuffixHash: true}}]",
	})
	c.Fails(t, `is ambiguous: it would lead to "../b"`, "indentation")
	c.Request.Grants.ArgoCD = argocd.Release{Major: 3, Minor: 3}
	wantNames(t, c.Objects(t), "ConfigMap/b")
}

func TestAComponentWithNoKustomizationIsMissingFromArgoCD36(t *testing.T) {
	c := chainOf("- kustomize: {path: app, components: [notes, part], ignoreMissingComponents: true}\n", files{
		"app/kustomization.yaml": "resources: [a.yaml]", "app/a.yaml": configMap("a"),
		"notes/README.md": "", "part/kustomization.yaml": "kind: Component\nnameSuffix: -part",
	})
	wantNames(t, c.Objects(t), "ConfigMap/a-part")
	c.Request.Grants.ArgoCD = argocd.Release{Major: 3, Minor: 5}
	c.Fails(t, "not a folder with a kustomization.yaml")
}
