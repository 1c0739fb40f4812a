package compatibility

import (
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"

	"argocd-chain/e2e/harness"
)

// difference is a row of docs/compatibility.md.
type difference struct {
	// row is the text of its first cell.
	row string
	sample
	// in lists the releases that differ from the plugin; the others must not.
	in []harness.Argo
	// native and ours are a part of what each side gives there.
	native, ours string
}

func differences(schemaURL string) []difference {
	var (
		all    = harness.Releases
		upTo34 = []harness.Argo{harness.Argo34, harness.Argo3, harness.Argo2}
		upTo32 = upTo34[1:]
		only2  = upTo34[2:]
		from32 = all[:len(all)-1]
		upTo35 = all[1:]
	)
	const (
		config = `{apiVersion: v1, kind: ConfigMap, metadata: {name: config}, data: {host: db, copy: old, json: '{"host":"old"}'}}`
		source = "source: {name: config, fieldPath: data.host}"
	)
	replacing := func(source, name, path string) sample {
		return kustomization("replacements: [{"+source+", targets: [{select: {name: '"+name+"'}, fieldPaths: ["+path+"]}]}]", config)
	}
	schema := func(text string) harness.Files { return harness.Files{"app/values.schema.json": text} }
	db := func(dir string) harness.Files { return chartIn(dir, "db", "1.0.0", "1") }

	return []difference{
		{
			"`semverCompare \">=1.0-0 <2\" \"1.5.0-rc1\"`", chart(`semverCompare ">=1.0-0 <2" "1.5.0-rc1"`),
			upTo32, `"v":false`, `"v":true`,
		},
		{
			"`fromToml` of TOML 1.1, such as `a = {b = 1,}`", chart(`fromToml "a = {b = 1,}"`),
			upTo34, `rror`, `"a":{"b":1}`,
		},
		{
			"a `kubeVersion` with a suffix, such as `v1.28.15-eks-1`", chart(".Capabilities.KubeVersion.Version").with("kubeVersion: v1.28.15-eks-1"),
			only2, `"v1.28.15-eks-1"`, `"v1.28.15"`,
		},
		{
			"a `null` for a dependency's `condition`, where the subchart's own default is `false`",
			chart("1").with("valuesObject: {db: {enabled: null}}", db("app/charts/db/"),
				dependsOn("app/", "web", "{name: db, version: 1.0.0, condition: db.enabled}"),
				harness.Files{"app/values.yaml": "db: {enabled: true}", "app/charts/db/values.yaml": "enabled: false"}),
			only2, `[{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"web"}`, `"name":"db"`,
		},
		{
			"a `file://` dependency that has dependencies of its own",
			chart("1").with("", chartIn("api/", "api", "1.0.0", "1"), db("db/"),
				dependsOn("app/", "web", `{name: api, version: 1.0.0, repository: "file://../api"}`),
				dependsOn("api/", "api", `{name: db, version: 1.0.0, repository: "file://../db"}`)),
			all, `[{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"api"}`, `"name":"db"`,
		},
		{
			"a replacement whose target's `name` is a pattern, such as `con.*`", replacing(source, "con.*", "data.copy"),
			upTo32, `"copy":"old"`, `"copy":"db"`,
		},
		{
			"`images`, and a volume with `image.reference`",
			kustomization("images: [{name: data, newTag: new}]",
				"{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {volumes: [{name: a, image: {reference: 'data:old'}}]}}"),
			only2, "data:old", "data:new",
		},
		{
			"`images`, and a digest that is not `sha256`",
			kustomization("images: [{name: data, newName: new}]",
				"{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {containers: [{image: 'data@sha512:01'}]}}"),
			upTo34, "data@sha512", "new@sha512",
		},
		{
			"a replacement with a `delimiter`, into a string of JSON or YAML",
			kustomization("replacements: [{"+source+", targets: [{select: {name: config}, fieldPaths: [data.json.host], options: {delimiter: l}}]}]", config),
			upTo34, "", `{\"host\":\"dbld\"}`,
		},
		{
			"a values file with `[` in its name, under `ignoreMissingValueFiles`",
			chart(".Values").with("valueFiles: ['a[1].yaml'], ignoreMissingValueFiles: true", harness.Files{"app/a[1].yaml": "a: 1"}),
			all[:3], `"v":{}`, `"v":{"a":1}`,
		},
		{
			"a values file whose last line has 4,096 bytes, or a multiple, and no newline",
			chart(".Values.a").with("", harness.Files{"app/values.yaml": "a: 1" + strings.Repeat(" ", 4092)}),
			all[1:2], `"v":null`, `"v":1`,
		},

		{
			"a vendored chart outside the versions of `Chart.yaml`",
			chart("1").with("", db("app/charts/db/"), dependsOn("app/", "web", "{name: db, version: 9.0.0, alias: main}")),
			all, `"name":"db"`, "holds db 1.0.0, but Chart.yaml asks for 9.0.0",
		},
		{
			"a template in `releaseName`", chart(".Release.Name").with(`releaseName: '{{ lower "A" }}'`),
			upTo32, `"v":"a"`, "not a valid release name",
		},
		{
			"a `$ref` in `values.schema.json` to a private or plain HTTP address", chart("1").with("", schema(`{"$ref": "`+schemaURL+`"}`)),
			upTo35, `"v":1`, "`remotes`",
		},
		{
			"an unknown key in a patch's `options`",
			kustomization("patches: [{options: {other: true}, patch: '{apiVersion: v1, kind: ConfigMap, metadata: {name: config}}'}]", config),
			upTo32, `"copy":"old"`, `"other"`,
		},

		{
			"a chart's own file as `$ref` in `values.schema.json`",
			chart("1").with("", schema(`{"$ref": "more.json"}`), harness.Files{"app/more.json": "{}"}),
			all, refused, `"v":1`,
		},
		{
			"a chart's file above 5 MiB", chart("1").with("", harness.Files{"app/big.txt": strings.Repeat("a", 5<<20+1)}),
			from32[1:], "larger than the maximum", `"v":1`,
		},
		{"`.Files.Lines` of an empty file", chart(`.Files.Lines "empty"`).with("", harness.Files{"app/empty": ""}), all[1:2], "out of range", `"v":[]`},
		{"a glob in `valueFiles`", chart(".Values").with("valueFiles: [a*.yaml]", harness.Files{"app/a.yaml": "a: 1"}), upTo32, refused, `"a":1`},
		{"`durationSeconds` and the other new duration functions", chart(`durationSeconds "1m"`), all[1:2], "not defined", `"v":60`},
		{
			"`includeVolumeClaimTemplates` in `labels`", kustomization("labels: [{pairs: {a: b}, includeVolumeClaimTemplates: true}]", statefulSet),
			upTo34, "includeVolumeClaimTemplates", `"labels":{"a":"b"},"name":"data"`,
		},
		{"`toYamlPretty` and `fromToml`", chart(`toYamlPretty (fromToml "a = 1")`), only2, "not defined", `"a: 1"`},
		{"a replacement's `sourceValue`", replacing("sourceValue: new", "config", "data.copy"), only2, "sourceValue", `"copy":"new"`},
		{"a replacement into a string of JSON or YAML", replacing(source, "config", "data.json.host"), upTo32, refused, `{\"host\":\"db\"}`},
		{
			"a JSON patch in YAML's flow style, with no quotes",
			kustomization("patches: [{target: {name: config}, patch: '[{op: add, path: /data/copy, value: new}]'}]", config),
			all, "unable to parse", `"copy":"new"`,
		},
		{
			"a patch file that is empty", kustomization("patches: [{path: p.yaml}]", config).with("", harness.Files{"app/p.yaml": "# none\n"}),
			upTo32, refused, `"copy":"old"`,
		},
	}
}

func TestDifferencesThatRemain(t *testing.T) {
	t.Parallel()
	schemas := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("{}")) }))
	defer schemas.Close()
	harness.EachRelease(t, harness.Options{}, func(t *testing.T, release harness.Argo, argo *harness.Install) {
		for _, d := range differences(schemas.URL + "/schema.json") {
			t.Run(d.row, func(t *testing.T) {
				native, ours := d.render(t, argo)
				if !slices.Contains(d.in, release) {
					wantAlike(t, native, ours)
					return
				}
				has := func(r rendered, part string) bool { return strings.Contains(r.String(), part) }
				if !has(native, d.native) || !has(ours, d.ours) || has(native, d.ours) {
					t.Errorf("Argo CD gives %s\nwant %s\nwe give %s\nwant %s", native, d.native, ours, d.ours)
				}
			})
		}
	})
}

func TestPageListsExactlyTheDifferences(t *testing.T) {
	spelt := map[string]string{
		"[2.14]": "2.14", "[3.2 2.14]": "up to 3.2", "[3.4 3.2 2.14]": "before kustomize 5.8.3", "[3.5 3.4 3.2 2.14]": "up to 3.5",
		"[3.6 3.5 3.4 3.2 2.14]": "all", "[3.6 3.5 3.4]": "from 3.4", "[3.5 3.4 3.2]": "3.1 to 3.5", "[3.5]": "3.5",
		// These end between two releases that the suite runs.
		"`fromToml` of TOML 1.1, such as `a = {b = 1,}`": "up to 3.4", "a glob in `valueFiles`": "up to 3.3",
		"a template in `releaseName`": "up to 3.3, and the first 3.4 and 3.5 releases",
	}
	var want, got []string
	for _, d := range differences("") {
		want = append(want, d.row+" | "+cmp.Or(spelt[d.row], spelt[fmt.Sprint(d.in)]))
	}
	_, tables, _ := strings.Cut(harness.ReadFile(t, harness.Root(), "docs/compatibility.md"), "\n## What still differs\n")
	tables, _, _ = strings.Cut(tables, "\n## ")
	for _, cells := range regexp.MustCompile(`(?m)^\| (.+? \| .+?) \|`).FindAllStringSubmatch(tables, -1) {
		if !strings.HasPrefix(cells[1], "input |") {
			got = append(got, cells[1])
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("the page lists\n%s\nand the test\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}
