package helm_test

import (
	"bytes"
	"encoding/json"
	"log"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"argocd-chain/chain"
	"argocd-chain/chain/argocd"
	"argocd-chain/chain/chaintest"
	"argocd-chain/plugins/helm"
)

func TestEachSourceOfValuesWinsOverTheOneBefore(t *testing.T) {
	// The fields are written strongest first: their order must not matter.
	c := app(`fileParameters: [{name: g, path: g.txt}],
      parameters: [{name: f, value: string, forceString: true}, {name: g, value: string, forceString: true},
        {name: e, value: set}, {name: f, value: set}, {name: g, value: set}],
      values: "{d: inline, e: inline, f: inline, g: inline}",
      valueFiles: [one.yaml, /shared/two.yaml]`, showing(".Values"), files{
		"app/values.yaml": "{a: chart, b: chart, c: chart, d: chart, e: chart, f: chart, g: chart}",
		"app/one.yaml":    "{b: one, c: one, d: one}",
		"shared/two.yaml": "{c: two, d: two}",
		"app/g.txt":       "file,\\\n",
	})
	wantShown(t, c, `web={"a":"chart","b":"one","c":"two","d":"inline","e":"set","f":"string","g":"file,\\\n"}`)
}

func TestValuesObjectTakesThePlaceOfValues(t *testing.T) {
	c := app(`values: "a: 1", valuesObject: {b: [2, "3"]}`, showing(".Values"))
	wantShown(t, c, `web={"b":[2,"3"]}`)
	if warnings := outcomeOf(t, c).Warnings; !strings.Contains(warnings.Error(), "values is not used") {
		t.Errorf("the warnings are %q", warnings)
	}
	wantShown(t, app(`values: "a: 1", valuesObject: null`, showing(".Values")), `web={"a":1}`)
}

func TestParametersAreReadAsArgoCDPassesThem(t *testing.T) {
	for parameters, want := range map[string]string{
		`{name: a, value: "1,2"}`:                                     `{"a":"1,2"}`,
		`{name: a, value: '1\,2'}`:                                    `{"a":"1,2"}`,
		`{name: a, value: "{1,x,true}"}`:                              `{"a":[1,"x",true]}`,
		`{name: a, value: "{1,2}", forceString: true}`:                `{"a":["1","2"]}`,
		`{name: a, value: 1.10}, {name: b, value: 010}`:               `{"a":"1.10","b":"010"}`,
		`{name: 'a\.b.c[1]', value: 7}`:                               `{"a.b":{"c":[null,7]}}`,
		`{name: a}`:                                                   `{"a":""}`,
		`{name: a.b, value: 1}, {name: a.b, value: 2}`:                `{"a":{"b":2}}`,
		`{name: a, value: 1, forceString: true}, {name: a, value: 2}`: `{"a":"1"}`,
	} {
		wantShown(t, app("parameters: ["+parameters+"]", showing(".Values")), "web="+want)
	}
}

func TestAStringVariableArrivesAsItsExactBytes(t *testing.T) {
	const body = `vars: {V: {type: string}, N: {default: 3}}
stages:
  - envsubst: {files: [own.yaml]}
  - helm:
      valueFiles: [own.yaml]
      values: |
        inline: ${V}
      parameters:
        - {name: "list[0].set", value: "${V}"}
        - {name: number, value: "${N}"}
  - helm:
      valuesObject:
        object: ${V}
`
	parts := merged(showing(".Values"), files{"app/own.yaml": "file: ${V}\n"})
	for _, value := range []string{
		"0123456", "no", "6063e25", "4651090", "null", "true", "*abc", "pass #word", `a\\b\`, `a\,b,c`, "{a,b}", "{", "a=b", " padded ",
		"-----BEGIN KEY-----\nMIIB+/==\n-----END KEY-----\n", "{{ .Release.Name }}", "$${V}",
	} {
		c := appWithChain(body, parts)
		c.Request.Vars = map[string]string{"V": value}
		eachMajor(t, c, func(t *testing.T, c chaintest.Case) {
			objects := c.Objects(t)
			want, _ := json.Marshal(value)
			for _, path := range []string{"v.file", "v.inline", "v.list.0.set"} {
				chaintest.WantField(t, objects[0], path, string(want))
			}
			chaintest.WantField(t, objects[0], "v.number", "3")
			chaintest.WantField(t, objects[1], "v.object", string(want))
		})
	}
}

func TestGlobsOfValuesFiles(t *testing.T) {
	parts := merged(showing(".Values.last"), files{
		"app/env/a.yaml": "last: a", "app/env/b.yaml": "last: b", "app/env/deep/c.yaml": "last: c", "app/odd[1].yaml": "last: odd",
		"app/tree/z.yaml": "last: z", "app/tree/inner/c.yaml": "last: inner", "app/linked/a.yaml": "last: own", "app/linked/to": chaintest.Link("../env"),
		"app/.helmignore": "gone\nagain", "app/linked/gone": chaintest.Link("nowhere"), "app/round/a.yaml": "last: a", "app/round/again": chaintest.Link("."),
	})
	for list, want := range map[string]string{
		`env/*.yaml`:             "b",
		`env/**/*.yaml`:          "c",
		`env/*.yaml, env/a.yaml`: "a",
		`env/b.yaml, env/*.yaml`: "a",
		`tree/**/*.yaml`:         "inner",
		`linked/**/*.yaml`:       "c",
		`"env/{b,a}.y*"`:         "b",
		`round/*/a.yaml`:         "a",
		`"odd[1].yaml"`:          "odd",
	} {
		wantShown(t, app("valueFiles: ["+list+"]", parts), `web="`+want+`"`)
	}
	wantFailure(t, app("valueFiles: [round/**/*.yaml]", parts), "would go round a link")
	wantFailure(t, app("valueFiles: [prod/*.yaml]", parts), `glob "prod/*.yaml" matches no file`)
	wantShown(t, app("valueFiles: [env/a.yaml, prod/*.yaml, prod.yaml], ignoreMissingValueFiles: true", parts), `web="a"`)
}

func TestValuesThatCannotBeUsed(t *testing.T) {
	parts := merged(showing(".Values"), files{
		"app/sizing.yaml": "a: 1",
		"app/broken.yaml": "a: " + secret + "\n b: [",
		"app/alias.yaml":  "a: *" + secret,
		"app/list.yaml":   "- " + secret,
		"app/sealed.yaml": "a: ENC[AES256_GCM,data:AAAA,type:str]",
		"app/link.yaml":   chaintest.Link("../../outside.yaml"),
		"app/.helmignore": "link.yaml",
	})
	for fields, want := range map[string][]string{
		`valueFiles: [sizeing.yaml]`:                                   {`chain.yaml:4: stage 1 (helm): values file "sizeing.yaml" does not exist`, `did you mean "sizing.yaml"?`},
		`valueFiles: [broken.yaml]`:                                    {`values file "broken.yaml": line 2: invalid YAML`},
		`valueFiles: [alias.yaml]`:                                     {"names no anchor"},
		`valueFiles: [list.yaml]`:                                      {`"list.yaml": values must be a mapping`},
		`valueFiles: [sealed.yaml]`:                                    {`"sealed.yaml" is still encrypted`, "sops stage"},
		`valueFiles: [link.yaml], ignoreMissingValueFiles: true`:       {"outside the repository"},
		`valueFiles: [../../etc/hosts], ignoreMissingValueFiles: true`: {"outside the repository"},
		`valueFiles: ["file:///etc/hosts"]`:                            {"file:// URLs"},
		`valueFiles: [$values/prod.yaml]`:                              {"another source"},
		`valueFiles: [/etc/hosts]`:                                     {`"/etc/hosts" does not exist`},
		`valuesFiles: [sizing.yaml]`:                                   {"valuesFiles", `did you mean "valueFiles"?`},
		`valuesObject: [a]`:                                            {"must be a mapping"},
		`fileParameters: [{name: a, path: ../../etc/hosts}]`:           {"outside the repository"},
		`parameters: [{name: a, value: "{` + secret + `"}]`:            {`cannot set the parameter "a"`},
		`parameters: [{name: a, value: "{x},` + secret + `}"}]`:        {`cannot set the parameter "a"`},
		`parameters: [{name: a, value: 1}, {name: a.b, value: 1}]`:     {`"a.b"`, "different type"},
	} {
		wantFailure(t, app(fields, parts), want...)
	}
}

func TestAChartsOwnEncryptedValuesAreRefusedUnlessAllowed(t *testing.T) {
	parts := merged(showing("1"), files{"app/values.yaml": "a: ENC[AES256_GCM,data:AAAA,type:str]"})
	wantFailure(t, app("", parts), "values.yaml is still encrypted")
	wantShown(t, appWithChain("allowEncrypted: true\nstages: [{helm: {}}]", parts), "web=1")
}

func TestFilesSavedInOtherWaysReadTheSame(t *testing.T) {
	clean := merged(showing(".Values"), files{
		"app/values.yaml":        "a: é\ntext: |\n  one\n  two\nb: 0\n",
		"app/more.yml":           "---\nb: 2\n",
		"app/values.schema.json": "{\n\"required\": [\"a\"]\n}\n",
		"app/.helmignore":        "templates/off.yaml\n",
		"app/templates/off.yaml": "{{ fail \"ignored\" }}\n",
	})
	utf16 := func(order unicode.Endianness) func(string) string {
		return func(text string) string {
			encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(text, "\n", "\r\n"))
			return encoded
		}
	}
	for name, save := range map[string]func(string) string{
		"CRLF":             func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") },
		"BOM":              func(text string) string { return "\uFEFF" + text },
		"no final newline": func(text string) string { return strings.TrimSuffix(text, "\n") },
		"UTF-16LE":         utf16(unicode.LittleEndian),
		"UTF-16BE":         utf16(unicode.BigEndian),
	} {
		t.Run(name, func(t *testing.T) {
			saved := files{}
			for file, text := range clean {
				saved[file] = save(text)
			}
			wantShown(t, app("valueFiles: [more.yml]", saved), `web={"a":"é","b":2,"text":"one\ntwo\n"}`)
		})
	}
}

func TestEachMajorReadsValuesItsOwnWay(t *testing.T) {
	parts := merged(showing(".Values"), files{"app/values.yaml": "unset: null", "app/two.yaml": "a: 1\n---\nb: 2\n"})
	for major, want := range map[string]string{"v4": `web={"a":1,"b":2}`, "v3": `web={"a":1,"unset":null}`} {
		if got := shown(t, app("valueFiles: [two.yaml], version: "+major, parts)); got != want {
			t.Errorf("Helm %s gives %s, want %s", major, got, want)
		}
	}
}

func TestValuesFilesByURL(t *testing.T) {
	host := &upstream{served: files{"https://example.com/v.yaml?token=" + secret: "a: 1", "https://example.com/bad.yaml?token=" + secret: "- 1"}}
	c := withHost(app(`valueFiles: ["https://example.com/v.yaml?token=`+secret+`"]`, showing(".Values")), host)
	wantShown(t, c, `web={"a":1}`)
	if outcomeOf(t, c).Volatile == "" {
		t.Error("the render may be reused, though the file may change")
	}
	wantFailure(t, withHost(app(`valueFiles: ["https://example.com/bad.yaml?token=`+secret+`"]`, showing("1")), host), "bad.yaml", "mapping")
	wantFailure(t, withHost(app(`valueFiles: ["https://example.com/no.yaml"], ignoreMissingValueFiles: true`, showing("1")), host), "no.yaml")
}

func TestMergingLogsNoValue(t *testing.T) {
	var logged bytes.Buffer
	defer log.SetOutput(log.Writer())
	log.SetOutput(&logged)
	wantShown(t, app("valuesObject: {a: {b: {c: 1}}}", showing(".Values"), files{"app/values.yaml": "a: {b: " + secret + "}"}), `web={"a":{"b":{"c":1}}}`)
	if text := logged.String(); text != "" {
		t.Errorf("the log holds %q", text)
	}
	wantFailure(t, app("valuesObject: {db: "+secret+"}", showing("1"), chart("app/charts/db/", "db", "1.0.0", "")), `subchart "db" are not a mapping`)
}

func TestOneRenderLeavesNothingForTheNext(t *testing.T) {
	c := app("", showing(`list (len .Values.deep) (set .Values.deep "seen" 1 | len) (set (first .Values.list) (toString (len (first .Values.list))) 1)`),
		files{"app/values.yaml": "{deep: {}, list: [{}]}"})
	for range 2 {
		wantShown(t, c, `web=[0,1,{"0":1}]`)
	}
}

func TestANoBreakSpaceIsNamed(t *testing.T) {
	const cause = "invalid YAML: a no-break space (U+00A0) stands for a space"
	for _, values := range []string{"title:\u00a0shop\nport: 1\n", "title:\u00a0shop\n"} {
		wantFailure(t, app("valueFiles: [v.yaml]", showing("1"), files{"app/v.yaml": values}), `"v.yaml": line 1: `+cause)
		wantFailure(t, app("", showing("1"), files{"app/values.yaml": values}), "values.yaml: line 1: "+cause)
	}
	wantFailure(t, app("", showing("1"), files{"app/Chart.yaml": "apiVersion: v2\nname:\u00a0web\nversion: 1.0.0\n"}),
		"Chart.yaml: line 2: "+cause)
}

func TestAVariableCannotStandForAllValues(t *testing.T) {
	with := func(values, given string) chaintest.Case {
		chain := "vars: {TAG: {default: ''}}\nstages:\n  - helm: {values: \"" + values + "\"}\n"
		return withEnv(appWithChain(chain, showing(".Values")), argocd.Env{argocd.EnvPrefix + "TAG": given})
	}
	const hinted = "image: {tag: ${TAG}}"
	wantFailure(t, with("${TAG}", "a:\n  b: "+secret+"\n"), "chain.yaml:5", "a variable holds one value, never YAML", hinted)
	wantShown(t, with(hinted, "1.10"), `web={"image":{"tag":"1.10"}}`)
}

func TestMappingUnderValuesPointsAtValuesObject(t *testing.T) {
	chaintest.Case{Kinds: []chain.Kind{helm.Kind}, Files: chaintest.Files{"chain.yaml": chaintest.Header + "stages: [helm: {values: {a: b}}]"}}.
		Fails(t, "values must be a string that holds YAML", "a mapping goes under valuesObject")
}
