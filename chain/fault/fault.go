// Package fault is the one form of error that users see: a first line with the
// place and the cause, and then a hint.
package fault

import (
	"errors"
	"fmt"
	"strings"
)

// Error is one fault. It is plain data, so that it crosses process borders whole.
// A stage gives the cause, the hint and the field; the engine adds the place.
type Error struct {
	File  string `json:"file,omitempty"`
	Line  int    `json:"line,omitempty"`
	Stage string `json:"stage,omitempty"` // as in "stage 4 (helm)"
	// Field is the path within the stage's config, as in "valueFiles[1]".
	Field  string `json:"field,omitempty"`
	Cause  string `json:"cause"`
	Remedy string `json:"hint,omitempty"`
}

// New returns a fault with the given cause, which must hold no secret, object
// body or temporary path.
func New(format string, args ...any) *Error {
	return &Error{Cause: fmt.Sprintf(format, args...)}
}

// From returns a copy of the first fault within err, or a new one with its text.
func From(err error) *Error { return All(err)[0] }

// At names the config field at fault, which picks the line that is reported.
func (e *Error) At(field string, args ...any) *Error {
	e.Field = fmt.Sprintf(field, args...)
	return e
}

// Hint says how to mend the fault.
func (e *Error) Hint(format string, args ...any) *Error {
	e.Remedy = fmt.Sprintf(format, args...)
	return e
}

// Suggest hints at the known name that is closest to name, or else lists them.
func (e *Error) Suggest(name string, known []string) *Error {
	const mostListed = 30
	switch near := Nearest(name, known); {
	case near != "":
		return e.Hint("did you mean %q?", near)
	case len(known) > mostListed:
		return e.Hint("known: %s, and %d more", strings.Join(known[:mostListed], ", "), len(known)-mostListed)
	case len(known) > 0:
		return e.Hint("known: %s", strings.Join(known, ", "))
	}
	return e
}

func (e *Error) Error() string {
	var b strings.Builder
	switch {
	case e.File != "" && e.Line > 0:
		fmt.Fprintf(&b, "%s:%d: ", e.File, e.Line)
	case e.File != "":
		b.WriteString(e.File + ": ")
	}
	if e.Stage != "" {
		b.WriteString(e.Stage + ": ")
	}
	b.WriteString(e.Cause)
	if e.Remedy != "" {
		b.WriteString("\nhint: " + e.Remedy)
	}
	return b.String()
}

// List is several faults that are reported together.
type List []*Error

func (l List) Error() string {
	lines := make([]string, len(l))
	for i, e := range l {
		lines[i] = e.Error()
	}
	return strings.Join(lines, "\n")
}

// Err returns the list as an error, and nil when it is empty.
func (l List) Err() error {
	if len(l) == 0 {
		return nil
	}
	return l
}

// All returns copies of the faults within err. Text that a library wrapped
// around a fault is dropped; any other error becomes one fault.
func All(err error) List {
	if err == nil {
		return nil
	}
	found, _ := errors.AsType[List](err)
	if len(found) == 0 {
		one, ok := errors.AsType[*Error](err)
		if !ok {
			return List{{Cause: err.Error()}}
		}
		found = List{one}
	}
	copies := make(List, len(found))
	for i, e := range found {
		copies[i] = new(*e)
	}
	return copies
}

// Within puts context, such as a file's name, before the cause of each fault in err.
func Within(err error, format string, args ...any) error {
	faults := All(err)
	for _, e := range faults {
		e.Cause = fmt.Sprintf(format, args...) + ": " + e.Cause
	}
	return faults.Err()
}
