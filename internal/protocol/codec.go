package protocol

import (
	"slices"

	"google.golang.org/grpc/encoding"
	protocodec "google.golang.org/grpc/encoding/proto"
	"google.golang.org/grpc/mem"
	"google.golang.org/protobuf/encoding/protowire"

	"argocd-chain/internal/protocol/pb"
)

// batch is received in place of an AppStreamRequest, and gathers the chunks of many.
type batch struct {
	data []byte
	// stray says that a message was not a chunk.
	stray bool
}

// codec is gRPC's own, but takes a chunk into a batch without allocating. Argo
// CD sends a message for each KiB, unless it is told otherwise.
type codec struct{ encoding.CodecV2 }

func newCodec() codec { return codec{encoding.GetCodecV2(protocodec.Name)} }

func (c codec) Unmarshal(data mem.BufferSlice, into any) error {
	b, ok := into.(*batch)
	if !ok {
		return c.CodecV2.Unmarshal(data, into)
	}
	// The message is joined in the batch's spare room. gRPC's pool would clear a whole MiB for it.
	b.data = slices.Grow(b.data, data.Len())
	whole := b.data[len(b.data):][:data.Len()]
	data.CopyTo(whole)
	const fileField, chunkField = 2, 1
	if chunk := soleField(soleField(whole, fileField), chunkField); chunk != nil {
		b.data = append(b.data, chunk...)
		return nil
	}

	var message pb.AppStreamRequest
	if err := c.CodecV2.Unmarshal(data, &message); err != nil {
		return err
	}
	b.stray = b.stray || message.GetFile() == nil
	b.data = append(b.data, message.GetFile().GetChunk()...)
	return nil
}

// soleField returns the bytes of a message that has this one field, once, and otherwise nil.
func soleField(message []byte, want protowire.Number) []byte {
	number, wireType, tagSize := protowire.ConsumeTag(message)
	if tagSize < 0 || number != want || wireType != protowire.BytesType {
		return nil
	}
	value, size := protowire.ConsumeBytes(message[tagSize:])
	if tagSize+size != len(message) {
		return nil
	}
	return value
}
