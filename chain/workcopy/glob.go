package workcopy

import (
	"errors"
	"io/fs"
	"path"
	"strings"
	"syscall"

	"github.com/bmatcuk/doublestar/v4"
)

var errEndless = errors.New("** would go round a link to a folder that holds it")

// GlobThroughLinks is doublestar.Glob, as Argo CD calls it for values files. Even ** enters linked
// folders, and a folder's own files come before those of its subfolders.
func (f *FS) GlobThroughLinks(pattern string) ([]string, error) {
	return doublestar.Glob(globbed{f, strings.Contains(pattern, "**")}, pattern, doublestar.WithFailOnIOErrors())
}

// globbed finds nothing below a file. For a pattern with **, it refuses to list a folder within itself.
type globbed struct {
	*FS
	isDeep bool
}

func (f globbed) ReadDir(name string) ([]fs.DirEntry, error) {
	real, err := f.Resolve(name)
	if err != nil {
		return nil, err
	}
	for above := name; f.isDeep && real != name && above != "."; {
		above = path.Dir(above)
		if outer, _ := f.Resolve(above); outer == real { // it has been passed on the way to name
			return nil, &fs.PathError{Op: "glob", Path: name, Err: errEndless}
		}
	}
	entries, err := f.FS.ReadDir(name)
	if errors.Is(err, syscall.ENOTDIR) {
		return nil, fs.ErrNotExist
	}
	return entries, err
}

// LinkedTo follows a name's own links, and not those of its folders, as Argo CD does for a listed values file.
func (f *FS) LinkedTo(name string) string {
	const mostLinks = 10
	for range mostLinks {
		target, err := f.ReadLink(name)
		next := path.Join(path.Dir(name), target)
		if err != nil || path.IsAbs(target) || !fs.ValidPath(next) {
			break // reading it reports what is wrong
		}
		name = next
	}
	return name
}
