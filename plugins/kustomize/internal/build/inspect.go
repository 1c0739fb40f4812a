package build

import (
	"context"
	"slices"

	"sigs.k8s.io/kustomize/api/types"

	"argocd-chain/chain"
)

// Inspect refuses, without building, the text that Run refuses because kustomize would ignore it. It is for an
// additional kustomize version, which may know other fields, and which reports all else that is wrong. It does not
// look into remote bases.
func Inspect(ctx context.Context, step *chain.Step, request Request) error {
	b := &builder{ctx: ctx, step: step, request: request, traits: traitsOf(request.Version), allowsUnknownFields: true}
	top, err := b.readTop()
	if err != nil {
		return err
	}
	return top.inspect(map[string]bool{top.dir: true})
}

func (l *layer) inspect(seen map[string]bool) error {
	if err := l.inspectParts(); err != nil {
		return err
	}
	for _, location := range slices.Concat(l.Resources, l.Components, l.Generators, l.Transformers, l.Validators) {
		if IsRemote(location) {
			continue
		}
		child, err := l.enter(location)
		if err != nil || seen[child.dir] {
			continue // a file, or inline YAML
		}
		seen[child.dir] = true
		if err := child.read(); err != nil {
			return err
		}
		if err := child.inspect(seen); err != nil {
			return err
		}
	}
	return l.ctx.Err()
}

//nolint:staticcheck // kustomize still honours patchesJson6902
func (l *layer) inspectParts() error {
	for _, list := range []struct {
		field   string
		patches []types.Patch
	}{{"patches", l.Patches}, {"patchesJson6902", l.PatchesJson6902}} {
		for i, patch := range list.patches {
			if IsRemote(patch.Path) {
				continue
			}
			if _, err := l.patchText(patch); err != nil {
				return l.blame(err, "%s[%d]", list.field, i)
			}
		}
	}
	inspectFile := func(field string, i int, location string) error {
		if location == "" || IsRemote(location) {
			return nil
		}
		_, err := l.loadSettings(location)
		return l.blame(err, "%s[%d]", field, i)
	}
	for i, entry := range l.Replacements {
		if err := inspectFile("replacements", i, entry.Path); err != nil {
			return err
		}
	}
	for i, location := range l.Configurations {
		if err := inspectFile("configurations", i, location); err != nil {
			return err
		}
	}
	return nil
}
