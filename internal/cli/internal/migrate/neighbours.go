package migrate

import (
	"cmp"
	"context"
	"path"
	"path/filepath"
	"slices"
	"sync/atomic"

	"argocd-chain/internal/cli/internal/application"
	"argocd-chain/internal/cli/internal/local"
)

// neighbours is what all known Applications, migrated now or not, mean for each.
type neighbours struct {
	repository *local.Checkout
	// written are the Applications and ApplicationSets in files, and generated all Applications that come of them.
	written, generated []application.Application
	// users counts the sources that render each folder of this repository. Applications
	// of one name count each, since they may be for different installations of Argo CD.
	users map[string]int
	// revisions are those of this repository that a source follows.
	revisions []string
	// isPartial says that there may be Applications which cannot be seen here.
	isPartial bool
	// hasLovely says that argocd-lovely-plugin is installed, and so may take a source by discovery.
	hasLovely bool
}

// findNeighbours looks through the whole repository, since a chain.yaml is for every app of its folder.
func (p *planner) findNeighbours(ctx context.Context) neighbours {
	found := neighbours{repository: p.checkout, users: map[string]int{}}
	inRepository, _ := application.Load(p.checkout.Root, ".") // what cannot be read is not known
	found.isPartial = application.AreTemplated(p.checkout.Disk()) || slices.ContainsFunc(p.checkout.Applications, func(a application.Application) bool {
		_, isInside := p.checkout.Path(a.File)
		return !isInside
	})
	seen := map[string]bool{}
	specs := slices.DeleteFunc(slices.Concat(p.checkout.Applications, inRepository), func(a application.Application) bool {
		isRepeat := seen[string(a.Object.JSON())]
		seen[string(a.Object.JSON())] = true
		return isRepeat || a.Err != nil
	})
	var hasUnseen atomic.Bool
	generated := local.SideBySide(specs, func(spec application.Application) []application.Application {
		apps, err := p.generate(ctx, p.checkout, spec)
		if err != nil {
			hasUnseen.Store(true)
		}
		return apps
	})
	found.written, found.generated, found.isPartial = specs, slices.Concat(generated...), found.isPartial || hasUnseen.Load()
	for _, app := range found.generated {
		for _, source := range app.Sources {
			found.hasLovely = found.hasLovely || source.Plugin != nil && isLovely(source.Plugin)
			if source.Chart != "" || !p.checkout.StandsFor(source.RepoURL) {
				continue
			}
			found.revisions = append(found.revisions, source.TargetRevision)
			if app.Renders(source) {
				found.users[found.behindLinks(path.Join(".", source.Path))]++
			}
		}
	}
	return found
}

// behindLinks gives all names of a folder as one.
func (n neighbours) behindLinks(dir string) string {
	real, _ := n.repository.Path(filepath.Join(n.repository.Root, dir))
	return cmp.Or(real, dir)
}

func (n neighbours) usersOf(dir string) int { return n.users[n.behindLinks(dir)] }

// isShared reports whether more than one source may render a folder.
func (n neighbours) isShared(dir string) bool { return n.isPartial || n.usersOf(dir) > 1 }

// isWithinAnother reports whether a source renders a folder above dir, and so may read the files in it.
func (n neighbours) isWithinAnother(dir string) bool {
	for dir = n.behindLinks(dir); dir != "."; {
		if dir = path.Dir(dir); n.users[dir] > 0 {
			return true
		}
	}
	return false
}
