package policy

import (
	"strings"
	"testing"
)

func TestReleaseChoosesTheHelmUnlessThePolicyDoes(t *testing.T) {
	const image = "quay.io/argoproj/argocd:v2.14.21"
	seen := map[string]string{}
	for _, c := range []struct{ defaults, image, want string }{
		{"", "", "latest v4"},
		{"argocd: 3.1", "", "3.1 v3"},
		{"argocd: 3.10", "", "3.10 v4"},
		{`argocd: "3.2"`, "", "3.2 v3"},
		{"argocd: v3.2.12, helm: v4", "", "3.2.12 v4"},
		{"helm: v3", "", "latest v3"},
		{"", image, "2.14.21 v3"},
		{"helm: v4", image, "2.14.21 v4"},
		{"argocd: 3.5", image, "3.5 v4"},
		{"argocd: 3.4", "argocd:v3.4.7", "3.4.7 v3"},
		{"argocd: 3.4.19", "argocd:v3.4.7", "3.4.19 v3"},
		{"argocd: 3.3", "argocd@sha256:0123", "3.3 v3"},
	} {
		t.Setenv(EnvArgoImage, c.image)
		p := parse(t, "defaults: {"+c.defaults+"}")
		grants := p.Grants(Tenant{})
		wantEqual(t, grants.ArgoCD.String()+" "+grants.DefaultHelm, c.want)
		// The result cache is keyed by the digest.
		if other, found := seen[p.Digest()]; found {
			t.Errorf("%s and %s have one digest", other, c.want)
		}
		seen[p.Digest()] = c.want
	}
}

func TestInstallsReleaseHoldsWithNoPolicyFile(t *testing.T) {
	t.Setenv(EnvArgoImage, "argocd:v3.2.12")
	watcher, err := Watch(t.Context(), "", nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	wantEqual(t, watcher.Current().Defaults.Release().String(), "3.2.12")
}

func TestUnknownReleaseIsAnError(t *testing.T) {
	for _, c := range []struct{ defaults, image, want string }{
		{"argocd: three", "", `p.yaml:3: defaults.argocd: "three" names no release`},
		{"", "argocd@sha256:0123", "hint: name the release in the policy"},
	} {
		t.Setenv(EnvArgoImage, c.image)
		_, err := Parse([]byte(header+"defaults: {"+c.defaults+"}"), "p.yaml", nil)
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}
