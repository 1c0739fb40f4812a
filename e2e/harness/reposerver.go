package harness

import (
	"context"
	"errors"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/alicebob/miniredis/v2"
	"github.com/argoproj/argo-cd/v3/reposerver/apiclient"
)

// RepoServer is a running argocd-repo-server.
type RepoServer struct {
	*Process
	// Address is where it listens, without TLS, and Redis where it caches.
	Address, Redis string
	// TempDir is its TMPDIR, which holds the clones.
	TempDir string
	// Client works for Argo CD 2 as well, whose messages are the same.
	Client apiclient.RepoServerServiceClient
}

var listening = regexp.MustCompile(`is listening on (127\.0\.0\.1:\d+)`)

// StartRepoServer starts a repo-server that finds the pod's plugins.
func (p *Pod) StartRepoServer(t testing.TB, options Options) *RepoServer {
	t.Helper()
	server := &RepoServer{Redis: miniredis.RunT(t).Addr(), TempDir: TempDir(t)}
	state := TempDir(t)
	if options.Argo.hasServersOf35() { // their default cannot go with --disable-tls
		options.RepoServerArgs = append([]string{"--client-ca-path="}, options.RepoServerArgs...)
	}
	server.Process = Command{
		Path: Tool(t, options.Argo.Programs().Server),
		Args: append([]string{
			"argocd-repo-server", "--disable-tls", "--redis", server.Redis, "--redis-compress", "none",
			"--address", "127.0.0.1", "--port", "0", "--metrics-address", "127.0.0.1", "--metrics-port", "0",
		}, options.RepoServerArgs...),
		Env: append([]string{
			"TMPDIR=" + server.TempDir,
			options.Argo.ToolPath(t),
			"ARGOCD_PLUGINSOCKFILEPATH=" + p.Sockets,
			"ARGOCD_ASK_PASS_SOCK=" + filepath.Join(state, "askpass.sock"),
			"ARGOCD_TLS_DATA_PATH=" + state,
			"ARGOCD_GPG_ENABLED=false",
			"ARGOCD_EXEC_TIMEOUT=" + patience.String(),
		}, options.RepoServerEnv...),
	}.Start(t)
	server.Await(t, func() error {
		match := listening.FindStringSubmatch(server.Log())
		if match == nil {
			return errors.New("the repo-server does not listen")
		}
		server.Address = match[1]
		return nil
	})
	connection, err := apiclient.NewConnection(server.Address, 0, &apiclient.TLSConfiguration{DisableTLS: true})
	must(t, err)
	t.Cleanup(func() { _ = connection.Close() })
	server.Client = apiclient.NewRepoServerServiceClient(connection)
	return server
}

// Manifests has the repo-server render an Application afresh, past its own cache.
func (s *RepoServer) Manifests(ctx context.Context, app App) ([]string, error) {
	request, err := app.request()
	if err != nil {
		return nil, err
	}
	reply, err := s.Client.GenerateManifest(ctx, request)
	return reply.GetManifests(), err
}

// Render gives an Application's objects, or the error that its user would see.
func (s *RepoServer) Render(t testing.TB, app App) (Objects, error) {
	manifests, err := s.Manifests(t.Context(), app)
	if err != nil {
		return nil, err
	}
	return parse(manifests)
}

// MustRender gives the objects of an Application that must render.
func (s *RepoServer) MustRender(t testing.TB, app App) Objects {
	t.Helper()
	objects, err := s.Render(t, app)
	if err != nil {
		t.Fatalf("rendering %q with %q: %v", app.Path, clip(app.Source, 200), err)
	}
	return objects
}

// Details is what Argo CD's Parameters tab asks about an Application.
func (s *RepoServer) Details(t testing.TB, app App) (*apiclient.RepoAppDetailsResponse, error) {
	request, err := app.request()
	if err != nil {
		return nil, err
	}
	return s.Client.GetAppDetails(t.Context(), &apiclient.RepoServerAppDetailsQuery{
		Repo: request.Repo, Source: request.ApplicationSource, AppName: request.AppName, NoCache: true,
		KustomizeOptions: request.KustomizeOptions,
	})
}
