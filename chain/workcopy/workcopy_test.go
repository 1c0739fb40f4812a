package workcopy_test

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"testing/fstest"

	"argocd-chain/chain/chaintest"
	"argocd-chain/chain/workcopy"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// listing shows every entry with its content or target.
func listing(t *testing.T, system fs.FS) string {
	t.Helper()
	var b strings.Builder
	must(t, fs.WalkDir(system, ".", func(name string, e fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
		case e.IsDir():
			fmt.Fprintf(&b, "%s/ ", name)
		case e.Type() == fs.ModeSymlink:
			target, _ := fs.ReadLink(system, name)
			fmt.Fprintf(&b, "%s->%s ", name, target)
		default:
			data, _ := fs.ReadFile(system, name)
			fmt.Fprintf(&b, "%s=%s ", name, data)
		}
		return err
	}))
	return strings.TrimSpace(b.String())
}

func TestIsAFileSystem(t *testing.T) {
	files := workcopy.New(chaintest.Files{"a/b": "1", "a/gone": "2", ".git/config": "3", "link": chaintest.Link("a/b")}.FS())
	must(t, files.WriteFile("new/c", []byte("4")))
	must(t, files.Remove("a/gone"))
	must(t, fstest.TestFS(files, "a/b", "new/c", "link"))
	if got, want := listing(t, files), "a/ a/b=1 link->a/b new/ new/c=4"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestNothingLeadsOutside(t *testing.T) {
	outer := t.TempDir()
	repo, secret := filepath.Join(outer, "repo"), filepath.Join(outer, "secret")
	must(t, os.MkdirAll(filepath.Join(repo, "sub"), 0o755))
	must(t, os.WriteFile(secret, []byte("hunter2"), 0o644))
	for link, target := range map[string]string{"absolute": secret, "up": "../secret", "sub/top": "..", "sneaky": "sub/top/../secret", "loop": "loop"} {
		must(t, os.Symlink(target, filepath.Join(repo, link)))
	}
	// DirFS confines nothing, so only the working copy stands in the way.
	files := workcopy.New(os.DirFS(repo))
	for _, name := range []string{"absolute", "up", "sneaky", "sub/top/up", "../secret", secret} {
		if _, err := files.ReadFile(name); !errors.Is(err, workcopy.ErrOutside) {
			t.Errorf("reading %s: %v", name, err)
		}
		if err := files.WriteFile(name, nil); !errors.Is(err, workcopy.ErrOutside) {
			t.Errorf("writing %s: %v", name, err)
		}
	}
	if _, err := files.ReadFile("loop"); !errors.Is(err, syscall.ELOOP) {
		t.Errorf("reading a loop: %v", err)
	}
	exported := t.TempDir()
	must(t, files.Export(exported))
	if got, want := listing(t, os.DirFS(exported)), "sub/ sub/top->.."; got != want {
		t.Errorf("a program would get %s, want %s", got, want)
	}
}

func TestPipeIsRefusedAndNotAwaited(t *testing.T) {
	dir := t.TempDir()
	must(t, syscall.Mkfifo(filepath.Join(dir, "pipe"), 0o644))
	if _, err := workcopy.New(os.DirFS(dir)).ReadFile("pipe"); err == nil {
		t.Error("a pipe was read")
	}
	if err := workcopy.New(fstest.MapFS{}).ReplaceWith(os.DirFS(dir)); err == nil {
		t.Error("a pipe was taken in")
	}
}

func TestForkKeepsItsWritesAndReportsChanges(t *testing.T) {
	files := workcopy.New(chaintest.Files{"same": "0", "edit": "1", "dir/a": "2"}.FS())
	before := files.Fork()
	must(t, files.ReplaceWith(chaintest.Files{"same": "0", "edit": "3", "dir": "now a file"}.FS()))
	var got []string
	for _, c := range files.ChangesSince(before) {
		got = append(got, fmt.Sprintf("%s:%s>%s:%t:%t", c.Path, c.Before, c.After, c.Added, c.Removed))
	}
	if want := "dir:>now a file:true:false dir/a:2>:false:true edit:1>3:false:false"; strings.Join(got, " ") != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if got, want := listing(t, before), "dir/ dir/a=2 edit=1 same=0"; got != want {
		t.Errorf("the fork holds %s, want %s", got, want)
	}
}

func TestAWithheldFolderIsExportedWithOnlyWhatWasWritten(t *testing.T) {
	files := workcopy.New(chaintest.Files{"kept": "0", "out/old": "1", "out/deep/old": "2", "out/other/old": "3", "unused/old": "4"}.FS())
	files.Withhold([]string{"out", "unused"})
	must(t, files.WriteFile("out/deep/new", []byte("5")))
	dir := t.TempDir()
	must(t, files.Fork().Export(dir))
	if got, want := listing(t, workcopy.New(os.DirFS(dir))), "kept=0 out/ out/deep/ out/deep/new=5"; got != want {
		t.Errorf("it holds %s, want %s", got, want)
	}
}

func TestExportMakesProgramsExecutable(t *testing.T) {
	dir := t.TempDir()
	must(t, workcopy.New(chaintest.Files{"script": "#!/bin/sh\n", "data": "x"}.FS()).Export(dir))
	for name, want := range map[string]bool{"script": true, "data": false} {
		info, err := os.Stat(filepath.Join(dir, name))
		must(t, err)
		if got := info.Mode()&0o100 != 0; got != want {
			t.Errorf("%s has mode %s", name, info.Mode())
		}
	}
}

func randomName(random *rand.Rand) string {
	name := "."
	for range 1 + random.IntN(3) {
		name = path.Join(name, string(rune('a'+random.IntN(3))))
	}
	return name
}

func randomTree(t *testing.T, random *rand.Rand) string {
	dir := t.TempDir()
	for i := range 6 {
		// Clashes between the random names just make the tree smaller.
		name := filepath.Join(dir, randomName(random))
		_ = os.MkdirAll(filepath.Dir(name), 0o755)
		if i == 5 {
			_ = os.Symlink(randomName(random), name)
		} else {
			_ = os.WriteFile(name, []byte{byte('0' + random.IntN(2))}, 0o644)
		}
	}
	return dir
}

func TestEditsMatchARealFolder(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	for range 150 {
		base, mirror := randomTree(t, random), t.TempDir()
		must(t, os.CopyFS(mirror, os.DirFS(base)))
		original := listing(t, os.DirFS(base))
		files := workcopy.New(os.DirFS(base))
		for i := range 8 {
			name := randomName(random)
			switch real, _ := files.Resolve(name); random.IntN(5) {
			case 0:
				other := randomTree(t, random)
				must(t, files.ReplaceWith(os.DirFS(other)))
				mirror = other
			case 1, 2:
				if files.Remove(name) == nil {
					must(t, os.RemoveAll(filepath.Join(mirror, name)))
				}
			default:
				if data := fmt.Append(nil, i); files.WriteFile(name, data) == nil {
					must(t, os.MkdirAll(filepath.Join(mirror, path.Dir(real)), 0o755))
					must(t, os.WriteFile(filepath.Join(mirror, name), data, 0o644))
				}
			}
			if got, want := listing(t, files), listing(t, os.DirFS(mirror)); got != want {
				t.Fatalf("got  %s\nwant %s", got, want)
			}
		}
		if listing(t, os.DirFS(base)) != original {
			t.Fatal("the base was written")
		}
	}
}

func TestSameFingerprintMeansSameView(t *testing.T) {
	random := rand.New(rand.NewPCG(9, 10))
	var trees []fs.FS
	for range 40 {
		trees = append(trees, os.DirFS(randomTree(t, random)))
	}
	alike := 0
	for range 2000 {
		file, dir := randomName(random), randomName(random)
		view := func(files *workcopy.FS) string {
			data, readErr := files.ReadFile(file)
			entries, listErr := files.ReadDir(dir)
			seen := fmt.Sprint(string(data), readErr, listErr)
			for _, e := range entries {
				seen += e.Name() + e.Type().String()
			}
			return seen
		}
		one, other := trees[random.IntN(20)], trees[20+random.IntN(20)]
		files := workcopy.New(one)
		want := view(files)
		if workcopy.NewFingerprinter(one).Fingerprint(files.Reads()) != workcopy.NewFingerprinter(other).Fingerprint(files.Reads()) {
			continue
		}
		alike++
		if got := view(workcopy.New(other)); got != want {
			t.Fatalf("one fingerprint, but %s and %s", got, want)
		}
	}
	if alike < 100 {
		t.Errorf("only %d pairs were alike", alike)
	}
}

func TestUsageHoldsWhatAViewAndItsForksUsed(t *testing.T) {
	files := workcopy.New(fstest.MapFS{
		"read": {}, "peeked": {}, "edited": {}, "other": {}, "dir/gone": {},
		"link": {Mode: fs.ModeSymlink, Data: []byte("read")},
	})
	usage := workcopy.NewUsage()
	view := files.Observed(usage)
	second := func(_ []byte, err error) error { return err }
	if err := errors.Join(files.Remove("dir/gone"), second(view.Fork().ReadFile("link")), second(view.Peek("peeked")),
		second(view.Edit("edited")), second(files.ReadFile("other")), view.Export(t.TempDir())); err != nil {
		t.Fatal(err)
	}
	want := map[string]workcopy.Use{
		"read": workcopy.UseContent, "edited": workcopy.UseContent | workcopy.UseEdit, "peeked": 0, "other": 0, "dir/gone": 0,
	}
	for name, use := range want {
		if got := usage.Of(name); got != use {
			t.Errorf("the use of %s is %b, want %b", name, got, use)
		}
	}
	if _, err := view.ReadDir("dir"); err != nil || usage.Of("dir/gone") != workcopy.UseName {
		t.Errorf("after a listing, the use of a removed file is %b (%v)", usage.Of("dir/gone"), err)
	}
	if err := view.WriteTar(io.Discard); err != nil || usage.Of("other") != workcopy.UseUnknown {
		t.Errorf("after a tar, the use of a file is %b (%v)", usage.Of("other"), err)
	}
}

func TestWritesSinceTellsChangesFromRewrites(t *testing.T) {
	files := workcopy.New(fstest.MapFS{"same": {Data: []byte("a")}, "other": {Data: []byte("a")}, "dir/a": {}, "undone": {}})
	before := files.Fork()
	a, b := []byte("a"), []byte("b")
	if err := errors.Join(files.WriteFile("same", a), files.WriteFile("other", b), files.WriteFile("new/file", a), files.Remove("dir"),
		files.WriteFile("brief", a), files.Remove("brief"), files.WriteFile("undone", a)); err != nil {
		t.Fatal(err)
	}
	files.Restore(before, "undone")
	want := map[string]bool{"same": false, "other": true, "new/file": true, "dir": true, "brief": false}
	if got := files.WritesSince(before); !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
