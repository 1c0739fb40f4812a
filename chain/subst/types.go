package subst

import (
	"regexp"
	"strconv"
	"strings"
)

// No leading zero: YAML would read 010 as eight.
var decimal = regexp.MustCompile(`^-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?$`)

// Normalize returns text as YAML and JSON both spell a value of this type, and
// whether it is one.
func (t Type) Normalize(text string) (string, bool) {
	switch t {
	case Int:
		_, err := strconv.ParseInt(text, 10, 64)
		return text, err == nil && decimal.MatchString(text)
	case Number:
		_, err := strconv.ParseFloat(text, 64)
		return text, err == nil && decimal.MatchString(text)
	case Bool:
		lower := strings.ToLower(text)
		return lower, lower == "true" || lower == "false"
	default:
		return text, true
	}
}
