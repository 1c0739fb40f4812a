// Package fetch downloads on behalf of workers, which have no network. It
// applies the policy's remotes, holds the credentials, and moves, hashes and
// caches bounded bytes; package remote parses them in the worker.
package fetch

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/opencontainers/go-digest"
	"golang.org/x/net/http/httpproxy"

	"argocd-chain/chain/fault"
	"argocd-chain/chain/host"
	"argocd-chain/internal/policy"
	"argocd-chain/internal/supervisor/ambient"
	"argocd-chain/internal/supervisor/internal/pause"
)

// Options configure a Fetcher.
type Options struct {
	// CacheDir holds the downloads, and must be out of the workers' reach. The
	// default is within the temporary folder.
	CacheDir string
	// CacheSize bounds the bytes in CacheDir. Default: 1 GiB.
	CacheSize int64
	Ambient   ambient.Sources
}

// Fetcher serves all tenants, under any policy, and is safe for concurrent use.
type Fetcher struct {
	ambient  ambient.Sources
	store    *store
	flights  *flights
	pools    pools
	tokens   tokens
	asked    askedLog
	turns    turns
	loaded   loaded
	troubles troubles
	helpers  helperLogins
	checks   checks

	proxy  func(*url.URL) (*url.URL, error)
	lookup func(ctx context.Context, network, host string) ([]netip.Addr, error)
	now    func() time.Time
	// timeout bounds a download with its retries, and backoff is the first pause.
	timeout, backoff time.Duration
	// connecting bounds a connection and its handshake, each. silence is how long a host may then
	// send nothing, and shortSilence the same for a host that has just been silent for that long.
	connecting, silence, shortSilence time.Duration
}

// New returns a Fetcher. It touches neither disk nor network until it is used.
func New(o Options) *Fetcher {
	return &Fetcher{
		ambient: o.Ambient,
		flights: newFlights(),
		store:   &store{dir: cmp.Or(o.CacheDir, defaultCacheDir()), size: cmp.Or(o.CacheSize, 1<<30)},
		proxy:   httpproxy.FromEnvironment().ProxyFunc(),
		lookup:  net.DefaultResolver.LookupNetIP,
		now:     time.Now,
		timeout: time.Minute,
		backoff: 250 * time.Millisecond,

		connecting:   10 * time.Second,
		silence:      30 * time.Second,
		shortSilence: 2 * time.Second,
	}
}

// Close ends the downloads that go on with nobody waiting. Nothing is written to the cache after it.
func (f *Fetcher) Close() { f.flights.close() }

func defaultCacheDir() string {
	return filepath.Join(os.TempDir(), "argocd-chain-downloads-"+strconv.Itoa(os.Getuid()))
}

// Fetch implements host.Host's method for the tenant of view.
func (f *Fetcher) Fetch(ctx context.Context, view policy.View, call host.FetchCall) (host.FetchResult, error) {
	if call.Digest != "" && !isDigest(call.Digest) {
		return host.FetchResult{}, fault.New("the digest that is given for %s is no SHA-256", host.DisplayURL(call.URL)).
			Hint("the source lists it wrongly; have the chart published again")
	}
	access, err := newAccess(view, f.ambient)
	if err != nil {
		return host.FetchResult{}, err
	}
	// This comes before any look at the cache: a hit needs the same right as a download.
	job, err := f.plan(access, call)
	if err != nil {
		return host.FetchResult{}, err
	}
	if call.Kind == host.KeepExcerpt {
		f.store.put(access.excerptName(call, call.Digest), record{Digest: digestOf(call.Body)}, bodyOf(call.Body))
		return host.FetchResult{}, nil
	}

	ctx, done := context.WithCancel(ctx) // which closes the bodies' files
	defer done()
	found, err := f.obtain(ctx, job)
	isExcerpt := false
	if err == nil && call.Kind == host.FetchIndex {
		if excerpt, ok := f.store.load(ctx, access.excerptName(call, found.Digest)); ok {
			found.body, isExcerpt = excerpt, true
		}
	}
	if err == nil && !isExcerpt {
		found, err = f.withBody(ctx, job, found)
	}
	if err == nil {
		err = pause.End(ctx)
	}
	var data []byte
	if err == nil {
		data, err = f.loaded.bytes(found.body)
	}
	switch {
	case errors.Is(err, errMissing):
		return host.FetchResult{Missing: true}, nil
	case err != nil:
		return host.FetchResult{}, job.explain(err)
	}
	return host.FetchResult{Body: data, Digest: found.Digest, Cached: found.cached, Excerpt: isExcerpt, Moved: found.Moved}, nil
}

func digestOf(data []byte) string { return digest.FromBytes(data).String() }

func isDigest(text string) bool {
	d := digest.Digest(text)
	return d.Validate() == nil && d.Algorithm() == digest.SHA256
}
