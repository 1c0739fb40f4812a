// Mirrors sigs.k8s.io/kustomize/api@v0.21.2: types/selector.go, resmap/reswrangler.go

package build

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"
)

// An entry such as a patch is about a few objects, and must not cost a pass over all of them. The indexes here
// narrow the objects down to a shortlist, and kustomize's own code then decides among those. So a shortlist may
// hold too many objects, but never too few.

// objectIndex finds objects by strings that they have or once had. It is filled when it is asked.
type objectIndex struct {
	keysOf func(*resource.Resource) []string
	seen   bookmark
	keys   []string
	byKey  map[string][]*collected
	filed  map[filing]bool
}

type filing struct {
	key    string
	member *collected
}

// shortlist is lists of objects, which may overlap.
type shortlist [][]*collected

func (x *objectIndex) catchUp(c *collection) {
	if x.byKey == nil {
		x.byKey, x.filed = map[string][]*collected{}, map[filing]bool{}
	}
	for _, m := range c.membersSince(&x.seen) {
		for _, key := range x.keysOf(m.resource) {
			if x.filed[filing{key, m}] {
				continue
			}
			if x.byKey[key] == nil {
				x.keys = append(x.keys, key)
			}
			x.filed[filing{key, m}], x.byKey[key] = true, append(x.byKey[key], m)
		}
	}
}

func (x *objectIndex) with(c *collection, keys ...string) (found shortlist) {
	x.catchUp(c)
	for _, key := range keys {
		found = append(found, x.byKey[key])
	}
	return found
}

// matching finds the keys that a regular expression matches whole. One that is malformed gives every object.
func (x *objectIndex) matching(c *collection, pattern string) (found shortlist) {
	if isLiteral(pattern) {
		return x.with(c, pattern)
	}
	whole, err := regexp.Compile("^(?:" + pattern + ")$")
	if err != nil {
		return shortlist{c.members}
	}
	// Comparing the ends is many times faster than the expression, which sees only what is left.
	head, _ := whole.LiteralPrefix()
	var tail string
	if isLiteralButForDots(pattern) {
		tail = pattern[strings.LastIndex(pattern, ".")+1:]
	}
	x.catchUp(c)
	for _, key := range x.keys {
		if strings.HasSuffix(key, tail) && strings.HasPrefix(key, head) && whole.MatchString(key) {
			found = append(found, x.byKey[key])
		}
	}
	return found
}

func isLiteral(pattern string) bool { return regexp.QuoteMeta(pattern) == pattern }

func isLiteralButForDots(pattern string) bool { return isLiteral(strings.ReplaceAll(pattern, ".", "")) }

// objectIndexes covers what a selector can ask.
type objectIndexes struct{ names, namespaces, kinds, labels, annotations objectIndex }

func newObjectIndexes() objectIndexes {
	ofEveryID := func(part func(resid.ResId) string) objectIndex {
		return objectIndex{keysOf: func(r *resource.Resource) (keys []string) {
			for _, id := range everyID(r) {
				keys = append(keys, part(id))
			}
			return keys
		}}
	}
	return objectIndexes{
		names:       ofEveryID(func(id resid.ResId) string { return id.Name }),
		namespaces:  ofEveryID(func(id resid.ResId) string { return cmp.Or(id.Namespace, resid.DefaultNamespace) }),
		kinds:       ofEveryID(func(id resid.ResId) string { return id.Kind }),
		labels:      objectIndex{keysOf: func(r *resource.Resource) []string { return asPairs(r.GetLabels()) }},
		annotations: objectIndex{keysOf: func(r *resource.Resource) []string { return asPairs(r.GetAnnotations()) }},
	}
}

func everyID(r *resource.Resource) []resid.ResId { return append(r.PrevIds(), r.CurId()) }

func asPairs(values map[string]string) (pairs []string) {
	for key, value := range values {
		pairs = append(pairs, key+"="+value)
	}
	return pairs
}

// narrowing keeps the shortest of several shortlists, each of which holds all that is sought.
type narrowing struct {
	all  *accumulator
	best shortlist
}

func (a *accumulator) narrow() *narrowing { return &narrowing{a, shortlist{a.members}} }

func (n *narrowing) consider(found shortlist) {
	if totalLength(found) < totalLength(n.best) {
		n.best = found
	}
}

// by does not fill an index once the shortlist is short enough.
func (n *narrowing) by(index *objectIndex, keys ...string) {
	const shortEnough = 2
	if totalLength(n.best) > shortEnough && !slices.Contains(keys, "") {
		n.consider(index.with(&n.all.collection, keys...))
	}
}

// byID takes an empty part of id for any.
func (n *narrowing) byID(id resid.ResId) {
	n.by(&n.all.indexes.names, id.Name)
	if id.Namespace != resid.TotallyNotANamespace {
		n.by(&n.all.indexes.namespaces, id.Namespace)
	}
	n.by(&n.all.indexes.kinds, id.Kind)
}

func (n *narrowing) byPairs(index *objectIndex, requirements []labels.Requirement) {
	for _, required := range requirements {
		switch required.Operator() {
		case selection.Equals, selection.DoubleEquals, selection.In:
			var pairs []string
			for _, value := range required.ValuesUnsorted() {
				pairs = append(pairs, required.Key()+"="+value)
			}
			n.by(index, pairs...)
		}
	}
}

// mayBe lists the objects that may have or have had the parts that id gives.
func (a *accumulator) mayBe(id resid.ResId) shortlist {
	n := a.narrow()
	n.byID(id)
	return n.best
}

// mayMatch lists the objects that the selector may select, as a patch's target or as a replacement's.
func (a *accumulator) mayMatch(selector types.Selector) shortlist {
	n := a.narrow()
	onLabels, labelsErr := labels.ParseToRequirements(selector.LabelSelector)
	onAnnotations, annotationsErr := labels.ParseToRequirements(selector.AnnotationSelector)
	if labelsErr != nil || annotationsErr != nil {
		return n.best // kustomize reports it at the first object that it tries
	}
	if selector.Name != "" {
		n.consider(a.indexes.names.matching(&a.collection, selector.Name))
	}
	n.byPairs(&a.indexes.labels, onLabels)
	n.byPairs(&a.indexes.annotations, onAnnotations)
	var literal resid.ResId
	if isLiteral(selector.Namespace) {
		literal.Namespace = selector.Namespace
	}
	if isLiteral(selector.Kind) {
		literal.Kind = selector.Kind
	}
	n.byID(literal)
	return n.best
}

// withID returns the objects that have or had the identity.
func (a *accumulator) withID(id resid.ResId) []*resource.Resource {
	return a.withAnyID(resid.NewResIdWithNamespace(id.Gvk, id.Name, id.EffectiveNamespace()), id.Equals)
}

// inAnyNamespace is withID for an identity's other parts.
func (a *accumulator) inAnyNamespace(id resid.ResId) []*resource.Resource {
	return a.withAnyID(resid.NewResId(id.Gvk, id.Name), id.GvknEquals)
}

func (a *accumulator) withAnyID(parts resid.ResId, matches func(resid.ResId) bool) []*resource.Resource {
	return slices.DeleteFunc(inOrder(a.mayBe(parts)...), func(r *resource.Resource) bool {
		return !slices.ContainsFunc(everyID(r), matches)
	})
}

// selectedBy returns the objects that a patch's target selects.
func (a *accumulator) selectedBy(selector types.Selector) ([]*resource.Resource, error) {
	listed := inOrder(a.mayMatch(selector)...)
	selected, err := asResMap(listed).Select(selector)
	// Both lists are in order, and share their YAML.
	for i, held := range selected {
		listed = listed[slices.IndexFunc(listed, func(r *resource.Resource) bool { return r.YNode() == held.YNode() }):]
		selected[i], listed = listed[0], listed[1:]
	}
	return selected, err
}
