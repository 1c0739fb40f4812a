package compare

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"argocd-chain/chain/fault"
	"argocd-chain/chain/rendering"
	"argocd-chain/internal/cli/internal/apps"
	"argocd-chain/internal/cli/internal/local"
	"argocd-chain/internal/cli/internal/terminal"
)

// judge says what can be known of one app, once both sides have been walked.
func (r *run) judge(p *pair, bases side) App {
	newest := cmp.Or(p.head, p.base)
	app := App{Name: p.name, isSet: newest.Spec.IsSet, LeftOut: newest.result.Foreign, Err: p.err}
	if p.head != nil {
		app.Warnings = slices.Concat(p.head.Notes, p.head.result.Warnings)
		if p.isUntouched { // a fleet's old warnings would bury the change
			app.Warnings = slices.DeleteFunc(app.Warnings, func(w *fault.Error) bool { return w.Code != local.EditUnseen })
		}
		app.Err = cmp.Or(p.head.result.Err, app.Err)
	}
	if p.base != nil && app.Err == nil {
		app.Err = r.atBase(p.base.result.Err)
	}
	switch {
	case p.base == nil:
		app.judgeOneSided(p, bases.hider(newest.Entry, r.heads), "at "+r.Ref, "The app is new, so all its objects count as added.", "The ApplicationSet is new.")
		app.doubt(bases.unreadable(r.heads), "at "+r.Ref)
	case p.head == nil:
		app.judgeOneSided(p, r.heads.hider(newest.Entry, bases), "now", "The Application is gone, so all its objects count as removed.", "The ApplicationSet is gone.")
		app.doubt(r.heads.unreadable(bases), "now")
	default:
		r.judgeBoth(&app, p)
	}
	return app
}

// judgeOneSided is for an app that the other side lacks, unless hider keeps it from sight there.
func (a *App) judgeOneSided(p *pair, hider, when, appNote, setNote string) {
	switch {
	case hider != "":
		a.LeftOut = fault.List{fault.New("it comes from %s, which cannot be fully read %s", hider, when)}
	case a.Err != nil:
	case a.isSet:
		a.cameOrWent, a.Notes = true, []string{setNote}
	default:
		a.cameOrWent, a.Notes, a.Changes = true, []string{appNote}, p.changes
		a.isCompared = len(cmp.Or(p.head, p.base).Parts) > 0
	}
}

// doubt is for an app that may only have moved. Its objects stay in the report, as they may really go.
func (a *App) doubt(origins []string, when string) {
	if a.cameOrWent && !a.isSet && len(origins) > 0 {
		a.Notes = append(a.Notes, fmt.Sprintf("But it may come from %s, which cannot be fully read %s.", terminal.Some(origins), when))
	}
}

// unreadable names the sets and files that cannot be fully read on this side, and that the other side lacks or has otherwise.
func (s side) unreadable(other side) (names []string) {
	for name, v := range s {
		isBrokenFile := v.Parent == nil && v.Err != nil && v.Spec.Object.Kind == ""
		if !isBrokenFile && (!v.Spec.IsSet || v.Err == nil && len(v.Foreign) == 0) {
			continue
		}
		if twin := other[name]; twin == nil || !bytes.Equal(twin.Spec.Object.JSON(), v.Spec.Object.JSON()) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// hider names what stands above an entry of the other side and, on this side, failed or was read
// less fully. The entry may then exist here too.
func (s side) hider(entry *apps.Entry, other side) string {
	for ; entry.Parent != nil; entry = entry.Parent {
		name := entry.Parent.Name
		if twin := s[name]; twin != nil && (twin.result.Err != nil || len(twin.Foreign) > 0 && !slices.Equal(twin.leftOut(), other[name].leftOut())) {
			return name
		}
	}
	// What cannot be parsed has no name of its own.
	for name, v := range s {
		if v.Parent == nil && v.Err != nil && v.File == entry.File && other[name] == nil {
			return entry.File
		}
	}
	return ""
}

func (r *run) judgeBoth(app *App, p *pair) {
	app.Changes, app.Notes = p.changes, p.notes
	isComparable := p.isComparable() && p.err == nil
	app.isCompared = isComparable && len(p.head.Parts) > 0
	if app.Err == nil && !isComparable {
		app.LeftOut = slices.Concat(app.LeftOut, fault.All(r.atBase(p.base.result.Foreign.Err())))
	}
	var err error
	isRendered := isComparable && len(app.LeftOut) == 0 && !p.switchesKustomize()
	app.Definition, err = compareDefinitions(p.base.Spec.Object, p.head.Spec.Object, isRendered)
	app.Err = cmp.Or(app.Err, err)
	if isComparable {
		app.judgeStandIns(apps.StandIns(p.base.result), apps.StandIns(p.head.result))
	}
}

func (a *App) judgeStandIns(before, after []rendering.StandIn) {
	var changed []string
	for _, standIn := range slices.Concat(before, after) {
		isSame := func(other rendering.StandIn) bool { return other.Version == standIn.Version }
		if !slices.ContainsFunc(before, isSame) || !slices.ContainsFunc(after, isSame) {
			changed = append(changed, standIn.Source)
		}
	}
	if a.secretsDiffer = len(changed) > 0; a.secretsDiffer {
		slices.Sort(changed)
		a.Notes = append(a.Notes, fmt.Sprintf("Secrets changed in %s. They cannot be read here, so stand-ins take their place.",
			terminal.Some(slices.Compact(changed))))
	}
}
