package migrate

import (
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"

	"argocd-chain/chain"
	"argocd-chain/chain/fault"
)

// pattern is one alternative of a directory source's include or exclude. Each part is a star, or matches one character.
// Unlike those of a chain's glob, its wildcards match a slash too.
type pattern []string

var (
	patternPart = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s)\\.|\[[^]]+]|\*+|.`) })

	plainExtensions = []string{"yaml", "yml", "json"}
)

const mostAlternatives = 100

func isStar(part string) bool { return part[0] == '*' }

// parsePatterns leaves out the alternatives that no file of the source can match.
func parsePatterns(written string, recurse bool) (patterns []pattern, _ error) {
	count := 0
	for alternative := range chain.WithoutBraces(written) {
		if count++; count > mostAlternatives {
			return nil, fault.New("its include or exclude has more than %d alternatives", mostAlternatives).Hint("write its chain by hand")
		}
		parts := patternPart().FindAllString(alternative, -1)
		if fs.ValidPath(alternative) && doublestar.ValidatePattern(alternative) && (recurse || !slices.Contains(parts, "/")) {
			patterns = append(patterns, parts)
		}
	}
	return patterns, nil
}

// before returns patterns for what precedes suffix in the names that match p and end so.
func (p pattern) before(suffix string) (stems []pattern) {
	if suffix == "" {
		return []pattern{p}
	}
	if len(p) == 0 {
		return nil
	}
	rest, last := p[:len(p)-1], p[len(p)-1]
	if !isStar(last) {
		if doublestar.MatchUnvalidated(last, suffix[len(suffix)-1:]) {
			return rest.before(suffix[:len(suffix)-1])
		}
		return nil
	}
	// The star takes the whole suffix, or only its end.
	stems = []pattern{p}
	for length := 1; length <= len(suffix); length++ {
		stems = append(stems, rest.before(suffix[:length])...)
	}
	return stems
}

// glob gives the pattern as a chain writes it.
func (p pattern) glob(recurse bool) (glob string) {
	for _, part := range p {
		switch {
		case isStar(part) && !recurse:
			glob += "*"
		case isStar(part) && (glob == "" || strings.HasSuffix(glob, "/")):
			glob += "**/*"
		case isStar(part):
			glob += "{*,*/**/*}"
		case recurse && (part == "?" || strings.HasPrefix(part, "[!")):
			glob += "{" + part + ",/}"
		case part == ",":
			glob += `\,` // it may come to stand in braces
		default:
			glob += part
		}
	}
	return glob
}

func globsOf(patterns []pattern, recurse bool) (globs []string) {
	for _, p := range patterns {
		globs = append(globs, p.glob(recurse))
	}
	return globs
}

// globsEndingIn returns globs for the names that match one of the patterns and have one of the extensions.
func globsEndingIn(patterns []pattern, recurse bool, extensions ...string) (globs []string) {
	var stems []string
	endings := map[string][]string{}
	for _, p := range patterns {
		for _, extension := range extensions {
			for _, stem := range globsOf(p.before("."+extension), recurse) {
				if endings[stem] == nil {
					stems = append(stems, stem)
				}
				if !slices.Contains(endings[stem], extension) {
					endings[stem] = append(endings[stem], extension)
				}
			}
		}
	}
	for _, stem := range stems {
		globs = append(globs, stem+"."+anyOf(endings[stem]))
	}
	return globs
}

func anyOf(globs []string) string {
	if len(globs) == 1 {
		return globs[0]
	}
	return "{" + strings.Join(globs, ",") + "}"
}

// withoutTwin keeps an optional glob from failing for a file that has YAML's other extension.
func withoutTwin(glob string) string {
	if extension := path.Ext(glob); extension == ".yaml" || extension == ".yml" {
		return "{" + glob + "}"
	}
	return glob
}

func literals(names []string) (globs []string) {
	for _, name := range names {
		globs = append(globs, chain.EscapeGlob(name))
	}
	return globs
}

func matchesAny(globs []string, name string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool { return doublestar.MatchUnvalidated(glob, name) })
}
