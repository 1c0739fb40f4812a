// Mirrors sigs.k8s.io/kustomize/api@v0.21.2: internal/target/kusttarget.go

package build

import (
	"errors"
	"fmt"
	"path"

	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"

	"argocd-chain/chain/fault"
	"argocd-chain/chain/object"
	"argocd-chain/chain/text"
	"argocd-chain/plugins/kustomize/internal/fieldspecs"
	"argocd-chain/plugins/kustomize/internal/nodes"
)

// accumulate runs the kustomization on top of what all holds, which is nothing
// unless it is a component.
func (l *layer) accumulate(all *accumulator) error {
	for _, phase := range []func(*accumulator) error{
		l.addResources, l.addStream, l.addSpecs, l.generate, l.addComponents, l.transform, l.validate, l.bindVars,
	} {
		if err := l.ctx.Err(); err != nil {
			return err
		}
		if err := phase(all); err != nil {
			return err
		}
	}
	return nil
}

func (l *layer) addResources(all *accumulator) error {
	known := registry{}
	var added []*resource.Resource
	for i, location := range l.Resources {
		field := fmt.Sprintf("resources[%d]", i)
		resources, err := l.resourcesAt(location, field, all)
		if err != nil {
			return err
		}
		if len(all.members) > 0 { // as for a component
			for _, r := range resources {
				for _, other := range all.withID(r.CurId()) {
					known[identityOf(other)] = other
				}
			}
		}
		if err := l.register(known, resources); err != nil {
			return l.blame(err, "%s", field)
		}
		added = append(added, resources...)
	}
	all.add(added...)
	return nil
}

// resourcesAt reads a file, or builds a base and gives its specs and vars to all.
func (l *layer) resourcesAt(location, field string, all *accumulator) ([]*resource.Resource, error) {
	resources, base, err := l.fileOrBase(location)
	if err != nil || base == nil {
		return resources, l.blame(err, "%s", field)
	}
	if err := base.openAs(types.KustomizationKind); err != nil {
		return nil, err
	}
	built := newAccumulator()
	if err := base.accumulate(built); err != nil {
		return nil, err
	}
	all.vars = append(all.vars, built.vars...)
	all.specs, err = all.specs.Merge(built.specs)
	return built.Resources(), l.blame(err, "%s", field)
}

func (l *layer) fileOrBase(location string) ([]*resource.Resource, *layer, error) {
	_, isRepository := parseRemoteBase(location)
	if !isWebURL(location) {
		name, err := l.locate(location)
		if err != nil {
			return nil, nil, err
		}
		if info, err := l.files.Stat(name); err == nil && !info.IsDir() {
			resources, err := l.readResources(location)
			return resources, nil, err
		}
		base, err := l.enter(location)
		// A post-renderer's kustomization lists the file that Helm's output was saved to.
		if err != nil && l.parent == nil && len(l.step.Stream) > 0 && isManifestName(location) && fault.From(err).Remedy == "" {
			err = fault.From(err).Hint("if it stands for an earlier stage's objects, remove it: they are already resources")
		}
		return nil, base, err
	}
	// Only the server can tell a file's URL from a repository's.
	var baseErr error
	if isRepository && looksLikeGit(location) {
		var base *layer
		if base, baseErr = l.enter(location); baseErr == nil {
			return nil, base, nil
		}
	}
	resources, err := l.readResources(location)
	switch {
	case err == nil && (baseErr == nil || len(resources) > 0):
		return resources, nil, nil
	case baseErr != nil:
		return nil, nil, baseErr
	case !isRepository || isManifestName(l.displayed(location)):
		return nil, nil, err
	}
	base, err := l.enter(location)
	return nil, base, err
}

func isManifestName(name string) bool {
	extension := path.Ext(name)
	return extension == ".yaml" || extension == ".yml" || extension == ".json"
}

func (l *layer) readResources(location string) ([]*resource.Resource, error) {
	data, err := text.Read(l.load, location)
	if err != nil {
		return nil, err
	}
	resources, err := l.parseResources(data)
	if err != nil {
		return nil, fault.Within(err, "%s", l.displayed(location))
	}
	l.noteSecrets(resources)
	if l.origin != nil {
		for _, r := range resources {
			err = errors.Join(err, r.SetOrigin(l.origin.Append(location)))
		}
	}
	return resources, err
}

func (b *builder) parseResources(data []byte) ([]*resource.Resource, error) {
	resources, err := nodes.Read(data, b.quotes)
	if err == nil {
		return resources, b.step.Strict(checkSeparators(resources, data))
	}
	if _, isOurs := errors.AsType[fault.List](err); !isOurs && nodes.CheckAliases(data) == nil {
		// kyaml counts lines from each document's start, and this from the file's.
		if _, located := object.Parse(data); located != nil {
			return nil, located
		}
	}
	return nil, Reword(err)
}

func (l *layer) addSpecs(all *accumulator) (err error) {
	configured, err := l.readSpecs("configurations", l.Configurations, l.loadSettings, fieldspecs.Parse)
	if err != nil {
		return err
	}
	derived, err := l.readSpecs("crds", l.Crds, l.loadYAML, fieldspecs.FromDefinitions)
	if err != nil {
		return err
	}
	if configured, err = l.builtinSpecs().Merge(configured); err != nil {
		return l.blame(err, "configurations")
	}
	if all.specs, err = all.specs.Merge(configured); err != nil {
		return l.blame(err, "configurations")
	}
	all.specs, err = all.specs.Merge(derived)
	return l.blame(err, "crds")
}

func (l *layer) readSpecs(
	field string, locations []string, load func(string) ([]byte, error), parse func([]byte) (*fieldspecs.Tables, error),
) (all *fieldspecs.Tables, _ error) {
	for i, location := range locations {
		var tables *fieldspecs.Tables
		data, err := load(location)
		if err == nil {
			tables, err = parse(data)
		}
		if err == nil {
			all, err = all.Merge(tables)
		}
		if err != nil {
			return nil, l.blame(err, "%s[%d]", field, i)
		}
	}
	return all, nil
}

func (l *layer) addComponents(all *accumulator) error {
	for i, location := range l.Components {
		component, err := l.enter(location)
		if err != nil {
			return l.blame(err, "components[%d]", i)
		}
		if err := component.openAs(types.ComponentKind); err != nil {
			return err
		}
		if err := component.accumulate(all); err != nil {
			return err
		}
	}
	return nil
}
