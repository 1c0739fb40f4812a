package supervisor

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"argocd-chain/internal/sandbox"
)

const tempPrefix = "argocd-chain-run-"

// tempDir holds all of one supervisor's temporary files. It stays locked, so
// that the next supervisor can tell a crashed one's folder, which may hold
// decrypted files, from that of one that is still running.
type tempDir struct {
	path string
	lock *os.File
}

func newTempDir() (*tempDir, error) {
	parent, err := realPath(os.TempDir())
	if err != nil {
		return nil, err
	}
	sweep(parent)
	path, err := os.MkdirTemp(parent, tempPrefix)
	if err != nil {
		return nil, err
	}
	lock, err := os.Open(path)
	if err != nil {
		return nil, errors.Join(err, os.Remove(path))
	}
	_ = tryLock(lock) // where a file system has no locks, sweep gets none either
	return &tempDir{path, lock}, nil
}

func (t *tempDir) remove() error {
	defer t.lock.Close()
	return sandbox.RemoveAll(t.path)
}

func tryLock(file *os.File) error {
	return syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
}

// sweep removes what crashed supervisors left, as far as it can.
func sweep(parent string) {
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), tempPrefix) {
			continue
		}
		dir, err := os.OpenFile(filepath.Join(parent, entry.Name()), os.O_RDONLY|syscall.O_DIRECTORY|syscall.O_NOFOLLOW, 0)
		if err != nil {
			continue
		}
		// A new folder is empty until its owner has the lock.
		names, _ := dir.Readdirnames(1)
		if info, err := dir.Stat(); err == nil && (len(names) > 0 || time.Since(info.ModTime()) > time.Hour) && tryLock(dir) == nil {
			_ = sandbox.RemoveAll(dir.Name())
		}
		dir.Close()
	}
}

func emptyDir(path string) error {
	entries, err := os.ReadDir(path)
	for _, entry := range entries {
		err = errors.Join(err, sandbox.RemoveAll(filepath.Join(path, entry.Name())))
	}
	return err
}

// realPath is the absolute path with no links, which is how a sandbox sees it.
func realPath(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}
