package exec

import (
	"archive/tar"
	"bytes"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"argocd-chain/chain/workcopy"
)

func archiveOf(t testing.TB, headers ...tar.Header) []byte {
	var archive bytes.Buffer
	writer := tar.NewWriter(&archive)
	for _, header := range headers {
		if err := writer.WriteHeader(&header); err != nil {
			t.Fatal(err)
		}
		if _, err := writer.Write(bytes.Repeat([]byte("x"), int(header.Size))); err != nil {
			t.Fatal(err)
		}
	}
	if err := writer.Close(); err != nil {
		t.Fatal(err)
	}
	return archive.Bytes()
}

func file(name string, size int64) tar.Header { return tar.Header{Name: name, Size: size} }

func link(flag byte, name, target string) tar.Header {
	return tar.Header{Typeflag: flag, Name: name, Linkname: target}
}

func ordinaryArchive(t testing.TB) []byte {
	return archiveOf(t, tar.Header{Typeflag: tar.TypeDir, Name: "./"}, file("./a/b/c", 1), file("a/b/c", 2),
		link(tar.TypeLink, "hard", "./a/b/c"), link(tar.TypeSymlink, "a/soft", "../hard"))
}

func TestTarAsToolsWriteIt(t *testing.T) {
	files, err := readTar(t.Context(), append(ordinaryArchive(t), make([]byte, 8192)...))
	copied := workcopy.New(fstest.MapFS{})
	if err == nil {
		err = copied.ReplaceWith(files)
	}
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"a/b/c", "hard", "a/soft"} {
		if data, err := copied.ReadFile(name); string(data) != "xx" {
			t.Errorf("%s holds %q: %v", name, data, err)
		}
	}
}

func TestHostileTarIsRefused(t *testing.T) {
	whole := archiveOf(t, file("a", 512), file("b", 512))
	bomb := []tar.Header{file("big", 1<<20)}
	for i := range 100 {
		bomb = append(bomb, link(tar.TypeLink, fmt.Sprint(i), "big"))
	}
	for name, c := range map[string]struct {
		archive []byte
		want    string
	}{
		"a path upwards":         {archiveOf(t, file("a/../../b", 1)), "no path within"},
		"an absolute path":       {archiveOf(t, file("/a", 1)), "no path within"},
		"a link upwards":         {archiveOf(t, link(tar.TypeSymlink, "a/b", "../../c")), "leads out"},
		"an absolute link":       {archiveOf(t, link(tar.TypeSymlink, "a", "/c")), "leads out"},
		"a write through a link": {archiveOf(t, link(tar.TypeSymlink, "a", "b"), file("a/c", 1)), "more than one of"},
		"a link over a folder":   {archiveOf(t, file("a/c", 1), link(tar.TypeSymlink, "a", "b")), "more than one of"},
		"a file as the root":     {archiveOf(t, file(".", 1)), "more than one of"},
		"a hard link outwards":   {archiveOf(t, link(tar.TypeLink, "a", "../b")), "no earlier file"},
		"a device":               {archiveOf(t, tar.Header{Typeflag: tar.TypeChar, Name: "a"}), "not a file"},
		"a bomb of hard links":   {archiveOf(t, bomb...), "twice its size"},
		"a size that is a lie":   {archiveOf(t, file("a", 1<<20))[:2048], "twice its size"},
		"an endless name":        {archiveOf(t, file(strings.Repeat("a/", 3000)+"a", 1)), "longer than"},
		"a cut between entries":  {whole[:1024], "not one whole tar"},
		"a cut within an entry":  {whole[:1800], "not one whole tar"},
		"two archives":           {slices.Concat(whole, whole), "not one whole tar"},
		"no entries":             {archiveOf(t), "is empty"},
		"nothing":                {nil, "not one whole tar"},
	} {
		if _, err := readTar(t.Context(), c.archive); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
}

func FuzzReadTar(f *testing.F) {
	f.Add(ordinaryArchive(f))
	f.Fuzz(func(t *testing.T, archive []byte) {
		files, err := readTar(t.Context(), archive)
		if err != nil {
			return
		}
		if err := fs.WalkDir(files, ".", func(_ string, _ fs.DirEntry, err error) error { return err }); err != nil {
			t.Errorf("an accepted archive is no tree: %v", err)
		}
	})
}
