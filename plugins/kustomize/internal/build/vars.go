// Mirrors sigs.k8s.io/kustomize/api@v0.21.2: internal/accumulator/resaccumulator.go,
// internal/accumulator/refvartransformer.go

package build

import (
	"sigs.k8s.io/kustomize/api/filters/refvar"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"argocd-chain/chain/fault"
)

// boundVar is an entry of the deprecated `vars`. Its object is chosen where the entry stands, but its value is read
// at the end of the build, when the object has its final name.
type boundVar struct {
	types.Var
	// object is nil if nothing matched.
	object *resource.Resource
	// blame gives an error the entry's file and place.
	blame func(error) error
}

//nolint:staticcheck // kustomize still honours them
func (l *layer) bindVars(all *accumulator) error {
	for i, v := range l.Vars {
		v.Defaulting()
		bound := boundVar{Var: v, blame: func(err error) error { return l.blame(err, "vars[%d]", i) }}
		find := all.withID
		if v.ObjRef.Namespace == "" {
			find = all.inAnyNamespace
		}
		switch found := find(resid.NewResIdWithNamespace(v.ObjRef.Gvk, v.ObjRef.Name, v.ObjRef.Namespace)); len(found) {
		case 0:
		case 1:
			bound.object = found[0]
		default:
			return bound.blame(fault.New("the objref matches %d objects", len(found)).Hint("give its namespace"))
		}
		all.vars = append(all.vars, bound)
	}
	return nil
}

func (v boundVar) value() (any, error) {
	if v.object == nil || v.object.IsNilOrEmpty() {
		return nil, fault.New("the objref of %s matches no object", v.Name).Hint("its apiVersion, kind and name must all match")
	}
	value, err := v.object.GetFieldValue(v.FieldRef.FieldPath)
	if err != nil {
		return nil, fault.New("%s has no field %s for %s", describe(v.object), v.FieldRef.FieldPath, v.Name)
	}
	return value, nil
}

// expandVars replaces each $(NAME) in the fields that the varReference specs name.
func (l *layer) expandVars(all *accumulator) error {
	if len(all.vars) == 0 {
		return nil
	}
	thaw(all)
	values := make(map[string]any, len(all.vars))
	for _, v := range all.vars {
		if _, taken := values[v.Name]; taken {
			return v.blame(fault.New("the var %s is declared twice", v.Name).
				Hint("a name counts for the whole build, also where one base is used twice"))
		}
		var err error
		if values[v.Name], err = v.value(); err != nil {
			return v.blame(err)
		}
	}
	filter := refvar.Filter{MappingFunc: refvar.MakePrimitiveReplacer(map[string]int{}, values)}
	for _, r := range all.Resources() {
		for _, filter.FieldSpec = range all.specs.VarReference {
			if err := r.ApplyFilter(filter); err != nil {
				return l.blame(err, "vars")
			}
		}
	}
	return nil
}
