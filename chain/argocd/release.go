package argocd

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"argocd-chain/chain/fault"
)

// Release is a release of Argo CD, such as 3.2.12. The zero value is the newest.
type Release struct {
	Major, Minor int
	// Patch counts only with HasPatch. Without it, this is the newest release of Major.Minor.
	Patch    int
	HasPatch bool
}

// releaseText takes 3.2, v3.2.12, 3.2.x and v3.2.12-debian-12. Argo CD 1 has no sidecars, so a
// number that starts with 1 is some other product's.
var releaseText = regexp.MustCompile(`^[vV]?([2-9])\.(\d{1,3})(?:\.(\d{1,3}))?(?:[-+._].*)?$`)

// ParseRelease reads a version, an image's tag or a whole image. "latest" is the newest.
func ParseRelease(text string) (Release, error) {
	tag, _, _ := strings.Cut(strings.TrimSpace(text), "@")
	if _, after, isImage := strings.Cut(tag[strings.LastIndex(tag, "/")+1:], ":"); isImage {
		tag = after
	}
	if tag == "latest" {
		return Release{}, nil
	}
	numbers := releaseText.FindStringSubmatch(tag)
	if numbers == nil {
		return Release{}, fault.New("%.200q names no release of Argo CD", text).
			Hint("write it as 3.2 or v3.2.12; `argocd version` prints it")
	}
	major, _ := strconv.Atoi(numbers[1]) // the pattern allows only digits
	minor, _ := strconv.Atoi(numbers[2])
	patch, err := strconv.Atoi(numbers[3])
	return Release{Major: major, Minor: minor, Patch: patch, HasPatch: err == nil}, nil
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (r *Release) UnmarshalText(text []byte) (err error) {
	*r, err = ParseRelease(string(text))
	return err
}

// MarshalText implements encoding.TextMarshaler.
func (r Release) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

func (r Release) String() string {
	switch {
	case r == Release{}:
		return "latest"
	case r.HasPatch:
		return fmt.Sprintf("%d.%d.%d", r.Major, r.Minor, r.Patch)
	}
	return fmt.Sprintf("%d.%d", r.Major, r.Minor)
}

// Before reports whether r is older than the release major.minor.
func (r Release) Before(major, minor int) bool {
	return r != Release{} && cmp.Or(r.Major-major, r.Minor-minor) < 0
}

// IsBeforePatch reports whether r is an earlier release of major.minor than major.minor.patch.
func (r Release) IsBeforePatch(major, minor, patch int) bool {
	return r.Major == major && r.Minor == minor && r.HasPatch && r.Patch < patch
}

// Kustomize is the version of kustomize that the release ships.
func (r Release) Kustomize() string {
	switch {
	case r.Before(3, 0):
		return "v5.4.3"
	case r.Before(3, 1):
		return "v5.6.0"
	case r.Before(3, 3):
		return "v5.7.0"
	case r.Before(3, 4), r.IsBeforePatch(3, 4, 18), r.IsBeforePatch(3, 5, 12):
		return "v5.8.1"
	}
	return "v5.8.3"
}

// GlobsValueFiles reports whether the release expands globs in valueFiles. It then reads each file only once.
func (r Release) GlobsValueFiles() bool { return !r.Before(3, 4) }

// IsValuesGlob reports whether the release takes an entry of valueFiles for a glob.
func (r Release) IsValuesGlob(entry string) bool {
	return r.GlobsValueFiles() && strings.ContainsAny(entry, "*?[")
}

// HelmMajor is the Helm that the release ships: "v3" or "v4".
func (r Release) HelmMajor() string {
	if r.Before(3, 5) {
		return "v3"
	}
	return "v4"
}
