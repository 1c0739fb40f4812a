package chain

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"argocd-chain/chain/fault"
	"argocd-chain/chain/host"
)

// OptionalFiles is embedded in the config of each stage that takes files.
type OptionalFiles struct {
	IgnoreMissingFiles bool `json:"ignoreMissingFiles" doc:"Skips an entry of files that matches no file."`
}

// GlobFiles is Step.Glob for a stage's files. With ignoreMissingFiles it may give none.
func (o OptionalFiles) GlobFiles(step *Step, files []string) ([]string, error) {
	skipped, err := o.SkippedFiles(step, files)
	if err != nil {
		return nil, err
	}
	return step.globExcept("files", files, skipped)
}

// SkippedFiles returns the entries of files that ignoreMissingFiles leaves out.
func (o OptionalFiles) SkippedFiles(step *Step, files []string) ([]string, error) {
	if !o.IgnoreMissingFiles {
		return nil, nil
	}
	var skipped []string
	var faults fault.List
	for i, written := range files {
		switch isAbsent, err := step.isAbsent(written, files); {
		case err != nil:
			faults = append(faults, fault.From(err).At("files[%d]", i))
		case isAbsent:
			skipped = append(skipped, written)
		}
	}
	return skipped, faults.Err()
}

// isAbsent reports whether an optional path or glob, one of listed, may be skipped. It may
// not where the file is there with YAML's other extension, and would go unread.
func (f folder) isAbsent(written string, listed []string) (bool, error) {
	if !f.matchesNothing(written) {
		return false, nil
	}
	if host.IsRemote(written) {
		return false, fault.New("a URL cannot be read here, and would be skipped as missing").Hint("give a path within the repository")
	}
	twin := withOtherExtension(written)
	if twin == "" || f.matchesNothing(twin) {
		return true, nil
	}
	unread, _ := f.glob(twin) // what cannot be read is not what was meant
	for _, entry := range listed {
		read, _ := f.glob(entry) // its own turn reports the error
		unread = slices.DeleteFunc(unread, func(name string) bool { return slices.Contains(read, name) })
	}
	if len(unread) == 0 {
		return true, nil
	}
	return false, fault.New("%q would be skipped as missing, but %q exists", written, f.Rel(unread[0])).
		Hint("give the file the extension %s, or list it too", path.Ext(written))
}

func withOtherExtension(written string) string {
	if stem, found := strings.CutSuffix(written, ".yaml"); found {
		return stem + ".yml"
	}
	if stem, found := strings.CutSuffix(written, ".yml"); found {
		return stem + ".yaml"
	}
	return ""
}

// matchesNothing is false for a broken link and for any other error, which reading then reports.
func (f folder) matchesNothing(written string) bool {
	name, err := f.Path(written)
	if err != nil || !f.hasNoEntry(name) {
		return false
	}
	if !IsGlob(written) {
		return true
	}
	_, err = f.glob(written)
	return fault.HasCode(err, fault.NoMatchingFile)
}

func (f folder) hasNoEntry(name string) bool {
	for above := name; ; above = path.Dir(above) {
		switch _, err := f.Files.Lstat(above); {
		case err == nil:
			_, err = f.Files.Stat(above)
			return above != name && err == nil
		case !errors.Is(err, fs.ErrNotExist):
			return false
		}
	}
}
