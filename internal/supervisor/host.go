package supervisor

import (
	"context"
	"sync"
	"sync/atomic"

	"argocd-chain/chain"
	"argocd-chain/internal/keys"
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
	// running has the job's programs take turns, since each may use limits.memory.
	running sync.Mutex
}

func (h *host) markVolatile(reason string) { h.volatile.CompareAndSwap(nil, &reason) }

func (h *host) RunProgram(ctx context.Context, call chain.ProgramCall) (chain.ProgramResult, error) {
	h.markVolatile("it ran a program")
	h.running.Lock()
	defer h.running.Unlock()
	runner := program.Runner{View: h.view, Env: h.task.request.Env, Scratch: h.scratch, Local: h.task.options.Local}
	return runner.RunProgram(ctx, call)
}

func (h *host) Fetch(ctx context.Context, call chain.FetchCall) (chain.FetchResult, error) {
	result, err := h.task.fetcher.Fetch(ctx, h.view, call)
	h.task.fetched.Store(true)
	if err != nil || result.Missing || !call.Repeatable() {
		h.markVolatile("it used an unpinned remote")
	}
	return result, err
}

func (h *host) UnwrapKey(ctx context.Context, call chain.KeyCall) (chain.KeyResult, error) {
	h.markVolatile("it decrypted a file")
	return keys.Ring{Local: h.task.options.Local}.Unwrap(ctx, h.view, call)
}
