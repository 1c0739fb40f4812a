// Mirrors sigs.k8s.io/kustomize/api@v0.21.2: internal/builtins/PatchTransformer.go,
// internal/builtins/PatchJson6902Transformer.go, internal/builtins/PatchStrategicMergeTransformer.go

package build

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"sigs.k8s.io/kustomize/api/builtins" //nolint:staticcheck // the only public door to kustomize's transformers
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/kio/kioutil"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"

	"argocd-chain/chain/fault"
	"argocd-chain/chain/object"
	"argocd-chain/plugins/kustomize/internal/nodes"
)

// applyPatch applies a strategic merge patch or a JSON patch. field is for warnings.
func (l *layer) applyPatch(all *accumulator, patch types.Patch, kind, field string) error {
	text, err := l.patchText(patch)
	if err != nil {
		return err
	}
	operations, isJSONPatch := asOperations(text)
	var merges []*resource.Resource
	if !isJSONPatch {
		if merges, err = l.readMergePatches(text, patch.Options); err != nil {
			return l.inFile(err, patch.Path)
		}
	}
	switch {
	case kind == jsonPatchKind && len(operations) == 0:
		return fault.New("the patch is not a list of JSON patch operations")
	case len(operations) == 0 && len(merges) == 0:
		return nil
	case patch.Target == nil && isJSONPatch:
		return fault.New("a JSON patch needs a target")
	case patch.Target == nil:
		return l.mergeByName(all, merges, (*resource.Resource).ApplySmPatch)
	case len(merges) > 1:
		return fault.New("a patch with a target can hold only one document")
	}
	targets, err := l.selectTargets(all, *patch.Target)
	if err != nil {
		return err
	}
	if len(targets) == 0 && l.step.Lint {
		l.warnings = append(l.warnings, fault.All(l.blame(noTarget(all, patch.Target.ResId), "%s", field))...)
	}
	for _, target := range targets {
		name := describe(target) // a failure empties it
		if isJSONPatch {
			err = l.applyOperations(target, text, operations, kind == patchKind)
		} else {
			err = l.merge(target, merges[0], mergeAsTarget)
		}
		if err != nil {
			return fault.Within(Reword(err), "%s", name)
		}
	}
	all.changed(targets...)
	return nil
}

func (l *layer) patchText(patch types.Patch) ([]byte, error) {
	inline := []byte(strings.TrimSpace(patch.Patch))
	switch {
	case (len(inline) == 0) == (patch.Path == ""):
		return nil, fault.New("a patch needs either `patch` or `path`")
	case patch.Path != "":
		text, err := l.loadYAML(patch.Path)
		return text, cmp.Or(err, l.step.Strict(l.inFile(checkOperations(text), patch.Path)))
	}
	return inline, cmp.Or(nodes.CheckAliases(inline), l.step.Strict(fault.Within(checkOperations(inline), "the patch")))
}

// asOperations returns the JSON of a JSON patch, and nil for one with no operations.
func asOperations(text []byte) (operations []byte, ok bool) {
	operations = text
	if !bytes.HasPrefix(text, []byte("[")) || !json.Valid(text) {
		var err error
		if operations, err = object.ValueToJSON(text); err != nil {
			return nil, false
		}
	}
	decoded, err := jsonpatch.DecodePatch(operations)
	if len(decoded) == 0 {
		return nil, false
	}
	return operations, err == nil
}

func (b *builder) readMergePatches(text []byte, options *types.PatchArgs) ([]*resource.Resource, error) {
	patches, err := b.parseResources(text)
	if err != nil {
		if fault.HasCode(err, fault.MissingSeparator) {
			return nil, err
		}
		e := fault.From(fault.Within(err, "neither a JSON patch nor a strategic merge patch"))
		if e.Code != fault.InvalidYAML {
			e.Remedy = "write a list of op and path, or an object with apiVersion, kind and metadata.name"
		}
		return nil, e
	}
	b.noteSecrets(patches)
	for _, patch := range patches {
		if options != nil && options.AllowNameChange {
			patch.AllowNameChange()
		}
		if options != nil && options.AllowKindChange {
			patch.AllowKindChange()
		}
	}
	return patches, nil
}

// applyMergePatches applies `patchesStrategicMerge`, whose entries are paths or patches.
func (l *layer) applyMergePatches(all *accumulator, entries []types.PatchStrategicMerge) error {
	var patches []*resource.Resource
	for _, entry := range entries {
		more, err := l.readMergePatches([]byte(entry), nil)
		if err != nil && !strings.ContainsAny(string(entry), "\n{") {
			var text []byte
			if text, err = l.loadYAML(string(entry)); err == nil {
				more, err = l.readMergePatches(text, nil)
				err = l.inFile(err, string(entry))
			}
		}
		if err != nil {
			return err
		}
		patches = append(patches, more...)
	}
	if len(patches) == 0 {
		return fault.New("the patches are empty")
	}
	return l.mergeByName(all, patches, mergeAsTarget)
}

// mergeByName applies each patch to the object that it names.
func (l *layer) mergeByName(all *accumulator, patches []*resource.Resource, apply merger) error {
	for _, patch := range patches {
		targets := l.namedTargets(all, patch.OrgId())
		if len(targets) == 0 {
			return noTarget(all, patch.OrgId())
		}
		if slices.ContainsFunc(targets[1:], func(r *resource.Resource) bool { return !l.areTwins(r, targets[0]) }) {
			return fault.New("%d objects are or were named %s", len(targets), describe(patch)).Hint("give the patch a target")
		}
		for _, target := range targets {
			name := describe(target)
			if err := l.merge(target, patch.DeepCopy(), apply); err != nil {
				return fault.Within(Reword(err), "%s", name)
			}
		}
		all.changed(targets...)
	}
	return nil
}

// merger applies a strategic merge patch.
type merger func(target, patch *resource.Resource) error

// merge keeps a streamed object's other fields out of the merger's way.
func (b *builder) merge(target, patch *resource.Resource, apply merger) error {
	if b.streamed[target] != nil {
		if b.styles[target].Apply(&target.RNode); nodes.NamesVersions(&patch.RNode) {
			b.styles[target].Thaw(&target.RNode)
		}
		defer nodes.SetAside(&target.RNode, &patch.RNode)()
	}
	return apply(target, patch)
}

// mergeAsTarget applies a patch whatever its own apiVersion and name say.
func mergeAsTarget(target, patch *resource.Resource) error {
	alone := resmap.New()
	if err := alone.Append(target); err != nil {
		return err
	}
	return alone.ApplySmPatch(resource.MakeIdSet([]*resource.Resource{target}), patch)
}

// applyOperations applies a JSON patch, and keeps kustomize's notes safe from it.
func (b *builder) applyOperations(target *resource.Resource, text, operations []byte, mayRename bool) error {
	if mayRename {
		target.StorePreviousId()
	}
	defer b.quotes.AcrossJSONPatch(target, text, operations)()
	if b.streamed[target] == nil {
		transformer := builtins.PatchJson6902TransformerPlugin{Target: &types.Selector{}, JsonOp: string(operations)}
		return transformer.Transform(b.factory().FromResource(target))
	}
	notes := kioutil.GetInternalAnnotations(&target.RNode)
	// The library's filter would round large integers, and make every annotation a string.
	data, err := nodes.Exact(target)
	if err != nil {
		return err
	}
	patch, _ := jsonpatch.DecodePatch(operations) // asOperations has decoded it before
	if data, err = patch.Apply(data); err != nil {
		return err
	}
	target.RNode = *nodes.FromJSON(data)
	quoteAllBut(target, b.streamed[target].odd)
	for key, value := range notes {
		if err := target.PipeE(kyaml.SetAnnotation(key, value)); err != nil {
			return err
		}
	}
	return nil
}
