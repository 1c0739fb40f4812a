package helm

import (
	"context"
	"slices"

	"argocd-chain/chain"
	"argocd-chain/chain/fault"
	"argocd-chain/chain/git"
)

// valuesLocation is a values file, with the entry of valueFiles that names it.
type valuesLocation struct {
	written, field string
	// identity is equal for those that Argo CD takes for one file.
	identity  string
	isMatched bool
}

// valueLocations expands the globs, as Argo CD does from 3.4. A glob leaves out a file that an
// earlier one matched, or that is listed by name, so such a file keeps its place in the order.
func (c *Config) valueLocations(ctx context.Context, step *chain.Step) ([]valuesLocation, error) {
	var locations []valuesLocation
	isListed := map[string]bool{}
	for i, written := range c.ValueFiles {
		field := valueFileField(i)
		found, err := locate(ctx, step, written)
		if err != nil && (!c.IgnoreMissingValueFiles || !fault.HasCode(err, fault.NoMatchingFile)) {
			return nil, at(field, err)
		}
		for _, l := range found {
			l.field, isListed[l.identity] = field, isListed[l.identity] || !l.isMatched
			locations = append(locations, l)
		}
	}
	isTaken := map[string]bool{}
	return slices.DeleteFunc(locations, func(l valuesLocation) bool {
		if l.isMatched && isListed[l.identity] {
			return true
		}
		isRepeated := isTaken[l.identity]
		isTaken[l.identity] = true
		return isRepeated && (l.isMatched || step.Grants.ArgoCD.GlobsValueFiles())
	}), nil
}

// locate returns the files of one entry of valueFiles.
func locate(ctx context.Context, step *chain.Step, written string) (found []valuesLocation, _ error) {
	if address, err := git.ParseAddress(written); err == nil {
		files, err := step.GlobValuesInGit(ctx, address)
		for _, file := range files {
			found = append(found, valuesLocation{written: file.URL(), identity: file.URL(), isMatched: file != address})
		}
		return found, err
	}
	if !isGlob(step, written) {
		return []valuesLocation{{written: written, identity: identityOf(step, written)}}, nil
	}
	names, err := step.GlobValues(written)
	for _, name := range names {
		found = append(found, valuesLocation{written: step.Rel(name), identity: "/" + name, isMatched: true})
	}
	return found, err
}

func isGlob(step *chain.Step, written string) bool {
	if step.IsNative() && !step.Grants.ArgoCD.IsValuesGlob(written) {
		return false
	}
	return chain.IsGlob(written) && isMissing(step, written)
}

func identityOf(step *chain.Step, written string) string {
	name, err := step.Path(written)
	if _, isLent := step.Lent(written); err != nil || isLent || isURL(written) {
		return written
	}
	return "/" + step.Files.LinkedTo(name)
}
