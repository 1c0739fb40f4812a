package chain

// Grants is what the policy gives one tenant, so that a chain's faults can be
// found before it runs. It holds no path of the sidecar and no secret, and it
// enforces nothing: the Host does.
type Grants struct {
	// DefaultHelm is "v3" or "v4"; empty means "v4".
	DefaultHelm string
	Tools       map[string]Tool
	// Commands says whether the repository's own programs may run.
	Commands bool
	// Versions lists the further releases of "helm" and "kustomize".
	Versions map[string][]string
	// Plugins lists the sibling sidecars that may be called.
	Plugins []string
}

// Tool is an entry of the catalog.
type Tool struct {
	Protocol  Protocol
	AllowArgs bool
	// Images and Kinds (as "apiVersion/kind") name the container functions and
	// legacy plugins of a kustomization that this tool stands in for.
	Images []string
	Kinds  []string
}
