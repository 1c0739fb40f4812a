// Mirrors github.com/argoproj/argo-cd/v3@v3.2.12: applicationset/generators/generator_spec_processor.go,
// applicationset/generators/list.go, applicationset/generators/value_interpolation.go

package appset

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"sigs.k8s.io/yaml"

	"argocd-chain/chain/fault"
)

// element is one set of parameters, and what messages call it.
type element struct {
	params mapping
	label  string
}

// entry is an item of a list of generators. It holds a generator under the name of its kind, and perhaps a selector.
type entry struct {
	fields mapping
	at     place
	// depth counts the matrix and merge generators around it.
	depth int
}

func (e entry) kinds() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(e.fields)), func(key string) bool { return key == "selector" || e.fields[key] == nil })
}

func (e entry) namesNoGenerator() *problem {
	return e.at.problem(fault.New("the entry names no generator").Hint("write one that has no settings as `clusters: {}`"))
}

// generator is the settings of one kind of generator.
type generator interface {
	generate(ctx context.Context, r *run, at place, depth int) ([]element, error)
}

func newGenerator(kind string) (generator, *fault.Error) {
	switch kind {
	case "list":
		return &listGenerator{}, nil
	case "git":
		return &gitGenerator{}, nil
	case "clusters":
		return &clusterGenerator{}, nil
	case "matrix":
		return &matrixGenerator{}, nil
	case "merge":
		return &mergeGenerator{}, nil
	}
	why := fault.New("only Argo CD can run a %s generator", kind)
	if near := fault.Nearest(kind, []string{"list", "git", "clusters", "matrix", "merge"}); near != "" {
		return nil, fault.New("there is no %s generator", kind).DidYouMean(near)
	}
	return nil, why.Hint("save the output of `argocd appset generate -o yaml`, and name that file with --app")
}

// elements runs one generator of an entry. As the second of a matrix, its settings are templates for the outer element.
func (r *run) elements(ctx context.Context, e entry, kind string, outer element) ([]element, error) {
	at := e.at.in(kind)
	settings, why := newGenerator(kind)
	if why != nil {
		return nil, at.gap(why)
	}
	selector, err := r.selectorOf(e)
	if err != nil {
		return nil, err
	}
	fields := e.fields
	if len(outer.params) > 0 {
		if fields, err = r.interpolate(fields, outer.params, e.at); err != nil {
			return nil, err
		}
	}
	if err := convert(fields[kind], settings); err != nil {
		return nil, at.wrongType(err)
	}
	elements, err := settings.generate(ctx, r, at, e.depth)
	if err != nil {
		return nil, err
	}
	if len(elements) > MaxElements {
		return nil, tooManyElements(at)
	}
	if selector == nil {
		return elements, nil
	}
	return slices.DeleteFunc(elements, func(e element) bool { return !selector.matches(r.flatten(e.params)) }), nil
}

func tooManyElements(at place) error {
	return at.problem(fault.New("the generator gives more than the limit of %d elements", MaxElements).
		Hint("narrow what it combines with a selector, or split the set"))
}

// convert decodes a JSON value into a struct.
func convert(value, into any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}

// addValues renders a generator's values for an element. No value sees another.
func (r *run) addValues(e element, values map[string]string, at place) error {
	rendered := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		var err error
		if rendered[key], err = r.templates.render(values[key], e.params); err != nil {
			return forElement(at.in("values", key).problem(err), e.label)
		}
	}
	if len(rendered) > 0 {
		r.setGroup(e.params, "values", rendered)
	}
	return nil
}

// setGroup makes parameters that are reached as NAME.KEY in either syntax.
func (r *run) setGroup(params mapping, name string, group map[string]string) {
	if r.set.Spec.GoTemplate {
		params[name] = group
		return
	}
	for key, value := range group {
		params[name+"."+key] = value
	}
}

type listGenerator struct {
	Elements     []mapping
	ElementsYaml string
}

func (g *listGenerator) generate(_ context.Context, r *run, at place, _ int) ([]element, error) {
	var elements []element
	for i, params := range g.Elements {
		var err error
		switch {
		case params == nil:
			err = fault.New("the element is empty")
		case !r.set.Spec.GoTemplate:
			params, err = r.plainElement(params)
		}
		if err != nil {
			return nil, at.in("elements", i).problem(err)
		}
		elements = append(elements, element{params, fmt.Sprintf("list element %d", i+1)})
	}
	var more []mapping
	if err := yaml.Unmarshal([]byte(g.ElementsYaml), &more); err != nil {
		return nil, at.in("elementsYaml").problem(notParameters([]byte(g.ElementsYaml), "a list of mappings"))
	}
	for _, params := range more {
		elements = append(elements, element{params, fmt.Sprintf("list element %d", len(elements)+1)})
	}
	return elements, nil
}

// plainElement is a list's element without goTemplate: strings, and a mapping of strings under values.
func (r *run) plainElement(fields mapping) (mapping, error) {
	params := mapping{}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		group, prefix := mapping{key: fields[key]}, ""
		if key == "values" {
			if group, prefix = child(fields, key), "values."; group == nil {
				return nil, fault.New("values must be a mapping")
			}
		}
		for _, name := range slices.Sorted(maps.Keys(group)) {
			if _, isString := group[name].(string); !isString {
				return nil, fault.New("%q is not a string", prefix+name).Hint("put the value in quotes, or set goTemplate: true")
			}
			params[prefix+name] = group[name]
		}
	}
	return params, nil
}

// notParameters says why a text did not decode, without quoting it. The text need not be one of the set's own.
func notParameters(text []byte, wanted string) error {
	if _, err := yaml.YAMLToJSON(text); err != nil {
		return invalidYAML(text, err)
	}
	return fault.New("it is not %s", wanted)
}

func invalidYAML(text []byte, err error) *fault.Error {
	f := fault.SyntaxIn(text, err)
	if f.Line > 0 {
		f.Cause, f.Line = fmt.Sprintf("line %d: %s", f.Line, f.Cause), 0
	}
	return f
}
