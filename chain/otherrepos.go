package chain

import (
	"context"
	"io/fs"
	"path"
	"sync"

	"argocd-chain/chain/fault"
	"argocd-chain/chain/git"
	"argocd-chain/chain/host"
	"argocd-chain/chain/workcopy"
)

// rights is what one chain may ask of the supervisor.
type rights struct {
	*run
	// isForeign marks a chain of another repository, and all that it includes.
	isForeign bool
}

func (r rights) grants() host.Grants {
	if r.isForeign {
		return r.request.ForeignGrants
	}
	return r.request.Grants
}

func (r rights) host() host.Host {
	if r.isForeign {
		return r.ForeignHost
	}
	return r.Host
}

// revision is a repository at one ref, as one side of the border between rights has fetched it.
type revision struct {
	url, ref  string
	isForeign bool
}

// repository fetches each revision once, so that a branch cannot move between two of its files.
func (r rights) repository(ctx context.Context, url, ref string) (fs.FS, error) {
	if !git.IsCommit(ref) {
		r.markVolatile("the ref of " + host.DisplayURL(url) + " is not a commit")
	}
	fetch, _ := r.repositories.LoadOrStore(revision{url, ref, r.isForeign}, sync.OnceValues(func() (fs.FS, error) {
		return git.Fetch(ctx, r.host(), url, ref)
	}))
	files, err := fetch.(func() (fs.FS, error))()
	return files, fault.All(err).Err()
}

// location is a path or a glob, of the working copy or of another repository.
type location struct {
	folder
	written string
	// address is nil for the working copy.
	address *git.Address
	// appDir is the folder from which errors name the working copy's files.
	appDir string
}

// locationOf reads a path of the folder, or a git URL.
func (r rights) locationOf(ctx context.Context, at folder, written string) (location, error) {
	if !host.IsRemote(written) {
		return location{folder: at, written: written, appDir: r.request.Dir}, nil
	}
	address, err := git.ParseAddress(written)
	if err != nil {
		return location{}, err
	}
	files, err := r.repository(ctx, address.Repository, address.Ref)
	if err != nil {
		return location{}, err
	}
	root := folder{Files: workcopy.New(files), Dir: ".", pathsHint: "the path after // starts at that repository's root"}
	return location{folder: root, written: address.Path, address: &address}, nil
}

func (l location) addressOf(name string) git.Address {
	return git.Address{Repository: l.address.Repository, Path: name, Ref: l.address.Ref}
}

// label is how errors name one of the location's files.
func (l location) label(name string) string {
	if l.address == nil {
		return folder{Dir: l.appDir}.Rel(name)
	}
	return l.addressOf(name).String()
}

// fullName names one of the location's files wherever the reader stands.
func (l location) fullName(name string) string {
	if l.address == nil {
		return name
	}
	return l.label(name)
}

// within says which repository an error is about.
func (l location) within(err error) error {
	if l.address == nil {
		return err
	}
	if l.address.Ref == "" {
		return fault.Within(err, "%s", host.DisplayURL(l.address.Repository))
	}
	return fault.Within(err, "%s at %s", host.DisplayURL(l.address.Repository), l.address.Ref)
}

// find lists the location's files. If it has none, the error has the code fault.NoMatchingFile.
func (l location) find(what string, match matcher) ([]string, error) {
	if !IsGlob(l.written) && l.matchesNothing(l.written) {
		return nil, l.within(l.Missing(what, l.written).WithCode(fault.NoMatchingFile))
	}
	names, err := l.globBy(match, l.written)
	return names, l.within(err)
}

// Repository fetches a git repository at a branch, a tag or a full commit hash; an empty ref is the
// default branch. The result follows no link by itself, and is meant as the base of a working copy.
func (s *Step) Repository(ctx context.Context, url, ref string) (fs.FS, error) {
	return s.stage.chain.rights.repository(ctx, url, ref)
}

// GlobValuesInGit is GlobValues for a git URL, which may also name one file.
func (s *Step) GlobValuesInGit(ctx context.Context, address git.Address) ([]git.Address, error) {
	l, err := s.stage.chain.rights.locationOf(ctx, s.folder, address.URL())
	if err != nil {
		return nil, err
	}
	names, err := l.find("values file", matchAsArgoCD)
	found := make([]git.Address, len(names))
	for i, name := range names {
		found[i] = l.addressOf(name)
	}
	return found, err
}

// ReadFromGit is ReadFile for a git URL.
func (s *Step) ReadFromGit(ctx context.Context, what string, address git.Address) ([]byte, error) {
	l, err := s.stage.chain.rights.locationOf(ctx, s.folder, address.URL())
	if err != nil {
		return nil, err
	}
	data, err := l.ReadFile(what, l.written)
	return data, l.within(err)
}

// readChain reads the chain file at the location.
func (l location) readChain() (chainText, error) {
	data, err := l.ReadFile("chain file", l.written)
	if err != nil {
		return chainText{}, l.within(err)
	}
	name, _ := l.Path(l.written) // it has just been read
	if l.address != nil {
		return chainText{label: l.label(name), file: l.label(name), identity: l.label(name), text: data, isForeign: true}, nil
	}
	real, err := l.Files.Resolve(name)
	return chainText{label: l.label(name), file: name, identity: path.Join("/", real), text: data}, err
}
