package metaschemas

import (
	"reflect"
	"testing"
)

var calls int

func count() { calls++ }

func TestOnlyTheNamedLastFunctionOfAWaitingTaskIsTaken(t *testing.T) {
	const name, done = "argocd-chain/chain/schemacompiler/internal/metaschemas.count", 2
	counts, other := reflect.ValueOf(count).Pointer(), reflect.ValueOf(takeLast).Pointer()
	for _, test := range []struct {
		about string
		head  initTask
		next  uintptr
		taken int
	}{
		{"the last of two", initTask{notStarted, 2, other}, counts, 1},
		{"a task that has run", initTask{done, 2, other}, counts, 0},
		{"not the last", initTask{notStarted, 2, counts}, other, 0},
		{"the only one, as the runtime refuses an empty task", initTask{notStarted, 1, counts}, 0, 0},
		{"a task that is not linked", initTask{}, 0, 0},
	} {
		task := struct {
			initTask
			next uintptr
		}{test.head, test.next}
		calls = 0
		takeLast(&task.initTask, name)()
		if left := int(task.count); calls != test.taken || left != int(test.head.count)-test.taken {
			t.Errorf("%s: %d calls, and %d functions left", test.about, calls, left)
		}
	}
}
