package policy

import (
	"cmp"
	"os"

	"argocd-chain/chain/argocd"
	"argocd-chain/chain/fault"
)

// EnvArgoImage is the variable in which deploy/ gives the sidecar the repo-server's image.
const EnvArgoImage = "ARGOCD_CHAIN_ARGOCD_IMAGE"

// Defaults are the choices that a chain may make otherwise.
type Defaults struct {
	ArgoCD *argocd.Release `json:"argocd" doc:"The release of Argo CD whose Helm and kustomize the built-in ones match, such as 3.2. Default: the repo-server's, else the newest."`
	Helm   string          `json:"helm" enum:"v3,v4" doc:"The built-in Helm of a stage that names no version. Default: the one that the release of Argo CD ships."`
}

// Release is the release of Argo CD in force.
func (d Defaults) Release() argocd.Release { return *cmp.Or(d.ArgoCD, &argocd.Release{}) }

// HelmMajor is the built-in Helm in force: "v3" or "v4".
func (d Defaults) HelmMajor() string { return cmp.Or(d.Helm, d.Release().HelmMajor()) }

// followInstall takes the release from the repo-server's image, unless the policy names one.
// To a release such as 3.5 it adds the third number of an image of that release.
func (d *Defaults) followInstall() error {
	image := os.Getenv(EnvArgoImage)
	if image == "" {
		return nil
	}
	installed, err := argocd.ParseRelease(image)
	if err != nil && d.ArgoCD == nil {
		return fault.New("the repo-server's image %q ($%s) has no tag that names a release of Argo CD", image, EnvArgoImage).
			Hint(`name the release in the policy, as in defaults: {argocd: "3.2"}`)
	}
	if minor := (argocd.Release{Major: installed.Major, Minor: installed.Minor}); d.ArgoCD == nil || *d.ArgoCD == minor {
		d.ArgoCD = &installed
	}
	return nil
}
