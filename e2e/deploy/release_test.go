package deploy

import (
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"argocd-chain/e2e/harness"
)

const envArgoImage = "ARGOCD_CHAIN_ARGOCD_IMAGE"

func isArgoImage(variable corev1.EnvVar) bool { return variable.Name == envArgoImage }

// withoutArgoImage leaves out the one variable that each way of installing fills otherwise.
func withoutArgoImage(sidecar corev1.Container) corev1.Container {
	sidecar.Env = slices.DeleteFunc(sidecar.Env, isArgoImage)
	return sidecar
}

// argoImageOf is the value that the kubelet would give the sidecar's variable.
func argoImageOf(t *testing.T, objects harness.Objects) string {
	t.Helper()
	env := podOf(t, objects).Containers[1].Env
	at := slices.IndexFunc(env, isArgoImage)
	if at < 0 {
		t.Fatalf("the sidecar has no %s", envArgoImage)
	}
	if env[at].ValueFrom == nil {
		return env[at].Value
	}
	annotation := strings.TrimSuffix(strings.TrimPrefix(env[at].ValueFrom.FieldRef.FieldPath, "metadata.annotations['"), "']")
	return objects.Field(t, repoServer, "spec", "template", "metadata", "annotations", annotation).(string)
}

// wantHelm starts the sidecar with the variable and the policy of an install, and has it render a chart.
func wantHelm(t *testing.T, objects harness.Objects, version string) {
	t.Helper()
	want(t, "the image that the sidecar is told of", argoImageOf(t, objects), podOf(t, objects).Containers[0].Image)
	options := harness.Options{SidecarEnv: []string{
		envArgoImage + "=" + argoImageOf(t, objects), "ARGOCD_CHAIN_POLICY=" + harness.WriteFile(t, "policy.yaml", policyOf(t, objects)),
	}}
	if len(podOf(t, objects).Containers[1].Command) > 0 {
		options.Server = harness.Stock
	}
	repo := harness.NewRepo(t, harness.Files{
		"Chart.yaml":       "{apiVersion: v2, name: c, version: 1.0.0}",
		"templates/a.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: {{ .Capabilities.HelmVersion.Version }}}",
	})
	manifests, err := harness.NewPod(t).StartChain(t, options).Generate(t.Context(), harness.Pack(t, harness.App{Repo: repo, Source: harness.ByChain}))
	if err != nil {
		t.Fatal(err)
	}
	want(t, "the Helm", harness.Parse(t, manifests...)[0].GetName(), version)
}

func TestComponentsTakeTheReleaseOfTheManifests(t *testing.T) {
	// This is how the manifests of a release differ from those in development.
	released := harness.Files{"argo/released/kustomization.yaml": `resources: [../namespace-install]
images: [{name: quay.io/argoproj/argocd, newTag: v3.2.12}]`}
	for _, component := range []string{"sidecar", "stock"} {
		t.Run(component, func(t *testing.T) {
			listed := "components: [deploy/" + component + "]\n"
			wantHelm(t, kustomized(t, "released", listed, released), "v3.18.4")
			wantHelm(t, kustomized(t, "released", listed, released,
				"{name: quay.io/argoproj/argocd, newName: 'mirror.example.com:5000/argocd', newTag: v2.14.21}"), "v3.16.3")
			wantHelm(t, kustomized(t, "released", listed, released, "{name: quay.io/argoproj/argocd, newTag: latest}"), "v4.3.3")
		})
	}
}

func TestValuesTakeTheReleaseOfTheChart(t *testing.T) {
	for _, values := range []string{"values.yaml", "values.yaml,values-stock.yaml"} {
		for set, version := range map[string]string{
			"global.image.tag=":        "v3.19.4", // the corpus has the chart of Argo CD 3.4
			"global.image.tag=v3.2.12": "v3.18.4",
			"global.image.tag=v3.2.12,repoServer.image.tag=v3.5.1-patched@sha256:0123": "v4.2.1",
			"chain.policy.defaults.argocd=2.14":                                        "v3.16.3",
			"chain.policy.defaults.helm=v4":                                            "v4.3.3",
		} {
			t.Run(values+"/"+set, func(t *testing.T) {
				wantHelm(t, helm(t, "helm4", "--values="+values, "--set=chain.image=x,"+set).Objects(t), version)
			})
		}
	}
}

func TestValuesRefuseAReleaseThatIsANumber(t *testing.T) {
	own := harness.WriteFile(t, "own.yaml", "chain: {image: x, policy: {defaults: {argocd: 3.10}}}")
	if result := helm(t, "helm4", "--values=values.yaml,"+own); result.ExitCode == 0 || !strings.Contains(result.Stderr, "quote chain.policy") {
		t.Errorf("Helm gave %d: %s", result.ExitCode, result.Stderr)
	}
}

func TestServeRefusesAnImageThatNamesNoRelease(t *testing.T) {
	result := harness.Command{Args: []string{"serve"}, Env: []string{
		envArgoImage + "=quay.io/argoproj/argocd@sha256:0123", "ARGOCD_PLUGINSOCKFILEPATH=" + harness.TempDir(t),
	}}.Run(t)
	if result.ExitCode == 0 || !strings.Contains(result.Stderr, "name the release in the policy") {
		t.Errorf("serve gave %d: %s", result.ExitCode, result.Stderr)
	}
}
