package diff

import (
	"context"

	"github.com/quantscope/quantscope/internal/checkpoint"
	"github.com/quantscope/quantscope/internal/checkpoint/inputs"
	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/quant"
)

// InRunningOrder returns the pairs as [checkpoint.RunningOrder] has them, and their indices.
func InRunningOrder(pairs []Pair, byName bool) (order []int, sorted []Pair) {
	order = checkpoint.RunningOrder(len(pairs), byName, func(i int) string { return pairs[i].Name })
	for _, i := range order {
		sorted = append(sorted, pairs[i])
	}
	return order, sorted
}

// judge gives both weights the first model's samples.
func (l *Line) judge(ctx context.Context, source *inputs.Source, first, second []float32) error {
	found, err := source.Of(ctx, l.First.InFile)
	if err == nil {
		samples := *found
		samples.Transposed = samples.Transposed != l.First.Transposed
		_, count := samples.Counts()
		switch l.Output = new(checkpoint.Output{Samples: count, From: source.Label}); {
		case l.Rescaled():
			l.Output.Missing = "its channels are rescaled, so the first's inputs are not its own"
		case len(first) < l.First.Len() && (samples.Transposed || samples.Groups > 1):
			l.Output.Missing = "the two differ in shape"
		default:
			samples.Out = len(first) / samples.In
			l.Output.SQNR, err = samples.OutputSQNR(ctx, quant.CPU(), device.HostBuffer(first), device.HostBuffer(second))
		}
	}
	if err != nil {
		l.Output, err = inputs.Missing(err)
	}
	return err
}
