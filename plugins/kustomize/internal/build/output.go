// Mirrors sigs.k8s.io/kustomize/kyaml@v0.21.2: fn/runtime/runtimeutil/runtimeutil.go, kio/byteio_reader.go

package build

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/kyaml/kio"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"

	"argocd-chain/chain/fault"
	"argocd-chain/chain/host"
	"argocd-chain/chain/object"
	"argocd-chain/chain/text"
	"argocd-chain/plugins/internal/krm"
	"argocd-chain/plugins/kustomize/internal/nodes"
)

// readOutput returns the objects that a program printed. A function may print them plain, or in a ResourceList.
func (p plugin) readOutput(title string, result host.ProgramResult, isFunction bool) ([]*resource.Resource, error) {
	isList, err := false, result.Err(title)
	if isFunction {
		isList, err = krm.CheckAnyOutput(title, result, func(warning error) {
			p.warnings = append(p.warnings, fault.All(p.blame(warning, "%s", p.field))...)
		})
	}
	if err != nil {
		return nil, err
	}
	read := parseEvenNameless
	if !isFunction && len(p.streamed) == 0 {
		read = p.parseResources
	}
	returned, err := read(text.Decode(result.Stdout))
	switch {
	case err != nil:
		return nil, fault.Within(err, "the output of %s", title)
	case !isFunction || isList:
	case len(returned) == 0:
		return nil, fault.New("%s printed no objects and no %s", title, kio.ResourceListKind).
			Hint("a function with nothing to give prints a ResourceList with `items: []`")
	case slices.ContainsFunc(returned, func(r *resource.Resource) bool { return r.GetKind() == kio.ResourceListKind }):
		// Its results, which may be errors, would go unread.
		return nil, fault.New("%s printed a %s among other documents", title, kio.ResourceListKind).
			Hint("print one ResourceList or plain objects, and send anything else to stderr")
	case holdsMoreThan(withoutLists(returned), result.Stdout):
		return nil, fault.New("%s printed text after an object, which kustomize would ignore", title).Hint("print --- between objects")
	}
	return withoutLists(returned), nil
}

// holdsMoreThan spots what kyaml drops after a document in braces, such as a second JSON object.
func holdsMoreThan(parsed []*resource.Resource, printed []byte) bool {
	objects, err := object.Parse(printed)
	return len(objects) > len(parsed) || fault.HasCode(err, fault.InvalidYAML)
}

func parseEvenNameless(printed []byte) ([]*resource.Resource, error) {
	parsed, err := nodes.Documents(printed)
	if err == nil && !slices.ContainsFunc(parsed, func(r *resource.Resource) bool { return r.GetKind() == "" }) {
		return parsed, checkSeparators(parsed, printed)
	}
	// kustomize reads a program's YAML by other rules than Argo CD, whose reader can tell the line.
	if _, located := object.Parse(printed); located != nil {
		return nil, located
	}
	return nil, Reword(cmp.Or(err, errors.New("an object has no kind")))
}

// withoutLists puts the items of each List at the end, as kustomize does.
func withoutLists(queue []*resource.Resource) (resources []*resource.Resource) {
	for i := 0; i < len(queue); i++ {
		items := nodes.Field(queue[i].YNode(), "items")
		if items == nil || items.Kind == kyaml.MappingNode || !strings.HasSuffix(queue[i].GetKind(), "List") {
			resources = append(resources, queue[i])
			continue
		}
		for _, item := range items.Content {
			if r := (&resource.Resource{RNode: *kyaml.NewRNode(item)}); !r.IsNilOrEmpty() {
				queue = append(queue, r)
			}
		}
	}
	return resources
}
