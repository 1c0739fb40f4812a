package exec

import (
	"bytes"
	"regexp"
	"slices"

	"github.com/tidwall/gjson"

	"argocd-chain/chain/fault"
	"argocd-chain/chain/object"
)

var (
	fieldName = regexp.MustCompile(`^[a-z$_][\w$-]*$`)
	logLevel  = regexp.MustCompile(`^(trace|debug|info|note|notice|hint|warn|warning|error|fatal)$`)
)

// findChatter catches a message such as "INFO: starting", which YAML takes for
// one more field of the object beside it. What the program was given is no chatter.
func findChatter(output []byte, printed, given []object.Object) error {
	known := oddKeys(given)
	odd := slices.DeleteFunc(oddKeys(printed), func(key string) bool { return slices.Contains(known, key) })
	if len(odd) == 0 {
		return nil
	}
	number := 0
	for line := range bytes.Lines(output) {
		number++
		if slices.ContainsFunc(odd, func(key string) bool { return bytes.HasPrefix(line, []byte(key+":")) }) {
			return fault.New("line %d: stray text among an object's fields", number)
		}
	}
	return nil
}

// oddKeys lists top-level keys that have a single value and no field's name.
func oddKeys(objects []object.Object) []string {
	var keys []string
	for _, o := range objects {
		gjson.ParseBytes(o.JSON()).ForEach(func(key, value gjson.Result) bool {
			if value.Type != gjson.JSON && (!fieldName.MatchString(key.Str) || logLevel.MatchString(key.Str)) && !slices.Contains(keys, key.Str) {
				keys = append(keys, key.Str)
			}
			return true
		})
	}
	return keys
}
