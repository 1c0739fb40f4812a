package fetch

import (
	"cmp"
	"context"
	"os"
	"sync"
)

// flights gives concurrent callers one download. Unlike with singleflight, the
// download outlives the caller that began it, and ends when the last one leaves.
type flights struct {
	mu     sync.Mutex
	active map[flightName]*flight
	// open ends with close. running also counts the flights that nobody can join any more.
	open    context.Context
	end     context.CancelFunc
	running sync.WaitGroup
}

func newFlights() *flights {
	g := &flights{active: map[flightName]*flight{}}
	g.open, g.end = context.WithCancel(context.Background())
	return g
}

// flightName has a party only if no other may join.
type flightName struct{ key, party string }

type flight struct {
	name flightName
	// party began it, and so its turns and troubles apply.
	party   string
	waiting int
	ctx     context.Context
	cancel  context.CancelFunc
	// unshared is closed when the callers of other parties must go elsewhere.
	unshared chan struct{}
	done     chan struct{}
	result   download
	err      error
}

// do counts as a caller until ctx ends, which it must, since the result's file is open until then.
func (g *flights) do(ctx context.Context, key, party string, run func(context.Context) (download, error)) (download, error) {
	for {
		f, err := g.join(key, party, run)
		if err != nil {
			return download{}, err
		}
		stop := context.AfterFunc(ctx, func() { g.leave(f) })
		var unshared <-chan struct{}
		if f.party != party {
			unshared = f.unshared
		}
		select {
		case <-f.done:
		case <-unshared:
		case <-ctx.Done():
			return download{}, ctx.Err()
		}
		select {
		case <-unshared:
			if stop() {
				g.leave(f)
			}
		default:
			return f.result, f.err
		}
	}
}

func (g *flights) join(key, party string, run func(context.Context) (download, error)) (*flight, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if err := g.open.Err(); err != nil {
		return nil, err
	}
	f := cmp.Or(g.active[flightName{key, party}], g.active[flightName{key: key}])
	if f == nil {
		f = &flight{name: flightName{key: key}, party: party, unshared: make(chan struct{}), done: make(chan struct{})}
		f.ctx, f.cancel = context.WithCancel(g.open)
		g.active[f.name] = f
		g.running.Go(func() {
			defer close(f.done)
			f.result, f.err = survive(context.WithValue(f.ctx, flightKey{}, f), run)
			g.mu.Lock()
			defer g.mu.Unlock()
			g.remove(f)
		})
	}
	f.waiting++
	return f, nil
}

// unshare leaves the flight that ctx belongs to for the party that began it, so that what holds that party up reaches no other.
func (g *flights) unshare(ctx context.Context) {
	f := ctx.Value(flightKey{}).(*flight)
	g.mu.Lock()
	defer g.mu.Unlock()
	if f.waiting == 0 || f.name.party != "" {
		return
	}
	g.remove(f)
	f.name.party = f.party
	g.active[f.name] = f
	close(f.unshared)
}

func (g *flights) leave(f *flight) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if f.waiting--; f.waiting == 0 {
		f.cancel()
		g.remove(f)
	}
}

func (g *flights) remove(f *flight) {
	if g.active[f.name] == f {
		delete(g.active, f.name)
	}
}

// close ends every download, and starts no other.
func (g *flights) close() {
	g.mu.Lock()
	g.end()
	g.mu.Unlock()
	g.running.Wait()
}

type flightKey struct{}

// closeAfterCallers closes a file when the last caller has left the flight that ctx
// belongs to. Outside a flight, that is when ctx ends.
func closeAfterCallers(ctx context.Context, file *os.File) {
	if f, ok := ctx.Value(flightKey{}).(*flight); ok {
		ctx = f.ctx
	}
	context.AfterFunc(ctx, func() { file.Close() })
}

// survive keeps a library's panic at a server's answer from ending the sidecar.
func survive(ctx context.Context, run func(context.Context) (download, error)) (d download, err error) {
	defer func() {
		if recover() != nil {
			err = &outage{what: "its answer could not be read", lasting: true}
		}
	}()
	return run(ctx)
}
