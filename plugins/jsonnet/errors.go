package jsonnet

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/google/go-jsonnet"

	"argocd-chain/chain"
	"argocd-chain/chain/fault"
)

// explain names the innermost place in the repository, and leaves out the source and the stack.
func explain(step *chain.Step, program string, err error) *fault.Error {
	place, cause := step.Rel(program), err.Error()
	if failure, ok := errors.AsType[jsonnet.RuntimeError](err); ok {
		cause = failure.Msg
		for _, frame := range slices.Backward(failure.StackTrace) {
			if name, inRepository := strings.CutPrefix(frame.Loc.FileName, "/"); inRepository && frame.Loc.IsSet() {
				place = fmt.Sprintf("%s:%d", step.Rel(name), frame.Loc.Begin.Line)
				break
			}
		}
	}
	if match := staticPlace.FindStringSubmatch(cause); match != nil {
		place, cause = step.Rel(match[1])+":"+match[2], cause[len(match[0]):]
	}
	cause, _, _ = strings.Cut(cause, "\n")
	// std.assertEqual prints both values whole.
	if strings.HasPrefix(cause, "Assertion failed. ") {
		cause = "std.assertEqual: the values differ"
	}
	found := fault.New("%s: %s", place, cause)
	for start, hint := range hints {
		if strings.HasPrefix(cause, start) {
			found.Remedy = hint
		}
	}
	return found
}

// staticPlace is how a syntax error starts: "/file:3:7-9 " or "/file:(3:7)-(4:1) ".
var staticPlace = regexp.MustCompile(`^/(.+?):\(?(\d+):[\d:()-]+ `)

var hints = map[string]string{
	"Undefined external variable": "give it under extVars",
	"Missing argument":            "an argument of the program itself goes under tlas",
	notFound:                      "imports are looked for beside the importing file, then under libs, then in the chain's folder",
}

// traces turns the lines of std.trace into warnings, in which secrets are masked.
type traces struct {
	step  *chain.Step
	count int
}

func (t *traces) Write(line []byte) (int, error) {
	const most = 100
	if t.count++; t.count <= most {
		t.step.Warn(fault.New("%s", line))
	}
	return len(line), nil
}
