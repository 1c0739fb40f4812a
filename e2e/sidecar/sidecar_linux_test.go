// Package sidecar tests the server as a process: its user, its signals and its children.
package sidecar

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"argocd-chain/e2e/harness"
)

func chart(template string) harness.Files {
	return harness.Files{
		"Chart.yaml":       "apiVersion: v2\nname: web\nversion: 1.0.0\n",
		"templates/a.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {value: '" + template + "'}}",
	}
}

func pack(t *testing.T, files harness.Files) harness.Upload {
	return harness.Pack(t, harness.App{Repo: harness.NewRepo(t, files), Source: harness.ByChain})
}

// children lists the processes that pid started.
func children(pid int) (pids []string) {
	lists, _ := filepath.Glob("/proc/[0-9]*/status")
	for _, name := range lists {
		if status, _ := os.ReadFile(name); strings.Contains(string(status), fmt.Sprintf("\nPPid:\t%d\n", pid)) {
			pids = append(pids, filepath.Base(filepath.Dir(name)))
		}
	}
	return pids
}

func isRunning(pid string) bool {
	status, err := os.ReadFile("/proc/" + pid + "/status")
	return err == nil && !strings.Contains(string(status), "\nState:\tZ")
}

func TestServeNeedsNoPrivilege(t *testing.T) {
	setpriv, err := exec.LookPath("setpriv")
	if err != nil || os.Getuid() != 0 {
		t.Skip("skipped: to become uid 999 takes root and setpriv")
	}
	pod, home := harness.NewPod(t), harness.TempDir(t)
	binary := filepath.Join(home, "argocd-chain")
	harness.Files{"policy.yaml": harness.PolicyFile("commands: [{}]"), "argocd-chain": harness.ReadFile(t, harness.Binary(t))}.WriteTo(t, home)
	for _, name := range []string{home, pod.Sockets, binary} {
		if err := os.Chmod(name, 0o777); err != nil {
			t.Fatal(err)
		}
	}
	plugin := pod.StartPlugin(t, "chain", harness.Command{Path: setpriv, Dir: home, Env: []string{"TMPDIR=" + home}, Args: []string{
		"--reuid=999", "--regid=999", "--clear-groups", "--inh-caps=-all", "--bounding-set=-all", "--no-new-privs",
		binary, "serve", "--policy", filepath.Join(home, "policy.yaml"),
	}})

	files := chart("{{ .Values.user }}")
	files["chain.yaml"] = harness.ChainFile("stages: [{exec: {command: ./user.sh, protocol: files}}, {helm: {}}, {kustomize: {namePrefix: x-}}]")
	files["user.sh"] = "#!/bin/sh\necho \"user: $(id -u)\" > values.yaml\n"
	manifests, err := plugin.Generate(t.Context(), pack(t, files))
	if err != nil {
		t.Fatal(err)
	}
	if got := harness.Parse(t, manifests...).Field(t, "ConfigMap/x-a", "data", "value"); got != "999" {
		t.Errorf("it ran as %v", got)
	}
	// The kernel gives the files of a process that cannot be inspected to root.
	if info, err := os.Stat(fmt.Sprintf("/proc/%d/environ", plugin.Pid())); err != nil || info.Sys().(*syscall.Stat_t).Uid != 0 {
		t.Errorf("the supervisor's environment is open to its user: %v", err)
	}
}

func TestSIGTERMFinishesTheRequestAndLeavesNothing(t *testing.T) {
	asked, proceed := make(chan struct{}), make(chan struct{})
	source := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		close(asked)
		select {
		case <-proceed:
			_, _ = io.WriteString(w, "value: late")
		case <-t.Context().Done():
		}
	}))
	t.Cleanup(source.Close)
	plugin := harness.NewPod(t).StartChain(t, harness.Options{Policy: fmt.Sprintf("remotes: [{url: %q}]", source.URL)})
	files := chart("{{ .Values.value }}")
	files["chain.yaml"] = harness.ChainFile(fmt.Sprintf("stages: [{helm: {valueFiles: [%q]}}]", source.URL+"/values.yaml"))
	upload := pack(t, files)

	var manifests []string
	answered := make(chan error, 1)
	go func() {
		var err error
		manifests, err = plugin.Generate(t.Context(), upload)
		answered <- err
	}()
	select {
	case <-asked:
	case err := <-answered:
		t.Fatalf("it ended before it fetched: %v", err)
	}
	workers := children(plugin.Pid())
	if err := plugin.Signal(syscall.SIGTERM); err != nil || len(workers) == 0 {
		t.Fatal(err, workers)
	}
	plugin.Await(t, func() error {
		if _, err := os.Stat(plugin.Socket); err == nil {
			return os.ErrExist
		}
		return nil
	})
	close(proceed)

	if err := <-answered; err != nil || harness.Parse(t, manifests...).Field(t, "ConfigMap/a", "data", "value") != "late" {
		t.Errorf("got %v, %v", manifests, err)
	}
	if code := plugin.Wait(t); code != 0 {
		t.Errorf("it exited with %d", code)
	}
	for _, pid := range workers {
		if isRunning(pid) {
			t.Errorf("worker %s is left", pid)
		}
	}
	if left, _ := filepath.Glob(filepath.Join(plugin.TempDir, "argocd-chain-run-*")); len(left) > 0 {
		t.Errorf("%v is left", left)
	}
}

func TestAKilledServerTakesItsWorkersAlongAndCanRestart(t *testing.T) {
	pod := harness.NewPod(t)
	plugin := pod.StartChain(t, harness.Options{})
	endless := pack(t, chart("{{ $n := until 100000 }}{{ range $n }}{{ range $n }}{{ range $n }}{{ end }}{{ end }}{{ end }}"))
	go func() { _, _ = plugin.Generate(t.Context(), endless) }()
	var workers []string
	plugin.Await(t, func() error {
		const sparesAndOne = 3
		if workers = children(plugin.Pid()); len(workers) < sparesAndOne {
			return fmt.Errorf("only %v have started", workers)
		}
		return nil
	})
	if err := plugin.Signal(syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	plugin.Wait(t)

	next, ordinary := pod.StartChain(t, harness.Options{}), pack(t, chart("x"))
	next.Await(t, func() error {
		for _, pid := range workers {
			if isRunning(pid) {
				return fmt.Errorf("worker %s is left", pid)
			}
		}
		_, err := next.Generate(t.Context(), ordinary)
		return err
	})
}
