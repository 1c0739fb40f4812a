package supervisor

import (
	"context"
	"sync/atomic"

	"argocd-chain/chain"
	"argocd-chain/chain/fault"
	"argocd-chain/internal/policy"
	"argocd-chain/internal/program"
)

// host is the chain.Host of one job. What it knows of the tenant comes from
// Argo CD's request, and never from the worker.
type host struct {
	task    *task
	view    policy.View
	scratch string
	// volatile says why the job's result must not be reused, whatever the worker says.
	volatile atomic.Pointer[string]
}

func (h *host) markVolatile(reason string) { h.volatile.CompareAndSwap(nil, &reason) }

func (h *host) RunProgram(ctx context.Context, call chain.ProgramCall) (chain.ProgramResult, error) {
	h.markVolatile("it ran a program")
	runner := program.Runner{View: h.view, Env: h.task.request.Env, Scratch: h.scratch, Local: h.task.options.Local}
	return runner.RunProgram(ctx, call)
}

func (h *host) Fetch(context.Context, chain.FetchCall) (chain.FetchResult, error) {
	return chain.FetchResult{}, fault.New("this build cannot fetch")
}

func (h *host) UnwrapKey(context.Context, chain.KeyCall) (chain.KeyResult, error) {
	return chain.KeyResult{}, fault.New("this build has no keys")
}
