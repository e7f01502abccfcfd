package tensorview

import (
	"iter"

	"fmt"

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
	{Name: "codes-used", Short: "codes", OutOf: func(s *lab.Snapshot) int { return Of(s).Result.Levels }},
	{Name: "clipping-share", Short: "clip/MSE", Meter: canvas.Clipped},
	{Name: "bits-per-value", Short: "bits"},
	{Name: "non-finite", Short: "NaN, inf", Alarm: canvas.Clipped},
}

// Summary describes the current batch, and where its parameters come from.
func Summary(s *lab.Snapshot) panel.Summary {
	t := Of(s)
	in, origin := t.Input, canvas.Output
	switch t.Origin {
	case lab.Learned:
		origin = canvas.Gradient
	case lab.Typed, lab.Frozen:
		origin = canvas.Warning
	}
	parameter := origin.Span("")
	if in.Kind == lab.WholeCheckpoint {
		parameter = canvas.Faint.Span("varies")
	}
	long, short := batching(in)
	shape, extent := numfmt.Shape(in.Shape), "no finite value"
	if !in.Range.Empty() {
		extent = numfmt.Sig(in.Range.Lo, 4) + " to " + numfmt.Sig(in.Range.Hi, 4)
	}
	names := func(yield func(word, name string) bool) {
		for _, name := range in.File.Tensors {
			if !yield(lab.TensorWord(name), name) {
				return
			}
		}
	}
	summary := panel.Summary{
		Unit: "batch", Count: in.Batch, Paused: "stream paused", Feed: in.Kind == lab.LiveFeed, Files: in.File.Paths,
		Origin: []string{"scale and zero point " + string(t.Origin), string(t.Origin)}, OriginStyle: origin,
		Knobs: map[string]canvas.Span{"scale": parameter, "zero-point": parameter},
		Facts: [][2]string{
			{"tensor", in.Label}, {"shape", shape + " · " + numfmt.Count(in.Len) + " values"}, {"batches", long}, {"range", extent}, {"quantized", s.Describe()},
		},
		Brief: []string{in.Label + " " + shape + " · " + short, in.Label + " " + shape + " " + short,
			shape + " · " + short, shape + " " + short, numfmt.Compact(in.Len) + " · " + short, short},
		Arguments: map[string]iter.Seq2[string, string]{"tensor": names, lab.OpenTensor: names},
	}
	stored := in.File.DType + " in " + in.File.Format
	if in.Kind == lab.WholeCheckpoint {
		summary.Facts = [][2]string{{"model", in.Label}, {"tensors", numfmt.Count(len(in.File.Tensors))}}
		summary.Brief, stored = []string{in.Label, "checkpoint"}, in.File.Format
	}
	if in.File.Path != "" {
		summary.Facts = append(summary.Facts, [2]string{"stored as", stored}, [2]string{"file", in.File.Path})
	}
	if t.Pinned != nil {
		summary.Pin = t.Pinned.Label
	}
	return summary
}

// batching says how the data becomes batches, at length and in short.
func batching(in lab.DataInfo) (long, short string) {
	switch in.Kind {
	case lab.WholeFile:
		return "taken whole: every batch is the same", "whole"
	case lab.SlicedFile:
		slice := fmt.Sprintf("slice %d/%d", in.Batch%max(in.Slices, 1)+1, in.Slices)
		return slice + " of the first axis", slice
	case lab.LiveFeed:
		return "from a live feed", "live feed"
	}
	return "seeded: each one is freshly drawn", "seeded"
}
