package chain

import (
	"path"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"argocd-chain/chain/fault"
)

// ExcludedFiles is embedded in the config of each stage that can leave some of its files out.
type ExcludedFiles struct {
	Exclude []string `json:"exclude" doc:"Globs of files to leave out. They may match nothing."`
}

// CheckExclude reports the globs that are not valid.
func (e ExcludedFiles) CheckExclude(checker *Checker) {
	for i, pattern := range e.Exclude {
		if !doublestar.ValidatePattern(pattern) {
			checker.Report(fault.New("%q is not a valid glob", pattern).At("exclude[%d]", i))
		}
	}
}

// Excludes reports whether a file, named from the root, is left out.
func (e ExcludedFiles) Excludes(step *Step, name string) bool {
	return slices.ContainsFunc(e.Exclude, func(pattern string) bool {
		if path.IsAbs(pattern) {
			return doublestar.MatchUnvalidated(path.Clean(pattern), "/"+name)
		}
		return doublestar.MatchUnvalidated(path.Clean(pattern), step.Rel(name))
	})
}
