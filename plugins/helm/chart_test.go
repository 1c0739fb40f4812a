package helm_test

import (
	"fmt"
	"strings"
	"testing"

	"argocd-chain/chain/chaintest"
)

func TestChartsThatCannotBeLoaded(t *testing.T) {
	web := chart("web/", "web", "1.0.0", "")
	for _, test := range []struct {
		fields string
		parts  files
		want   string
	}{
		{"", nil, `chart file "Chart.yaml" does not exist`},
		{"", files{"app/Chart.yml": ""}, `did you mean "Chart.yml"?`},
		{"chart: ../webb", web, `did you mean "../web"?`},
		{"chart: ../../web", web, "outside the repository"},
		{"chart: ../web/Chart.yaml", web, "neither a folder nor a .tgz"},
		{"chart: oci://example.com/web", nil, "repoURL"},
		{"targetRevision: 1.0.0", nil, "targetRevision needs repoURL"},
		{"repoURL: " + repoURL, nil, "repoURL needs chart"},
		{"", chart("app/", "web", "1.0.0", "type: library"), "library chart"},
		{"", chart("app/", "web", "one", ""), `Chart.yaml: version "one" is invalid`},
		{"", chart("app/", "../web", "1.0.0", ""), "is invalid"},
		{"", files{"app/Chart.yaml": "name: [web"}, "Chart.yaml: line 1"},
		{"", files{"app/Chart.yaml": chartYAML("web", "1.0.0", "dependencies: [null]")}, "null"},
		{"", merged(showing("1"), files{"app/values.yaml": "a:\n\t- 1"}), "values.yaml: line 2: invalid YAML"},
		{"", merged(showing("1"), files{"app/.helmignore": "**/*.bak"}), ".helmignore: double-star"},
		{"", merged(showing("1"), files{"app/charts/README.md": ""}), "charts/README.md is not a chart"},
		{"", merged(showing("1"), files{"app/charts/db.tgz": "version https://git-lfs"}), "charts/db.tgz: not a gzipped chart archive"},
		{"", merged(showing("1"), files{"app/charts/db.tgz": tgz(t, web)[:120]}), "charts/db.tgz: the archive is damaged"},
	} {
		wantFailure(t, app(test.fields, test.parts), test.want)
	}
}

func TestSymlinksAreFollowedOnlyInsideTheRepository(t *testing.T) {
	parts := merged(showing(`.Files.Get "conf/a.txt"`), chart("db/", "db", "1.0.0", ""), files{
		"shared/a.txt": "shared", "app/conf": chaintest.Link("../shared"), "app/charts/db": chaintest.Link("../../db"),
	})
	wantShown(t, app("", parts), `db="1.0.0" web="shared"`)
	for _, target := range []string{"/etc/hosts", "../../outside", "missing"} {
		link := files{"app/leak": chaintest.Link(target)}
		wantFailure(t, app("", parts, link), "leak is a symlink that leads to no file of the repository")
		wantShown(t, app("", parts, link, files{"app/.helmignore": "leak"}), `db="1.0.0" web="shared"`)
	}
	wantFailure(t, app("", parts, files{"app/templates/up": chaintest.Link("..")}), "templates/up is a symlink to a folder that holds it")
}

func TestAnIgnoredFileIsNotEvenRead(t *testing.T) {
	c := app("", showing(`.Files.Get "big.bin"`), files{"app/.helmignore": "*.bin", "app/big.bin": "content"})
	wantShown(t, c, `web=""`)
	if reads := fmt.Sprint(outcomeOf(t, c).Reads); strings.Contains(reads, "big.bin") || !strings.Contains(reads, "map.yaml") {
		t.Errorf("the render read %s", reads)
	}
}

func TestAPackedChart(t *testing.T) {
	packed := files{"web.tgz": tgz(t, merged(chart("web/", "web", "1.0.0", ""), files{
		"web/templates/map.yaml": configMap(".Values"), "web/values.yaml": "a: 1", "web/values-ha.yaml": "a: 3",
		"web/.helmignore": "tests/", "web/templates/tests/a.yaml": `{{ fail "ignored" }}`,
	}))}
	wantShown(t, app("chart: /web.tgz", packed), `web={"a":1}`)
	wantShown(t, app("chart: /web.tgz, valueFiles: [values-ha.yaml]", packed), `web={"a":3}`)
	wantShown(t, app("chart: /web.tgz, valueFiles: [values-ha.yaml]", packed, files{"app/values-ha.yaml": "a: 5"}), `web={"a":5}`)
	wantFailure(t, app("chart: /web.tgz, valueFiles: [values.yaml]", packed), `"values.yaml" does not exist`)
}

func TestArchiveEntriesStayInTheChartsFolder(t *testing.T) {
	for _, name := range []string{"db/../../up", "db//etc/hosts", `db\..\up`, "Chart.yaml"} {
		archive := tgz(t, merged(chart("db/", "db", "1.0.0", ""), files{name: ""}))
		wantFailure(t, app("", showing("1"), files{"app/charts/db.tgz": archive}), "lies outside the chart's folder")
	}
}

func TestAllOfAChartSharesOneAllowance(t *testing.T) {
	db := chart("db/", "db", "1.0.0", "")
	heavy := tgz(t, merged(db, files{"db/zeros": string(make([]byte, 51<<20))}))
	app("", showing("1"), files{"app/charts/a.tgz": heavy, "app/charts/b.tgz": heavy}).Fails(t, "charts/b.tgz", "limit of 100 MiB")

	empties := merged(db)
	for i := range 1000 {
		empties[fmt.Sprint("db/", i)] = ""
	}
	crowd, archive := showing("1"), tgz(t, empties)
	for i := range 101 {
		crowd[fmt.Sprintf("app/charts/%d.tgz", i)] = archive
	}
	app("", crowd).Fails(t, "limit of 100000 files")

	nested := tgz(t, db)
	for range 33 {
		nested = tgz(t, merged(db, files{"db/charts/db.tgz": nested}))
	}
	app("", showing("1"), files{"app/charts/db.tgz": nested}).Fails(t, "nested deeper than the limit of 32")
}

func TestARemoteChart(t *testing.T) {
	host := publishing(t, map[string]files{"web 1.0.0": nil, "web 1.1.0": nil, "web 2.0.0": nil})
	remote := func(revision string) chaintest.Case {
		return withHost(app("repoURL: "+repoURL+", chart: web, targetRevision: '"+revision+"'"), host)
	}
	wantShown(t, remote("1.0.0"), `web="1.0.0"`)
	wantShown(t, remote("1.x"), `web="1.1.0"`)
	wantFailure(t, remote("3.0.0"), "3.0.0")
	if pinned, ranged := outcomeOf(t, remote("1.0.0")).Volatile, outcomeOf(t, remote("1.x")).Volatile; pinned != "" || ranged == "" {
		t.Errorf("a pinned chart is volatile because %q, and a range because %q", pinned, ranged)
	}
}

func TestAnOCIURLMayEndInTheChartsName(t *testing.T) {
	for _, fields := range []string{
		"repoURL: oci://example.com/charts/web", "repoURL: oci://example.com/charts/web/, chart: .",
		"repoURL: oci://example.com/charts, chart: web", "repoURL: example.com/charts, chart: web",
	} {
		host := &upstream{}
		withHost(app(fields+", targetRevision: 1.0.0"), host).Fails(t, `chart "web"`)
		if len(host.asked) == 0 || host.asked[0] != "oci://example.com/charts/web" {
			t.Errorf("{%s} asked for %q", fields, host.asked)
		}
	}
}

func TestOnlyHelm3RendersAChartOfAnUnknownFormat(t *testing.T) {
	parts := merged(showing("1"), files{"app/Chart.yaml": "{apiVersion: v9, name: web, version: 1.0.0}"})
	app("", parts).Fails(t, `Chart.yaml has the apiVersion "v9"`)
	if got := shown(t, app("version: v3", parts)); got != "web=1" {
		t.Errorf("Helm 3 gives %s", got)
	}
}
