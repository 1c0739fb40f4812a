//go:build linux && (amd64 || arm64)

package sandbox_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"argocd-chain/internal/sandbox"
	"argocd-chain/internal/sandbox/sandboxtest"
)

func script(t *testing.T, text string) sandbox.Program {
	dir := t.TempDir()
	open := must(os.Open(dir))
	t.Cleanup(func() { open.Close() })
	return sandbox.Program{
		Argv: []string{"/bin/sh", "-c", text}, Env: []string{"PATH=/usr/bin:/bin", "TMPDIR=" + dir, "HOME=" + dir},
		Dir: dir, Writable: []*os.File{open},
	}
}

func TestOrdinaryShellToolsWork(t *testing.T) {
	for _, k := range kernels(t) {
		p := script(t, `set -e
			cat /dev/stdin > in; sed -i s/a/b/ in; mkdir d; cp -p in d/copy; ln -s copy d/link; touch -t 200001010000 d/copy
			tar cf - d | (mkdir out && cd out && tar xpf -); [ out/d/copy -ot in ]
			printf '#!/bin/sh\ncat "$1"\n' > show; chmod +x show; ./show out/d/link > "$(mktemp)"; ./show out/d/link > /dev/stdout
			timeout 0.01 sleep 600 || echo "timed out"
			sleep 600 & kill $!; wait $! 2>/dev/null || echo killed
			head -c 4 /dev/urandom | wc -c; id -u > /dev/null; git init -q repo; mv in renamed; rm -r d`)
		p.Stdin = []byte("a\n")
		result := must(k.Run(t.Context(), p))
		if want := "b\ntimed out\nkilled\n4\n"; result.ExitCode != 0 || string(result.Stdout) != want || result.Stderr != "" {
			t.Errorf("%s: exit code %d, stdout %q, stderr %q; want %q", k, result.ExitCode, result.Stdout, result.Stderr, want)
		}
	}
}

func TestProgramGetsOnlyItsOwnEnvironmentAndThreeDescriptors(t *testing.T) {
	t.Setenv("SIDECAR_TOKEN", "secret")
	inherited := must(syscall.Open("/dev/null", syscall.O_RDONLY, 0)) // without close-on-exec
	defer syscall.Close(inherited)
	p := script(t, `env; n=3; while [ $n -lt 100 ]; do [ -e /proc/self/fd/$n ] && echo descriptor $n; n=$((n+1)); done`)
	output := string(must(sandboxtest.Kernel(t).Run(t.Context(), p)).Stdout)
	if !strings.Contains(output, "TMPDIR=") || strings.Contains(output, "secret") || strings.Contains(output, "GOMAXPROCS") || strings.Contains(output, "descriptor") {
		t.Errorf("the program saw:\n%s", output)
	}
}

// stray leaves a process behind in a session of its own, and waits until its id is in the file "stray".
const stray = `(setsid sh -c 'echo $$ > s; mv s stray; exec sleep 600' >/dev/null 2>&1 &); until [ -e stray ]; do sleep 0.01; done; `

func awaitFile(p sandbox.Program, name string) int {
	for {
		if data, err := os.ReadFile(filepath.Join(p.Dir, name)); err == nil {
			return must(strconv.Atoi(strings.TrimSpace(string(data))))
		}
		time.Sleep(10 * time.Millisecond)
	}
}

func isRunning(pid int) bool {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return err == nil && !strings.Contains(string(stat), ") Z ")
}

func wantStrayGone(t *testing.T, p sandbox.Program) {
	t.Helper()
	if pid := awaitFile(p, "stray"); isRunning(pid) {
		t.Errorf("process %d outlived its request", pid)
		_ = syscall.Kill(pid, syscall.SIGKILL)
	}
}

func TestNoProcessOutlivesItsRequest(t *testing.T) {
	k := sandboxtest.Kernel(t)
	for _, unconfined := range []bool{false, true} {
		for _, end := range []string{"exit 0", "exit 3", "kill -9 0"} {
			p := script(t, stray+end)
			p.Unconfined = unconfined
			must(k.Run(t.Context(), p))
			wantStrayGone(t, p)
		}

		p := script(t, stray+"trap '' TERM INT HUP; sleep 600")
		p.Unconfined = unconfined
		ctx, cancel := context.WithCancel(t.Context())
		go func() { awaitFile(p, "stray"); cancel() }()
		if _, err := k.Run(ctx, p); !errors.Is(err, context.Canceled) {
			t.Errorf("a cancelled run gave %v", err)
		}
		wantStrayGone(t, p)
	}
}

func TestProgramCannotKillItsLauncher(t *testing.T) {
	for _, k := range kernels(t) {
		// The ids of the launcher's threads come from the test, so that no other process is tried.
		p := script(t, stray+`echo $PPID > l; mv l launcher; until [ -e threads ]; do sleep 0.01; done
			for id in $(cat threads) -$PPID; do kill -9 $id 2>/dev/null && echo "killed $id"; done; echo done`)
		go func() {
			var ids []string
			for _, thread := range must(os.ReadDir(fmt.Sprintf("/proc/%d/task", awaitFile(p, "launcher")))) {
				ids = append(ids, thread.Name())
			}
			must(0, os.WriteFile(p.Dir+"/t", []byte(strings.Join(ids, " ")), 0o644))
			must(0, os.Rename(p.Dir+"/t", p.Dir+"/threads"))
		}()
		if result, err := k.Run(t.Context(), p); err != nil || string(result.Stdout) != "done\n" {
			t.Errorf("%s: %q, %v", k, result.Stdout, err)
		}
		wantStrayGone(t, p)
	}
}

func TestProgramWithNoSandboxThatKillsItsLauncherFails(t *testing.T) {
	p := script(t, `cat; sleep 600 & echo $! > stray; sleep 1; kill -9 $PPID; wait`)
	p.Unconfined = true
	if _, err := (sandbox.Kernel{}).Run(t.Context(), p); err == nil || !strings.Contains(err.Error(), "launcher died") {
		t.Errorf("got %v", err)
	}
	// With the launcher gone, nobody waits for the kill to take effect.
	for deadline := time.Now().Add(time.Minute); isRunning(awaitFile(p, "stray")) && time.Now().Before(deadline); {
		time.Sleep(10 * time.Millisecond)
	}
	wantStrayGone(t, p)
}

func TestLimitsCountAllDescendantsTogether(t *testing.T) {
	k := sandboxtest.Kernel(t)
	for limit, text := range map[sandbox.Limit]string{
		sandbox.LimitOutput: "yes",
		// Each holds 30 MB, until its input ends.
		sandbox.LimitMemory: "for i in 1 2 3 4; do (head -c 30000000 /dev/zero; sleep 600) | tail -n 1 & done; wait",
		sandbox.LimitDisk:   "for i in 1 2 3; do head -c 600000 /dev/zero > $i; done; sleep 600",
		sandbox.LimitFiles:  "touch $(seq 200); sleep 600",
		sandbox.LimitTasks:  "mkfifo never; for i in $(seq 1100); do (read x < never) & done; wait",
	} {
		t.Run(string(limit), func(t *testing.T) {
			p := script(t, stray+text)
			p.Limits = sandbox.Limits{Output: 1 << 20, Disk: 1 << 20, Files: 100}
			if limit == sandbox.LimitMemory {
				p.Limits.Memory = 64 << 20
			}
			if _, err := k.Run(t.Context(), p); !errors.Is(err, limit) {
				t.Errorf("got %v, want %v", err, limit)
			}
			wantStrayGone(t, p)
		})
	}
}

func TestFilesCannotHideFromTheDiskLimit(t *testing.T) {
	const fill = "head -c 600000 /dev/zero"
	for _, text := range []string{
		"(umask 477; mkdir unlisted); for i in 1 2 3; do " + fill + " > unlisted/$i; done",
		"exec 3>a 4>b 5>c; rm a b c; for i in 3 4 5; do " + fill + " >&$i; done",
	} {
		p := script(t, text+"; sleep 120")
		p.Limits.Disk = 1 << 20
		if _, err := sandboxtest.Kernel(t).Run(t.Context(), p); !errors.Is(err, sandbox.LimitDisk) {
			t.Errorf("%s: got %v", text, err)
		}
		must(0, sandbox.RemoveAll(p.Dir))
	}
}

func TestOutputOfABackgroundProcessIsWholeOrAnError(t *testing.T) {
	t.Parallel() // it waits out the grace
	k := sandboxtest.Kernel(t)
	if result := must(k.Run(t.Context(), script(t, "echo one; (sleep 0.1; echo two) &"))); string(result.Stdout) != "one\ntwo\n" {
		t.Errorf("got %q", result.Stdout)
	}
	if _, err := k.Run(t.Context(), script(t, "echo one; (sleep 600; echo two) &")); !errors.Is(err, sandbox.ErrOutputOpen) {
		t.Errorf("got %v", err)
	}
}

func TestStderrKeepsWholeLinesOfItsEnd(t *testing.T) {
	result := must(sandboxtest.Kernel(t).Run(t.Context(), script(t, "yes 'a long line' | head -n 100000 >&2; echo why >&2; exit 7")))
	if result.ExitCode != 7 || len(result.Stderr) > 64<<10 || !strings.HasPrefix(result.Stderr, "a long line\n") || !strings.HasSuffix(result.Stderr, "why\n") {
		t.Errorf("exit code %d, and %d bytes from %.20q on", result.ExitCode, len(result.Stderr), result.Stderr)
	}
}

func TestProgramNeedNotReadItsInput(t *testing.T) {
	p := script(t, "echo done")
	p.Stdin = make([]byte, 1<<20)
	if result := must(sandboxtest.Kernel(t).Run(t.Context(), p)); string(result.Stdout) != "done\n" {
		t.Errorf("got %q", result.Stdout)
	}
}

func TestProgramIsRefusedWhereItCannotBeConfined(t *testing.T) {
	for _, k := range []sandbox.Kernel{{}, {Seccomp: true}, {Landlock: 1}} {
		p := script(t, "touch ran")
		if _, err := k.Run(t.Context(), p); !errors.Is(err, sandbox.ErrNoSandbox) {
			t.Errorf("%s: got %v", k, err)
		}
		if _, err := os.Stat(p.Dir + "/ran"); err == nil {
			t.Errorf("%s: it ran", k)
		}
	}
}

func TestRemoveAllTakesLockedFolders(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "scratch")
	must(0, exec.Command("sh", "-c", `mkdir -p "$0/a/b" && touch "$0/a/b/c" && chmod 0 "$0/a/b" && chmod 500 "$0/a"`, dir).Run())
	must(0, sandbox.RemoveAll(dir))
	if _, err := os.Lstat(dir); err == nil {
		t.Error("it is still there")
	}
}

func BenchmarkRun(b *testing.B) {
	k := sandbox.Probe()
	for b.Loop() {
		must(k.Run(b.Context(), sandbox.Program{Argv: []string{"/bin/true"}, Unconfined: !k.ConfinesPrograms()}))
	}
}
