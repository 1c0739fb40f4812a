// Mirrors helm.sh/helm/v4@v4.3.3: pkg/action/install.go, pkg/chart/common/capabilities.go

package helmchart

import (
	"context"
	"slices"
	"strings"
	"sync"

	"helm.sh/helm/v4/pkg/chart/common"
	commonutil "helm.sh/helm/v4/pkg/chart/common/util"
	"helm.sh/helm/v4/pkg/chart/loader/archive"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	chartloader "helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/engine"
	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"

	"argocd-chain/chain/fault"
)

// These follow go.mod, and a test holds them to it. As a library Helm knows only "v4.3".
const (
	helm4Release     = "v4.3.3"
	helm4KubeVersion = "1.37.0"
)

var helm4 = &major{
	name:         "v4",
	version:      helm4Release,
	kubeVersion:  helm4KubeVersion,
	apiVersions:  common.DefaultVersionSet,
	installOrder: releaseutil.InstallOrder,
	parseValues:  parseValuesDocuments,
	prepareAs:    prepareHelm4,
	checkSchema:  checkSchema,
	functions:    sync.OnceValue(helm4Functions),
	asValues:     func(m map[string]any) any { return common.Values(m) },
	split:        splitAsHelm4,
}

func prepareHelm4(helm *major, root *bundle, values map[string]any, options Options) (*preparedChart, error) {
	if format := root.meta.APIVersion; format != chart.APIVersionV1 && format != chart.APIVersionV2 {
		return nil, fault.New("%s has the apiVersion %q, which Helm 4 does not render", root.shown(chartFile), format).Hint("write apiVersion: v2")
	}
	s := newSurvey()
	c, err := buildHelm4(s, root)
	if err != nil {
		return nil, err
	}
	top, err := valuesForHelm4(helm, c, values, options)
	if err != nil {
		return nil, err
	}
	err = s.run(top, func() error {
		_, err := engine.Engine{}.RenderWithContext(context.Background(), c, top) // only lookup uses it
		return err
	})
	if err != nil {
		return nil, err
	}
	merged, _ := top["Values"].(common.Values)
	return &preparedChart{instanceOf(s, c, func(c *chart.Chart) string { return c.Templates[0].Name }), merged}, nil
}

func buildHelm4(s *survey, b *bundle) (*chart.Chart, error) {
	var files []*archive.BufferedFile
	for _, f := range s.filesFor(b) {
		files = append(files, &archive.BufferedFile{Name: f.name, Data: f.data})
	}
	c, err := chartloader.LoadFiles(files)
	if err != nil {
		return nil, err
	}
	if c.Values, err = b.defaults(parseValuesDocuments); err != nil {
		return nil, err
	}
	for _, sub := range b.subs {
		dependency, err := buildHelm4(s, sub)
		if err != nil {
			return nil, err
		}
		c.AddDependency(dependency)
	}
	return c, nil
}

func valuesForHelm4(helm *major, c *chart.Chart, values map[string]any, options Options) (common.Values, error) {
	kube, err := common.ParseKubeVersion(options.KubeVersion)
	if err != nil {
		return nil, err
	}
	capabilities := common.DefaultCapabilities.Copy()
	capabilities.KubeVersion = *kube
	capabilities.APIVersions = slices.Concat(helm.apiVersions, options.APIVersions)
	capabilities.HelmVersion.Version = helm.version
	capabilities.HelmVersion.KubeClientVersion = "v" + strings.TrimSuffix(helm.kubeVersion, ".0")

	if err := chartutil.ProcessDependencies(c, values); err != nil {
		return nil, mergeError(err)
	}
	install := common.ReleaseOptions{Name: options.Release, Namespace: options.Namespace, Revision: 1, IsInstall: true}
	const skipSchemas = true // Helm's loader would follow a $ref to any file or URL
	top, err := commonutil.ToRenderValuesWithSchemaValidation(c, values, install, capabilities, skipSchemas)
	if err != nil {
		return nil, mergeError(err)
	}
	return top, nil
}
