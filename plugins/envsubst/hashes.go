// Mirrors sigs.k8s.io/kustomize/api@v0.21.2: hasher/hasher.go

package envsubst

import (
	"bytes"
	"regexp"
	"strings"

	"sigs.k8s.io/kustomize/api/hasher"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"

	"argocd-chain/chain/fault"
	"argocd-chain/chain/object"
)

// kustomize ends a generated name with a hash of the content, so that pods restart when that
// changes. With a hash of the placeholder they would keep an old value.

var mayHoldHash = regexp.MustCompile(`-[245-9bcdfghkmt]{10}`)

// changedHash returns the hash in an object's name, and what that is for its substituted form.
// Both are empty unless the first is the hash of the content, and the second another.
func changedHash(before, after object.Object) (stale, fresh string) {
	if before.APIVersion != "v1" || before.Kind != "ConfigMap" && before.Kind != "Secret" ||
		!mayHoldHash.MatchString(before.Name) || bytes.Equal(before.JSON(), after.JSON()) {
		return "", ""
	}
	stale, fresh = hashOf(before), hashOf(after)
	if stale == fresh || !strings.Contains(before.Name, stale) {
		return "", ""
	}
	return stale, fresh
}

func hashOf(o object.Object) string {
	hash, _ := new(hasher.Hasher).Hash(kyaml.NewRNode(object.Node(o.JSON()))) // what kustomize cannot hash has none
	return "-" + hash
}

// replaceHashes renames the objects, and whatever refers to them. pairs is old and new hashes in turn.
func replaceHashes(objects []object.Object, pairs []string) (_ []object.Object, err error) {
	if len(pairs) == 0 {
		return objects, nil
	}
	replacer := strings.NewReplacer(pairs...)
	for i, o := range objects {
		if objects[i], err = o.WithJSON([]byte(replacer.Replace(string(o.JSON())))); err != nil {
			return nil, err
		}
	}
	return objects, nil
}

// rejectStaleHashes is for a file of objects, such as an output. What refers to them may be in any other file.
func rejectStaleHashes(source, result string) error {
	if !mayHoldHash.MatchString(source) {
		return nil
	}
	before, _ := object.Parse([]byte(source)) // a file that holds no objects has no names
	after, _ := object.Parse([]byte(result))
	for i := range min(len(before), len(after)) {
		if stale, _ := changedHash(before[i], after[i]); stale != "" {
			return fault.New("%s is named after its content, and would keep its name when a variable changes", before[i].ID).
				Hint("substitute in the generator's files before kustomize runs, or in the stream")
		}
	}
	return nil
}
