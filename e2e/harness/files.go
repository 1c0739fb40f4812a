package harness

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Files is the text of files, by slash path.
type Files map[string]string

// ChainFile puts the two header lines of a chain file before body.
func ChainFile(body string) string {
	return "apiVersion: argocd-chain/v1\nkind: Chain\n" + body + "\n"
}

// PolicyFile puts the two header lines of a policy before body.
func PolicyFile(body string) string {
	return "apiVersion: argocd-chain/v1\nkind: Policy\n" + body + "\n"
}

const linkPrefix = "\x00link:"

// Link is the text in Files of a symbolic link.
func Link(target string) string { return linkPrefix + target }

// WriteTo saves the files under dir. One that starts with #! is executable.
func (f Files) WriteTo(t testing.TB, dir string) {
	t.Helper()
	for name, text := range f {
		path := filepath.Join(dir, name)
		mode := fs.FileMode(0o644)
		if strings.HasPrefix(text, "#!") {
			mode = 0o755
		}
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		if target, isLink := strings.CutPrefix(text, linkPrefix); isLink {
			must(t, os.Symlink(target, path))
		} else {
			must(t, os.WriteFile(path, []byte(text), mode))
		}
	}
}

// WriteFile saves text as name in a new folder, and returns its path.
func WriteFile(t testing.TB, name, text string) string {
	t.Helper()
	dir := TempDir(t)
	Files{name: text}.WriteTo(t, dir)
	return filepath.Join(dir, name)
}

// ReadFile is the text of a file that must exist.
func ReadFile(t testing.TB, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	must(t, err)
	return string(data)
}

// TempDir is like t.TempDir, but its path is short enough for a Unix socket,
// and it is removed even after the repo-server has locked its folders.
func TempDir(t testing.TB) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "e2e")
	must(t, err)
	t.Cleanup(func() {
		_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() {
				_ = os.Chmod(path, 0o700) // RemoveAll reports what this leaves
			}
			return nil
		})
		if err := os.RemoveAll(dir); err != nil {
			t.Error(err)
		}
	})
	return dir
}
