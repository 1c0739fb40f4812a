// Mirrors helm.sh/helm/v4@v4.3.3: internal/resolver/resolver.go, pkg/downloader/manager.go

package helmchart

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	chart "helm.sh/helm/v4/pkg/chart/v2"

	"argocd-chain/chain/fault"
)

const updateLockHint = "run `helm dependency update`, and commit the new lock file"

// oldLockFile is the lock of a chart in Helm 2's layout.
const oldLockFile = "requirements.lock"

// dependencyFiles names the files that declare and that lock the dependencies.
func (b *bundle) dependencyFiles() (declared, locked string) {
	declared, locked = chartFile, "Chart.lock"
	if _, found := b.file("requirements.yaml"); found {
		declared = "requirements.yaml"
	}
	if _, found := b.file(oldLockFile); found {
		locked = oldLockFile
	}
	return declared, locked
}

// wanted lists the dependencies to bring in: at the locked versions, if there are any.
func (b *bundle) wanted() []*chart.Dependency {
	if b.lock != nil {
		return b.lock.Dependencies
	}
	return b.meta.Dependencies
}

// checkLock reports a lock file that was not made from this Chart.yaml.
func (b *bundle) checkLock() error {
	if b.lock == nil {
		return nil
	}
	declared, locked := b.meta.Dependencies, b.lock.Dependencies
	declaredName, lockName := b.dependencyFiles()
	inSync := b.lock.Digest == lockDigest([][]*chart.Dependency{declared, locked})
	if lockName == oldLockFile {
		inSync = inSync || b.lock.Digest == lockDigest(map[string][]*chart.Dependency{"dependencies": declared}) // Helm 2's
	}
	if inSync && slices.EqualFunc(declared, locked, func(d, l *chart.Dependency) bool { return l != nil && d.Name == l.Name }) {
		return nil
	}
	for _, d := range declared {
		if isRepositoryAlias(d.Repository) { // Helm hashed the URL that it stood for
			return fault.Within(b.aliasError(d), "dependency %q of %s", d.Name, b.meta.Name)
		}
	}
	return fault.New("%s is out of sync with %s", b.shown(lockName), declaredName).Hint(updateLockHint)
}

func lockDigest(dependencies any) string {
	data, _ := json.Marshal(dependencies) // they were decoded from JSON
	return fmt.Sprintf("sha256:%x", sha256.Sum256(data))
}
