package chain

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"argocd-chain/chain/argocd"
	"argocd-chain/chain/config"
	"argocd-chain/chain/fault"
	"argocd-chain/chain/git"
	"argocd-chain/chain/subst"
)

// maxFileVariables bounds the names that var files declare, since each is compared with all before it.
const maxFileVariables = 1000

// readVarFiles reads each entry with the values that those before it have left.
func (a *assignment) readVarFiles(ctx context.Context) {
	entries := a.plan.document.VarFiles
	paths := make([]string, len(entries))
	for i, entry := range entries {
		field := fmt.Sprintf("varFiles[%d]", i)
		// The decoder has reported an entry that has no path.
		if a.plan.lines[field+".path"] == 0 {
			a.isIncomplete = true
			continue
		}
		a.pendingFile = field
		written, isKnown, err := a.expand(entry.Path)
		a.pendingFile, paths[i] = "", written
		switch {
		case isKnown && written == "":
			err = fault.New("%s is empty", field)
		case isKnown:
			err = a.readEntry(ctx, written, entry.Optional, paths[:i])
		}
		for _, e := range fault.All(err) {
			a.report(e.At("%s", field))
		}
		a.isIncomplete = a.isIncomplete || !isKnown || err != nil
		a.forgetFormulas()
	}
	if a.isIncomplete {
		return
	}
	for i, entry := range entries {
		if now, isKnown, _ := a.expand(entry.Path); isKnown && now != paths[i] {
			a.report(fault.New("varFiles[%d] was chosen by a variable that this or a later file changes%s", i, a.setters(entry.Path)).
				At("varFiles[%d]", i).Hint("list the file that sets the variable first"))
		}
	}
	for _, v := range a.declared {
		a.warnOfPlaceholder(v)
	}
}

// setters says where the variables in a text have their values from.
func (a *assignment) setters(text string) (list string) {
	for _, v := range a.variablesIn(text) {
		list += fmt.Sprintf("; %s is from %s", v.name, v.origin)
	}
	return list
}

func (a *assignment) readEntry(ctx context.Context, written string, isOptional bool, earlier []string) error {
	at := a.at
	at.varFiles = nil // those of an including chain may be this one's too
	l, err := a.plan.rights.locationOf(ctx, at, written)
	if err != nil {
		return err
	}
	if isOptional {
		if isAbsent, err := l.isAbsent(l.written, a.otherPaths(earlier)); isAbsent || err != nil {
			return l.within(err)
		}
	}
	names, err := l.find("var file", matchAsShell)
	for _, name := range names {
		data, err := l.ReadFile("var file", l.Rel(name))
		if err != nil {
			return l.within(err)
		}
		if l.address == nil {
			a.plan.varFiles = append(a.plan.varFiles, name)
		}
		faults := a.readVarFile(data, l.label(name), l.fullName(name))
		for _, e := range faults {
			e.File = l.label(name)
		}
		a.faults, a.isIncomplete = append(a.faults, faults...), a.isIncomplete || len(faults) > 0
	}
	return err
}

// otherPaths lists the paths that the entries name, as far as they are known before their files are read.
func (a *assignment) otherPaths(earlier []string) []string {
	paths := slices.Clone(earlier)
	for _, entry := range a.plan.document.VarFiles[len(earlier):] {
		result, _ := (&subst.Substituter{Scope: a.scope}).Text(entry.Path) // its own turn reports the error
		paths = append(paths, result.Text)
	}
	for i, written := range paths {
		if address, err := git.ParseAddress(written); err == nil {
			paths[i] = address.Path
		}
	}
	return paths
}

// readVarFile returns errors with their lines.
func (a *assignment) readVarFile(data []byte, label, fullName string) fault.List {
	const mostErrors = 20
	root, err := config.Parse(data)
	switch {
	case err != nil:
		return fault.All(err)
	case config.IsNull(root):
		return nil
	case root.Kind != yaml.MappingNode:
		return fault.List{atLine(root, fault.New("a var file must be a mapping of names to single values").Hint("write a line NAME: value for each"))}
	}
	var faults fault.List
	earlier, seen := slices.Clip(a.declared), map[string]bool{}
	for key, value := range config.Pairs(root) {
		var e *fault.Error
		switch {
		case strings.HasPrefix(value.Value, ciphertextMark):
			return fault.List{atLine(key, fault.New("the var file is encrypted with SOPS").
				Hint("var files are read before any stage runs; keep secrets in a values file that a sops stage decrypts"))}
		case seen[key.Value]:
			e = fault.New("key %.80q is given twice", key.Value)
		default:
			e = a.setFromFile(key, value, fault.Place{File: label, Line: key.Line}, fmt.Sprintf("%s:%d", fullName, key.Line), earlier)
		}
		if seen[key.Value] = true; e != nil {
			faults = append(faults, atLine(key, e))
		}
		if len(faults) == mostErrors || e != nil && a.fileVariables > maxFileVariables {
			break
		}
	}
	return faults
}

func atLine(n *yaml.Node, e *fault.Error) *fault.Error {
	e.Line = n.Line
	return e
}

func (a *assignment) setFromFile(key, value *yaml.Node, place fault.Place, origin string, earlier []*variable) *fault.Error {
	name := key.Value
	switch {
	case !subst.IsName(name):
		return notAName(name)
	case argocd.IsBuildVariable(name):
		return fault.New("variable %s is set by Argo CD", name).Hint("remove it, or choose another name")
	case value.Kind != yaml.ScalarNode:
		return fault.New("variable %s must have a single value", name).Hint("lists and mappings belong in a values file")
	case config.IsNull(value):
		return fault.New("variable %s has no value", name).Hint(`write "" for the empty string, or remove the line`)
	}
	v := a.byName[name]
	if v == nil {
		if i := slices.IndexFunc(earlier, func(other *variable) bool { return isSlip(name, other.name) }); i >= 0 {
			return fault.New("%.80s is not a declared variable, and is nearly %.80s", name, earlier[i].name).
				Hint("correct the name; if both are meant, declare both under vars in the chain file")
		}
		if a.fileVariables++; a.fileVariables > maxFileVariables {
			return fault.New("the var files declare more than the limit of %d variables", maxFileVariables)
		}
		// One file serves many chains, so a chain need not use all its names.
		v = &variable{name: name, valueType: commonType([]yaml.Node{*value}), used: true}
		a.add(v)
		a.give(v)
	}
	if v.broken {
		return nil
	}
	// A value is checked even where a stronger one hides it, as it may not in another Application.
	text, e := v.check(value.Value, "this file")
	if e != nil {
		return e
	}
	v.weaker = &text
	if _, isGiven := a.values[name]; !isGiven {
		v.value, v.origin, v.place = text, origin, place
	}
	return nil
}

// isSlip reports whether two names differ only in case and underscores, and by at most one slip of a
// finger. fault.Nearest is too ready for an error: it takes PORT for HOST.
func isSlip(a, b string) bool {
	a, b = strings.ToUpper(strings.ReplaceAll(a, "_", "")), strings.ToUpper(strings.ReplaceAll(b, "_", ""))
	if len(a) < len(b) {
		a, b = b, a
	}
	const shortest = 3 // or A would be a slip for B
	if a == b || len(a) < shortest {
		return a == b
	}
	for b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	if len(a) > len(b) {
		return a[1:] == b
	}
	isSwap := len(a) > 1 && a[0] == b[1] && a[1] == b[0] && a[2:] == b[2:]
	return isSwap || a[1:] == b[1:]
}

// warnOfPlaceholder is for a value that was written as a default would be.
func (a *assignment) warnOfPlaceholder(v *variable) {
	if v.place.File == "" {
		return
	}
	if name, _ := (&subst.Substituter{Scope: a.scope}).FirstDeclared(v.value); name != "" {
		e := fault.New("the value of %s holds ${%s}, which stays as text", v.name, name).
			Hint("a var file's values are never substituted in; make it the variable's default in the chain file")
		e.Place = v.place
		a.run.warn(fault.List{e})
	}
}
