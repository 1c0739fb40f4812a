package fieldspecs

import (
	"reflect"
	"slices"
	"strings"
	"testing"
)

func haveSameSpecs(a, b *Tables) bool {
	return reflect.DeepEqual(a.lists(), b.lists()) && reflect.DeepEqual(a.NameReference, b.NameReference)
}

func TestMergingTheBuiltinTablesAgainChangesNothing(t *testing.T) {
	for _, builtin := range []*Tables{Builtin(), BuiltinBefore582()} {
		merged := builtin.twice
		for _, pair := range [][2]*Tables{{merged, builtin}, {merged, merged}, {{}, merged}} {
			if again, err := pair[0].union(pair[1]); err != nil || !haveSameSpecs(again, merged) {
				t.Errorf("the tables differ (%v), so Merge cannot skip the work", err)
			}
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
	if want, err := Parse(builtinText()); err != nil || len(want.NameReference) == 0 || !haveSameSpecs(Builtin(), want) {
		t.Errorf("got %+v, want %+v (%v)", Builtin(), want, err)
	}
}
