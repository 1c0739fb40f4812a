package helm_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"argocd-chain/chain"
	"argocd-chain/chain/chaintest"
)

// otherHelm is a Host that notes what a further binary would be given.
type otherHelm struct {
	chain.Host
	result chain.ProgramResult
	call   chain.ProgramCall
	files  files
}

func (h *otherHelm) RunProgram(_ context.Context, call chain.ProgramCall) (chain.ProgramResult, error) {
	h.call, h.files = call, files{}
	entries, err := os.ReadDir(call.Checkout)
	for _, entry := range entries {
		data, _ := os.ReadFile(filepath.Join(call.Checkout, entry.Name()))
		h.files[entry.Name()] = string(data)
	}
	return h.result, err
}

func withOtherHelm(c chaintest.Case, host *otherHelm) chaintest.Case {
	c.Request.Grants.Versions = map[string][]string{"helm": {"v3.16.3"}}
	return withHost(c, host)
}

func TestAnUnknownVersionListsTheKnownOnes(t *testing.T) {
	withOtherHelm(app("version: v2", showing("1")), &otherHelm{}).Fails(t, `unknown Helm version "v2"`, "known: v4, v3, v3.16.3")
}

func TestAFurtherBinaryGetsOnlyTheChartAndItsValues(t *testing.T) {
	host := &otherHelm{result: chain.ProgramResult{Stdout: []byte("---\n{apiVersion: v1, kind: Pod, metadata: {name: made}}\n")}}
	c := withOtherHelm(appWithChain(`vars: {V: {default: "a,b"}}
stages:
  - helm: {version: v3.16.3, kubeVersion: 1.30+, skipTests: true, values: "a: 1", parameters: [{name: b, value: "x,y"}, {name: c, value: "${V}"}]}
`, needing(`{name: db, version: 1.0.0, repository: "file://../db"}`), chart("db/", "db", "1.0.0", "")), host)

	outcome := outcomeOf(t, c)
	if names := chaintest.Names(outcome.Objects); names != "Pod/made" || outcome.Volatile == "" {
		t.Errorf("the render gave %s, and is volatile because %q", names, outcome.Volatile)
	}
	const want = `template demo ./chart.tgz --namespace=demo --kube-version=1.30 --include-crds --skip-tests --values=values-1 --set=b=x\,y --set-file=c=values-2`
	if got := strings.Join(host.call.Args, " "); got != want || host.call.Binary != (chain.Binary{Name: "helm", Version: "v3.16.3"}) {
		t.Errorf("%v ran with\n%s, want\n%s", host.call.Binary, got, want)
	}
	if len(host.files) != 3 || host.files["values-1"] != "a: 1" || host.files["values-2"] != "a,b" {
		t.Errorf("its folder held %.40q", host.files)
	}
	if _, err := os.Stat(host.call.Checkout); err == nil {
		t.Error("its folder is still there")
	}
	wantShown(t, app("chart: chart.tgz", files{"app/chart.tgz": host.files["chart.tgz"]}), `db="1.0.0" web="1.0.0"`)
}

func TestAFurtherBinarysWarningsStayOutOfItsError(t *testing.T) {
	host := &otherHelm{result: chain.ProgramResult{
		ExitCode: 1, Stderr: "coalesce.go:1: warning: ignoring (" + secret + ")\nError: port must be set\n\nUse --debug flag to render out invalid YAML\n",
	}}
	wantFailure(t, withOtherHelm(app("version: v3.16.3", showing("1")), host), "Helm v3.16.3 failed with exit code 1: port must be set")
}

func TestAParametersNameCannotHaveAFurtherBinaryReadAFile(t *testing.T) {
	for _, name := range []string{"a=/creds/token,b", "a={/creds/token},b", "a=values-1,b"} {
		host := &otherHelm{}
		fields := fmt.Sprintf("version: v3.16.3, fileParameters: [{name: %q, path: Chart.yaml}]", name)
		withOtherHelm(app(fields, showing("1")), host).Fails(t, "cannot set the parameter")
		if host.call.Args != nil {
			t.Errorf("it ran with %q", host.call.Args)
		}
	}
}
