// Package include is the stage that adds the objects of another folder's chain.
package include

import (
	"context"

	"argocd-chain/chain"
	"argocd-chain/chain/object"
)

// Kind is the include stage.
var Kind = chain.Kind{
	Name:    "include",
	Summary: "Runs another folder's chain on an empty stream and its own view of the files, and adds the result.",
	New:     func() chain.Stage { return &Config{} },
}

// Config is the stage's fields.
type Config struct {
	Path string            `json:"path" required:"true" doc:"The folder. Its chain is inferred if it has no chain file."`
	Vars map[string]string `json:"vars" doc:"Values for the variables that its chain declares. None are inherited."`
}

// Check implements chain.Stage.
func (c *Config) Check(*chain.Checker) chain.Role { return chain.IsolatedRenderer }

// Run implements chain.Stage.
func (c *Config) Run(ctx context.Context, step *chain.Step) ([]object.Object, error) {
	return step.Include(ctx, c.Path, c.Vars)
}
