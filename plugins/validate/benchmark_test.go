package validate

import (
	"fmt"
	"strings"
	"testing"

	"argocd-chain/chain"
	"argocd-chain/chain/chaintest"
	"argocd-chain/plugins/manifests"
)

// BenchmarkCustomResources includes parsing the stream, and compiling the CRD once.
func BenchmarkCustomResources(b *testing.B) {
	for _, count := range []int{100, 1000} {
		objects := []string{widgetCRD}
		for i := range count {
			objects = append(objects, manifest("example.com/v1", "Widget", fmt.Sprintf("name: w%d", i), "spec: {size: 1, tags: [a, b], ports: [{port: 1}]}"))
		}
		c := chaintest.Case{Kinds: []chain.Kind{Kind, manifests.Kind}, Files: repo{
			"chain.yaml": chaintest.Header + "stages: [{manifests: {}}, {validate: {}}]", "in.yaml": strings.Join(objects, "\n---\n"),
		}}
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				c.Objects(b)
			}
		})
	}
}
