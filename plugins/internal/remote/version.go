// Mirrors helm.sh/helm/v4@v4.3.3: pkg/registry/tag.go, pkg/repo/v1/index.go
// Mirrors github.com/argoproj/argo-cd/v3@v3.2.12: util/versions/tags.go

package remote

import (
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"github.com/opencontainers/go-digest"

	"argocd-chain/chain/fault"
	"argocd-chain/chain/host"
)

// versionSelector is a parsed ChartRef.Version.
type versionSelector struct {
	version string // as written; may be a range, or empty
	// constraint is nil for a tag that is neither a version nor a range, such as latest.
	constraint *semver.Constraints
	digest     string
}

func parseSelector(text string, takesTags bool) (versionSelector, error) {
	s := versionSelector{version: strings.TrimSpace(text)}
	if before, hex, found := strings.Cut(s.version, "sha256:"); found {
		s.version, s.digest = strings.TrimSuffix(before, "@"), "sha256:"+hex
		if digest.SHA256.Validate(hex) != nil {
			return s, fault.New("%q is not a digest", s.digest).Hint("a digest is sha256: and 64 lower-case hex digits")
		}
	}
	written := s.version
	if written == "" {
		written = "*"
	}
	var err error
	if s.constraint, err = semver.NewConstraint(written); err != nil && (!takesTags || !isTag(written)) {
		return s, fault.New("%q is not a version, a range or a digest", text).
			Hint(`write it as 1.2.3, ^1.2.0 or sha256:…; "*" is the latest release`)
	}
	return s, nil
}

func isTag(text string) bool {
	const tagCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._+-"
	return strings.Trim(text, tagCharacters) == ""
}

// isRange reports whether a registry's tags must be listed. As in Helm, whatever reads as a version is a tag, even 1.2.
func (s versionSelector) isRange() bool {
	_, err := semver.NewVersion(s.version)
	return err != nil && s.constraint != nil
}

func (s versionSelector) allows(version *semver.Version) bool {
	return s.constraint != nil && s.constraint.Check(version)
}

// pinned reports whether the selector names one release for good.
func (s versionSelector) pinned() bool {
	_, err := semver.StrictNewVersion(strings.TrimPrefix(s.version, "v"))
	return err == nil || s.digest != ""
}

// pins reports whether no later release could be chosen in place of version:
// 1.2.3 also selects 1.2.3+build, until there is a 1.2.3.
func (s versionSelector) pins(version string) bool {
	return s.digest != "" || s.pinned() && strings.TrimPrefix(s.version, "v") == strings.TrimPrefix(version, "v")
}

// chartVersion is one version of a chart.
type chartVersion struct {
	Version string   `json:"version" yaml:"version"`
	Digest  string   `json:"digest"  yaml:"digest"`
	URLs    []string `json:"urls"    yaml:"urls"`
}

// choose returns the release with the digest, or else the one written just so,
// or else the highest within the range. An index may state a wrong digest, so the
// caller checks the selector's against the archive.
func (s versionSelector) choose(releases []chartVersion, source string) (chartVersion, error) {
	type candidate struct {
		chartVersion
		parsed *semver.Version
	}
	var candidates []candidate
	for _, r := range releases {
		if parsed, err := semver.NewVersion(r.Version); err == nil {
			candidates = append(candidates, candidate{r, parsed})
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return b.parsed.Compare(a.parsed) })

	at := slices.IndexFunc(candidates, func(c candidate) bool {
		return s.digest != "" && c.digest() == s.digest && (s.version == "" || s.allows(c.parsed))
	})
	if at < 0 {
		at = slices.IndexFunc(candidates, func(c candidate) bool { return c.Version == s.version })
	}
	if at < 0 && (s.digest == "" || s.version != "") {
		at = slices.IndexFunc(candidates, func(c candidate) bool { return s.allows(c.parsed) })
	}
	if at >= 0 {
		return candidates[at].chartVersion, nil
	}

	const mostListed = 8
	var newest []string
	for _, c := range candidates[:min(len(candidates), mostListed)] {
		newest = append(newest, c.Version)
	}
	return chartVersion{}, s.unknown(source, newest)
}

func (s versionSelector) unknown(source string, newest []string) error {
	wanted := strings.Trim(s.version+"@"+s.digest, "@")
	if wanted == "" {
		wanted = "*"
	}
	err := fault.New("%s has no version %q", host.DisplayURL(source), wanted)
	if s.version == "" && s.digest != "" && len(newest) > 0 {
		return err.Hint("if its index states another digest, or none, write the version too: VERSION@%s", s.digest)
	}
	if len(newest) == 0 {
		return err.Hint("check the chart's name and version; %s", host.HiddenHint)
	}
	return err.Hint("its newest versions are %s", strings.Join(newest, ", "))
}

// digest returns the index's digest in the form that the Host takes.
func (r chartVersion) digest() string {
	if r.Digest == "" {
		return ""
	}
	return "sha256:" + strings.TrimPrefix(strings.ToLower(r.Digest), "sha256:")
}
