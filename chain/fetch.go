package chain

// FetchCall asks for one remote thing. Stages reach it through package remote.
type FetchCall struct {
	URL string
}

// FetchResult is the bytes of a remote thing, unparsed.
type FetchResult struct {
	Body []byte
}

// KeyCall asks for the data key of a SOPS file.
type KeyCall struct {
	// Wrapped holds the key, once for each age recipient.
	Wrapped []string
}

// KeyResult is one file's data key. The age identities stay with the Host.
type KeyResult struct {
	Key []byte
}
