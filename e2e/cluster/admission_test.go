package cluster

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"argocd-chain/e2e/harness"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

const sidecar = "argocd-chain"

func TestDeployedPodIsRestricted(t *testing.T) {
	c := startCluster(t)
	c.apply(t, "{apiVersion: v1, kind: Namespace, metadata: {name: argocd, labels: {pod-security.kubernetes.io/enforce: restricted}}}")
	deploy := filepath.Join(harness.Root(), "deploy")

	for _, component := range []string{"sidecar", "stock"} {
		t.Run("kustomize "+component, func(t *testing.T) {
			repo := harness.NewRepo(t, harness.Files{
				"argocd.yaml":        harness.ReadFile(t, argoManifests(t), "namespace-install.yaml"),
				"kustomization.yaml": fmt.Sprintf("{namespace: argocd, resources: [argocd.yaml], components: [deploy/%s]}", component),
			})
			repo.Copy(t, "deploy", deploy)
			c.wantAdmitted(t, harness.Command{Path: harness.Tool(t, "kustomize"), Args: []string{"build", repo.Dir}}.Run(t).Objects(t))
		})
	}

	var values []string
	for _, file := range []string{"values.yaml", "values-stock.yaml"} { // the second adds to the first
		values = append(values, "--values="+filepath.Join(deploy, "helm", file))
		t.Run("helm "+file, func(t *testing.T) {
			chart := filepath.Join(harness.Corpus(t), harness.CaseNamed(t, "argo-cd-chart").Dir)
			args := append([]string{"template", "argocd", chart, "--namespace=argocd", "--set=chain.image=registry.example.com/argocd-chain:1"}, values...)
			c.wantAdmitted(t, harness.Command{Path: harness.Tool(t, "helm4"), Args: args}.Run(t).Objects(t))
		})
	}
}

// wantAdmitted makes the repo-server's pod as a ReplicaSet would, for Pod Security only warns of a Deployment.
func (c *cluster) wantAdmitted(t *testing.T, install harness.Objects) {
	rendered := install.Get(t, "Deployment/argocd-repo-server")
	must(t, c.tryCreate(t, rendered))

	var deployment appsv1.Deployment
	must(t, runtime.DefaultUnstructuredConverter.FromUnstructured(rendered.Object, &deployment))
	pod := &corev1.Pod{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"},
		ObjectMeta: deployment.Spec.Template.ObjectMeta,
		Spec:       deployment.Spec.Template.Spec,
	}
	pod.Name, pod.Namespace = "repo-server", "argocd"
	c.apply(t, fmt.Sprintf("{apiVersion: v1, kind: ServiceAccount, metadata: {name: %s, namespace: argocd}}", pod.Spec.ServiceAccountName))
	must(t, c.tryCreate(t, pod))

	i := slices.IndexFunc(pod.Spec.Containers, func(c corev1.Container) bool { return c.Name == sidecar })
	if i < 0 {
		t.Fatalf("the pod has no container %s", sidecar)
	}
	pod.Spec.Containers[i].SecurityContext = nil // shows that the level is enforced
	harness.WantError(t, c.tryCreate(t, pod), `violates PodSecurity "restricted`, sidecar)
}

// tryCreate passes an object through validation and admission, and stores nothing.
func (c *cluster) tryCreate(t *testing.T, object runtime.Object) error {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	must(t, err)
	plain := &unstructured.Unstructured{Object: fields}
	_, err = c.resource(plain).Create(t.Context(), plain, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}, FieldValidation: metav1.FieldValidationStrict})
	return err
}
