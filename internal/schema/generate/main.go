// Command generate rewrites the schemas and the docs' reference tables. It runs
// in the project's root, through `make generate`.
package main

import (
	"log"
	"os"

	"argocd-chain/internal/schema"
	"argocd-chain/plugins"
)

func main() {
	files, err := schema.Generated(os.DirFS("."), plugins.All())
	if err != nil {
		log.Fatal(err)
	}
	for name, content := range files {
		if err := os.WriteFile(name, content, 0o644); err != nil {
			log.Fatal(err)
		}
	}
}
