package chain

import (
	"context"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strconv"
	"sync"

	"argocd-chain/chain/fault"
	"argocd-chain/chain/host"
	"argocd-chain/chain/redact"
	"argocd-chain/chain/rendering"
	"argocd-chain/chain/workcopy"
)

// Engine runs chains. It evaluates what tenants wrote, so it belongs in a worker.
type Engine struct {
	Kinds Kinds
	Host  host.Host
	// ForeignHost serves the chains of other repositories, under Request.ForeignGrants.
	ForeignHost host.Host
	// Scratch is the folder under which programs get their checkouts.
	Scratch string
	// OnStage, if set, is told of each stage of the top chain as it starts.
	// It may be called concurrently.
	OnStage func(place fault.Place)
	// OnStageEnd, if set, is told likewise as each of them ends.
	OnStageEnd func(place fault.Place)
}

// run is the state that one request's chains share.
type run struct {
	*Engine
	request rendering.Request
	// base is the repository, as no stage has changed it.
	base fs.FS

	mu        sync.Mutex
	envRead   map[string]bool
	concealed []string
	masker    redact.Masker
	volatile  string
	standIns  []rendering.StandIn
	warnings  fault.List
	includes  int
	// repeatsWarned holds the documents whose repeated keys have had their warning.
	repeatsWarned sync.Map
	// chainsRun holds the identity of each chain so far.
	chainsRun sync.Map
	// repositories holds, for each revision, the function that fetches it once.
	repositories sync.Map
}

func (e *Engine) newRun(request rendering.Request) *run {
	request.Dir = path.Clean(request.Dir)
	return &run{Engine: e, request: request, envRead: map[string]bool{}}
}

// Run renders a request on a repository, which it never writes.
func (e *Engine) Run(ctx context.Context, base fs.FS, request rendering.Request) (rendering.Outcome, error) {
	r := e.newRun(request)
	var outcome rendering.Outcome
	var err error
	if request.After != nil {
		err = r.runAfter(ctx, &outcome)
	} else if r.base, err = r.sentFiles(ctx, base); err == nil {
		files := workcopy.New(r.base)
		files.Withhold(request.Preview.Withheld)
		err = r.runApp(ctx, folder{Files: files, Dir: r.request.Dir}, &outcome)
		if outcome.Reads = files.Reads(); request.Preview.Chart != (rendering.Chart{}) {
			outcome.Reads = []workcopy.Read{{Op: workcopy.OpStat, Path: "."}} // the others were the chart's
		}
	}
	// A value that an early stage warns of may have gone into a Secret since.
	r.mask(r.warnings, outcome.Objects)
	if err != nil {
		faults := fault.All(err)
		r.mask(faults, outcome.Objects)
		outcome.Objects, err = nil, faults
	}
	outcome.EnvRead = slices.Sorted(maps.Keys(r.envRead))
	outcome.Volatile, outcome.Warnings, outcome.Concealed = r.volatile, r.warnings, r.concealed
	outcome.StandIns = r.sortedStandIns()
	return outcome, err
}

func (r *run) runApp(ctx context.Context, at folder, outcome *rendering.Outcome) error {
	parameters, err := r.request.Env.Parameters()
	if err != nil {
		return err
	}
	from := chainText{text: r.request.Preview.NativeChain, isNative: true}
	if !r.request.Preview.IsNative() {
		if from, err = r.locateForApp(ctx, at, parameters); err != nil {
			return err
		}
	}
	values, err := givenByApp(r.request, parameters)
	if err != nil {
		return err
	}
	if outcome.File = from.file; from.isNative {
		at.pathsHint = "paths start at the source's folder, and / is the repository's root"
	} else if !from.isFoldersOwn {
		at.pathsHint = sharedPathsHint("the Application's folder", at.Dir)
	}
	p, at, err := r.prepare(ctx, from, at, values, "set NAME in the Application's plugin.parameters, or pass --var NAME=…, or give it a default")
	if err != nil {
		return err
	}
	p.ancestors = []running{{at.Dir, from.identity}}
	if r.request.Trace {
		outcome.Variables = p.scope.report("")
	}
	stages, err := p.until(r.request.Until)
	if err != nil {
		return err
	}
	x := execution{run: r, plan: p, at: at, top: true, followsWatched: true}
	err = x.runStages(ctx, stages)
	outcome.Stages, outcome.Objects, outcome.WatchedApplied = x.reports, x.stream, x.watched == watchedApplied
	outcome.Variables = append(outcome.Variables, x.includedVariables...)
	if err != nil || r.request.Until != "" {
		return err
	}
	if err := x.finish(); err != nil {
		return err
	}
	if err := x.checkEdited(); err != nil {
		return err
	}
	if r.request.Lint {
		x.warnOfDuplicates()
		x.warnOfHiddenChain()
	}
	if r.request.HandOver {
		outcome.Handover = p.handover(x.stream)
	}
	return x.rejectCiphertext()
}

// until returns the stages up to the one with the given name, number or kind.
func (p *plan) until(last string) ([]*plannedStage, error) {
	if last == "" {
		return p.stages, nil
	}
	var known []string
	for _, key := range []func(*plannedStage) string{
		func(s *plannedStage) string { return s.options.Name },
		func(s *plannedStage) string { return s.kind },
		func(s *plannedStage) string { return strconv.Itoa(s.number) },
	} {
		for i, s := range p.stages {
			if key(s) == last {
				return p.stages[:i+1], nil
			}
			if key(s) != "" && !slices.Contains(known, key(s)) {
				known = append(known, key(s))
			}
		}
	}
	return nil, fault.New("the chain has no stage %q", last).Suggest(last, known)
}

func (r *run) markVolatile(reason string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.volatile == "" {
		r.volatile = reason
	}
}

func (r *run) warn(faults fault.List) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.warnings = append(r.warnings, faults...)
}
