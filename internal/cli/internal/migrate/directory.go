package migrate

import (
	"bytes"
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"go.yaml.in/yaml/v3"

	"argocd-chain/chain/fault"
	"argocd-chain/chain/object"
	"argocd-chain/chain/rendering"
	"argocd-chain/chain/text"
	"argocd-chain/internal/cli/internal/native"
	"argocd-chain/internal/cli/internal/yamlnode"
	"argocd-chain/plugins/manifests"
)

const manifestExtensions = ".{yaml,yml,json}"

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
	for _, name := range files.manifests {
		if rendering.IsChainFileName(path.Base(name)) {
			m.leave(fault.New("the manifest %s, whose name is that of a chain file", name).Hint("rename it"))
		}
	}
	if len(files.ignored) > 0 {
		m.note(fault.New("Argo CD ignores %s, where there is no object, so the chain excludes that too", strings.Join(files.ignored, ", ")))
	}
	// A stage with no file today is there too, since Argo CD would render the first that someone adds.
	var stages []native.Stage
	plain, programs := includeGlobs(files.DirectorySettings)
	if fields := m.selection("YAML and JSON", files, files.manifests, plain, literals(files.ignored)); fields != nil {
		stages = append(stages, stageOf("manifests", fields))
	}
	if fields := m.selection("jsonnet", files, files.programs, programs, nil); fields != nil {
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
		case refused != nil && !bytes.Contains(data, []byte(skipMark)) && !strings.HasPrefix(path.Base(name), ".argocd-source"):
			files.ignored = append(files.ignored, name)
		}
	}
	return files, err
}

// selection returns the fields by which a stage reads the wanted files, and later ones of their kind. It is nil if there can be none.
func (m *migration) selection(kind string, files listing, wanted, include, exclude []string) *yaml.Node {
	if len(wanted)+len(include) == 0 {
		return nil
	}
	fields := yamlnode.Mapping()
	exclude = append(translate(files.Exclude, files.Recurse), exclude...)
	isWrong := func(name string) bool {
		return (matchesAny(include, name) && !matchesAny(exclude, name)) != slices.Contains(wanted, name)
	}
	if !files.Recurse && strings.Contains(strings.Join(include, ""), "/") ||
		slices.ContainsFunc(slices.Concat(files.manifests, files.programs, files.ignored, files.Others), isWrong) {
		m.note(fault.New("no globs choose the %s files that Argo CD does, so the chain lists today's", kind).Hint("add new ones to it"))
		if len(wanted) == 0 {
			return nil
		}
		yamlnode.Set(fields, "files", yamlnode.FlowList(wanted))
		return fields
	}
	// A glob that matches nothing is an error, but an alternative within one is not.
	if len(include) > 1 && slices.ContainsFunc(include, func(pattern string) bool {
		return !slices.ContainsFunc(wanted, func(name string) bool { return matchesAny([]string{pattern}, name) })
	}) {
		include = []string{"{" + strings.Join(include, ",") + "}"}
	}
	yamlnode.Set(fields, "files", yamlnode.FlowList(include))
	if len(wanted) == 0 {
		yamlnode.Set(fields, "ignoreMissingFiles", yamlnode.Of(true))
	}
	if len(exclude) > 0 {
		yamlnode.Set(fields, "exclude", yamlnode.FlowList(exclude))
	}
	return fields
}

// includeGlobs shares the source's include between the plain files and the jsonnet ones.
func includeGlobs(settings native.DirectorySettings) (plain, programs []string) {
	for _, pattern := range translate(cmp.Or(settings.Include, "*"), settings.Recurse) {
		switch {
		case strings.HasSuffix(pattern, ".jsonnet"):
			programs = append(programs, pattern)
		case !strings.HasSuffix(pattern, "*") && !strings.HasSuffix(pattern, "*}"):
			plain = append(plain, pattern)
		case settings.DisableExtensionFilter:
			plain, programs = append(plain, pattern), append(programs, pattern+".jsonnet")
		default:
			plain, programs = append(plain, pattern+manifestExtensions), append(programs, pattern+".jsonnet")
		}
	}
	return plain, programs
}

// translate turns a pattern of Argo CD into globs in which only ** crosses folders.
func translate(pattern string, recurse bool) []string {
	if pattern == "" {
		return nil
	}
	globs := []string{pattern}
	if inner := pattern[min(1, len(pattern)-1) : len(pattern)-1]; "{"+inner+"}" == pattern && !strings.ContainsAny(inner, "{}") {
		globs = strings.Split(inner, ",")
	}
	if !recurse { // Argo CD then never sees a name with a folder in it
		globs = slices.DeleteFunc(globs, func(glob string) bool { return strings.Contains(glob, "/") && !strings.Contains(glob, "{") })
	}
	for i, alternative := range globs {
		parts := regexp.MustCompile(`\*+`).Split(alternative, -1)
		globs[i] = parts[0]
		for _, part := range parts[1:] {
			switch {
			case !recurse:
				globs[i] += "*" + part
			case globs[i] == "" || strings.HasSuffix(globs[i], "/"):
				globs[i] += "**/*" + part
			default:
				globs[i] += "{*,*/**/*}" + part
			}
		}
	}
	return globs
}

// literal returns the glob that matches only name.
func literal(name string) string {
	return strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "]", `\]`, "{", `\{`, "}", `\}`).Replace(name)
}

func literals(names []string) (globs []string) {
	for _, name := range names {
		globs = append(globs, literal(name))
	}
	return globs
}

func matchesAny(globs []string, name string) bool {
	return slices.ContainsFunc(globs, func(pattern string) bool {
		matched, _ := doublestar.Match(pattern, name)
		return matched
	})
}
