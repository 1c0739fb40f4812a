package helm_test

import (
	"strings"
	"testing"

	"argocd-chain/chain/argocd"
	"argocd-chain/chain/chaintest"
)

// e2e/compatibility holds each of these to the Helm that the release ships.

func under(t *testing.T, version string, c chaintest.Case) chaintest.Case {
	t.Helper()
	release, err := argocd.ParseRelease(version)
	if err != nil {
		t.Fatal(err)
	}
	c.Request.Grants.ArgoCD, c.Request.Grants.DefaultHelm = release, release.HelmMajor()
	return c
}

func wantByRelease(t *testing.T, c chaintest.Case, wants map[string]string) {
	t.Helper()
	for version, want := range wants {
		if got := shown(t, under(t, version, c)); got != want {
			t.Errorf("under Argo CD %s\ngot  %s\nwant %s", version, got, want)
		}
	}
}

func TestCapabilitiesAreThoseOfTheShippedHelm(t *testing.T) {
	const versions = "list .Capabilities.HelmVersion.Version .Capabilities.KubeVersion.Version"
	wantByRelease(t, app("", showing(versions)), map[string]string{
		"2.14": `web=["v3.16.3","v1.31.0"]`, "3.0": `web=["v3.17.1","v1.32.0"]`, "3.1": `web=["v3.18.4","v1.33.0"]`,
		"3.3": `web=["v3.19.4","v1.34.0"]`, "3.5": `web=["v4.2.1","v1.36.0"]`, "latest": `web=["v4.3.3","v1.37.0"]`,
	})
	wantByRelease(t, app("kubeVersion: '1.30'", showing(".Capabilities.KubeVersion.Version")),
		map[string]string{"3.2": `web="v1.30.0"`, "3.3": `web="v1.30"`})
	wantByRelease(t, app("", showing(`regexFindAll "resource.k8s.io/\\w+" (join " " .Capabilities.APIVersions) -1 | len`)),
		map[string]string{"2.14": "web=1", "3.0": "web=2", "3.2": "web=3", "3.4": "web=4"})

	wantByRelease(t, app("", showing(".Capabilities.HelmVersion.KubeClientVersion")), map[string]string{"3.5": `web="v1.36"`, "3.6": `web="v1.37"`})

	// A major that the release does not ship is the linked one.
	wantByRelease(t, app("version: v4", showing(versions)), map[string]string{"3.2": `web=["v4.3.3","v1.37.0"]`})
	wantByRelease(t, app("version: v3", showing(versions)), map[string]string{"3.5": `web=["v3.19.4","v1.34.0"]`})
}

func TestHelm3KeepsANullBelowAnEmptyDefault(t *testing.T) {
	const want = `web={"processors":{"batch":null}}`
	wantByRelease(t, app("valueFiles: [mine.yaml]", showing(".Values"),
		files{"app/values.yaml": "processors: {}", "app/mine.yaml": "processors:\n  batch:\n"}),
		map[string]string{"2.14": want, "3.2": want, "3.4": want})
}

func TestANullRemovesASubchartsDefaultFromArgoCD3(t *testing.T) {
	wantByRelease(t, app("valuesObject: {db: {user: null}, global: {zone: a}}", needing("{name: db, version: 1.0.0}"),
		chart("app/charts/db/", "db", "1.0.0", ""),
		files{"app/charts/db/values.yaml": "user: 999", "app/charts/db/templates/map.yaml": configMap(".Values")}),
		map[string]string{
			"2.14": `db={"global":{"zone":"a"},"user":999} web="1.0.0"`, "3.0": `db={"global":{"zone":"a"}} web="1.0.0"`,
		})
}

func TestSpaceBeforeASeparator(t *testing.T) {
	wantByRelease(t, app("", showing("1"), files{
		"app/templates/map.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\nv: |\n  x  \n---\n" + configMap("1"),
	}), map[string]string{"3.4": `a="x\n" web=1`, "3.5": `a="x\n" web=1`, "latest": `a="x  \n" web=1`})
}

func TestToTomlSpellsNumbersAsTheProgram(t *testing.T) {
	wantByRelease(t, app("valuesObject: {max_bytes: 10485760, ratio: 0.00001}", showing("toToml .Values")), map[string]string{
		"3.4":    `web="max_bytes = 10485760.0\nratio = 0.00001\n"`,
		"latest": `web="max_bytes = 1.048576e+07\nratio = 1e-05\n"`,
	})
}

func TestSchemasAreReadAsByTheShippedHelm(t *testing.T) {
	old := withSchema(`{"properties": {"a.b": {"items": [{"minimum": 1, "exclusiveMinimum": true}]}, "password": {"pattern": "^1$"}}}`)
	wantByRelease(t, app("valuesObject: {a.b: [2]}", old), map[string]string{"2.14": "web=1", "3.2": "web=1"})
	under(t, "3.3", app("valuesObject: {a.b: [2]}", old)).Fails(t, "values.schema.json", "skipSchemaValidation")
	message := under(t, "3.2", app("valuesObject: {a.b: [1], password: "+secret+"}", old)).
		Fails(t, "the values break values.schema.json: a.b.0: Must be greater than 1; password: Does not match pattern")
	if strings.Contains(message, secret) {
		t.Errorf("the error shows a value: %s", message)
	}
	under(t, "3.2", app("", withSchema("type: object"))).Fails(t, "values.schema.json: not JSON")
	under(t, "3.2", app("", withSchema(`{"type": "thing"}`))).Fails(t, "values.schema.json", "skipSchemaValidation")
}

func TestAnOlderHelmsSchemaReachesOnlyTheChartsFiles(t *testing.T) {
	refers := withSchema(`{"properties": {"a": {"$ref": "schemas/a.json#/n"}, "b": {"$ref": "http://json-schema.org/draft-07/schema#"}}}`)
	wantByRelease(t, app("valuesObject: {a: 1}", refers, files{"app/schemas/a.json": `{"n": {"type": "integer"}}`}),
		map[string]string{"3.2": "web=1"})
	// The top schema is the same as before, and must not be taken from memory.
	under(t, "3.2", app("valuesObject: {a: 1}", refers, files{"app/schemas/a.json": `{"n": {"type": "string"}}`})).Fails(t, "a: Invalid type")

	for _, location := range []string{"file://" + schemaOnDisk(t), "../beside.json"} {
		under(t, "3.2", app("", withSchema(`{"$ref": "`+location+`"}`), files{"beside.json": "{}"})).Fails(t, "no JSON file of the chart")
	}
}

func TestAValuesFileThatIsListedTwiceCountsOnceFromArgoCD34(t *testing.T) {
	parts := merged(showing(".Values.last"), files{"app/a.yaml": "last: a", "app/b.yaml": "last: b", "app/link.yaml": chaintest.Link("a.yaml")})
	for _, again := range []string{"a.yaml", "/app/a.yaml", "link.yaml"} {
		wantByRelease(t, app("valueFiles: [a.yaml, b.yaml, "+again+"]", parts), map[string]string{"3.3": `web="a"`, "3.4": `web="b"`, "latest": `web="b"`})
	}
}

func TestHelm421KnowsTheAPIsOfItsOwnKubernetes(t *testing.T) {
	wantByRelease(t, app("", showing(`regexFindAll "(lifecycle|storagemigration).k8s.io/\\w+" (join " " .Capabilities.APIVersions) -1`)), map[string]string{
		"3.5":    `web=["storagemigration.k8s.io/v1beta1"]`,
		"latest": `web=["lifecycle.k8s.io/v1alpha1","storagemigration.k8s.io/v1","storagemigration.k8s.io/v1beta1"]`,
	})
}
