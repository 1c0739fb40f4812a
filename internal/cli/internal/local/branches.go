package local

import (
	"context"
	"slices"
	"strings"

	"argocd-chain/internal/cli/internal/gitrepo"
)

// follows reports whether a revision names the branch that the work tree's changes are for.
func (all *clones) follows(ctx context.Context, at place) bool {
	if at.clone.repo == "" {
		return true
	}
	if at.clone != all.home && all.owner.options.ReposAsCommitted {
		return false
	}
	if gitrepo.IsHead(at.revision) {
		return !at.clone.isOffDefault
	}
	known, branch := at.clone.revisions(), strings.TrimPrefix(at.revision, "refs/heads/")
	if branch == known.Current || known.IsDefault(branch) && !at.clone.isOffDefault {
		return true
	}
	base, tip := all.owner.options.Base, known.Branch(branch)
	if at.clone != all.home || tip == "" {
		return false
	}
	// A base such as $(git merge-base origin/prod HEAD) stands for the branch that it came from.
	return branch == known.BranchOf(base) || gitrepo.IsHash(base) && strings.HasPrefix(at.clone.repo.MergeBase(ctx, tip, "HEAD"), base)
}

// EnvironmentBranch returns a followed branch from which the work tree comes, so that it may never be merged into the
// default one. What git generators have asked for is followed too. The answer is empty if nothing follows the default branch.
func (c *Checkout) EnvironmentBranch(ctx context.Context, followed []string) string {
	home := c.clones.home
	if home.repo == "" {
		return ""
	}
	followed = slices.Clone(followed)
	for at := range c.clones.located {
		if at.clone == home {
			followed = append(followed, at.revision)
		}
	}
	slices.Sort(followed)
	known := home.revisions()
	if known.Current != "" && known.IsDefault(known.Current) || !slices.ContainsFunc(followed, known.IsDefault) {
		return ""
	}
	for _, revision := range slices.DeleteFunc(slices.Compact(followed), known.IsDefault) {
		branch, tip := strings.TrimPrefix(revision, "refs/heads/"), known.Branch(revision)
		if tip == "" {
			continue
		}
		shared := home.repo.MergeBase(ctx, tip, "HEAD")
		if branch == known.Current || shared != "" && home.repo.MergeBase(ctx, shared, known.DefaultTip()) != shared {
			return branch
		}
	}
	return ""
}

// LeaveDefaultBranch has the default branch read from git from now on. It is not safe for concurrent use.
func (c *Checkout) LeaveDefaultBranch() {
	c.clones.home.isOffDefault = true
	clear(c.clones.located)
}
