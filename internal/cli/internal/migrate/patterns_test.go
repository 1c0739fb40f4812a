package migrate

import (
	"math/rand/v2"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestGlobsChooseWhatADirectorySourcesPatternDoes(t *testing.T) {
	// Each piece of a pattern, with what Argo CD means by it.
	pieces := [][2]string{
		{"*", ".*"}, {"*", ".*"}, {"**", ".*"}, {"?", "."}, {"[ay]", "[ay]"}, {"[!a]", "[^a]"}, {"{a,b/*}", "(a|b/.*)"}, {"{yaml,jsonnet}", "(yaml|jsonnet)"},
		{"a", "a"}, {"b", "b"}, {"/", "/"}, {".", `\.`}, {".json", `\.json`}, {"ml", "ml"}, {"on", "on"}, {".yaml", `\.yaml`},
	}
	var names []string
	for _, folder := range []string{"", "a/", "b/", "b/a/", "a.yaml/", "on/b/"} {
		for _, stem := range []string{"", "a", "b", "ab", "a.json", "on"} {
			for _, extension := range []string{".yaml", ".yml", ".json", ".jsonnet", ".txt", "yaml"} {
				names = append(names, folder+stem+extension)
			}
		}
	}
	random := rand.New(rand.NewPCG(1, 1))
	matches := 0
	for range 2000 {
		var written, meaning string
		for range 1 + random.IntN(4) {
			piece := pieces[random.IntN(len(pieces))]
			written, meaning = written+piece[0], meaning+piece[1]
		}
		recurse, meant := random.IntN(4) > 0, regexp.MustCompile("^"+meaning+"$")
		patterns, err := parsePatterns(written, recurse)
		if err != nil {
			t.Fatal(err)
		}
		all, plain := globsOf(patterns, recurse), globsEndingIn(patterns, recurse, plainExtensions...)
		if !recurse && strings.Contains(anyOf(all), "/") {
			t.Fatalf("%q became %q, which enters folders", written, all)
		}
		for _, name := range names {
			if !recurse && strings.Contains(name, "/") {
				continue
			}
			want := meant.MatchString(name)
			wantPlain := want && slices.Contains(plainExtensions, strings.TrimPrefix(path.Ext(name), "."))
			if matchesAny(all, name) != want || matchesAny([]string{anyOf(plain)}, name) != wantPlain {
				t.Fatalf("%q with recurse %t became %q and %q, for which %s should give %t and %t", written, recurse, all, plain, name, want, wantPlain)
			}
			if wantPlain {
				matches++
			}
		}
	}
	if matches < 10_000 {
		t.Errorf("only %d names matched", matches)
	}
}
