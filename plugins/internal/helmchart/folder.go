// Mirrors helm.sh/helm/v4@v4.3.3: pkg/chart/v2/loader/directory.go, internal/sympath/walk.go
// Mirrors helm.sh/helm/v3@v3.19.4: pkg/chart/loader/directory.go

package helmchart

import (
	"errors"
	"io/fs"
	"path"
	"slices"

	"helm.sh/helm/v4/pkg/ignore"

	"argocd-chain/chain/fault"
	"argocd-chain/chain/workcopy"
)

// folder loads a chart from the working copy, as Helm would from a disk.
func (l *chartReader) folder(dir string) (*bundle, error) {
	// This comes first, so that a folder that is no chart is not read whole.
	if _, err := l.step.Files.Stat(path.Join(dir, chartFile)); err != nil {
		return nil, l.step.Unreadable("chart file", l.step.Rel(path.Join(dir, chartFile)), err)
	}
	rulesName := path.Join(dir, ignore.HelmIgnore)
	rulesText, err := fs.ReadFile(l.step.Files, rulesName)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, l.step.Unreadable("file", l.step.Rel(rulesName), err)
	}
	rules, err := parseIgnore(rulesText)
	if err != nil {
		return nil, fault.Within(err, "%s", l.step.Rel(rulesName))
	}

	w := folderWalk{chartReader: l, top: dir, rules: rules}
	if err := w.enter("."); err != nil {
		return nil, err
	}
	b, err := l.assemble(w.files, l.step.Rel(dir), 0)
	if err != nil {
		return nil, err
	}
	b.dir = dir
	return b, nil
}

func (l *chartReader) read(name string, info fs.FileInfo) ([]byte, error) {
	if err := l.room.takeEntry(info.Size()); err != nil {
		return nil, fault.Within(err, "%s", l.step.Rel(name))
	}
	// Whether the other files are used is known only after a render; see carried.go.
	if isArchiveName(name) {
		l.step.Files.Mark(name, workcopy.UseContent)
	}
	data, err := l.step.Files.Peek(name)
	if err != nil {
		return nil, l.step.Unreadable("file", l.step.Rel(name), err)
	}
	return data, nil
}

// folderWalk collects a chart's files. It follows symlinks, which the working
// copy keeps inside the repository.
type folderWalk struct {
	*chartReader
	top   string
	rules ignoreRules
	// inside holds the real paths of the folders being read, to catch a link back to one.
	inside []string
	files  []chartEntry
}

func (w *folderWalk) enter(name string) error {
	dir := path.Join(w.top, name)
	resolved, err := w.step.Files.Resolve(dir)
	if err != nil {
		return err
	}
	if slices.Contains(w.inside, resolved) {
		return fault.New("%s is a symlink to a folder that holds it", w.step.Rel(dir)).Hint("remove it, or list it in .helmignore")
	}
	if err := w.room.takeEntry(0); err != nil {
		return err
	}
	entries, err := fs.ReadDir(w.step.Files, dir)
	if err != nil {
		return err
	}
	w.inside = append(w.inside, resolved)
	for _, entry := range entries {
		if err := w.visit(path.Join(name, entry.Name()), entry); err != nil {
			return err
		}
	}
	w.inside = w.inside[:len(w.inside)-1]
	return nil
}

func (w *folderWalk) visit(name string, entry fs.DirEntry) error {
	full := path.Join(w.top, name)
	isLink := entry.Type() == fs.ModeSymlink
	if !isLink && w.rules.ignores(name, entry.IsDir()) {
		return nil
	}
	info, err := w.step.Files.Stat(full)
	switch {
	case isLink && w.rules.ignores(name, err == nil && info.IsDir()):
		return nil
	case isLink && err != nil:
		return fault.New("%s is a symlink that leads to no file of the repository", w.step.Rel(full)).
			Hint("point it inside the repository, or list it in .helmignore")
	case err != nil:
		return w.step.Unreadable("file", w.step.Rel(full), err)
	case info.IsDir():
		return w.enter(name)
	}
	data, err := w.read(full, info)
	w.files = append(w.files, chartEntry{name, data})
	return err
}
