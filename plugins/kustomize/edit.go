// Mirrors github.com/argoproj/argo-cd/v3@v3.2.12: util/kustomize/kustomize.go
// Mirrors sigs.k8s.io/kustomize/kustomize/v5@v5.8.2: commands/edit/set/setimage.go, commands/edit/set/setreplicas.go,
// commands/edit/add/addmetadata.go, commands/edit/add/addcomponent.go

package kustomize

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/api/pkg/util"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"argocd-chain/chain"
	"argocd-chain/chain/fault"
	"argocd-chain/plugins/kustomize/internal/build"
)

// edit does to the kustomization in dir what Argo CD does with `kustomize edit`.
func (c *Config) edit(k *types.Kustomization, step *chain.Step, dir string) error {
	k.NamePrefix = cmp.Or(c.NamePrefix, k.NamePrefix)
	k.NameSuffix = cmp.Or(c.NameSuffix, k.NameSuffix)
	k.Namespace = cmp.Or(c.Namespace, k.Namespace)
	images, _ := c.images() // Check has passed both
	replicas, _ := c.replicas()
	k.Images = setImages(k.Images, images)
	k.Replicas = replaceByName(k.Replicas, replicas, func(r types.Replica) string { return r.Name })
	return slices.Concat(
		fault.All(c.addLabels(k)),
		fault.All(addPairs(&k.CommonAnnotations, c.CommonAnnotations, c.ForceCommonAnnotations, "commonAnnotations", "forceCommonAnnotations")),
		fault.All(c.addPatches(k, step, dir)),
		fault.All(c.addComponents(k, step, dir)),
	).Err()
}

func (c *Config) images() (images []types.Image, _ error) {
	var problems fault.List
	for i, written := range c.Images {
		var image types.Image
		if name, replacement, renames := strings.Cut(written, "="); renames && name != "" {
			image.Name = name
			image.NewName, image.NewTag, image.Digest = util.SplitImageName(replacement)
		} else {
			image.Name, image.NewTag, image.Digest = util.SplitImageName(strings.TrimPrefix(written, "="))
		}
		if image.Name == written {
			problems = append(problems, fault.New("image %q says nothing to change", written).At("images[%d]", i).
				Hint("write name:tag, name@digest or name=other:tag"))
		}
		images = append(images, image)
	}
	return images, problems.Err()
}

func (c *Config) replicas() (replicas []types.Replica, _ error) {
	var problems fault.List
	for i, replica := range c.Replicas {
		count, err := strconv.ParseInt(replica.Count, 10, 32)
		if err != nil {
			problems = append(problems, fault.New("count %q is not a whole number", replica.Count).At("replicas[%d].count", i))
		}
		replicas = append(replicas, types.Replica{Name: replica.Name, Count: count})
	}
	return replicas, problems.Err()
}

// setImages lets a * keep that part of the kustomization's own entry.
func setImages(own, given []types.Image) []types.Image {
	for i := range given {
		var old types.Image
		if at := slices.IndexFunc(own, func(image types.Image) bool { return image.Name == given[i].Name }); at >= 0 {
			old = own[at]
		}
		for part, kept := range map[*string]string{&given[i].NewName: old.NewName, &given[i].NewTag: old.NewTag, &given[i].Digest: old.Digest} {
			if *part == "*" {
				*part = kept
			}
		}
	}
	return replaceByName(own, given, func(image types.Image) string { return image.Name })
}

// replaceByName leaves one entry a name, in order of name, if anything is given.
func replaceByName[T any](own, given []T, name func(T) string) []T {
	if len(given) == 0 {
		return own
	}
	slices.Reverse(given) // the last one given wins, and then the first of the kustomization
	all := slices.Concat(given, own)
	slices.SortStableFunc(all, func(a, b T) int { return cmp.Compare(name(a), name(b)) })
	return slices.CompactFunc(all, func(a, b T) bool { return name(a) == name(b) })
}

func (c *Config) addLabels(k *types.Kustomization) error {
	into := &k.CommonLabels //nolint:staticcheck // deprecated, and what `kustomize edit` writes
	if c.LabelWithoutSelector && len(c.CommonLabels) > 0 {
		at := slices.IndexFunc(k.Labels, func(label types.Label) bool {
			return !label.IncludeSelectors && label.IncludeTemplates == c.LabelIncludeTemplates
		})
		if at < 0 {
			at, k.Labels = len(k.Labels), append(k.Labels, types.Label{IncludeTemplates: c.LabelIncludeTemplates})
		}
		into = &k.Labels[at].Pairs
	}
	return addPairs(into, c.CommonLabels, c.ForceCommonLabels, "commonLabels", "forceCommonLabels")
}

func addPairs(into *map[string]string, pairs map[string]string, force bool, field, forceField string) error {
	var problems fault.List
	for _, key := range slices.Sorted(maps.Keys(pairs)) {
		if _, taken := (*into)[key]; taken && !force {
			problems = append(problems, fault.New("%s: the kustomization sets %q already", field, key).At("%s", field).
				Hint("set %s to replace it", forceField))
		}
		value := pairs[key]
		// `kustomize edit` takes these quotes for its own syntax.
		if len(value) >= 2 && strings.HasPrefix(value, `"`) && strings.HasSuffix(value, `"`) {
			value = value[1 : len(value)-1]
		}
		if *into == nil {
			*into = map[string]string{}
		}
		(*into)[key] = value
	}
	return problems.Err()
}

func (c *Config) addPatches(k *types.Kustomization, step *chain.Step, dir string) error {
	for i, given := range c.Patches {
		patch := types.Patch{Path: given.Path, Patch: string(given.Patch), Options: (*types.PatchArgs)(given.Options)}
		if given.Path != "" && !build.IsRemote(given.Path) {
			name, err := existing(step, "patch", given.Path)
			if err != nil {
				return fault.From(err).At("patches[%d].path", i)
			}
			patch.Path = relative(dir, name)
		}
		if t := given.Target; t != nil {
			patch.Target = &types.Selector{
				ResId:         resid.ResId{Gvk: resid.Gvk{Group: t.Group, Version: t.Version, Kind: t.Kind}, Name: t.Name, Namespace: t.Namespace},
				LabelSelector: t.LabelSelector, AnnotationSelector: t.AnnotationSelector,
			}
		}
		k.Patches = append(k.Patches, patch)
	}
	return nil
}

func (c *Config) addComponents(k *types.Kustomization, step *chain.Step, dir string) error {
	for i, written := range c.Components {
		locations, err := c.findComponents(step, dir, written)
		if err != nil {
			return fault.From(err).At("components[%d]", i)
		}
		for _, location := range locations {
			if !slices.ContainsFunc(k.Components, func(own string) bool { return path.Clean(own) == path.Clean(location) }) {
				k.Components = append(k.Components, location)
			}
		}
	}
	return nil
}

// findComponents returns what one entry of components stands for, as the kustomization in dir would name it.
func (c *Config) findComponents(step *chain.Step, dir, written string) (locations []string, _ error) {
	name, err := step.Path(written)
	if err != nil {
		return nil, err
	}
	switch _, err := step.Files.Stat(name); {
	case err == nil:
		if c.IgnoreMissingComponents && !step.Grants.ArgoCD.Before(3, 6) {
			if file, err := build.FindKustomization(step.Files, name); file == "" {
				return nil, err
			}
		}
		return []string{relative(dir, name)}, nil
	case !errors.Is(err, fs.ErrNotExist):
		return nil, step.Unreadable("component", written, err)
	case c.IgnoreMissingComponents:
		return nil, nil
	case build.IsRemote(written):
		return []string{written}, nil
	}
	names, _ := fs.Glob(step.Files, name) // a malformed glob is a missing path
	if len(names) == 0 {
		return nil, step.Missing("component", written)
	}
	for _, name := range names {
		locations = append(locations, relative(dir, name))
	}
	return locations, nil
}

func existing(step *chain.Step, what, written string) (string, error) {
	name, err := step.Path(written)
	if err != nil {
		return "", err
	}
	if _, err := step.Files.Stat(name); err != nil {
		return "", step.Unreadable(what, written, err)
	}
	return name, nil
}

// relative returns the way from dir to name, which are both from the root.
func relative(dir, name string) string {
	way, _ := filepath.Rel(dir, name) // neither climbs, so there is a way
	if build.IsRemote(way) {
		return "./" + way
	}
	return way
}
