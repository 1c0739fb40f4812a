// Mirrors github.com/argoproj/argo-cd/v3@v3.2.12: reposerver/repository/repository.go

package local

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"argocd-chain/chain/fault"
	"argocd-chain/internal/cli/internal/native"
)

// helm translates a Helm source. The files that it reads through $ref travel in the request,
// since a render sees only one repository.
func (w *sourceWork) helm(ctx context.Context) ([]native.Stage, error) {
	source, err := w.Helm(w.app.Spec)
	if err != nil {
		return nil, err
	}
	for _, file := range source.Files {
		if file.Lender == nil {
			continue
		}
		names, err := w.borrow(ctx, file, source.Files)
		if err != nil {
			return nil, err
		}
		source.Replace(file, names...)
	}
	return source.Stages(), nil
}

// borrow lends the part a file, or those that a glob matches, and returns their names.
func (w *sourceWork) borrow(ctx context.Context, file native.HelmFile, all []native.HelmFile) (names []string, _ error) {
	ref, wanted := "$"+file.Lender.Ref, lentPath(file)
	lender, why := w.from.LocateSource(ctx, *file.Lender)
	switch {
	case why != nil:
		why.Cause = "takes files from " + ref + ", which " + why.Cause
		return nil, foreign{why}
	case !fs.ValidPath(wanted):
		return nil, fault.New("%q leads outside its repository", ref+file.Node.Value)
	case w.Files != nil && SameRepository(w.Source.RepoURL, file.Lender.RepoURL) && lender.Revision != w.part.Checkout.Revision:
		return nil, fault.New("%s is another revision of the source's own repository, which Argo CD refuses", ref).Hint("give both one targetRevision")
	case lender == w.part.Checkout:
		w.part.Borrowed = append(w.part.Borrowed, wanted)
	}
	matches, isGlob := []string{wanted}, file.IsValues && w.from.options.Release.IsValuesGlob(wanted) && !lender.HasFile(wanted)
	if isGlob {
		var err error
		if matches, err = w.matchLent(lender, file, all); err != nil {
			return nil, err
		}
	} else if file.IsValues {
		matches[0] = lender.Files.LinkedTo(wanted) // so the stage sees a file that is listed twice
	}
	preview := &w.part.Request.Preview
	for _, name := range matches {
		data, err := lender.Files.ReadFile(name)
		switch name = ref + "/" + name; {
		case errors.Is(err, fs.ErrNotExist) && file.IsOptional && !isGlob:
			continue
		case errors.Is(err, fs.ErrNotExist):
			return nil, fault.New("%q does not exist", name).Hint("the path starts at the root of the repository that %s names", ref)
		case err != nil:
			return nil, fault.New("%q cannot be read: %v", name, errors.Unwrap(err))
		case preview.Lent == nil:
			preview.Lent = map[string][]byte{}
		}
		preview.Lent[name], names = data, append(names, name)
	}
	return names, nil
}

// matchLent expands a glob of values files. One that is listed by name, or that an earlier glob matched, keeps its place in the order.
func (w *sourceWork) matchLent(lender *Checkout, glob native.HelmFile, all []native.HelmFile) ([]string, error) {
	ref := "$" + glob.Lender.Ref
	matches, err := lender.Files.GlobThroughLinks(lentPath(glob))
	if err != nil {
		return nil, fault.New("the glob %q cannot be read: %v", ref+glob.Node.Value, err)
	}
	if matches = slices.DeleteFunc(matches, lender.HasFolder); len(matches) == 0 && !glob.IsOptional {
		return nil, fault.New("the glob %q matches no file", ref+glob.Node.Value)
	}
	isListed := map[string]bool{}
	for _, other := range all {
		if other.IsValues && other.Lender == glob.Lender {
			isListed[lender.Files.LinkedTo(lentPath(other))] = true
		}
	}
	return slices.DeleteFunc(matches, func(name string) bool {
		_, isTaken := w.part.Request.Preview.Lent[ref+"/"+name]
		return isTaken || isListed[name]
	}), nil
}

func lentPath(file native.HelmFile) string {
	return path.Join(".", strings.TrimLeft(file.Node.Value, "/"))
}
