// Package kustomize is the stage that builds a kustomization, with the stream as
// additional resources.
package kustomize

import (
	"cmp"
	"context"
	"path"
	"reflect"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"argocd-chain/chain"
	"argocd-chain/chain/argocd"
	"argocd-chain/chain/config"
	"argocd-chain/chain/fault"
	"argocd-chain/chain/object"
	"argocd-chain/plugins/internal/helmchart"
	"argocd-chain/plugins/kustomize/internal/build"
)

// Kind is the kustomize stage.
var Kind = chain.Kind{
	Name:    "kustomize",
	Summary: "Builds a kustomization with the stream as additional resources, or applies its own fields to the stream.",
	New:     func() chain.Stage { return &Config{} },
	Inference: chain.Inference{
		Files:      argocd.KustomizationNames,
		NearMisses: []string{"kustomization.yaml", "kustomization.yml", "kustomization"},
	},
}

// Config is the stage's fields: path, and those of Argo CD's spec.source.kustomize.
type Config struct {
	Path    string `json:"path" doc:"The folder of the kustomization. The default is the chain's folder, which need not have one."`
	Version string `json:"version" doc:"An additional kustomize version from the policy, in place of the built-in one."`

	NamePrefix string    `json:"namePrefix" doc:"Replaces the kustomization's namePrefix."`
	NameSuffix string    `json:"nameSuffix" doc:"Replaces the kustomization's nameSuffix."`
	Namespace  string    `json:"namespace" doc:"Replaces the kustomization's namespace."`
	Images     []string  `json:"images" doc:"Images as name:tag, name@digest or name=other:tag. Each replaces the kustomization's entry of that name."`
	Replicas   []Replica `json:"replicas" doc:"Replica counts. Each replaces the kustomization's entry of that name."`

	CommonLabels          map[string]string `json:"commonLabels" doc:"Labels for every object, template and selector."`
	ForceCommonLabels     bool              `json:"forceCommonLabels" doc:"Lets commonLabels replace a label that the kustomization sets too."`
	LabelWithoutSelector  bool              `json:"labelWithoutSelector" doc:"Keeps commonLabels out of selectors and templates."`
	LabelIncludeTemplates bool              `json:"labelIncludeTemplates" doc:"With labelWithoutSelector, still puts commonLabels in templates."`

	CommonAnnotations         map[string]string `json:"commonAnnotations" doc:"Annotations for every object and template."`
	ForceCommonAnnotations    bool              `json:"forceCommonAnnotations" doc:"Lets commonAnnotations replace an annotation that the kustomization sets too."`
	CommonAnnotationsEnvsubst bool              `json:"commonAnnotationsEnvsubst" doc:"Has no effect: variables are substituted in every string of a stage."`

	Patches                 []Patch  `json:"patches" doc:"Patches to apply after the kustomization's own."`
	Components              []string `json:"components" doc:"Folders, globs or URLs of components to apply after the kustomization's own."`
	IgnoreMissingComponents bool     `json:"ignoreMissingComponents" doc:"Skips each of components that is not a path in the repository, and from Argo CD 3.6 one with no kustomization."`

	KubeVersion string   `json:"kubeVersion" doc:"The Kubernetes version for helmCharts. The default is the cluster's."`
	APIVersions []string `json:"apiVersions" doc:"The API versions for helmCharts. The default is the cluster's."`
}

// Replica sets the replicas of one workload.
type Replica struct {
	Name  string `json:"name" required:"true" doc:"The workload's name."`
	Count string `json:"count" required:"true" doc:"The number of replicas."`
}

// Patch is a strategic merge patch or a JSON patch.
type Patch struct {
	Path    string          `json:"path" doc:"The file that holds the patch."`
	Patch   config.YAMLText `json:"patch" doc:"The patch itself, in place of path."`
	Target  *Target         `json:"target" doc:"The objects to patch. A strategic merge patch without it is for the object that it names."`
	Options *PatchOptions   `json:"options" doc:"What else a strategic merge patch may change."`
}

// Target selects objects. Every field that is given must match.
type Target struct {
	Group              string `json:"group" doc:"A regular expression for the API group."`
	Version            string `json:"version" doc:"A regular expression for the API version."`
	Kind               string `json:"kind" doc:"A regular expression for the kind."`
	Name               string `json:"name" doc:"A regular expression for the name."`
	Namespace          string `json:"namespace" doc:"A regular expression for the namespace."`
	LabelSelector      string `json:"labelSelector" doc:"A Kubernetes selector on the labels."`
	AnnotationSelector string `json:"annotationSelector" doc:"A Kubernetes selector on the annotations."`
}

// PatchOptions are those of an entry of a kustomization's patches.
type PatchOptions struct {
	AllowNameChange bool `json:"allowNameChange" doc:"Lets the patch set the name."`
	AllowKindChange bool `json:"allowKindChange" doc:"Lets the patch set the kind."`
}

// builtinVersions are those that a stage may name with no program behind them.
var builtinVersions = []string{"v5.8.3", "v5.8.1"}

// Check implements chain.Stage.
func (c *Config) Check(checker *chain.Checker) chain.Role {
	known := slices.Concat(builtinVersions, checker.Grants.Versions["kustomize"])
	if c.Version != "" && !slices.Contains(known, c.Version) && !checker.IsNative {
		checker.Report(fault.New("unknown kustomize version %q", c.Version).At("version").
			Hint("known: %s; the policy's versions.kustomize adds others", strings.Join(known, ", ")))
	}
	if _, err := helmchart.PlainKubeVersion(c.KubeVersion); err != nil {
		checker.Report(fault.From(err).At("kubeVersion"))
	}
	if c.LabelIncludeTemplates && !c.LabelWithoutSelector && len(c.CommonLabels) > 0 {
		checker.Report(fault.New("labelIncludeTemplates needs labelWithoutSelector").At("labelIncludeTemplates").
			Hint("without either, labels reach templates and selectors"))
	}
	for i, patch := range c.Patches {
		if (patch.Path == "") == (strings.TrimSpace(string(patch.Patch)) == "") {
			checker.Report(fault.New("a patch needs either patch or path").At("patches[%d]", i))
		}
	}
	_, err := c.images()
	checker.Report(err)
	_, err = c.replicas()
	checker.Report(err)
	return chain.Transformer
}

// Run implements chain.Stage.
func (c *Config) Run(ctx context.Context, step *chain.Step) ([]object.Object, error) {
	dir, file, err := c.locate(step)
	if err != nil {
		return nil, fault.From(err).At("path")
	}
	if file != "" && !c.overrides() {
		step.NoteApplied(path.Join(dir, file))
	}
	edits, err := editsByArgoCD(step, path.Join(dir, file))
	if err != nil {
		return nil, err
	}
	request := build.Request{
		Dir:         dir,
		File:        file,
		Version:     step.Grants.ArgoCD.Kustomize(),
		Edit:        func(k *types.Kustomization) error { return cmp.Or(edits.edit(k, step, dir), c.edit(k, step, dir)) },
		APIVersions: c.APIVersions,
	}
	if len(c.APIVersions) == 0 {
		request.APIVersions = step.App.APIVersions
	}
	if request.KubeVersion, err = helmchart.PlainKubeVersion(cmp.Or(c.KubeVersion, step.App.KubeVersion)); err != nil {
		return nil, err
	}
	if slices.Contains(step.Grants.Versions["kustomize"], c.Version) {
		if err := build.Inspect(ctx, step, request); err != nil {
			return nil, err
		}
		return runBinary(ctx, step, c.Version, request)
	}
	if slices.Contains(builtinVersions, c.Version) {
		request.Version = c.Version
	} else if c.Version != "" {
		step.Warn(fault.New("the built-in kustomize %s stands in for the version %q", request.Version, c.Version).
			Hint("to use that one, list it under the policy's versions.kustomize"))
	}
	return build.Run(ctx, step, request)
}

// editsByArgoCD returns the Application's own kustomize fields, in a local render by the direct way.
func editsByArgoCD(step *chain.Step, kustomization string) (*Config, error) {
	edits := &Config{}
	fields := step.EditsOf(kustomization)
	if fields == nil {
		return edits, nil
	}
	err := config.Decode(object.Node(fields), edits, config.Options{})
	if err == nil {
		_, badImages := edits.images()
		_, badReplicas := edits.replicas()
		err = cmp.Or(badImages, badReplicas)
	}
	return edits, fault.Within(err, "the Application's kustomize fields")
}

// overrides reports whether the stage has fields that can replace the kustomization's own.
func (c *Config) overrides() bool {
	return c.NamePrefix != "" || c.NameSuffix != "" || c.Namespace != "" || len(c.Images) > 0 || len(c.Replicas) > 0 ||
		c.ForceCommonLabels || c.ForceCommonAnnotations
}

// locate finds the kustomization's folder, and its file if it has one.
func (c *Config) locate(step *chain.Step) (dir, file string, err error) {
	written := cmp.Or(c.Path, ".")
	if dir, err = step.Path(written); err != nil {
		return "", "", err
	}
	if dir, err = step.Files.Resolve(dir); err != nil {
		return "", "", step.Unreadable("folder", written, err)
	}
	if file, err = build.FindKustomization(step.Files, dir); err != nil || file != "" {
		return dir, file, err
	}
	entries, err := step.Files.ReadDir(dir)
	if err != nil {
		return "", "", step.Unreadable("path", written, err).Hint("name the folder that holds the kustomization")
	}
	// Leaving out an overlay because of its spelling would deploy the wrong objects.
	for _, entry := range entries {
		if isNearMiss(entry.Name()) && !entry.IsDir() {
			return "", "", fault.New("kustomize does not read %s", path.Join(written, entry.Name())).Hint("rename it to kustomization.yaml")
		}
	}
	switch {
	case c.Path != "":
		return "", "", fault.New("folder %q has no kustomization.yaml", written).Hint("without path, the stage's own fields are the overlay")
	case len(step.Stream) == 0 && reflect.ValueOf(*c).IsZero():
		return "", "", fault.New("there is no kustomization.yaml, and no earlier stage gave objects").Hint("name its folder with path")
	}
	return dir, "", nil
}

func isNearMiss(name string) bool {
	stem, extension, _ := strings.Cut(strings.ToLower(name), ".")
	return (stem == "kustomization" || stem == "kustomisation" || stem == "kustomize") &&
		slices.Contains([]string{"yaml", "yml", "json"}, extension) || stem == "kustomization" && extension == ""
}
