package validate

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"

	"github.com/tidwall/gjson"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	kubejson "k8s.io/apimachinery/pkg/util/json"
)

const crdKind = "CustomResourceDefinition"

// structural is the schema of a CRD's version. It has no $ref, as the API server allows none.
type structural struct {
	Type       string                 `json:"type"`
	Format     string                 `json:"format"`
	Nullable   bool                   `json:"nullable"`
	Default    any                    `json:"default"`
	Properties map[string]*structural `json:"properties"`
	Additional *additional            `json:"additionalProperties"`
	Items      *structural            `json:"items"`
	AllOf      []*structural          `json:"allOf"`
	AnyOf      []*structural          `json:"anyOf"`
	OneOf      []*structural          `json:"oneOf"`
	Not        *structural            `json:"not"`

	PreserveUnknown bool     `json:"x-kubernetes-preserve-unknown-fields"`
	Embedded        bool     `json:"x-kubernetes-embedded-resource"`
	IntOrString     bool     `json:"x-kubernetes-int-or-string"`
	ListType        string   `json:"x-kubernetes-list-type"`
	ListMapKeys     []string `json:"x-kubernetes-list-map-keys"`

	constraints
}

// constraints are the keywords that mean the same in JSON Schema's draft 4.
type constraints struct {
	Required         []string `json:"required,omitempty"`
	Enum             []any    `json:"enum,omitempty"`
	Pattern          string   `json:"pattern,omitempty"`
	Minimum          *float64 `json:"minimum,omitempty"`
	Maximum          *float64 `json:"maximum,omitempty"`
	ExclusiveMinimum bool     `json:"exclusiveMinimum,omitempty"`
	ExclusiveMaximum bool     `json:"exclusiveMaximum,omitempty"`
	MultipleOf       *float64 `json:"multipleOf,omitempty"`
	MinLength        *int64   `json:"minLength,omitempty"`
	MaxLength        *int64   `json:"maxLength,omitempty"`
	MinItems         *int64   `json:"minItems,omitempty"`
	MaxItems         *int64   `json:"maxItems,omitempty"`
	MinProperties    *int64   `json:"minProperties,omitempty"`
	MaxProperties    *int64   `json:"maxProperties,omitempty"`
}

// additional is additionalProperties, which is a schema or a boolean.
type additional struct {
	schema    *structural
	forbidden bool
}

func (a *additional) UnmarshalJSON(data []byte) error {
	if value := gjson.ParseBytes(data); value.IsBool() {
		a.forbidden = !value.Bool()
		return nil
	}
	return kubejson.Unmarshal(data, &a.schema)
}

// field returns the schema of a map's entry, if any, and whether the entry is allowed.
func (s *structural) field(key string) (*structural, bool) {
	if property, ok := s.Properties[key]; ok {
		return property, true
	}
	switch {
	case s.Additional == nil || s.Additional.forbidden:
		return nil, false
	case s.Additional.schema != nil:
		return s.Additional.schema, true
	}
	// A bare true allows any value, but no field within it.
	bare := &structural{Nullable: true}
	bare.Items = bare
	return bare, true
}

// prepare does to value what the API server does before it validates: it finds
// unknown fields, drops nulls that are not allowed, and fills in defaults.
// preserve is set for the items of a list that preserves unknown fields.
func (s *structural) prepare(f *findings, at *fieldPath, value any, preserve bool) {
	if s == nil {
		return
	}
	preserve = preserve || s.PreserveUnknown
	switch value := value.(type) {
	case map[string]any:
		if s.Type == "object" || s.Type == "" && !s.IntOrString {
			s.prepareMap(f, at, value, preserve)
		}
	case []any:
		for i, item := range value {
			if item == nil && s.Items != nil && !s.Items.Nullable {
				value[i] = runtime.DeepCopyJSONValue(s.Items.Default)
			}
			s.Items.prepare(f, at.item(i), value[i], preserve)
		}
		s.checkUniqueItems(f, at, value)
	}
}

func (s *structural) prepareMap(f *findings, at *fieldPath, fields map[string]any, preserve bool) {
	isResource := at == root || s.Embedded
	if s.Embedded && at != root {
		checkEmbedded(f, at, fields)
	}
	for key, property := range s.Properties {
		if _, given := fields[key]; !given && property != nil && property.Default != nil {
			fields[key] = runtime.DeepCopyJSONValue(property.Default)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if isResource && (key == "apiVersion" || key == "kind" || key == "metadata") {
			continue
		}
		property, allowed := s.field(key)
		if !allowed && !preserve {
			f.addUnknown(at.child(key), slices.Sorted(maps.Keys(s.Properties)))
			delete(fields, key)
			continue
		}
		if fields[key] == nil && property != nil && !property.Nullable {
			if fields[key] = runtime.DeepCopyJSONValue(property.Default); fields[key] == nil {
				delete(fields, key)
			}
		}
		property.prepare(f, at.child(key), fields[key], false)
	}
}

func checkEmbedded(f *findings, at *fieldPath, fields map[string]any) {
	for _, key := range []string{"apiVersion", "kind"} {
		if text, _ := fields[key].(string); text == "" {
			f.add(at.child(key), "is required")
		}
	}
	checkFields(f, at.child("metadata"), gjson.Parse(encode(fields["metadata"])), reflect.TypeFor[metav1.ObjectMeta]())
}

// checkUniqueItems applies x-kubernetes-list-type.
func (s *structural) checkUniqueItems(f *findings, at *fieldPath, items []any) {
	if s.ListType != "set" && s.ListType != "map" {
		return
	}
	first := map[string]int{}
	for i, item := range items {
		identity := encode(item)
		if fields, isMap := item.(map[string]any); isMap && s.ListType == "map" {
			identity = ""
			for _, key := range s.ListMapKeys {
				identity += encode(fields[key]) + ","
			}
		}
		if earlier, repeated := first[identity]; repeated {
			f.add(at.item(i), "repeats item %d", earlier)
		} else {
			first[identity] = i
		}
	}
}

// encode gives the JSON of a value that was decoded from JSON, and so cannot fail.
func encode(value any) string {
	data, _ := json.Marshal(value)
	return string(data)
}
