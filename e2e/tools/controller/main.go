// Command controller runs Argo CD's real application controller.
// It is that of v3.2.11, because the module of v3.2.12 calls a function there that it lacks.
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
