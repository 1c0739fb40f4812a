package helmchart

import (
	"bytes"
	"strings"
	"text/template/parse"

	"argocd-chain/chain/text"
)

// goBuiltins are the functions of text/template itself. The parser only asks whether a name is there.
var goBuiltins = func() map[string]any {
	names := map[string]any{}
	for name := range strings.FieldsSeq("and call eq ge gt html index js le len lt ne not or print printf println slice urlquery") {
		names[name] = true
	}
	return names
}()

var parsedTemplates = memo[map[string]*parse.Tree]{
	capacity: 24 << 20,
	weigh:    func(content []byte) int { return 2*len(content) + 800*bytes.Count(content, []byte("{{")) },
}

// parseFile returns a file's template and those that it defines, by name.
func parseFile(helm *major, name string, data []byte) (map[string]*parse.Tree, error) {
	return parseOnce(helm, name, data, func() string { return text.String(data) })
}

// parseInline is parseFile for the text of a tpl call, where a byte order mark is text too.
func parseInline(helm *major, source string) (map[string]*parse.Tree, error) {
	return parseOnce(helm, inlineName, []byte(source), func() string { return strings.Clone(source) }) // it may be part of a larger one
}

func parseOnce(helm *major, name string, content []byte, source func() string) (map[string]*parse.Tree, error) {
	return parsedTemplates.get(helm.name+name, content, func() (map[string]*parse.Tree, error) {
		return parse.Parse(name, source(), "", "", helm.functions(), goBuiltins)
	})
}
