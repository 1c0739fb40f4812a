package schema

import (
	"bytes"
	"io/fs"
	"testing"

	"argocd-chain/plugins"
)

func TestGeneratedFilesAreCurrent(t *testing.T) {
	for name, want := range must(Generated(project, plugins.All()))(t) {
		if got, _ := fs.ReadFile(project, name); !bytes.Equal(got, want) {
			t.Errorf("%s is stale: run `make generate`", name)
		}
	}
}
