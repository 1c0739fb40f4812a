// Package text turns a file's bytes into UTF-8.
package text

import (
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode drops a byte order mark, and converts UTF-16 that has one.
func Decode(data []byte) []byte {
	// The decoders replace what they cannot read, so there is no error.
	decoded, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return decoded
}

// String is Decode for a caller that wants a string.
func String(data []byte) string {
	decoded, _, _ := transform.String(unicode.BOMOverride(transform.Nop), string(data))
	return decoded
}

// Read returns a text file as UTF-8. The reader is os.ReadFile, or the method of a file system.
func Read(readFile func(name string) ([]byte, error), name string) ([]byte, error) {
	data, err := readFile(name)
	return Decode(data), err
}
