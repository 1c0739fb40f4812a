// Mirrors helm.sh/helm/v4@v4.3.3: pkg/cli/values/options.go
// Mirrors github.com/argoproj/argo-cd/v3@v3.2.12: util/helm/cmd.go

package helmchart

import (
	"strings"

	"helm.sh/helm/v4/pkg/strvals"

	"argocd-chain/chain/fault"
)

// Parameter sets one value, as Helm's --set flags do.
type Parameter struct {
	// Name is a path such as "ingress.hosts[0].name".
	Name, Value string
	Form        Form
	// Field is the stage's field that errors point at, if any.
	Field string
}

// Form is how a Parameter's value is read.
type Form int

const (
	// Typed is --set: numbers, booleans, null and {a,b} lists are recognised, and \ escapes.
	Typed Form = iota
	// Text is --set-string: lists and escapes, but every item is a string.
	Text
	// Exact is --set-file: the value is one string of just these bytes.
	Exact
)

// assignment is the flag's argument as Argo CD writes it: commas are escaped,
// unless they already are or the value is a list.
func (p Parameter) assignment() string {
	value := p.Value
	if !strings.HasPrefix(value, "{") || !strings.HasSuffix(value, "}") {
		value = strings.NewReplacer(`\,`, `\,`, `,`, `\,`).Replace(value)
	}
	return p.Name + "=" + value
}

// setsSeveral reports whether the name holds an assignment of its own, whose
// value --set-file would take for a path or a URL.
func (p Parameter) setsSeveral() bool {
	return strings.Contains(strings.NewReplacer(`\\`, "", `\=`, "").Replace(p.Name), "=")
}

func (p Parameter) setIn(values map[string]any) error {
	var err error
	switch p.Form {
	case Typed:
		err = strvals.ParseInto(p.assignment(), values)
	case Text:
		err = strvals.ParseIntoString(p.assignment(), values)
	case Exact:
		err = strvals.ParseIntoFile(p.Name+"=-", values, func([]rune) (any, error) { return p.Value, nil })
	}
	if err == nil {
		return nil
	}
	// Helm's message may quote a part of the value.
	problem := fault.New("cannot set the parameter %q", p.Name).At("%s", p.Field)
	if strings.Contains(err.Error(), "interface conversion") {
		return problem.Hint("another values file or parameter gives a part of that path a different type")
	}
	return problem.Hint(`a name is a path such as a.b[0].c, with \. for a dot in a key; a value that starts with { must be a list such as {x,y}`)
}
