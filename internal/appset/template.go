// Mirrors github.com/argoproj/argo-cd/v3@v3.2.12: applicationset/utils/utils.go

package appset

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"text/template"

	"argocd-chain/chain/argocd"
	"argocd-chain/chain/fault"
)

// templates renders the strings of one set, in its syntax.
type templates struct {
	isGo bool
	// hasTpl holds from Argo CD 3.6.
	hasTpl  bool
	options []string
	parsed  map[string]*template.Template
	// stricter is made by strict.
	stricter *templates
}

// strict returns templates for which a missing parameter is an error, where the syntax allows that.
func (t *templates) strict() *templates {
	if t.stricter == nil {
		t.stricter = &templates{isGo: t.isGo, hasTpl: t.hasTpl, options: []string{"missingkey=error"}, parsed: map[string]*template.Template{}}
	}
	return t.stricter
}

func newTemplates(isGo bool, options []string, release argocd.Release) (*templates, error) {
	known := []string{"missingkey=default", "missingkey=invalid", "missingkey=zero", "missingkey=error"}
	for _, option := range options {
		if isGo && !slices.Contains(known, option) {
			return nil, fault.New("there is no option %q", option).Suggest(option, known)
		}
	}
	return &templates{isGo: isGo, hasTpl: !release.Before(3, 6), options: options, parsed: map[string]*template.Template{}}, nil
}

// renderFields returns a copy with every key and string rendered. As in Argo CD, a key whose value is null is dropped.
func (t *templates) renderFields(fields, params mapping, at place) (mapping, error) {
	rendered := make(mapping, len(fields))
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if fields[key] == nil {
			continue
		}
		value, err := t.renderValue(fields[key], params, at.in(key))
		if err != nil {
			return nil, err
		}
		name, err := t.render(key, params)
		if err != nil {
			return nil, at.in(key).problem(err)
		}
		rendered[name] = value
	}
	return rendered, nil
}

func (t *templates) renderValue(value any, params mapping, at place) (_ any, err error) {
	switch value := value.(type) {
	case mapping:
		return t.renderFields(value, params, at)
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			if items[i], err = t.renderValue(item, params, at.in(i)); err != nil {
				return nil, err
			}
		}
		return items, nil
	case string:
		if value, err = t.render(value, params); err != nil {
			return nil, at.problem(err)
		}
		return value, nil
	}
	return value, nil
}

// render fills in one string. An error's Line counts within it.
func (t *templates) render(text string, params mapping) (string, error) {
	switch {
	case !strings.Contains(text, "{{"):
		return text, nil
	case !t.isGo:
		return substitute(text, params)
	}
	parsed, known := t.parsed[text]
	if !known {
		if parsed = template.New("").Funcs(functions()).Option(t.options...); t.hasTpl {
			bindTpl(parsed, 1)
		}
		if _, err := parsed.Parse(text); err != nil {
			return "", goTemplateFault(err)
		}
		t.parsed[text] = parsed
	}
	var out strings.Builder
	if err := parsed.Execute(&out, params); err != nil {
		return "", goTemplateFault(err)
	}
	return out.String(), nil
}

var goTemplateError = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)^template: :(\d+)(?::\d+)?: (?:executing "" )?(.*)`)
})

func goTemplateFault(err error) *fault.Error {
	parts := goTemplateError().FindStringSubmatch(err.Error())
	if parts == nil {
		return fault.New("%.500s", err)
	}
	f := fault.New("%.500s", parts[2])
	f.Line, _ = strconv.Atoi(parts[1]) // the pattern allows only digits
	if strings.HasSuffix(f.Cause, "not defined") {
		return f.Hint("with goTemplate a parameter starts with a dot, as in {{.name}}")
	}
	return f
}

var tagOnOneLine = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{\{.*\}\}`) })

// substitute is the syntax without goTemplate. A {{name}} that names no string stays as it is.
func substitute(text string, params mapping) (string, error) {
	if !tagOnOneLine().MatchString(text) {
		return text, nil
	}
	var out strings.Builder
	for rest := text; ; {
		before, after, opened := strings.Cut(rest, "{{")
		out.WriteString(before)
		if !opened {
			return out.String(), nil
		}
		tag, after, closed := strings.Cut(after, "}}")
		if !closed {
			f := fault.New("a {{ is never closed")
			f.Line = 1 + strings.Count(text[:len(text)-len(tag)], "\n")
			return "", f
		}
		name := strings.TrimSpace(tag)
		value, found := params[name].(string)
		if !found || name == "" {
			value = "{{" + tag + "}}"
		}
		out.WriteString(value)
		rest = after
	}
}
