package harness

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/argoproj/gitops-engine/pkg/utils/kube"
	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Objects is the result of a render.
type Objects []*unstructured.Unstructured

// Parse reads YAML or JSON texts with Argo CD's decoder.
func Parse(t testing.TB, texts ...string) Objects {
	t.Helper()
	objects, err := parse(texts)
	must(t, err)
	return objects
}

func parse(texts []string) (Objects, error) {
	var all Objects
	for _, text := range texts {
		objects, err := kube.SplitYAML([]byte(text))
		if err != nil {
			return nil, err
		}
		for _, object := range objects {
			if !object.IsList() {
				all = append(all, object)
				continue
			}
			list, err := object.ToList()
			if err != nil {
				return nil, err
			}
			for i := range list.Items {
				all = append(all, &list.Items[i])
			}
		}
	}
	return all, nil
}

// Names lists the objects as "Kind/name", in order.
func (o Objects) Names() []string {
	names := make([]string, len(o))
	for i, object := range o {
		names[i] = object.GetKind() + "/" + object.GetName()
	}
	return names
}

// Get is the first object called "Kind/name", which must be there.
func (o Objects) Get(t testing.TB, name string) *unstructured.Unstructured {
	t.Helper()
	i := slices.Index(o.Names(), name)
	if i < 0 {
		t.Fatalf("no %s among %v", name, o.Names())
	}
	return o[i]
}

// Field is a value of the object "Kind/name", which must have it. The path
// holds keys and list indexes; whole numbers come as int64.
func (o Objects) Field(t testing.TB, name string, path ...any) any {
	t.Helper()
	var value any = o.Get(t, name).Object
	for i, step := range path {
		found := false
		switch step := step.(type) {
		case string:
			fields, _ := value.(map[string]any)
			value, found = fields[step]
		case int:
			if items, _ := value.([]any); step < len(items) {
				value, found = items[step], true
			}
		}
		if !found {
			t.Fatalf("%s has no %v", name, path[:i+1])
		}
	}
	return value
}

// WithoutEmptyAnnotations is a copy with no empty metadata.annotations, which
// kustomize drops from every object that it touches.
func (o Objects) WithoutEmptyAnnotations() Objects {
	trimmed := make(Objects, len(o))
	for i, object := range o {
		trimmed[i] = object.DeepCopy()
		annotations, _, _ := unstructured.NestedFieldNoCopy(object.Object, "metadata", "annotations")
		if entries, isMap := annotations.(map[string]any); annotations == nil || isMap && len(entries) == 0 {
			trimmed[i].SetAnnotations(nil)
		}
	}
	return trimmed
}

// Equal fails the test, with a diff, unless got holds exactly want's objects, in any order.
func Equal(t testing.TB, want, got Objects) {
	t.Helper()
	if diff := Diff(want, got); diff != "" {
		t.Errorf("the objects differ (-want +got):\n%s", diff)
	}
}

// Diff describes how got differs from want, order aside. It is empty if they are equal.
func Diff(want, got Objects) string {
	const shown = 5
	wanted, gotten := want.byIdentity(), got.byIdentity()
	all := maps.Clone(wanted)
	maps.Copy(all, gotten)
	var differences []string
	for _, id := range slices.Sorted(maps.Keys(all)) {
		switch {
		case gotten[id] == nil:
			differences = append(differences, "- "+id)
		case wanted[id] == nil:
			differences = append(differences, "+ "+id)
		case !cmp.Equal(wanted[id], gotten[id]):
			differences = append(differences, id+":\n"+clip(cmp.Diff(wanted[id], gotten[id]), 2000))
		}
	}
	if more := len(differences) - shown; more > 0 {
		differences = append(differences[:shown], fmt.Sprintf("and %d more objects", more))
	}
	return strings.Join(differences, "\n")
}

// byIdentity numbers objects that share an identity, so that none hides another.
func (o Objects) byIdentity() map[string]map[string]any {
	index := map[string]map[string]any{}
	for _, object := range o {
		base := fmt.Sprintf("%s %s/%s%s", object.GroupVersionKind().GroupKind(), object.GetNamespace(), object.GetGenerateName(), object.GetName())
		id := base
		for n := 2; index[id] != nil; n++ {
			id = fmt.Sprintf("%s (%d)", base, n)
		}
		index[id] = object.Object
	}
	return index
}

// WantError fails the test unless err holds each of parts.
func WantError(t testing.TB, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error; want one with %q", parts)
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("the error lacks %q:\n%v", part, err)
		}
	}
}
