// Mirrors sigs.k8s.io/kustomize/api@v0.21.2: krusty/kustomizer.go, internal/target/kusttarget.go

package build

import (
	"sigs.k8s.io/kustomize/api/filters/labels"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"

	"argocd-chain/chain/object"
	"argocd-chain/plugins/kustomize/internal/nodes"
)

// finish does what kustomize leaves until every kustomization has run.
func (l *layer) finish(all *accumulator) ([]object.Object, error) {
	if err := l.addHashes(all); err != nil {
		return nil, l.blame(err, "name hashes")
	}
	if err := l.fixReferences(all); err != nil {
		return nil, l.blame(err, "name references")
	}
	if err := l.expandVars(all); err != nil {
		return nil, err
	}
	resources, err := l.withoutLocalConfig(all.Resources())
	if err == nil {
		err = l.register(registry{}, resources)
	}
	if err != nil {
		return nil, l.blame(err, "result")
	}
	if resources, err = sorted(resources, l.SortOptions); err != nil {
		return nil, l.blame(err, "sortOptions")
	}
	objects := make([]object.Object, len(resources))
	for i, r := range resources {
		if err = l.applyBuildMetadata(r); err == nil {
			objects[i], err = l.asObject(r)
		}
		if err != nil {
			return nil, l.blame(err, "%s", describe(r))
		}
	}
	return objects, nil
}

func (l *layer) addHashes(all *accumulator) error {
	hashes := builtinTransformers["HashTransformer"]()
	if err := hashes.Config(l.helpers(), nil); err != nil {
		return err
	}
	return all.applyToAll(hashes.Transform)
}

func (l *layer) withoutLocalConfig(resources []*resource.Resource) (kept []*resource.Resource, _ error) {
	for _, r := range resources {
		arrived := l.streamed[r]
		if arrived == nil {
			if err := nodes.CheckIdentity(r); err != nil {
				return nil, err
			}
		}
		if !isLocalConfig(r) || arrived != nil && arrived.localConfig {
			kept = append(kept, r)
		}
	}
	return kept, nil
}

// applyBuildMetadata leaves of kustomize's notes only those that were asked for.
func (l *layer) applyBuildMetadata(r *resource.Resource) error {
	if l.wantsMetadata(types.ManagedByLabelOption) {
		if err := r.ApplyFilter(labels.Filter{
			Labels:  map[string]string{konfig.ManagedbyLabelKey: "kustomize-" + l.request.Version},
			FsSlice: types.FsSlice{{Path: "metadata/labels", CreateIfNotPresent: true}},
		}); err != nil {
			return err
		}
	}
	isDropped := func(key string) bool {
		switch key {
		case originNote:
			return !l.wantsMetadata(types.OriginAnnotations)
		case transformationsNote:
			return !l.wantsMetadata(types.TransformerAnnotations)
		}
		return isNote(key)
	}
	if arrived := l.streamed[r]; arrived != nil {
		return arrived.restore(r, isDropped)
	}
	dropNotes(r, isDropped)
	return nil
}

func (b *builder) asObject(r *resource.Resource) (object.Object, error) {
	o, err := encode(r, b.streamed[r] != nil)
	if err != nil || !object.MayHoldPlaceholder(o.JSON()) {
		return o, err
	}
	return o.WithQuotings(b.quotes.Of(r.YNode())), nil
}

func encode(r *resource.Resource, isStreamed bool) (object.Object, error) {
	data, err := asJSON(r, isStreamed)
	if err != nil {
		return object.Object{}, err
	}
	return object.FromJSON(data)
}

// asJSON gives a streamed object exactly, and any other as the CLI prints it.
func asJSON(r *resource.Resource, isStreamed bool) ([]byte, error) {
	if isStreamed {
		return nodes.Exact(r)
	}
	return nodes.Printed(r)
}
