package chain

import (
	"errors"
	"io/fs"
	"iter"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// matchAsShell sorts the names, and has every wildcard but ** enter linked folders.
// In doublestar.Glob all of them do, or none.
func matchAsShell(f folder, pattern string) ([]string, error) {
	w := globWalk{files: f.Files, found: map[string]bool{}}
	for alternative := range WithoutBraces(pattern) {
		if !path.IsAbs(pattern) {
			alternative = "./" + alternative // or {,a}/b would start at the root
		}
		rooted, err := f.rootedGlob(alternative)
		if err != nil {
			return nil, err
		}
		dir, rest := doublestar.SplitPattern(rooted)
		parts := strings.Split(rest, "/")
		if slices.ContainsFunc(parts, func(part string) bool { return !doublestar.ValidatePattern(part) }) {
			return nil, invalidGlob(pattern) // as in [a/b]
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

// WithoutBraces yields the globs that a valid one stands for: a{b,c} gives ab and ac.
func WithoutBraces(pattern string) iter.Seq[string] {
	return func(yield func(string) bool) {
		before, choices, after := cutBraces(pattern)
		if choices == nil {
			yield(pattern)
		}
		for _, choice := range choices {
			for plain := range WithoutBraces(before + choice + after) {
				if !yield(plain) {
					return
				}
			}
		}
	}
}

// cutBraces cuts a glob around its first braces that are neither escaped nor in a [class].
func cutBraces(pattern string) (before string, choices []string, after string) {
	depth, start, inClass := 0, 0, false
	for i := 0; i < len(pattern); i++ {
		switch c := pattern[i]; {
		case c == '\\':
			i++
		case inClass || c == '[':
			inClass = c != ']'
		case c == '{':
			if depth++; depth == 1 {
				before, start = pattern[:i], i+1
			}
		case c == ',' && depth == 1:
			choices, start = append(choices, pattern[start:i]), i+1
		case c == '}':
			if depth--; depth == 0 {
				return before, append(choices, pattern[start:i]), pattern[i+1:]
			}
		}
	}
	return pattern, nil, ""
}
