package job_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/quantscope/quantscope/internal/job"
)

func TestAStoppedJobGoesOnFromWhereItWas(t *testing.T) {
	var runner job.Runner[string, int]
	var starts []int
	work := func(ctx context.Context, from int, emit func(int)) error {
		starts = append(starts, from)
		for i := from; i < 4; i++ {
			if emit(i); i == 1 {
				<-ctx.Done()
				return ctx.Err()
			}
		}
		return nil
	}
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	ctx = job.WithProgress(ctx, func(done, total int) {
		if done == 2 && total == 4 {
			stop()
		}
	})
	if _, finished, err := runner.Run(ctx, "a", job.Wait, 4, work); finished || !errors.Is(err, context.Canceled) {
		t.Fatalf("finished %v, with %v", finished, err)
	}
	for range 2 { // the second call finds it done
		if results, finished, err := runner.Run(t.Context(), "a", job.Wait, 4, work); !slices.Equal(results, []int{0, 1, 2, 3}) || !finished || err != nil {
			t.Fatalf("%v, %v, %v", results, finished, err)
		}
	}
	if !slices.Equal(starts, []int{0, 2}) {
		t.Errorf("the work started from %v", starts)
	}
}

func TestAJobThatPanicsIsAnErrorAndIsTriedAgain(t *testing.T) {
	var runner job.Runner[string, int]
	_, _, err := runner.Run(t.Context(), "a", job.Wait, 1, func(context.Context, int, func(int)) error { panic("lost") })
	if err == nil || !strings.Contains(err.Error(), "lost") {
		t.Fatal(err)
	}
	results, _, err := runner.Run(t.Context(), "a", job.Wait, 1, func(_ context.Context, _ int, emit func(int)) error { emit(7); return nil })
	if err != nil || !slices.Equal(results, []int{7}) {
		t.Errorf("%v, %v", results, err)
	}
}
