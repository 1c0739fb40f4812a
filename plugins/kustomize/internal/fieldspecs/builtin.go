// Mirrors sigs.k8s.io/kustomize/api@v0.21.2: internal/konfig/builtinpluginconsts/defaultconfig.go

package fieldspecs

import (
	"cmp"
	"encoding/json"
	"slices"
	"sync"
	_ "unsafe" // for go:linkname

	_ "sigs.k8s.io/kustomize/api/krusty" // links the package that holds builtinText
	"sigs.k8s.io/kustomize/api/types"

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

// BuiltinBefore582 is Builtin before kustomize 5.8.2. A StatefulSet's volume claim templates
// counted as templates for labels, and the volumes of a CronJob had no images.
var BuiltinBefore582 = sync.OnceValue(func() *Tables {
	tables := parseBuiltin()
	tables.TemplateLabels = append(tables.TemplateLabels, tables.ClaimLabels...)
	tables.Images = slices.DeleteFunc(tables.Images, func(spec types.FieldSpec) bool {
		return spec.Path == "spec/jobTemplate/spec/template/spec/volumes[]/image/reference"
	})
	return asBuiltin(tables)
})

// parseBuiltin uses the quick converter, since every worker's first build pays for it.
func parseBuiltin() *Tables {
	value, err := object.ValueToJSON(builtinText())
	tables := &Tables{}
	if err = cmp.Or(err, json.Unmarshal(value, tables)); err != nil {
		panic(err) // the text is a constant of the library
	}
	return tables
}

func asBuiltin(tables *Tables) *Tables {
	tables.sort()
	twice, err := new(Tables).union(tables)
	if err != nil {
		panic(err) // kustomize merges them in the same way
	}
	tables.twice, twice.twice = twice, twice
	return tables
}
