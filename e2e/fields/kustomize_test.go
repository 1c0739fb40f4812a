package fields

import (
	"testing"

	"argocd-chain/e2e/harness"
	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
)

// mark is a patch that fits any object, so that only its target decides.
const mark = `patch: '[{"op": "add", "path": "/marked", "value": true}]'`

var kustomizeCases = []fieldCase{
	{field: "namePrefix", settings: `namePrefix: new-`},
	{field: "nameSuffix", settings: `nameSuffix: -new`},
	{field: "namespace", settings: `namespace: elsewhere`},
	{field: "namespace", variant: "first", path: "base", settings: `namespace: elsewhere`},

	{field: "images", settings: `images: ["web:3.0"]`},
	{field: "images", variant: "name alone", settings: `images: [web=registry.example.com/web]`},
	{field: "images", variant: "name and tag", settings: `images: ["proxy=registry.example.com:5000/proxy:1.10"]`},
	{field: "images", variant: "digest", settings: `images: ["web@sha256:0000000000000000000000000000000000000000000000000000000000000001"]`},
	{field: "images", variant: "keep the tag", settings: `images: ["web=other:*"]`},
	{field: "images", variant: "keep the name", settings: `images: ["web=*:4.0"]`},
	{field: "images", variant: "build variable", settings: `images: ["web:$ARGOCD_APP_REVISION_SHORT"]`},
	{field: "replicas", settings: `replicas: [{name: web, count: 5}, {name: worker, count: "4"}]`},
	{field: "replicas", variant: "zero", settings: `replicas: [{name: web, count: 0}]`},

	{field: "commonLabels", settings: `commonLabels: {team: shop, example.com/app: $ARGOCD_APP_NAME, number: "1"}`},
	{field: "forceCommonLabels", settings: `{commonLabels: {owner: new}, forceCommonLabels: true}`},
	{field: "labelWithoutSelector", settings: `{commonLabels: {team: shop}, labelWithoutSelector: true}`},
	{field: "labelWithoutSelector", variant: "existing label", settings: `{commonLabels: {owner: new}, labelWithoutSelector: true}`},
	{field: "labelIncludeTemplates", settings: `{commonLabels: {team: shop}, labelWithoutSelector: true, labelIncludeTemplates: true}`},
	{field: "commonAnnotations", settings: `commonAnnotations: {link: "https://example.com/a,b", flag: "true"}`},
	{field: "forceCommonAnnotations", settings: `{commonAnnotations: {note: new}, forceCommonAnnotations: true}`},
	{
		field: "commonAnnotationsEnvsubst", settings: `{commonAnnotations: {app: "${ARGOCD_APP_NAME}"}, commonAnnotationsEnvsubst: true}`,
		ownDefault: "variables are substituted in every string of a stage",
	},

	{field: "patches", variant: "after the kustomization's", settings: `patches: [{patch: "{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {type: LoadBalancer}}"}]`},
	{field: "patches.patch", settings: `patches: [{` + mark + `, target: {kind: Service}}]`},
	{field: "patches.path", settings: `patches: [{path: patch.yaml}]`},
	{field: "patches.target", settings: `patches: [{path: patch.yaml, target: {kind: Deployment}}]`},
	{field: "patches.target.group", settings: `patches: [{` + mark + `, target: {group: apps}}]`},
	{field: "patches.target.version", settings: `patches: [{` + mark + `, target: {version: v2}}]`},
	{field: "patches.target.kind", settings: `patches: [{` + mark + `, target: {kind: Deployment}}]`},
	{field: "patches.target.name", settings: `patches: [{` + mark + `, target: {name: "work.*"}}]`},
	{field: "patches.target.namespace", path: "base", settings: `patches: [{` + mark + `, target: {namespace: jobs}}]`},
	{field: "patches.target.labelSelector", settings: `patches: [{` + mark + `, target: {labelSelector: app=web}}]`},
	{field: "patches.target.annotationSelector", settings: `patches: [{` + mark + `, target: {annotationSelector: scaled=yes}}]`},
	{field: "patches.options", settings: `patches: [{patch: "{apiVersion: v1, kind: Service, metadata: {name: renamed}}", target: {kind: Service}, options: {allowNameChange: true}}]`},

	{field: "components", settings: `components: [../components/second]`},
	{field: "components", variant: "already listed", settings: `components: [../components/first, ../components/second]`},
	{field: "ignoreMissingComponents", settings: `{components: [../components/absent, ../components/second], ignoreMissingComponents: true}`},

	{field: "version", path: "stamped", settings: `version: v5.7.1`},
	{field: "kubeVersion", path: "inflated", settings: `kubeVersion: 1.29.4`},
	{field: "apiVersions", path: "inflated", settings: `apiVersions: [stage.example.com/v1]`},
}

func TestEveryKustomizeFieldHasACase(t *testing.T) {
	wantEveryField[v1alpha1.ApplicationSourceKustomize](t, kustomizeCases, "replicas.name", "replicas.count")
}

func TestKustomizeFields(t *testing.T) {
	t.Parallel()
	older := harness.Tool(t, "kustomize57")
	suite{
		app: harness.App{
			Repo: fixtures(t), Path: "overlay", APIVersions: []string{"cluster.example.com/v1"},
			KustomizeOptions: &v1alpha1.KustomizeOptions{
				BuildOptions: "--enable-helm --load-restrictor LoadRestrictionsNone",
				Versions:     []v1alpha1.KustomizeVersion{{Name: "v5.7.1", Path: older}},
			},
		},
		native: func(settings string) string { return "kustomize: " + settings },
		stage:  func(settings string) string { return harness.Inline("stages: [{kustomize: " + settings + "}]") },
		cases:  kustomizeCases,
	}.run(t, harness.Start(t, harness.Options{Policy: "versions: {kustomize: {v5.7.1: {path: " + older + "}}}"}))
}

func TestEscapedAnnotationEqualsTheNativeOneWithoutEnvsubst(t *testing.T) {
	argo := harness.Start(t, harness.Options{})
	app := harness.App{Repo: fixtures(t), Path: "overlay"}
	harness.Equal(t,
		argo.MustRender(t, app.With(`kustomize: {commonAnnotations: {app: "${ARGOCD_APP_NAME}"}}`)),
		argo.MustRender(t, app.With(harness.Inline(`stages: [{kustomize: {commonAnnotations: {app: "$${ARGOCD_APP_NAME}"}}}]`))))
}
