// Mirrors github.com/argoproj/argo-cd/v3@v3.2.12: applicationset/utils/utils.go, applicationset/utils/template_functions.go
// Mirrors github.com/gosimple/slug@v1.15.0: slug.go

package appset

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"text/template"

	"github.com/Masterminds/sprig/v3"
	"sigs.k8s.io/yaml"
)

// functions are sprig's, less those that look at the machine, and Argo CD's own.
var functions = sync.OnceValue(func() template.FuncMap {
	all := sprig.TxtFuncMap()
	for _, name := range []string{"env", "expandenv", "getHostByName"} {
		delete(all, name)
	}
	all["normalize"], all["slugify"] = normalize, slugify
	all["toYaml"] = func(value any) (string, error) {
		text, err := yaml.Marshal(value)
		return strings.TrimSuffix(string(text), "\n"), err
	}
	all["fromYaml"] = func(text string) (mapping, error) { return decodeOver(mapping{}, text) }
	all["fromYamlArray"] = func(text string) ([]any, error) { return decodeOver([]any{}, text) }
	return all
})

// bindTpl adds tpl, which runs a text with the definitions and options of outer. Its calls are at that depth.
func bindTpl(outer *template.Template, depth int) {
	const deepest = 3
	outer.Funcs(template.FuncMap{"tpl": func(text string, dot any) (string, error) {
		if depth > deepest {
			return "", fmt.Errorf("tpl nests at most %d deep", deepest)
		}
		set, err := outer.Clone()
		if err != nil {
			return "", err
		}
		bindTpl(set, depth+1)
		inner, err := set.New("tpl").Parse(text)
		if err != nil {
			return "", err
		}
		var out strings.Builder
		err = inner.Execute(&out, dot)
		return strings.ReplaceAll(out.String(), "<no value>", ""), err
	}})
}

func decodeOver[T any](empty T, text string) (T, error) {
	err := yaml.Unmarshal([]byte(text), &empty)
	return empty, err
}

// normalize makes a DNS name of any text.
func normalize(name string) string {
	const longest = 253
	name = strings.Map(func(r rune) rune {
		if r == '.' || 'a' <= r && r <= 'z' || '0' <= r && r <= '9' {
			return r
		}
		return '-'
	}, strings.ToLower(name))
	return strings.Trim(name[:min(len(name), longest)], "-.")
}

// slugify takes [LENGTH [AT-A-WORD]] NAME, and joins the name's words with single dashes.
func slugify(args ...any) (string, error) {
	length, atWord, name := 50, true, ""
	for i, arg := range args {
		fits := true
		switch i {
		case len(args) - 1:
			name, fits = arg.(string)
		case 0:
			length, fits = arg.(int)
		case 1:
			atWord, fits = arg.(bool)
		}
		if !fits || length < 0 && !atWord {
			return "", errors.New("it takes a length, true or false, and a string; the first two are optional")
		}
	}
	name = normalize(name)
	if !atWord {
		name = name[:min(len(name), length)]
	}
	slug := strings.Join(strings.FieldsFunc(name, func(r rune) bool { return r == '-' || r == '.' }), "-")
	if length <= 0 || len(slug) <= length {
		return slug, nil
	}
	if end := strings.LastIndexByte(slug[:length+1], '-'); end >= 0 {
		return slug[:end], nil
	}
	return slug[:length], nil
}
