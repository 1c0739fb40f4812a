package chain

import (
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

// EscapeGlob returns the glob that matches only name.
func EscapeGlob(name string) string { return globEscaper.Replace(name) }

// IsGlob reports whether a path of a chain has a wildcard or braces.
func IsGlob(written string) bool { return strings.ContainsAny(written, "*?[{") }

// matcher returns the names of the files and folders that a glob matches.
type matcher func(f folder, pattern string) ([]string, error)

func (f folder) glob(pattern string) ([]string, error) { return f.globBy(matchAsShell, pattern) }

// globBy returns the files that a path or a glob names. To name none is an error.
func (f folder) globBy(match matcher, pattern string) ([]string, error) {
	name, err := f.Path(pattern)
	if err != nil {
		return nil, err
	}
	switch found, err := f.Files.Stat(name); {
	case err == nil && found.IsDir():
		return nil, fault.New("%q is a folder", pattern).Hint("for the files in it, write %q", path.Join(pattern, "**/*.yaml"))
	case err == nil:
		return []string{name}, nil
	case !IsGlob(pattern):
		return nil, f.Unreadable("file", pattern, err)
	}
	if !doublestar.ValidatePattern(pattern) {
		return nil, invalidGlob(pattern)
	}
	matches, err := match(f, pattern)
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

func invalidGlob(pattern string) error { return fault.New("%q is not a valid glob", pattern) }

// rootedGlob is Path for a glob.
func (f folder) rootedGlob(pattern string) (string, error) {
	return folder{Dir: EscapeGlob(f.Dir), pathsHint: f.pathsHint}.Path(pattern)
}

// matchAsArgoCD is for Helm's values files.
func matchAsArgoCD(f folder, pattern string) ([]string, error) {
	rooted, err := f.rootedGlob(pattern)
	if err != nil {
		return nil, err
	}
	matches, err := f.Files.GlobThroughLinks(rooted)
	if err != nil {
		return nil, f.Unreadable("glob", pattern, err)
	}
	return matches, nil
}
