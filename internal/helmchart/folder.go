package helmchart

import (
	"bytes"
	"errors"
	"io/fs"
	"path"
	"slices"

	"helm.sh/helm/v4/pkg/ignore"

	"argocd-chain/chain/fault"
	"argocd-chain/chain/text"
)

// folder loads a chart from the working copy, as Helm would from a disk.
func (l *loader) folder(dir string) (*bundle, error) {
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

	w := folderWalk{loader: l, top: dir, rules: rules}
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

func parseIgnore(data []byte) (*ignore.Rules, error) {
	rules, err := ignore.Parse(bytes.NewReader(text.Decode(data)))
	if err != nil {
		return nil, err
	}
	rules.AddDefaults()
	return rules, nil
}

func (l *loader) read(name string, info fs.FileInfo) ([]byte, error) {
	if err := l.room.takeEntry(info.Size()); err != nil {
		return nil, fault.Within(err, "%s", l.step.Rel(name))
	}
	return fs.ReadFile(l.step.Files, name)
}

// folderWalk collects a chart's files. It follows symlinks, which the working
// copy keeps inside the repository.
type folderWalk struct {
	*loader
	top   string
	rules *ignore.Rules
	// inside holds the real paths of the folders being read, to catch a link back to one.
	inside []string
	files  []file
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
	info, err := entry.Info()
	if err != nil {
		return err
	}
	if info.Mode()&fs.ModeSymlink != 0 {
		if target, err := fs.Stat(w.step.Files, full); err == nil {
			info = target
		}
	}
	switch {
	case w.rules.Ignore(name, info):
		return nil
	case info.IsDir():
		return w.enter(name)
	case info.Mode()&fs.ModeSymlink != 0:
		return fault.New("%s is a symlink that leads to no file of the repository", w.step.Rel(full)).
			Hint("point it inside the repository, or list it in .helmignore")
	case !info.Mode().IsRegular():
		return fault.New("%s is not a regular file", w.step.Rel(full)).Hint("remove it, or list it in .helmignore")
	}
	data, err := w.read(full, info)
	w.files = append(w.files, file{name, data})
	return err
}
