// Package migrate moves Applications and ApplicationSets onto this plugin. For each source it tries
// ever larger changes, and takes the first whose objects equal those of the source as it is.
package migrate

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"argocd-chain/chain/fault"
	"argocd-chain/internal/cli/internal/application"
	"argocd-chain/internal/cli/internal/local"
	"argocd-chain/internal/cli/internal/terminal"
)

// Options say where the chains go.
type Options struct {
	// PluginName is what Applications call this plugin.
	PluginName string
	// Inline puts each chain into its Application, and writes no chain file.
	Inline bool
	// RepoURL is this repository's, and Path the folder for a source that must move.
	RepoURL, Path string
	// Unproven keeps the changes that have leftovers in the plan.
	Unproven bool
}

// Engine renders apps and expands ApplicationSets.
type Engine interface {
	local.Renderer
	local.Expander
}

// Plan is all that a migration would change. Making one changes nothing.
type Plan struct {
	// Chains are new files, by path from the repository's root.
	Chains []File
	// Applications are the changed files, under the names that they were given by.
	Applications []File
	Report
}

// Report is what the user must be told.
type Report struct {
	// Proofs say what was compared and found equal.
	Proofs []string
	// Leftovers name what was not carried over or not proven, so that the objects may differ.
	Leftovers fault.List
	// Notes are what else the user must know or do.
	Notes fault.List
	Needs Needs
}

func (r *Report) add(other Report) {
	r.Proofs, r.Leftovers = append(r.Proofs, other.Proofs...), append(r.Leftovers, other.Leftovers...)
	r.Notes, r.Needs = append(r.Notes, other.Notes...), append(r.Needs, other.Needs...)
}

// File is a path and its content.
type File struct {
	Path string
	Text []byte
}

// planner is what the work on all sources shares.
type planner struct {
	Options
	checkout *local.Checkout
	engine   Engine
	neighbours
	overlays []overlay
	// disturbed are the bystanders that some of the new files were found to change.
	disturbed []bystander
}

// New plans the migration of the checkout's Applications.
func New(ctx context.Context, checkout *local.Checkout, engine Engine, options Options) (*Plan, error) {
	options.RepoURL = cmp.Or(options.RepoURL, checkout.Origin)
	if options.Path != "" && checkout.Several() {
		return nil, fault.New("--path is for one Application")
	}
	p := &planner{Options: options, checkout: checkout, engine: engine}
	plan := &Plan{}
	p.neighbours = p.findNeighbours(ctx)
	if branch := checkout.EnvironmentBranch(ctx, p.revisions); branch != "" {
		checkout.LeaveDefaultBranch()
		p.neighbours = p.findNeighbours(ctx)
		plan.Notes = append(plan.Notes, fault.New("the work tree comes from the branch %q, which an Application follows, so the default branch is read from git", branch).
			Hint("the chains of its apps go inline; for chain files, migrate them on the default branch"))
	}
	p.overlays = p.findOverlays(ctx)
	documents, subjects, err := p.read(plan)
	if err != nil {
		return nil, err
	}
	migrate := func(s *subject) *subject { s.migrate(ctx); return s }
	withFiles := slices.DeleteFunc(local.SideBySide(subjects, migrate), func(s *subject) bool { return len(s.chains) == 0 })
	// Few files disturb anything, so all are tried at once before each is.
	if p.disturbed, err = p.findDisturbed(ctx, withFiles); err != nil {
		return nil, err
	} else if len(p.disturbed) > 0 {
		local.SideBySide(withFiles, migrate)
	}
	chains := map[string][]byte{}
	for _, s := range subjects {
		s.claim(chains)
		plan.add(s.Report)
	}
	for _, name := range slices.Sorted(maps.Keys(chains)) {
		plan.Chains = append(plan.Chains, File{name, chains[name]})
	}
	for _, name := range slices.Sorted(maps.Keys(documents)) {
		if !documents[name].isEdited() {
			continue
		}
		text, err := documents[name].rewrite(name)
		if err != nil {
			return nil, fault.Within(err, "%s", name)
		}
		plan.Applications = append(plan.Applications, File{name, text})
	}
	return plan, ctx.Err()
}

// read parses each file again, for its text. A broken one is an error only if it is all that was named.
func (p *planner) read(plan *Plan) (documents map[string]*applicationFile, subjects []*subject, _ error) {
	documents = map[string]*applicationFile{}
	byFile := map[string][]application.Application{}
	for _, a := range p.checkout.Applications {
		byFile[a.File] = append(byFile[a.File], a)
	}
	for _, name := range slices.Sorted(maps.Keys(byFile)) {
		specs := byFile[name]
		document, err := readDocument(name)
		if specs[0].Object.Kind == "" || !p.checkout.Several() {
			err = cmp.Or(specs[0].Err, err)
		}
		if err != nil && !p.checkout.Several() {
			return nil, nil, err
		} else if err != nil {
			plan.Leftovers = append(plan.Leftovers, fault.All(err)...)
			continue
		}
		documents[name] = document
		for i := range document.entries {
			if entry := &document.entries[i]; len(specs) > 0 && (application.Is(entry.object) || application.IsSet(entry.object)) {
				subjects, specs = append(subjects, &subject{planner: p, entry: entry, spec: specs[0]}), specs[1:]
			}
		}
	}
	return documents, subjects, nil
}

func readDocument(name string) (*applicationFile, error) {
	data, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	document, err := parseDocument(data)
	return document, fault.Within(err, "%s", name)
}

// Write saves the plan. The Applications go last, so that none ever names a chain that is missing.
func (p *Plan) Write(root string) error {
	repository, err := os.OpenRoot(root)
	if err != nil {
		return err
	}
	defer repository.Close()
	for _, file := range p.Chains {
		if err := repository.MkdirAll(path.Dir(file.Path), 0o755); err != nil {
			return err
		}
		if err := repository.WriteFile(file.Path, file.Text, 0o644); err != nil {
			return err
		}
	}
	for _, file := range p.Applications {
		if err := os.WriteFile(file.Path, file.Text, 0o644); err != nil {
			return err
		}
	}
	return nil
}

// String gives the files as one YAML stream, each under its name.
func (p *Plan) String() string {
	var out strings.Builder
	for i, file := range slices.Concat(p.Chains, p.Applications) {
		if i > 0 {
			out.WriteString("---\n")
		}
		text := strings.TrimPrefix(strings.ReplaceAll(string(file.Text), "\r\n", "\n"), "---\n")
		fmt.Fprintf(&out, "# file: %s\n%s\n", terminal.Line(file.Path), strings.TrimSuffix(terminal.Text(text), "\n"))
	}
	return out.String()
}
