// Package fields sets each of Argo CD's Helm, kustomize and jsonnet fields both
// natively and in a stage, and compares the objects.
package fields

import (
	"cmp"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"argocd-chain/e2e/harness"
	"sigs.k8s.io/yaml"
)

// fieldCase is rendered with its field and without it. Both times the stage
// must do as native rendering does, and the field must make a difference.
type fieldCase struct {
	// field is the dotted path of the field in settings, without list indexes.
	field    string
	variant  string
	settings string
	// path is the Application's folder, if not the suite's.
	path string
	// inert says why the field cannot change what native rendering gives here.
	inert string
	// ownDefault says why the stage differs from native rendering without the field.
	ownDefault string
}

// suite is a tool's cases, and how its settings go into an Application.
type suite struct {
	app           harness.App
	native, stage func(settings string) string
	cases         []fieldCase
}

func (s suite) run(t *testing.T, argo *harness.Install) {
	for _, c := range s.cases {
		t.Run(strings.TrimSpace(c.field+" "+c.variant), func(t *testing.T) {
			app := s.app
			app.Path = cmp.Or(c.path, app.Path)
			var settings any
			if err := yaml.UnmarshalStrict([]byte(c.settings), &settings); err != nil {
				t.Fatal(err)
			}

			set := toJSON(t, settings)
			with := argo.MustRender(t, app.With(s.native(set)))
			harness.Equal(t, with, argo.MustRender(t, app.With(s.stage(set))))

			remove(settings, strings.Split(c.field, "."))
			unset := toJSON(t, settings)
			if unset == set {
				t.Fatalf("the case does not set %s", c.field)
			}
			without, nativeErr := argo.Render(t, app.With(s.native(unset)))
			if changed := nativeErr != nil || harness.Diff(with, without) != ""; changed != (c.inert == "") {
				t.Errorf("the field changes the native result: %t; reason given why it cannot: %q", changed, c.inert)
			}
			if c.ownDefault != "" {
				return
			}
			staged, stageErr := argo.Render(t, app.With(s.stage(unset)))
			if (nativeErr == nil) != (stageErr == nil) {
				t.Fatalf("with %s only one side fails\nnative: %v\nstage: %v", unset, nativeErr, stageErr)
			}
			if diff := harness.Diff(without, staged); diff != "" {
				t.Errorf("with %s the objects differ (-native +stage):\n%s", unset, diff)
			}
		})
	}
}

func toJSON(t *testing.T, value any) string {
	t.Helper()
	text, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func remove(value any, path []string) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			remove(item, path)
		}
	case map[string]any:
		if len(path) == 1 {
			delete(value, path[0])
		} else {
			remove(value[path[0]], path[1:])
		}
	}
}

// wantEveryField fails when Argo CD's struct T has a field that no case tries.
// A field that has no meaning alone, like a parameter's name, is tried with its parent.
func wantEveryField[T any](t *testing.T, cases []fieldCase, withParent ...string) {
	t.Helper()
	untried := map[string]bool{}
	collectFields(reflect.TypeFor[T](), "", untried)
	tried := withParent
	for _, c := range cases {
		tried = append(tried, c.field)
	}
	known := maps.Clone(untried)
	for _, field := range tried {
		if !known[field] {
			t.Errorf("Argo CD has no field %s", field)
		}
		delete(untried, field)
	}
	if len(untried) > 0 {
		t.Errorf("no case sets %v", slices.Sorted(maps.Keys(untried)))
	}
}

func collectFields(of reflect.Type, prefix string, fields map[string]bool) {
	for of.Kind() == reflect.Pointer || of.Kind() == reflect.Slice {
		of = of.Elem()
	}
	if of.Kind() != reflect.Struct || reflect.PointerTo(of).Implements(reflect.TypeFor[json.Unmarshaler]()) {
		return
	}
	for field := range of.Fields() {
		if field.Anonymous {
			collectFields(field.Type, prefix, fields)
			continue
		}
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		fields[prefix+name] = true
		collectFields(field.Type, prefix+name+".", fields)
	}
}

// fixtures commits testdata. The chains are inline, so both sides see the same files.
func fixtures(t *testing.T) *harness.Repo {
	repo := harness.NewRepo(t, nil)
	repo.Copy(t, ".", "testdata")
	repo.Commit(t, nil)
	return repo
}
