package appset

import (
	"maps"
	"slices"
	"strings"
)

// interpolate renders the second entry of a matrix for an element of the first. From Argo CD 3.4
// a generator's values are treated apart, since they may use that generator's own parameters.
func (r *run) interpolate(fields, params mapping, at place) (mapping, error) {
	if r.release.Before(3, 4) {
		return r.templates.renderFields(fields, params, at)
	}
	others, apart := maps.Clone(fields), map[[2]string]any{}
	for _, kind := range (entry{fields: fields}).kinds() {
		settings, key, render := maps.Clone(child(fields, kind)), "values", r.interpolateValues
		if kind == "matrix" || kind == "merge" {
			key, render = "generators", r.interpolateEntries
		}
		if settings[key] == nil {
			continue
		}
		rendered, err := render(settings[key], params, at.in(kind, key))
		if err != nil {
			return nil, err
		}
		delete(settings, key)
		others[kind], apart[[2]string{kind, key}] = settings, rendered
	}
	rendered, err := r.templates.renderFields(others, params, at)
	for path, value := range apart {
		if settings := child(rendered, path[0]); settings != nil {
			settings[path[1]] = value
		}
	}
	return rendered, err
}

// interpolateEntries leaves what has the wrong type, which its generator reports.
func (r *run) interpolateEntries(written any, params mapping, at place) (_ any, err error) {
	entries, isList := written.([]any)
	if !isList {
		return written, nil
	}
	entries = slices.Clone(entries)
	for i := 0; err == nil && i < len(entries); i++ {
		if fields, ok := entries[i].(mapping); ok {
			entries[i], err = r.interpolate(fields, params, at.in(i))
		}
	}
	return entries, err
}

// interpolateValues renders each value for which params suffice. The others wait for their generator.
func (r *run) interpolateValues(written any, params mapping, at place) (any, error) {
	values, isMapping := written.(mapping)
	if !isMapping || r.release.IsBeforePatch(3, 4, 4) {
		return written, nil
	}
	values = maps.Clone(values)
	for _, key := range slices.Sorted(maps.Keys(values)) {
		text, isText := values[key].(string)
		if !isText {
			continue
		}
		if rendered, err := r.templates.strict().render(text, params); err == nil {
			values[key] = rendered
		} else if !lacksParameter(err) {
			return nil, at.in(key).problem(err)
		}
	}
	return values, nil
}

// lacksParameter reads the message, as Argo CD does: text/template has no type for this.
func lacksParameter(err error) bool {
	return strings.Contains(err.Error(), "map has no entry for key") || strings.Contains(err.Error(), "can't evaluate field")
}
