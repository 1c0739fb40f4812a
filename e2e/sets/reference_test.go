// Package sets compares the Applications of `argocd-chain expand` with those of Argo CD's own
// generator code, whose git generators ask a real repo-server.
package sets

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/argoproj/argo-cd/v3/applicationset/controllers/template"
	"github.com/argoproj/argo-cd/v3/applicationset/generators"
	"github.com/argoproj/argo-cd/v3/applicationset/utils"
	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"github.com/argoproj/argo-cd/v3/reposerver/apiclient"
	"github.com/argoproj/argo-cd/v3/util/argo"
	"github.com/sirupsen/logrus"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"argocd-chain/e2e/harness"
)

// controller is Argo CD's ApplicationSet controller, up to where it would save the Applications.
type controller struct {
	generators map[string]generators.Generator
	cluster    secretStore
}

func newController(t *testing.T, w world) *controller {
	logrus.SetOutput(io.Discard)
	store := secretStore{}
	for document := range strings.SplitSeq(w.clusters, "\n---\n") {
		var secret corev1.Secret
		if err := yaml.Unmarshal([]byte(document), &secret); err != nil {
			t.Fatal(err)
		}
		for key, value := range secret.StringData {
			if secret.Data == nil {
				secret.Data = map[string][]byte{}
			}
			secret.Data[key] = []byte(value)
		}
		store.secrets = append(store.secrets, secret)
	}
	slices.SortFunc(store.secrets, func(a, b corev1.Secret) int { return cmp.Compare(a.Name, b.Name) })
	api := httptest.NewServer(store)
	t.Cleanup(api.Close)
	clientset, err := kubernetes.NewForConfig(&rest.Config{Host: api.URL, QPS: -1})
	if err != nil {
		t.Fatal(err)
	}
	repos := &repoServer{
		server: harness.NewPod(t).StartRepoServer(t, harness.Options{Argo: harness.Argo3}), newGlobbing: w.newGlobbing,
		files: map[[3]string]map[string][]byte{}, folders: map[[2]string][]string{},
	}
	return &controller{generators.GetGenerators(t.Context(), store, clientset, "argocd", repos, nil, generators.SCMConfig{}), store}
}

func (c *controller) generate(text []byte) (apps []v1alpha1.Application, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			apps, err = nil, fmt.Errorf("panic: %v", cause)
		}
	}()
	// The API server converts no number to a string, as yaml.Unmarshal would.
	data, err := yaml.YAMLToJSON(text)
	if err != nil {
		return nil, err
	}
	var set v1alpha1.ApplicationSet
	if err := json.Unmarshal(data, &set); err != nil {
		return nil, err
	}
	apps, _, err = template.GenerateApplications(logrus.NewEntry(logrus.StandardLogger()), set, c.generators, &utils.Render{}, c.cluster)
	if err != nil {
		return nil, err
	}
	for i := range apps {
		apps[i].Spec = *argo.NormalizeApplicationSpec(&apps[i].Spec)
	}
	return apps, nil
}

// secretStore is the API server, both as a client and over HTTP. Every project exists in it.
type secretStore struct {
	client.Client
	secrets []corev1.Secret
}

func (s secretStore) Get(context.Context, client.ObjectKey, client.Object, ...client.GetOption) error {
	return nil
}

func (s secretStore) List(_ context.Context, list client.ObjectList, options ...client.ListOption) error {
	list.(*corev1.SecretList).Items = s.matching(new(client.ListOptions).ApplyOptions(options).LabelSelector)
	return nil
}

func (s secretStore) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	selector, err := labels.Parse(r.URL.Query().Get("labelSelector"))
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(corev1.SecretList{Items: s.matching(selector)}) // the client reports a broken reply
}

func (s secretStore) matching(selector labels.Selector) (found []corev1.Secret) {
	for _, secret := range s.secrets {
		if selector.Matches(labels.Set(secret.Labels)) {
			found = append(found, *secret.DeepCopy())
		}
	}
	return found
}

// repoServer asks the real one once for each listing.
type repoServer struct {
	server      *harness.RepoServer
	newGlobbing bool
	files       map[[3]string]map[string][]byte
	folders     map[[2]string][]string
}

func localRepository(url string) (*v1alpha1.Repository, error) {
	if !strings.HasPrefix(url, "file://") {
		return nil, fmt.Errorf("%q is no repository of the test's", url)
	}
	return &v1alpha1.Repository{Repo: url}, nil
}

func (r *repoServer) GetFiles(ctx context.Context, url, revision, _, pattern string, _, _ bool) (map[string][]byte, error) {
	key := [3]string{url, revision, pattern}
	if files, known := r.files[key]; known {
		return files, nil
	}
	repo, err := localRepository(url)
	if err != nil {
		return nil, err
	}
	reply, err := r.server.Client.GetGitFiles(ctx, &apiclient.GitFilesRequest{
		Repo: repo, Revision: revision, Path: pattern, SubmoduleEnabled: true, NewGitFileGlobbingEnabled: r.newGlobbing,
	})
	if err == nil {
		r.files[key] = reply.GetMap()
	}
	return reply.GetMap(), err
}

func (r *repoServer) GetDirectories(ctx context.Context, url, revision, _ string, _, _ bool) ([]string, error) {
	key := [2]string{url, revision}
	if folders, known := r.folders[key]; known {
		return folders, nil
	}
	repo, err := localRepository(url)
	if err != nil {
		return nil, err
	}
	reply, err := r.server.Client.GetGitDirectories(ctx, &apiclient.GitDirectoriesRequest{Repo: repo, Revision: revision, SubmoduleEnabled: true})
	if err == nil {
		r.folders[key] = reply.GetPaths()
	}
	return reply.GetPaths(), err
}
