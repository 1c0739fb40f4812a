// Mirrors sigs.k8s.io/kustomize/api@v0.21.2: internal/builtins/ReplacementTransformer.go,
// filters/replacement/replacement.go

package build

import (
	"bytes"
	"cmp"

	"sigs.k8s.io/kustomize/api/filters/replacement"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/types"
	k8syaml "sigs.k8s.io/yaml"

	"argocd-chain/chain/fault"
)

// replace applies an entry of `replacements`, which is a replacement or the path of a file of them.
func (l *layer) replace(all *accumulator, entry types.ReplacementField) error {
	replacements, err := l.replacementsOf(entry)
	for i := 0; err == nil && i < len(replacements); i++ {
		err = cmp.Or(l.ctx.Err(), all.replace(replacements[i]))
	}
	return err
}

func (l *layer) replacementsOf(entry types.ReplacementField) ([]types.Replacement, error) {
	switch {
	case entry.Path == "":
		return []types.Replacement{entry.Replacement}, nil
	case entry.Source != nil || len(entry.Targets) > 0:
		return nil, fault.New("it has a path, and also a source or targets").Hint("make them two entries")
	}
	text, err := l.loadSettings(entry.Path)
	if err != nil {
		return nil, err
	}
	replacements, err := parseReplacements(text)
	return replacements, l.inFile(err, entry.Path)
}

func parseReplacements(text []byte) ([]types.Replacement, error) {
	value, err := k8syaml.YAMLToJSON(text)
	replacements := make([]types.Replacement, 1)
	switch {
	case err != nil:
	case bytes.HasPrefix(value, []byte("[")):
		err = k8syaml.Unmarshal(text, &replacements)
	case bytes.HasPrefix(value, []byte("{")):
		err = k8syaml.Unmarshal(text, &replacements[0])
	default:
		err = fault.New("it holds neither a replacement nor a list of them")
	}
	if err != nil {
		return nil, Reword(err)
	}
	return replacements, nil
}

// replace shows kustomize's filter the objects that may be the source or a target. A target that changes an object's
// name or labels hides nothing from the next one, since that object is among them already.
func (a *accumulator) replace(one types.Replacement) error {
	var listed shortlist
	if one.Source != nil {
		listed = a.mayBe(one.Source.ResId)
	}
	for _, target := range one.Targets {
		if target != nil && target.Select != nil {
			listed = append(listed, a.mayMatch(*target.Select)...)
		}
	}
	resources := inOrder(listed...)
	for _, r := range resources {
		a.styles[r].Thaw(&r.RNode)
	}
	return a.apply(func(view resmap.ResMap) error {
		return view.ApplyFilter(replacement.Filter{Replacements: []types.Replacement{one}})
	}, resources)
}
