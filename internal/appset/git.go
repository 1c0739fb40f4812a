// Mirrors github.com/argoproj/argo-cd/v3@v3.2.12: applicationset/generators/git.go, reposerver/repository/repository.go,
// util/git/client.go

package appset

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"argocd-chain/chain/fault"
	"argocd-chain/internal/appset/expansion"
)

type gitGenerator struct {
	RepoURL, Revision  string
	Directories, Files []pathPattern
	PathParamPrefix    string
	Values             map[string]string
}

type pathPattern struct {
	Path    string
	Exclude bool
}

func (g *gitGenerator) generate(ctx context.Context, r *run, at place, _ int) (elements []element, err error) {
	if len(g.Directories)+len(g.Files) == 0 {
		return nil, at.problem(fault.New("a git generator needs directories or files"))
	}
	repository := [2]string{g.RepoURL, g.Revision}
	tree, known := r.trees[repository]
	if !known {
		answer, err := g.ask(ctx, r, at, nil)
		if err != nil {
			return nil, err
		}
		tree, r.trees[repository] = answer.Tree, answer.Tree
	}
	if len(g.Directories) > 0 {
		elements = g.folders(r, tree)
	} else if elements, err = g.files(ctx, r, at, tree); err != nil {
		return nil, err
	}
	for _, e := range elements {
		if err := r.addValues(e, g.Values, at); err != nil {
			return nil, err
		}
	}
	return elements, nil
}

func (g *gitGenerator) ask(ctx context.Context, r *run, at place, files []string) (expansion.GitResult, error) {
	answer, err := r.git.AskGit(ctx, expansion.GitCall{RepoURL: g.RepoURL, Revision: g.Revision, Files: files})
	switch {
	case err != nil:
		return answer, at.problem(err)
	case answer.Absent != nil:
		answer.Absent.Cause = "it " + answer.Absent.Cause
		return answer, at.gap(answer.Absent)
	}
	return answer, nil
}

func (g *gitGenerator) folders(r *run, tree expansion.Tree) []element {
	var elements []element
	for _, folder := range tree.Folders {
		matchedBy := func(exclude bool) bool {
			return slices.ContainsFunc(g.Directories, func(p pathPattern) bool {
				matches, _ := path.Match(p.Path, folder) // for Argo CD too, a malformed pattern matches nothing
				return matches && p.Exclude == exclude
			})
		}
		if hidden := strings.Contains("/"+folder, "/."); !hidden && matchedBy(false) && !matchedBy(true) {
			e := element{mapping{}, fmt.Sprintf("folder %q", folder)}
			g.addPath(r, e.params, folder, "")
			elements = append(elements, e)
		}
	}
	return elements
}

func (g *gitGenerator) files(ctx context.Context, r *run, at place, tree expansion.Tree) ([]element, error) {
	match := matchPathspec
	if r.request.NewGlobbing {
		match = matchGlob
	}
	matched := map[bool]map[string]bool{false: {}, true: {}}
	for i, pattern := range g.Files {
		if strings.HasPrefix(pattern.Path, ":") && !r.request.NewGlobbing {
			return nil, at.in("files", i, "path").gap(fault.New("the path starts with a colon, which is git's pathspec magic"))
		}
		names, err := match(pattern.Path, tree)
		if err != nil {
			return nil, at.in("files", i, "path").problem(err)
		}
		for _, name := range names {
			matched[pattern.Exclude][name] = true
		}
	}
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(matched[false])), func(name string) bool { return matched[true][name] })
	if len(names) == 0 {
		return nil, nil
	}
	answer, err := g.ask(ctx, r, at, names)
	if err != nil {
		return nil, err
	}
	var elements []element
	for i, name := range names {
		found, err := g.fileElements(r, name, answer.Contents[i])
		if err != nil {
			return nil, forElement(at.in("files").problem(err), fmt.Sprintf("file %q", name))
		}
		elements = append(elements, found...)
	}
	return elements, nil
}

// fileElements reads a file that holds a mapping, or a list of them.
func (g *gitGenerator) fileElements(r *run, name string, text []byte) ([]element, error) {
	items := make([]mapping, 1)
	isList := yaml.Unmarshal(text, &items[0]) != nil
	if isList && yaml.Unmarshal(text, &items) != nil {
		return nil, notParameters(text, "a mapping, or a list of mappings")
	}
	elements := make([]element, len(items))
	for i, item := range items {
		e := element{mapping{}, fmt.Sprintf("file %q", name)}
		if isList {
			e.label = fmt.Sprintf("item %d of %s", i+1, e.label)
		}
		if r.set.Spec.GoTemplate {
			maps.Copy(e.params, item)
		} else {
			for key, value := range r.flatten(item) {
				e.params[key] = value
			}
		}
		g.addPath(r, e.params, path.Dir(name), path.Base(name))
		elements[i] = e
	}
	return elements, nil
}

// addPath makes the parameters that describe a folder, and the file in it if there is one.
func (g *gitGenerator) addPath(r *run, params mapping, folder, file string) {
	parts := mapping{"basename": path.Base(folder), "basenameNormalized": normalize(path.Base(folder))}
	if file != "" {
		parts["filename"], parts["filenameNormalized"] = file, normalize(file)
	}
	segments := strings.Split(folder, "/")
	if r.set.Spec.GoTemplate {
		parts["path"], parts["segments"] = folder, segments
		if g.PathParamPrefix == "" {
			params["path"] = parts
		} else {
			params[g.PathParamPrefix] = mapping{"path": parts}
		}
		return
	}
	name := "path"
	if g.PathParamPrefix != "" {
		name = g.PathParamPrefix + ".path"
	}
	params[name] = folder
	for key, value := range parts {
		params[name+"."+key] = value
	}
	for i, segment := range segments {
		params[fmt.Sprintf("%s[%d]", name, i)] = segment
	}
}
