package chain

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"argocd-chain/chain/fault"
	"argocd-chain/chain/rendering"
	"argocd-chain/chain/text"
	"argocd-chain/chain/workcopy"
)

// folder reads the paths that a chain's author writes.
type folder struct {
	// Files is the working copy. Its names are from the repository's root.
	Files *workcopy.FS
	// Dir is the name of the folder that the chain's paths are relative to.
	Dir string
	// chainFiles and varFiles are those of the running chain and of the chains that include it. They may have any name.
	chainFiles, varFiles []string
	// pathsHint says where paths start, if not beside the chain file.
	pathsHint string
}

// Path turns a path as the author wrote it into a name of the working copy.
func (f folder) Path(written string) (string, error) {
	name := path.Join(f.Dir, written)
	if path.IsAbs(written) {
		name = path.Join(".", strings.TrimLeft(written, "/"))
	}
	if !fs.ValidPath(name) {
		return "", fault.New("path %q leads outside the repository", written).Hint("%s", f.pathHint())
	}
	return name, nil
}

func (f folder) pathHint() string {
	return cmp.Or(f.pathsHint, "paths are relative to the chain's folder, and / is the repository's root")
}

func sharedPathsHint(what, dir string) string {
	return "paths start at " + what + ", " + path.Join("/", dir) + ", wherever the chain is; / is the repository's root"
}

// Rel turns a name of the working copy into a path as the author would write it.
func (f folder) Rel(name string) string {
	rel, err := filepath.Rel(f.Dir, name)
	if err != nil {
		return "/" + name
	}
	return rel
}

// ReadFile reads a path as the author wrote it. An error calls the file what, as
// in "values file".
func (f folder) ReadFile(what, written string) ([]byte, error) {
	name, err := f.Path(written)
	if err != nil {
		return nil, err
	}
	data, err := f.Files.ReadFile(name)
	if err != nil {
		return nil, f.Unreadable(what, written, err)
	}
	return data, nil
}

// ReadText is ReadFile for a text file, which it returns as UTF-8.
func (f folder) ReadText(what, written string) ([]byte, error) {
	data, err := f.ReadFile(what, written)
	return text.Decode(data), err
}

// Unreadable words an error of the working copy for a path as the author wrote it.
func (f folder) Unreadable(what, written string, err error) *fault.Error {
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return f.Missing(what, written)
	case errors.Is(err, workcopy.ErrOutside):
		return fault.New("%s %q leads outside the repository", what, written).Hint("a symbolic link must be relative, and stay inside")
	case errors.Is(err, syscall.EISDIR):
		return fault.New("%s %q is a folder", what, written).Hint("name a file in it")
	case errors.Is(err, syscall.ENOTDIR):
		return fault.New("%s %q is not a folder", what, written)
	}
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	return fault.New("%s %q cannot be read: %v", what, written, err)
}

// Missing says that a path does not exist, and suggests a near one that does.
func (f folder) Missing(what, written string) *fault.Error {
	e := fault.New("%s %q does not exist", what, written)
	if strings.Contains(written, `\`) {
		return e.Hint("separate folders with /")
	}
	parts := strings.Split(written, "/")
	for i, part := range parts {
		dir, err := f.Path(strings.Join(parts[:i], "/") + strings.Repeat("/", min(i, 1)))
		if err != nil {
			break
		}
		if _, err := f.Files.Lstat(path.Join(dir, part)); err == nil {
			continue
		}
		entries, _ := f.Files.ReadDir(dir) // a hint may be left out
		names := make([]string, len(entries))
		for j, entry := range entries {
			names[j] = entry.Name()
		}
		if parts[i] = fault.Nearest(part, names); parts[i] != "" {
			return e.DidYouMean(strings.Join(parts, "/"))
		}
		break
	}
	return e.Hint("%s", f.pathHint())
}

// IsChainFile reports whether a name of the working copy is a chain file or one of the chain's var files,
// which no glob or folder gives to a stage.
func (f folder) IsChainFile(name string) bool {
	return slices.Contains(f.chainFiles, name) || slices.Contains(f.varFiles, name) ||
		rendering.IsChainFileName(path.Base(name)) && !f.isOfAnotherAPI(name)
}

// isOfAnotherAPI is true of a manifest that only has a chain file's name.
func (f folder) isOfAnotherAPI(name string) bool {
	data, _ := text.Read(f.Files.Peek, name)
	return bytes.Contains(data, []byte("apiVersion")) && !bytes.Contains(data, []byte(path.Dir(APIVersion)+"/"))
}
