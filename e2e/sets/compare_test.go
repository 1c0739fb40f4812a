package sets

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/yaml"

	"argocd-chain/e2e/harness"
)

type mapping = map[string]any

// world is what the generators see.
type world struct {
	repo        *harness.Repo
	clusters    string
	newGlobbing bool
}

// setCase is the spec of an ApplicationSet, in which REPO stands for the repository's URL.
type setCase struct {
	name string
	spec mapping
}

// outcome is what Argo CD made of a case.
type outcome struct {
	apps   int
	failed bool
}

// compare expands all the cases in one command, each in a namespace of its own.
func (w world) compare(t *testing.T, cases []setCase) []outcome {
	folder, texts := harness.TempDir(t), make([]string, len(cases))
	for i, c := range cases {
		id := fmt.Sprint("set-", i)
		text, err := yaml.Marshal(mapping{
			"apiVersion": "argoproj.io/v1alpha1", "kind": "ApplicationSet", "metadata": mapping{"name": id, "namespace": id}, "spec": c.spec,
		})
		if err != nil {
			t.Fatal(err)
		}
		texts[i] = strings.ReplaceAll(string(text), "REPO", w.repo.URL())
		harness.Files{id + ".yaml": texts[i]}.WriteTo(t, folder)
	}
	result := harness.Run(t, w.repo.Dir, "expand", folder, "--repo-url", w.repo.URL(), "--argocd-version", harness.Argo3.Tag(),
		"--clusters", harness.WriteFile(t, "clusters.yaml", w.clusters), fmt.Sprint("--new-git-file-globbing=", w.newGlobbing))
	if strings.Contains(result.Stderr, "worker crashed") || result.ExitCode != min(len(result.Stderr), 1) {
		t.Fatalf("exit code %d:\n%s", result.ExitCode, result.Stderr)
	}
	ours := map[string][]v1alpha1.Application{}
	for _, o := range harness.Parse(t, result.Stdout) {
		var app v1alpha1.Application
		reencode(t, o.Object, &app)
		ours[app.Namespace] = append(ours[app.Namespace], app)
	}

	reference := newController(t, w)
	outcomes := make([]outcome, len(cases))
	for i, c := range cases {
		id := fmt.Sprint("set-", i)
		generated, err := reference.generate([]byte(texts[i]))
		created := creatable(generated)
		outcomes[i] = outcome{len(created), err != nil || len(created) < len(generated)}
		complaints := slices.DeleteFunc(strings.Split(result.Stderr, "\n"), func(line string) bool {
			return !strings.Contains(line, fmt.Sprintf("ApplicationSet %q", id))
		})
		difference := cmp.Diff(savedParts(t, created), savedParts(t, ours[id]))
		if difference != "" || outcomes[i].failed != (len(complaints) > 0) {
			t.Errorf("%s:\n%s\nArgo CD's error: %v\nours: %q\n(-Argo CD +ours):\n%s", c.name, texts[i], err, complaints, difference)
		}
	}
	return outcomes
}

// creatable leaves out what the controller refuses for a repeated name, and the API server for an invalid one.
func creatable(apps []v1alpha1.Application) []v1alpha1.Application {
	count := map[string]int{}
	for _, app := range apps {
		count[app.Name]++
	}
	return slices.DeleteFunc(slices.Clone(apps), func(app v1alpha1.Application) bool {
		return count[app.Name] > 1 || len(validation.IsDNS1123Subdomain(app.Name)) > 0
	})
}

// savedParts is, by name, all that the controller saves of each Application.
func savedParts(t *testing.T, apps []v1alpha1.Application) mapping {
	byName := map[string]v1alpha1.Application{}
	for _, app := range apps {
		saved := v1alpha1.Application{Spec: app.Spec, Operation: app.Operation}
		saved.Namespace, saved.Labels, saved.Annotations, saved.Finalizers = app.Namespace, app.Labels, app.Annotations, app.Finalizers
		byName[app.Name] = saved
	}
	var parts mapping
	reencode(t, byName, &parts)
	return parts
}

func reencode(t *testing.T, from, into any) {
	data, err := json.Marshal(from)
	if err == nil {
		err = json.Unmarshal(data, into)
	}
	if err != nil {
		t.Fatalf("%v in %s", err, data)
	}
}

func parse(t *testing.T, text string) (fields mapping) {
	if err := yaml.Unmarshal([]byte(text), &fields); err != nil {
		t.Fatalf("%v in\n%s", err, text)
	}
	return fields
}
