package local

import (
	"cmp"
	"context"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"argocd-chain/chain/fault"
	"argocd-chain/internal/cli/internal/application"
	"argocd-chain/internal/cli/internal/gitrepo"
	"argocd-chain/internal/cli/internal/native"
)

// clones is the repositories on this machine, and what has been exported from them.
type clones struct {
	owner *Checkout
	home  *clone
	// byURL is by normalised URL.
	byURL map[string]*clone
	// remotes is the URLs of each of home's, by name.
	remotes map[string][]string
	// isAnyURL says that nothing tells which repository home is, so that it stands for all.
	isAnyURL bool

	mu       sync.Mutex
	located  map[place]func() (*Checkout, *fault.Error)
	exported []*Checkout
}

// clone is one repository on this machine.
type clone struct {
	workTree *Checkout
	// repo is empty for files that git does not keep, which then stand for every revision.
	repo      gitrepo.Repo
	revisions func() gitrepo.Revisions
	// isOffDefault says that the work tree does not stand for the default branch.
	isOffDefault bool
	lists        fileLists
}

// place is a revision of a clone, as an Application names it.
type place struct {
	clone               *clone
	revision, tagPrefix string
}

func newClone(ctx context.Context, workTree *Checkout) *clone {
	made := &clone{workTree: workTree, lists: fileLists{answers: map[string][]string{}}}
	if workTree.temporary == "" && workTree.Revision != "" {
		made.repo, _ = gitrepo.Find(workTree.Root)
	}
	made.revisions = sync.OnceValue(func() gitrepo.Revisions { return made.repo.Revisions(ctx) })
	return made
}

func newClones(ctx context.Context, c *Checkout) (*clones, error) {
	all := &clones{owner: c, home: newClone(ctx, c), byURL: map[string]*clone{}, located: map[place]func() (*Checkout, *fault.Error){}}
	urls := []string{c.options.RepoURL, c.Origin}
	if repo, found := gitrepo.Find(c.Root); found && c.options.App != "" && c.temporary == "" {
		all.remotes = repo.Remotes(ctx)
		for _, ofRemote := range all.remotes {
			urls = append(urls, ofRemote...)
		}
	}
	for _, url := range urls {
		all.byURL[normalized(url)] = all.home
	}
	all.byURL[normalized("")] = all.home
	for _, assignment := range c.options.Repos {
		if err := all.add(ctx, assignment); err != nil {
			return all, fault.Within(err, "--repo")
		}
	}
	all.recogniseFork()
	return all, nil
}

func (all *clones) add(ctx context.Context, assignment string) error {
	url, dir, _ := strings.Cut(assignment, "=")
	if url == "" || dir == "" {
		return fault.New("it takes URL=DIR").Hint("as in https://git.example.com/team/values.git=../values")
	}
	root, err := realFolder(dir)
	if err != nil {
		return err
	}
	if root == all.owner.Root {
		all.byURL[normalized(url)] = all.home
		return nil
	}
	workTree := &Checkout{Root: root, Origin: url, options: all.owner.options, clones: all}
	if repo, found := gitrepo.Find(root); found && string(repo) == root {
		workTree.Revision = repo.Head(ctx)
	}
	all.exported = append(all.exported, workTree)
	all.byURL[normalized(url)] = newClone(ctx, workTree)
	return workTree.openFiles()
}

// recogniseFork is for a checkout that no Application names by any of its URLs, such as a fork or an
// archive. It stands for the one repository that has the most of its sources' folders in it.
func (all *clones) recogniseFork() {
	c := all.owner
	found := map[string]int{}
	isNamed := false
	for _, a := range c.Applications {
		eachGitSource(a.Object.Get("spec"), func(url, dir string) {
			name := normalized(url)
			if known := all.byURL[name]; known != nil {
				isNamed = isNamed || known == all.home
				return
			}
			// Every repository has a root, so that counts only where the user has picked the Application.
			if dir = path.Join(".", dir); c.HasFolder(dir) && (dir != "." || !c.Several()) {
				found[name]++
			} else if c.Origin == "" {
				found[name] += 0
			}
		})
	}
	names := slices.Sorted(maps.Keys(found))
	switch {
	case isNamed:
	case len(names) == 0:
		all.isAnyURL = c.Origin == "" && c.options.RepoURL == ""
	default:
		all.byURL[slices.MaxFunc(names, func(a, b string) int { return cmp.Compare(found[a], found[b]) })] = all.home
	}
}

// eachGitSource visits the git sources and git generators in a spec. Of a path that
// is a template or a glob, it gives the folders before the first variable part.
func eachGitSource(value gjson.Result, visit func(url, dir string)) {
	if url := value.Get("repoURL").Str; value.IsObject() && url != "" && !strings.Contains(url, "{{") {
		if _, isChart := native.ChartOf(application.Source{RepoURL: url, Chart: value.Get("chart").Str, Path: value.Get("path").Str}); !isChart {
			dir := cmp.Or(value.Get("path").Str, value.Get("directories.0.path").Str, value.Get("files.0.path").Str)
			if i := strings.IndexAny(dir, "{*?["); i >= 0 || value.Get("files").Exists() {
				dir = path.Dir(dir[:cmp.Or(i+1, len(dir))])
			}
			visit(url, dir)
		}
		return
	}
	if value.IsObject() || value.IsArray() {
		value.ForEach(func(_, inner gjson.Result) bool {
			eachGitSource(inner, visit)
			return true
		})
	}
	if !value.IsObject() {
		return
	}
	// A source that only lends its files has no path, so those files show which repository it is.
	for _, lender := range value.Get(`sources.#(ref!="")#`).Array() {
		for _, file := range value.Get("sources.#.helm.valueFiles|@flatten").Array() {
			if name, isLent := strings.CutPrefix(file.Str, "$"+lender.Get("ref").Str+"/"); isLent {
				visit(lender.Get("repoURL").Str, path.Dir(name))
			}
		}
	}
}

func (all *clones) close() {
	for _, c := range all.exported {
		c.Close()
	}
}

func (all *clones) find(repoURL string) *clone {
	found := all.byURL[normalized(repoURL)]
	if found == nil && all.isAnyURL {
		return all.home
	}
	return found
}

// StandsFor reports whether this checkout is a clone of a repository.
func (c *Checkout) StandsFor(repoURL string) bool { return c.clones.find(repoURL) == c.clones.home }

// Locate returns the files that stand for a repository at a revision. A revision that follows the preview
// is c itself, or the work tree of a --repo clone. Any other is exported once, for c and its twin from At.
// The error's cause goes on from a subject, as in "is in another repository". It is safe for concurrent use.
func (c *Checkout) Locate(ctx context.Context, repoURL, revision string) (*Checkout, *fault.Error) {
	return c.LocateSource(ctx, application.Source{RepoURL: repoURL, TargetRevision: revision})
}

// LocateSource is Locate for a source, whose tagPrefix counts too.
func (c *Checkout) LocateSource(ctx context.Context, source application.Source) (*Checkout, *fault.Error) {
	all := c.clones
	at := place{all.find(source.RepoURL), source.TargetRevision, source.TagPrefix}
	if at.clone == nil {
		url := shownURL(source.RepoURL)
		return nil, fault.New("is in another repository, %s", url).Hint("name a clone of it with --repo %s=DIR", url)
	}
	all.mu.Lock()
	locate := all.located[at]
	if locate == nil {
		locate = sync.OnceValues(func() (*Checkout, *fault.Error) { return all.checkOut(ctx, at) })
		all.located[at] = locate
	}
	all.mu.Unlock()
	switch found, why := locate(); {
	case why != nil:
		return nil, fault.From(why)
	case found == all.owner:
		return c, nil
	default:
		return found, nil
	}
}

func (all *clones) checkOut(ctx context.Context, at place) (*Checkout, *fault.Error) {
	from := at.clone
	if all.follows(ctx, at) {
		return from.workTree, nil
	}
	commit := from.revisions().Resolve(ctx, at.revision, at.tagPrefix)
	if commit == "" && gitrepo.IsHead(at.revision) {
		return nil, fault.New("follows the default branch, which the clone lacks").Hint("fetch it, and run `git remote set-head origin --auto`")
	} else if commit == "" {
		return nil, fault.New("is at the revision %q, which the clone lacks", at.revision).Hint("fetch it with git")
	}
	pinned := &Checkout{options: all.owner.options, Origin: from.workTree.Origin, Revision: commit, clones: all}
	err := pinned.export(ctx, from.repo, relative(string(from.repo), from.workTree.Root))
	all.mu.Lock()
	defer all.mu.Unlock()
	all.exported = append(all.exported, pinned)
	if err != nil {
		return nil, fault.From(fault.Within(err, "is at the revision %q, which cannot be read", at.revision))
	}
	return pinned, nil
}

// shownURL leaves out a login.
func shownURL(url string) string {
	scheme, rest, _ := strings.Cut(url, "://")
	if authority, _, _ := strings.Cut(rest, "/"); strings.HasPrefix(scheme, "http") && strings.Contains(authority, "@") {
		return scheme + "://" + rest[strings.LastIndex(authority, "@")+1:]
	}
	return url
}
