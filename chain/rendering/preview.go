package rendering

// Preview is the work that Argo CD does before or in place of a plugin, which a local command must do itself.
type Preview struct {
	// NativeChain, when set, is the translation of a source that Argo CD renders itself. It runs as Argo CD
	// would run that: with no variable substituted, and without the policy's limits on sources or its after stages.
	NativeChain []byte
	// Lent is the files of the Application's other sources, by names such as $values/prod.yaml.
	Lent map[string][]byte
	// Chart, when set, is fetched, and its files take the place of the repository.
	Chart Chart

	// Direct says that the Application takes the direct way.
	Direct bool
	// Edits is the JSON of the kustomize fields that Argo CD would write into Request.Watched.
	Edits []byte

	// Added is files, by name from the root, that count as part of the repository.
	Added map[string][]byte
	// Withheld is folders, by name from the root, that no program gets.
	Withheld []string
	// ListNeeds lets the render fetch what the policy does not list, and asks for Outcome.Needs.
	ListNeeds bool
}

// IsNative reports whether Argo CD renders the source itself.
func (p Preview) IsNative() bool { return len(p.NativeChain) > 0 }

// Chart is a chart in a Helm repository or a registry. RepoURL has a scheme.
type Chart struct{ RepoURL, Name, Version string }

// Needs is what a render used that the policy does not give it.
type Needs struct {
	// Remotes need an entry.
	Remotes []string
	// Public sources need one only if the policy lists any remotes, or if they ask for a login.
	Public []string
	// HasNoList says that the policy has no remotes, so that its first entry would shut the public sources out.
	HasNoList bool
	// Key says that a file had to be decrypted.
	Key bool
	// VaultPaths were read, and the tenant has no vault.
	VaultPaths []string
}
