// Mirrors sigs.k8s.io/kustomize/api@v0.21.1: internal/konfig/builtinpluginconsts/defaultconfig.go

package fieldspecs

import (
	"cmp"
	"encoding/json"
	"sync"
	_ "unsafe" // for go:linkname

	_ "sigs.k8s.io/kustomize/api/krusty" // links the package that holds builtinText

	"argocd-chain/chain/object"
)

// builtinText is kustomize's own table, which it keeps in an internal package.
// Linking to it follows the pinned release, where a copy would drift; if a
// release moves it, the program does not link.
//
//go:linkname builtinText sigs.k8s.io/kustomize/api/internal/konfig/builtinpluginconsts.GetDefaultFieldSpecs
func builtinText() []byte

// Builtin returns the tables that every kustomization starts with.
var Builtin = sync.OnceValue(func() *Tables { return asBuiltin(parseBuiltin()) })

// parseBuiltin is Parse with the quick converter, since every worker's first build pays for it.
func parseBuiltin() (*Tables, error) {
	value, err := object.ValueToJSON(builtinText())
	tables := &Tables{}
	if err = cmp.Or(err, json.Unmarshal(value, tables)); err != nil {
		return nil, err
	}
	tables.sort()
	return tables, nil
}

// mergedBuiltin is the result of merging Builtin with itself, however often.
var mergedBuiltin = sync.OnceValue(func() *Tables { return asBuiltin(new(Tables).union(Builtin())) })

func asBuiltin(tables *Tables, err error) *Tables {
	if err != nil {
		panic(err) // the text is a constant of the library
	}
	tables.builtin = true
	return tables
}
