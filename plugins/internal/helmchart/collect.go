// Mirrors helm.sh/helm/v4@v4.3.3: pkg/action/action.go, pkg/cmd/template.go, pkg/chart/v2/chart.go,
// pkg/release/v1/util/kind_sorter.go
// Mirrors helm.sh/helm/v3@v3.19.4: cmd/helm/template.go, pkg/action/action.go, pkg/chart/chart.go,
// pkg/releaseutil/kind_sorter.go

package helmchart

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"argocd-chain/chain"
	"argocd-chain/chain/fault"
	"argocd-chain/chain/object"
	"argocd-chain/chain/text"
)

// manifest is what `helm template` prints, in its order.
type manifest struct{ plain, hooks []*printedDocument }

// collect parses each document once, to choose and sort them as Helm does.
func collect(step *chain.Step, helm *major, r *preparedChart, outputs []templateOutput, options Options) (*manifest, error) {
	var crds, printed []*printedDocument
	if !options.SkipCRDs {
		crds = crdsOf(r.root)
	}
	for _, out := range outputs {
		if strings.HasSuffix(out.name, "NOTES.txt") {
			continue
		}
		for i, part := range helm.split(out.text) {
			printed = append(printed, &printedDocument{name: out.name, origin: out.origin, number: i + 1, text: asLines(part)})
		}
	}
	parseAll(slices.Concat(crds, printed))

	var plain, hooks []*printedDocument
	for _, d := range printed {
		switch event, isUnknown := d.unknownEvent(); {
		case d.headErr != nil:
			return nil, d.blame(d.headErr)
		case !d.isHook:
			plain = append(plain, d)
		case isUnknown:
			step.Warn(fault.New("%s: Helm drops a %s, because %q is no hook that it knows", d.origin, d.kind, event))
		case !options.SkipHooks && (!options.SkipTests || !d.isTest()):
			hooks = append(hooks, d)
		}
	}
	sortByKind(plain, helm.installOrder)
	sortByKind(hooks, helm.installOrder)
	return &manifest{slices.Concat(crds, plain), hooks}, nil
}

func (m *manifest) text() []byte {
	printAll := func(out []byte, documents []*printedDocument) []byte {
		for _, d := range documents {
			out = fmt.Appendf(out, "---\n# Source: %s\n%s", d.name, d.text)
		}
		return out
	}
	return printAll(append(bytes.TrimSpace(printAll(nil, m.plain)), '\n'), m.hooks)
}

// objects returns what Argo CD would read from the text.
func (m *manifest) objects(step *chain.Step) ([]object.Object, error) {
	plain, hooks := m.plain, m.hooks
	// Helm trims the text before the hooks, and Argo CD the last newline of all.
	if len(plain) > 0 {
		last := plain[len(plain)-1]
		last.shorten(asLines(bytes.TrimSpace(last.text)))
	}
	if len(hooks) > 0 {
		last := hooks[len(hooks)-1]
		last.shorten(bytes.TrimSuffix(last.text, []byte("\n")))
	}

	var objects []object.Object
	for _, d := range slices.Concat(plain, hooks) {
		if d.err != nil && step.IsNative() {
			if accepted, err := object.ParseLenient(d.text); err == nil {
				d.objects, d.err = accepted, step.Strict(d.blame(d.err))
			}
		}
		if d.err != nil {
			return nil, d.blame(d.err)
		}
		objects = append(objects, d.objects...)
	}
	return objects, nil
}

func crdsOf(in *instance) []*printedDocument {
	var crds []*printedDocument
	for _, f := range in.files {
		if strings.HasPrefix(f.name, "crds/") && slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(path.Ext(f.name))) {
			crds = append(crds, &printedDocument{
				name: path.Join(in.fullPath, f.name), origin: in.shown(f.name), text: asLines(text.Decode(f.data)),
			})
		}
	}
	for _, sub := range in.instances {
		crds = append(crds, crdsOf(sub)...)
	}
	return crds
}

// parseAll spreads the large documents, which CRDs are, over the processors.
func parseAll(documents []*printedDocument) {
	const worthAGoroutine = 32 << 10
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, d := range documents {
		if len(d.text) < worthAGoroutine {
			d.parse()
			continue
		}
		group.Go(func() error {
			d.parse()
			return nil
		})
	}
	_ = group.Wait() // each document keeps its own error
}

// sortByKind puts the kinds of order first, and the others after them by name.
func sortByKind(documents []*printedDocument, order []string) {
	rank := func(d *printedDocument) int {
		if i := slices.Index(order, d.kind); i >= 0 {
			return i
		}
		return len(order)
	}
	slices.SortStableFunc(documents, func(a, b *printedDocument) int {
		return cmp.Or(rank(a)-rank(b), strings.Compare(a.kind, b.kind))
	})
}
