// Package job runs long work that reports its progress and can be stopped.
package job

import (
	"context"

	"github.com/quantscope/quantscope/internal/yield"
)

type progressKey struct{}

// WithProgress returns a context whose work calls report at each [Step], on the
// goroutine that does the work.
func WithProgress(ctx context.Context, report func(done, total int)) context.Context {
	return context.WithValue(ctx, progressKey{}, report)
}

// Step reports that done of total steps are finished. It returns ctx.Err(), so
// a loop that calls it can be stopped.
func Step(ctx context.Context, done, total int) error {
	if report, ok := ctx.Value(progressKey{}).(func(int, int)); ok {
		report(done, total)
	}
	yield.IfDue()
	return ctx.Err()
}

// Part returns the context for part i of n equal parts, which reports the
// part's progress as that of the whole.
func Part(ctx context.Context, i, n int) context.Context {
	const fine = 1000
	_ = Step(ctx, i, n) // the part's own work meets the same error
	return WithProgress(ctx, func(done, total int) {
		_ = Step(ctx, i*fine+int(fine*float64(done)/float64(max(total, 1))), n*fine)
	})
}

// Quiet returns a context whose steps can be stopped, but report no progress.
func Quiet(ctx context.Context) context.Context { return WithProgress(ctx, func(int, int) {}) }
