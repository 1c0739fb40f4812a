// Command controller runs Argo CD's real application controller.
package main

import (
	"os"

	controller "github.com/argoproj/argo-cd/v3/cmd/argocd-application-controller/commands"
)

func main() {
	if controller.NewCommand().Execute() != nil {
		os.Exit(1)
	}
}
