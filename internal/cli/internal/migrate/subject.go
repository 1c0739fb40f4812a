package migrate

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"argocd-chain/chain/fault"
	"argocd-chain/internal/cli/internal/application"
	"argocd-chain/internal/cli/internal/local"
	"argocd-chain/internal/cli/internal/terminal"
)

// subject is the work on one Application or ApplicationSet.
type subject struct {
	*planner
	entry *writtenObject
	spec  application.Application
	// template has the sources as they are written, and apps are the Applications that come of them.
	template application.Application
	apps     []application.Application

	Report
	chains map[string][]byte
}

// form is one way to put a source on the plugin.
type form struct {
	edit edit
	// chains are its new files, by path from the root.
	chains map[string][]byte
	// summary says what it changes.
	summary string
	Report
}

func (s *subject) name() string { return fmt.Sprintf("%s %q", s.spec.Object.Kind, s.spec.Name) }

func (s *subject) sourceName(index int) string {
	if s.template.MultiSource {
		return fmt.Sprintf("source %d of %s", index+1, s.name())
	}
	return s.name()
}

func (s *subject) migrate(ctx context.Context) {
	s.Report = Report{}
	if err := s.load(ctx); err != nil {
		s.stay(s.name(), err)
		return
	}
	s.entry.edits, s.chains = make([]edit, len(s.template.Sources)), map[string][]byte{}
	for index, source := range s.template.Sources {
		name := s.sourceName(index)
		switch {
		case !s.template.Renders(source):
			continue
		case source.Plugin != nil && source.Plugin.Name == s.PluginName:
			s.Notes = append(s.Notes, fault.New("%s: it uses the plugin %s already", name, s.PluginName))
			continue
		case source.IsDirect():
			s.Notes = append(s.Notes, fault.New("%s: it takes the direct way already", name))
			continue
		}
		chosen, err := s.choose(ctx, index)
		if err != nil {
			s.stay(name, err)
			continue
		}
		chosen.Leftovers = append(chosen.Leftovers, s.patchedByOverlay()...)
		s.Leftovers = append(s.Leftovers, fault.All(fault.Within(chosen.Leftovers.Err(), "%s", name))...)
		if len(chosen.Leftovers) == 0 {
			s.Proofs = append(s.Proofs, fmt.Sprintf("%s: %s, with %s", name, chosen.Proofs[0], chosen.summary))
		} else if !s.Unproven {
			continue
		}
		s.Notes, s.Needs = append(s.Notes, fault.All(fault.Within(chosen.Notes.Err(), "%s", name))...), append(s.Needs, chosen.Needs...)
		s.entry.edits[index] = chosen.edit
		maps.Copy(s.chains, chosen.chains)
	}
	dropUnusedRefs(s.template, s.entry.edits)
}

func (s *subject) stay(name string, err error) {
	s.Leftovers = append(s.Leftovers, fault.All(fault.Within(flattened(err), "%s: it stays as it is", name))...)
}

// flattened moves the place of each fault into its cause, so that words can go before it.
func flattened(err error) error {
	faults := fault.All(err)
	for _, f := range faults {
		f.Cause, f.Place = f.Prefix()+f.Cause, fault.Place{}
	}
	return faults.Err()
}

func (s *subject) load(ctx context.Context) (err error) {
	switch s.template = s.spec; {
	case s.spec.Err != nil:
		return s.spec.Err
	case s.spec.Object.Get("sops.mac").Exists():
		return fault.New("its file is encrypted with SOPS, and would not decrypt after an edit").Hint("decrypt it, migrate, and encrypt it again")
	case s.spec.IsSet:
		if s.template, err = templateOf(s.spec); err != nil {
			return err
		}
	}
	if s.template.IsHydrated {
		return fault.New("it uses the source hydrator").Hint("name the plugin in its drySource by hand, and compare the two with diff")
	}
	if s.apps, err = s.generate(ctx, s.checkout, s.spec); err != nil {
		return err
	}
	if slices.ContainsFunc(s.apps, func(a application.Application) bool { return len(a.Sources) != len(s.template.Sources) }) {
		return fault.New("its templatePatch or a generator's template changes the list of sources")
	}
	return nil
}

// generate returns all Applications that come of an Application or a set, or fails.
func (p *planner) generate(ctx context.Context, checkout *local.Checkout, spec application.Application) ([]application.Application, error) {
	apps := []application.Application{spec}
	if spec.IsSet {
		generated, notExpanded, err := checkout.Expand(ctx, p.engine, spec)
		if apps = generated; err != nil || len(notExpanded) > 0 {
			return apps, append(fault.All(err), notExpanded...)
		}
	}
	if len(apps) == 0 {
		return nil, fault.New("it generates no Application here").Hint("a clusters generator needs --clusters")
	}
	for _, app := range apps {
		if app.Err != nil {
			return apps, app.Err
		}
	}
	return apps, nil
}

// choose returns the first form that is proven, or else the first that holds all settings, with what speaks against it.
func (s *subject) choose(ctx context.Context, index int) (form, error) {
	forms, err := s.forms(ctx, index)
	if err != nil {
		return form{}, err
	}
	trial := s.newTrial(ctx, index)
	var firstWhole *form
	for i := range forms {
		f := &forms[i]
		if problem := trial.prove(ctx, f); problem != nil {
			f.Leftovers = append(f.Leftovers, fault.All(flattened(problem))...)
		}
		if len(f.Leftovers) == 0 {
			return *f, nil
		}
		if isWhole := f.edit.direct != nil || len(f.chains) > 0 || len(f.edit.plugin.Parameters) > 0; firstWhole == nil && isWhole {
			firstWhole = f
		}
	}
	if firstWhole == nil {
		return forms[0], nil
	}
	return *firstWhole, nil
}

// forms lists the ways to migrate a source, the smallest first. One must fit all of a set's Applications.
func (s *subject) forms(ctx context.Context, index int) (all []form, _ error) {
	var types map[string]string
	if s.spec.IsSet {
		types = s.variableTypes(ctx, index)
	}
	isUpdated := slices.ContainsFunc(s.apps, func(app application.Application) bool { return s.newMigration(ctx, app, index, nil).isUpdated() })
	for i, app := range s.apps {
		m := s.newMigration(ctx, app, index, types)
		m.updated = isUpdated
		m.doubtWorkTree(ctx)
		forms, err := m.forms()
		if err != nil {
			return nil, err
		}
		if i == 0 {
			all = forms
		}
		all = slices.DeleteFunc(all, func(f form) bool {
			same := slices.IndexFunc(forms, func(other form) bool {
				return reflect.DeepEqual(f.edit, other.edit) && maps.EqualFunc(f.chains, other.chains, bytes.Equal)
			})
			return same < 0 || len(forms[same].Leftovers) > len(f.Leftovers)
		})
		if len(all) == 0 {
			return nil, fault.New("%q and %q would need different chains", s.apps[0].Name, app.Name).
				Hint("give each folder that differs a chain.yaml, and name the plugin in the template")
		}
	}
	return all, nil
}

// claim adds the subject's files to those of the others, or else gives up its changes.
func (s *subject) claim(all map[string][]byte) {
	for name, text := range s.chains {
		if taken, found := all[name]; found && !bytes.Equal(taken, text) {
			s.entry.edits, s.Report = nil, Report{}
			s.stay(s.name(), fault.New("another Application needs %s for another chain", terminal.Line(name)).Hint("migrate it alone, with --inline"))
			return
		}
	}
	maps.Copy(all, s.chains)
}

// dropUnusedRefs removes a source that only lent its files to sources that now read them themselves.
func dropUnusedRefs(app application.Application, edits []edit) {
	for i, lender := range app.Sources {
		wasUsed, isUsed := false, false
		for j, source := range app.Sources {
			if source.BorrowsFrom(lender) {
				wasUsed, isUsed = true, isUsed || edits[j].plugin == nil
			}
		}
		edits[i].drop = !app.Renders(lender) && wasUsed && !isUsed
	}
}
