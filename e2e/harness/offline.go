package harness

import (
	"fmt"
	"os"
	"syscall"
	"testing"
)

const envOffline = "E2E_OFFLINE"

// RunOffline is a TestMain that runs the tests inside `unshare -n`, where only
// their own loopback can be reached: Helm may call a chart's upstream even when
// the chart is vendored. Where the machine does not allow that, it says so and
// runs them as they are. It returns the exit code.
func RunOffline(m *testing.M) int {
	if err := goOffline(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return m.Run()
}

// goOffline replaces the process with itself under unshare, the first time.
func goOffline() error {
	if IsOffline() {
		return raiseLoopback()
	}
	unshare, err := unshareNetwork()
	if err != nil {
		fmt.Fprintf(os.Stderr, "running with the machine's network, for `unshare -n` failed: %v\n", err)
		return nil
	}
	binary, err := buildOnce() // while modules can still be downloaded
	if err != nil {
		return err
	}
	for name, value := range map[string]string{envOffline: "1", "E2E_CHAIN": binary} {
		if err := os.Setenv(name, value); err != nil {
			return err
		}
	}
	return syscall.Exec(unshare[0], append(unshare, os.Args...), os.Environ())
}

// IsOffline reports whether RunOffline took effect.
func IsOffline() bool { return os.Getenv(envOffline) != "" }
