package compare

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"argocd-chain/chain/argocd"
	"argocd-chain/chain/rendering"
	"argocd-chain/chain/workcopy"
	"argocd-chain/internal/cli/internal/local"
)

// fileComparer makes each read once, since apps share most of theirs.
type fileComparer struct {
	mutex  sync.Mutex
	isSame map[comparedRead]bool
}

type comparedRead struct {
	was, is *local.Checkout
	workcopy.Read
}

// sameInputs spares the second render of an app that the change does not reach.
// It also keeps a chart's random values from showing as differences.
func (f *fileComparer) sameInputs(base local.App, head local.Result) bool {
	if base.Err != nil || head.Err != nil || len(base.Parts) != len(head.Parts) {
		return false
	}
	for i, outcome := range head.Outcomes {
		was, is := base.Parts[i], head.Parts[i]
		if !reflect.DeepEqual(whatMatters(was.Request, outcome), whatMatters(is.Request, outcome)) {
			return false
		}
		if was.Checkout != is.Checkout && slices.ContainsFunc(outcome.Reads, func(read workcopy.Read) bool {
			return f.differs(comparedRead{was.Checkout, is.Checkout, read})
		}) {
			return false
		}
	}
	return true
}

// whatMatters leaves out the revision, which each commit has its own of, unless the render read it.
func whatMatters(request rendering.Request, outcome rendering.Outcome) rendering.Request {
	request.StandIns, request.Preview.Withheld, request.Env = false, nil, maps.Clone(request.Env)
	maps.DeleteFunc(request.Env, func(name, _ string) bool {
		return strings.HasPrefix(name, argocd.EnvRevision) && !slices.Contains(outcome.EnvRead, name)
	})
	return request
}

func (f *fileComparer) differs(read comparedRead) bool {
	f.mutex.Lock()
	isSame, known := f.isSame[read]
	f.mutex.Unlock()
	if !known {
		isSame = read.IsAlikeIn(read.was.Disk(), read.is.Disk())
		f.mutex.Lock()
		f.isSame[read] = isSame
		f.mutex.Unlock()
	}
	return !isSame
}
