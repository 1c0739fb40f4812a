// Mirrors sigs.k8s.io/kustomize/api@v0.21.2: internal/git/repospec.go, resource/origin.go

package build

import (
	"net/url"
	"regexp"
	"strings"

	"sigs.k8s.io/kustomize/api/resource"

	"argocd-chain/chain/fault"
	"argocd-chain/chain/git"
	"argocd-chain/chain/workcopy"
)

// repository is a git repository at one ref.
type repository struct{ url, ref string }

// remoteBase is a folder of a repository.
type remoteBase struct {
	repository
	dir string
}

func isWebURL(location string) bool {
	u, err := url.Parse(location)
	return err == nil && (u.Scheme == "http" || u.Scheme == "https")
}

// parseRemoteBase asks kustomize what location means, since its forms are many.
// Working out an origin is the one public use of its parser.
func parseRemoteBase(location string) (remoteBase, bool) {
	if !strings.ContainsAny(location, ":@") && !strings.HasPrefix(strings.ToLower(location), "github.com/") {
		return remoteBase{}, false
	}
	origin := new(resource.Origin).Append(location)
	// It gives the top of a repository this name.
	if top := "notCloned"; origin.Path == top && !strings.Contains(location, top) {
		origin.Path = "."
	}
	return remoteBase{repository{origin.Repo, origin.Ref}, origin.Path}, origin.Repo != ""
}

var gitMarker = regexp.MustCompile(`://[^?]*(//|\.git(/|\?|$)|/_git/)`)

// looksLikeGit reports whether a web URL has one of the marks that end a repository's name.
func looksLikeGit(location string) bool { return gitMarker.MatchString(location) }

func (b *builder) fetch(r repository) (*workcopy.FS, error) {
	if files := b.repositories[r]; files != nil {
		return files, nil
	}
	if !git.IsFetchable(r.url) {
		return nil, fault.New("a remote base can only be fetched over HTTPS or SSH").
			Hint("write its URL as https://host/org/repo//folder?ref=tag, or copy it into the repository")
	}
	files, err := b.step.Repository(b.ctx, r.url, r.ref)
	if err != nil {
		return nil, err
	}
	b.repositories[r] = workcopy.New(files)
	return b.repositories[r], nil
}

// IsRemote reports whether kustomize takes location for a URL and not a path.
func IsRemote(location string) bool {
	_, isRepository := parseRemoteBase(location)
	return isRepository || isWebURL(location)
}
