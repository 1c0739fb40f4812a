// Mirrors sigs.k8s.io/kustomize/api@v0.21.2: internal/target/kusttarget_configplugin.go,
// internal/target/multitransformer.go

package build

import (
	"fmt"
	"path"
	"slices"

	"sigs.k8s.io/kustomize/api/builtins" //nolint:staticcheck // the only public door to kustomize's transformers
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"
)

// The built-in plugins behind the fields whose entries each change a few objects.
const (
	patchKind       = "PatchTransformer"
	jsonPatchKind   = "PatchJson6902Transformer"
	imageKind       = "ImageTagTransformer"
	replicaKind     = "ReplicaCountTransformer"
	replacementKind = "ReplacementTransformer"
)

// transformation is one transformer that a field of the kustomization stands for.
type transformation struct {
	field string
	// kind is its name among kustomize's built-in plugins.
	kind  string
	apply func() error
	// continues says that the next transformation is a part of the same transformer.
	continues bool
}

// transform applies the kustomization's fields in kustomize's order, and then its `transformers`.
func (l *layer) transform(all *accumulator) error {
	for _, t := range l.transformations(all) {
		if !all.specs.IsBuiltin() {
			thaw(all)
		}
		if err := l.ctx.Err(); err != nil {
			return err
		}
		err := t.apply()
		if err == nil && !t.continues {
			err = l.settle(all, l.builtinOrigin(t.kind))
		}
		if err != nil {
			return l.blame(err, "%s", t.field)
		}
	}
	if !all.specs.IsBuiltin() {
		thaw(all) // for the name references
	}
	return l.eachPlugin("transformers", l.Transformers, func(p plugin) error {
		if err := p.transform(all); err != nil {
			return err
		}
		origin, err := resource.OriginFromCustomPlugin(p.config)
		if err != nil {
			return err
		}
		return l.settle(all, origin)
	})
}

// settle follows every transformer.
func (l *layer) settle(all *accumulator, origin *resource.Origin) error {
	changed := all.changedSince(&all.settled)
	l.tidyNameless(changed)
	if origin == nil {
		return nil
	}
	// kustomize notes each transformer on every object. Unless the notes are kept, all that shows of it is the
	// origin that a new object gets, and that a changed object's annotations become strings.
	if l.top().wantsMetadata(types.TransformerAnnotations) {
		changed = all.Resources()
	}
	err := all.apply(func(view resmap.ResMap) error { return view.AddTransformerAnnotation(origin) }, changed)
	all.settled = bookmark(len(all.changes))
	return err
}

func (l *layer) builtinOrigin(kind string) *resource.Origin {
	if l.origin == nil {
		return nil
	}
	origin := &resource.Origin{Repo: l.origin.Repo, Ref: l.origin.Ref, ConfiguredIn: path.Join(l.origin.Path, path.Base(l.file))}
	origin.ConfiguredBy.APIVersion, origin.ConfiguredBy.Kind = konfig.BuiltinPluginApiVersion, kind
	return origin
}

//nolint:staticcheck // kustomize still honours its deprecated fields
func (l *layer) transformations(all *accumulator) (list []transformation) {
	specs := all.specs
	add := func(field, kind string, apply func() error) {
		list = append(list, transformation{field: field, kind: kind, apply: apply})
	}
	addForAll := func(field, kind string, transformer resmap.Transformer) {
		add(field, kind, func() error { return all.applyToAll(transformer.Transform) })
	}
	addPatches := func(name, kind string, patches []types.Patch) {
		for i, patch := range patches {
			field := fmt.Sprintf("%s[%d]", name, i)
			add(field, kind, func() error { return l.applyPatch(all, patch, kind, field) })
		}
	}

	if len(l.PatchesStrategicMerge) > 0 {
		add("patchesStrategicMerge", "PatchStrategicMergeTransformer", func() error {
			return l.applyMergePatches(all, l.PatchesStrategicMerge)
		})
	}
	addPatches("patches", patchKind, l.Patches)
	if l.Namespace != "" {
		add("namespace", "NamespaceTransformer", func() error {
			metadata := types.ObjectMeta{Namespace: l.Namespace}
			return l.setNamespace(all, &builtins.NamespaceTransformerPlugin{ObjectMeta: metadata, FieldSpecs: specs.Namespace})
		})
	}
	if l.NamePrefix != "" {
		addForAll("namePrefix", "PrefixTransformer", &builtins.PrefixTransformerPlugin{Prefix: l.NamePrefix, FieldSpecs: specs.NamePrefix})
	}
	if l.NameSuffix != "" {
		addForAll("nameSuffix", "SuffixTransformer", &builtins.SuffixTransformerPlugin{Suffix: l.NameSuffix, FieldSpecs: specs.NameSuffix})
	}
	for i, label := range l.Labels {
		add(fmt.Sprintf("labels[%d]", i), "LabelTransformer", func() error { return all.addLabels(label) })
	}
	if len(l.Labels) > 0 || len(l.CommonLabels) > 0 {
		addForAll("commonLabels", "LabelTransformer", &builtins.LabelTransformerPlugin{Labels: l.CommonLabels, FieldSpecs: specs.CommonLabels})
	}
	if len(l.CommonAnnotations) > 0 {
		addForAll("commonAnnotations", "AnnotationsTransformer",
			&builtins.AnnotationsTransformerPlugin{Annotations: l.CommonAnnotations, FieldSpecs: specs.CommonAnnotations})
	}
	addPatches("patchesJson6902", jsonPatchKind, l.PatchesJson6902)
	for _, replica := range l.Replicas {
		add("replicas", replicaKind, func() error { return all.setReplicas(replica, specs.Replicas) })
	}
	for _, image := range l.Images {
		add("images", imageKind, func() error { return all.setImage(image, specs.Images) })
	}
	for i, entry := range l.Replacements {
		field := fmt.Sprintf("replacements[%d]", i)
		list = append(list, transformation{field, replacementKind, func() error { return l.replace(all, entry) }, i < len(l.Replacements)-1})
	}
	return list
}

func (a *accumulator) addLabels(label types.Label) error {
	fields, err := a.specs.ForLabels(label)
	if err != nil {
		return err
	}
	if len(label.FieldSpecs) > 0 {
		thaw(a)
	}
	return a.applyToAll((&builtins.LabelTransformerPlugin{Labels: label.Pairs, FieldSpecs: fields}).Transform)
}

func (a *accumulator) setReplicas(replica types.Replica, specs types.FsSlice) error {
	transformer := builtins.ReplicaCountTransformerPlugin{Replica: replica, FieldSpecs: specs}
	resources := inOrder(a.mayBe(resid.ResId{Name: replica.Name})...)
	for _, r := range resources {
		a.styles[r].Apply(&r.RNode)
	}
	return a.apply(transformer.Transform, resources)
}

// setNamespace shows the transformer one object at a time, since after each it would search all for a clash.
func (b *builder) setNamespace(all *accumulator, transformer resmap.Transformer) error {
	for r := range slices.Chunk(all.Resources(), 1) {
		if err := all.apply(transformer.Transform, r); err != nil {
			return err
		}
	}
	return b.checkUnique(all)
}
