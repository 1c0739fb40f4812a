package schemacompiler

import (
	"reflect"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

var compiledAtStart = !reflect.ValueOf(jsonschema.Draft7).Elem().FieldByName("sch").IsNil()

func TestNoMetaschemaIsCompiledAsTheProgramStarts(t *testing.T) {
	if compiledAtStart {
		t.Error("the library's init function ran, which slows each worker's start; see package metaschemas")
	}
}

func TestEachDraftChecksSchemasAndValues(t *testing.T) {
	for _, draft := range []*jsonschema.Draft{jsonschema.Draft4, jsonschema.Draft6, jsonschema.Draft7, jsonschema.Draft2019, jsonschema.Draft2020} {
		t.Run(draft.String(), func(t *testing.T) {
			t.Parallel()
			compile := func(schema map[string]any) (*jsonschema.Schema, error) {
				compiler := New()
				compiler.DefaultDraft(draft)
				if err := compiler.AddResource("file:///a", schema); err != nil {
					t.Fatal(err)
				}
				return compiler.Compile("file:///a")
			}
			if _, err := compile(map[string]any{"minLength": "two"}); err == nil {
				t.Error("an invalid schema compiles")
			}
			schema, err := compile(map[string]any{"minLength": 2})
			if err != nil {
				t.Fatal(err)
			}
			if schema.Validate("a") == nil || schema.Validate("ab") != nil {
				t.Error("minLength is not checked")
			}
		})
	}
}
