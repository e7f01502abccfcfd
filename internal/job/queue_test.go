package job

import (
	"context"
	"errors"
	"testing"
)

func TestAnUrgentJobStopsALaterOne(t *testing.T) {
	var (
		q             Queue
		urgent, later Runner[int, int]
	)
	begun, stopped := make(chan struct{}), make(chan struct{})
	endless := Turn[int]{Doing: "later", Mode: Poll, Work: func(ctx context.Context, _ int, emit func(int)) error {
		emit(7)
		_ = Step(ctx, 1, 4)
		close(begun)
		<-ctx.Done()
		close(stopped)
		return ctx.Err()
	}}
	round := &Round{Queue: &q}
	Take(t.Context(), round, &later, 0, endless)
	if <-begun; round.Waiting != "later" || q.Progress() != 0.25 {
		t.Fatalf("waiting for %q at %v", round.Waiting, q.Progress())
	}

	broken := errors.New("broken")
	round = &Round{Queue: &q}
	Take(t.Context(), round, &urgent, 0, Turn[int]{Mode: Wait, Work: func(context.Context, int, func(int)) error { return broken }})
	<-stopped
	results, finished := Take(t.Context(), round, &later, 0, endless)
	if !errors.Is(round.Err, broken) || finished || len(results) != 1 || later.running != nil {
		t.Errorf("after %v the later job has %v, finished %v, running %v", round.Err, results, finished, later.running != nil)
	}
}
