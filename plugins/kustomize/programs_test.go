package kustomize_test

import (
	"context"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"sigs.k8s.io/kustomize/kyaml/filesys"

	"argocd-chain/chain/argocd"
	"argocd-chain/chain/chaintest"
	"argocd-chain/chain/host"
	"argocd-chain/chain/object"
)

// programs is a Host whose every program is one function.
type programs struct {
	host.Host
	run   func(host.ProgramCall) host.ProgramResult
	calls []host.ProgramCall
}

func (p *programs) RunProgram(_ context.Context, call host.ProgramCall) (host.ProgramResult, error) {
	p.calls = append(p.calls, call)
	return p.run(call), nil
}

func withPrograms(c chaintest.Case, run func(host.ProgramCall) host.ProgramResult) (chaintest.Case, *programs) {
	fake := &programs{run: run}
	c.Host, c.Request.Grants = fake, host.Grants{
		Versions: map[string][]string{"kustomize": {"v5.0.0"}},
		Tools: map[string]host.Tool{
			"fn":     {Protocol: host.ProtocolKRM, AllowArgs: true, Images: []string{"example.com/fn"}},
			"pinned": {Protocol: host.ProtocolKRM, Images: []string{"example.com/fn:2"}},
			"legacy": {Protocol: host.ProtocolFilter, AllowArgs: true, Kinds: []string{"example.com/v1/Legacy"}},
		},
	}
	return c, fake
}

func replacing(old, replacement string) func(host.ProgramCall) host.ProgramResult {
	return func(call host.ProgramCall) host.ProgramResult {
		return host.ProgramResult{Stdout: []byte(strings.ReplaceAll(string(call.Stdin), old, replacement))}
	}
}

func printing(text string) func(host.ProgramCall) host.ProgramResult {
	return func(host.ProgramCall) host.ProgramResult { return host.ProgramResult{Stdout: []byte(text)} }
}

func function(spec string) string {
	return "{apiVersion: example.com/v1, kind: Fn, metadata: {name: fn, annotations: {config.kubernetes.io/function: '" + spec + "'}}}"
}

const (
	legacy       = "{apiVersion: example.com/v1, kind: Legacy, metadata: {name: old}, argsOneLiner: \"a 'b c'\"}"
	resourceList = "apiVersion: config.kubernetes.io/v1\nkind: ResourceList\n"
)

func transformedBy(config, stream string) chaintest.Case {
	return over(stream, "{path: app}", files{"app/kustomization.yaml": "transformers: [plugin.yaml]", "app/plugin.yaml": config})
}

func TestPluginsResolveToCatalogTools(t *testing.T) {
	for config, want := range map[string]host.ProgramCall{
		function("exec: {path: ./bin/fn, args: [x], envs: [A=1, HOME]}"): {Tool: "fn", Args: []string{"x"}, Env: map[string]string{"A": "1"}},
		function("container: {image: \"example.com/fn:1\"}"):             {Tool: "fn", Env: map[string]string{}},
		function("container: {image: \"example.com/fn:2\"}"):             {Tool: "pinned", Env: map[string]string{}},
		legacy: {Tool: "legacy", Args: []string{"a", "b c"}, Env: map[string]string{}},
	} {
		t.Run(config, func(t *testing.T) {
			c, fake := withPrograms(transformedBy(config, deployment), replacing("nginx:1.0", "nginx:2"))
			outcome, err := c.Run(t)
			if err != nil || outcome.Volatile == "" {
				t.Fatalf("error %v, volatile %q", err, outcome.Volatile)
			}
			wantSame(t, outcome.Objects, parse(t, strings.ReplaceAll(deployment, "nginx:1.0", "nginx:2")))
			got := fake.calls[0]
			if got.Dir != "app" || got.Checkout == "" || (got.PluginConfig != nil) != (config == legacy) {
				t.Errorf("the call is %+v", got)
			}
			if got := (host.ProgramCall{Tool: got.Tool, Args: got.Args, Env: got.Env}); !reflect.DeepEqual(got, want) {
				t.Errorf("got %+v, want %+v", got, want)
			}
		})
	}
}

func TestUnknownPluginFailsOnlyWhereItIsNeeded(t *testing.T) {
	unknown := function("exec: {path: other}")
	c, fake := withPrograms(transformedBy(unknown, deployment), nil)
	c.Fails(t, "transformers[0]: Fn/fn", "a krm tool named other")
	c.Files["app/kustomization.yaml"] = "resources: [plugin.yaml]"
	wantNames(t, c.Objects(t), "Deployment/web Fn/fn")
	c.Files["app/kustomization.yaml"], c.Files["app/plugin.yaml"] = "transformers: [plugin.yaml]", function("exec: {path: pinned, args: [x]}")
	c.Fails(t, "takes no args")
	if len(fake.calls) > 0 {
		t.Errorf("%d programs ran", len(fake.calls))
	}
}

func TestFunctionThatChangesNothingKeepsTheStream(t *testing.T) {
	for _, config := range []string{function("exec: {path: fn}"), legacy} {
		c, _ := withPrograms(transformedBy(config, awkward), replacing("", ""))
		// Like kustomize, a function needs annotations of its own, so an empty map of them may go.
		wantUnchanged(t, c.Objects(t), strings.Replace(awkward, ", annotations: {}", "", 1))
	}
}

func TestGeneratedObjectsCanAskForAHashAndAMerge(t *testing.T) {
	c, _ := withPrograms(over(documents(deployment, configMap("settings")), "{}", files{
		"kustomization.yaml": "generators: [fn.yaml]", "fn.yaml": function("exec: {path: fn}"),
	}), printing(resourceList+`items:
- {apiVersion: v1, kind: ConfigMap, data: {c: d}, metadata: {name: settings, annotations: {kustomize.config.k8s.io/behavior: merge}}}
- {apiVersion: v1, kind: Secret, metadata: {name: login, annotations: {kustomize.config.k8s.io/needs-hash: "true"}}}
results: [{severity: warning, message: careful}]`))
	outcome, err := c.Run(t)
	if err != nil || len(outcome.Warnings) != 1 || !strings.Contains(outcome.Warnings.Error(), "careful") {
		t.Fatalf("error %v, warnings %v", err, outcome.Warnings)
	}
	made := outcome.Objects[1]
	if !strings.HasPrefix(made.Name, "login-") {
		t.Errorf("the name is %s", made.Name)
	}
	chaintest.WantField(t, outcome.Objects[0], "[data,metadata.annotations]", `[{"a":"b","c":"d"}]`)
	chaintest.WantField(t, outcome.Objects[2], "spec.template.spec.containers.0.envFrom.1.secretRef.name", `"`+made.Name+`"`)
}

func TestBrokenPluginGivesNoPartialApp(t *testing.T) {
	for output, want := range map[string]string{
		"":                         "ResourceList",
		"chatter\n":                "line 1",
		resourceList + "items: []": "gave back no objects",
		resourceList + "items: [" + configMap("a") + "]\nresults: [{severity: error, message: refused}]": "refused",
	} {
		c, _ := withPrograms(transformedBy(function("exec: {path: fn}"), deployment), printing(output))
		c.Fails(t, "stage 2 (kustomize)", `tool "fn"`, want)
	}
	c, _ := withPrograms(transformedBy(legacy, deployment), printing(""))
	c.Fails(t, "gave back no objects")
	c, _ = withPrograms(transformedBy(legacy, deployment), func(call host.ProgramCall) host.ProgramResult {
		return host.ProgramResult{ExitCode: 3, Stdout: call.Stdin, Stderr: "no key"}
	})
	c.Fails(t, "exit code 3", "no key")
}

// oldBinary is a kustomize from before the flags for Helm.
func oldBinary(t *testing.T) func(host.ProgramCall) host.ProgramResult {
	return func(call host.ProgramCall) host.ProgramResult {
		if len(call.Args) > 2 {
			return host.ProgramResult{ExitCode: 1, Stderr: "Error: unknown flag: --helm-kube-version"}
		}
		objects, err := byKrusty(filesys.MakeFsOnDisk(), filepath.Join(call.Checkout, call.Dir))
		if err != nil {
			return host.ProgramResult{ExitCode: 1, Stderr: "# Warning: old\nError: " + err.Error()}
		}
		printed, err := object.YAML(objects)
		if err != nil {
			t.Error(err)
		}
		return host.ProgramResult{Stdout: printed}
	}
}

func TestAdditionalVersionEqualsTheLibrary(t *testing.T) {
	stream := documents(deployment, configMap("twin"), configMap("twin, labels: {a: b}"),
		"{apiVersion: batch/v1, kind: Job, metadata: {generateName: a-}}",
		configMap("local, annotations: {config.kubernetes.io/local-config: 'true'}"))
	const fields = "namePrefix: p-, nameSuffix: -s, images: ['nginx:2'], commonAnnotations: {a: b}"
	for _, others := range []files{nil, {"kustomization.yml": "\uFEFFnamespace: shop\nresources: [a.yaml]", "a.yaml": configMap("a")}} {
		c, _ := withPrograms(over(stream, "{version: v5.0.0, "+fields+"}", others), oldBinary(t))
		c.Request.Env = argocd.Env{argocd.EnvKubeVersion: "1.30"}
		got, want := sorted(c.Objects(t)), sorted(over(stream, "{version: v5.8.1, "+fields+"}", others).Objects(t))
		if !reflect.DeepEqual(got, want) {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestAdditionalVersionKeepsKeysThatTheLibraryLacks(t *testing.T) {
	c, _ := withPrograms(over(deployment, "{version: v5.0.0, namePrefix: p-}", files{"kustomization.yaml": "future: 1"}),
		func(call host.ProgramCall) host.ProgramResult {
			written, _ := os.ReadFile(filepath.Join(call.Checkout, "kustomization.yaml"))
			if want := "future: 1\nnamePrefix: p-\nresources:\n- argocd-chain-stream.yaml\n"; string(written) != want {
				t.Errorf("got %q, want %q", written, want)
			}
			return host.ProgramResult{Stdout: []byte(deployment)}
		})
	c.Objects(t)
}

func TestAdditionalVersionsErrors(t *testing.T) {
	c, _ := withPrograms(over(documents(configMap("a, namespace: one"), configMap("a, namespace: two")), "{version: v5.0.0, namespace: x}", nil), oldBinary(t))
	if message := c.Fails(t, "kustomize v5.0.0 failed: namespace transformation produces ID conflict"); strings.Contains(message, "data") {
		t.Errorf("an object shows: %s", message)
	}
	c, _ = withPrograms(over(deployment, "{version: v5.0.1}", nil), nil)
	c.Fails(t, "known: v5.8.3, v5.8.1, v5.0.0")
}
