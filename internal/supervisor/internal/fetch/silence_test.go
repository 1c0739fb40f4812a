package fetch

import (
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"argocd-chain/internal/policy"
)

// hangsBelow answers all but the paths with a prefix.
func hangsBelow(prefix string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, prefix) {
			<-r.Context().Done()
			return
		}
		says(listing)(w, r)
	}
}

// stopClock keeps a slow machine from outlasting what the client remembers.
func (c client) stopClock() client {
	start := time.Now()
	c.now = func() time.Time { return start.Add(time.Duration(c.ahead.Load())) }
	return c
}

// impatiently runs calls that are meant to time out.
func (c client) impatiently(calls func()) {
	c.silence, c.shortSilence = 300*time.Millisecond, 20*time.Millisecond
	calls()
	c.silence, c.shortSilence = time.Hour, time.Minute
}

func TestARequestThatHangsFailsFastForItsOwnProjectOnly(t *testing.T) {
	for name, hang := range map[string]http.HandlerFunc{
		"before the header": hangsBelow("/slow"),
		"within the body": func(w http.ResponseWriter, r *http.Request) {
			_ = http.NewResponseController(w).Flush()
			hangsBelow("/slow")(w, r)
			if r.Context().Err() != nil {
				panic(http.ErrAbortHandler)
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, hang)
			c := newClient(t, s.remote("")).stopClock()
			c.want(file(s.URL+"/fine"), listing)
			c.impatiently(func() {
				c.wantError(file(s.URL+"/slow"), s.URL+"/slow", "sent nothing for 300ms, and then for 20ms more")
				c.wantError(file(s.URL+"/slow-too"), "20ms more")
			})

			s.serve(says(listing))
			c.wantError(file(s.URL+"/slow"), s.URL+"/slow", "has just timed out")
			c.want(file(s.URL+"/fine"), listing)
			c.shortSilence = 0 // no other project is held to it
			c.as("blog").want(file(s.URL+"/slow"), listing)
			c.wait(remembered)
			c.want(file(s.URL+"/slow"), listing)
		})
	}
}

func TestPinnedCopiesAreServedAtOnceFromAHostThatHasJustTimedOut(t *testing.T) {
	s := newSite(t, says(listing))
	c := newClient(t, s.remote("")).stopClock()
	for _, path := range []string{"/a", "/b", "/c"} {
		c.want(pinned(index(s.URL+path)), listing)
	}
	c.wait(time.Hour)
	s.serve(hangsBelow("/"))
	c.timeout = 100 * time.Millisecond
	c.want(pinned(index(s.URL+"/a")), listing)

	c.timeout = time.Minute
	s.serve(says(listing + "# next"))
	c.want(pinned(index(s.URL+"/b")), listing)
	c.as("blog").want(pinned(index(s.URL+"/b")), listing+"# next")
	c.shortSilence = 0 // a host that is merely slow keeps its full time
	c.want(index(s.URL+"/c"), listing+"# next")
}

// answersWhenLeft hangs, and ends its answer cleanly when the client gives up, as Go's own server does.
type answersWhenLeft struct{}

func (answersWhenLeft) RoundTrip(r *http.Request) (*http.Response, error) {
	<-r.Context().Done()
	return &http.Response{StatusCode: http.StatusOK, Body: http.NoBody}, nil
}

func TestAnAnswerToOurLeavingCountsAsATimeout(t *testing.T) {
	for name, limits := range map[string]struct{ timeout, silence time.Duration }{
		"the download's time": {time.Millisecond, time.Hour},
		"the host's silence":  {time.Hour, time.Millisecond},
	} {
		t.Run(name, func(t *testing.T) {
			const address = "https://127.0.0.1/charts"
			c := newClient(t, policy.Remote{URL: address}).stopClock()
			c.silence = limits.silence
			access, err := newAccess(c.view, c.ambient)
			if err != nil {
				t.Fatal(err)
			}
			j := &job{access: access, onResponse: func() { t.Error("the host counts as answering") }}
			ctx, cancel := context.WithTimeout(t.Context(), limits.timeout)
			defer cancel()
			if response, err := c.send(j, answersWhenLeft{}, httptest.NewRequestWithContext(ctx, http.MethodGet, address, nil)); err == nil {
				response.Body.Close()
				t.Error("no error")
			}
			if !c.troubles.concern(c.view.Tenant.Party(), c.now()) {
				t.Error("the timeout is not remembered")
			}
		})
	}
}

func TestAProjectInTroubleSharesNoDownloadThatItBegins(t *testing.T) {
	s := newSite(t, hangsBelow("/"))
	c := newClient(t, s.remote("")).stopClock()
	c.impatiently(func() { c.wantError(file(s.URL+"/slow"), "20ms more") })

	asked := make(chan struct{})
	s.serve(func(_ http.ResponseWriter, r *http.Request) {
		s.serve(says(listing))
		close(asked)
		<-r.Context().Done()
	})
	ctx, cancel := context.WithCancel(t.Context())
	var shop sync.WaitGroup
	defer shop.Wait()
	defer cancel()
	shop.Go(func() { _, _ = c.Fetch(ctx, c.view, file(s.URL+"/shared")) })
	<-asked
	c.as("blog").want(file(s.URL+"/shared"), listing)
}

func TestADownloadThatOutlastsItsCallerReplacesThePinnedCopy(t *testing.T) {
	s := newSite(t, says(listing))
	c := newClient(t, s.remote("")).stopClock()
	c.want(pinned(index(s.URL)), listing)
	c.wait(time.Hour)
	s.serve(func(w http.ResponseWriter, r *http.Request) {
		s.serve(says(listing + "# next"))
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
		panic(http.ErrAbortHandler)
	})
	c.want(pinned(index(s.URL)), listing)
	c.awaitChecks()
	c.want(pinned(index(s.URL)), listing+"# next")
}

func TestACallersOwnDeadlineSaysNothingOfAHost(t *testing.T) {
	s := newSite(t, hangsBelow("/"))
	c := newClient(t, s.remote(""))
	for range maxAttempts {
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		if _, err := c.Fetch(ctx, c.view, file(s.URL)); err == nil {
			t.Error("no error")
		}
		cancel()
	}
	c.troubles.mu.Lock()
	defer c.troubles.mu.Unlock()
	if len(c.troubles.seen) > 0 {
		t.Errorf("it remembers %v", c.troubles.seen)
	}
}

// listener counts its connections, and gives each to handle.
func listener(t *testing.T, handle func(net.Conn)) (address string, accepted *atomic.Int32) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { l.Close() })
	accepted = new(atomic.Int32)
	go func() {
		for conn, err := l.Accept(); err == nil; conn, err = l.Accept() {
			accepted.Add(1)
			handle(conn)
		}
	}()
	return "https://" + l.Addr().String(), accepted
}

func TestAHostThatCannotBeReachedFailsFastForAll(t *testing.T) {
	address, _ := listener(t, func(conn net.Conn) { context.AfterFunc(t.Context(), func() { conn.Close() }) })
	c := newClient(t, policy.Remote{URL: address}).stopClock()
	c.connecting = 20 * time.Millisecond
	if text := c.wantError(file(address+"/a"), address+"/a"); strings.Contains(text, "has just") {
		t.Error(text)
	}
	c.as("blog").wantError(file(address+"/b"), address+"/b", "has just timed out")
	c.wait(remembered)
	if text := c.wantError(file(address + "/b")); strings.Contains(text, "has just") {
		t.Error(text)
	}
}

func TestAHostThatDropsConnectionsIsAskedOnceForEachFile(t *testing.T) {
	address, accepted := listener(t, func(conn net.Conn) { conn.Close() })
	c := newClient(t, policy.Remote{URL: address}).stopClock()
	c.wantError(file(address + "/a"))
	c.as("blog").wantError(file(address + "/b"))
	if got := accepted.Load(); got != maxAttempts+1 {
		t.Errorf("it got %d connections", got)
	}
}
