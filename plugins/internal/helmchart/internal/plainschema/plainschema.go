// Package plainschema accepts values under the JSON Schemas that generators write for charts, which
// state little but types. Compiling one costs more than the rest of a chart's first render.
//
// It only ever says yes. Any other schema, and any value in doubt, is for the full validator.
package plainschema

import (
	"cmp"
	"encoding/json"
	"math"
	"slices"
	"strings"
)

// Schema is a plain schema, or a part of one. A nil Schema accepts nothing.
type Schema struct {
	types             []string
	required          []string
	properties        map[string]*Schema
	additional, items *Schema
	target            *Schema // of $ref
	isFalse           bool
}

// drafts agree on the plain keywords, except that some ignore what stands beside a $ref.
var drafts = []string{
	"http://json-schema.org/schema#", "https://json-schema.org/schema#",
	"http://json-schema.org/draft-07/schema#", "https://json-schema.org/draft-07/schema#",
	"https://json-schema.org/draft/2019-09/schema", "https://json-schema.org/draft/2020-12/schema",
}

var typeNames = []string{"null", "boolean", "number", "integer", "string", "array", "object"}

// Read returns nil unless the decoded document is a valid schema that has only plain keywords.
func Read(document any) *Schema {
	r := reader{definitions: map[string]*Schema{}, references: map[*Schema]string{}}
	root := r.schema(document, true)
	for referrer, reference := range r.references {
		referrer.target = r.definitions[reference]
		// A $ref to a $ref could go round in a circle.
		if _, isChained := r.references[referrer.target]; referrer.target == nil || isChained {
			return nil
		}
	}
	return root
}

type reader struct {
	// definitions are listed by the $ref that leads to them.
	definitions map[string]*Schema
	references  map[*Schema]string
}

func (r reader) schema(written any, isRoot bool) *Schema {
	if allows, isBool := written.(bool); isBool {
		return &Schema{isFalse: !allows}
	}
	keywords, isPlain := written.(map[string]any)
	s := &Schema{}
	for keyword, value := range keywords {
		isPlain = isPlain && r.keyword(s, keyword, value, isRoot)
	}
	if !isPlain {
		return nil
	}
	return s
}

func (r reader) keyword(s *Schema, keyword string, value any, isRoot bool) (isPlain bool) {
	text, isText := value.(string)
	switch keyword {
	case "default":
		return true
	case "title", "description":
		return isText
	case "$schema":
		return isRoot && slices.Contains(drafts, text)
	case "$ref":
		r.references[s] = text
		return !strings.ContainsFunc(text, mayBeEscaped)
	case "$defs", "definitions":
		named, isPlain := r.named(value)
		for name, definition := range named {
			if !strings.ContainsAny(name, "/#") {
				r.definitions["#/"+keyword+"/"+name] = definition
			}
		}
		return isRoot && isPlain
	case "type":
		if isText {
			value = []any{text}
		}
		s.types, isPlain = distinctStrings(value)
		return isPlain && len(s.types) > 0 && !slices.ContainsFunc(s.types, func(name string) bool { return !slices.Contains(typeNames, name) })
	case "required":
		s.required, isPlain = distinctStrings(value)
	case "properties":
		s.properties, isPlain = r.named(value)
	case "additionalProperties":
		s.additional = r.schema(value, false)
		return s.additional != nil
	case "items":
		s.items = r.schema(value, false)
		return s.items != nil
	}
	return isPlain
}

func mayBeEscaped(c rune) bool {
	return !strings.ContainsRune("#/$._-0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ", c)
}

func (r reader) named(value any) (_ map[string]*Schema, isPlain bool) {
	written, isPlain := value.(map[string]any)
	schemas := make(map[string]*Schema, len(written))
	for name, inner := range written {
		if schemas[name] = r.schema(inner, false); schemas[name] == nil {
			return nil, false
		}
	}
	return schemas, isPlain
}

func distinctStrings(value any) (texts []string, ok bool) {
	list, isList := value.([]any)
	for _, item := range list {
		text, isText := item.(string)
		if !isText {
			return nil, false
		}
		texts = append(texts, text)
	}
	slices.Sort(texts)
	texts = slices.Compact(texts)
	return texts, isList && len(texts) == len(list)
}

// Accepts reports whether the value is valid for certain.
func (s *Schema) Accepts(value any) bool {
	if s == nil || s.isFalse || !s.allowsTypeOf(value) || s.target != nil && !s.target.Accepts(value) {
		return false
	}
	switch value := value.(type) {
	case []any:
		return s.items == nil || !slices.ContainsFunc(value, func(item any) bool { return !s.items.Accepts(item) })
	case map[string]any:
		for _, name := range s.required {
			if _, found := value[name]; !found {
				return false
			}
		}
		for name, inner := range value {
			if schema := cmp.Or(s.properties[name], s.additional); schema != nil && !schema.Accepts(inner) {
				return false
			}
		}
	}
	return true
}

func (s *Schema) allowsTypeOf(value any) bool {
	name := typeOf(value)
	return name != "" && (s.types == nil || slices.Contains(s.types, name) || name == "integer" && slices.Contains(s.types, "number"))
}

// typeOf is empty for what is not JSON.
func typeOf(value any) string {
	switch value := value.(type) {
	case nil:
		return "null"
	case bool:
		return "boolean"
	case string:
		return "string"
	case []any:
		return "array"
	case map[string]any:
		return "object"
	case int, int64:
		return "integer"
	case json.Number:
		if _, err := value.Int64(); err == nil {
			return "integer"
		}
		return "number"
	case float64:
		if math.IsNaN(value) || math.IsInf(value, 0) {
			return ""
		} else if value == math.Trunc(value) {
			return "integer"
		}
		return "number"
	}
	return ""
}
