package gitrepo

import (
	"context"
	"strings"
)

// Incoming lists the files that a commit has changed since HEAD's history left its own.
// Like the other lists here, it has only the files below folder, as paths from there.
func Incoming(ctx context.Context, folder, commit string) []string {
	return Repo(folder).names(ctx, "diff", "-z", "--name-only", "--no-renames", "--relative", "HEAD..."+commit, "--")
}

// ChangedSince lists the tracked files in which the work tree differs from a commit.
func ChangedSince(ctx context.Context, folder, commit string) []string {
	return Repo(folder).names(ctx, "diff", "-z", "--name-only", "--no-renames", "--relative", commit, "--")
}

// Untracked lists the files that git does not keep, the ignored ones too, whose names match a glob.
func Untracked(ctx context.Context, folder, glob string) []string {
	return Repo(folder).names(ctx, "ls-files", "-z", "--others", "--", ":(glob)**/"+glob)
}

// LeftOut lists the files that a sparse checkout lacks.
func LeftOut(ctx context.Context, folder string) (names []string) {
	for _, entry := range Repo(folder).names(ctx, "ls-files", "-z", "-t") {
		if name, isSkipped := strings.CutPrefix(entry, "S "); isSkipped {
			names = append(names, name)
		}
	}
	return names
}

// names has none where git cannot tell, as for two commits that a shallow clone does not connect.
func (r Repo) names(ctx context.Context, args ...string) []string {
	out, _ := r.git(ctx, []string{"GIT_OPTIONAL_LOCKS=0"}, args...)
	return strings.FieldsFunc(out, func(c rune) bool { return c == 0 })
}
