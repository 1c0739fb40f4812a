// Mirrors helm.sh/helm/v4@v4.3.3: pkg/registry/client.go, pkg/registry/generic.go

package remote

import (
	"context"
	"encoding/json"
	"path"
	"slices"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"

	"argocd-chain/chain/fault"
	"argocd-chain/chain/host"
)

const (
	chartConfigType = "application/vnd.cncf.helm.config.v1+json"
	chartLayerType  = "application/vnd.cncf.helm.chart.content.v1.tar+gzip"
	legacyLayerType = "application/tar+gzip"

	// mostManifests bounds those that are read below one image index.
	mostManifests = 64
)

// chartManifest is what a registry says of a chart.
type chartManifest struct {
	// layer is the digest of the archive, and top that of the manifest or index that led to it.
	layer, top    string
	name, version string
}

// chartIn returns the chart of a manifest, or the one among the manifests of an image index.
func (r ociRepository) chartIn(ctx context.Context, text []byte) (chartManifest, error) {
	var charts []chartManifest
	var below []ocispec.Descriptor
	for next := 0; ; next++ {
		chart, listed := readManifest(text)
		if chart.layer != "" && !slices.ContainsFunc(charts, func(c chartManifest) bool { return c.layer == chart.layer }) {
			charts = append(charts, chart)
		}
		if below = append(below, listed...); len(below) > mostManifests {
			return chartManifest{}, fault.New("the image index of %s lists more than %d manifests", r, mostManifests).Hint(pinManifestHint)
		}
		if next == len(below) {
			return r.only(charts)
		}
		result, err := r.supervisor.Fetch(ctx, r.call(host.FetchManifest, string(below[next].Digest)))
		if err != nil {
			return chartManifest{}, err
		}
		if result.Missing {
			return chartManifest{}, fault.New("%s has lost the manifest %s of its image index", r, below[next].Digest).Hint("push the chart again")
		}
		text = result.Body
	}
}

const pinManifestHint = "write the digest of the chart's own manifest as the version"

// only refuses to guess among several charts, where Helm takes whichever arrives last.
func (r ociRepository) only(charts []chartManifest) (chartManifest, error) {
	if len(charts) == 0 {
		return chartManifest{}, fault.New("what %s holds at that version is not a Helm chart", r).
			Hint("check the name; a chart is what `helm push` uploads")
	}
	if len(charts) > 1 {
		charts = slices.DeleteFunc(charts, func(c chartManifest) bool { return c.name != path.Base(r.url) })
	}
	if len(charts) != 1 {
		return chartManifest{}, fault.New("the image index of %s holds several charts", r).Hint(pinManifestHint)
	}
	return charts[0], nil
}

// readManifest returns the chart that a manifest describes, or what an image index lists.
func readManifest(text []byte) (chart chartManifest, listed []ocispec.Descriptor) {
	var manifest struct {
		ocispec.Manifest
		Manifests []ocispec.Descriptor `json:"manifests"`
	}
	if json.Unmarshal(text, &manifest) != nil {
		return chart, nil
	}
	if manifest.Config.MediaType != chartConfigType {
		return chart, slices.DeleteFunc(manifest.Manifests, func(d ocispec.Descriptor) bool {
			return d.Digest == "" || d.MediaType != ocispec.MediaTypeImageManifest && d.MediaType != ocispec.MediaTypeImageIndex
		})
	}
	for _, l := range manifest.Layers {
		if l.MediaType == chartLayerType || l.MediaType == legacyLayerType {
			chart.layer = string(l.Digest)
		}
	}
	chart.name, chart.version = manifest.Annotations[ocispec.AnnotationTitle], manifest.Annotations[ocispec.AnnotationVersion]
	return chart, nil
}
