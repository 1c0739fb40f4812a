// Package object holds Kubernetes objects as they pass between stages: parsed
// once, by Argo CD's rules, and kept as JSON.
package object

import (
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"
	kubejson "k8s.io/apimachinery/pkg/util/json"

	"argocd-chain/chain/fault"
)

// Object is one Kubernetes object, never a List. It is immutable.
type Object struct {
	ID
	json []byte
}

// ID names an object. Name is empty where there is only a generateName.
type ID struct {
	APIVersion, Kind, Namespace, Name string
}

// Group returns the API group, which is empty for the core one.
func (id ID) Group() string {
	group, _, found := strings.Cut(id.APIVersion, "/")
	if !found {
		return ""
	}
	return group
}

// String gives Kind/name or Kind/namespace/name, which is safe to show in an error.
func (id ID) String() string {
	if id.Namespace == "" {
		return id.Kind + "/" + id.Name
	}
	return id.Kind + "/" + id.Namespace + "/" + id.Name
}

// IsSecret reports whether this is a core Secret.
func (id ID) IsSecret() bool { return id.Kind == "Secret" && id.Group() == "" }

// FromJSON wraps one valid JSON object, and keeps data. For text that may be
// YAML, broken or a List, use Parse.
func FromJSON(data []byte) (Object, error) {
	o := Object{json: data}
	var missing []string
	for _, field := range []struct {
		name string
		into *string
	}{{"apiVersion", &o.APIVersion}, {"kind", &o.Kind}} {
		if *field.into = o.Get(field.name).Str; *field.into == "" {
			missing = append(missing, field.name)
		}
	}
	if len(missing) > 0 {
		return Object{}, fault.New("not a Kubernetes object: it has no %s", strings.Join(missing, " and no "))
	}
	metadata := o.Get("metadata")
	o.Name, o.Namespace = metadata.Get("name").String(), metadata.Get("namespace").String()
	return o, nil
}

// FromMap encodes an object's fields.
func FromMap(fields map[string]any) (Object, error) {
	data, err := json.Marshal(fields)
	if err != nil {
		return Object{}, err
	}
	return FromJSON(data)
}

// JSON returns the object on one line. The caller must not change the bytes.
func (o Object) JSON() []byte { return o.json }

// Get reads one field by its gjson path, without decoding the rest.
func (o Object) Get(path string) gjson.Result { return gjson.GetBytes(o.json, path) }

// Map decodes a copy of the fields. Whole numbers are int64, as in Argo CD.
func (o Object) Map() (map[string]any, error) {
	var fields map[string]any
	err := kubejson.Unmarshal(o.json, &fields)
	return fields, err
}

// MarshalJSON implements json.Marshaler.
func (o Object) MarshalJSON() ([]byte, error) { return o.json, nil }

// UnmarshalJSON implements json.Unmarshaler.
func (o *Object) UnmarshalJSON(data []byte) (err error) {
	*o, err = FromJSON(append([]byte(nil), data...))
	return err
}
