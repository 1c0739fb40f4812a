package helmchart

import (
	"io"
	"log"
	"sync"
)

// standardLog guards the standard logger, which is all the process's.
var standardLog sync.Mutex

// silenceHelm drops what is logged until restore is called: Helm prints the
// values that it fails to merge, and they may be secrets.
func silenceHelm() (restore func()) {
	standardLog.Lock()
	before := log.Writer()
	log.SetOutput(io.Discard)
	return func() {
		log.SetOutput(before)
		standardLog.Unlock()
	}
}
