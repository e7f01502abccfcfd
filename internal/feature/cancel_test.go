package feature_test

import (
	"context"
	"errors"
	"testing"

	"github.com/quantscope/quantscope/internal/feature/gradients"
	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/internal/feature/train"
	"github.com/quantscope/quantscope/internal/job"
	"github.com/quantscope/quantscope/internal/lab"
)

func TestACancelledActionChangesNothing(t *testing.T) {
	for _, verb := range []string{tensor.Stream, gradients.Learn, train.Train} {
		b := open(t, "gradient=lsq")
		start, last := b.Checkpoint(), 0
		ctx, cancel := context.WithCancel(t.Context())
		_, err := b.Apply(job.WithProgress(ctx, func(done, total int) {
			if last = done; done >= 20 && total == 1000 {
				cancel()
			}
		}), lab.Action{Verb: verb, Arg: "1000"})
		cancel()
		if !errors.Is(err, context.Canceled) || last != 20 || b.ChangedSince(start) || len(b.Trail().Actions) > 0 {
			t.Errorf("%s: got %v at step %d, and the trail %v", verb, err, last, b.Trail().Actions)
		}
	}
}
