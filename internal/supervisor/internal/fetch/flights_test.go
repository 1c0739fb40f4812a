package fetch

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
)

func TestCloseEndsADownloadAndStartsNoOther(t *testing.T) {
	g := newFlights()
	var runs, ends atomic.Int32
	begun := make(chan struct{}, 2)
	endless := func(ctx context.Context) (download, error) {
		runs.Add(1)
		begun <- struct{}{}
		<-ctx.Done()
		ends.Add(1)
		return download{}, ctx.Err()
	}
	go func() { _, _ = g.do(t.Context(), "chart", "shop", endless) }()
	<-begun
	if g.close(); ends.Load() != 1 {
		t.Error("the download outlived close")
	}
	if _, err := g.do(t.Context(), "index", "shop", endless); !errors.Is(err, context.Canceled) || runs.Load() != 1 {
		t.Errorf("after close: %v, and %d downloads in all", err, runs.Load())
	}
}
