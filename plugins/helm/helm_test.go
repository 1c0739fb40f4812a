package helm_test

import (
	"strings"
	"testing"

	"argocd-chain/chain/argocd"
	"argocd-chain/chain/chaintest"
)

func TestTheReleaseComesFromTheApplication(t *testing.T) {
	parts := showing("list .Release.Name .Release.Namespace")
	wantShown(t, withEnv(app("", parts), argocd.Env{argocd.EnvAppName: "team_shop", argocd.EnvNamespace: ""}), `web=["shop","default"]`)
	wantShown(t, app("releaseName: own, namespace: other", parts), `web=["own","other"]`)
	wantFailure(t, withEnv(app("", parts), argocd.Env{argocd.EnvAppName: strings.Repeat("a", 54)}), "not a valid release name", "releaseName")
}

func TestAReleaseNameIsNoTemplate(t *testing.T) {
	wantFailure(t, app(`releaseName: '{{ env "HOME" | sha1sum }}'`, showing("1")), "not a valid release name")
	wantFailure(t, withEnv(app("", showing("1")), argocd.Env{argocd.EnvAppName: `{{ print "a" }}`}), "not a valid release name")
}

func TestAVendorsKubernetesVersionIsCutToItsNumbers(t *testing.T) {
	parts := merged(showing(".Capabilities.KubeVersion.Version"), files{"app/Chart.yaml": chartYAML("web", "1.0.0", `kubeVersion: ">=1.19.0"`)})
	wantShown(t, withEnv(app("", parts), argocd.Env{argocd.EnvKubeVersion: "1.28+"}), `web="v1.28"`)
	wantShown(t, withEnv(app("", parts), argocd.Env{argocd.EnvKubeVersion: "v1.28.15-eks-1"}), `web="v1.28.15"`)
	wantShown(t, withEnv(app("kubeVersion: 1.30", parts), argocd.Env{argocd.EnvKubeVersion: "1.18.0"}), `web="v1.30"`)
	wantFailure(t, app("kubeVersion: 1.18.2", parts), "needs Kubernetes >=1.19.0, not 1.18.2")
	wantFailure(t, app("kubeVersion: latest", parts), `"latest" is not a Kubernetes version`)
}

func TestAPIVersionsAreAddedToHelmsOwn(t *testing.T) {
	parts := showing(`list (.Capabilities.APIVersions.Has "apps/v1") (.Capabilities.APIVersions.Has "a.io/v1") (.Capabilities.APIVersions.Has "b.io/v1/B")`)
	cluster := argocd.Env{argocd.EnvAPIVersions: "v1,a.io/v1"}
	wantShown(t, withEnv(app("", parts), cluster), "web=[true,true,false]")
	wantShown(t, withEnv(app("apiVersions: [b.io/v1/B]", parts), cluster), "web=[true,false,true]")
}

func TestEachMajorDescribesItselfAsItsReleaseDoes(t *testing.T) {
	parts := showing(`list .Capabilities.HelmVersion.Version .Capabilities.KubeVersion.Version (.Capabilities.APIVersions.Has "autoscaling/v2beta2")`)
	for fields, want := range map[string]string{
		"": `web=["v4.3.3","v1.37.0",false]`, "version: v3": `web=["v3.19.4","v1.34.0",true]`,
	} {
		if got := shown(t, app(fields, parts)); got != want {
			t.Errorf("{%s} gives %s, want %s", fields, got, want)
		}
	}
}

func TestCRDsHooksAndTests(t *testing.T) {
	hook := func(name, events string) string {
		return "---\n{apiVersion: v1, kind: Pod, metadata: {name: " + name + ", annotations: {helm.sh/hook: '" + events + "'}}}\n"
	}
	parts := merged(showing("1"), files{
		"app/crds/a.yaml":          "{apiVersion: v1, kind: Definition, metadata: {name: '{{ crd }}'}}",
		"app/templates/hooks.yaml": hook("migrate", "pre-install,pre-upgrade") + hook("check", "test") + hook("old", "test-success") + hook("dropped", "crd-install"),
		"app/templates/NOTES.txt":  "Thanks: [",
	})
	wantShown(t, app("", parts), "{{ crd }} web=1 migrate check old")
	wantShown(t, app("skipCrds: true, skipTests: true, passCredentials: true", parts), "web=1 migrate")
	if warnings := outcomeOf(t, app("", parts)).Warnings; !strings.Contains(warnings.Error(), `"crd-install" is no hook`) {
		t.Errorf("the warnings are %q", warnings)
	}
}

func TestOutputIsReadAsArgoCDReadsIt(t *testing.T) {
	c := app("", showing("1"), files{"app/templates/map.yaml": `# only a comment
--- # note
apiVersion: v1
kind: ConfigMap
metadata:
  name: a
  labels: {app: first, app: second}
v:
  80: http
  scalars: [yes, 0644, 2024-01-02, 9007199254740993]
  script: |
    echo
    ---
    done
  z: end
---
---
{apiVersion: v1, kind: ConfigMapList, items: [{apiVersion: v1, kind: ConfigMap, metadata: {name: b}}]}
`})
	wantShown(t, c, `a={"80":"http","scalars":[true,420,"2024-01-02",9007199254740993],"script":"echo\n---\ndone\n","z":"end"} b`)
	chaintest.WantField(t, c.Objects(t)[0], "metadata.labels", `{"app":"second"}`)
}

func TestErrorsNameTheTemplatesFileAndLine(t *testing.T) {
	parts := merged(chart("charts/web/", "web", "1.0.0", ""), files{
		"charts/web/values.yaml":        "{password: " + secret + ", text: '" + secret + " {{ .Values.none.x }}', unclosed: '" + secret + " {{ if'}",
		"charts/web/templates/_lib.tpl": "\n{{ define \"port\" }}\n{{ required \"port must be set\" .Values.port }}{{ end }}",
	})
	for template, want := range map[string][]string{
		"\n{{ .Values.image.tag }}":                                      {"../charts/web/templates/map.yaml:2: .Values.image.tag: nil pointer", "hint: a value on that path is not set"},
		`{{ include "port" . }}`:                                         {"templates/_lib.tpl:3: port must be set (reached from ../charts/web/templates/map.yaml:1)"},
		`{{ fail "\nVALUES:\n  mend this\n" }}`:                          {"map.yaml:1: VALUES: mend this"},
		`{{ include "prot" . }}`:                                         {`map.yaml:1: no template "prot" is defined`},
		"\n\n{{ if }}":                                                   {"map.yaml:3: missing value for if"},
		`{{ env "HOME" }}`:                                               {`function "env" not defined`, "declare a variable"},
		`{{ tpl .Values.text . }}`:                                       {"map.yaml:1: in the text given to tpl: .Values.none.x: nil pointer"},
		`{{ tpl .Values.unclosed . }}`:                                   {"map.yaml:1: in the text given to tpl: unclosed action"},
		`{{ range .Values.password }}{{ end }}`:                          {"map.yaml:1: .Values.password: range needs a list"},
		`{{ eq .Values (dict "a" .Values.password) }}`:                   {"map.yaml:1", "cannot be compared"},
		`{{ ne (list .Values.password) (dict) }}`:                        {"map.yaml:1", "cannot be compared"},
		"kind: Secret\ndata: {{ .Values.password }}: x":                  {"the output of ../charts/web/templates/map.yaml: line 2: invalid YAML"},
		"# a\n---\ndata: {{ .Values.password }}":                         {"document 2 in the output of", "no apiVersion and no kind"},
		"{{ .Values.password }}":                                         {"the output of", "map.yaml"},
		"{apiVersion: v1, kind: Pod, metadata: {annotations: {a: [x]}}}": {`annotation "a" of a Pod is not a string`},
	} {
		wantFailure(t, app("chart: ../charts/web", parts, files{"charts/web/templates/map.yaml": template}), want...)
	}
}

func TestRecursionEndsInAClearError(t *testing.T) {
	for _, parts := range []files{
		merged(showing("tpl .Values.text ."), files{"app/values.yaml": "text: '{{ tpl .Values.text . }}'"}),
		merged(showing("tpl .Values.text ."), files{"app/values.yaml": `text: '{{ define "a" }}a{{ end }}{{ tpl .Values.text . }}'`}),
		merged(showing(`include "a" .`), files{"app/templates/_a.tpl": `{{ define "a" }}{{ include "b" . }}{{ end }}{{ define "b" }}{{ include "a" . }}{{ end }}`}),
	} {
		wantFailure(t, app("", parts), "templates/map.yaml:4", "nested deeper than the limit", "refers to itself")
	}
	deep := files{"app/templates/_a.tpl": `{{ define "a" }}{{ if . }}{{ include "a" (sub . 1) }}{{ else }}end{{ end }}{{ end }}`}
	wantShown(t, app("", showing(`include "a" 1000`), deep), `web="end"`)
}

func TestTemplatesReachNoClusterAndNoDNS(t *testing.T) {
	wantShown(t, app("", showing(`list (lookup "v1" "Secret" "demo" "a") (getHostByName "localhost")`)), `web=[{},""]`)
}

func TestARenderIsVolatileOnlyIfItCallsForTheClockOrChance(t *testing.T) {
	for expression, wantVolatile := range map[string]bool{
		`randAlphaNum 4`: true, `now`: true, `date "2006" "no date"`: true, `uuidv4`: true, `shuffle "abc"`: true,
		`genPrivateKey "ed25519"`: true, `encryptAES "key" "text"`: true, `tpl "{{ randInt 0 9 }}" .`: true,
		`or "set" (randAlphaNum 4)`: false, `sha256sum "now"`: false, `keys .Release`: false,
	} {
		for _, version := range []string{"version: v4", "version: v3"} {
			if reason := outcomeOf(t, app(version, showing(expression))).Volatile; (reason != "") != wantVolatile {
				t.Errorf("%s, %s: volatile because %q, want %v", version, expression, reason, wantVolatile)
			}
		}
	}
}

func TestKeysAndValuesComeInOrderOfKey(t *testing.T) {
	c := app("valuesObject: {e: 5, d: 4, c: 3, b: 2, a: 1, f: 6, g: 7, h: 8, i: 9}", showing(`list (keys .Values | join "") (values .Values | join "")`))
	wantShown(t, c, `web=["abcdefghi","123456789"]`)
}
