package workcopy

import (
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"sync"
)

// Fingerprinter digests what reads would see in a base that does not change. It holds no file in
// memory, so a process that no memory limit guards may use it. It is safe for concurrent use.
type Fingerprinter struct {
	base fs.FS

	mutex sync.Mutex
	// known has only the reads that found something, so the base's size bounds it.
	known map[Read][sha256.Size]byte
}

// NewFingerprinter returns a Fingerprinter that has looked at nothing yet.
func NewFingerprinter(base fs.FS) *Fingerprinter {
	return &Fingerprinter{base: base, known: map[Read][sha256.Size]byte{}}
}

// Fingerprint is equal for two bases if they look alike to a render that made the reads.
func (f *Fingerprinter) Fingerprint(reads []Read) [sha256.Size]byte {
	digest := sha256.New()
	for _, read := range reads {
		seen, found := f.digestOf(read)
		fmt.Fprintf(digest, "%d %d %s %t\n", read.Op, len(read.Path), read.Path, found)
		digest.Write(seen[:])
	}
	return [sha256.Size]byte(digest.Sum(nil))
}

func (f *Fingerprinter) digestOf(read Read) (digest [sha256.Size]byte, found bool) {
	f.mutex.Lock()
	digest, found = f.known[read]
	f.mutex.Unlock()
	if found {
		return digest, true
	}
	if digest, found = read.digestIn(f.base); !found {
		return digest, false
	}
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.known[read] = digest
	return digest, true
}

// IsAlikeIn reports whether the read sees the same in both bases.
func (read Read) IsAlikeIn(a, b fs.FS) bool {
	first, isInFirst := read.digestIn(a)
	second, isInSecond := read.digestIn(b)
	return first == second && isInFirst == isInSecond
}

func (read Read) digestIn(base fs.FS) (digest [sha256.Size]byte, found bool) {
	seen := sha256.New()
	if read.look(base, seen) != nil {
		return digest, false
	}
	return [sha256.Size]byte(seen.Sum(nil)), true
}

var copyBuffers = sync.Pool{New: func() any { return new([32 << 10]byte) }}

// look writes all that a read sees.
func (read Read) look(base fs.FS, seen io.Writer) error {
	switch read.Op {
	case OpStat:
		found, err := describe(base, read.Path)
		fmt.Fprintf(seen, "%d %s", found.mode, found.target)
		return err
	case OpList, OpHandOver:
		entries, err := list(base, read.Path)
		for _, e := range entries {
			fmt.Fprintf(seen, "%d %s/", e.Type(), e.Name())
		}
		return err
	}
	file, err := base.Open(read.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	buffer := copyBuffers.Get().(*[32 << 10]byte)
	defer copyBuffers.Put(buffer)
	_, err = io.CopyBuffer(seen, struct{ io.Reader }{file}, buffer[:]) // an os.File would bring its own buffer
	return err
}
