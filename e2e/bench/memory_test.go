package bench

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"argocd-chain/e2e/harness"
)

const mebibyte = 1 << 20

// peakMemory is the highest sum of the proportional set sizes of a process and
// its descendants while work runs, in MiB.
func peakMemory(t *testing.T, pid int, work func()) float64 {
	var peak float64
	var err error
	stop, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for last := false; !last && err == nil; {
			select {
			case <-stop:
				last = true
			case <-time.After(20 * time.Millisecond):
			}
			var now float64
			now, err = treeMemory(strconv.Itoa(pid))
			peak = max(peak, now)
		}
	}()
	func() {
		defer close(stop) // also when work fails the test
		work()
	}()
	<-stopped
	if err != nil || peak == 0 {
		t.Fatalf("cannot read the servers' memory in /proc: %v\nhint: this needs Linux, and root or `unshare -r`", err)
	}
	return peak
}

// treeMemory counts nothing for a process that has just ended.
func treeMemory(pid string) (float64, error) {
	rollup, err := os.ReadFile(filepath.Join("/proc", pid, "smaps_rollup"))
	if errors.Is(err, fs.ErrPermission) {
		return 0, err
	}
	var total float64
	if _, rest, found := strings.Cut(string(rollup), "\nPss:"); found {
		if _, err := fmt.Sscan(rest, &total); err != nil {
			return 0, err
		}
		total /= 1024
	}
	lists, _ := filepath.Glob(filepath.Join("/proc", pid, "task/*/children"))
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			size, err := treeMemory(child)
			if err != nil {
				return 0, err
			}
			total += size
		}
	}
	return total, nil
}

func TestMemoryOfGrandchildrenCounts(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("skipped: /proc is Linux's")
	}
	// dd fills its buffer, and keeps it while the pipe is full.
	shell := harness.Command{Path: "sh", Args: []string{"-c", "(dd if=/dev/zero bs=64M count=1 | sleep 600; true); true"}}.Start(t)
	shell.Await(t, func() error {
		if size := peakMemory(t, shell.Pid(), func() {}); size < 64 || size > 96 {
			return fmt.Errorf("%.0f MiB, want a little over 64", size)
		}
		return nil
	})
}
