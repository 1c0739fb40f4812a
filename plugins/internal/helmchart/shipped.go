// Mirrors helm.sh/helm/v3@v3.19.4: pkg/chartutil/capabilities.go, pkg/chartutil/coalesce.go
// Mirrors github.com/argoproj/argo-cd/v3@v3.2.12: hack/tool-versions.sh

package helmchart

import (
	"slices"

	"github.com/Masterminds/semver/v3"
	"helm.sh/helm/v3/pkg/chart"

	"argocd-chain/chain/argocd"
)

// One release of each major is linked. This file holds what a template or an object can show of the
// earlier ones that Argo CD ships. e2e/compatibility compares each with the program itself.

// shippedWith returns the major as that release of Argo CD has it. If it has the other, m stays as it is.
func (m *major) shippedWith(argo argocd.Release) *major {
	if m.name != argo.HelmMajor() {
		return m
	}
	shipped := *m
	if m == helm4 && argo.Before(3, 6) {
		shipped.version, shipped.kubeVersion, shipped.split = "v4.2.1", "1.36.0", splitAsHelm421
		shipped.replaceAPI("lifecycle.k8s.io/v1alpha1")
		shipped.replaceAPI("scheduling.k8s.io/v1alpha3", "scheduling.k8s.io/v1alpha2")
		shipped.replaceAPI("storagemigration.k8s.io/v1")
	}
	// Each step goes further back.
	if argo.Before(3, 3) {
		shipped.version, shipped.kubeVersion = "v3.18.4", "1.33.0"
		shipped.replaceAPI("resource.k8s.io/v1")
		shipped.replaceAPI("networking.k8s.io/v1", "networking.k8s.io/v1", "networking.k8s.io/v1alpha1")
		shipped.padsKubeVersion, shipped.checkSchema = true, checkAsHelm318
	}
	if argo.Before(3, 1) {
		shipped.version, shipped.kubeVersion = "v3.17.1", "1.32.0"
		shipped.replaceAPI("resource.k8s.io/v1beta2")
	}
	if argo.Before(3, 0) {
		shipped.version, shipped.kubeVersion = "v3.16.3", "1.31.0"
		shipped.replaceAPI("resource.k8s.io/v1beta1")
		shipped.replaceAPI("coordination.k8s.io/v1alpha2", "coordination.k8s.io/v1alpha1")
		shipped.keepsSubchartDefaults = true
	}
	return &shipped
}

func (m *major) replaceAPI(api string, with ...string) {
	at := slices.Index(m.apiVersions, api)
	m.apiVersions = slices.Concat(m.apiVersions[:at], with, m.apiVersions[at+1:])
}

// padded gives a Kubernetes version such as 1.33, which is what Argo CD sends, its third number.
func padded(kubeVersion string) string {
	if parsed, err := semver.NewVersion(kubeVersion); err == nil {
		return parsed.String()
	}
	return kubeVersion
}

// addDefaultsAsHelm316 fills the charts' defaults into values. Later releases hand a null on to the subchart,
// whose default it then removes. Here the parent uses it up, as a chart with no subcharts would.
func addDefaultsAsHelm316(c *chart.Chart, values map[string]any) {
	quiet := func(string, ...any) {}
	helm3CoalesceValues(quiet, &chart.Chart{Metadata: c.Metadata, Values: c.Values}, values, "", false)
	for _, sub := range c.Dependencies() {
		own, isGiven := values[sub.Name()].(map[string]any)
		if !isGiven {
			own = map[string]any{}
			values[sub.Name()] = own
		}
		helm3CoalesceGlobals(quiet, own, values, "", false)
		addDefaultsAsHelm316(sub, own)
	}
}
