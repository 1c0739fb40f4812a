package build

import (
	"maps"
	"path"
	"strings"
	_ "unsafe" // for go:linkname

	"github.com/Masterminds/semver/v3"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"

	"argocd-chain/chain/fault"
	"argocd-chain/plugins/kustomize/internal/fieldspecs"
)

// kustomize 5.8.2 is linked, and 5.8.3 builds the same. This file holds what an object can show of the
// earlier releases that Argo CD ships. e2e/compatibility compares each with the program itself.

// traits are those of a release that the linked one does not have.
type traits struct {
	// overwritesChartNamespaces: Helm is not told of a kustomization's namespace, which is written into
	// the chart's objects as into any other.
	overwritesChartNamespaces bool
	// isBefore582 turns on the functions below.
	isBefore582 bool
}

func traitsOf(version string) traits {
	parsed := semver.MustParse(version) // it is a constant of ours
	return traits{
		overwritesChartNamespaces: parsed.LessThan(semver.New(5, 8, 0, "", "")),
		isBefore582:               parsed.LessThan(semver.New(5, 8, 2, "", "")),
	}
}

func (t traits) builtinSpecs() *fieldspecs.Tables {
	if t.isBefore582 {
		return fieldspecs.BuiltinBefore582()
	}
	return fieldspecs.Builtin()
}

// dropStringData has a generator that merges into a Secret lose its stringData.
func (t traits) dropStringData(existing, generated *resource.Resource) error {
	if !t.isBefore582 || generated.Behavior() != types.BehaviorMerge {
		return nil
	}
	return existing.PipeE(kyaml.Clear("stringData"))
}

// knownScopes is kyaml's table of the kinds that it knows to have a namespace or none.
//
//go:linkname knownScopes sigs.k8s.io/kustomize/kyaml/openapi.precomputedIsNamespaceScoped
var knownScopes map[kyaml.TypeMeta]bool

// forgetScopes has admission policies pass for kinds with a namespace, which shows in targets,
// clashes and name references too. The caller holds globals until it has called restore.
func (t traits) forgetScopes() (restore func()) {
	if !t.isBefore582 {
		return func() {}
	}
	all := knownScopes
	knownScopes = maps.Clone(all)
	maps.DeleteFunc(knownScopes, func(meta kyaml.TypeMeta, _ bool) bool {
		return strings.HasPrefix(meta.Kind, "ValidatingAdmissionPolicy")
	})
	return func() { knownScopes = all }
}

// checkFolderName refuses two entries of a list that a wrong indentation has joined, as in "../a - ../b".
func (t traits) checkFolderName(location string) error {
	if t.isBefore582 {
		return nil
	}
	for part := range strings.SplitSeq(location, "/") {
		if part != ".." && strings.Contains(part, "..") {
			return fault.New("%q is ambiguous: it would lead to %q", location, path.Clean(location)).
				Hint("check the indentation of the list; a folder's name cannot hold two dots in a row")
		}
	}
	return nil
}
