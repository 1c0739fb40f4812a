// Package gitrepo asks the user's own git about a checkout. It never changes one.
package gitrepo

import (
	"bytes"
	"context"
	"errors"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"argocd-chain/chain/fault"
	"argocd-chain/chain/workcopy"
)

// Repo is the top folder of a work tree.
type Repo string

// Find returns the work tree that holds the absolute path dir. It needs no git program.
func Find(dir string) (Repo, bool) {
	for {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return Repo(dir), true
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			return "", false
		}
		dir = parent
	}
}

// Head returns the commit that is checked out, or "" if there is none.
func (r Repo) Head(ctx context.Context) string {
	commit, _ := r.git(ctx, nil, "rev-parse", "--verify", "--quiet", "HEAD")
	return commit
}

// Origin returns the URL of the remote "origin" without any token in it, or "".
func (r Repo) Origin(ctx context.Context) string {
	origin, _ := r.git(ctx, nil, "config", "--get", "remote.origin.url")
	if u, err := url.Parse(origin); err == nil && strings.HasPrefix(u.Scheme, "http") {
		u.User = nil
		return u.String()
	}
	return origin
}

// Remotes gives the URLs of each remote by its name, such as a fork's upstream. Git fetches from the first.
func (r Repo) Remotes(ctx context.Context) map[string][]string {
	urls := map[string][]string{}
	settings, _ := r.git(ctx, nil, "config", "--get-regexp", `^remote\..*\.url$`) // it fails if there is none
	for line := range strings.Lines(settings) {
		key, address, _ := strings.Cut(strings.TrimSpace(line), " ")
		name := strings.TrimSuffix(strings.TrimPrefix(key, "remote."), ".url")
		urls[name] = append(urls[name], address)
	}
	return urls
}

// Refs lists the branches and tags, the newest first.
func (r Repo) Refs(ctx context.Context) ([]string, error) {
	refs, err := r.git(ctx, nil, "for-each-ref", "--sort=-committerdate", "--format=%(refname:short)")
	return append(strings.Fields(refs), "HEAD"), err
}

// Commit resolves a branch, a tag or any other revision.
func (r Repo) Commit(ctx context.Context, ref string) (string, error) {
	commit, err := r.git(ctx, nil, "rev-parse", "--verify", "--quiet", "--end-of-options", ref+"^{commit}")
	if err == nil && !strings.HasPrefix(commit, "^") {
		return commit, nil
	}
	known, err := r.Refs(ctx)
	if err != nil {
		return "", err
	}
	unknown := fault.New("git has no commit %q", ref).Suggest(ref, known)
	for _, name := range known {
		if strings.HasSuffix(name, "/"+ref) {
			return "", unknown.DidYouMean(name)
		}
	}
	if shallow, _ := r.git(ctx, nil, "rev-parse", "--is-shallow-repository"); shallow == "true" {
		unknown.Remedy += " (this clone is shallow: fetch the commit first)"
	}
	return "", unknown
}

// Export writes a commit's files into dir as a checkout would, with those of the
// submodules that the work tree has. `git archive` would obey export-ignore,
// which Argo CD does not.
func (r Repo) Export(ctx context.Context, commit, dir string) error {
	scratch, err := os.MkdirTemp("", workcopy.TempPattern("index"))
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	index := []string{"GIT_INDEX_FILE=" + filepath.Join(scratch, "index")}
	if _, err := r.git(ctx, index, "read-tree", "--no-recurse-submodules", commit); err != nil {
		return err
	}
	if _, err := r.git(ctx, index, "checkout-index", "--all", "--prefix="+dir+string(filepath.Separator)); err != nil {
		return err
	}
	entries, err := r.git(ctx, index, "ls-files", "--stage", "-z")
	if err != nil {
		return err
	}
	for entry := range strings.SplitSeq(entries, "\x00") {
		link, isSubmodule := strings.CutPrefix(entry, "160000 ")
		if !isSubmodule {
			continue
		}
		pinned, _, _ := strings.Cut(link, " ")
		_, name, _ := strings.Cut(link, "\t")
		submodule := filepath.Join(string(r), name)
		if top, _ := Find(submodule); top != Repo(submodule) {
			continue
		}
		if err := Repo(submodule).Export(ctx, pinned, filepath.Join(dir, name)); err != nil {
			return fault.Within(err, "submodule %q", name)
		}
	}
	return nil
}

func (r Repo) git(ctx context.Context, env []string, args ...string) (string, error) {
	settings := []string{"-c", "core.sparseCheckout=false", "-c", "core.splitIndex=false", "-c", "core.fsmonitor=false", "-c", "core.hooksPath=" + os.DevNull}
	cmd := exec.CommandContext(ctx, "git", append(settings, args...)...)
	cmd.Dir = string(r)
	// Inside a hook these name the repository that called, which a submodule is not.
	cmd.Env = append(slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return name == "GIT_DIR" || name == "GIT_WORK_TREE" || name == "GIT_INDEX_FILE"
	}), env...)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return "", fault.New("git is not on PATH").Hint("install it; only reading another commit needs it")
	case err != nil:
		return "", fault.New("git %s failed: %s", args[0], strings.TrimSpace(stderr.String()))
	}
	return strings.TrimSuffix(string(out), "\n"), nil
}
