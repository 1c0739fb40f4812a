package fieldspecs

import (
	"reflect"
	"slices"
	"strings"
	"testing"
)

func TestMergingTheBuiltinTablesAgainChangesNothing(t *testing.T) {
	merged := mergedBuiltin()
	for _, pair := range [][2]*Tables{{merged, Builtin()}, {merged, merged}, {{}, merged}} {
		again, err := pair[0].union(pair[1])
		if !reflect.DeepEqual(asBuiltin(again, err), merged) {
			t.Error("the tables differ, so Merge cannot skip the work")
		}
	}
}

// A CRD's versions stay unparsed as long as only the built-in tables apply.
func TestNoBuiltinSpecReachesTheVersionsOfACRD(t *testing.T) {
	tables := Builtin()
	specs := slices.Clone(tables.NamePrefix)
	for _, list := range tables.lists() {
		specs = append(specs, *list...)
	}
	for _, reference := range tables.NameReference {
		specs = append(specs, reference.Referrers...)
	}
	if len(specs) < 100 {
		t.Fatalf("only %d specs", len(specs))
	}
	for _, spec := range specs {
		if strings.HasPrefix(spec.Path, "spec/versions") || spec.Path == "spec" {
			t.Errorf("%s does", spec)
		}
	}
}

func TestTheBuiltinTablesAreWhatParseReads(t *testing.T) {
	if want := asBuiltin(Parse(builtinText())); len(want.NameReference) == 0 || !reflect.DeepEqual(Builtin(), want) {
		t.Errorf("got %+v, want %+v", Builtin(), want)
	}
}
