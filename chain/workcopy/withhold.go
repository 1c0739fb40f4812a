package workcopy

import (
	"path"
	"strings"
)

// Withhold keeps what the base has in these folders from programs, in this copy and its later forks.
// What is written there reaches them.
func (f *FS) Withhold(folders []string) {
	f.withheld = map[string]bool{}
	for _, folder := range folders {
		f.withheld[folder] = true
	}
}

// isWithheld is for a name whose folders are no links.
func (f *FS) isWithheld(real string) bool {
	if len(f.withheld) == 0 {
		return false
	}
	folder := real
	for folder != "." && !f.withheld[folder] {
		folder = path.Dir(folder)
	}
	if folder == "." || f.hidesBase(real) {
		return false
	}
	for written := range f.overlay {
		if strings.HasPrefix(written+"/", real+"/") {
			return false
		}
	}
	return true
}
