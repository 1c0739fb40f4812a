// Mirrors sigs.k8s.io/kustomize/api@v0.21.2: internal/accumulator/namereferencetransformer.go

package build

import (
	"slices"

	"go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/filters/fieldspec"
	"sigs.k8s.io/kustomize/api/filters/nameref"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"

	"argocd-chain/plugins/kustomize/internal/nodes"
)

// fixReferences gives the fields that name an object its new name. kustomize's filter decides each case, but sees
// only a few of the objects that ever had the name in the field, where it would go through all for every field.
func (b *builder) fixReferences(all *accumulator) error {
	ends := newLinkEnds(all.Resources())
	for _, reference := range all.specs.NameReference {
		if err := b.ctx.Err(); err != nil {
			return err
		}
		renamed := ends.byPastName(reference.Gvk)
		if len(renamed) == 0 {
			continue
		}
		for _, spec := range reference.Referrers {
			for _, referrer := range ends.all {
				if !referrer.first.IsSelected(&spec.Gvk) {
					continue
				}
				field := referringField{referrer: referrer, spec: spec, target: reference.Gvk, renamed: renamed}
				if err := field.fix(ends); err != nil {
					return err
				}
				if err := b.fixInDestination(all, field); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// referringField is a field of one object that may name objects of one type.
type referringField struct {
	referrer *linkEnd
	spec     types.FieldSpec
	target   resid.Gvk
	// renamed is the objects that were ever of that type, by the names that they had.
	renamed map[string]*namesakes
}

// eachMention visits what the field holds: names, or mappings with a name.
func (l referringField) eachMention(visit func(mention, name *yaml.Node)) error {
	var descend func(node *yaml.Node)
	descend = func(node *yaml.Node) {
		switch name := nodes.Field(node, "name"); {
		case name != nil:
			visit(node, name)
		case node.Kind == yaml.ScalarNode:
			visit(node, node)
		case node.Kind == yaml.SequenceNode:
			for _, item := range node.Content {
				descend(item)
			}
		}
	}
	return l.referrer.PipeE(fieldspec.Filter{
		FieldSpec: types.FieldSpec{Path: l.spec.Path},
		SetValue:  func(field *kyaml.RNode) error { descend(field.YNode()); return nil },
	})
}

func (l referringField) fix(ends *linkEnds) error {
	var search *referralSearch
	err := l.eachMention(func(mention, name *yaml.Node) {
		if pool := l.renamed[name.Value]; pool != nil {
			if search == nil {
				search = ends.searchFor(l)
			}
			search.consider(pool, nodes.Field(mention, "namespace"))
		}
	})
	if err != nil || search == nil {
		return err
	}
	candidates, err := search.candidates()
	if err != nil {
		return err
	}
	err = l.referrer.ApplyFilter(nameref.Filter{
		Referrer: l.referrer.Resource, NameFieldToUpdate: l.spec, ReferralTarget: l.target, ReferralCandidates: candidates,
	})
	// Nothing reads this list of referrers, which the filter would write anew for each one.
	for _, r := range candidates.Resources() {
		dropAnnotations(r, func(key string) bool { return key == referrersNote })
	}
	return err
}

// linkEnd is an object as a referrer or a referral, with what would be slow to read from its annotations each time.
type linkEnd struct {
	*resource.Resource
	position       int
	past           []resid.ResId
	first, current resid.ResId
	// home is the effective namespace, and firstHome the one that the object started out in.
	home, firstHome    string
	prefixes, suffixes []string
}

// linkEnds is every object of the build.
type linkEnds struct {
	all []*linkEnd
	// movers has, for each namespace that objects started out in, the namespaces that they have now, as written.
	// A cluster-scoped object has resid.TotallyNotANamespace.
	movers map[string]map[string]bool
}

func newLinkEnds(resources []*resource.Resource) *linkEnds {
	p := &linkEnds{movers: map[string]map[string]bool{}}
	for i, r := range resources {
		one := &linkEnd{Resource: r, position: i, past: r.PrevIds(), current: r.CurId()}
		if one.first = one.current; len(one.past) > 0 {
			one.first = one.past[0]
		}
		one.home, one.firstHome = one.current.EffectiveNamespace(), one.first.EffectiveNamespace()
		one.prefixes, one.suffixes = r.GetNamePrefixes(), r.GetNameSuffixes()
		if p.movers[one.firstHome] == nil {
			p.movers[one.firstHome] = map[string]bool{}
		}
		now := one.current.Namespace
		if one.current.IsClusterScoped() {
			now = resid.TotallyNotANamespace
		}
		p.all, p.movers[one.firstHome][now] = append(p.all, one), true
	}
	return p
}

func (p *linkEnd) wasEver(kind resid.Gvk) bool {
	return slices.ContainsFunc(p.past, func(id resid.ResId) bool { return id.IsSelected(&kind) })
}

func (p *linkEnds) byPastName(kind resid.Gvk) map[string]*namesakes {
	index := map[string]*namesakes{}
	for _, one := range p.all {
		if !one.wasEver(kind) {
			continue
		}
		for _, id := range one.past {
			switch pool := index[id.Name]; {
			case pool == nil:
				index[id.Name] = &namesakes{all: []*linkEnd{one}}
			case pool.all[len(pool.all)-1] != one:
				pool.all = append(pool.all, one)
			}
		}
	}
	return index
}
