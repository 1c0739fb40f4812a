package workcopy

import (
	"bytes"
	"errors"
	"io/fs"
	"path"
	"strings"
	"syscall"
)

// WriteFile sets a file's content, through any link, and makes its folders. It keeps data.
func (f *FS) WriteFile(name string, data []byte) error {
	real, found, err := f.resolve(name, true)
	switch {
	case err == nil && found.IsDir():
		err = syscall.EISDIR
	case real != "":
		f.put(real, &entry{data: data})
		err = nil
	}
	return pathError("write", name, err)
}

// Remove deletes a file, a link itself, or a folder with all that is in it.
func (f *FS) Remove(name string) error {
	real, _, err := f.resolve(name, false)
	if err == nil && real == "." {
		err = fs.ErrInvalid
	}
	if err == nil {
		f.put(real, &entry{removed: true})
	}
	return pathError("remove", name, err)
}

// put replaces whatever stands at real.
func (f *FS) put(real string, e *entry) {
	dir := path.Dir(real)
	if found, err := f.lstat(dir); dir != "." && (err != nil || !found.IsDir()) {
		f.put(dir, &entry{mode: fs.ModeDir})
	}
	if found, err := f.lstat(real); err == nil && found.IsDir() {
		for inner := range f.overlay {
			if inner == real || strings.HasPrefix(inner, real+"/") {
				delete(f.overlay, inner)
			}
		}
	}
	if f.overlay[dir] == nil {
		f.overlay[dir] = map[string]*entry{}
	}
	f.overlay[dir][path.Base(real)] = e
}

// ReplaceWith makes the working copy equal to source, such as a folder that a
// program has edited. Links are copied as links, and never followed.
func (f *FS) ReplaceWith(source fs.FS) error { return f.Observed(nil).replaceDir(source, ".") }

func (f *FS) replaceDir(source fs.FS, dir string) error {
	wanted, err := fs.ReadDir(source, dir)
	if err != nil {
		return pathError("readdir", dir, err)
	}
	present, err := f.readDir(OpHandOver, dir)
	if err != nil {
		return err
	}
	kept := map[string]bool{}
	for _, e := range wanted {
		name := path.Join(dir, e.Name())
		if name == hiddenAtRoot {
			continue
		}
		kept[e.Name()] = true
		if err := f.replaceEntry(source, name, e.Type()); err != nil {
			return err
		}
	}
	for _, e := range present {
		if !kept[e.Name()] {
			f.put(path.Join(dir, e.Name()), &entry{removed: true})
		}
	}
	return nil
}

func (f *FS) replaceEntry(source fs.FS, name string, mode fs.FileMode) error {
	found, missing := f.lstat(name)
	sameType := missing == nil && found.mode == mode && !f.isWithheld(name)
	switch mode {
	case fs.ModeDir:
		if !sameType {
			f.put(name, &entry{mode: mode})
		}
		return f.replaceDir(source, name)
	case fs.ModeSymlink:
		target, err := fs.ReadLink(source, name)
		if err == nil && (!sameType || found.target != target) {
			f.put(name, &entry{mode: mode, data: []byte(target)})
		}
		return pathError("readlink", name, err)
	case 0:
		data, err := fs.ReadFile(source, name)
		if err != nil {
			return pathError("read", name, err)
		}
		if old, err := f.content(name, found); !sameType || err != nil || !bytes.Equal(old, data) {
			f.put(name, &entry{data: data})
		}
		return nil
	default:
		return pathError("read", name, errors.New("not a regular file, a folder or a link"))
	}
}

// Restore takes back what was written to a file after earlier was forked from this copy.
func (f *FS) Restore(earlier *FS, real string) {
	if e := earlier.written(real); e != nil {
		f.put(real, e)
	} else {
		delete(f.overlay[path.Dir(real)], path.Base(real))
	}
}
