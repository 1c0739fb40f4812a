package harness

import (
	"cmp"
	"fmt"
	"net"
	"path/filepath"
	"strconv"
	"testing"
)

// Argo is a release of Argo CD. The zero value is the newer.
type Argo int

const (
	Argo3 Argo = iota // v3.2.12
	Argo2             // v2.14.21
)

func (a Argo) String() string { return [...]string{"argocd3", "argocd2"}[a] }

// Helm is a major version of Helm. The zero value is the newer.
type Helm int

const (
	Helm4 Helm = iota
	Helm3
)

func (h Helm) String() string { return [...]string{"helm4", "helm3"}[h] }

// Version is the major as a stage or a policy names it.
func (h Helm) Version() string { return [...]string{"v4", "v3"}[h] }

// Server is what listens on our plugin's socket.
type Server int

const (
	Serve Server = iota // argocd-chain serve
	Stock               // Argo CD's cmp-server with our plugin.yaml
)

func (s Server) String() string { return [...]string{"serve", "stock"}[s] }

// Options chooses the programs of a pod. The zero value is Argo CD 3 with Helm 4,
// and `serve` with no policy.
type Options struct {
	Argo Argo
	// Helm is the repo-server's, and our default when there is no Policy.
	Helm           Helm
	RepoServerArgs []string

	Server Server
	// Policy is a policy file without its two header lines.
	Policy string
	// ServeArgs follow `serve`.
	ServeArgs []string
	// SidecarEnv adds to our sidecar's environment.
	SidecarEnv []string
}

// Pod stands for the repo-server's pod: programs that share a folder of sockets.
type Pod struct {
	Sockets string
}

// NewPod makes a pod in which nothing runs yet.
func NewPod(t testing.TB) *Pod { return &Pod{Sockets: TempDir(t)} }

// Install is a pod with a repo-server and our sidecar.
type Install struct {
	*Pod
	*RepoServer
	Chain *Plugin
}

// Start starts a repo-server and our sidecar, and waits until both listen.
func Start(t testing.TB, options Options) *Install {
	t.Helper()
	pod := NewPod(t)
	return &Install{Pod: pod, Chain: pod.StartChain(t, options), RepoServer: pod.StartRepoServer(t, options)}
}

// EachServer runs test with `serve` and with the stock server, each in a pod of its own.
func EachServer(t *testing.T, options Options, test func(t *testing.T, argo *Install)) {
	for _, options.Server = range []Server{Serve, Stock} {
		t.Run(options.Server.String(), func(t *testing.T) { test(t, Start(t, options)) })
	}
}

// StartChain starts our sidecar, as the plugin "chain".
func (p *Pod) StartChain(t testing.TB, options Options) *Plugin {
	t.Helper()
	var env []string
	var policyFile string
	if options.Policy != "" || options.Helm != Helm4 {
		policy := cmp.Or(options.Policy, "defaults: {helm: "+options.Helm.Version()+"}")
		policyFile = WriteFile(t, "policy.yaml", PolicyFile(policy))
		env = append(env, "ARGOCD_CHAIN_POLICY="+policyFile)
	}
	env = append(env, options.SidecarEnv...)

	var plugin *Plugin
	if options.Server == Stock {
		env = append(env, pathWith(t, map[string]string{"argocd-chain": Binary(t)}))
		plugin = p.StartStock(t, options.Argo, "chain", ReadFile(t, Root(), "plugin.yaml"), env...)
	} else {
		plugin = p.StartPlugin(t, "chain", Command{Args: append([]string{"serve"}, options.ServeArgs...), Env: env})
	}
	plugin.PolicyFile = policyFile
	return plugin
}

// Sibling starts a stock cmp-server whose generate command is a sh script.
func (p *Pod) Sibling(t testing.TB, name, script string, env ...string) *Plugin {
	t.Helper()
	config := fmt.Sprintf(`apiVersion: argoproj.io/v1alpha1
kind: ConfigManagementPlugin
metadata: {name: %s}
spec:
  generate: {command: [sh, -c, %s]}
`, name, strconv.Quote(script))
	return p.StartStock(t, Argo3, name, config, env...)
}

// StartStock starts a stock cmp-server with config as the plugin.yaml of the plugin name.
func (p *Pod) StartStock(t testing.TB, argo Argo, name, config string, env ...string) *Plugin {
	t.Helper()
	configDir := filepath.Dir(WriteFile(t, "plugin.yaml", config))
	return p.StartPlugin(t, name, Command{
		Path: Tool(t, argo.String()),
		Args: []string{"argocd-cmp-server", "--config-dir-path", configDir},
		Env:  env,
	})
}

// StartPlugin starts a sidecar, and waits until it listens as the plugin name.
func (p *Pod) StartPlugin(t testing.TB, name string, command Command) *Plugin {
	t.Helper()
	plugin := &Plugin{Socket: filepath.Join(p.Sockets, name+".sock"), TempDir: TempDir(t)}
	command.Env = append([]string{"ARGOCD_PLUGINSOCKFILEPATH=" + p.Sockets, "TMPDIR=" + plugin.TempDir}, command.Env...)
	plugin.Process = command.Start(t)
	plugin.Await(t, func() error {
		connection, err := net.Dial("unix", plugin.Socket)
		if err != nil {
			return err
		}
		return connection.Close()
	})
	return plugin
}
