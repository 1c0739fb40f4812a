package bench

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"argocd-chain/e2e/harness"
)

// shape is an app of a generated chart.
type shape struct {
	objects, overlays int
	// ballast is how many copies of a large chart lie unread beside the app.
	ballast int
}

func (s shape) pack(t *testing.T) harness.Upload {
	var stages strings.Builder
	fmt.Fprintf(&stages, "stages:\n  - helm: {valuesObject: {count: %d}}\n", s.objects)
	for i := range s.overlays {
		fmt.Fprintf(&stages, "  - kustomize: {commonAnnotations: {example.com/overlay: number-%d}}\n", i)
	}
	repo := harness.NewRepo(t, harness.Files{
		"app/chain.yaml": harness.ChainFile(stages.String()),
		"app/Chart.yaml": "{apiVersion: v2, name: many, version: 1.0.0}",
		"app/templates/many.yaml": `{{ range until (int .Values.count) }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web-{{ . }}
spec:
  selector:
    matchLabels:
      app: web-{{ . }}
  template:
    metadata:
      labels:
        app: web-{{ . }}
    spec:
      containers:
        - name: web
          image: registry.example.com/web:{{ . }}
{{ end }}`,
	})
	for i := range s.ballast {
		repo.Copy(t, fmt.Sprint("ballast-", i), filepath.Join(harness.Corpus(t), harness.CaseNamed(t, "kube-prometheus-stack").Dir))
	}
	return harness.Pack(t, harness.App{Repo: repo, Path: "app", Source: harness.ByChain})
}

// cost is a shape's median time and peak memory, on a server of its own.
func (b *benchmark) cost(t *testing.T, s shape) (milliseconds, mebibytes float64) {
	upload := s.pack(t)
	plugin := startOurs(t, uncached)
	defer plugin.Stop()
	agree := &agreement{name: fmt.Sprintf("%+v", s), objects: s.objects}
	// Sampling memory costs time, so it has a request to itself.
	mebibytes = peakMemory(t, plugin.Pid(), func() {
		manifests, err := plugin.Generate(t.Context(), upload)
		agree.check(t, manifests, err)
	})
	return b.medians(t, agree, nil, at(plugin, &upload))[0], mebibytes
}

func (b *benchmark) scale(t *testing.T) {
	table := b.report.table("Ten times the work, `limits.cache: 0`", "what grows", "before, ms", "after, ms", "before, MiB", "after, MiB")
	for _, growth := range []struct {
		what         string
		small, large shape
	}{
		{"the repository: 1 to 10 large charts", shape{objects: 2, ballast: 1}, shape{objects: 2, ballast: 10}},
		{"a chart's objects: 200 to 2,000", shape{objects: 200}, shape{objects: 2000}},
		{"a chart's objects, then an overlay: 100 to 1,000", shape{objects: 100, overlays: 1}, shape{objects: 1000, overlays: 1}},
		{"the stages: 5 to 50", shape{objects: 20, overlays: 4}, shape{objects: 20, overlays: 49}},
	} {
		smallTime, smallMemory := b.cost(t, growth.small)
		largeTime, largeMemory := b.cost(t, growth.large)
		table.add(growth.what, figure(smallTime), figure(largeTime), figure(smallMemory), figure(largeMemory))
		b.report.atMost("time for "+growth.what, 12, largeTime/smallTime)
		b.report.atMost("memory for "+growth.what, 12, largeMemory/smallMemory)
	}
}
