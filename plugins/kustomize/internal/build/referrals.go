// Mirrors sigs.k8s.io/kustomize/api@v0.21.2: filters/nameref/nameref.go, resmap/reswrangler.go,
// resource/resource.go

package build

import (
	"cmp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"argocd-chain/plugins/kustomize/internal/nodes"
)

// referralSearch picks the objects that kustomize's filter needs to decide one field. A base that is used 500 times
// gives 500 objects that once had the same name, and the filter is slow on each.
//
// Among the objects in reach, the filter takes the only one; else the only one whose prefixes and suffixes are
// compatible with the referrer's; else those whose prefixes and suffixes agree. So it decides the same if it sees
// all that agree and up to two compatible ones, or else any two.
type referralSearch struct {
	*linkEnds
	referrer *linkEnd
	// subjectsIn is the namespaces of a RoleBinding's ServiceAccounts, which it can see into.
	subjectsIn []string
	// role is the type that a roleRef gives, if the field is its name.
	role *resid.Gvk

	kept []*linkEnd
	// firstHomes is the namespaces in the field that some visible object started out in.
	firstHomes []string
}

func (p *linkEnds) searchFor(field referringField) *referralSearch {
	s, root := &referralSearch{linkEnds: p, referrer: field.referrer}, field.referrer.YNode()
	if subjects := nodes.Field(root, "subjects"); subjects != nil && s.referrer.current.Kind == "RoleBinding" {
		for _, subject := range subjects.Content {
			if namespace := nodes.Field(subject, "namespace"); namespace != nil && valueIn(subject, "kind") == "ServiceAccount" {
				s.subjectsIn = append(s.subjectsIn, namespace.Value)
			}
		}
	}
	roleRef := nodes.Field(root, "roleRef")
	if group, kind := nodes.Field(roleRef, "apiGroup"), nodes.Field(roleRef, "kind"); group != nil && kind != nil &&
		strings.HasSuffix(field.spec.Path, "roleRef/name") {
		s.role = &resid.Gvk{Group: group.Value, Kind: kind.Value}
	}
	return s
}

// consider goes through the objects that had one name. A namespace beside the name is the one that they started
// out in, if any visible object did, and else the one that they are in.
func (s *referralSearch) consider(pool *namesakes, namespace *yaml.Node) {
	isFirstHome := namespace != nil && s.seesOneFrom(namespace.Value)
	if isFirstHome {
		s.firstHomes = append(s.firstHomes, namespace.Value)
	}
	isEligible := func(p *linkEnd) bool {
		return s.reaches(p) && (s.role == nil || p.wasEver(*s.role)) &&
			(namespace == nil || isFirstHome && p.firstHome == namespace.Value || !isFirstHome && p.home == namespace.Value)
	}
	scope := [][]*linkEnd{pool.all}
	switch {
	case namespace != nil && !isFirstHome:
		scope = pool.inNamespaces(namespace.Value)
	case !s.referrer.current.IsClusterScoped():
		scope = pool.inNamespaces(append(slices.Clip(s.subjectsIn), s.referrer.home)...)
	}

	var fitting int
	for _, list := range pool.notConflicting(s.referrer, scope) {
		for _, p := range list {
			fit := min(affixFit(p.prefixes, s.referrer.prefixes), affixFit(p.suffixes, s.referrer.suffixes))
			if (fit == agreeing || fit == compatible && fitting < 2) && isEligible(p) {
				s.kept, fitting = append(s.kept, p), fitting+1
			}
		}
	}
	if fitting > 0 {
		return
	}
	enough := len(s.kept) + 2
	for _, list := range scope {
		for i := 0; i < len(list) && len(s.kept) < enough; i++ {
			if isEligible(list[i]) {
				s.kept = append(s.kept, list[i])
			}
		}
	}
}

func (s *referralSearch) reaches(p *linkEnd) bool {
	return p.home == s.referrer.home || p.current.IsClusterScoped() || s.referrer.current.IsClusterScoped() ||
		p.current.Kind == "ServiceAccount" && slices.Contains(s.subjectsIn, p.current.Namespace)
}

func (s *referralSearch) seesOneFrom(firstHome string) bool {
	now := s.movers[firstHome]
	return len(now) > 0 && s.referrer.current.IsClusterScoped() || now[resid.TotallyNotANamespace] ||
		now[s.referrer.home] || s.referrer.home == resid.DefaultNamespace && now[""] ||
		slices.ContainsFunc(s.subjectsIn, func(namespace string) bool { return now[namespace] })
}

// How the prefixes, or the suffixes, of two objects compare.
const (
	conflicting = iota
	compatible  // just one of the two has any
	agreeing    // neither has any, or the outermost ones are the same
)

func affixFit(one, other []string) int {
	shared := min(len(one), len(other))
	switch {
	case shared == 0 && len(one) != len(other):
		return compatible
	case slices.Equal(one[len(one)-shared:], other[len(other)-shared:]):
		return agreeing
	}
	return conflicting
}

func (s *referralSearch) candidates() (resmap.ResMap, error) {
	slices.SortFunc(s.kept, func(a, b *linkEnd) int { return cmp.Compare(a.position, b.position) })
	var resources []*resource.Resource
	for _, p := range slices.Compact(s.kept) {
		resources = append(resources, p.Resource)
	}
	// They are all visible. This refuses the subjects that kustomize refuses.
	visible, err := asResMap(resources).SubsetThatCouldBeReferencedByResource(s.referrer.Resource)
	return referralCandidates{visible, s.firstHomes}, err
}

// referralCandidates answers for the objects that were left out, where the filter asks which namespaces they came from.
type referralCandidates struct {
	resmap.ResMap
	firstHomes []string
}

func (c referralCandidates) GroupedByOriginalNamespace() map[string][]*resource.Resource {
	groups := c.ResMap.GroupedByOriginalNamespace()
	for _, namespace := range c.firstHomes {
		if groups[namespace] == nil {
			groups[namespace] = nil
		}
	}
	return groups
}
