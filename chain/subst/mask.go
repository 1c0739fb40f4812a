package subst

import (
	"regexp"
	"strings"
)

// A masked ASCII character is moved to the end of the last private-use plane,
// where YAML takes it for a letter. Columns, which count runes, stay as they were.
const maskBase = 0x10FF00

var (
	innermostPlaceholder = regexp.MustCompile(`\$\{#?[A-Za-z_][^{}"'\n\r]*\}`)
	jsonEscape           = regexp.MustCompile(`\\[ -~]`)
)

// MaskPlaceholders hides the punctuation of each ${…} from a YAML parser, so
// that [${A}] and {a: ${B:-x}} parse. unmask restores any part of the text.
func MaskPlaceholders(source string) (masked string, unmask func(string) string) {
	return mask(source, false)
}

// mask also hides JSON's escapes, some of which YAML does not know.
func mask(source string, isJSON bool) (string, func(string) string) {
	if !strings.Contains(source, "$") || strings.ContainsFunc(source, isMasked) {
		return source, func(s string) string { return s }
	}
	const deepest = 4
	for range deepest {
		source = innermostPlaceholder.ReplaceAllStringFunc(source, func(s string) string {
			return strings.Map(func(r rune) rune {
				if strings.ContainsRune("{}[],?:#", r) {
					return maskBase + r
				}
				return r
			}, s)
		})
	}
	if isJSON {
		source = jsonEscape.ReplaceAllStringFunc(source, func(s string) string {
			return string([]rune{maskBase + rune(s[0]), maskBase + rune(s[1])})
		})
	}
	return source, func(s string) string {
		return strings.Map(func(r rune) rune {
			if isMasked(r) {
				return r - maskBase
			}
			return r
		}, s)
	}
}

func isMasked(r rune) bool { return r >= maskBase && r < maskBase+0x80 }
