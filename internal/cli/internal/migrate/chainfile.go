package migrate

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"argocd-chain/internal/cli/internal/native"
	"argocd-chain/internal/cli/internal/terminal"
	"argocd-chain/internal/cli/internal/yamlnode"
)

// chainText writes out stages, whose strings hold markers. Comments on the tool settings
// of the source as written, which leave the Application, are kept.
func (m *migration) chainText(stages []native.Stage, written *yaml.Node) ([]byte, error) {
	document := native.Document(stages)
	yamlnode.Walk(document, func(n *yaml.Node) { yamlnode.SetText(n, m.variables.mark(n.Value)) })
	for i, entry := range yamlnode.Get(document, "stages").Content {
		// In valuesObject, a template's expression always gave a string.
		var texts []*yaml.Node
		yamlnode.Walk(yamlnode.Get(stages[i].Fields, "valuesObject"), func(n *yaml.Node) {
			if m.variables.isTemplate && hasVariable(n.Value) {
				texts = append(texts, n)
			}
		})
		if keep := m.protect(stages[i].Fields); len(keep) > 0 {
			yamlnode.Set(entry, "keep", yamlnode.FlowList(keep))
		}
		for _, n := range texts {
			n.Style = yaml.DoubleQuotedStyle
		}
	}
	vars, err := m.variables.node()
	if err != nil {
		return nil, err
	}
	if len(vars.Content) > 0 {
		document.Content = slices.Insert(document.Content, yamlnode.Index(document, "stages"), yamlnode.Of("vars"), vars)
	}
	body, err := yamlnode.Encode(document)
	if err != nil {
		return nil, err
	}

	var head []string
	for _, remark := range m.remarks {
		for line := range strings.SplitSeq(terminal.Text(readable(remark)), "\n") {
			head = append(head, strings.TrimSpace("# "+line))
		}
	}
	m.remarks = nil
	for _, comment := range settingsComments(written) {
		if !strings.Contains(string(body), comment) && !slices.Contains(head, comment) {
			head = append(head, comment)
		}
	}
	return append([]byte(strings.Join(append(head, ""), "\n")), body...), nil
}

func settingsComments(source *yaml.Node) (lines []string) {
	for _, key := range toolKeys {
		i := yamlnode.Index(source, key)
		if i < 0 {
			continue
		}
		comments := source.Content[i].LineComment
		yamlnode.Walk(source.Content[i+1], func(n *yaml.Node) {
			comments += "\n" + n.HeadComment + "\n" + n.LineComment + "\n" + n.FootComment
		})
		lines = append(lines, strings.FieldsFunc(comments, func(r rune) bool { return r == '\n' })...)
	}
	return lines
}
