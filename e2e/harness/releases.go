package harness

import "testing"

// Argo is a release of Argo CD, with the Helm and kustomize that it ships. The servers of 3.5 stand in
// for those of 3.4 and 3.6, and kustomize 5.8.2 for 5.8.3. The modules of 3.6 and 5.8.3 need a newer Go.
type Argo int

const (
	ArgoNewest Argo = iota // what the plugin matches when it is told no release, behind the servers of 3.2
	Argo36
	Argo35 // v3.5.13
	Argo34
	Argo3 // v3.2.12
	Argo2 // v2.14.21
)

// Releases lists those that have a number, the newest first.
var Releases = []Argo{Argo36, Argo35, Argo34, Argo3, Argo2}

// Programs names the reference programs of a release, as [Tool] takes them.
type Programs struct{ Server, Helm, Kustomize string }

var releases = map[Argo]struct {
	name, tag string
	Programs
}{
	ArgoNewest: {"newest", "latest", Programs{"argocd3", "helm4", "kustomize"}},
	Argo36:     {"3.6", "v3.6.7", Programs{"argocd35", "helm4", "kustomize"}},
	Argo35:     {"3.5", "v3.5.13", Programs{"argocd35", "helm421", "kustomize"}},
	Argo34:     {"3.4", "v3.4.4", Programs{"argocd35", "helm3", "kustomize581"}},
	Argo3:      {"3.2", "v3.2.12", Programs{"argocd3", "helm318", "kustomize57"}},
	Argo2:      {"2.14", "v2.14.21", Programs{"argocd2", "helm316", "kustomize54"}},
}

func (a Argo) String() string { return releases[a].name }

// Tag is the tag of the release's image, which --argocd-version takes too.
func (a Argo) Tag() string { return releases[a].tag }

// Programs returns what the release runs.
func (a Argo) Programs() Programs { return releases[a].Programs }

// ToolPath is a PATH setting with the release's helm and kustomize.
func (a Argo) ToolPath(t testing.TB) string {
	t.Helper()
	programs := map[string]string{"helm": Tool(t, a.Programs().Helm), "kustomize": Tool(t, a.Programs().Kustomize)}
	if a.hasServersOf35() {
		programs["git-verify-wrapper.sh"] = Tool(t, "git-verify-wrapper.sh") // they run it for every request
	}
	return pathWith(t, programs)
}

func (a Argo) hasServersOf35() bool {
	return a.Programs().Server == "argocd35"
}

// EachRelease runs test in a pod of each release.
func EachRelease(t *testing.T, options Options, test func(t *testing.T, release Argo, argo *Install)) {
	for _, options.Argo = range Releases {
		t.Run(options.Argo.String(), func(t *testing.T) { test(t, options.Argo, Start(t, options)) })
	}
}

// Helm is the program that a built-in Helm is linked from. The zero value is the newer.
type Helm int

const (
	Helm4 Helm = iota
	Helm3
)

func (h Helm) String() string { return [...]string{"helm4", "helm3"}[h] }

// Version is the major as a stage or a policy names it.
func (h Helm) Version() string { return [...]string{"v4", "v3"}[h] }

// ToolPath is a PATH setting with the programs that the built-in Helm and kustomize are linked from.
func ToolPath(t testing.TB, helm Helm) string {
	t.Helper()
	return pathWith(t, map[string]string{"helm": Tool(t, helm.String()), "kustomize": Tool(t, "kustomize")})
}
