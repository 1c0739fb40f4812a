package migrate

import (
	"bytes"
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"

	"argocd-chain/chain/argocd"
	"argocd-chain/chain/fault"
	"argocd-chain/internal/cli/internal/application"
	"argocd-chain/internal/cli/internal/local"
	"argocd-chain/internal/cli/internal/native"
	"argocd-chain/internal/cli/internal/outdir"
)

const (
	generatePaths = `metadata.annotations.argocd\.argoproj\.io/manifest-generate-paths`
	chainName     = "chain.yaml"
)

// place returns the forms that put the chain where the source can find it: a file, and then the Application.
func (m *migration) place(stages []native.Stage) (forms []form, _ error) {
	body, err := m.chainText(stages, m.Written)
	if err != nil {
		return nil, err
	}
	add := func(summary, file string, parameter ...argocd.Parameter) {
		plugin := &application.Plugin{Name: m.PluginName, Parameters: slices.Concat(parameter, m.variables.parameters())}
		f := form{edit: edit{plugin: plugin, home: m.home}, chains: maps.Clone(m.chains), summary: summary}
		if f.add(m.Report); file != "" {
			f.chains[file] = m.marked(file, body)
		}
		forms = append(forms, f)
	}
	// Even the folder's own file is named. Were it not pushed, a chain would be inferred, with none of the settings.
	addFile := func(file, written string) {
		add(file, file, argocd.Parameter{Name: argocd.ParameterChainFile, String: &written})
	}
	own, shared := path.Join(m.Dir, chainName), m.ownName()+".yaml"
	switch {
	case m.home != nil && m.home.Path != ".":
		if own = path.Join(m.home.Path, chainName); !m.isFree(own, body) {
			return nil, fault.New("%s exists, with another chain", own).Hint("name another folder with --path")
		}
		// Each source is proven with its own files alone, so no other may come to read this one.
		if _, isTaken := m.owner.chains[own]; isTaken || m.usersOf(m.home.Path) > 0 {
			return nil, fault.New("%q is the folder of another source", m.home.Path).Hint("name another folder with --path")
		}
		addFile(own, chainName)
		return forms, nil
	case m.Inline || m.mustInline || m.home != nil || m.files != m.checkout:
	case !m.owner.spec.IsSet && !m.isShared(m.Dir) && m.firstFile(m.Dir, "chain.yml") == "" && m.isFree(own, body):
		addFile(own, chainName)
	case !m.app.Object.Get(generatePaths).Exists() && m.isFree(shared, body): // the annotation would not cover that file
		addFile(shared, "/"+shared)
	}
	add("an inline chain", "", argocd.Parameter{Name: argocd.ParameterChain, String: new(string(body))})
	return forms, nil
}

// ownName is the path, less any extension, for a chain that cannot lie in the source's folder.
func (m *migration) ownName() string {
	name := "chains/" + outdir.Segment(m.owner.spec.InstanceName(m.checkout.ArgoNamespace()))
	rendered := slices.DeleteFunc(slices.Clone(m.app.Sources), func(s application.Source) bool { return !m.app.Renders(s) })
	if len(rendered) > 1 {
		return fmt.Sprintf("%s-%d", name, m.index+1)
	}
	return name
}

// marked keeps directory sources from taking a chain file for a manifest.
func (m *migration) marked(file string, body []byte) []byte {
	if dir := path.Dir(file); m.amongManifests || dir != m.Dir || m.isWithinAnother(dir) {
		return slices.Concat([]byte("# "+argocd.SkipMark+"\n"), body)
	}
	return body
}

// isFree reports whether writing a chain would overwrite nothing else.
func (m *migration) isFree(file string, body []byte) bool {
	if _, err := m.checkout.Files.Lstat(file); err != nil {
		return true
	}
	present, _ := m.checkout.Files.ReadFile(file)
	return bytes.Equal(present, m.marked(file, body))
}

// moveTo gives the source a new folder in a git repository. Where no file can be added to
// that, as at a tag, the folder is the root, and the chain goes inline.
func (m *migration) moveTo(repository application.Source, files *local.Checkout, needsFolder bool) error {
	dir := "."
	if files == m.checkout && (!m.Inline || needsFolder) {
		dir = path.Join(".", cmp.Or(m.Path, m.ownName()))
	}
	if !fs.ValidPath(dir) {
		return fault.New("--path %q lies outside the repository", m.Path)
	}
	m.home = &application.Source{RepoURL: repository.RepoURL, TargetRevision: repository.TargetRevision, TagPrefix: repository.TagPrefix, Path: dir}
	if m.app.Object.Get(generatePaths).Exists() {
		m.Leftovers = append(m.Leftovers, fault.New("the source moves to %q, which its manifest-generate-paths annotation was not written for", dir).
			Hint("remove the annotation, migrate, and then take a new value from `argocd-chain inputs`"))
	}
	return nil
}
