package local

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"argocd-chain/chain/argocd"
	"argocd-chain/chain/fault"
	"argocd-chain/chain/object"
	"argocd-chain/chain/rendering"
	"argocd-chain/internal/cli/internal/application"
	"argocd-chain/internal/cli/internal/gitrepo"
	"argocd-chain/internal/cli/internal/native"
	"argocd-chain/internal/cli/internal/yamlnode"
)

// foreign says why a source cannot be rendered here. Its cause goes on from the source as its subject.
type foreign struct{ why *fault.Error }

func (f foreign) Error() string { return f.why.Error() }

// sourceWork turns one source into a Part.
type sourceWork struct {
	native.Translation
	// from is the checkout that was asked, and app what it is building.
	from *Checkout
	app  *App
	part Part
}

func (c *Checkout) addSource(ctx context.Context, app *App, index int) error {
	w := &sourceWork{from: c, app: app, part: Part{Index: index}}
	w.Source = app.Spec.Sources[index]
	err := w.run(ctx)
	if unreachable, ok := errors.AsType[foreign](err); ok {
		app.Foreign = append(app.Foreign, aboutSource(app.Spec, index, unreachable.why))
		return nil
	}
	if err != nil {
		return err
	}
	for _, unknown := range w.Unknown {
		unknown.Cause = "sets " + unknown.Cause
		w.note(unknown)
	}
	app.Parts = append(app.Parts, w.part)
	return nil
}

func (w *sourceWork) note(predicate *fault.Error) {
	w.app.Notes = append(w.app.Notes, aboutSource(w.app.Spec, w.part.Index, predicate))
}

func (w *sourceWork) run(ctx context.Context) (err error) {
	if err := w.locate(ctx); err != nil {
		return err
	}
	if err := w.applyOverrides(); err != nil {
		return err
	}
	isOurs, err := w.isOurs()
	if err != nil {
		return err
	}
	if w.Files != nil {
		if err := w.part.Checkout.checkFolder(w.Dir); err != nil {
			w.app.Absent = !w.app.Spec.MultiSource
			return err
		}
	}
	if err := w.setEnv(); err != nil {
		return err
	}
	if !isOurs {
		return w.translate(ctx)
	}
	w.part.Request.Vars = w.from.options.Vars
	if w.Files != nil {
		w.part.Request.Preview.Withheld = w.part.Checkout.ignoredOutside(ctx, w.Dir)
	}
	if err := w.setChainFile(); err != nil {
		return err
	}
	if w.Source.IsDirect() {
		return w.takeDirectWay()
	}
	return nil
}

// locate finds the source's files.
func (w *sourceWork) locate(ctx context.Context) error {
	c, a := w.from, w.app.Spec
	w.part.Checkout, w.Dir = c, c.folderOf(a, w.Source)
	if !fs.ValidPath(w.Dir) {
		return fault.New("path %q lies outside the repository", w.Source.Path)
	}
	if path.IsAbs(w.Source.Path) && w.Source.Chart == "" {
		return fault.New("path %q is absolute, which Argo CD refuses", w.Source.Path).Hint("write it as %q", path.Join(".", w.Source.Path))
	}
	chart, isChart := native.ChartOf(w.Source)
	switch o := c.options; {
	case o.Dir != "" && !c.Several() && (len(a.Sources) == 1 || o.Source != 0):
	case isChart && c.clones.owner.temporary != "" && c.HasFile("Chart.yaml"): // the archive is the chart
	case isChart && (w.Source.Chart != "" || c.clones.byURL[normalized(w.Source.RepoURL)] == nil):
		w.Dir, w.part.Request.Dir, w.part.Request.Preview.Chart = ".", ".", chart
		return nil
	default:
		files, why := c.LocateSource(ctx, w.Source)
		// Outside a comparison, a chain is worth rendering as it is here, as in a shallow clone.
		if why != nil && o.Base == "" && c.StandsFor(w.Source.RepoURL) && (w.Source.Plugin != nil || w.Source.IsDirect()) {
			why.Cause += ", so the work tree is rendered in its place"
			w.note(why)
		} else if w.part.Checkout = files; why != nil {
			return foreign{why}
		} else if files != c {
			w.noteUnseenEdit(ctx)
		}
	}
	w.Files, w.part.Request.Dir, w.part.Request.Preview.Added = w.part.Checkout.Files, w.Dir, w.part.Checkout.added
	return nil
}

func (w *sourceWork) noteUnseenEdit(ctx context.Context) {
	if name, branch := w.from.unseenEdit(ctx, w.Source, w.Dir), w.Source.TargetRevision; name != "" {
		w.note(fault.New("is read from the branch %s, without the work tree's change to %s", branch, name).WithCode(EditUnseen).
			Hint("if the change is for that branch, preview it with `diff --base origin/%s`", gitrepo.BranchName(branch)))
	}
}

func (w *sourceWork) applyOverrides() (err error) {
	var overrides []string
	if w.Files != nil {
		if w.Source, overrides, err = w.Source.WithOverrides(w.Files, w.Dir, w.app.Name); err != nil {
			return err
		}
	}
	if tools := w.Source.Tools(); len(tools) > 1 {
		return fault.New("the source has settings for both %s, which Argo CD refuses", strings.Join(tools, " and ")).
			Hint("keep one of them in %s", strings.Join(append([]string{"the Application"}, overrides...), " and "))
	}
	return nil
}

// isOurs tells this plugin's sources from Argo CD's own, and fails for another plugin's.
func (w *sourceWork) isOurs() (bool, error) {
	// As `serve --discover` would claim it.
	isDiscovered := w.Files != nil && w.part.Checkout.ChainFile(w.Dir) != ""
	switch plugin := w.Source.Plugin; {
	case plugin == nil:
		return w.Source.IsDirect() || isDiscovered && len(w.Source.Tools()) == 0 && !w.from.options.NoDiscovery, nil
	case plugin.Name == w.from.options.PluginName:
	case plugin.Name != "":
		return false, foreign{fault.New("names the plugin %s", plugin.Name).Hint("if that is this plugin's name, give it with --plugin-name")}
	case !isDiscovered && !slices.ContainsFunc(plugin.Parameters, choosesChain):
		return false, foreign{fault.New("is left to whichever plugin discovers it, and its folder has no chain.yaml").
			Hint("if this plugin is meant, write plugin: {name: %s}", w.from.options.PluginName)}
	}
	return true, nil
}

func choosesChain(p argocd.Parameter) bool {
	return p.Name == argocd.ParameterChain || p.Name == argocd.ParameterChainFile
}

func (w *sourceWork) setEnv() (err error) {
	o, a, source := w.from.options, w.app.Spec, w.Source
	build := application.Build{
		AppName: w.app.Name, Namespace: cmp.Or(o.Namespace, a.Destination), Project: cmp.Or(o.Project, a.Project, "default"),
		Revision: w.part.Checkout.Revision, KubeVersion: o.KubeVersion, APIVersions: o.APIVersions,
	}
	if a.IsHydrated {
		build.Namespace, build.KubeVersion, build.APIVersions = "", "", nil
	}
	if w.Files == nil {
		build.Revision = source.TargetRevision
	} else if w.from.clones.find(source.RepoURL) == w.from.clones.home || w.part.Checkout == w.from {
		source.RepoURL = cmp.Or(o.RepoURL, source.RepoURL)
	}
	known := build.ToolEnv(source)
	w.Expand = func(_, text string) string {
		return application.Expand(text, func(name string) string { return known[name] })
	}
	if w.Source.IsDirect() { // Argo CD tells a kustomize version of the cluster that the fields describe
		build.KubeVersion = cmp.Or(gjson.GetBytes(source.Kustomize, "kubeVersion").Str, build.KubeVersion)
		if listed := gjson.GetBytes(source.Kustomize, "apiVersions"); len(listed.Array()) > 0 {
			build.APIVersions = nil
			err = json.Unmarshal([]byte(listed.Raw), &build.APIVersions)
		}
	}
	env, badVersion := build.PluginEnv(source)
	w.part.Request.Env = env
	return cmp.Or(err, badVersion)
}

func (w *sourceWork) setChainFile() error {
	file, env := w.from.options.ChainFile, w.part.Request.Env
	if file == "" {
		return nil
	}
	parameters, err := env.Parameters()
	if err != nil {
		return err
	}
	return env.SetParameters(append(slices.DeleteFunc(parameters, choosesChain), argocd.Parameter{Name: argocd.ParameterChainFile, String: &file}))
}

// takeDirectWay hands on the kustomize fields that Argo CD would write into the kustomization.
func (w *sourceWork) takeDirectWay() error {
	request := &w.part.Request
	request.Preview.Direct = true
	fields := w.KustomizeFields()
	for _, key := range []string{"version", "kubeVersion", "apiVersions"} {
		yamlnode.Unset(fields, key)
	}
	edits := []string{"namePrefix", "nameSuffix", "namespace", "images", "replicas", "commonLabels", "commonAnnotations", "patches", "components"}
	if !slices.ContainsFunc(edits, func(key string) bool {
		value := yamlnode.Get(fields, key)
		return value.Value != "" || len(value.Content) > 0
	}) {
		return nil
	}
	if request.Watched = w.Kustomization(); request.Watched == "" {
		return fault.New("Argo CD writes the kustomize fields into a kustomization, and %q has none", w.Dir).
			Hint("add a kustomization.yaml with `resources: []`, and a kustomize stage that builds it")
	}
	text, err := yamlnode.Encode(fields)
	if err == nil {
		request.Preview.Edits, err = object.ValueToJSON(text)
	}
	return err
}

func (w *sourceWork) translate(ctx context.Context) (err error) {
	var stages []native.Stage
	switch w.Tool() {
	case native.Helm:
		stages, err = w.helm(ctx)
	case native.Kustomize:
		stages, err = w.Kustomize()
	default:
		stages, err = w.Directory()
		w.part.recurses = gjson.GetBytes(w.Source.Directory, "recurse").Bool()
	}
	if err != nil {
		return err
	}
	w.part.Native = true
	w.part.Request.Preview.NativeChain, err = native.Chain(stages)
	return err
}

// IsRemoteChart reports whether the part's files are a chart's, and not those of Checkout.
func (p Part) IsRemoteChart() bool { return p.Request.Preview.Chart != rendering.Chart{} }
