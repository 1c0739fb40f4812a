// Mirrors github.com/argoproj/argo-cd/v3@v3.2.12: applicationset/controllers/template/template.go,
// applicationset/controllers/applicationset_controller.go

// Package appset generates the Applications of an ApplicationSet as Argo CD's controller
// does, with no cluster and no network. It runs a tenant's templates, so only a worker calls it.
//
// Each generator gives elements, which are sets of parameters (generator.go). Each element is
// rendered into the template (template.go), and the result is patched and tidied (application.go).
//
// An Application stays plain JSON throughout, so that a field of a newer Argo CD is not lost.
package appset

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"argocd-chain/chain/argocd"
	"argocd-chain/chain/fault"
	"argocd-chain/internal/appset/expansion"
)

const (
	// MaxApplications bounds the Applications of one set.
	MaxApplications = 10_000
	// MaxElements bounds what one generator gives before its selector applies.
	MaxElements = 100_000
)

// mapping is a JSON object as encoding/json decodes it, which is what templates see in Argo CD.
type mapping = map[string]any

type applicationSet struct {
	Spec struct {
		GoTemplate           bool
		GoTemplateOptions    []string
		Generators           []mapping
		ApplyNestedSelectors bool
		Template             mapping
		TemplatePatch        *string
		SyncPolicy           struct{ PreserveResourcesOnDeletion bool }
	}
}

// run is the expansion of one set.
type run struct {
	request   expansion.Request
	release   argocd.Release
	set       applicationSet
	templates *templates
	git       expansion.Git
	trees     map[[2]string]expansion.Tree
	// gaps are the generators that gave nothing for want of something that only Argo CD has.
	gaps []*problem
}

// generated is an Application, and what it came from.
type generated struct {
	name    string
	json    []byte
	element string
	at      place
}

// Expand generates the Applications of a set, as the given release of Argo CD does.
func Expand(ctx context.Context, request expansion.Request, release argocd.Release, git expansion.Git) (expansion.Result, error) {
	r := &run{request: request, release: release, git: git, trees: map[[2]string]expansion.Tree{}}
	apps, err := r.applications(ctx)
	words := newWording(request.Name, request.Text)
	if err != nil {
		return expansion.Result{}, words.fault(asProblem(err))
	}
	var result expansion.Result
	for _, gap := range r.gaps {
		result.NotExpanded = append(result.NotExpanded, *words.fault(gap))
	}
	byName := map[string][]generated{}
	for _, app := range apps {
		byName[app.name] = append(byName[app.name], app)
	}
	for _, app := range apps {
		switch namesakes := byName[app.name]; {
		case len(namesakes) == 0: // reported with the first of them
		case len(validation.IsDNS1123Subdomain(app.name)) > 0:
			result.Refused = append(result.Refused, expansion.Refusal{Name: app.name, Why: *words.fault(badName(app))})
		case len(namesakes) > 1:
			same := app.at.problem(fault.New("the name %q is also that of the Application for %s", app.name, app.element).
				Hint("Argo CD creates neither; put a parameter into the name that tells them apart"))
			same.element = namesakes[1].element
			result.Refused = append(result.Refused, expansion.Refusal{Name: app.name, Why: *words.fault(same)})
		default:
			result.Applications = append(result.Applications, app.json)
		}
		delete(byName, app.name)
	}
	return result, nil
}

func badName(app generated) *problem {
	f := fault.New("%.300q is no valid name for an Application", app.name).Hint("use lower-case letters, digits, - and ., and at most 253 of them")
	if strings.Contains(app.name, "{{") || strings.Contains(app.name, "<no value>") {
		f = f.Hint("the name uses a parameter that this element lacks")
	}
	bad := app.at.problem(f)
	bad.element = app.element
	return bad
}

func (r *run) applications(ctx context.Context) (apps []generated, err error) {
	if err := json.Unmarshal(r.request.Set, &r.set); err != nil {
		return nil, place{}.wrongType(err)
	}
	spec := place{"spec"}
	if r.templates, err = newTemplates(r.set.Spec.GoTemplate, r.set.Spec.GoTemplateOptions, r.release); err != nil {
		return nil, spec.in("goTemplateOptions").problem(err)
	}
	if r.set.Spec.Generators == nil || r.set.Spec.Template == nil {
		return nil, spec.problem(fault.New("it needs both generators and a template"))
	}
	if err := checkShape(r.set.Spec.Template, spec.in("template")); err != nil {
		return nil, err
	}
	for i, fields := range r.set.Spec.Generators {
		entry := entry{fields: fields, at: spec.in("generators", i)}
		if len(entry.kinds()) == 0 {
			r.gaps = append(r.gaps, entry.namesNoGenerator())
		}
		for _, kind := range entry.kinds() {
			elements, err := r.elements(ctx, entry, kind, element{})
			if gap, ok := errors.AsType[*problem](err); ok && gap.isGap {
				r.gaps = append(r.gaps, gap)
				continue
			} else if err != nil {
				return nil, err
			}
			if len(apps)+len(elements) > MaxApplications {
				return nil, entry.at.problem(fault.New("the set generates more than the limit of %d Applications", MaxApplications).
					Hint("narrow the generators with a selector, or split the set"))
			}
			more, err := r.instantiate(entry, kind, elements)
			if err != nil {
				return nil, err
			}
			apps = append(apps, more...)
		}
	}
	return apps, nil
}

// instantiate makes an Application of each element of a generator.
func (r *run) instantiate(entry entry, kind string, elements []element) ([]generated, error) {
	own, ownPlace := child(child(entry.fields, kind), "template"), entry.at.in(kind, "template")
	if err := checkShape(own, ownPlace); err != nil {
		return nil, err
	}
	template := overlay(own, r.set.Spec.Template)
	// A field is blamed on the template that it came from.
	locate := func(within place) place {
		if !isBlank(within.valueIn(own)) {
			return ownPlace.in(within...)
		}
		return place{"spec", "template"}.in(within...)
	}
	var apps []generated
	for _, e := range elements {
		app, err := r.application(template, e.params, locate)
		if err != nil {
			return nil, forElement(err, e.label)
		}
		data, err := json.Marshal(app)
		if err != nil {
			return nil, fmt.Errorf("cannot encode an Application: %w", err)
		}
		name, _ := child(app, "metadata")["name"].(string)
		apps = append(apps, generated{name: name, json: data, element: e.label, at: locate(place{"metadata", "name"})})
	}
	return apps, nil
}

// child returns the mapping under a key, or nil.
func child(m mapping, key string) mapping {
	inner, _ := m[key].(mapping)
	return inner
}
