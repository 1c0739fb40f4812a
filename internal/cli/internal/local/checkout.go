// Package local turns a command line into what Argo CD would hand the sidecar:
// a repository, and a request for each source of each Application.
package local

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"argocd-chain/chain/argocd"
	"argocd-chain/chain/fault"
	"argocd-chain/chain/rendering"
	"argocd-chain/chain/workcopy"
	"argocd-chain/internal/appset/expansion"
	"argocd-chain/internal/cli/internal/application"
	"argocd-chain/internal/cli/internal/archive"
	"argocd-chain/internal/cli/internal/gitrepo"
)

// Options is what the user said. An empty field takes its value from the
// Application, or else from the checkout.
type Options struct {
	// Dir is the app's folder and Root the repository's. Either may be an archive.
	Dir, Root string
	// App is a file or folder of Applications, and Source the position of the one source to take.
	App    string
	Source int

	// ChainFile takes the place of the chain that each Application chooses.
	ChainFile string

	Vars                              map[string]string
	Name, Namespace, Project, RepoURL string
	KubeVersion                       string
	APIVersions                       []string
	// ArgoNamespace is where Argo CD runs, and PluginName what it calls this plugin.
	ArgoNamespace, PluginName string
	Release                   argocd.Release

	// Repos are clones that stand for other repositories, each as URL=DIR.
	Repos []string
	// ReposAsCommitted reads those from git, at each source's revision, and never from their work trees.
	ReposAsCommitted bool
	// Base is the ref that a comparison starts from; empty if there is no comparison.
	Base string
	// NoDiscovery takes a source that names no tool for Argo CD's own, even if its folder has a chain file.
	NoDiscovery bool

	// Clusters is a file of cluster Secrets, and NewGlobbing the ApplicationSet controller's setting of that name.
	Clusters    string
	NewGlobbing bool
	clusters    []expansion.Cluster

	ArchiveLimits archive.Limits
}

// Checkout is a repository on disk. It is only read.
type Checkout struct {
	// Root is absolute, and Files what lies below it.
	Root  string
	Files *workcopy.FS
	// Origin and Revision are git's remote and commit, where there are any.
	Origin, Revision string
	// Applications are those that Options.App holds.
	Applications []application.Application

	options Options
	// dir is the app's folder as a path from Root, and name what it is called.
	dir, name string
	handle    *os.Root
	temporary string
	// exportOf is the clone that has these files as the commit Revision, if they were exported.
	exportOf gitrepo.Repo
	listed   *treeMemo
	// clones is shared with the checkouts that At and Locate make.
	clones *clones
	// added is the files that With laid over the work tree.
	added map[string][]byte
}

// Open finds the repository that the options mean.
func Open(ctx context.Context, options Options) (*Checkout, error) {
	c := &Checkout{options: options}
	if err := c.open(ctx); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

func (c *Checkout) open(ctx context.Context) (err error) {
	if err := c.options.readClusters(); err != nil {
		return err
	}
	if app := c.options.App; app != "" {
		if c.Applications, err = application.Load(app, app); err != nil {
			return err
		}
		if len(c.Applications) == 0 {
			return fault.New("%q holds no Argo CD Application", app)
		}
	}
	if rendering.IsChainFileName(filepath.Base(c.options.Dir)) {
		c.options.Dir = filepath.Dir(c.options.Dir)
	}
	switch o := c.options; {
	case isFile(o.Root):
		err = c.unpack(ctx, o.Root, o.Dir)
	case o.Root == "" && isFile(o.Dir):
		c.options.Dir = ""
		err = c.unpack(ctx, o.Dir, "")
	default:
		err = c.locate()
		if repo, found := gitrepo.Find(c.Root); err == nil && found {
			c.Origin, c.Revision = repo.Origin(ctx), repo.Head(ctx)
		}
	}
	if err != nil {
		return err
	}
	if err := c.openFiles(); err != nil {
		return err
	}
	c.clones, err = newClones(ctx, c)
	return err
}

func (c *Checkout) openFiles() (err error) {
	if c.handle, err = os.OpenRoot(c.Root); err == nil {
		c.Files, c.listed = workcopy.New(c.handle.FS()), &treeMemo{}
	}
	return err
}

// Disk is the files as they are, with no link resolved.
func (c *Checkout) Disk() fs.FS { return c.handle.FS() }

// Close removes what was unpacked or exported. A checkout that Locate gave is closed with the one that was opened.
func (c *Checkout) Close() {
	if c.clones != nil && c.clones.owner == c {
		c.clones.close()
	}
	if c.handle != nil {
		c.handle.Close()
	}
	if c.temporary != "" {
		os.RemoveAll(c.temporary)
	}
}

func (c *Checkout) locate() error {
	o := c.options
	if o.Root != "" {
		root, err := realFolder(o.Root)
		if err != nil {
			return err
		}
		c.Root = root
		// DIR may be given from the root as well as from here.
		if here, err := realFolder(cmp.Or(o.Dir, ".")); (err != nil || !Within(root, here)) && !filepath.IsAbs(o.Dir) {
			if fromRoot := filepath.Join(root, o.Dir); isFolder(fromRoot) {
				o.Dir = fromRoot
			}
		}
	}
	dir, err := realFolder(cmp.Or(o.Dir, "."))
	if err != nil {
		return err
	}
	c.Root = cmp.Or(c.Root, topLevel(dir))
	if o.Root == "" && o.Dir == "" && o.App != "" && !c.holdsASource(c.Root) {
		if beside, err := realFolder(filepath.Dir(o.App)); err == nil && c.holdsASource(topLevel(beside)) {
			c.Root, dir = topLevel(beside), beside
		}
	}
	if !Within(c.Root, dir) {
		return fault.New("%q lies outside the repository %q", c.options.Dir, o.Root).Hint("correct --root")
	}
	c.dir, c.name = relative(c.Root, dir), filepath.Base(dir)
	return nil
}

func (c *Checkout) holdsASource(root string) bool {
	return slices.ContainsFunc(c.Applications, func(app application.Application) bool {
		return slices.ContainsFunc(app.Sources, func(s application.Source) bool {
			return s.Path != "" && isFolder(filepath.Join(root, s.Path))
		})
	})
}

func (c *Checkout) unpack(ctx context.Context, file, dir string) (err error) {
	if c.temporary, err = os.MkdirTemp("", workcopy.TempPattern("archive")); err != nil {
		return err
	}
	if err := archive.Extract(ctx, file, c.temporary, c.options.ArchiveLimits); err != nil {
		return err
	}
	c.Root, c.dir = c.temporary, path.Join(".", filepath.ToSlash(dir))
	if !fs.ValidPath(c.dir) {
		return fault.New("%q lies outside the archive", dir).Hint("give the folder as a path from the archive's top")
	}
	c.name, _, _ = strings.Cut(filepath.Base(file), ".")
	// Git hosts wrap a repository in one folder.
	entries, err := os.ReadDir(c.Root)
	foundAtTop := c.dir != "." && isFolder(filepath.Join(c.Root, c.dir)) || c.holdsASource(c.Root)
	if err == nil && len(entries) == 1 && entries[0].IsDir() && !foundAtTop {
		c.Root, c.name = filepath.Join(c.Root, entries[0].Name()), entries[0].Name()
	}
	if c.dir != "." {
		c.name = path.Base(c.dir)
	}
	return err
}

// At returns the same repository as it is at a git ref, with the Applications of then.
func (c *Checkout) At(ctx context.Context, ref string) (*Checkout, error) {
	repo, found := gitrepo.Find(c.Root)
	if !found || c.temporary != "" {
		return nil, fault.New("there is no git repository to read %q from", ref).Hint("run this inside a clone")
	}
	commit, err := repo.Commit(ctx, ref)
	if err != nil {
		return nil, err
	}
	then := &Checkout{options: c.options, dir: c.dir, name: c.name, Origin: c.Origin, Revision: commit, Applications: c.Applications, clones: c.clones}
	if err = then.export(ctx, repo, relative(string(repo), c.Root)); err == nil {
		err = then.reloadApplications(repo)
	}
	if err != nil {
		then.Close()
		return nil, err
	}
	return then, nil
}

func (c *Checkout) export(ctx context.Context, repo gitrepo.Repo, root string) (err error) {
	if c.temporary, err = os.MkdirTemp("", workcopy.TempPattern("ref")); err != nil {
		return err
	}
	if err := repo.Export(ctx, c.Revision, c.temporary); err != nil {
		return err
	}
	c.Root, c.exportOf = filepath.Join(c.temporary, root), repo
	if err := os.MkdirAll(c.Root, 0o700); err != nil {
		return err
	}
	return c.openFiles()
}

// reloadApplications reads them from the export, if they lie in the repository.
func (c *Checkout) reloadApplications(repo gitrepo.Repo) error {
	if app, err := realPath(c.options.App); c.options.App != "" && err == nil && Within(string(repo), app) {
		c.Applications = nil
		app = filepath.Join(c.temporary, relative(string(repo), app))
		if isFile(app) || isFolder(app) {
			if c.Applications, err = application.Load(app, c.options.App); err != nil {
				return err
			}
		}
	}
	return nil
}

// With returns the checkout as it would be with further files, by path from the root. It needs no closing.
func (c *Checkout) With(files map[string][]byte) (*Checkout, error) {
	changed := *c
	changed.Files, changed.added, changed.listed = c.Files.Fork(), files, &treeMemo{}
	for name, data := range files {
		if err := changed.Files.WriteFile(name, data); err != nil {
			return nil, err
		}
	}
	return &changed, nil
}

// Path gives a file on disk as a path from the root, if it lies below it.
func (c *Checkout) Path(name string) (string, bool) {
	real, err := realPath(name)
	if err != nil || !Within(c.Root, real) {
		return "", false
	}
	return relative(c.Root, real), true
}
