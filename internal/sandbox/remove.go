package sandbox

import (
	"io/fs"
	"os"
)

// RemoveAll removes a folder that a program has used, and so may have left with
// folders that their owner may not change.
func RemoveAll(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	_ = fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = root.Chmod(name, 0o700) // what stays is reported below
		}
		return nil
	})
	return os.RemoveAll(dir)
}
