package migrate

import (
	"bytes"
	"context"
	"io/fs"
	"maps"
	"path"
	"slices"

	"argocd-chain/chain/fault"
	"argocd-chain/internal/cli/internal/application"
	"argocd-chain/internal/cli/internal/local"
)

// bystander is a source or an ApplicationSet that may see a new chain file which is not its own.
// It says how it differs from today in a checkout with such files.
type bystander func(*local.Checkout) error

// findDisturbed returns the bystanders that the subjects' files, taken together, would change.
func (p *planner) findDisturbed(ctx context.Context, subjects []*subject) ([]bystander, error) {
	files := map[string][]byte{}
	for _, s := range subjects {
		maps.Copy(files, s.chains)
	}
	changed, err := p.checkout.With(files)
	if err != nil || len(files) == 0 {
		return nil, err
	}
	var watches []func() bystander
	for _, spec := range p.written {
		if spec.IsSet && bytes.Contains(spec.Object.JSON(), []byte(`"git"`)) {
			watches = append(watches, func() bystander { return p.watchSet(ctx, spec) })
		}
	}
	inCharts := slices.DeleteFunc(slices.Collect(maps.Keys(files)), func(file string) bool { return !p.chartMayList(file) })
	for _, app := range p.generated {
		for index, source := range app.Sources {
			if app.Renders(source) && p.maySee(source, files, inCharts) {
				watches = append(watches, func() bystander { return p.watchSource(ctx, app, index) })
			}
		}
	}
	disturbed := local.SideBySide(watches, func(watch func() bystander) bystander {
		if b := watch(); b(changed) != nil {
			return b
		}
		return nil
	})
	return slices.DeleteFunc(disturbed, func(b bystander) bool { return b == nil }), nil
}

// maySee is true of every chain, which may include any folder, and of a native source that has a file below its folder.
// A file in the folder itself is written only for its one user, whose proof covers it. Any source may have a chart as a subchart.
func (p *planner) maySee(source application.Source, files map[string][]byte, inCharts []string) bool {
	if source.IsPackaged() || !p.checkout.StandsFor(source.RepoURL) {
		return false
	}
	if source.Plugin != nil || source.IsDirect() {
		return true
	}
	dir := path.Join(".", source.Path)
	for file := range files {
		if local.Within(dir, file) && (path.Dir(file) != dir || path.Base(file) != chainName) {
			return true
		}
	}
	return slices.ContainsFunc(inCharts, func(file string) bool { return path.Dir(file) != dir })
}

// chartMayList reports whether a file lies in a chart whose templates use .Files.
func (p *planner) chartMayList(file string) (uses bool) {
	for dir := file; dir != "." && !uses; {
		if dir = path.Dir(dir); !p.checkout.HasFile(path.Join(dir, "Chart.yaml")) {
			continue
		}
		_ = fs.WalkDir(p.checkout.Files, path.Join(dir, "templates"), func(name string, _ fs.DirEntry, _ error) error {
			text, _ := p.checkout.Files.ReadFile(name) // what cannot be read is no template
			uses = uses || bytes.Contains(text, []byte(".Files"))
			return nil
		})
	}
	return uses
}

func (p *planner) watchSource(ctx context.Context, app application.Application, index int) bystander {
	today := p.render(ctx, p.checkout, app, index)
	return func(changed *local.Checkout) error {
		if today.First.Err != nil {
			return nil
		}
		return fault.Within(flattened(differences(today, p.render(ctx, changed, app, index))), "the chain file would change Application %q", app.Name)
	}
}

func (p *planner) watchSet(ctx context.Context, set application.Application) bystander {
	today, _ := p.generate(ctx, p.checkout, set) // a failure shows in what is generated
	return func(changed *local.Checkout) error {
		then, _ := p.generate(ctx, changed, set)
		if slices.EqualFunc(today, then, func(a, b application.Application) bool { return bytes.Equal(a.Object.JSON(), b.Object.JSON()) }) {
			return nil
		}
		return fault.New("the chain file would change what the git generator of ApplicationSet %q finds", set.Name).
			Hint("exclude the file's folder there, or name another with --path")
	}
}
