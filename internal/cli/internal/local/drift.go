package local

import (
	"cmp"
	"context"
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

func firstWithin(dir string, names []string) string {
	if i := slices.IndexFunc(names, func(name string) bool { return Within(dir, name) }); i >= 0 {
		return names[i]
	}
	return ""
}

// Drift says why the work tree's folder may not be what Argo CD has for a source that follows it.
// Edits to its manifests are no reason, since they are pushed with whatever else changes.
func (c *Checkout) Drift(ctx context.Context, source application.Source, dir string) *fault.Error {
	home := c.clones.home
	if home.repo == "" {
		return nil
	}
	tip := home.revisions().Resolve(ctx, source.TargetRevision, "")
	incoming := home.lists.get("incoming "+tip, func() []string { return gitrepo.Incoming(ctx, c.Root, tip) })
	if name := firstWithin(dir, incoming); name != "" {
		return fault.New("its branch has a change to %s that the work tree lacks", name).Hint("pull or merge that branch, and migrate again")
	}
	if name := firstWithin(dir, home.lists.get("left out", func() []string { return gitrepo.LeftOut(ctx, c.Root) })); name != "" {
		return fault.New("the sparse checkout lacks %s", name).Hint("check out the whole folder, and migrate again")
	}
	const overrides = ".argocd-source*.yaml"
	uncommitted := home.lists.get("uncommitted", func() []string {
		return slices.Concat(gitrepo.ChangedSince(ctx, c.Root, "HEAD"), gitrepo.Untracked(ctx, c.Root, overrides))
	})
	for _, name := range uncommitted {
		if isOverride, _ := path.Match(overrides, path.Base(name)); isOverride && path.Dir(name) == dir {
			return fault.New("%s is not as it was committed, so Argo CD has other settings", name).Hint("commit and push it, or undo the change")
		}
	}
	return nil
}

// EditUnseen marks the note that a source was rendered without a change of the work tree.
const EditUnseen fault.Code = "edit-unseen"

// unseenEdit returns a file of a folder that the work tree has changed, for a source that is read from another branch.
func (c *Checkout) unseenEdit(ctx context.Context, source application.Source, dir string) string {
	home, base := c.clones.home, c.options.Base
	if home.repo == "" || !gitrepo.IsHead(base) || !c.StandsFor(source.RepoURL) {
		return "" // a base says which branch the changes are for
	}
	tip := home.revisions().Branch(source.TargetRevision)
	if tip == "" {
		return ""
	}
	sinceLeaving := func(commit string) []string {
		return home.lists.get("since leaving "+commit, func() []string {
			return gitrepo.ChangedSince(ctx, home.workTree.Root, home.repo.MergeBase(ctx, commit, "HEAD"))
		})
	}
	// What the default branch has is no edit of ours.
	defaultTip := cmp.Or(home.revisions().DefaultTip(), tip)
	for _, name := range sinceLeaving(tip) {
		if Within(dir, name) && slices.Contains(sinceLeaving(defaultTip), name) {
			return name
		}
	}
	return ""
}
