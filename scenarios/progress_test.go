package scenarios_test

import (
	"path/filepath"
	"strconv"
	"sync"
	"testing"

	"github.com/quantscope/quantscope/scenarios"
)

func TestMarksMadeAtOnceAreAllKept(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "progress.json")
	var labs sync.WaitGroup
	for lesson := range 16 {
		labs.Go(func() {
			if err := scenarios.MarkLesson(path, strconv.Itoa(lesson), scenarios.Done); err != nil {
				t.Error(err)
			}
		})
	}
	labs.Wait()
	if marks, err := scenarios.LoadProgress(path); err != nil || len(marks) != 16 {
		t.Errorf("%v, %v", marks, err)
	}
}
