// Mirrors helm.sh/helm/v4@v4.3.3: pkg/downloader/chart_downloader.go, pkg/repo/v1/chartrepo.go

package remote

import (
	"cmp"
	"context"
	"encoding/json"
	"net/url"
	"strings"

	"argocd-chain/chain/fault"
	"argocd-chain/chain/host"
)

// excerptAbove is the size from which an index is worth not reading again.
const excerptAbove = 64 << 10

func indexedChart(ctx context.Context, supervisor host.Host, ref ChartRef, want versionSelector) (ChartArchive, error) {
	call := host.FetchCall{Kind: host.FetchIndex, URL: ref.RepoURL, Chart: ref.Name, Pinned: want.pinned()}
	return host.WithRefresh(ctx, supervisor, call, func(index host.FetchResult) (ChartArchive, error) {
		releases, err := listedReleases(ctx, supervisor, ref, index)
		if err != nil {
			return ChartArchive{}, err
		}
		chosen, err := want.choose(releases, ref.RepoURL)
		if err != nil {
			return ChartArchive{}, err
		}
		address, err := archiveURL(ref.RepoURL, chosen)
		if err != nil {
			return ChartArchive{}, err
		}
		if strings.HasPrefix(address, "oci://") {
			return listedOCIChart(ctx, supervisor, ref.RepoURL, address, chosen, want.digest)
		}
		archive, err := supervisor.Fetch(ctx, host.FetchCall{
			Kind: host.FetchArchive, URL: address, Repository: ref.RepoURL, Digest: cmp.Or(want.digest, chosen.digest()), Pinned: want.pinned(),
		})
		if err == nil && archive.Missing {
			err = fault.New("the index lists %s, which does not exist", host.DisplayURL(address)).
				Hint("choose another version, or have the repository's index rebuilt")
		}
		return ChartArchive{Data: archive.Body, Version: chosen.Version}, err
	})
}

func listedReleases(ctx context.Context, supervisor host.Host, ref ChartRef, index host.FetchResult) ([]chartVersion, error) {
	if index.Missing {
		return nil, fault.New("%s has no index.yaml", host.DisplayURL(ref.RepoURL)).
			Hint("check the repository's URL, and write oci:// for a registry; %s", host.HiddenHint)
	}
	if index.Excerpt {
		var releases []chartVersion
		err := json.Unmarshal(index.Body, &releases)
		return releases, err
	}
	releases, err := readIndex(index.Body, ref.Name)
	if err != nil {
		return nil, fault.Within(err, "%s", host.DisplayURL(ref.RepoURL))
	}
	if len(index.Body) > excerptAbove {
		excerpt, err := json.Marshal(releases)
		if err != nil {
			return nil, err
		}
		// Without the excerpt, the next render only takes longer.
		_, _ = supervisor.Fetch(ctx, host.FetchCall{Kind: host.KeepExcerpt, URL: ref.RepoURL, Chart: ref.Name, Digest: index.Digest, Body: excerpt})
	}
	return releases, nil
}

// archiveURL resolves an index entry's URL as Helm does: a relative one lies
// below the repository, and takes its query.
func archiveURL(repoURL string, r chartVersion) (string, error) {
	unusable := fault.New("%s lists version %s with no usable URL", host.DisplayURL(repoURL), r.Version).
		Hint("choose another version, or have the repository's index rebuilt")
	if len(r.URLs) == 0 {
		return "", unusable
	}
	listed, err := url.Parse(r.URLs[0])
	if err != nil {
		return "", unusable
	}
	if listed.IsAbs() {
		return r.URLs[0], nil
	}
	base, err := url.Parse(repoURL)
	if err != nil {
		return "", unusable
	}
	resolved := base.JoinPath("/").ResolveReference(listed)
	if resolved.Host == base.Host {
		resolved.RawQuery = base.RawQuery
	}
	return resolved.String(), nil
}
