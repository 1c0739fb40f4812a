// Mirrors sigs.k8s.io/kustomize/api@v0.21.2: resource/resource.go, internal/utils/stringslice.go

package build

import (
	"cmp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/resid"
)

// namesakes is the objects of one type that once had the same name, as the copies of a base do.
type namesakes struct {
	all []*linkEnd
	// The indexes are made for the first search among more than one.
	byHome                 map[string][]*linkEnd
	byPrefixes, bySuffixes affixIndex
}

func (n *namesakes) index() {
	if n.byHome != nil {
		return
	}
	n.byHome = map[string][]*linkEnd{}
	n.byPrefixes, n.bySuffixes = affixIndex{}, affixIndex{}
	for _, one := range n.all {
		n.byHome[one.home] = append(n.byHome[one.home], one)
		n.byPrefixes.add(one, one.prefixes)
		n.bySuffixes.add(one, one.suffixes)
	}
}

// inNamespaces returns lists that hold those in the namespaces, and the cluster-scoped ones.
func (n *namesakes) inNamespaces(namespaces ...string) [][]*linkEnd {
	if len(n.all) == 1 {
		return [][]*linkEnd{n.all}
	}
	n.index()
	homes := []string{resid.TotallyNotANamespace}
	for _, namespace := range namespaces {
		homes = append(homes, cmp.Or(namespace, resid.DefaultNamespace))
	}
	slices.Sort(homes)
	var lists [][]*linkEnd
	for _, home := range slices.Compact(homes) {
		lists = append(lists, n.byHome[home])
	}
	return lists
}

// notConflicting returns the shortest lists that hold each one of scope whose affixes do not conflict with the referrer's.
func (n *namesakes) notConflicting(referrer *linkEnd, scope [][]*linkEnd) [][]*linkEnd {
	if totalLength(scope) <= 1 {
		return scope
	}
	n.index()
	return slices.MinFunc([][][]*linkEnd{scope, n.byPrefixes.sharing(referrer.prefixes), n.bySuffixes.sharing(referrer.suffixes)},
		func(a, b [][]*linkEnd) int { return cmp.Compare(totalLength(a), totalLength(b)) })
}

func totalLength[T any](lists [][]T) (length int) {
	for _, list := range lists {
		length += len(list)
	}
	return length
}

// affixIndex files objects by their outermost prefixes, or suffixes, which are the last of the list.
type affixIndex map[outerAffixes][]*linkEnd

type outerAffixes struct {
	joined string
	// areAll says that the object has no others.
	areAll bool
}

func (x affixIndex) add(one *linkEnd, affixes []string) {
	whole := outerAffixes{strings.Join(affixes, ","), true}
	x[whole] = append(x[whole], one)
	for i := range len(affixes) + 1 {
		outer := outerAffixes{joined: strings.Join(affixes[i:], ",")}
		x[outer] = append(x[outer], one)
	}
}

// sharing returns the objects whose affixes end in these, or are an end of these. None is listed twice.
func (x affixIndex) sharing(affixes []string) [][]*linkEnd {
	lists := [][]*linkEnd{x[outerAffixes{joined: strings.Join(affixes, ",")}]}
	for i := range affixes {
		lists = append(lists, x[outerAffixes{strings.Join(affixes[i+1:], ","), true}])
	}
	return lists
}
