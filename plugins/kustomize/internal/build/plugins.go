// Mirrors sigs.k8s.io/kustomize/api@v0.21.2: internal/plugins/builtinhelpers/builtins.go,
// internal/target/kusttarget.go

package build

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/builtins" //nolint:staticcheck // the only public door to kustomize's transformers
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	k8syaml "sigs.k8s.io/yaml"

	"argocd-chain/chain/fault"
	"argocd-chain/plugins/kustomize/internal/nodes"
)

// plugin is an object under `generators`, `transformers` or `validators`.
type plugin struct {
	*layer
	config *resource.Resource
	// field is the entry that it came from, for warnings.
	field string
}

// builtinTransformers are those that run on every object, as the library has them. None reaches
// a file but through the loader that it is given.
var builtinTransformers = map[string]func() resmap.TransformerPlugin{
	"AnnotationsTransformer": builtins.NewAnnotationsTransformerPlugin,
	"HashTransformer":        builtins.NewHashTransformerPlugin,
	"LabelTransformer":       builtins.NewLabelTransformerPlugin,
	"PrefixTransformer":      builtins.NewPrefixTransformerPlugin,
	"SuffixTransformer":      builtins.NewSuffixTransformerPlugin,
	"ValueAddTransformer":    builtins.NewValueAddTransformerPlugin,
}

// eachPlugin visits the plugins of a field. An entry is a file, a folder to
// build, or the YAML itself; kustomize runs the last sort first.
func (l *layer) eachPlugin(name string, entries []string, visit func(plugin) error) error {
	var inline, others []plugin
	for i, entry := range entries {
		field := fmt.Sprintf("%s[%d]", name, i)
		list := &inline
		configs, err := l.parseResources([]byte(entry))
		switch {
		case err != nil && strings.ContainsAny(entry, "\n{"):
			return l.blame(err, "%s", field)
		case err != nil:
			list = &others
			if configs, err = l.resourcesAt(entry, field, newAccumulator()); err != nil {
				return err
			}
		case l.origin != nil:
			for _, config := range configs {
				if err := config.SetOrigin(l.origin.Append(path.Base(l.file))); err != nil {
					return l.blame(err, "%s", field)
				}
			}
		}
		for _, config := range configs {
			*list = append(*list, plugin{l, config, field})
		}
	}
	for _, p := range append(inline, others...) {
		if err := l.ctx.Err(); err != nil {
			return err
		}
		if err := visit(p); err != nil {
			return l.blame(err, "%s: %s", p.field, describe(p.config))
		}
	}
	return nil
}

func (p plugin) isBuiltin() bool { return p.config.GetApiVersion() == konfig.BuiltinPluginApiVersion }

// decode fills a built-in plugin's settings.
func (p plugin) decode(into any) error {
	text, err := p.config.AsYAML()
	if err != nil {
		return err
	}
	return k8syaml.Unmarshal(text, into)
}

func (p plugin) generate() ([]*resource.Resource, error) {
	if !p.isBuiltin() {
		return p.generateByProgram()
	}
	switch kind := p.config.GetKind(); kind {
	case "ConfigMapGenerator", "SecretGenerator":
		var args types.SecretArgs
		if err := p.decode(&args); err != nil {
			return nil, err
		}
		args.Name, args.Namespace = cmp.Or(args.Name, p.config.GetName()), cmp.Or(args.Namespace, p.config.GetNamespace())
		if kind == "SecretGenerator" {
			return p.makeSecret(args)
		}
		return p.makeConfigMap(types.ConfigMapArgs{GeneratorArgs: args.GeneratorArgs})
	case "HelmChartInflationGenerator":
		var args struct {
			types.HelmGlobals
			types.HelmChart
		}
		if err := p.decode(&args); err != nil {
			return nil, err
		}
		return p.inflate(args.HelmChart, &args.HelmGlobals)
	case "IAMPolicyGenerator":
		var generator builtins.IAMPolicyGeneratorPlugin
		if err := p.decode(&generator); err != nil {
			return nil, err
		}
		made, err := generator.Generate()
		if err != nil {
			return nil, err
		}
		return made.Resources(), nil
	}
	return nil, fault.New("kustomize has no such generator").
		Suggest(p.config.GetKind(), []string{"ConfigMapGenerator", "HelmChartInflationGenerator", "IAMPolicyGenerator", "SecretGenerator"})
}

func (p plugin) transform(all *accumulator) error {
	if !p.isBuiltin() {
		return p.transformByProgram(all)
	}
	kind := p.config.GetKind()
	if create, known := builtinTransformers[kind]; known {
		return p.configureAndApply(create(), all)
	}
	switch kind {
	case "PrefixSuffixTransformer":
		if err := p.configureAndApply(builtins.NewPrefixTransformerPlugin(), all); err != nil {
			return err
		}
		return p.configureAndApply(builtins.NewSuffixTransformerPlugin(), all)
	case "NamespaceTransformer":
		transformer := builtins.NewNamespaceTransformerPlugin()
		if err := p.configure(transformer, all); err != nil {
			return err
		}
		return p.setNamespace(all, transformer)
	case imageKind, replicaKind, replacementKind:
		var args struct {
			ImageTag     types.Image              `json:"imageTag"`
			Replica      types.Replica            `json:"replica"`
			Replacements []types.ReplacementField `json:"replacements"`
			FieldSpecs   types.FsSlice            `json:"fieldSpecs"`
		}
		if err := p.decode(&args); err != nil {
			return err
		}
		thaw(all)
		switch kind {
		case imageKind:
			return all.setImage(args.ImageTag, args.FieldSpecs)
		case replicaKind:
			return all.setReplicas(args.Replica, args.FieldSpecs)
		}
		for i, entry := range args.Replacements {
			if err := p.replace(all, entry); err != nil {
				return fault.Within(Reword(err), "replacements[%d]", i)
			}
		}
		return nil
	case patchKind, jsonPatchKind:
		var args struct {
			types.Patch
			Operations string `json:"jsonOp"`
		}
		if err := p.decode(&args); err != nil {
			return err
		}
		args.Patch.Patch = cmp.Or(args.Patch.Patch, args.Operations)
		return p.applyPatch(all, args.Patch, kind, p.field)
	case "PatchStrategicMergeTransformer":
		var args builtins.PatchStrategicMergeTransformerPlugin
		if err := p.decode(&args); err != nil {
			return err
		}
		if args.Patches != "" {
			args.Paths = append(args.Paths, types.PatchStrategicMerge(args.Patches))
		}
		return p.applyMergePatches(all, args.Paths)
	}
	return fault.New("kustomize has no such transformer").Suggest(kind, append(slices.Sorted(maps.Keys(builtinTransformers)),
		imageKind, "NamespaceTransformer", patchKind, jsonPatchKind, "PatchStrategicMergeTransformer", "PrefixSuffixTransformer",
		replacementKind, replicaKind))
}

func (l *layer) helpers() *resmap.PluginHelpers {
	return resmap.NewPluginHelpers(libraryLoader{l, l.loadYAML}, l.library.GetFieldValidator(), l.factory(), types.DisabledPluginConfig())
}

// configure readies a transformer, and the objects for it: its settings may name any field.
func (p plugin) configure(transformer resmap.Configurable, all *accumulator) error {
	text, err := p.config.AsYAML()
	if err != nil {
		return err
	}
	thaw(all)
	return transformer.Config(p.helpers(), text)
}

func (p plugin) configureAndApply(transformer resmap.TransformerPlugin, all *accumulator) error {
	if err := p.configure(transformer, all); err != nil {
		return err
	}
	return all.applyToAll(transformer.Transform)
}

// validate runs `validators`: transformers that may only add the validated-by label.
func (l *layer) validate(all *accumulator) error {
	return l.eachPlugin("validators", l.Validators, func(p plugin) error {
		thaw(all)
		before, err := snapshot(all)
		if err != nil {
			return err
		}
		if err := p.transform(all); err != nil {
			return err
		}
		after, err := snapshot(all)
		if err == nil && !slices.EqualFunc(before, after, bytes.Equal) {
			return fault.New("a validator must not change the objects").Hint("list it under `transformers`")
		}
		return err
	})
}

// snapshot encodes the objects without what a validator may change.
func snapshot(all *accumulator) (encoded [][]byte, _ error) {
	for _, r := range all.Resources() {
		r = r.DeepCopy()
		dropNotes(r, isNote)
		labels := nodes.Field(metadataOf(r), "labels")
		nodes.Take(labels, func(key string) bool { return key == konfig.ValidatedByLabelKey })
		if labels != nil && labels.Kind == yaml.MappingNode && len(labels.Content) == 0 {
			nodes.Take(metadataOf(r), func(key string) bool { return key == "labels" })
		}
		data, err := nodes.Exact(r)
		if err != nil {
			return nil, err
		}
		encoded = append(encoded, data)
	}
	return encoded, nil
}
