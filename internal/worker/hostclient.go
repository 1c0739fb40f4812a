package worker

import (
	"context"
	"errors"
	"sync"

	"argocd-chain/chain"
	"argocd-chain/chain/fault"
)

// replies hands the supervisor's replies to the calls that wait for them.
type replies struct {
	mutex   sync.Mutex
	lastID  uint64
	waiting map[uint64]chan *reply
}

func (r *replies) expect() (uint64, <-chan *reply) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.lastID++
	r.waiting[r.lastID] = make(chan *reply, 1)
	return r.lastID, r.waiting[r.lastID]
}

func (r *replies) deliver(answer *reply) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if waiter, ok := r.waiting[answer.ID]; ok {
		waiter <- answer
		delete(r.waiting, answer.ID)
	}
}

// hostClient is the chain.Host of a worker: it asks the supervisor.
type hostClient struct {
	link    *link
	replies *replies
	job     *Job
	bounds  bounds
}

func (h hostClient) ask(ctx context.Context, question call) (*reply, error) {
	if err := ctx.Err(); err != nil {
		return &reply{}, err
	}
	id, answered := h.replies.expect()
	question.ID = id
	frame, err := encodeFrame(report{Call: &question}, nil, h.bounds)
	if errors.Is(err, errTooLarge) {
		err = fault.New("the stage's input is far larger than %s (limits.output)", h.job.Output).Hint("%s", raiseHint)
	}
	if err == nil {
		err = h.link.send(frame, nil)
	}
	if err != nil {
		h.replies.deliver(&reply{ID: id})
		return &reply{}, err
	}
	select {
	case answer := <-answered:
		return answer, answer.Faults.Err()
	case <-ctx.Done():
		return &reply{}, ctx.Err()
	}
}

func (h hostClient) RunProgram(ctx context.Context, program chain.ProgramCall) (chain.ProgramResult, error) {
	answer, err := h.ask(ctx, call{Program: &program})
	return answer.Program, err
}

func (h hostClient) CallPlugin(ctx context.Context, plugin chain.PluginCall) (chain.PluginResult, error) {
	answer, err := h.ask(ctx, call{Plugin: &plugin})
	return answer.Plugin, err
}

func (h hostClient) Fetch(ctx context.Context, fetch chain.FetchCall) (chain.FetchResult, error) {
	answer, err := h.ask(ctx, call{Fetch: &fetch})
	return answer.Fetch, err
}

func (h hostClient) UnwrapKey(ctx context.Context, key chain.KeyCall) (chain.KeyResult, error) {
	answer, err := h.ask(ctx, call{Key: &key})
	return answer.Key, err
}
