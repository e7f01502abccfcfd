//go:build !purego

package assembly

import (
	"github.com/quantscope/quantscope/internal/compute/cpu/vector"
	"github.com/quantscope/quantscope/internal/compute/device"
)

// Available lists the one instruction set that every arm64 processor has.
func Available() []InstructionSet { return []InstructionSet{"neon"} }

// Summarize is the function [Summarize].
func (InstructionSet) Summarize(q *Quantizer, x, y []float32, t *vector.Counter, gradients bool, totals *device.Totals) bool {
	return Summarize(q, x, y, t, gradients, totals)
}

// Backward is the function [Backward].
func (InstructionSet) Backward(q *Quantizer, x, dy, dx []float32, sums []device.GradientSums) {
	Backward(q, x, dy, dx, sums)
}
