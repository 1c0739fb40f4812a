package schema

import (
	"fmt"
	"reflect"
	"strings"

	"argocd-chain/chain/config"
)

// table is the Markdown reference of a config struct, nested fields included.
func table(t reflect.Type) string {
	var out strings.Builder
	out.WriteString("| field | type | meaning |\n|---|---|---|\n")
	writeRows(&out, "", t)
	return out.String()
}

func writeRows(out *strings.Builder, prefix string, t reflect.Type) {
	escape := strings.NewReplacer("|", `\|`, "*", `\*`, "<", "&lt;", "$", `\$`)
	switch shape, t := shapeOf(t); shape {
	case list:
		writeRows(out, prefix+"[]", t.Elem())
	case mapping:
		writeRows(out, prefix+".NAME", t.Elem())
	case structure:
		for _, field := range config.Fields(t) {
			name, kind := strings.TrimPrefix(prefix+"."+field.Name, "."), typeName(field.Type)
			if field.Enum != nil {
				kind = "`" + strings.Join(field.Enum, "`, `") + "`"
			}
			if field.Required {
				kind += "; required"
			}
			fmt.Fprintf(out, "| `%s` | %s | %s |\n", name, kind, escape.Replace(field.Doc))
			writeRows(out, name, field.Type)
		}
	}
}

func typeName(t reflect.Type) string {
	form, t := shapeOf(t)
	name := map[shape]string{
		anything: "any YAML", text: "string", boolean: "bool", integer: "int", oneOrMore: "string or list",
		list: "list", mapping: "map", structure: "mapping",
	}[form]
	if form == list || form == mapping {
		if element, _ := shapeOf(t.Elem()); element == text || element == boolean || element == integer {
			return name + " of " + typeName(t.Elem()) + "s"
		}
	}
	return name
}
