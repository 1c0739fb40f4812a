package migrate

import (
	"bytes"
	"cmp"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"argocd-chain/chain/argocd"
	"argocd-chain/chain/fault"
	"argocd-chain/chain/object"
	"argocd-chain/chain/text"
	"argocd-chain/internal/cli/internal/native"
	"argocd-chain/internal/cli/internal/yamlnode"
	"argocd-chain/plugins/manifests"
)

// listing sorts a folder's files, by path from it, by what Argo CD does with them.
type listing struct {
	native.Listing
	manifests, programs []string
	// ignored are chosen but hold no object, which a chain takes for a mistake.
	ignored []string
}

func (m *migration) directory() ([]native.Stage, error) {
	m.amongManifests = true
	files, err := m.list()
	if err != nil {
		return nil, err
	}
	if len(files.manifests)+len(files.programs) == 0 {
		return nil, fault.New("%q gives no objects", m.Dir)
	}
	if len(files.ignored) > 0 {
		m.note(fault.New("Argo CD ignores %s, where there is no object, so the chain excludes that too", strings.Join(files.ignored, ", ")))
	}
	if m.owner.spec.IsSet && strings.Contains(files.Include+files.Exclude, "{{") {
		return nil, fault.New("its include or exclude has an expression, whose value a chain would take for another kind of glob").
			Hint("write its chain by hand")
	}
	include, badInclude := parsePatterns(cmp.Or(files.Include, "*"), files.Recurse)
	exclude, badExclude := parsePatterns(files.Exclude, files.Recurse)
	if err := cmp.Or(badInclude, badExclude); err != nil {
		return nil, err
	}
	excluded := globsOf(exclude, files.Recurse)
	plain := selection{"YAML and JSON", files.manifests, globsEndingIn(include, files.Recurse, plainExtensions...), slices.Concat(excluded, literals(files.ignored))}
	programs := selection{"jsonnet", files.programs, globsEndingIn(include, files.Recurse, "jsonnet"), excluded}
	if files.DisableExtensionFilter {
		plain.include, plain.exclude = globsOf(include, files.Recurse), slices.Concat(plain.exclude, programs.include)
	}
	// A stage with no file today is there too, since Argo CD would render the first that someone adds.
	var stages []native.Stage
	if fields := m.fieldsFor(plain, files); fields != nil {
		stages = append(stages, stageOf("manifests", fields))
	}
	if fields := m.fieldsFor(programs, files); fields != nil {
		yamlnode.Set(fields, "skipMarked", yamlnode.Of(true))
		stages = append(stages, m.Jsonnet(files.Listing, fields))
	}
	return stages, nil
}

func (m *migration) list() (files listing, err error) {
	files.Listing, err = m.List()
	for _, name := range files.Chosen {
		data, unreadable := text.Read(m.Files.ReadFile, path.Join(m.Dir, name))
		objects, broken := manifests.ParseNative(name, data)
		switch _, refused := object.Parse(data); {
		case native.IsJsonnet(name):
			files.programs = append(files.programs, name)
		case len(objects) > 0 || broken != nil || unreadable != nil:
			files.manifests = append(files.manifests, name)
		case refused != nil && !bytes.Contains(data, []byte(argocd.SkipMark)) && !strings.HasPrefix(path.Base(name), ".argocd-source"):
			files.ignored = append(files.ignored, name)
		}
	}
	return files, err
}

// selection is the files of one kind that Argo CD reads today, and the globs that are to choose them and later ones.
type selection struct {
	kind                    string
	today, include, exclude []string
}

// fieldsFor returns nil if there can be no such file.
func (m *migration) fieldsFor(s selection, files listing) *yaml.Node {
	fields := yamlnode.Mapping()
	isWrong := func(name string) bool {
		return (matchesAny(s.include, name) && !matchesAny(s.exclude, name)) != slices.Contains(s.today, name)
	}
	if slices.ContainsFunc(slices.Concat(files.manifests, files.programs, files.ignored, files.Others), isWrong) {
		m.note(fault.New("no globs choose the %s files that Argo CD does, so the chain lists today's", s.kind).Hint("add new ones to it"))
		if len(s.today) == 0 {
			return nil
		}
		yamlnode.Set(fields, "files", yamlnode.FlowList(s.today))
		return fields
	}
	if len(s.include) == 0 {
		return nil
	}
	// A glob that matches nothing is an error, but an alternative within one is not. A set's folders may differ in which they have.
	if glob := anyOf(s.include); len(s.today) > 0 && !m.owner.spec.IsSet {
		yamlnode.Set(fields, "files", yamlnode.FlowList([]string{glob}))
	} else {
		yamlnode.Set(fields, "files", yamlnode.FlowList([]string{withoutTwin(glob)}))
		yamlnode.Set(fields, "ignoreMissingFiles", yamlnode.Of(true))
	}
	if len(s.exclude) > 0 {
		yamlnode.Set(fields, "exclude", yamlnode.FlowList(s.exclude))
	}
	return fields
}
