package chain

import (
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"argocd-chain/chain/fault"
)

// expand is Step.Glob.
func (f folder) expand(field string, patterns, skipped []string) ([]string, error) {
	var names []string
	var faults fault.List
	seen := map[string]bool{}
	for i, pattern := range patterns {
		if slices.Contains(skipped, pattern) {
			continue
		}
		matches, err := f.glob(pattern)
		if err != nil {
			faults = append(faults, fault.From(err).At("%s[%d]", field, i))
		}
		for _, name := range matches {
			if !seen[name] {
				seen[name], names = true, append(names, name)
			}
		}
	}
	return names, faults.Err()
}

var globEscaper = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`, `]`, `\]`, `{`, `\{`, `}`, `\}`)

func isGlob(written string) bool { return strings.ContainsAny(written, "*?[{") }

func (f folder) glob(pattern string) ([]string, error) {
	name, err := f.Path(pattern)
	if err != nil {
		return nil, err
	}
	switch found, err := f.Files.Stat(name); {
	case err == nil && found.IsDir():
		return nil, fault.New("%q is a folder", pattern).Hint("for the files in it, write %q", path.Join(pattern, "**/*.yaml"))
	case err == nil:
		return []string{name}, nil
	case !isGlob(pattern):
		return nil, f.Unreadable("file", pattern, err)
	}
	matches, err := f.match(pattern)
	if err != nil {
		return nil, err
	}
	var files []string
	for _, match := range matches {
		found, err := f.Files.Stat(match)
		if err != nil {
			return nil, f.Unreadable("file", f.Rel(match), err)
		}
		if !found.IsDir() && !f.IsChainFile(match) {
			files = append(files, match)
		}
	}
	if len(files) == 0 {
		return nil, fault.New("glob %q matches no file", pattern).WithCode(fault.NoMatchingFile).
			Hint("* stays within a folder, and ** crosses folders")
	}
	return files, nil
}

// match returns the sorted names of the files and folders that a glob matches. As in a shell, every
// wildcard but ** enters linked folders. doublestar.Glob has all of them do so, or none.
func (f folder) match(pattern string) ([]string, error) {
	invalid := fault.New("%q is not a valid glob", pattern)
	if !doublestar.ValidatePattern(pattern) {
		return nil, invalid
	}
	w := globWalk{files: f.Files, found: map[string]bool{}}
	for alternative := range withoutBraces(pattern) {
		rooted, err := folder{Dir: globEscaper.Replace(f.Dir), pathsHint: f.pathsHint}.Path(alternative)
		if err != nil {
			return nil, err
		}
		dir, rest := doublestar.SplitPattern(rooted)
		parts := strings.Split(rest, "/")
		if slices.ContainsFunc(parts, func(part string) bool { return !doublestar.ValidatePattern(part) }) {
			return nil, invalid // as in [a/b]
		}
		if strings.ContainsAny(rest, `*?[\`) {
			err = w.enter(dir, parts)
		} else if _, err = f.Files.Lstat(path.Join(dir, rest)); err == nil { // a listing would count as read
			w.found[path.Join(dir, rest)] = true
		}
		if unlessMissing(err) != nil {
			return nil, f.Unreadable("glob", pattern, err)
		}
	}
	return slices.Sorted(maps.Keys(w.found)), nil
}

type globWalk struct {
	files fs.FS
	found map[string]bool
}

// enter matches what lies below dir with the remaining parts of a glob.
func (w globWalk) enter(dir string, parts []string) error {
	entries, err := fs.ReadDir(w.files, dir)
	if err != nil {
		return unlessMissing(err)
	}
	crossesFolders := parts[0] == "**"
	for parts[0] == "**" && len(parts) > 1 {
		parts = parts[1:]
	}
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		if doublestar.MatchUnvalidated(parts[0], entry.Name()) {
			err = w.matched(name, entry, parts[1:])
		}
		if err == nil && crossesFolders && entry.IsDir() {
			err = w.enter(name, append([]string{"**"}, parts...))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w globWalk) matched(name string, entry fs.DirEntry, rest []string) error {
	if len(rest) == 0 {
		w.found[name] = true
		return nil
	}
	if entry.Type() == fs.ModeSymlink {
		target, err := fs.Stat(w.files, name)
		if err != nil {
			return unlessMissing(err)
		}
		entry = fs.FileInfoToDirEntry(target)
	}
	if !entry.IsDir() {
		return nil
	}
	return w.enter(name, rest)
}

func unlessMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
