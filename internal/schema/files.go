package schema

import (
	"fmt"
	"io/fs"
	"reflect"
	"strings"

	"argocd-chain/chain"
)

const tableStart, tableEnd = "<!-- fields -->\n", "<!-- /fields -->"

// Generated returns what the project's generated files should hold, by path:
// the two schemas, and the pages that have a reference table.
func Generated(project fs.FS, kinds []chain.Kind) (map[string][]byte, error) {
	chainSchema, err := Chain(kinds)
	if err != nil {
		return nil, err
	}
	policySchema, err := Policy(kinds)
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{"schema/chain.json": chainSchema, "schema/policy.json": policySchema}
	for _, kind := range kinds {
		name := "docs/stages/" + kind.Name + ".md"
		if files[name], err = withTable(project, name, configOf(kind)); err != nil {
			return nil, err
		}
	}
	return files, nil
}

func withTable(project fs.FS, name string, t reflect.Type) ([]byte, error) {
	page, err := fs.ReadFile(project, name)
	if err != nil {
		return nil, err
	}
	before, rest, started := strings.Cut(string(page), tableStart)
	_, after, ended := strings.Cut(rest, tableEnd)
	if !started || !ended {
		return nil, fmt.Errorf("%s lacks the lines %s and %s", name, strings.TrimSpace(tableStart), tableEnd)
	}
	return []byte(before + tableStart + table(t) + tableEnd + after), nil
}
