// Mirrors k8s.io/apiextensions-apiserver@v0.37.2: pkg/apiserver/schema/defaulting/algorithm.go, pkg/apiserver/schema/defaulting/prunenulls.go

package validate

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"

	"github.com/tidwall/gjson"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	kubejson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

const crdKind = "CustomResourceDefinition"

// structural is the schema of a CRD's version, as the API server holds it.
type structural = structuralschema.Structural

func parseStructural(written gjson.Result) (*structural, error) {
	var versioned apiextensionsv1.JSONSchemaProps
	if err := kubejson.Unmarshal([]byte(written.Raw), &versioned); err != nil {
		return nil, err
	}
	var internal apiextensions.JSONSchemaProps
	if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(&versioned, &internal, nil); err != nil {
		return nil, err
	}
	return structuralschema.NewStructural(&internal)
}

// prepare does to an object what the API server does before it validates: it drops unknown fields, which are
// reported, and fills in defaults.
func prepare(f *findings, s *structural, fields map[string]any) {
	if len(pruning.PruneWithOptions(fields, s, true, structuralschema.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})) > 0 {
		reportPruned(f, root, s, gjson.ParseBytes(f.object.JSON()), fields)
	}
	fillDefaults(f, root, s, fields)
}

// fieldSchema returns the schema of a map's entry, or nil if it has none.
func fieldSchema(s *structural, key string) *structural {
	if property, ok := s.Properties[key]; ok {
		return &property
	}
	if s.AdditionalProperties != nil {
		return s.AdditionalProperties.Structural
	}
	return nil
}

// reportPruned names what pruning dropped, with a hint from the schema at that place. Pruning's own paths do not
// lead there, since they cannot tell a dot in a key from one between keys.
func reportPruned(f *findings, at *fieldPath, s *structural, written gjson.Result, kept any) {
	if s == nil {
		s = &structural{}
	}
	// A value of the wrong type is reported as that, and not for each of its fields.
	mayBe := func(kind string) bool { return s.Type == kind || s.Type == "" && !s.XIntOrString }
	if fields, isMap := kept.(map[string]any); isMap && mayBe("object") {
		for key, value := range entries(written) {
			if child, isKept := fields[key]; isKept {
				reportPruned(f, at.child(key), fieldSchema(s, key), value, child)
			} else {
				f.addUnknown(at.child(key), slices.Sorted(maps.Keys(s.Properties)))
			}
		}
	}
	if items, isList := kept.([]any); isList && mayBe("array") {
		for i, item := range written.Array() {
			reportPruned(f, at.item(i), s.Items, item, items[i])
		}
	}
}

// fillDefaults also drops nulls that are not allowed, and checks the embedded objects that it passes.
// Upstream's defaulting package is not used, because it links CEL and k8s.io/apiserver into every worker.
func fillDefaults(f *findings, at *fieldPath, s *structural, value any) {
	if s == nil {
		return
	}
	switch value := value.(type) {
	case map[string]any:
		for key, property := range s.Properties {
			if _, given := value[key]; !given && property.Default.Object != nil {
				value[key] = runtime.DeepCopyJSONValue(property.Default.Object)
			}
		}
		for key := range value {
			property := fieldSchema(s, key)
			if isForbiddenNull(value[key], property) {
				if value[key] = runtime.DeepCopyJSONValue(property.Default.Object); value[key] == nil {
					delete(value, key)
				}
			}
			fillDefaults(f, at.child(key), property, value[key])
		}
		if s.XEmbeddedResource && at != root {
			checkEmbedded(f, at, value)
		}
	case []any:
		for i := range value {
			if isForbiddenNull(value[i], s.Items) {
				value[i] = runtime.DeepCopyJSONValue(s.Items.Default.Object)
			}
			fillDefaults(f, at.item(i), s.Items, value[i])
		}
	}
}

func isForbiddenNull(value any, s *structural) bool { return value == nil && s != nil && !s.Nullable }

func checkEmbedded(f *findings, at *fieldPath, fields map[string]any) {
	for _, key := range []string{"apiVersion", "kind"} {
		if text, _ := fields[key].(string); text == "" {
			f.add(at.child(key), "is required")
		}
	}
	checkFields(f, at.child("metadata"), gjson.Parse(encode(fields["metadata"])), reflect.TypeFor[metav1.ObjectMeta]())
}

// checkListTypes applies x-kubernetes-list-type. Upstream's messages quote the items, so only its paths are shown.
func checkListTypes(f *findings, s *structural, fields map[string]any) {
	for _, found := range listtype.ValidateListSetsAndMaps(nil, s, fields) {
		// Its other errors are about an item's type, which the schema reports.
		if found.Type == field.ErrorTypeDuplicate {
			f.add(root, "%s: repeats an earlier item", escaped(found.Field))
		}
	}
}

// encode gives the JSON of a value that was decoded from JSON, and so cannot fail.
func encode(value any) string {
	data, _ := json.Marshal(value)
	return string(data)
}
