package policy

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// configMap lays a file out as the kubelet does, and changes it by swapping a link.
type configMap struct {
	t   *testing.T
	dir string
}

func newConfigMap(t *testing.T, text string) (configMap, string) {
	c := configMap{t, t.TempDir()}
	c.update(text)
	path := filepath.Join(c.dir, "policy.yaml")
	c.must(os.Symlink("..data/policy.yaml", path))
	return c, path
}

func (c configMap) must(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

func (c configMap) update(text string) {
	version, err := os.MkdirTemp(c.dir, "..version")
	c.must(err)
	c.must(os.WriteFile(filepath.Join(version, "policy.yaml"), []byte(text), 0o644))
	c.must(os.Symlink(filepath.Base(version), filepath.Join(c.dir, "..data_tmp")))
	c.must(os.Rename(filepath.Join(c.dir, "..data_tmp"), filepath.Join(c.dir, "..data")))
}

func TestWatchFollowsAConfigMap(t *testing.T) {
	c, path := newConfigMap(t, header+"limits: {queue: 1}")
	changes := make(chan error, 1)
	w, err := Watch(t.Context(), path, nil, func(_ *Policy, err error) { changes <- err })
	c.must(err)
	wantEqual(t, w.Current().Limits.Queue, 1)
	c.update(header + "limits: {queue: 2}")
	c.must(<-changes)
	wantEqual(t, w.Current().Limits.Queue, 2)
}

func TestBrokenFileKeepsTheLastGoodPolicy(t *testing.T) {
	c, path := newConfigMap(t, header+"limits: {queue: 1}")
	w, err := newWatcher(path, nil)
	c.must(err)
	for _, step := range []struct {
		change    func()
		wantError string
		wantQueue int
	}{
		{func() { c.update(header + "limits: {queue: many}") }, "policy.yaml:3:", 1},
		{func() { c.update("") }, "is empty", 1},
		{func() { c.must(os.Remove(filepath.Join(c.dir, "..data"))) }, "cannot be read", 1},
		{func() { c.update(header + "limits: {queue: 3}") }, "", 3},
	} {
		step.change()
		var reports []error
		for range 5 {
			w.look(func(_ *Policy, err error) { reports = append(reports, err) })
		}
		if len(reports) != 1 || (reports[0] == nil) != (step.wantError == "") || reports[0] != nil && !strings.Contains(reports[0].Error(), step.wantError) {
			t.Errorf("got the reports %v, want one with %q", reports, step.wantError)
		}
		wantEqual(t, w.Current().Limits.Queue, step.wantQueue)
	}
}

func TestHalfWrittenFileIsNotTaken(t *testing.T) {
	whole := header + "after: [{stages: [{envsubst: {}}]}]"
	c, path := newConfigMap(t, whole)
	w, err := newWatcher(path, nil)
	c.must(err)
	for _, text := range []string{header, whole, whole} {
		c.update(text)
		w.look(func(*Policy, error) { t.Error("a change was reported") })
	}
}

func TestBrokenFileIsFatalAtStart(t *testing.T) {
	_, broken := newConfigMap(t, "kind: Chain")
	for _, path := range []string{broken, broken + ".missing"} {
		if _, err := Watch(t.Context(), path, nil, nil); err == nil || !strings.HasPrefix(err.Error(), path) {
			t.Errorf("got %v", err)
		}
	}
}
