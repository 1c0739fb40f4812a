// Mirrors github.com/argoproj/argo-cd/v3@v3.2.12: util/git/client.go, util/versions/tags.go

package gitrepo

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
)

// Revisions is a clone's branches and tags, read once, so that a targetRevision costs no process.
type Revisions struct {
	repo Repo
	// commits is by full name, as in refs/tags/v1.
	commits map[string]string
	// Current is the branch that is checked out, and Default is origin's. Either may be unknown.
	Current, Default string
}

const (
	localBranches  = "refs/heads/"
	remoteBranches = "refs/remotes/"
	originBranches = remoteBranches + "origin/"
	tags           = "refs/tags/"
)

// Revisions reads them. A clone that git cannot read has none.
func (r Repo) Revisions(ctx context.Context) Revisions {
	all := Revisions{repo: r, commits: map[string]string{}}
	listing, _ := r.git(ctx, nil, "for-each-ref", "--format=%(refname)\t%(objectname)\t%(*objectname)\t%(symref)\t%(HEAD)")
	for line := range strings.SplitSeq(listing, "\n") {
		fields := strings.Split(line, "\t")
		if len(fields) < 5 {
			continue
		}
		name, commit, tagged, target, mark := fields[0], fields[1], fields[2], fields[3], fields[4]
		if all.commits[name] = commit; tagged != "" {
			all.commits[name] = tagged
		}
		if mark == "*" {
			all.Current = BranchName(name)
		} else if name == originBranches+"HEAD" {
			all.Default = BranchName(target)
		}
	}
	return all
}

// BranchName gives main for refs/heads/main, origin/main and the like.
func BranchName(ref string) string {
	for _, prefix := range []string{localBranches, originBranches, "origin/"} {
		if name, found := strings.CutPrefix(ref, prefix); found {
			return name
		}
	}
	return ref
}

// BranchOf is BranchName for the branches of every remote, such as upstream/main.
func (v Revisions) BranchOf(ref string) string {
	if short := strings.TrimPrefix(ref, remoteBranches); v.commits[remoteBranches+short] != "" {
		_, name, _ := strings.Cut(short, "/")
		return name
	}
	return BranchName(ref)
}

// Branch returns the tip of a branch, or "". Argo CD sees origin's, so that one wins.
func (v Revisions) Branch(name string) string {
	name = strings.TrimPrefix(name, localBranches)
	if commit := v.commits[originBranches+name]; commit != "" {
		return commit
	}
	return v.commits[localBranches+name]
}

// IsHead reports whether a targetRevision leaves the branch to the repository.
func IsHead(revision string) bool { return revision == "" || revision == "HEAD" }

// defaults are the names that origin's default branch may have. A clone that CI made seldom knows it.
func (v Revisions) defaults() []string {
	if v.Default == "" {
		return []string{"main", "master"}
	}
	return []string{v.Default}
}

// IsDefault reports whether a targetRevision means origin's default branch.
func (v Revisions) IsDefault(revision string) bool {
	return IsHead(revision) || slices.Contains(v.defaults(), strings.TrimPrefix(revision, localBranches))
}

// DefaultTip returns the tip of origin's default branch, or "".
func (v Revisions) DefaultTip() (commit string) {
	for _, name := range v.defaults() {
		commit = cmp.Or(commit, v.Branch(name))
	}
	return commit
}

// Fetched returns the tip of a remote's branch, or "". If the remote's default branch is not known, HEAD is the current one.
func (v Revisions) Fetched(remote, revision string) (commit string) {
	names := []string{strings.TrimPrefix(revision, localBranches)}
	if IsHead(revision) {
		names = slices.Concat([]string{"HEAD"}, v.defaults(), []string{v.Current})
	}
	for _, name := range names {
		commit = cmp.Or(commit, v.commits[remoteBranches+remote+"/"+name])
	}
	return commit
}

// Resolve returns the commit that Argo CD would take for a targetRevision, or "".
// A range of versions looks only at the tags that start with tagPrefix.
func (v Revisions) Resolve(ctx context.Context, revision, tagPrefix string) string {
	if IsHead(revision) {
		return v.DefaultTip()
	}
	for _, commit := range []string{v.commits[tags+v.newestTag(revision, tagPrefix)], v.Branch(revision), v.commits[tags+revision], v.commits[revision]} {
		if commit != "" {
			return commit
		}
	}
	if !IsHash(revision) {
		return ""
	}
	commit, _ := v.repo.git(ctx, nil, "rev-parse", "--verify", "--quiet", revision+"^{commit}")
	return commit
}

func (v Revisions) newestTag(versions, prefix string) (newest string) {
	if _, err := semver.NewVersion(versions); err == nil {
		return prefix + versions
	}
	constraint, err := semver.NewConstraint(versions)
	if err != nil {
		return ""
	}
	var highest *semver.Version
	for name := range v.commits {
		text, isTag := strings.CutPrefix(name, tags+prefix)
		version, err := semver.NewVersion(text)
		if !isTag || err != nil || !constraint.Check(version) {
			continue
		}
		if highest == nil || version.GreaterThan(highest) || version.Equal(highest) && prefix+text < newest {
			highest, newest = version, prefix+text
		}
	}
	return newest
}

// IsHash reports whether a revision is a commit's hash, whole or shortened.
func IsHash(revision string) bool {
	return len(revision) >= 7 && !slices.ContainsFunc([]byte(revision), func(c byte) bool {
		return !strings.ContainsRune("0123456789abcdefABCDEF", rune(c))
	})
}

// MergeBase returns the newest commit that two others share, or "".
func (r Repo) MergeBase(ctx context.Context, one, other string) string {
	base, _ := r.git(ctx, nil, "merge-base", "--end-of-options", one, other)
	return base
}
