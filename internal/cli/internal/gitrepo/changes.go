package gitrepo

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
)

// Folder is a folder of a work tree. Its lists have only the files below it, as paths from there.
type Folder string

// Incoming lists the files that a commit has changed, and that HEAD does not have so. Where a
// shallow clone does not connect the two, those are all in which they differ.
func (f Folder) Incoming(ctx context.Context, commit string) []string {
	diff := func(from string) []string {
		return f.names(ctx, "diff-tree", "-r", "-z", "--name-only", "--relative", from, commit, "--")
	}
	differing := diff("HEAD")
	if base := Repo(f).MergeBase(ctx, commit, "HEAD"); base != "" {
		changed := diff(base)
		slices.Sort(changed)
		return slices.DeleteFunc(differing, func(name string) bool {
			_, found := slices.BinarySearch(changed, name)
			return !found
		})
	}
	return differing
}

// Unpushed lists the files of the commits that HEAD has, and neither a remote nor one of the others.
func (f Folder) Unpushed(ctx context.Context, others ...string) []string {
	log := []string{"log", "-z", "--name-only", "--format=", "--no-renames", "--no-show-signature", "--relative", "HEAD", "--not", "--remotes"}
	return f.names(ctx, slices.Concat(log, others, []string{"--"})...)
}

// Uncommitted lists the tracked files that are not as in HEAD. Unlike `git diff`, it leaves the index alone.
func (f Folder) Uncommitted(ctx context.Context) []string {
	return f.status(ctx, func(string) bool { return true }, "--untracked-files=no")
}

// IgnoredFolders lists the outermost folders that git ignores whole.
func (f Folder) IgnoredFolders(ctx context.Context) []string {
	isIgnoredFolder := func(entry string) bool { return strings.HasPrefix(entry, "!! ") && strings.HasSuffix(entry, "/") }
	return f.status(ctx, isIgnoredFolder, "--untracked-files=normal", "--ignored=matching", "--ignore-submodules")
}

func (f Folder) status(ctx context.Context, isWanted func(entry string) bool, options ...string) (names []string) {
	top, _ := Find(string(f))
	for _, entry := range f.names(ctx, slices.Concat([]string{"status", "-z", "--porcelain", "--no-renames"}, options, []string{"--", "."})...) {
		if isWanted(entry) {
			name, _ := filepath.Rel(string(f), filepath.Join(string(top), entry[len("XY "):])) // both are absolute
			names = append(names, name)
		}
	}
	return names
}

// Untracked lists the files that git does not keep, the ignored ones too, whose names match a glob.
func (f Folder) Untracked(ctx context.Context, glob string) []string {
	return f.names(ctx, "ls-files", "-z", "--others", "--", ":(glob)**/"+glob)
}

// LeftOut lists the files that a sparse checkout lacks.
func (f Folder) LeftOut(ctx context.Context) (names []string) {
	for _, entry := range f.names(ctx, "ls-files", "-z", "-t") {
		if name, isSkipped := strings.CutPrefix(entry, "S "); isSkipped {
			names = append(names, name)
		}
	}
	return names
}

// names has none for a clone that git cannot read, which has no revisions either.
func (f Folder) names(ctx context.Context, args ...string) []string {
	out, _ := Repo(f).git(ctx, []string{"GIT_OPTIONAL_LOCKS=0"}, args...)
	return strings.FieldsFunc(out, func(c rune) bool { return c == 0 })
}
