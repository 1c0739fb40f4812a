package local

import (
	"cmp"
	"context"
	"maps"
	"path"
	"slices"
	"sync"

	"argocd-chain/chain/fault"
	"argocd-chain/internal/cli/internal/application"
	"argocd-chain/internal/cli/internal/gitrepo"
)

// fileLists keeps git's answers about the work tree, so that each costs one process for all apps.
type fileLists struct {
	mutex   sync.Mutex
	answers map[string][]string
}

func (l *fileLists) get(question string, ask func() []string) []string {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if _, isKnown := l.answers[question]; !isKnown {
		l.answers[question] = ask()
	}
	return l.answers[question]
}

// firstAbout finds a file in a folder, or a submodule that holds it.
func firstAbout(dir string, names []string) string {
	if i := slices.IndexFunc(names, func(name string) bool { return Within(dir, name) || Within(name, dir) }); i >= 0 {
		return names[i]
	}
	return ""
}

func (c *clone) folder() gitrepo.Folder { return gitrepo.Folder(c.workTree.Root) }

func (c *clone) uncommitted(ctx context.Context) []string {
	return c.lists.get("uncommitted", func() []string { return c.folder().Uncommitted(ctx) })
}

// tipFor returns the commit that Argo CD had for a source's branch when the clone last fetched.
func (all *clones) tipFor(ctx context.Context, source application.Source) string {
	known, remote := all.home.revisions(), "origin"
	fetchesSource := func(name string) bool {
		urls := all.remotes[name]
		return len(urls) > 0 && SameRepository(urls[0], source.RepoURL)
	}
	for _, name := range slices.Sorted(maps.Keys(all.remotes)) {
		if fetchesSource(name) && !fetchesSource(remote) {
			remote = name
		}
	}
	return cmp.Or(known.Fetched(remote, source.TargetRevision), known.Resolve(ctx, source.TargetRevision, ""), "HEAD")
}

// Drift says why the work tree's folder may not be what Argo CD has for a source that follows it.
// Edits to its manifests are no reason, since they are pushed with whatever else changes.
func (c *Checkout) Drift(ctx context.Context, source application.Source, dir string) *fault.Error {
	home := c.clones.home
	if home.repo == "" {
		return nil
	}
	tip := c.clones.tipFor(ctx, source)
	incoming := home.lists.get("incoming "+tip, func() []string { return home.folder().Incoming(ctx, tip) })
	if name := firstAbout(dir, incoming); name != "" {
		return fault.New("its branch has a change to %s that the work tree lacks", name).Hint("pull or merge that branch, and migrate again")
	}
	if name := firstAbout(dir, home.lists.get("left out", func() []string { return home.folder().LeftOut(ctx) })); name != "" {
		return fault.New("the sparse checkout lacks %s", name).Hint("check out the whole folder, and migrate again")
	}
	const overrides = ".argocd-source*.yaml"
	untracked := home.lists.get("untracked", func() []string { return home.folder().Untracked(ctx, overrides) })
	for _, name := range slices.Concat(home.uncommitted(ctx), untracked) {
		if isOverride, _ := path.Match(overrides, path.Base(name)); isOverride && path.Dir(name) == dir || Within(name, dir) {
			return fault.New("%s is not as it was committed, so Argo CD may have other settings", name).Hint("commit and push it, or undo the change")
		}
	}
	return nil
}

// EditUnseen marks the note that a source was rendered without a change of the work tree.
const EditUnseen fault.Code = "edit-unseen"

// unseenEdit returns a file of a folder with an edit that is not pushed, for a source that is read from another branch.
func (c *Checkout) unseenEdit(ctx context.Context, source application.Source, dir string) string {
	home, base := c.clones.home, c.options.Base
	if home.repo == "" || !gitrepo.IsHead(base) || !c.StandsFor(source.RepoURL) {
		return "" // a base says which branch the changes are for
	}
	tip := home.revisions().Branch(source.TargetRevision)
	if tip == "" {
		return ""
	}
	unpushed := home.lists.get("unpushed "+tip, func() []string {
		return home.folder().Unpushed(ctx, tip, cmp.Or(home.revisions().DefaultTip(), tip))
	})
	return cmp.Or(firstAbout(dir, home.uncommitted(ctx)), firstAbout(dir, unpushed))
}
