// Package workcopy is a private, writable view of a repository. Writes lie in
// memory over a base that is never changed, and no name or link leads outside it.
package workcopy

import (
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"syscall"
)

// ErrOutside is the error for a path or a symbolic link that leaves the repository.
var ErrOutside = errors.New("leads outside the repository")

// FS is a working copy. Names are slash paths from the root, as in io/fs. It may
// be read concurrently; goroutines that write each need their own Fork.
type FS struct {
	base *recorder
	// overlay holds what was written or removed, by folder and then by name. A
	// folder in it hides whatever the base has there.
	overlay  map[string]map[string]*entry
	usage    *Usage
	withheld map[string]bool
}

// entry is an immutable part of the overlay.
type entry struct {
	removed bool
	mode    fs.FileMode // type bits only
	data    []byte      // a file's content or a link's target
}

// New lays an empty overlay over base, whose links must be readable through
// fs.ReadLinkFS. The .git at its root stays hidden, as Argo CD may not send it.
func New(base fs.FS) *FS {
	return &FS{base: newRecorder(base), overlay: map[string]map[string]*entry{}}
}

// Fork returns a view whose later writes are its own. Reads are recorded together.
func (f *FS) Fork() *FS {
	overlay := make(map[string]map[string]*entry, len(f.overlay))
	for dir, entries := range f.overlay {
		overlay[dir] = maps.Clone(entries)
	}
	return &FS{base: f.base, overlay: overlay, usage: f.usage, withheld: f.withheld}
}

func (f *FS) written(real string) *entry {
	if real == "." {
		return nil
	}
	return f.overlay[path.Dir(real)][path.Base(real)]
}

// hidesBase reports whether real is, or lies within, a part of the overlay.
func (f *FS) hidesBase(real string) bool {
	for ; real != "." && len(f.overlay) > 0; real = path.Dir(real) {
		if f.written(real) != nil {
			return true
		}
	}
	return false
}

// lstat describes a name whose folders are no links.
func (f *FS) lstat(real string) (info, error) {
	if !f.hidesBase(real) {
		return f.base.lstat(real)
	}
	e := f.written(real)
	f.noteName(real, e)
	if e == nil || e.removed {
		return info{}, fs.ErrNotExist
	}
	return e.info(path.Base(real)), nil
}

func (e *entry) info(name string) info {
	described := info{name: name, mode: e.mode, size: int64(len(e.data))}
	if e.mode == fs.ModeSymlink {
		described.target = string(e.data)
	}
	return described
}

// resolve follows links as the kernel would, but never above the root. Where a
// part does not exist, it returns the name that the file would have, too.
func (f *FS) resolve(name string, followLast bool) (string, info, error) {
	const maxLinks = 40
	if !fs.ValidPath(name) {
		return "", info{}, ErrOutside
	}
	real, found := ".", info{name: ".", mode: fs.ModeDir}
	rest := strings.Split(name, "/")
	for links := 0; len(rest) > 0; {
		part := rest[0]
		rest = rest[1:]
		switch {
		case !found.IsDir():
			return "", info{}, notFolderError{}
		case part == "." || part == "":
			continue
		case part == ".." && real == ".":
			return "", info{}, ErrOutside
		case part == "..":
			real = path.Dir(real)
			continue
		}
		next := path.Join(real, part)
		described, err := f.lstat(next)
		switch {
		case err != nil && slices.Contains(rest, ".."):
			return "", info{}, err
		case err != nil:
			return path.Join(next, path.Join(rest...)), info{}, err
		case described.mode != fs.ModeSymlink || len(rest) == 0 && !followLast:
			real, found = next, described
		case path.IsAbs(described.target):
			return "", info{}, ErrOutside
		case links == maxLinks:
			return "", info{}, syscall.ELOOP
		default:
			links++
			rest = append(strings.Split(described.target, "/"), rest...)
		}
	}
	found.name = path.Base(name)
	return real, found, nil
}

// notFolderError is for a path that goes on below a file, and so does not exist.
type notFolderError struct{}

func (notFolderError) Error() string        { return "not a directory" }
func (notFolderError) Is(target error) bool { return target == fs.ErrNotExist }

func pathError(op, name string, err error) error {
	if err == nil {
		return nil
	}
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err // the base's own error may name a real path
	}
	return &fs.PathError{Op: op, Path: name, Err: err}
}

// Resolve returns the name of an existing file or folder with every link followed.
func (f *FS) Resolve(name string) (string, error) {
	real, _, err := f.resolve(name, true)
	return real, pathError("resolve", name, err)
}

// Stat implements fs.StatFS.
func (f *FS) Stat(name string) (fs.FileInfo, error) { return f.stat(name, true) }

// Lstat implements fs.ReadLinkFS.
func (f *FS) Lstat(name string) (fs.FileInfo, error) { return f.stat(name, false) }

func (f *FS) stat(name string, follow bool) (fs.FileInfo, error) {
	_, found, err := f.resolve(name, follow)
	if err != nil {
		return nil, pathError("stat", name, err)
	}
	return found, nil
}

// ReadLink implements fs.ReadLinkFS.
func (f *FS) ReadLink(name string) (string, error) {
	_, found, err := f.resolve(name, false)
	if err == nil && found.mode != fs.ModeSymlink {
		err = fs.ErrInvalid
	}
	return found.target, pathError("readlink", name, err)
}

// ReadFile implements fs.ReadFileFS.
func (f *FS) ReadFile(name string) ([]byte, error) {
	real, data, err := f.load(name)
	if err == nil {
		f.usage.Note(real, UseContent)
	}
	return data, err
}

// Peek is ReadFile for one who may not use the content, and so does not count as UseContent.
func (f *FS) Peek(name string) ([]byte, error) {
	_, data, err := f.load(name)
	return data, err
}

func (f *FS) load(name string) (real string, data []byte, err error) {
	real, found, err := f.resolve(name, true)
	if err != nil {
		return "", nil, pathError("open", name, err)
	}
	data, err = f.content(real, found)
	return real, data, pathError("read", name, err)
}

func (f *FS) content(real string, found info) ([]byte, error) {
	switch e := f.written(real); {
	case found.IsDir():
		return nil, syscall.EISDIR
	case found.mode != 0:
		return nil, errors.New("not a regular file")
	case e != nil:
		return append([]byte{}, e.data...), nil
	default:
		return f.base.readFile(real)
	}
}

// ReadDir implements fs.ReadDirFS.
func (f *FS) ReadDir(name string) ([]fs.DirEntry, error) { return f.readDir(OpList, name) }

// handOver is the working copy as it is listed for a program.
type handOver struct{ *FS }

func (h handOver) ReadDir(name string) ([]fs.DirEntry, error) { return h.readDir(OpHandOver, name) }

func (f *FS) readDir(op Op, name string) ([]fs.DirEntry, error) {
	real, found, err := f.resolve(name, true)
	if err == nil && !found.IsDir() {
		err = syscall.ENOTDIR
	}
	var below []fs.DirEntry
	if err == nil && !f.hidesBase(real) {
		below, err = f.base.readDir(op, real)
	}
	if err != nil {
		return nil, pathError("readdir", name, err)
	}
	written := f.overlay[real]
	entries := make([]fs.DirEntry, 0, len(below)+len(written))
	for _, e := range below {
		if written[e.Name()] == nil && (op != OpHandOver || !f.isWithheld(path.Join(real, e.Name()))) {
			entries = append(entries, dirEntry{fs: f, dir: real, name: e.Name(), mode: e.Type()})
		}
	}
	for name, e := range written {
		if f.usage != nil {
			f.noteName(path.Join(real, name), e)
		}
		if !e.removed {
			entries = append(entries, dirEntry{fs: f, dir: real, name: name, mode: e.mode})
		}
	}
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, nil
}
