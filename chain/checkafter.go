package chain

import (
	"testing/fstest"

	"go.yaml.in/yaml/v3"

	"argocd-chain/chain/workcopy"
)

// CheckAfter reports the faults of a policy's stages, with the lines of their
// nodes, as an ordinary Application would meet them. It runs none.
func (e *Engine) CheckAfter(stages []yaml.Node, grants Grants) error {
	r := e.newRun(Request{Grants: grants, Env: Env{
		EnvAppName: "app", EnvNamespace: "default", EnvProject: "default", EnvRevision: "main",
		EnvRepoURL: "https://git.example.com/apps.git", EnvSourcePath: ".", EnvKubeVersion: "1.33.0",
	}})
	p := &plan{source: source{label: "policy"}, scope: newScope(r, nil), document: Document{Stages: stages}, ancestors: []string{"."}}
	return r.planStages(p, folder{Files: workcopy.New(fstest.MapFS{}), Dir: "."}).Err()
}
