package migrate

import (
	"context"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v3"

	"argocd-chain/chain/fault"
	"argocd-chain/internal/cli/internal/application"
	"argocd-chain/internal/cli/internal/local"
	"argocd-chain/internal/cli/internal/native"
)

// migration is the work on one source of one Application. Its Source is as written, so for a set it has
// the template's expressions, and app has their values.
type migration struct {
	*planner
	native.Translation
	Report
	owner *subject
	app   application.Application
	index int
	// locate finds the files of one of app's sources.
	locate func(application.Source) (*local.Checkout, *fault.Error)

	// files holds the source's folder; it is nil for a chart, and if lack says why.
	files *local.Checkout
	lack  error
	// overrides are the source's .argocd-source files.
	overrides []string
	// updated says that a tool such as Argo CD Image Updater seems to write the source's settings.
	updated bool

	// home is the source that takes this one's place.
	home *application.Source
	// amongManifests says that a directory source might read the chain file.
	amongManifests bool
	// mustInline says that a chain file would change what the source gives today.
	mustInline bool
	// chains are files that every form needs.
	chains    map[string][]byte
	variables variables
	// remarks go to the top of the chain file.
	remarks []string
}

func (s *subject) newMigration(ctx context.Context, app application.Application, index int, types map[string]string) *migration {
	m := &migration{planner: s.planner, owner: s, app: app, index: index, chains: map[string][]byte{}}
	m.variables = variables{isTemplate: s.spec.IsSet, types: types}
	m.locate = func(source application.Source) (*local.Checkout, *fault.Error) {
		return s.checkout.LocateSource(ctx, source)
	}
	m.Source, m.Written, m.Dir = s.template.Sources[index], s.entry.source(index), path.Join(".", app.Sources[index].Path)
	m.Expand = func(field, text string) string { return m.expand(field, text, toolVariables()) }
	m.lack = m.findFiles()
	return m
}

// doubtWorkTree withholds the proof from a folder that may not be what Argo CD has.
func (m *migration) doubtWorkTree(ctx context.Context) {
	if m.files != m.checkout {
		return
	}
	if why := m.checkout.Drift(ctx, m.app.Sources[m.index], m.Dir); why != nil {
		m.Leftovers = append(m.Leftovers, why)
	}
}

// findFiles locates the source's folder, and applies the .argocd-source files in it.
func (m *migration) findFiles() (err error) {
	source := m.app.Sources[m.index]
	if _, isChart := native.ChartOf(source); isChart {
		m.Dir = "."
		return nil
	}
	files, why := m.locate(source)
	switch {
	case why != nil:
		why.Cause = "it " + why.Cause
		return why
	case !fs.ValidPath(m.Dir) || !files.HasFolder(m.Dir):
		return fault.New("folder %q does not exist", source.Path).Hint("run this in a clone of the app's repository, or name one with --root")
	}
	m.files, m.Files = files, files.Files
	m.Source, m.overrides, err = m.Source.WithOverrides(m.Files, m.Dir, m.checkout.InstanceName(m.app))
	return err
}

func (m *migration) isChart() bool { return m.files == nil && m.lack == nil }

// leave names something that the chain lacks, in the plan and in the chain itself.
func (m *migration) leave(f *fault.Error) {
	f.Cause = readable(f.Cause)
	m.remarks, m.Leftovers = append(m.remarks, "NOT CARRIED OVER: "+f.Cause), append(m.Leftovers, f)
}

func (m *migration) note(f *fault.Error) { m.Report.Notes = append(m.Report.Notes, f) }

// forms lists the ways to migrate the source, the smallest first.
func (m *migration) forms() ([]form, error) {
	tools := m.Source.Tools()
	switch tool := m.Tool(); {
	case len(tools) > 1:
		return nil, fault.New("it has settings for both %s, which Argo CD refuses", strings.Join(tools, " and "))
	case m.lack != nil && (m.files != nil || len(tools) == 0 || tool != native.Helm && tool != native.Kustomize):
		return nil, m.lack
	case m.updated && tool == native.Kustomize:
		return []form{m.directForm()}, nil
	case len(m.overrides) > 0 && (m.owner.spec.IsSet || m.files != m.checkout || tool == native.Plugin):
		return nil, fault.New("%s would clash with the plugin's settings", m.overrides[0]).Hint("move its settings into the source first")
	case len(tools) == 0 && m.files != nil:
		m.doubtDiscovery()
	}
	var forms []form
	if m.needsNoChain() {
		forms = append(forms, form{
			edit: edit{plugin: &application.Plugin{Name: m.PluginName}}, summary: "plugin: {name: " + m.PluginName + "} alone",
			Report: Report{Leftovers: slices.Clone(m.Leftovers)},
		})
	}
	stages, err := m.stages()
	if err != nil && len(forms) > 0 {
		return forms, nil
	} else if err != nil {
		return nil, err
	}
	placed, err := m.place(stages)
	return append(forms, placed...), err
}

// needsNoChain reports whether the inferred chain means what the source does, and not only gives the same objects today.
func (m *migration) needsNoChain() bool {
	return len(m.overrides) == 0 && !m.updated && (m.Path == "" || !m.isChart()) &&
		(len(m.Source.Tools()) == 0 || gjson.GetBytes(m.Source.Helm, "@ugly").Raw == `{"valueFiles":["values.yaml"]}`)
}

func (m *migration) stages() (stages []native.Stage, err error) {
	switch tool, plugin := m.Tool(), m.Source.Plugin; {
	case tool == native.Helm:
		stages, err = m.helm()
	case tool == native.Kustomize:
		stages, err = m.kustomize()
	case tool == native.Directory:
		stages, err = m.directory()
	case isLovely(plugin):
		stages, err = m.lovely()
	case isVaultPlugin(plugin):
		stages, err = m.vaultPlugin()
	case plugin.Name == "":
		err = fault.New("it is left to whichever plugin discovers it").Hint("name that plugin in the source, and migrate again")
	default:
		err = fault.New("it uses the plugin %q, whose settings are unknown here", plugin.Name).Hint("a chain can call that plugin with a plugin stage")
	}
	for _, unknown := range m.Unknown {
		m.leave(unknown)
	}
	m.Report.Notes = append(m.Report.Notes, m.Translation.Notes...)
	if err == nil && len(m.overrides) > 0 && m.home == nil {
		err = m.leaveOverridesBehind(stages)
	}
	return stages, err
}

// doubtDiscovery looks for signs that a plugin renders a source that names no tool. The proof cannot see that.
func (m *migration) doubtDiscovery() {
	const hint = "if it does, name that plugin in the source, and migrate again; if not, use --force"
	has := func(names ...string) bool { return m.firstFile(m.Dir, names...) != "" }
	switch status := m.app.Object.Get("status"); {
	case m.files.ChainFile(m.Dir) != "":
		m.Leftovers = append(m.Leftovers, fault.New("its folder has a chain file, so this plugin may be rendering it by discovery").
			Hint("if it does, write plugin: {name: %s} yourself; if not, use --force", m.PluginName))
	case status.Get("sourceType").Str == "Plugin" || status.Get("sourceTypes."+strconv.Itoa(m.index)).Str == "Plugin":
		m.Leftovers = append(m.Leftovers, fault.New("its status says that a plugin renders it, by discovery").Hint(hint))
	case has("helmfile.yaml", "helmfile.yaml.gotmpl") || has("Chart.yaml") && m.Kustomization() != "" ||
		m.hasLovely && m.Tool() == native.Directory && m.hasYAMLBelow():
		m.Leftovers = append(m.Leftovers, fault.New("argocd-lovely-plugin may be rendering it by discovery, and would give other objects").Hint(hint))
	}
}

func (m *migration) hasYAMLBelow() (found bool) {
	_ = fs.WalkDir(m.Files, m.Dir, func(file string, _ fs.DirEntry, _ error) error { // what cannot be read is no sign
		found = found || path.Dir(file) != m.Dir && slices.Contains([]string{".yaml", ".yml"}, path.Ext(file))
		return nil
	})
	return found
}

func (m *migration) firstFile(dir string, names ...string) string {
	for _, name := range names {
		if file := path.Join(dir, name); m.files != nil && m.files.HasFile(file) {
			return file
		}
	}
	return ""
}

func stageOf(kind string, fields *yaml.Node) native.Stage {
	return native.Stage{Kind: kind, Fields: fields}
}
