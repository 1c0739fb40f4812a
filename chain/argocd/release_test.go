package argocd

import (
	"strings"
	"testing"
)

func TestReleaseIsReadAsPeopleWriteIt(t *testing.T) {
	for text, want := range map[string]string{
		"3.2": "3.2 v3", "3.10": "3.10 v4", "v3.2.12": "3.2.12 v3", "V2.14.21": "2.14.21 v3", "3.4.x": "3.4 v3", " 3.5\n": "3.5 v4",
		"v3.5.0-rc1": "3.5.0 v4", "v3.2.12+8d1b2f3": "3.2.12 v3", "3.1.1-debian-12-r0": "3.1.1 v3", "v3.2-custom": "3.2 v3",
		"4.0": "4.0 v4", "latest": "latest v4", "quay.io/argoproj/argocd:latest": "latest v4",
		"quay.io/argoproj/argocd:v3.2.12": "3.2.12 v3", "v3.2.12@sha256:0123": "3.2.12 v3",
		"registry.example.com:5000/argocd:v2.14.21@sha256:0123": "2.14.21 v3",
	} {
		release, err := ParseRelease(text)
		if got := release.String() + " " + release.HelmMajor(); err != nil || got != want {
			t.Errorf("%q is %s (%v), want %s", text, got, err, want)
		}
	}
}

func TestTextThatNamesNoReleaseIsRefused(t *testing.T) {
	for _, text := range []string{
		"", "3", "v3", "3,2", "3.x", "3.2b", "stable", "v1.15.0", "2024.01.15",
		"argocd@sha256:0123", "registry.example.com:5000/argocd", "registry.example.com/3.2",
	} {
		if release, err := ParseRelease(text); err == nil || !strings.Contains(err.Error(), "write it as 3.2") {
			t.Errorf("%q is %s (%v), want an error with a hint", text, release, err)
		}
	}
}

func TestTheKustomizeOfAReleaseMayChangeWithAPatch(t *testing.T) {
	for text, want := range map[string]string{
		"2.14": "v5.4.3", "3.0.23": "v5.6.0", "3.2": "v5.7.0", "3.3.19": "v5.8.1", "3.3": "v5.8.1",
		"3.4.0": "v5.8.1", "3.4.17": "v5.8.1", "3.4.18": "v5.8.3", "3.4": "v5.8.3", "3.4.x": "v5.8.3",
		"3.5.11": "v5.8.1", "3.5.12": "v5.8.3", "3.5": "v5.8.3", "3.6.0": "v5.8.3", "latest": "v5.8.3",
	} {
		if release, err := ParseRelease(text); err != nil || release.Kustomize() != want {
			t.Errorf("%s ships %s (%v), want %s", text, release.Kustomize(), err, want)
		}
	}
}
