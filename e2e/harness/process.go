package harness

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// patience is long, because a loaded machine is no failure.
const patience = 3 * time.Minute

// Process is a server that ends with its test.
type Process struct {
	command *exec.Cmd
	logFile string
	exited  chan struct{}
	stop    sync.Once
}

// Start runs the command in the background, in a process group of its own.
func (c Command) Start(t testing.TB) *Process {
	t.Helper()
	if c.Path == "" {
		c.Path = Binary(t)
	}
	if c.Dir == "" {
		c.Dir = TempDir(t)
	}
	p := &Process{command: exec.Command(c.Path, c.Args...), logFile: filepath.Join(TempDir(t), "log"), exited: make(chan struct{})}
	log, err := os.Create(p.logFile)
	must(t, err)
	defer log.Close()
	p.command.Dir = c.Dir
	p.command.Env = append(bareEnv(t), c.Env...)
	p.command.Stdout, p.command.Stderr = log, log
	p.command.SysProcAttr = serverAttributes()
	must(t, p.command.Start())
	go func() {
		_ = p.command.Wait() // Wait gives the exit code
		close(p.exited)
	}()
	t.Cleanup(func() {
		p.Stop()
		if t.Failed() {
			t.Logf("the end of the log of %s:\n%s", filepath.Base(c.Path), lastLines(p.Log(), 8))
		}
	})
	return p
}

// Pid is the process's id, and its group's.
func (p *Process) Pid() int { return p.command.Process.Pid }

// Log is all that the process has printed.
func (p *Process) Log() string {
	text, _ := os.ReadFile(p.logFile) // empty once the test has removed it
	return string(text)
}

// Signal sends a signal to the process alone.
func (p *Process) Signal(signal os.Signal) error { return p.command.Process.Signal(signal) }

// Wait waits for the process to end by itself, and returns its exit code.
func (p *Process) Wait(t testing.TB) int {
	t.Helper()
	select {
	case <-p.exited:
	case <-time.After(patience):
		t.Fatalf("%s is still running after %v", p.command, patience)
	}
	return p.command.ProcessState.ExitCode()
}

// Stop kills the process and its group.
func (p *Process) Stop() {
	p.stop.Do(func() {
		select {
		case <-p.exited: // its id may be another's by now
		default:
			_ = syscall.Kill(-p.Pid(), syscall.SIGKILL) // it may have just ended
			<-p.exited
		}
	})
}

// Await polls until check returns nil. The test fails with check's last error
// if the process ends first, or after some minutes.
func (p *Process) Await(t testing.TB, check func() error) {
	t.Helper()
	deadline := time.After(patience)
	for pause := 10 * time.Millisecond; ; pause = min(2*pause, 250*time.Millisecond) {
		err := check()
		if err == nil {
			return
		}
		select {
		case <-p.exited:
			t.Fatalf("%s ended (%v): %v", p.command, p.command.ProcessState, err)
		case <-deadline:
			t.Fatalf("after %v: %v", patience, err)
		case <-time.After(pause):
		}
	}
}

func lastLines(text string, count int) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	lines = lines[max(0, len(lines)-count):]
	for i, line := range lines {
		lines[i] = clip(line, 500)
	}
	return strings.Join(lines, "\n")
}

func clip(text string, size int) string {
	if len(text) <= size {
		return text
	}
	return text[:size] + "…"
}
