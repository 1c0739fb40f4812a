// Mirrors github.com/argoproj/argo-cd/v3@v3.2.12: reposerver/repository/repository.go

package manifests

import (
	"bytes"
	"encoding/json"
	"path"

	"argocd-chain/chain"
	"argocd-chain/chain/argocd"
	"argocd-chain/chain/fault"
	"argocd-chain/chain/object"
	"argocd-chain/chain/text"
)

// readNative reads the files that a directory source has chosen, which are all listed by name.
func (c *Config) readNative(step *chain.Step) ([]object.Object, error) {
	var objects []object.Object
	for _, written := range c.Files {
		data, err := step.ReadFile("file", written)
		if err != nil {
			return nil, err
		}
		found, err := ParseNative(written, data)
		if err != nil {
			return nil, fault.Within(err, "%s", written)
		}
		if step.Lint && len(found) > 0 {
			_, err := object.Parse(data)
			step.Warn(fault.Within(err, "%s", written))
		}
		objects = append(objects, found...)
	}
	return objects, nil
}

// ParseNative reads a file as Argo CD's directory source does. That passes over a YAML file
// that does not look like a manifest, and fails on the others' errors.
func ParseNative(name string, data []byte) ([]object.Object, error) {
	if data = text.Decode(data); bytes.Contains(data, []byte(argocd.SkipMark)) {
		return nil, nil
	}
	if path.Ext(name) == ".json" {
		return parseNativeJSON(data)
	}
	objects, err := object.ParseLenient(data)
	has := func(key string) bool { return bytes.Contains(data, []byte(key)) }
	if err != nil && (len(objects) > 0 || has("apiVersion:") && has("kind:") && has("metadata:")) {
		return nil, err
	}
	return objects, nil
}

func parseNativeJSON(data []byte) ([]object.Object, error) {
	var fields map[string]json.RawMessage
	decoder := json.NewDecoder(bytes.NewReader(data))
	if err := decoder.Decode(&fields); err != nil {
		return nil, fault.New("it is not one JSON object")
	}
	if decoder.More() {
		return nil, fault.New("it holds more than one JSON value").Hint("put the objects in a List, or in a YAML file")
	}
	// Argo CD takes JSON with no kind for an OCI manifest, and gives an empty object that nothing can apply.
	if fields["kind"] == nil {
		return nil, nil
	}
	return object.ParseLenient(data)
}
