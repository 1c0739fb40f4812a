package quickyaml

import (
	"bytes"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

// agrees fails if the quick path gives anything but the library's bytes, and says whether it gave any.
func agrees(t testing.TB, document []byte) bool {
	t.Helper()
	got, taken := ToJSON(document)
	if !taken {
		return false
	}
	if want, err := yaml.YAMLToJSON(document); err != nil || !bytes.Equal(got, want) {
		t.Fatalf("for %.2000q\n got %.2000s\nwant %.2000s (%v)", document, got, want, err)
	}
	return true
}

var everyday = []string{
	"",
	"# only a comment\n",
	"---\nb: 1\na: 2\nb: 3\n",
	"a:\n- x\n- k: v\n  j: [1, two, '3', {a: b, \"c\":d}]\n-\n- - deep\nb: {}\nc: []\n",
	"ints: [0, -1, 0644, 0x1F, 1_000, 9007199254740993, 18446744073709551615]\nf: 1.50\ng: 6063e25\n",
	"words: [yes, No, off, ~, null, nil]\ndate: 2024-01-02\nversion: 1.2.3\nflag: --port=1\n",
	"plain: goes on\n  over lines\n\n  and more # comment\nurl: http://x/#y\n",
	"a: |\n  one\n   two\n\n  ---\nb: >-\n  folded\n  text\n\n   kept\n  more\nc: |+\n  x\n\nd: |2-\n    x\n  \ty\n",
	"a: \"tab\\t <&> \\u00e9 \\\n  \\ joined\n\n  folded\"\n'b''s': 'it''s\n  é'\n",
	"a: [\n  1,\n  2,\n]\n",
}

func TestTakesEverydayYAML(t *testing.T) {
	for _, document := range everyday {
		if !agrees(t, []byte(document)) {
			t.Errorf("declined %q", document)
		}
	}
}

func TestAgreesWithTheLibraryOnScrambledDocuments(t *testing.T) {
	pieces := []string{
		"\n", "\n", "\n ", "\n  ", "\n    ", " ", "  ", "\t", "- ", "-", ": ", ":", "a: ", "b:", "#", " # c", "|", ">", "|-", ">+", "|1",
		"'", "\"", "\\", "[", "]", "{", "}", ",", "?", "&a ", "*a", "!!str ", "<<", "---", "...", "1", "0", ".", "e", "_", "x", "y", "é", "%", ".inf",
	}
	random := rand.New(rand.NewPCG(1, 2))
	taken := 0
	const rounds = 60_000
	for range rounds {
		document := everyday[random.IntN(len(everyday))]
		for range 1 + random.IntN(4) {
			at := random.IntN(len(document) + 1)
			document = document[:at] + pieces[random.IntN(len(pieces))] + document[min(at+random.IntN(4), len(document)):]
		}
		if agrees(t, []byte(document)) {
			taken++
		}
	}
	if taken < rounds/5 {
		t.Errorf("only %d of %d documents took the quick path", taken, rounds)
	}
}

func FuzzToJSON(f *testing.F) {
	for _, document := range everyday {
		f.Add([]byte(document))
	}
	f.Fuzz(func(t *testing.T, document []byte) { agrees(t, document) })
}

func corpusDocuments(t testing.TB) (documents [][]byte) {
	corpus := os.Getenv("CORPUS")
	if corpus == "" {
		t.Skip("CORPUS is unset")
	}
	separator := regexp.MustCompile(`(?m)^---.*\n`)
	err := filepath.WalkDir(corpus, func(name string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(name) != ".yaml" || strings.Contains(name, "/templates/") {
			return err
		}
		data, err := os.ReadFile(name)
		for _, document := range separator.Split(string(data), -1) {
			documents = append(documents, []byte(document))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return documents
}

func TestAgreesWithTheLibraryOnTheCorpus(t *testing.T) {
	var taken, all int
	for _, document := range corpusDocuments(t) {
		if all += len(document); agrees(t, document) {
			taken += len(document)
		}
	}
	if taken < all*9/10 {
		t.Errorf("only %d of %d bytes took the quick path", taken, all)
	}
}

func BenchmarkToJSON(b *testing.B) {
	documents := corpusDocuments(b)
	b.Run("quick", func(b *testing.B) {
		for b.Loop() {
			for _, document := range documents {
				ToJSON(document)
			}
		}
	})
	b.Run("library", func(b *testing.B) {
		for b.Loop() {
			for _, document := range documents {
				_, _ = yaml.YAMLToJSON(document)
			}
		}
	})
}
