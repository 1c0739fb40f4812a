package protocol

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"path"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/status"

	"argocd-chain/chain/argocd"
	"argocd-chain/chain/fault"
	"argocd-chain/internal/protocol/pb"
)

const (
	batchSize = 64 << 10
	// batchRoom also holds a message with the chunk of 128 KiB that deploy/ asks for.
	batchRoom = 129 << 10
	// Argo CD has the whole archive on disk before it sends the metadata. A sender
	// may keep us waiting for senderPatience, and a further second for each slowestRate bytes.
	senderPatience = 15 * time.Second
	slowestRate    = 1 << 20
	// mostVariables is far above what an Application, which lives in etcd, can hold.
	mostVariables = 4 << 20
)

var spareBatches = sync.Pool{New: func() any { return &batch{data: make([]byte, 0, batchRoom)} }}

// upload reads a stream's chunks as one file. A goroutine receives, joins and
// hashes them, so that this overlaps with inflating and a stalled sender can be left.
type upload struct {
	ctx      context.Context
	stream   grpc.ServerStream
	patience time.Duration
	// size and checksum are as announced.
	size     int64
	checksum string

	batches chan *batch
	ending  error // why batches was closed
	current *batch
	unread  []byte
	err     error
}

func (u *upload) open() (Request, error) {
	var first pb.AppStreamRequest
	if err := u.stream.RecvMsg(&first); err != nil {
		u.err = broken(err)
		return Request{}, u.err
	}
	metadata := first.GetMetadata()
	if metadata == nil {
		return Request{}, fault.New("the stream does not begin with metadata")
	}
	u.size, u.checksum = metadata.GetSize(), metadata.GetChecksum()
	request := Request{Dir: path.Clean(metadata.GetAppRelPath()), Env: argocd.Env{}, Checksum: u.checksum, Archive: u}
	if !fs.ValidPath(request.Dir) {
		return Request{}, fault.New("the Application's path %.200q is outside the repository", request.Dir)
	}
	size := 0
	for _, entry := range metadata.GetEnv() {
		if IsRequestVariable(entry.GetName()) {
			request.Env[entry.GetName()] = entry.GetValue()
			size += len(entry.GetName()) + len(entry.GetValue())
		}
	}
	if size > mostVariables {
		return Request{}, fault.New("the Application's variables are larger than %d MiB", mostVariables>>20).Hint("keep large values in files")
	}
	return request, nil
}

func (u *upload) Read(p []byte) (int, error) {
	for len(u.unread) == 0 {
		if u.err != nil {
			return 0, u.err
		}
		u.advance()
	}
	n := copy(p, u.unread)
	u.unread = u.unread[n:]
	return n, nil
}

// discard reads what the sender has left, for a bounded time.
func (u *upload) discard() {
	for deadline := time.Now().Add(senderPatience); u.err == nil && time.Now().Before(deadline); {
		u.advance()
	}
}

// advance replaces the current batch, or sets err.
func (u *upload) advance() {
	if u.batches == nil {
		u.batches = make(chan *batch, 2)
		go func() {
			defer close(u.batches)
			u.ending = u.receive()
		}()
	}
	if u.current != nil && cap(u.current.data) <= batchRoom {
		spareBatches.Put(u.current)
	}
	u.current, u.unread = nil, nil

	start := time.Now()
	timer := time.NewTimer(u.patience)
	defer timer.Stop()
	select {
	case u.current = <-u.batches:
		if u.current == nil {
			u.err = u.ending
			return
		}
		u.unread = u.current.data
		earned := time.Duration(len(u.unread)) * time.Second / slowestRate
		u.patience = min(u.patience-time.Since(start)+earned, senderPatience)
	case <-timer.C:
		u.err = fault.New("the repository arrives too slowly").Hint("the repo-server may be short of CPU; refresh the Application to try again")
	case <-u.ctx.Done():
		u.err = fault.New("the repository had not arrived when the request ended: %v", context.Cause(u.ctx))
	}
}

// receive returns io.EOF only after a whole and correct archive.
func (u *upload) receive() error {
	hash, size := sha256.New(), int64(0)
	for {
		b := spareBatches.Get().(*batch)
		b.data, b.stray = b.data[:0], false
		var err error
		for err == nil && len(b.data) < batchSize {
			err = u.stream.RecvMsg(b)
		}
		if b.stray {
			return fault.New("the stream holds a message that is no part of the archive")
		}
		hash.Write(b.data)
		size += int64(len(b.data))
		select {
		case u.batches <- b:
		case <-u.stream.Context().Done():
			return broken(u.stream.Context().Err())
		}

		switch {
		case err == nil:
			continue
		case !errors.Is(err, io.EOF):
			return broken(err)
		case size != u.size:
			return fault.New("the repository's archive has %d bytes, but %d were announced", size, u.size)
		case hex.EncodeToString(hash.Sum(nil)) != u.checksum:
			return fault.New("the repository's archive does not match its checksum")
		}
		return io.EOF
	}
}

func broken(err error) error {
	return fault.New("the stream broke off: %s", status.Convert(err).Message())
}
