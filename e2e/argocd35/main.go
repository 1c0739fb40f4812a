// Command argocd runs Argo CD's real servers, chosen by the first argument.
package main

import (
	"os"

	cmpserver "github.com/argoproj/argo-cd/v3/cmd/argocd-cmp-server/commands"
	reposerver "github.com/argoproj/argo-cd/v3/cmd/argocd-repo-server/commands"
	"github.com/spf13/cobra"
)

func main() {
	root := &cobra.Command{Use: "argocd"}
	root.AddCommand(reposerver.NewCommand(), cmpserver.NewCommand())
	if root.Execute() != nil {
		os.Exit(1)
	}
}
