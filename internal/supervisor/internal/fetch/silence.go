package fetch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptrace"
	"sync"
	"sync/atomic"
	"time"
)

// remembered is how long a host's trouble changes how it is asked.
const remembered = 30 * time.Second

// trouble is one way in which a host has lately failed.
//
// A tenant chooses the path, the body and whose credentials are sent, and so can make a healthy
// host hang. What a host does once it is connected therefore counts for one party alone. Only a
// failure to connect counts for all. A caller's own deadline counts for nothing, since a flight
// does not inherit it.
type trouble struct {
	kind troubleKind
	// route stands for the proxy and the certificates, or for the SSH files.
	route          http.RoundTripper
	origin         string
	party, request string
}

type troubleKind int

const (
	// unconnectable: connections failed at once. After maxAttempts of them, a request is not repeated.
	unconnectable troubleKind = iota
	// unreachable: connections timed out. After maxAttempts of them, none is tried.
	unreachable
	// slow: a request of the party timed out. Its pinned copies are used without asking.
	slow
	// silent: one heard nothing for all of Fetcher.silence. Others get Fetcher.shortSilence.
	silent
	// hanging: this request then timed out too, and is not made again.
	hanging
)

// troubles counts each trouble for as long as it is remembered.
type troubles struct {
	mu   sync.Mutex
	seen map[trouble]sighting
}

type sighting struct {
	count int
	last  time.Time
}

func (t *troubles) count(key trouble, now time.Time) int {
	t.mu.Lock()
	defer t.mu.Unlock()
	if s := t.seen[key]; now.Sub(s.last) < remembered {
		return s.count
	}
	return 0
}

// concern reports whether any host is in trouble for that party alone. A redirect may lead to any.
func (t *troubles) concern(party string, now time.Time) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	for key, s := range t.seen {
		if key.party == party && now.Sub(s.last) < remembered {
			return true
		}
	}
	return false
}

func (t *troubles) add(key trouble, now time.Time) (count int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	const most = 1 << 12
	maps.DeleteFunc(t.seen, func(_ trouble, s sighting) bool { return now.Sub(s.last) >= remembered })
	if t.seen == nil || len(t.seen) >= most {
		t.seen = map[trouble]sighting{}
	}
	t.seen[key] = sighting{t.seen[key].count + 1, now}
	return t.seen[key].count
}

func (t *troubles) forget(keys ...trouble) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, key := range keys {
		delete(t.seen, key)
	}
}

var errSilence = errors.New("the host was silent")

// exchange is one request, made with what is known of its host, and adding to that.
type exchange struct {
	*Fetcher
	job     *job
	route   http.RoundTripper
	request *http.Request

	// limit is how long the host may send nothing. The timer runs while we wait for it.
	limit     time.Duration
	timer     *time.Timer
	ctx       context.Context
	cancel    context.CancelCauseFunc
	connected atomic.Bool
}

func (f *Fetcher) send(j *job, route http.RoundTripper, request *http.Request) (*http.Response, error) {
	x := &exchange{Fetcher: f, job: j, route: route, request: request, limit: f.silence}
	if x.has(unreachable) >= maxAttempts || x.has(hanging) > 0 || j.canFallBack && x.has(slow)+x.has(unreachable) > 0 {
		return nil, &outage{what: fmt.Sprintf("it has just timed out, and is asked again within %s", remembered), final: true, unasked: true}
	}
	if x.has(silent) > 0 {
		x.limit = f.shortSilence
	}
	x.ctx, x.cancel = context.WithCancelCause(request.Context())
	x.timer = time.AfterFunc(x.limit, func() { x.cancel(errSilence) })
	response, err := route.RoundTrip(request.WithContext(httptrace.WithClientTrace(x.ctx, &httptrace.ClientTrace{
		GotConn: func(httptrace.GotConnInfo) {
			x.connected.Store(true)
			f.troubles.forget(x.key(unconnectable), x.key(unreachable))
		},
	})))
	x.timer.Stop()
	if err == nil && x.ctx.Err() != nil { // a server that hangs may answer when it sees us leave
		response.Body.Close()
		err = x.ctx.Err()
	}
	if err != nil {
		defer x.cancel(nil)
		return nil, x.unanswered(err)
	}
	if j.onResponse != nil {
		j.onResponse()
	}
	response.Body = watchedBody{response.Body, x}
	return response, nil
}

func (x *exchange) key(kind troubleKind) trouble {
	key := trouble{kind: kind, route: x.route, origin: origin(x.request.URL)}
	if kind != unconnectable && kind != unreachable {
		key.party = x.job.access.tenant.Party()
	}
	if kind == hanging {
		key.request = hashed(x.request.Method, x.request.URL.String(), string(x.job.Body))
	}
	return key
}

func (x *exchange) has(kind troubleKind) int  { return x.troubles.count(x.key(kind), x.now()) }
func (x *exchange) note(kind troubleKind) int { return x.troubles.add(x.key(kind), x.now()) }

func (x *exchange) isSilent() bool { return errors.Is(context.Cause(x.ctx), errSilence) }

// unanswered notes why a request got no response.
func (x *exchange) unanswered(err error) error {
	switch {
	case x.isSilent():
		return x.timedOut()
	case errors.Is(x.ctx.Err(), context.DeadlineExceeded):
		x.note(slow)
		return err
	case x.ctx.Err() != nil || x.connected.Load():
		return err
	}
	down, isDown := errors.AsType[*outage](classify(err))
	if !isDown {
		return err
	}
	kind := unconnectable
	if e, ok := errors.AsType[net.Error](err); ok && e.Timeout() {
		kind = unreachable
	}
	down.final = x.note(kind) >= maxAttempts
	return down
}

func (x *exchange) timedOut() error {
	down := &outage{what: fmt.Sprintf("it sent nothing for %s", x.limit)}
	if x.limit == x.shortSilence {
		x.note(hanging)
		down.what, down.final = fmt.Sprintf("it sent nothing for %s, and then for %s more", x.silence, x.limit), true
		return down
	}
	x.note(slow)
	x.note(silent)
	if !x.connected.Load() { // as when a proxy hangs
		x.note(unreachable)
	}
	return down
}

// watchedBody ends a response that stalls.
type watchedBody struct {
	io.ReadCloser
	x *exchange
}

func (b watchedBody) Read(p []byte) (int, error) {
	b.x.timer.Reset(b.x.limit)
	n, err := b.ReadCloser.Read(p)
	b.x.timer.Stop()
	if err != nil && b.x.isSilent() {
		err = b.x.timedOut()
	}
	return n, err
}

func (b watchedBody) Close() error {
	defer b.x.cancel(nil)
	return b.ReadCloser.Close()
}
