// Package cluster tests the plugin with a real API server and Argo CD's application controller.
package cluster

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"argocd-chain/e2e/harness"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
)

// The controller serves its metrics on every interface, so it is given only loopback.
func TestMain(m *testing.M) {
	if os.Getenv("KUBE_BIN") == "" {
		os.Exit(m.Run())
	}
	os.Exit(harness.RunOffline(m))
}

// cluster is an API server with no nodes and no controllers.
type cluster struct {
	*harness.Process
	kubeconfig string
	client     dynamic.Interface
}

func startCluster(t *testing.T) *cluster {
	bin := os.Getenv("KUBE_BIN")
	if bin == "" {
		t.Skip("skipped: KUBE_BIN is not set; run `make e2e-cluster`")
	}
	state := harness.TempDir(t)
	etcd, peer := "http://127.0.0.1:"+freePort(t), "http://127.0.0.1:"+freePort(t)
	harness.Command{Path: filepath.Join(bin, "etcd"), Args: []string{
		"--data-dir=" + filepath.Join(state, "etcd"), "--listen-client-urls=" + etcd, "--advertise-client-urls=" + etcd,
		"--listen-peer-urls=" + peer, "--initial-advertise-peer-urls=" + peer, "--initial-cluster=default=" + peer,
	}}.Start(t)

	key, err := rsa.GenerateKey(rand.Reader, 2048)
	must(t, err)
	keyFile := harness.WriteFile(t, "key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})))
	token, port := rand.Text(), freePort(t)
	c := &cluster{kubeconfig: harness.WriteFile(t, "kubeconfig", fmt.Sprintf(`apiVersion: v1
kind: Config
current-context: e2e
contexts: [{name: e2e, context: {cluster: e2e, user: admin, namespace: argocd}}]
clusters: [{name: e2e, cluster: {server: "https://127.0.0.1:%s", certificate-authority: %q}}]
users: [{name: admin, user: {token: %q}}]
`, port, filepath.Join(state, "apiserver.crt"), token))}
	c.Process = harness.Command{Path: filepath.Join(bin, "kube-apiserver"), Args: []string{
		"--etcd-servers=" + etcd, "--cert-dir=" + state,
		"--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--secure-port=" + port,
		"--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.0.0.0/24", "--authorization-mode=RBAC",
		"--token-auth-file=" + harness.WriteFile(t, "tokens.csv", token+",admin,admin,system:masters\n"),
		"--service-account-issuer=https://e2e.example.com", "--service-account-key-file=" + keyFile, "--service-account-signing-key-file=" + keyFile,
	}}.Start(t)
	c.Await(t, func() error { return c.connect(t) })
	return c
}

// connect fails until the server has written its certificate and is ready.
func (c *cluster) connect(t *testing.T) error {
	config, err := clientcmd.BuildConfigFromFlags("", c.kubeconfig)
	if err != nil {
		return err
	}
	config.QPS = -1
	typed, err := kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	if c.client, err = dynamic.NewForConfig(config); err != nil {
		return err
	}
	return typed.RESTClient().Get().AbsPath("/readyz").Do(t.Context()).Error()
}

func (c *cluster) resource(object *unstructured.Unstructured) dynamic.ResourceInterface {
	resource, _ := meta.UnsafeGuessKindToResource(object.GroupVersionKind())
	return c.client.Resource(resource).Namespace(object.GetNamespace())
}

// apply retries, since a new CRD takes a moment to be served.
func (c *cluster) apply(t *testing.T, texts ...string) {
	t.Helper()
	for _, object := range harness.Parse(t, texts...) {
		c.Await(t, func() error {
			_, err := c.resource(object).Apply(t.Context(), object.GetName(), object, metav1.ApplyOptions{FieldManager: "e2e", Force: true})
			return err
		})
	}
}

// get reads the live object that a manifest names.
func (c *cluster) get(t *testing.T, manifest string) (*unstructured.Unstructured, error) {
	object := harness.Parse(t, manifest)[0]
	return c.resource(object).Get(t.Context(), object.GetName(), metav1.GetOptions{})
}

// argoManifests is the folder of Argo CD's own manifests, in its Go module.
func argoManifests(t *testing.T) string {
	dir, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/argoproj/argo-cd/v3").Output()
	must(t, err)
	return filepath.Join(strings.TrimSpace(string(dir)), "manifests")
}

func freePort(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	_, port, err := net.SplitHostPort(listener.Addr().String())
	must(t, err)
	return port
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
