package chain

// Protocol is how a program takes its input and gives its output.
type Protocol string

// The protocols of catalog tools and repository commands.
const (
	ProtocolFiles  Protocol = "files"
	ProtocolTar    Protocol = "tar"
	ProtocolRender Protocol = "render"
	ProtocolFilter Protocol = "filter"
	ProtocolKRM    Protocol = "krm"
)

// ProgramCall asks for one program, named by exactly one of Tool, Command and Binary.
type ProgramCall struct {
	// Tool is an entry of the catalog.
	Tool string
	// Command is a repository's own program, as a path within Checkout.
	Command string
	// Binary is an entry of the policy's versions.
	Binary Binary
	Args   []string
	// Env reaches the program as ARGOCD_ENV_<NAME>.
	Env map[string]string
	// Checkout is the folder, from Step.Checkout, that the program may read and
	// write. With none it starts in an empty one.
	Checkout string
	// Dir is where the program starts, as a path within Checkout.
	Dir   string
	Stdin []byte
}

// Binary is another release of a built-in tool.
type Binary struct {
	Name    string // "helm" or "kustomize"
	Version string
}

// ProgramResult is what a program that ran to its end gave, even when it failed.
type ProgramResult struct {
	ExitCode int
	Stdout   []byte
	// Stderr is bounded, and free of temporary paths and of granted secrets.
	Stderr string
}

// PluginCall sends a working copy to another CMP sidecar.
type PluginCall struct {
	Name string
	// Archive is the working copy as a tar.gz, and Dir the app's folder in it.
	Archive []byte
	Dir     string
	// Env reaches the sibling as ARGOCD_ENV_<NAME>.
	Env        map[string]string
	Parameters []Parameter
}

// PluginResult is a sibling's reply, unparsed.
type PluginResult struct {
	Manifests []string
}
