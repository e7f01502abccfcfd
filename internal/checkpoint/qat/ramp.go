package qat

import (
	"slices"

	"github.com/quantscope/quantscope/internal/compute/formula"
)

// RampMark follows a quantizer's name where its [Quantizer.Ramp] is the data.
const RampMark = FoldMark + "ramp"

// RampNote must go with any figure of a ramp.
const RampNote = "Its input is not in the file, so the data is an even ramp, and the SQNR is not the model's."

// RampShape is that of the ramp: a row for each channel.
func (q *Quantizer) RampShape() []int {
	const longest, mostValues = 4096, 1 << 22
	if !q.PerChannel {
		return []int{longest}
	}
	return []int{q.Sets(), min(max(mostValues/q.Sets(), 2), longest)}
}

// Ramp stands in for an input that a checkpoint does not hold: evenly spaced
// values over each set's observed range, or from -1 to 1 where it has none.
func (q *Quantizer) Ramp() []float32 {
	shape := q.RampShape()
	n := shape[len(shape)-1]
	values := slices.Grow([]float32(nil), q.Sets()*n)
	for set := range q.Sets() {
		lo, hi := -1.0, 1.0
		if set < len(q.Min) && q.Min[set] < q.Max[set] && formula.Finite(q.Min[set]) && formula.Finite(q.Max[set]) {
			lo, hi = float64(q.Min[set]), float64(q.Max[set])
		}
		for i := range n {
			values = append(values, float32(lo+float64((hi-lo)*float64(i))/float64(n-1)))
		}
	}
	return values
}
