package chain

import (
	"maps"
	"slices"

	"argocd-chain/chain/workcopy"
)

// stageUse is what one running stage has used. The working copy sees most of it.
type stageUse struct {
	*workcopy.Usage
	// unread is the chain's list, which stays as it is while stages run.
	unread []*unreadWrite
	// tests can find out how the stage used a write, where the working copy has not seen it.
	tests map[*write][]UseTest
	// included is the files that went into an included chain's objects.
	included []string
	// globbed is the files that the stage found by a glob, and that its author did not name.
	globbed []string
}

func newStageUse(unread []*unreadWrite) *stageUse {
	return &stageUse{Usage: workcopy.NewUsage(), unread: slices.Clone(unread), tests: map[*write][]UseTest{}}
}

// Glob expands the config field's list of paths and ** globs into names of the working copy: in the
// list's order, sorted within a glob, and each once. An entry that gives no file is an error.
func (s *Step) Glob(field string, patterns []string) ([]string, error) {
	return s.globExcept(field, patterns, nil)
}

func (s *Step) globExcept(field string, patterns, skipped []string) ([]string, error) {
	names, err := s.expand(field, patterns, skipped)
	s.noteGlobbed(names, patterns...)
	return names, err
}

// GlobValues expands a glob of Helm's values files as Argo CD does; see workcopy.FS.GlobThroughLinks.
// If it gives no file, the error has the code fault.NoMatchingFile.
func (s *Step) GlobValues(pattern string) ([]string, error) {
	names, err := s.globBy(matchAsArgoCD, pattern)
	s.noteGlobbed(names, pattern)
	return names, err
}

func (s *Step) noteGlobbed(names []string, patterns ...string) {
	for _, name := range names {
		isNamed := func(pattern string) bool { written, _ := s.Path(pattern); return written == name }
		if s.use != nil && !slices.ContainsFunc(patterns, isNamed) {
			real, _ := s.Files.Observed(nil).Resolve(name) // it has just been found
			s.use.globbed = append(s.use.globbed, real)
		}
	}
}

// Unread lists what earlier stages wrote and no stage has read, outputs first. It is for ProgramCall.Watch.
func (s *Step) Unread() []string {
	if s.use == nil {
		return nil
	}
	var outputs, others []string
	for _, u := range s.use.unread {
		if u.kind == outputWrite {
			outputs = append(outputs, u.files...)
		} else {
			others = append(others, u.files...)
		}
	}
	return append(outputs, others...)
}

// NoteOpened takes in which of the Unread files a program opened. Of one with no entry it is not known.
func (s *Step) NoteOpened(unread []string, opened map[string]bool) {
	for _, name := range unread {
		switch wasOpened, isKnown := opened[name]; {
		case !isKnown || !s.Files.IsFile(name):
			s.use.Note(name, workcopy.UseUnknown)
		case wasOpened:
			s.use.Note(name, workcopy.UseContent)
		}
	}
}

// UseTest finds out how a stage used some files. It may be costly, so it runs
// only if no other stage reads them, and after its own stage has ended.
type UseTest func() workcopy.Use

// TestUnread is for a renderer that loads more files than it uses, and so only peeks. testFor is called
// with the files of each earlier write that still needs a reader. It returns nil if it loaded none.
func (s *Step) TestUnread(testFor func(names []string) UseTest) {
	if s.use == nil {
		return
	}
	for _, u := range s.use.unread {
		if s.use.Of(u.files...)&workcopy.UseContent != 0 {
			continue
		}
		if test := testFor(u.files); test != nil {
			s.use.tests[u.write] = append(s.use.tests[u.write], test)
		}
	}
}

// inherit has an included chain follow the including one's writes through its own view of the files.
func (x *execution) inherit(outer *stageUse) {
	if outer == nil {
		return
	}
	x.observes, x.at.Files = true, x.at.Files.Observed(nil)
	for _, u := range outer.unread {
		x.unread = append(x.unread, &unreadWrite{write: u.write, files: slices.Clone(u.files)})
	}
}

// reportTo hands the including chain's writes back, with what became of them.
func (x *execution) reportTo(outer *stageUse) {
	if outer == nil {
		return
	}
	for _, u := range outer.unread {
		i := slices.IndexFunc(x.unread, func(own *unreadWrite) bool { return own.write == u.write })
		var left *unreadWrite
		if i >= 0 {
			left = x.unread[i]
		}
		outer.tests[u.write] = append(outer.tests[u.write], func() workcopy.Use {
			switch {
			case left == nil || left.passesATest():
				return workcopy.UseContent
			case left.unproven != nil:
				return workcopy.UseUnknown
			}
			return 0
		})
	}
	x.unread = slices.DeleteFunc(x.unread, func(u *unreadWrite) bool { return u.stage.chain != x.plan })
	outer.included = slices.AppendSeq(outer.included, maps.Keys(x.rendered))
}
