package harness

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"

	pluginclient "github.com/argoproj/argo-cd/v3/cmpserver/apiclient"
	"github.com/argoproj/argo-cd/v3/util/cmp"
	"github.com/argoproj/argo-cd/v3/util/tgzstream"
	"google.golang.org/protobuf/types/known/emptypb"
)

// chunkSize is the repo-server's default.
const chunkSize = 1024

// Plugin is a running sidecar.
type Plugin struct {
	*Process
	Socket string
	// TempDir is its TMPDIR.
	TempDir string
	// PolicyFile is the path of our sidecar's policy, if it has one.
	PolicyFile string
}

// Upload is a request as the repo-server sends it to a plugin.
type Upload struct {
	Metadata *pluginclient.AppStreamRequest
	Archive  []byte
}

// Pack archives the work tree of the Application's repository with Argo CD's
// own code, leaving out .git.
func Pack(t testing.TB, app App) Upload {
	t.Helper()
	request, err := app.request()
	must(t, err)
	env, err := pluginEnv(request)
	must(t, err)
	file, metadata, err := cmp.GetCompressedRepoAndMetadata(app.Repo.Dir, filepath.Join(app.Repo.Dir, app.Path), env, []string{".git"}, nil)
	must(t, err)
	defer tgzstream.CloseAndDelete(file)
	archive, err := os.ReadFile(file.Name())
	must(t, err)
	return Upload{Metadata: metadata, Archive: archive}
}

// Generate makes the repo-server's calls for one render, on a new connection
// of Argo CD's own client. [Parse] reads the manifests.
func (p *Plugin) Generate(ctx context.Context, upload Upload) ([]string, error) {
	connection, client, err := pluginclient.NewConfigManagementPluginClientSet(p.Socket).NewConfigManagementPluginClient()
	if err != nil {
		return nil, err
	}
	defer connection.Close()
	for range 2 { // once for discovery, and once for git credentials
		if _, err := client.CheckPluginConfiguration(ctx, &emptypb.Empty{}); err != nil {
			return nil, err
		}
	}
	stream, err := client.GenerateManifest(ctx)
	if err != nil {
		return nil, err
	}
	// After io.EOF the reply says why the server stopped listening.
	if err := upload.send(stream); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	reply, err := stream.CloseAndRecv()
	return reply.GetManifests(), err
}

func (u Upload) send(stream cmp.StreamSender) error {
	if err := stream.Send(u.Metadata); err != nil {
		return err
	}
	for chunk := range slices.Chunk(u.Archive, chunkSize) {
		if err := stream.Send(cmp.AppFileRequest(chunk)); err != nil {
			return err
		}
	}
	return nil
}
