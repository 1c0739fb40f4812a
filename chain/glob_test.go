package chain_test

import (
	"math/rand/v2"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"

	"argocd-chain/chain/chaintest"
	"argocd-chain/chain/rendering"
)

func globbing(glob string, files chaintest.Files) chaintest.Case {
	return app("stages: [manifests: {files: ['"+glob+"'], ignoreMissingFiles: true}]", files)
}

func TestEveryWildcardButTwoStarsEntersLinkedFolders(t *testing.T) {
	files := chaintest.Files{
		"parts/own/app.yaml": configMap("own"), "shared/app.yaml": configMap("shared"), "shared/deep/db.yaml": configMap("deep"),
		"parts/shared": chaintest.Link("../shared"), "parts/own/up": chaintest.Link(".."),
		"parts/file": chaintest.Link("../shared/app.yaml"), "parts/nowhere": chaintest.Link("gone"),
	}
	for glob, want := range map[string]string{
		"parts/*/app.yaml":               "own shared",
		"parts/s*/*.yaml":                "shared",
		"parts/**/app.yaml":              "own",
		"parts/*/**/*.yaml":              "own shared deep",
		"parts/**/shared/*.yaml":         "shared",
		"parts/**/s?ared/**":             "shared deep",
		"parts/{own/**/app,*/deep/*}.y*": "own deep",
		"{parts/own,shared}/app.yaml":    "own shared",
	} {
		if got := strings.ReplaceAll(chaintest.Names(globbing(glob, files).Objects(t)), "ConfigMap/", ""); got != want {
			t.Errorf("%s gave %s, want %s", glob, got, want)
		}
	}
}

func TestAGlobFailsOnWhatItCannotRead(t *testing.T) {
	files := chaintest.Files{"a/app.yaml": chaintest.Link("gone"), "b/out": chaintest.Link("../.."), "c.yaml": configMap("c")}
	for glob, want := range map[string]string{
		"a/**/app.yaml":    `"a/app.yaml" does not exist`,
		"{a/app,c}.yaml":   `"a/app.yaml" does not exist`,
		"b/**/*/app.yaml":  "leads outside the repository",
		"{c,../c}.yaml":    "leads outside the repository",
		"{c.yaml":          "is not a valid glob",
		"{c.yaml,[a/b].*}": "is not a valid glob",
	} {
		t.Run(glob, func(t *testing.T) { globbing(glob, files).Fails(t, want) })
	}
}

func TestWithNoLinksAGlobMatchesWhatTheLibraryDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	some := func(most int, of ...string) (parts []string) {
		for range 1 + random.IntN(most) {
			parts = append(parts, of[random.IntN(len(of))])
		}
		return parts
	}
	files, objectIn := chaintest.Files{}, map[string]string{}
	for i := range 60 {
		name := path.Join("top", path.Join(some(3, "", "a", "b", "ab", "a,b", "[a]", "{a}")...), some(1, "x.yaml", "y.yaml", ".z.yaml")[0])
		objectIn[name] = "o" + strings.Repeat("x", i)
		files[name] = configMap(objectIn[name])
	}
	matching := 0
	for range 600 {
		glob := "top/" + path.Join(some(3, "*", "**", "a", "a*", "?", "[ab]", "[!a]*", "{a,b}", "{a/*,b}", "{**,a{b,}}", `\[a\]`, `\{a\}`, "a[,]b")...) +
			"/" + some(1, "*", "**", "x.yaml", "{x,y}.yaml", "*.yaml")[0]
		names, err := doublestar.Glob(files.FS(), glob, doublestar.WithFilesOnly())
		if err != nil {
			t.Fatal(glob, err)
		}
		slices.Sort(names)
		var want []string
		for _, name := range slices.Compact(names) {
			want = append(want, "ConfigMap/"+objectIn[name])
		}
		matching += min(1, len(want))
		c := app("stages: [manifests: {files: ['always.yaml', '"+glob+"'], ignoreMissingFiles: true}]", files)
		c.Files["always.yaml"] = configMap("always")
		if got := chaintest.Names(c.Objects(t)[1:]); got != strings.Join(want, " ") {
			t.Fatalf("%s gave %s, want %s", glob, got, want)
		}
	}
	if matching < 200 {
		t.Errorf("only %d globs match anything", matching)
	}
}

func TestAnEmptyChoiceInBracesStaysInTheChainsFolder(t *testing.T) {
	c := chaintest.Case{Kinds: kinds, Request: rendering.Request{Dir: "app"}, Files: chaintest.Files{
		"app/chain.yaml": chaintest.Header + "stages: [manifests: {files: ['{,more}/a.yaml']}]",
		"a.yaml":         configMap("root"), "app/a.yaml": configMap("own"), "app/more/a.yaml": configMap("more"),
	}}
	if got := chaintest.Names(c.Objects(t)); got != "ConfigMap/own ConfigMap/more" {
		t.Errorf("got %s", got)
	}
}
