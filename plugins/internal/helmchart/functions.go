// Mirrors helm.sh/helm/v4@v4.3.3: pkg/engine/engine.go, pkg/engine/funcs.go
// Mirrors helm.sh/helm/v3@v3.19.4: pkg/engine/engine.go, pkg/engine/funcs.go

package helmchart

import (
	"errors"
	"maps"
	"reflect"
	"slices"
	"text/template"
	_ "time/tzdata" // a worker cannot read the system's zones, and dateInZone would fall back on UTC
)

// volatileFunctions read the clock or randomness. The date functions fall back
// on the present time for an argument that is no date.
var volatileFunctions = []string{
	"now", "ago", "date", "dateInZone", "date_in_zone", "htmlDate", "htmlDateInZone", "durationRound",
	"randAlpha", "randAlphaNum", "randAscii", "randBytes", "randInt", "randNumeric", "shuffle", "uuidv4",
	"bcrypt", "htpasswd", "encryptAES", "genPrivateKey", "genCA", "genCAWithKey",
	"genSelfSignedCert", "genSelfSignedCertWithKey", "genSignedCert", "genSignedCertWithKey",
}

// overrides returns the functions that replace those of helm for one render.
func overrides(helm template.FuncMap, luck *chance) template.FuncMap {
	functions := template.FuncMap{
		// Helm's engine adds these three as it starts.
		"fail":          func(message string) (string, error) { return "", errors.New(message) },
		"required":      required,
		"getHostByName": func(string) string { return "" },
		// Sprig leaves their order to chance, so the same chart would give different objects.
		"keys":   sortedKeys,
		"values": sortedValues,
	}
	maps.Copy(functions, quickYAML(helm))
	if luck.cluster != nil {
		functions["lookup"] = luck.cluster.lookup
	}
	for _, name := range volatileFunctions {
		original := reflect.ValueOf(helm[name])
		functions[name] = reflect.MakeFunc(original.Type(), func(args []reflect.Value) []reflect.Value {
			return luck.call(name, original, args)
		}).Interface()
	}
	return functions
}

func required(message string, value any) (any, error) {
	if text, isText := value.(string); value == nil || isText && text == "" {
		return nil, errors.New(message)
	}
	return value, nil
}

func sortedKeys(dicts ...map[string]any) []string {
	keys := []string{}
	for _, dict := range dicts {
		keys = append(keys, slices.Sorted(maps.Keys(dict))...)
	}
	return keys
}

func sortedValues(dict map[string]any) []any {
	values := make([]any, 0, len(dict))
	for _, key := range sortedKeys(dict) {
		values = append(values, dict[key])
	}
	return values
}
