// Mirrors helm.sh/helm/v4@v4.3.3: pkg/registry/client.go
// Mirrors github.com/argoproj/argo-cd/v3@v3.2.12: util/helm/client.go

package remote

import (
	"cmp"
	"context"
	"path"
	"strings"

	"github.com/Masterminds/semver/v3"

	"argocd-chain/chain/fault"
	"argocd-chain/chain/host"
)

// ociRepository is one chart's repository in a registry.
type ociRepository struct {
	supervisor host.Host
	url        string
	// index is the chart repository whose index led here, if one did.
	index string
	// strict passes over the tags that Helm does not read as versions.
	strict bool
}

func (r ociRepository) String() string { return host.DisplayURL(r.url) }

func (r ociRepository) call(kind host.FetchKind, digest string) host.FetchCall {
	return host.FetchCall{Kind: kind, URL: r.url, Repository: r.index, Digest: digest}
}

func ociChart(ctx context.Context, supervisor host.Host, ref ChartRef, want versionSelector) (ChartArchive, error) {
	address := strings.TrimSuffix(strings.TrimRight(ref.RepoURL, "/")+"/"+ref.Name, "/")
	return ociRepository{supervisor: supervisor, url: address, strict: ref.ByHelm}.chart(ctx, want)
}

// listedOCIChart follows an index entry such as oci://host/charts/web:1.2.3. pin is the user's digest, if any.
func listedOCIChart(ctx context.Context, supervisor host.Host, index, address string, entry chartVersion, pin string) (ChartArchive, error) {
	folder, last := path.Split(address)
	last, digest, _ := strings.Cut(last, "@")
	name, tag, _ := strings.Cut(last, ":")
	tag = cmp.Or(strings.ReplaceAll(tag, "_", "+"), entry.Version)
	want, err := parseSelector(strings.TrimSuffix(tag+"@"+digest, "@"), true)
	if err != nil {
		return ChartArchive{}, err
	}
	r := ociRepository{supervisor: supervisor, url: folder + name, index: index}
	found, err := r.manifest(ctx, want)
	if err != nil {
		return ChartArchive{}, err
	}
	// Indexes state either digest for such an entry.
	if pin != "" && pin != found.layer && pin != found.top {
		return ChartArchive{}, fault.New("digest mismatch: version %s of %s is %s, not %s", entry.Version, r, found.layer, pin).
			Hint("if you trust the archive, write the version as %s@%s", entry.Version, found.layer)
	}
	data, err := r.layer(ctx, found)
	return ChartArchive{Data: data, Version: entry.Version}, err
}

func (r ociRepository) chart(ctx context.Context, want versionSelector) (ChartArchive, error) {
	found, err := r.manifest(ctx, want)
	if err != nil {
		return ChartArchive{}, err
	}
	data, err := r.layer(ctx, found)
	return ChartArchive{Data: data, Version: found.version}, err
}

// manifest finds the chart that want selects. Its version is the tag, unless a digest selects it.
func (r ociRepository) manifest(ctx context.Context, want versionSelector) (_ chartManifest, err error) {
	version := want.version
	if want.isRange() && want.digest == "" {
		if version, err = r.chooseTag(ctx, want); err != nil {
			return chartManifest{}, err
		}
	}
	call := r.call(host.FetchManifest, want.digest)
	call.Pinned = want.pinned()
	if want.digest == "" {
		call.Tag = strings.ReplaceAll(version, "+", "_") // a tag cannot hold a plus
	}
	return host.WithRefresh(ctx, r.supervisor, call, func(result host.FetchResult) (chartManifest, error) {
		if result.Missing {
			return chartManifest{}, r.unknownTag(ctx, want)
		}
		found, err := r.chartIn(ctx, result.Body)
		if err != nil {
			return chartManifest{}, err
		}
		found.top = result.Digest
		if want.digest == "" || found.version == "" {
			found.version = version
		} else if stated, err := semver.NewVersion(found.version); err == nil && version != "" && want.constraint != nil && !want.allows(stated) {
			return chartManifest{}, fault.New("%s at %s is version %s, not %s", r, want.digest, found.version, want.version).
				Hint("change the version and the digest together")
		}
		return found, nil
	})
}

func (r ociRepository) layer(ctx context.Context, of chartManifest) ([]byte, error) {
	blob, err := r.supervisor.Fetch(ctx, r.call(host.FetchBlob, of.layer))
	if err == nil && blob.Missing {
		err = fault.New("%s has lost the chart's layer %s", r, of.layer).Hint("push the chart again")
	}
	return blob.Body, err
}

func (r ociRepository) chooseTag(ctx context.Context, want versionSelector) (string, error) {
	return host.WithRefresh(ctx, r.supervisor, r.call(host.FetchTags, ""), func(tags host.FetchResult) (string, error) {
		chosen, err := want.choose(r.releases(tags.Body), r.url)
		return chosen.Version, err
	})
}

// unknownTag lists the versions that there are, where the registry tells.
func (r ociRepository) unknownTag(ctx context.Context, want versionSelector) error {
	if want.digest != "" {
		return want.unknown(r.url, nil)
	}
	if tags, err := r.supervisor.Fetch(ctx, r.call(host.FetchTags, "")); err == nil {
		near, err := want.choose(r.releases(tags.Body), r.url)
		if err != nil {
			return err
		}
		if near.Version != want.version && !want.isRange() {
			return fault.New("%s has no tag %q", r, want.version).DidYouMean(near.Version)
		}
	}
	return want.unknown(r.url, nil)
}

func (r ociRepository) releases(tags []byte) []chartVersion {
	var releases []chartVersion
	for tag := range strings.FieldsSeq(string(tags)) {
		version := strings.ReplaceAll(tag, "_", "+")
		if _, err := semver.StrictNewVersion(version); err == nil || !r.strict {
			releases = append(releases, chartVersion{Version: version})
		}
	}
	return releases
}
