// Mirrors helm.sh/helm/v4@v4.3.3: pkg/engine/funcs.go
// Mirrors helm.sh/helm/v3@v3.19.4: pkg/engine/funcs.go

package helmchart

import (
	"encoding/json"
	"math"
	"strings"
	"text/template"

	yamlv2 "go.yaml.in/yaml/v2"

	"argocd-chain/chain/object"
)

// quickYAML returns toYaml and fromYaml, on which some charts spend a quarter of
// their time. They take a shorter way for everyday input, and leave the rest to Helm's.
func quickYAML(helm template.FuncMap) template.FuncMap {
	toYAML, _ := helm["toYaml"].(func(any) string)
	fromYAML, _ := helm["fromYaml"].(func(string) map[string]any)
	return template.FuncMap{
		"toYaml": func(value any) string {
			if plain, ok := asAfterJSON(value, 0); ok {
				if text, err := yamlv2.Marshal(plain); err == nil {
					return strings.TrimSuffix(string(text), "\n")
				}
			}
			return toYAML(value)
		},
		"fromYaml": func(text string) map[string]any {
			var parsed map[string]any
			if asJSON, err := object.ValueToJSON([]byte(text)); err == nil && json.Unmarshal(asJSON, &parsed) == nil && parsed != nil {
				return parsed
			}
			return fromYAML(text)
		},
	}
}

// asAfterJSON returns what value becomes when Helm writes it as JSON and reads
// that as YAML, if that is certain.
func asAfterJSON(value any, depth int) (plain any, certain bool) {
	const deepest, longestKey = 50, 128 // a template can make a map that holds itself
	if depth > deepest {
		return nil, false
	}
	switch v := value.(type) {
	case nil, bool, int, int64:
		return v, true
	case float64:
		return int64(v), v == math.Trunc(v) && math.Abs(v) < 1e15 && (v != 0 || !math.Signbit(v))
	case string:
		return v, isPlainASCII(v)
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			if items[i], certain = asAfterJSON(item, depth+1); !certain {
				return nil, false
			}
		}
		return items, v != nil
	case map[string]any:
		fields := make(map[string]any, len(v))
		for key, field := range v {
			if fields[key], certain = asAfterJSON(field, depth+1); !certain || len(key) > longestKey || key == "<<" || !isPlainASCII(key) {
				return nil, false
			}
		}
		return fields, v != nil
	}
	return nil, false
}

func isPlainASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r > '~' || r < ' ' && r != '\n' && r != '\t' })
}
