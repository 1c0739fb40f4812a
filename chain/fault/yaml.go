package fault

import (
	"regexp"
	"strconv"
	"strings"
)

var yamlLine = regexp.MustCompile(`^(?:.*?yaml: )?(?:line (\d+): )?(.*)`)

// Syntax rewords a YAML parser's error without the text that it may quote. The
// fault's Line counts from the start of what was parsed, and is 0 if unknown.
func Syntax(err error) *Error {
	match := yamlLine.FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(match[1])
	e := &Error{Line: line, Cause: match[2]}
	switch has := func(part string) bool { return strings.Contains(match[2], part) }; {
	case has("map key"):
		e.Cause = "a key is not a plain value"
		e.Remedy = "a template's {{ }} must be quoted, or rendered by an earlier stage"
	case has("unknown anchor"):
		e.Cause = "an alias names no anchor"
		e.Remedy = "quote a value that starts with *"
	case has("cannot decode"):
		e.Cause = "a value does not fit its !!tag"
	case has("excessive aliasing"):
		e.Cause = "aliases expand past the limit"
	case has("tab character"), has("cannot start any token"):
		e.Remedy = "indent with spaces, not tabs, and quote a value that starts with @, ` or %"
	case has("UTF-8"), has("control characters"):
		e.Remedy = "save the file as UTF-8"
	}
	e.Cause = "invalid YAML: " + e.Cause
	return e
}
