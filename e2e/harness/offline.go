package harness

import (
	"fmt"
	"os"
	"syscall"
)

const envOffline = "E2E_OFFLINE"

// GoOffline starts the test process anew inside `unshare -n`, where only its
// own loopback can be reached: Helm may call a chart's upstream even when the
// chart is vendored. Where the machine does not allow that, it says so and
// returns. Call it first in TestMain.
func GoOffline() error {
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

// IsOffline reports whether GoOffline took effect.
func IsOffline() bool { return os.Getenv(envOffline) != "" }
