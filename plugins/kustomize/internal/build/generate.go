// Mirrors sigs.k8s.io/kustomize/api@v0.21.2: internal/target/kusttarget_configplugin.go, resmap/reswrangler.go,
// kv/kv.go

package build

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"sigs.k8s.io/kustomize/api/ifc"
	"sigs.k8s.io/kustomize/api/kv"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"argocd-chain/chain/fault"
	"argocd-chain/chain/text"
)

// generate runs the kustomization's generator fields, and then its `generators`.
func (l *layer) generate(all *accumulator) error {
	absorb := func(field string, i int, kind string, made []*resource.Resource, err error) error {
		if err == nil {
			err = l.absorb(all, made, l.builtinOrigin(kind))
		}
		return l.blame(err, "%s[%d]", field, i)
	}
	for i, args := range l.ConfigMapGenerator {
		args.Options = types.MergeGlobalOptionsIntoLocal(args.Options, l.GeneratorOptions)
		made, err := l.makeConfigMap(args)
		if err := absorb("configMapGenerator", i, "ConfigMapGenerator", made, err); err != nil {
			return err
		}
	}
	for i, args := range l.SecretGenerator {
		args.Options = types.MergeGlobalOptionsIntoLocal(args.Options, l.GeneratorOptions)
		made, err := l.makeSecret(args)
		if err := absorb("secretGenerator", i, "SecretGenerator", made, err); err != nil {
			return err
		}
	}
	for i, chart := range l.HelmCharts {
		made, err := l.inflate(l.withInheritedNamespace(chart), l.HelmGlobals)
		if err := absorb("helmCharts", i, "HelmChartInflationGenerator", made, err); err != nil {
			return err
		}
	}
	return l.eachPlugin("generators", l.Generators, func(p plugin) error {
		made, err := p.generate()
		if err != nil {
			return err
		}
		origin, err := resource.OriginFromCustomPlugin(p.config)
		if err != nil {
			return err
		}
		return l.absorb(all, made, origin)
	})
}

// absorb adds generated objects, or merges them into those of the same name.
func (b *builder) absorb(all *accumulator, made []*resource.Resource, origin *resource.Origin) error {
	b.noteSecrets(made)
	if err := b.register(registry{}, made); err != nil {
		return err
	}
	if err := asResMap(made).AddOriginAnnotation(origin); err != nil {
		return err
	}
	for _, r := range made {
		find, combines := all.withID, r.Behavior() == types.BehaviorMerge || r.Behavior() == types.BehaviorReplace
		if combines {
			find = func(id resid.ResId) []*resource.Resource { return b.namedTargets(all, id) }
		}
		switch existing := find(r.CurId()); {
		case len(existing) == 0 && !combines:
			all.add(r)
		case len(existing) == 0:
			return fault.New("there is no %s to %s", describe(r), r.Behavior()).Hint("the name and the namespace must both match")
		case len(existing) > 1:
			return fault.New("%d objects are or were named %s", len(existing), describe(r))
		case !combines:
			return fault.New("%s exists already", describe(r)).Hint("set `behavior` to merge or replace")
		default:
			if err := b.combine(existing[0], r); err != nil {
				return err
			}
			all.changed(existing[0])
		}
	}
	return nil
}

// combine merges a generated object into an existing one, or replaces it, as its behavior says.
func (b *builder) combine(existing, generated *resource.Resource) error {
	b.styles[existing].Apply(&existing.RNode)
	// It takes these from the existing object in any case, and kustomize then finds that one by them.
	if err := errors.Join(generated.SetName(existing.GetName()), generated.SetNamespace(existing.GetNamespace())); err != nil {
		return err
	}
	if err := b.dropStringData(existing, generated); err != nil {
		return err
	}
	if err := b.factory().FromResource(existing).AbsorbAll(b.factory().FromResource(generated)); err != nil {
		return err
	}
	*existing = *generated
	return nil
}

func (l *layer) makeConfigMap(args types.ConfigMapArgs) ([]*resource.Resource, error) {
	made, err := l.library.GetResourceFactory().MakeConfigMap(pairLoader{l}, &args)
	return []*resource.Resource{made}, err
}

func (l *layer) makeSecret(args types.SecretArgs) ([]*resource.Resource, error) {
	made, err := l.library.GetResourceFactory().MakeSecret(pairLoader{l}, &args)
	return []*resource.Resource{made}, err
}

// pairLoader reads a generator's keys and values. An env file is text, but a
// file that becomes a value keeps every byte.
type pairLoader struct{ *layer }

func (l pairLoader) Validator() ifc.Validator { return l.library.GetFieldValidator() }

func (l pairLoader) Load(sources types.KvPairSources) ([]types.Pair, error) {
	for i, literal := range sources.LiteralSources {
		if strings.Index(literal, "=") < 1 {
			return nil, fault.New("literals[%d] is not of the form key=value", i)
		}
	}
	pairs, err := kv.NewLoader(libraryLoader{l.layer, l.loadEnv}, l.Validator()).Load(types.KvPairSources{EnvSources: sources.EnvSources})
	if err != nil {
		return nil, err
	}
	sources.EnvSources = nil
	more, err := kv.NewLoader(libraryLoader{l.layer, l.load}, l.Validator()).Load(sources)
	return append(pairs, more...), err
}

func (l pairLoader) loadEnv(location string) ([]byte, error) {
	data, err := text.Read(l.load, location)
	if err != nil {
		return nil, err
	}
	number := 0
	for line := range bytes.Lines(data) {
		number++
		place := fmt.Sprintf("%s: line %d", l.displayed(location), number)
		if !utf8.Valid(line) {
			return nil, fault.New("%s is not UTF-8", place).Hint("save the file as UTF-8")
		}
		// kustomize would drop this line and all after it, and say nothing.
		if len(bytes.TrimSuffix(line, []byte("\n"))) >= bufio.MaxScanTokenSize {
			return data, l.step.Strict(fault.New("%s is longer than 64 KiB", place).Hint("give so large a value under `files`"))
		}
	}
	return data, nil
}
