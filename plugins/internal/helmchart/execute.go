// Mirrors helm.sh/helm/v4@v4.3.3: pkg/engine/engine.go
// Mirrors helm.sh/helm/v3@v3.19.4: pkg/engine/engine.go

package helmchart

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"text/template"
	"text/template/parse"
)

const (
	// inlineName is Helm's name for the text that tpl is given.
	inlineName = "gotpl"
	// noValue is what text/template prints for a missing value, and Helm removes.
	noValue = "<no value>"
	// maxNesting bounds include and tpl together, well before the stack would.
	// Helm allows one template 1001 levels, and has no limit for tpl.
	maxNesting = 3000
)

// errNested stands for a failure further in, so that no message grows with the depth.
var errNested = errors.New("a nested template failed")

// templateFile is a template file under the name that Helm gives it.
type templateFile struct {
	chartEntry
	chart *instance
}

// templateOutput is what a template printed.
type templateOutput struct {
	// name is the template's name to Helm, and origin its file to the user.
	name, origin, text string
}

// executor runs a release's templates, with the scopes and functions of Helm's
// engine. The engine could run them itself, but it parses every file anew,
// copies all templates for each call of tpl, and lets tpl overflow the stack.
type executor struct {
	ctx     context.Context
	helm    *major
	sources map[string]templateFile
	depth   int
	// trace holds a failure at each level of nesting, the innermost first.
	trace []error
}

// execute returns the outputs by name.
func execute(ctx context.Context, helm *major, r *preparedChart, luck *chance) ([]templateOutput, error) {
	e := &executor{ctx: ctx, helm: helm, sources: map[string]templateFile{}}
	e.gather(r.root)
	// The deepest come first, so that a parent's definitions replace a subchart's.
	names := slices.SortedFunc(maps.Keys(e.sources), func(a, b string) int {
		return cmp.Or(strings.Count(b, "/")-strings.Count(a, "/"), strings.Compare(b, a))
	})

	set := template.New(inlineName).Funcs(helm.functions()).Funcs(overrides(helm.functions(), luck))
	e.bind(set)
	for _, name := range names {
		trees, err := parseFile(helm, name, e.sources[name].data)
		if err == nil {
			err = define(set, trees)
		}
		if err != nil {
			return nil, e.explain(err)
		}
	}

	var outputs []templateOutput
	for _, name := range names {
		s := e.sources[name]
		if isPartial(name) {
			continue
		}
		s.chart.scope["Template"] = helm.asValues(map[string]any{"Name": name, "BasePath": path.Join(s.chart.fullPath, "templates")})
		var printed strings.Builder
		if err := set.ExecuteTemplate(&printed, name, helm.asValues(s.chart.scope)); err != nil {
			return nil, cmp.Or(ctx.Err(), luck.cluster.withHint(e.explain(err)))
		}
		outputs = append(outputs, templateOutput{name, s.chart.shown(s.name), strings.ReplaceAll(printed.String(), noValue, "")})
	}
	slices.SortFunc(outputs, func(a, b templateOutput) int { return strings.Compare(a.name, b.name) })
	return outputs, nil
}

func isPartial(name string) bool { return strings.HasPrefix(path.Base(name), "_") }

func (e *executor) gather(in *instance) {
	for _, sub := range in.instances {
		e.gather(sub)
	}
	for _, f := range in.files {
		if f.isTemplate() && (!in.isLibrary() || isPartial(f.name)) {
			e.sources[path.Join(in.fullPath, f.name)] = templateFile{f, in}
		}
	}
}

func define(set *template.Template, trees map[string]*parse.Tree) error {
	for name, tree := range trees {
		if _, err := set.AddParseTree(name, tree); err != nil {
			return err
		}
	}
	return nil
}

// bind makes include and tpl see the definitions of set.
func (e *executor) bind(set *template.Template) {
	set.Option("missingkey=zero").Funcs(template.FuncMap{
		"include": func(name string, dot any) (string, error) {
			return e.nested(func(out *strings.Builder) error {
				if t := set.Lookup(name); t != nil {
					return t.Execute(out, dot)
				}
				return fmt.Errorf("no template %q is defined", name)
			})
		},
		"tpl": func(text string, dot any) (printed string, err error) {
			if printed = text; strings.Contains(text, "{{") {
				printed, err = e.nested(func(out *strings.Builder) error { return e.inline(set, out, text, dot) })
			}
			return strings.ReplaceAll(printed, noValue, ""), err
		},
	})
}

// inline runs the text of a tpl call. What it defines must stay its own, so
// only a text with definitions costs a copy of the set.
func (e *executor) inline(set *template.Template, out *strings.Builder, text string, dot any) error {
	trees, err := parseInline(e.helm, text)
	if err != nil {
		return err
	}
	if len(trees) > 1 {
		if set, err = set.Clone(); err != nil {
			return err
		}
		e.bind(set)
		if err := define(set, trees); err != nil {
			return err
		}
	}
	t := set.New(inlineName)
	t.Tree = trees[inlineName]
	return t.Execute(out, dot)
}

func (e *executor) nested(run func(out *strings.Builder) error) (string, error) {
	if err := e.ctx.Err(); err != nil {
		return "", err
	}
	if e.depth == maxNesting {
		return "", fmt.Errorf("include and tpl are nested deeper than the limit of %d: a template or a value refers to itself", maxNesting)
	}
	var out strings.Builder
	e.depth++
	err := run(&out)
	e.depth--
	if err != nil {
		e.trace = append(e.trace, err)
		return "", errNested
	}
	return out.String(), nil
}
