// Mirrors helm.sh/helm/v4@v4.3.3: pkg/action/install.go, pkg/downloader/manager.go, internal/resolver/resolver.go
// Mirrors github.com/argoproj/argo-cd/v3@v3.2.12: reposerver/repository/repository.go

package helmchart

import (
	"context"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"

	"argocd-chain/chain/fault"
	"argocd-chain/plugins/internal/remote"
)

const fileScheme = "file://"

// complete does what Argo CD does with `helm dependency build`: nothing when
// every dependency is under charts/, and else it settles them all. Unlike Helm
// it goes on into file:// dependencies. above holds the folders that led here.
func (l *chartReader) complete(ctx context.Context, b *bundle, above []string) error {
	if b.firstMissing() == nil {
		// A stale lock is harmless beside the right charts, and checkVendored refuses others.
		if err := b.checkLock(); err != nil {
			l.step.Warn(err)
		}
		return nil
	}
	if err := b.checkLock(); err != nil {
		return err
	}

	// Helm deletes the archives that no dependency calls for, and leaves folders.
	subs := slices.DeleteFunc(slices.Clone(b.subs), func(sub *bundle) bool { return sub.packed })
	for _, wanted := range b.wanted() {
		if _, err := semver.NewConstraint(wanted.Version); err != nil {
			return fault.New("%s: dependency %q has no valid version", b.shown(chartFile), wanted.Name).
				Hint("give a version or a range, such as 1.2.3 or ~1.2")
		}
		if slices.ContainsFunc(subs, func(sub *bundle) bool { return sub.satisfies(wanted) }) {
			continue
		}
		sub, err := l.dependency(ctx, b, wanted, above)
		if err == nil && !sub.satisfies(wanted) {
			err = b.mismatch(sub, wanted)
		}
		if err != nil {
			return fault.Within(err, "dependency %q of %s", wanted.Name, b.meta.Name)
		}
		subs = append(subs, sub)
	}
	b.subs = subs
	return nil
}

// firstMissing returns a dependency that is not under charts/ in any version, or nil.
func (b *bundle) firstMissing() *chart.Dependency {
	for _, wanted := range b.meta.Dependencies {
		if !slices.ContainsFunc(b.subs, func(sub *bundle) bool { return sub.meta.Name == wanted.Name }) {
			return wanted
		}
	}
	return nil
}

func (b *bundle) satisfies(wanted *chart.Dependency) bool {
	return b.meta.Name == wanted.Name && chartutil.IsCompatibleRange(wanted.Version, b.meta.Version)
}

func (b *bundle) mismatch(found *bundle, wanted *chart.Dependency) error {
	problem := fault.New("%s holds %s %s, not %s %s", found.origin, found.meta.Name, found.meta.Version, wanted.Name, wanted.Version)
	if b.lock != nil {
		return problem.Hint(updateLockHint)
	}
	return problem.Hint("fix the dependency's name or version in %s", b.shown(chartFile))
}

func (l *chartReader) dependency(ctx context.Context, b *bundle, wanted *chart.Dependency, above []string) (*bundle, error) {
	if location, ok := strings.CutPrefix(wanted.Repository, fileScheme); ok {
		return l.localDependency(ctx, b, location, above)
	}
	// A range may have a newer match than the vendored archive, and Helm would take that.
	_, notOneVersion := semver.StrictNewVersion(strings.TrimPrefix(wanted.Version, "v"))
	for _, sub := range b.subs {
		if sub.satisfies(wanted) && (notOneVersion == nil || wanted.Repository == "") {
			return sub, nil
		}
	}
	switch {
	case wanted.Repository == "":
		return nil, fault.New("it names no repository, and version %s is not in %s", wanted.Version, b.shown(chartsFolder)).
			Hint("put the chart there, or give its repository")
	case isRepositoryAlias(wanted.Repository):
		return nil, b.aliasError(wanted)
	}
	archive, err := remote.Chart(ctx, l.step, remote.ChartRef{RepoURL: wanted.Repository, Name: wanted.Name, Version: wanted.Version, ByHelm: true})
	if err != nil {
		return nil, err
	}
	return l.unpack(archive.Data, archiveName(wanted.Name, archive.Version), len(above)+1)
}

// isRepositoryAlias reports a form such as "@stable" or "alias:stable".
func isRepositoryAlias(repository string) bool {
	return repository != "" && !strings.Contains(repository, "://")
}

func (b *bundle) aliasError(wanted *chart.Dependency) error {
	return fault.New("the repository %q is a name from `helm repo add`, which is not known here", wanted.Repository).
		Hint("write the repository's URL in %s", b.shown(chartFile))
}

func (l *chartReader) localDependency(ctx context.Context, b *bundle, location string, above []string) (*bundle, error) {
	if b.packed {
		return nil, fault.New("a packed chart cannot reach %s%s", fileScheme, location).Hint("pack it with its dependencies under charts/")
	}
	from, err := l.step.Files.Resolve(b.dir)
	if err != nil {
		return nil, err
	}
	dir := path.Join(from, location)
	if path.IsAbs(location) {
		dir = path.Join(".", location)
	}
	if !fs.ValidPath(dir) {
		return nil, fault.New("%s%s leads outside the repository", fileScheme, location).
			Hint("the path is relative to the chart, and / is the repository's root")
	}
	resolved, err := l.step.Files.Resolve(dir)
	if err != nil {
		return nil, l.step.Unreadable("folder", l.step.Rel(dir), err)
	}

	above = append(slices.Clip(above), from)
	if slices.Contains(above, resolved) {
		return nil, fault.New("the charts depend on each other: %s -> %s", strings.Join(above, " -> "), resolved)
	}
	if err := l.room.takeChart(len(above)); err != nil {
		return nil, err
	}
	sub, err := l.folder(dir)
	if err != nil {
		return nil, err
	}
	return sub, l.complete(ctx, sub, above)
}
