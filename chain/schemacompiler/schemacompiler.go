// Package schemacompiler is the only way to a compiler of JSON Schemas, since the
// library's own jsonschema.NewCompiler finds no metaschemas; see package metaschemas.
package schemacompiler

import (
	"github.com/santhosh-tekuri/jsonschema/v6"

	"argocd-chain/chain/schemacompiler/internal/metaschemas"
)

// New is jsonschema.NewCompiler.
func New() *jsonschema.Compiler {
	metaschemas.Compile()
	return jsonschema.NewCompiler() //nolint:forbidigo // the metaschemas are there now
}
