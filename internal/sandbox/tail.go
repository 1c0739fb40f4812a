package sandbox

import "bytes"

// tail keeps the end of what is written to it.
type tail struct {
	data []byte
	cut  bool
}

func (t *tail) Write(p []byte) (int, error) {
	t.data = append(t.data, p...)
	if extra := len(t.data) - stderrKept; extra > 0 {
		t.data, t.cut = t.data[:copy(t.data, t.data[extra:])], true
	}
	return len(p), nil
}

// String leaves out a line that lost its start: half a secret would escape masking.
func (t *tail) String() string {
	if !t.cut {
		return string(t.data)
	}
	_, whole, _ := bytes.Cut(t.data, []byte("\n"))
	return string(whole)
}
