// Mirrors sigs.k8s.io/kustomize/api@v0.21.2: internal/builtins/HelmChartInflationGenerator.go,
// internal/target/kusttarget_configplugin.go, types/helmchartargs.go

package build

import (
	"cmp"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"
	"sigs.k8s.io/kustomize/kyaml/yaml/merge2"
	k8syaml "sigs.k8s.io/yaml"

	"argocd-chain/chain/fault"
	"argocd-chain/chain/text"
	"argocd-chain/plugins/internal/helmchart"
	"argocd-chain/plugins/kustomize/internal/nodes"
)

// withInheritedNamespace gives a chart with no namespace that of the nearest kustomization with one.
func (l *layer) withInheritedNamespace(spec types.HelmChart) types.HelmChart {
	for user := l; user != nil && !l.overwritesChartNamespaces; user = user.parent {
		spec.Namespace = cmp.Or(spec.Namespace, user.Namespace)
	}
	return spec
}

// inflate renders one entry of `helmCharts`.
func (l *layer) inflate(spec types.HelmChart, globals *types.HelmGlobals) ([]*resource.Resource, error) {
	options, err := l.chartOptions(spec)
	if err != nil {
		return nil, err
	}
	home := types.HelmDefaultHome
	if globals != nil {
		home = cmp.Or(globals.ChartHome, home)
	}
	if spec.Repo != "" && spec.Version != "" {
		home = path.Join(home, spec.Name+"-"+spec.Version)
	}
	location := path.Join(home, spec.Name)
	chart, err := l.loadChart(spec, location)
	if err != nil {
		return nil, err
	}
	if options.Values, err = l.chartValues(spec, chart, location); err != nil {
		return nil, err
	}
	printed, err := chart.Text(l.ctx, l.step, options)
	if err != nil {
		return nil, err
	}
	made, err := l.parseResources(printed)
	if err != nil {
		return nil, fault.Within(err, "the output of chart %q", spec.Name)
	}
	if l.overwritesChartNamespaces {
		return made, nil
	}
	for _, r := range made {
		if err := r.PipeE(kyaml.SetAnnotation(konfig.HelmGeneratedAnnotation, "true")); err != nil {
			return nil, err
		}
	}
	return made, nil
}

func (l *layer) chartOptions(spec types.HelmChart) (helmchart.Options, error) {
	options := helmchart.Options{
		Release:     cmp.Or(spec.ReleaseName, spec.NameTemplate, "release-name"),
		Namespace:   spec.Namespace,
		KubeVersion: cmp.Or(spec.KubeVersion, l.request.KubeVersion),
		APIVersions: spec.ApiVersions,
		SkipCRDs:    !spec.IncludeCRDs,
		SkipHooks:   spec.SkipHooks,
		SkipTests:   spec.SkipTests,
	}
	if len(options.APIVersions) == 0 {
		options.APIVersions = l.request.APIVersions
	}
	switch {
	case spec.Name == "":
		return options, fault.New("a chart needs a name")
	case spec.NameTemplate != "" && spec.ReleaseName != "":
		return options, fault.New("give either releaseName or nameTemplate")
	case strings.Contains(spec.NameTemplate, "{{"):
		return options, fault.New("a nameTemplate is not evaluated, as it could read the environment").Hint("set releaseName")
	case !slices.Contains([]string{"", "merge", "override", "replace"}, spec.ValuesMerge):
		return options, fault.New("valuesMerge must be merge, override or replace")
	}
	return options, helmchart.CheckRelease(options.Release)
}

// loadChart prefers the copy at location, where kustomize would have unpacked a download.
func (l *layer) loadChart(spec types.HelmChart, location string) (*helmchart.Chart, error) {
	name, err := l.locate(location)
	if err != nil {
		return nil, err
	}
	source := helmchart.Source{Path: name}
	if l.files != l.step.Files {
		source.Files = l.files
	}
	switch _, err := l.files.Stat(name); {
	case errors.Is(err, fs.ErrNotExist) && spec.Repo != "":
		source = helmchart.Source{RepoURL: spec.Repo, Name: spec.Name, Version: spec.Version, ByHelm: true}
		if spec.Devel {
			source.Version = cmp.Or(spec.Version, ">0.0.0-0")
		}
	case err != nil:
		return nil, fault.Within(l.fileError(err, location, name), "the chart has no repo")
	}
	return helmchart.Load(l.ctx, l.step, source)
}

// chartValues returns the files that kustomize gives Helm: the main one, with
// valuesInline merged in, and then the additional ones.
func (l *layer) chartValues(spec types.HelmChart, chart *helmchart.Chart, location string) ([]helmchart.Values, error) {
	main := helmchart.Values{Name: cmp.Or(spec.ValuesFile, path.Join(location, "values.yaml"))}
	inChart, isInside := strings.CutPrefix(path.Clean(main.Name), location+"/")
	var found bool
	var err error
	if isInside {
		main.Data, found = chart.File(inChart)
	}
	replaced := len(spec.ValuesInline) > 0 && spec.ValuesMerge == "replace"
	if !found && !replaced && spec.ValuesFile != "" {
		if main.Data, err = l.load(spec.ValuesFile); err != nil {
			return nil, fault.Within(err, "valuesFile")
		}
	}
	main.Name = l.displayed(main.Name)
	if replaced {
		main.Data = nil
	}
	if len(spec.ValuesInline) > 0 {
		if main.Data, err = mergeValues(text.Decode(main.Data), spec); err != nil {
			return nil, fault.Within(Reword(err), "%s", main.Name)
		}
	}
	values := []helmchart.Values{main}
	for _, additional := range spec.AdditionalValuesFiles {
		data, err := l.load(additional)
		if err != nil {
			return nil, fault.Within(err, "additionalValuesFiles")
		}
		values = append(values, helmchart.Values{Name: l.displayed(additional), Data: data})
	}
	return values, nil
}

// mergeValues merges as kustomize does, by the rules of a strategic merge patch.
func mergeValues(file []byte, spec types.HelmChart) ([]byte, error) {
	// Documents also refuses aliases that expand too far.
	if documents, err := nodes.Documents(file); err != nil || len(documents) == 0 {
		inline, inlineErr := k8syaml.Marshal(spec.ValuesInline)
		return inline, cmp.Or(err, inlineErr)
	}
	weaker, err := kyaml.Parse(string(file))
	if err != nil {
		return nil, err
	}
	stronger, err := kyaml.FromMap(spec.ValuesInline)
	if err != nil {
		return nil, err
	}
	if spec.ValuesMerge == "merge" {
		weaker, stronger = stronger, weaker
	}
	merged, err := merge2.Merge(stronger, weaker, kyaml.MergeOptions{})
	if err != nil {
		return nil, err
	}
	values, err := merged.Map()
	if err != nil {
		return nil, err
	}
	return k8syaml.Marshal(values)
}
