package plainschema

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"argocd-chain/chain/schemacompiler"
)

func decode(t *testing.T, text string) any {
	t.Helper()
	value, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return value
}

func TestAGeneratedSchemaIsPlain(t *testing.T) {
	schema := Read(decode(t, `{"$schema": "http://json-schema.org/draft-07/schema#", "$ref": "#/$defs/values", "$defs": {
		"values": {"type": "object", "additionalProperties": false, "required": ["image"],
			"properties": {"image": {"type": ["object", "string"], "default": {}}, "ports": {"items": {"$ref": "#/$defs/values.port"}}}},
		"values.port": {"description": "A port.", "type": "integer"}}}`))
	for values, want := range map[string]bool{
		`{"image": "a", "ports": [80]}`:  true,
		`{"image": {}}`:                  true,
		`{"image": "a", "ports": [0.5]}`: false,
		`{"image": 1}`:                   false,
		`{"image": "a", "other": 1}`:     false,
		`{}`:                             false,
	} {
		if got := schema.Accepts(decode(t, values)); got != want {
			t.Errorf("%s: got %t", values, got)
		}
	}
}

type dice struct{ *rand.Rand }

func pick[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }

// mostly gives what is right, and now and then one of the others.
func (d dice) mostly(right any, others ...any) any {
	if d.IntN(12) == 0 {
		return pick(d, others...)
	}
	return right
}

func (d dice) name() string {
	return d.mostly(pick(d, "a", "b"), "a/items", "a~1items", "%61", "", "$ref", "type").(string)
}

func (d dice) named(inner func(depth int) any, depth int) map[string]any {
	all := map[string]any{}
	for range d.IntN(4) {
		all[d.name()] = inner(depth - 1)
	}
	return all
}

func (d dice) schema(depth int) any {
	if depth == 0 {
		return d.mostly(map[string]any{}, true, false, nil, "a", []any{})
	}
	s := map[string]any{}
	for range d.IntN(4) {
		switch d.IntN(8) {
		case 0:
			s["type"] = d.mostly(pick[any](d, pick(d, typeNames...), []any{pick(d, typeNames...), "object"}), "int", []any{}, nil, []any{true})
		case 1:
			s["required"] = d.mostly([]any{d.name()}, true, []any{}, []any{"a", "a"}, []any{nil})
		case 2, 3:
			s["properties"] = d.mostly(d.named(d.schema, depth), nil, []any{})
		case 4:
			s[pick(d, "additionalProperties", "items")] = pick(d, false, d.schema(depth-1))
		case 5:
			s["$ref"] = d.mostly("#/$defs/"+d.name(), "#", "#/definitions/a", "other.json", nil)
		case 6:
			s[pick(d, "title", "description", "default")] = d.mostly("text", nil, map[string]any{"$ref": "x"})
		case 7:
			s[d.mostly("default", "$schema", "$id", "$defs", "enum", "not").(string)] = pick[any](d, drafts[2], map[string]any{"b": true})
		}
	}
	return s
}

func (d dice) document() any {
	root, isObject := d.schema(3).(map[string]any)
	if isObject {
		root[d.mostly("$defs", "definitions").(string)] = d.named(d.schema, 3)
		if d.IntN(4) > 0 {
			root["$schema"] = d.mostly(pick(d, drafts...), "http://json-schema.org/draft-04/schema#", "urn:unknown")
		}
	}
	return root
}

func (d dice) value(depth int) any {
	switch n := d.IntN(4); {
	case depth > 0 && n < 2:
		return d.named(d.value, depth)
	case depth > 0 && n == 2:
		return []any{d.value(depth - 1), d.value(depth - 1)}
	}
	return pick[any](d, nil, true, "a", 1, int64(-2), 2.0, 2.5, 1e300, math.NaN(), math.Inf(1), json.Number("3"), json.Number("0.5"), []string{"a"})
}

func TestWhatItAcceptsTheFullValidatorAccepts(t *testing.T) {
	d := dice{rand.New(rand.NewPCG(1, 2))}
	var plain, accepted, refused int
	for range 5000 {
		document := d.document()
		schema := Read(document)
		if schema == nil {
			continue
		}
		plain++
		shown, _ := json.Marshal(document)
		compiler := schemacompiler.New()
		if err := compiler.AddResource("file:///values.schema.json", document); err != nil {
			t.Fatal(err)
		}
		full, err := compiler.Compile("file:///values.schema.json")
		if err != nil {
			t.Fatalf("%s is taken for plain: %v", shown, err)
		}
		for range 20 {
			value := d.value(3)
			if !schema.Accepts(value) {
				refused++
			} else if accepted++; full.Validate(value) != nil {
				t.Fatalf("%s accepts %#v", shown, value)
			}
		}
	}
	if plain < 1000 || accepted < 5000 || refused < 5000 {
		t.Errorf("too little was compared: %d schemas, %d values accepted, %d refused", plain, accepted, refused)
	}
}
