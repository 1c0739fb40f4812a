// Package remotes tests fetching against real servers on loopback: distribution,
// a chart repository that Helm indexed, and git http-backend.
package remotes

import (
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"golang.org/x/crypto/bcrypt"

	"argocd-chain/e2e/harness"
)

func TestMain(m *testing.M) { os.Exit(harness.RunOffline(m)) }

const username, password = "robot", "correct horse"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// site serves over TLS to those who know the password.
type site struct {
	*httptest.Server
	caFile string
}

func startSite(t *testing.T, handler http.Handler) site {
	s := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, given, _ := r.BasicAuth(); user != username || given != password {
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	s.Config.ErrorLog = log.New(io.Discard, "", 0)
	s.StartTLS()
	t.Cleanup(s.Close)
	return site{s, pemFile(t, "CERTIFICATE", s.Certificate().Raw)}
}

func pemFile(t *testing.T, kind string, der []byte) string {
	return harness.WriteFile(t, "file.pem", string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})))
}

// entry is an item of the policy's remotes, for the project shop.
func (s site) entry(t *testing.T, url, passwordFile string) string {
	return fmt.Sprintf("- {url: %q, usernameFile: %q, passwordFile: %q, caFile: %q, projects: [shop]}\n",
		url, harness.WriteFile(t, "username", username), passwordFile, s.caFile)
}

// sources is a chart repository and a registry with the same charts, and a user
// whose Helm is logged in to both.
type sources struct {
	site
	dir      string
	registry *harness.Process
	// repository and oci are the two repository URLs.
	repository, oci string
	// passwordFile is the one that policy names.
	passwordFile string
	userEnv      []string
}

func startSources(t *testing.T) *sources {
	s := &sources{dir: harness.TempDir(t), passwordFile: harness.WriteFile(t, "password", password+"\n")}
	s.site = startSite(t, http.StripPrefix("/charts", http.FileServer(http.Dir(s.dir))))
	s.repository = s.URL + "/charts"
	s.userEnv = []string{"HOME=" + harness.TempDir(t), "SSL_CERT_FILE=" + s.caFile}

	hash, err := bcrypt.GenerateFromPassword([]byte(password), bcrypt.MinCost)
	must(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(s.TLS.Certificates[0].PrivateKey)
	must(t, err)
	config := fmt.Sprintf(`{version: 0.1, storage: {inmemory: {}}, auth: {htpasswd: {realm: test, path: %q}},
  http: {addr: "127.0.0.1:0", tls: {certificate: %q, key: %q}}}`,
		harness.WriteFile(t, "htpasswd", username+":"+string(hash)), s.caFile, pemFile(t, "PRIVATE KEY", key))
	s.registry = harness.Command{Path: harness.Tool(t, "registry"), Args: []string{harness.WriteFile(t, "config.yaml", config)}}.Start(t)
	var host string
	s.registry.Await(t, func() error {
		match := regexp.MustCompile(`listening on (\S+)\n`).FindStringSubmatch(s.registry.Log())
		if match == nil {
			return errors.New("the registry does not listen")
		}
		host = match[1]
		return nil
	})
	s.oci = "oci://" + host + "/charts"

	s.helm(t, harness.Helm4, "registry", "login", host, "--username", username, "--password", password, "--ca-file", s.caFile)
	s.helm(t, harness.Helm4, "repo", "index", s.dir)
	s.helm(t, harness.Helm4, "repo", "add", "test", s.repository, "--username", username, "--password", password, "--ca-file", s.caFile)
	return s
}

func (s *sources) helm(t *testing.T, helm harness.Helm, args ...string) string {
	t.Helper()
	result := harness.Command{Path: harness.Tool(t, helm.String()), Args: args, Env: s.userEnv}.Run(t)
	return result.Output(t)
}

// publish packages a chart of one ConfigMap, and gives it to both sources.
func (s *sources) publish(t *testing.T, name string, versions ...string) {
	t.Helper()
	for _, version := range versions {
		dir := filepath.Join(harness.TempDir(t), name)
		harness.Files{
			"Chart.yaml":  fmt.Sprintf("{apiVersion: v2, name: %s, version: %s}", name, version),
			"values.yaml": "greeting: hello",
			"templates/map.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: {{ .Chart.Name }} }, " +
				"data: {version: {{ quote .Chart.Version }}, greeting: {{ quote .Values.greeting }} }}",
		}.WriteTo(t, dir)
		s.helm(t, harness.Helm4, "package", dir, "--destination", s.dir)
		s.helm(t, harness.Helm4, "push", s.archive(name, version), s.oci, "--ca-file", s.caFile)
	}
	s.helm(t, harness.Helm4, "repo", "index", s.dir)
	s.helm(t, harness.Helm4, "repo", "update")
}

func (s *sources) archive(name, version string) string {
	return filepath.Join(s.dir, name+"-"+version+".tgz")
}

func (s *sources) policy(t *testing.T) string {
	return "remotes:\n" + s.entry(t, s.repository, s.passwordFile) + s.entry(t, s.oci, s.passwordFile)
}

func (s *sources) stop() {
	s.Close()
	s.registry.Stop()
}

func shopApp(t *testing.T, files harness.Files) harness.App {
	return harness.App{Repo: harness.NewRepo(t, files), Project: "shop", Source: harness.ByChain}
}

func chartApp(t *testing.T, repoURL, name, version string) harness.App {
	return shopApp(t, harness.Files{"chain.yaml": harness.ChainFile(
		fmt.Sprintf("stages: [{helm: {repoURL: %q, chart: %s, targetRevision: %q}}]", repoURL, name, version))})
}

func wantVersion(t *testing.T, objects harness.Objects, name, want string) {
	t.Helper()
	if got := objects.Field(t, "ConfigMap/"+name, "data", "version"); got != want {
		t.Errorf("%s is at version %v, want %s", name, got, want)
	}
}
