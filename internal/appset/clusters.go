// Mirrors github.com/argoproj/argo-cd/v3@v3.2.12: applicationset/generators/cluster.go, applicationset/utils/clusterUtils.go

package appset

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"argocd-chain/chain/fault"
	"argocd-chain/internal/appset/expansion"
)

// The cluster that Argo CD runs in, which needs no Secret.
const (
	localName   = "in-cluster"
	localServer = "https://kubernetes.default.svc"
)

type clusterGenerator struct {
	Selector metav1.LabelSelector
	Values   map[string]string
	FlatList bool
}

func (g *clusterGenerator) generate(_ context.Context, r *run, at place, _ int) ([]element, error) {
	selects := len(g.Selector.MatchLabels)+len(g.Selector.MatchExpressions) > 0
	delete(g.Selector.MatchLabels, expansion.SecretTypeLabel) // Argo CD writes its own value over it
	selector, err := metav1.LabelSelectorAsSelector(&g.Selector)
	if err != nil {
		return nil, at.in("selector").problem(err)
	}
	clusters := r.request.Clusters
	if selects && clusters == nil {
		r.noteOnce(at.gap(fault.New("it selects clusters by their Secrets, and none is known here").Hint("name a file of them with --clusters")))
	}

	// Argo CD finds a cluster's Secret by the name, so of two with one name the last counts.
	selected := map[string]expansion.Cluster{}
	for _, cluster := range clusters {
		if selector.Matches(labels.Set(cluster.Labels)) {
			selected[cluster.Name] = cluster
		}
	}
	elementsOf := r.clusterElements
	if r.release.Before(3, 4) {
		elementsOf = r.clusterElementsBefore34
	}
	elements := elementsOf(selected, selects)

	var all []mapping
	for _, e := range elements {
		if err := r.addValues(e, g.Values, at); err != nil {
			return nil, err
		}
		all = append(all, e.params)
	}
	if g.FlatList {
		return []element{{mapping{"clusters": all}, "the flat list of clusters"}}, nil
	}
	return elements, nil
}

var localCluster = expansion.Cluster{Name: localName, Server: localServer}

// clusterElements has the Secrets' clusters in order of name, where Argo CD leaves the order to chance.
func (r *run) clusterElements(selected map[string]expansion.Cluster, selects bool) (elements []element) {
	hasLocal := false
	for _, name := range slices.Sorted(maps.Keys(selected)) {
		elements, hasLocal = append(elements, r.secretElement(selected[name])), hasLocal || selected[name].Server == localServer
	}
	if !selects && !hasLocal {
		elements = append(elements, clusterElement(localCluster))
	}
	return elements
}

// clusterElementsBefore34 has the local cluster first, and a name as often as Secrets have it.
func (r *run) clusterElementsBefore34(selected map[string]expansion.Cluster, selects bool) (elements []element) {
	clusters := r.request.Clusters
	if !slices.ContainsFunc(clusters, func(c expansion.Cluster) bool { return strings.TrimRight(c.Server, "/") == localServer }) {
		clusters = append(slices.Clip(clusters), localCluster)
		if _, shadowed := selected[localName]; !selects && !shadowed {
			elements = append(elements, clusterElement(localCluster))
		}
	}
	for _, cluster := range clusters {
		if cluster, found := selected[cluster.Name]; found {
			elements = append(elements, r.secretElement(cluster))
		}
	}
	return elements
}

func (r *run) secretElement(c expansion.Cluster) element {
	e := clusterElement(c)
	r.addMetadata(e.params, c)
	return e
}

func clusterElement(c expansion.Cluster) element {
	return element{
		params: mapping{"name": c.Name, "nameNormalized": normalize(c.Name), "server": c.Server, "project": c.Project},
		label:  fmt.Sprintf("cluster %q", c.Name),
	}
}

func (r *run) addMetadata(params mapping, c expansion.Cluster) {
	prefix := "metadata."
	if r.set.Spec.GoTemplate {
		metadata := mapping{}
		params["metadata"], params, prefix = metadata, metadata, ""
	}
	for name, group := range map[string]map[string]string{"labels": c.Labels, "annotations": c.Annotations} {
		shown := maps.Clone(group) // a merge writes to it
		if name == "annotations" {
			maps.DeleteFunc(shown, func(key, _ string) bool { return r.hidesAnnotation(key) })
		}
		if len(group) > 0 {
			r.setGroup(params, prefix+name, shown)
		}
	}
}

// hidesAnnotation is true of those that Argo CD itself writes on a Secret.
func (r *run) hidesAnnotation(key string) bool {
	switch key {
	case "argocd.argoproj.io/refresh-timestamp", "argocd.argoproj.io/hydrate-timestamp":
		return !r.release.Before(3, 6)
	case "argocd.argoproj.io/refresh", "argocd.argoproj.io/hydrate", "argocd.argoproj.io/tracking-id", "argocd.argoproj.io/installation-id":
		return !r.release.Before(3, 3) && !r.release.IsBeforePatch(3, 3, 19) && !r.release.IsBeforePatch(3, 4, 13) && !r.release.IsBeforePatch(3, 5, 7)
	}
	return false
}

// noteOnce records a gap of a generator, which a matrix may run many times.
func (r *run) noteOnce(gap *problem) {
	if !slices.ContainsFunc(r.gaps, func(known *problem) bool { return slices.Equal(known.at, gap.at) }) {
		r.gaps = append(r.gaps, gap)
	}
}
