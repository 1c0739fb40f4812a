//go:build linux && (amd64 || arm64)

package sandbox

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// process is what /proc/<pid>/stat tells of one.
type process struct{ pid, parent, group, threads int }

func readProcess(pid int) (process, bool) {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	// The name before the fields is the process's own choice, parentheses and all.
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	const parent, group, threads = 1, 2, 17
	if err != nil || len(fields) <= threads {
		return process{}, false
	}
	number := func(i int) int { n, _ := strconv.Atoi(fields[i]); return n }
	return process{pid: pid, parent: number(parent), group: number(group), threads: number(threads)}, true
}

// descendants lists every process below this one. As it is a subreaper, none
// can leave by a new session or by its parent's death.
func descendants() []process {
	entries, _ := os.ReadDir("/proc")
	children := map[int][]process{}
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			if p, ok := readProcess(pid); ok {
				children[p.parent] = append(children[p.parent], p)
			}
		}
	}
	found := children[os.Getpid()]
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i].pid]...)
		delete(children, found[i].pid)
	}
	return found
}

func isDescendant(id int) bool {
	for range MaxTasks {
		p, ok := readProcess(id)
		if !ok || p.parent == os.Getpid() {
			return ok
		}
		id = p.parent
	}
	return false
}

// killDescendants is one sweep; the launcher repeats it until it has no child left.
func killDescendants(int) {
	for _, p := range descendants() {
		// The program has a session of its own, so its groups hold no stranger. A
		// group's signal also reaches a child forked since the listing.
		if p.group > 1 && p.group != syscall.Getpgrp() {
			_ = syscall.Kill(-p.group, syscall.SIGKILL)
		}
		_ = syscall.Kill(p.pid, syscall.SIGKILL)
	}
}

// watchLimits reports a limit that the program and its children pass together,
// which a resource limit, being one process's, cannot see.
func watchLimits(o order) <-chan Limit {
	exceeded := make(chan Limit, 2)
	watch := func(interval time.Duration, measure func() Limit) {
		for pause := interval; ; {
			time.Sleep(pause)
			start := time.Now()
			if limit := measure(); limit != "" {
				exceeded <- limit
				return
			}
			pause = min(max(interval, 5*time.Since(start)), 20*interval)
		}
	}
	go watch(25*time.Millisecond, o.measureProcesses)
	if o.Limits.Disk > 0 || o.Limits.Files > 0 {
		go watch(250*time.Millisecond, o.measureFiles)
	}
	return exceeded
}

func (o order) measureProcesses() Limit {
	var tasks int
	var memory int64
	for _, p := range descendants() {
		tasks += p.threads
		memory += privateMemory(p.pid)
	}
	switch {
	case tasks > MaxTasks:
		return LimitTasks
	case o.Limits.Memory > 0 && memory > o.Limits.Memory:
		return LimitMemory
	}
	return ""
}

// privateMemory counts the pages that the kernel cannot drop, so not a binary's own.
func privateMemory(pid int) (total int64) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	for line := range strings.Lines(string(status)) {
		if fields := strings.Fields(line); len(fields) > 1 && (fields[0] == "RssAnon:" || fields[0] == "RssShmem:") {
			kibibytes, _ := strconv.ParseInt(fields[1], 10, 64)
			total += kibibytes << 10
		}
	}
	return total
}

func (o order) measureFiles() Limit {
	var files int
	size := unlinkedSize()
	for i := range o.Writable {
		root, err := os.OpenRoot(descriptorPath(firstWritableFD + i))
		if err != nil {
			continue
		}
		_ = fs.WalkDir(os.DirFS(root.Name()), ".", func(name string, entry fs.DirEntry, err error) error {
			var info fs.FileInfo
			if err == nil {
				info, err = entry.Info()
			}
			switch {
			case errors.Is(err, fs.ErrPermission): // a folder made without rights: the next round gets in
				_ = root.Chmod(path.Dir(name), 0o700)
				_ = root.Chmod(name, 0o700)
			case errors.Is(err, syscall.ENAMETOOLONG):
				files += o.Limits.Files // what lies deeper cannot be counted
			case err == nil: // else it has gone meanwhile
				files++
				if info.Mode().IsRegular() {
					size += info.Size()
				}
			}
			return nil
		})
		root.Close()
	}
	switch {
	case o.Limits.Disk > 0 && size > o.Limits.Disk:
		return LimitDisk
	case o.Limits.Files > 0 && files > o.Limits.Files:
		return LimitFiles
	}
	return ""
}

// unlinkedSize counts the files that take up room only because they are open.
func unlinkedSize() (total int64) {
	seen := map[uint64]bool{}
	for _, p := range descendants() {
		descriptors, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", p.pid))
		for _, descriptor := range descriptors {
			var stat syscall.Stat_t
			if syscall.Stat(descriptor, &stat) == nil && stat.Nlink == 0 && !seen[stat.Ino] {
				seen[stat.Ino], total = true, total+stat.Size
			}
		}
	}
	return total
}
