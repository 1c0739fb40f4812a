// Mirrors github.com/argoproj/argo-cd/v3@v3.2.12: applicationset/utils/selector.go
// Mirrors github.com/jeremywohl/flatten@v1.0.2-0.20211013061545-07e4a09fb8e4: flatten.go

package appset

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"argocd-chain/chain/fault"
)

// selector picks elements by their parameters. Unlike a label selector, it takes any text as a value.
type selector []metav1.LabelSelectorRequirement

// selectorOf returns nil for an entry that keeps all its elements.
func (r *run) selectorOf(e entry) (selector, error) {
	if e.depth == maxDepth && r.release.Before(3, 0) && !r.set.Spec.ApplyNestedSelectors {
		return nil, nil
	}
	at := e.at.in("selector")
	var written metav1.LabelSelector
	if err := convert(e.fields["selector"], &written); err != nil {
		return nil, at.wrongType(err)
	}
	requirements := written.MatchExpressions
	for _, key := range slices.Sorted(maps.Keys(written.MatchLabels)) {
		requirements = append(requirements, metav1.LabelSelectorRequirement{
			Key: key, Operator: metav1.LabelSelectorOpIn, Values: []string{written.MatchLabels[key]},
		})
	}
	for _, requirement := range requirements {
		if err := checkRequirement(requirement); err != nil {
			return nil, at.problem(err)
		}
	}
	return requirements, nil
}

func checkRequirement(r metav1.LabelSelectorRequirement) error {
	operators := []string{"In", "NotIn", "Exists", "DoesNotExist"}
	switch takesValues := r.Operator == metav1.LabelSelectorOpIn || r.Operator == metav1.LabelSelectorOpNotIn; {
	case !slices.Contains(operators, string(r.Operator)):
		return fault.New("there is no operator %q", r.Operator).Suggest(string(r.Operator), operators)
	case len(validation.IsQualifiedName(r.Key)) > 0:
		return fault.New("the key %q does not have the form of a label's", r.Key)
	case takesValues && len(r.Values) == 0:
		return fault.New("the operator %s needs values", r.Operator)
	case !takesValues && len(r.Values) > 0:
		return fault.New("the operator %s takes no values", r.Operator)
	}
	return nil
}

func (s selector) matches(params map[string]string) bool {
	for _, r := range s {
		value, found := params[r.Key]
		if len(r.Values) > 0 {
			found = found && slices.Contains(r.Values, value)
		}
		if found != (r.Operator == metav1.LabelSelectorOpIn || r.Operator == metav1.LabelSelectorOpExists) {
			return false
		}
	}
	return true
}

// flatten names each value by its dotted path. As in Argo CD it does not enter a path's segments.
// Before 3.4 it does not enter a generator's values or a cluster's labels either.
func (r *run) flatten(params mapping) map[string]string {
	flat := map[string]string{}
	var add func(name string, value any)
	add = func(name string, value any) {
		switch value := value.(type) {
		case mapping:
			for key, inner := range value {
				add(name+"."+key, inner)
			}
		case map[string]string:
			if r.release.Before(3, 4) {
				flat[name] = fmt.Sprint(value)
				return
			}
			for key, inner := range value {
				flat[name+"."+key] = inner
			}
		case []any:
			for i, inner := range value {
				add(name+"."+strconv.Itoa(i), inner)
			}
		default:
			flat[name] = fmt.Sprint(value)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(params)) {
		add(key, params[key])
	}
	return flat
}
