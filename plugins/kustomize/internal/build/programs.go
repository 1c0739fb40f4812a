// Mirrors sigs.k8s.io/kustomize/api@v0.21.2: internal/plugins/fnplugin/fnplugin.go, internal/plugins/utils/utils.go
// Mirrors sigs.k8s.io/kustomize/kyaml@v0.21.2: fn/runtime/runtimeutil/runtimeutil.go

package build

import (
	"fmt"
	"strconv"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/kio/kioutil"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"
	k8syaml "sigs.k8s.io/yaml"

	"argocd-chain/chain/fault"
	"argocd-chain/chain/object"
	"argocd-chain/plugins/internal/krm"
	"argocd-chain/plugins/kustomize/internal/nodes"
)

// The annotations through which kustomize and a program speak of an object.
const (
	idAnnotation       = "kustomize.config.k8s.io/id"
	hashAnnotation     = "kustomize.config.k8s.io/needs-hash"
	behaviorAnnotation = "kustomize.config.k8s.io/behavior"
)

func (p plugin) generateByProgram() ([]*resource.Resource, error) {
	var made []*resource.Resource
	var err error
	if p.isBuiltinKSOPS() {
		made, err = p.runKSOPS()
	} else {
		made, err = p.runProgram(nil)
	}
	if err != nil {
		return nil, err
	}
	for _, r := range made {
		if err := nodes.CheckIdentity(r); err != nil {
			return nil, err
		}
		asked := r.GetAnnotations()
		dropNotes(r, func(key string) bool { return key == hashAnnotation || key == behaviorAnnotation })
		if value, given := asked[hashAnnotation]; given {
			needsHash, err := strconv.ParseBool(value)
			if err != nil {
				return nil, fault.New("%s: the annotation %s must be true or false", describe(r), hashAnnotation)
			}
			if needsHash {
				r.EnableHashSuffix()
			}
		}
		r.SetBehavior(types.NewGenerationBehavior(asked[behaviorAnnotation]))
	}
	return made, nil
}

// transformByProgram replaces the objects with those that the program gives back.
func (p plugin) transformByProgram(all *accumulator) error {
	resources := all.Resources()
	items := make([]object.Object, 0, len(resources))
	byIdentity, byMark := map[identity]*resource.Resource{}, map[string]*resource.Resource{}
	for i, r := range resources {
		id, err := k8syaml.Marshal(r.CurId())
		if err != nil {
			return err
		}
		mark := string(id)
		if p.streamed[r] != nil {
			// Its name may be missing or shared, so it is known again by this.
			mark += fmt.Sprintf("position: %d\n", i)
			byMark[mark] = r
		} else {
			byIdentity[identityOf(r)] = r
		}
		item, err := withAnnotations(r, p.streamed[r] != nil, map[string]string{idAnnotation: mark})
		if err != nil {
			return err
		}
		items = append(items, item.WithQuotings(p.quotes.Of(r.YNode())))
	}
	returned, err := p.runProgram(items)
	if err != nil {
		return err
	}
	stays := map[*resource.Resource]bool{}
	var added []*resource.Resource
	for _, r := range returned {
		before := byMark[r.GetAnnotations(idAnnotation)[idAnnotation]]
		if before == nil {
			before = byIdentity[identityOf(r)]
		}
		dropAnnotations(r, func(key string) bool { return key == idAnnotation })
		if before == nil || stays[before] {
			added = append(added, r)
		} else {
			before.RNode, stays[before] = r.RNode, true
		}
	}
	for _, r := range resources {
		if !stays[r] {
			r.SetYNode(nil)
		}
	}
	all.changed(resources...)
	all.add(added...)
	return p.checkUnique(all)
}

func withAnnotations(r *resource.Resource, isStreamed bool, annotations map[string]string) (object.Object, error) {
	r = r.DeepCopy()
	for key, value := range annotations {
		if err := r.PipeE(kyaml.SetAnnotation(key, value)); err != nil {
			return object.Object{}, err
		}
	}
	data, err := asJSON(r, isStreamed)
	return object.Unchecked(data), err
}

// runProgram runs the plugin's tool on items, which are nil for a generator.
func (p plugin) runProgram(items []object.Object) ([]*resource.Resource, error) {
	call, err := p.findTool()
	if err != nil {
		return nil, err
	}
	isFunction := call.PluginConfig == nil
	if isFunction {
		call.Stdin, err = p.functionInput(items)
	} else {
		call.Stdin, err = object.YAML(items)
	}
	if err != nil {
		return nil, err
	}
	if call.Checkout, err = p.checkout(); err != nil {
		return nil, err
	}
	call.Dir = p.dir
	if p.files == p.step.Files {
		call.Watch = p.step.Unread()
	}
	p.step.Volatile("it ran a program")
	result, err := p.step.Host.RunProgram(p.ctx, call)
	if err != nil {
		return nil, err
	}
	p.step.NoteOpened(call.Watch, result.Opened)
	returned, err := p.readOutput(fmt.Sprintf("tool %q", call.Tool), result, isFunction)
	if err == nil && len(returned) == 0 && len(items) > 0 {
		return nil, fault.New("tool %q gave back no objects", call.Tool).Hint("a transformer prints every object that is to stay")
	}
	p.noteSecrets(returned)
	p.quotes.AfterProgram(items, returned)
	return returned, err
}

// functionInput gives a generator its own config as the one item, as kustomize does.
func (p plugin) functionInput(items []object.Object) ([]byte, error) {
	config, err := withAnnotations(p.config, false, map[string]string{konfig.IgnoredByKustomizeAnnotation: "true"})
	if err != nil {
		return nil, err
	}
	if items == nil {
		items = []object.Object{config}
	}
	numbered := make([]object.Object, len(items))
	for i, item := range items {
		index, id := strconv.Itoa(i), strconv.Itoa(i+1)
		if numbered[i], err = withAnnotations(&resource.Resource{RNode: *nodes.FromJSON(item.JSON())}, true, map[string]string{
			kioutil.IndexAnnotation: index, kioutil.IdAnnotation: id,
		}); err != nil {
			return nil, err
		}
	}
	return krm.Input(numbered, config.JSON())
}

// checkout returns the layer's files on disk, which the programs of one build share.
func (l *layer) checkout() (dir string, err error) {
	if dir = l.checkouts[l.files]; dir != "" {
		return dir, nil
	}
	l.checkouts[l.files], err = l.step.Checkout(l.files)
	return l.checkouts[l.files], err
}
