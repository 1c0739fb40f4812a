// Mirrors helm.sh/helm/v4@v4.3.3: pkg/action/action.go, pkg/action/install.go
// Mirrors github.com/argoproj/argo-cd/v3@v3.2.12: reposerver/repository/repository.go

package helmchart

import (
	"cmp"
	"context"
	"slices"
	"strings"

	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	kubeversion "k8s.io/apimachinery/pkg/util/version"

	"argocd-chain/chain"
	"argocd-chain/chain/fault"
	"argocd-chain/chain/host"
	"argocd-chain/chain/object"
)

// Options are the flags of `helm template`.
type Options struct {
	// Helm is "v4", "v3" or an additional version of the policy; empty for the policy's default.
	Helm string
	// Release is taken literally, never as a template.
	Release string
	// Namespace is "default" when empty, and KubeVersion that of Helm's own client.
	Namespace, KubeVersion string
	// APIVersions are added to those that Helm knows.
	APIVersions []string

	// Values come weakest first, and Parameters win over them.
	Values     []Values
	Parameters []Parameter

	SkipCRDs, SkipHooks, SkipTests, SkipSchemaValidation bool
	// Lookup lets templates read the destination cluster. Only a built-in Helm heeds it.
	Lookup bool
}

// CheckVersion reports a value of Options.Helm that names no Helm.
func CheckVersion(grants host.Grants, version string) error {
	known := append([]string{helm4.name, helm3.name}, grants.Versions["helm"]...)
	if version == "" || slices.Contains(known, version) {
		return nil
	}
	return fault.New("unknown Helm version %q", version).Hint("known: %s; the policy's versions.helm adds others", strings.Join(known, ", "))
}

// CheckRelease reports a release name that Helm refuses.
func CheckRelease(name string) error {
	if chartutil.ValidateReleaseName(name) == nil {
		return nil
	}
	return fault.New("%.80q is not a valid release name", name).
		Hint("set releaseName to at most 53 lower-case letters, digits, '-' and '.'")
}

// PlainKubeVersion cuts a version such as "v1.28.15-eks-1" or "1.28+" to its
// numbers, as Argo CD does, so that no chart takes it for a pre-release.
func PlainKubeVersion(version string) (string, error) {
	if version == "" {
		return "", nil
	}
	parsed, err := kubeversion.ParseGeneric(version)
	if err != nil {
		return "", fault.New("%.80q is not a Kubernetes version", version).Hint("write it as in 1.33.0")
	}
	return parsed.String(), nil
}

// Render returns the chart's objects in Helm's order: CRDs, the rest by kind, and then hooks.
func (c *Chart) Render(ctx context.Context, step *chain.Step, options Options) ([]object.Object, error) {
	printed, err := c.render(ctx, step, options)
	if err != nil {
		return nil, err
	}
	return printed.objects(step)
}

// Text returns what `helm template` prints, for a reader whose YAML is not Argo CD's.
func (c *Chart) Text(ctx context.Context, step *chain.Step, options Options) ([]byte, error) {
	printed, err := c.render(ctx, step, options)
	if err != nil {
		return nil, err
	}
	return printed.text(), nil
}

// helmOutput is the output of a linked Helm or of an additional version.
type helmOutput interface {
	objects(step *chain.Step) ([]object.Object, error)
	text() []byte
}

func (c *Chart) render(ctx context.Context, step *chain.Step, options Options) (helmOutput, error) {
	options, err := options.settled(step.Grants)
	if err != nil {
		return nil, err
	}
	if options.Values, err = readable(step, options.Values); err != nil {
		return nil, err
	}
	if err := rejectEncryptedDefaults(step, c.root); err != nil {
		return nil, err
	}
	luck := &chance{volatile: step.Volatile, isRecording: c.files.IsObserved()}
	if options.Lookup {
		luck.cluster = newLiveObjects(ctx, step)
	}
	printed, err := c.renderOnce(ctx, step, options, luck)
	if err == nil && c.files.IsObserved() {
		c.noteUse(ctx, step, options, luck, printed)
	}
	return printed, err
}

func (c *Chart) renderOnce(ctx context.Context, step *chain.Step, options Options, luck *chance) (helmOutput, error) {
	switch options.Helm {
	case helm4.name:
		return c.renderLinked(ctx, step, helm4, options, luck)
	case helm3.name:
		return c.renderLinked(ctx, step, helm3, options, luck)
	}
	return c.renderWithBinary(ctx, step, options)
}

// settled checks the options and fills in their defaults.
func (o Options) settled(grants host.Grants) (_ Options, err error) {
	o.Helm = cmp.Or(o.Helm, grants.DefaultHelm, helm4.name)
	o.Namespace = cmp.Or(o.Namespace, "default")
	o.APIVersions = strings.FieldsFunc(strings.Join(o.APIVersions, ","), func(r rune) bool { return r == ',' })
	o.KubeVersion, err = PlainKubeVersion(o.KubeVersion)
	return o, cmp.Or(err, CheckVersion(grants, o.Helm), CheckRelease(o.Release))
}

func (c *Chart) renderLinked(
	ctx context.Context, step *chain.Step, helm *major, options Options, luck *chance,
) (_ helmOutput, err error) {
	defer func() {
		// Helm asserts types in Chart.yaml without checking, as in import-values.
		if recover() != nil {
			err = fault.New("Helm cannot process the chart %s", c.root.meta.Name).Hint("check it with `helm lint`")
		}
	}()
	helm = helm.shippedWith(step.Grants.ArgoCD)
	options.KubeVersion = cmp.Or(options.KubeVersion, helm.kubeVersion)
	if wanted := c.root.meta.KubeVersion; wanted != "" && !chartutil.IsCompatibleRange(wanted, options.KubeVersion) {
		return nil, fault.New("the chart %s needs Kubernetes %s, not %s", c.root.meta.Name, wanted, options.KubeVersion).
			Hint("use another version of the chart, or set kubeVersion")
	}
	values, err := helm.mergeValues(options)
	if err != nil {
		return nil, err
	}
	release, err := helm.prepare(c.root, values, options)
	if err != nil {
		return nil, err
	}
	if !options.SkipSchemaValidation {
		if err := helm.validate(newWebSchemas(ctx, step), release.root, release.values, nil); err != nil {
			return nil, err
		}
	}
	outputs, err := execute(ctx, helm, release, luck)
	if err != nil {
		return nil, err
	}
	return collect(step, helm, release, outputs, options)
}
