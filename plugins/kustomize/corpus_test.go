package kustomize_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"sigs.k8s.io/kustomize/kyaml/filesys"

	"argocd-chain/chain"
	"argocd-chain/chain/chaintest"
	"argocd-chain/chain/object"
)

type corpusCase struct{ Name, Dir, Path, Tool string }

// replay is a stage that adds objects which are already parsed.
type replay struct{ objects []object.Object }

func (*replay) Check(*chain.Checker) chain.Role { return chain.Renderer }

func (r *replay) Run(context.Context, *chain.Step) ([]object.Object, error) { return r.objects, nil }

func replayed(objects []object.Object, stage string) chaintest.Case {
	c := chainOf("- replay: {}\n- kustomize: "+stage+"\n", nil)
	c.Kinds = append(c.Kinds, chain.Kind{Name: "replay", New: func() chain.Stage { return &replay{objects} }})
	return c
}

func corpus(t testing.TB) (root string, cases []corpusCase) {
	if root = os.Getenv("CORPUS"); root == "" {
		t.Skip("CORPUS is not set")
	}
	data, err := os.ReadFile(filepath.Join(root, "cases.json"))
	if err == nil {
		err = json.Unmarshal(data, &cases)
	}
	if err != nil {
		t.Fatal(err)
	}
	return root, cases
}

func TestCorpusEqualsKrusty(t *testing.T) {
	root, cases := corpus(t)
	for _, c := range cases {
		if c.Tool != "kustomize" {
			continue
		}
		t.Run(c.Name, func(t *testing.T) {
			dir := path.Join(c.Dir, c.Path)
			want, err := byKrusty(filesys.MakeFsOnDisk(), filepath.Join(root, dir))
			if err != nil {
				t.Fatal(err)
			}
			wantSame(t, folderOf(os.DirFS(root), dir).Objects(t), want)
		})
	}
}

// inMemoryCopy keeps the disk out of a benchmark.
func inMemoryCopy(b *testing.B, root string) files {
	copied := files{}
	err := fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		data, err := os.ReadFile(filepath.Join(root, name))
		copied[name] = string(data)
		return err
	})
	if err != nil {
		b.Fatal(err)
	}
	return copied
}

// BenchmarkCorpus builds each kustomization, and annotates the objects of each chart.
func BenchmarkCorpus(b *testing.B) {
	root, cases := corpus(b)
	for _, c := range cases {
		b.Run(c.Name, func(b *testing.B) {
			copied := inMemoryCopy(b, filepath.Join(root, c.Dir))
			if c.Tool == "kustomize" {
				repeat(b, folderOf(copied.FS(), path.Join(".", c.Path)))
				return
			}
			repeat(b, replayed(chainOf("- helm: {}\n", copied).Objects(b), "{commonAnnotations: {team: shop}}"))
		})
	}
}

// BenchmarkGrowth renames, labels and patches ever more objects that refer to each other.
func BenchmarkGrowth(b *testing.B) {
	for _, apps := range []int{30, 300, 3000} {
		b.Run(fmt.Sprint(2*apps, "objects"), func(b *testing.B) {
			var all []string
			for i := range apps {
				name := strings.NewReplacer("web", fmt.Sprint("web", i), "settings", fmt.Sprint("settings", i))
				all = append(all, name.Replace(deployment), name.Replace(configMap("settings")))
			}
			repeat(b, replayed(parse(b, documents(all...)), `{namespace: shop, namePrefix: p-, commonLabels: {a: b}, images: ["nginx:2"],
  patches: [{target: {kind: Deployment}, patch: "{kind: Deployment, metadata: {name: any}, spec: {paused: true}}"}]}`))
		})
	}
}

func repeat(b *testing.B, c chaintest.Case) {
	c.Objects(b)
	b.ReportAllocs()
	for b.Loop() {
		c.Objects(b)
	}
}
