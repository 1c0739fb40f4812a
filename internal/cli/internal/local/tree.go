package local

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"argocd-chain/chain/fault"
	"argocd-chain/chain/workcopy"
	"argocd-chain/internal/appset/expansion"
	"argocd-chain/internal/cli/internal/gitrepo"
)

// generatorFiles shows the git generators of a checkout's sets what Argo CD would find in git.
type generatorFiles struct{ from *Checkout }

func (g generatorFiles) AskGit(ctx context.Context, call expansion.GitCall) (result expansion.GitResult, err error) {
	c, absent := g.from.Locate(ctx, call.RepoURL, call.Revision)
	if absent != nil {
		return expansion.GitResult{Absent: absent}, nil
	}
	tree, err := c.gitTree(ctx)
	if err != nil || len(call.Files) == 0 {
		return expansion.GitResult{Tree: tree}, err
	}
	room := c.options.ArchiveLimits.Bytes
	for _, name := range call.Files {
		_, listed := slices.BinarySearch(tree.Files, name)
		info, err := c.Files.Stat(name)
		if err != nil || !listed || !info.Mode().IsRegular() {
			return result, fault.New("it matches %q, which is not a file that can be read", name).Hint("narrow the path, or exclude that one")
		}
		if room -= info.Size(); room < 0 {
			return result, fault.New("the files that it matches are larger than limits.repoSize").Hint("narrow the path")
		}
		data, err := c.Files.ReadFile(name)
		if err != nil {
			return result, fault.New("cannot read %q: %v", name, errors.Unwrap(err))
		}
		result.Contents = append(result.Contents, data)
	}
	return result, nil
}

// treeMemo keeps a checkout's tree for all its sets. It keeps no failure, which may be one set's timeout.
type treeMemo struct {
	mutex sync.Mutex
	tree  *expansion.Tree
}

func (c *Checkout) gitTree(ctx context.Context) (expansion.Tree, error) {
	c.listed.mutex.Lock()
	defer c.listed.mutex.Unlock()
	if c.listed.tree != nil {
		return *c.listed.tree, nil
	}
	listing, err := c.list(ctx)
	if err != nil {
		return expansion.Tree{}, err
	}
	maps.DeleteFunc(listing, func(name string, _ bool) bool {
		return slices.ContainsFunc(strings.Split(name, "/"), workcopy.IsTemporary)
	})
	for name := range c.added {
		listing[name] = false
	}
	folders := map[string]bool{}
	add := func(folder string) {
		for ; folder != "." && !folders[folder]; folder = path.Dir(folder) {
			folders[folder] = true
		}
	}
	for name, isSubmodule := range listing {
		add(path.Dir(name))
		if isSubmodule {
			add(name)
			within, _ := c.listDisk(name) // one that is not checked out is an empty folder
			for file := range within {
				add(path.Dir(file))
			}
		}
	}
	c.listed.tree = &expansion.Tree{Files: slices.Sorted(maps.Keys(listing)), Folders: slices.Sorted(maps.Keys(folders))}
	return *c.listed.tree, nil
}

func (c *Checkout) list(ctx context.Context) (gitrepo.Listing, error) {
	if c.exportOf != "" {
		return c.exportOf.ListCommit(ctx, c.Revision, relative(c.temporary, c.Root))
	}
	if _, inGit := gitrepo.Find(c.Root); inGit && c.temporary == "" {
		// A root of which git lists nothing lies in an ignored folder, and is no part of that repository.
		if listing, err := gitrepo.ListWorkTree(ctx, c.Root); err != nil || len(listing) > 0 {
			return listing, err
		}
	}
	return c.listDisk(".")
}

func (c *Checkout) listDisk(folder string) (gitrepo.Listing, error) {
	listing := gitrepo.Listing{}
	return listing, fs.WalkDir(c.Disk(), folder, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (entry.Name() == ".git" || workcopy.IsTemporary(entry.Name())):
			return fs.SkipDir
		case !entry.IsDir():
			listing[name] = false
		}
		return nil
	})
}

// ignoredOutside lists the ignored folders that are neither in an app's folder nor around it. Argo CD has
// none of them, and one such as node_modules would take minutes to copy for a program.
func (c *Checkout) ignoredOutside(ctx context.Context, dir string) []string {
	home := c.clones.home
	if home.repo == "" || c.Root != home.workTree.Root {
		return nil
	}
	ignored := home.lists.get("ignored", func() []string { return home.folder().IgnoredFolders(ctx) })
	return slices.DeleteFunc(slices.Clone(ignored), func(folder string) bool { return Within(dir, folder) || Within(folder, dir) })
}
