package tensorview

import (
	"fmt"
	"iter"

	"github.com/quantscope/quantscope/internal/feature/model"
	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/internal/feature/tensor/dataset"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/tui/canvas"
	"github.com/quantscope/quantscope/tui/panel"
)

// Metrics are those of the current batch.
var Metrics = []panel.Metric{
	{Name: "sqnr-db", Style: canvas.Text.Bold()},
	{Name: "mse"},
	{Name: "clipped", Alarm: canvas.Clipped, Meter: canvas.Clipped},
	{Name: "flushed", Meter: canvas.Rounding},
	{Name: "codes-used", Short: "codes", OutOf: func(s *lab.Snapshot) int { return tensor.Of(s).Result.Levels }},
	{Name: "clipping-share", Short: "clip/MSE", Meter: canvas.Clipped},
	{Name: "bits-per-value", Short: "bits/value"},
	{Name: "non-finite", Short: "NaN, inf", Alarm: canvas.Clipped},
}

// Also returns a view's own further knobs, and then those that act on every view of the tensor.
func Also(own ...string) []string {
	return append(own, "format", "axis", "group", "symmetric", "signed", "reduce-range", "float-zero-point", "qmin", "qmax",
		"observer", "percentile", "averaging", "observe", "fake-quant", "slices")
}

// Summary describes the current batch, and where its parameters come from.
func Summary(s *lab.Snapshot) panel.Summary {
	t := tensor.StateOf(s.State)
	in, origin := t.Input(), canvas.Output
	switch t.Origin() {
	case tensor.Learned:
		origin = canvas.Gradient
	case tensor.Typed, tensor.Frozen:
		origin = canvas.Warning
	}
	parameter := origin.Span("")
	if in.Kind == dataset.WholeCheckpoint {
		parameter = canvas.Faint.Span("varies")
	}
	long, short := batching(in)
	shape, extent := numfmt.Shape(in.Shape), "no finite value"
	if !in.Range.Empty() {
		extent = numfmt.Sig(in.Range.Lo, 4) + " to " + numfmt.Sig(in.Range.Hi, 4)
	}
	names := func(yield func(word, name string) bool) {
		for _, name := range in.File.Tensors {
			if !yield(dataset.TensorWord(name), name) {
				return
			}
		}
	}
	summary := panel.Summary{
		Unit: "batch", Count: in.Batch, Paused: "stream paused", Feed: in.Kind == dataset.LiveFeed,
		Origin: []string{"scale and zero point " + string(t.Origin()), string(t.Origin())}, OriginStyle: origin,
		Knobs: map[string]canvas.Span{"scale": parameter, "zero-point": parameter},
		Facts: [][2]string{
			{"tensor", in.Label}, {"shape", shape + " · " + numfmt.Count(in.Len) + " values"}, {"batches", long}, {"range", extent}, {"quantized", s.Describe()},
		},
		Brief: []string{in.Label + " " + shape + " · " + short, in.Label + " " + shape + " " + short,
			shape + " · " + short, shape + " " + short, numfmt.Compact(in.Len) + " · " + short, short},
		Arguments: map[string]iter.Seq2[string, string]{"tensor": names, model.Open: names},
	}
	stored := in.File.DType + " in " + in.File.Format
	if in.Kind == dataset.WholeCheckpoint {
		summary.Facts = [][2]string{{"model", in.Label}, {"tensors", numfmt.Count(len(in.File.Tensors))}}
		summary.Brief, stored = []string{in.Label, "checkpoint"}, in.File.Format
	}
	if in.File.Path != "" {
		summary.Facts = append(summary.Facts, [2]string{"stored as", stored}, [2]string{"file", in.File.Path})
	}
	if s.Pinned != nil {
		summary.Pin = s.Pinned.Label
	}
	return summary
}

// batching says how the data becomes batches, at length and in short.
func batching(in tensor.DataInfo) (long, short string) {
	switch in.Kind {
	case dataset.WholeFile:
		return "taken whole: every batch is the same", "whole"
	case dataset.SlicedFile:
		slice := fmt.Sprintf("slice %d/%d", in.Batch%max(in.Slices, 1)+1, in.Slices)
		return slice + " of the first axis", slice
	case dataset.LiveFeed:
		return "from a live feed", "live feed"
	}
	return "seeded: each one is freshly drawn", "seeded"
}
