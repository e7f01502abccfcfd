//go:build (amd64 || arm64) && !purego

package assembly

import (
	"math"

	"github.com/quantscope/quantscope/internal/compute/cpu/vector"
	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/compute/synth"
)

// InstructionSet is the name of one.
type InstructionSet string

// SumLanes is the number of values that a step of a float64 sum takes.
const SumLanes = 4

// These types give the assembler the offsets of their fields.
type (
	Totals      device.Totals
	Histogram   device.Histogram
	Derivatives vector.Derivatives
	Terms       vector.Terms
	Counter     vector.Counter
)

// FakeQuantize writes each value's output, and its mask as 0 or 1.
//
//go:noescape
func FakeQuantize(q *Quantizer, x, y []float32, mask []byte)

// Codes writes each value's code.
//
//go:noescape
func Codes(q *Quantizer, x []float32, codes []int32)

// Bytes writes the low byte of each code, for the kinds Affine and FloatZeroPoint
// and a grid of at most 256 codes.
//
//go:noescape
func Bytes(q *Quantizer, x []float32, codes []byte)

// Dequantize is the inverse of [Bytes]. sign is 128 for signed codes, else 0.
//
//go:noescape
func Dequantize(q *Quantizer, y []float32, codes []byte, sign int32)

// Differentiate writes each value's derivatives: by the learnable rules, by LSQ for
// the kind Divided, and for a format the input's alone.
//
//go:noescape
func Differentiate(q *Quantizer, x []float32, derivatives *vector.Derivatives)

// Compare writes each value's terms.
//
//go:noescape
func Compare(q *Quantizer, x []float32, terms *vector.Terms)

// Summarize is [Compare], [SumTerms] and, if gradients is set, [Differentiate] in
// one loop, which puts all sets in the same totals. These must start as zeros. Like
// [Backward] it ignores Above and Below, and takes the mask for the inside.
//
// It counts the codes unless t has no Counts. It writes the outputs to y, with zeros
// of either sign; for the kind Affine without gradients, y may be nil.
//
// It sums in float32, with an error of at most 1.5e-6 of the terms' magnitudes.
// The totals are useless if it reports an underflow, or if one is not finite.
//
//go:noescape
func Summarize(q *Quantizer, x, y []float32, t *vector.Counter, gradients bool, totals *device.Totals) (underflow bool)

// Backward is [Differentiate], [SumGradients] and [Multiply] in one loop, for the
// integer kinds and a Run that is not 1.
//
//go:noescape
func Backward(q *Quantizer, x, dy, dx []float32, sums []device.GradientSums)

// Extremes widens the ranges to hold the finite values.
//
//go:noescape
func Extremes(s *Shape, x []float32, ranges []vector.Range)

// SumTerms adds terms to the totals, and with derivatives, which may be nil, the
// gradients of the squared error too.
//
//go:noescape
func SumTerms(s *Shape, terms *vector.Terms, derivatives *vector.Derivatives, totals []device.Totals)

// SumGradients adds the products of dy and the parameters' derivatives to the sums.
//
//go:noescape
func SumGradients(s *Shape, dy []float32, derivatives *vector.Derivatives, sums []device.GradientSums)

// Repeat writes each of values run times, and up to a vector beyond.
//
//go:noescape
func Repeat(dst *vector.Floats, values []float32, run int)

// Count counts numbers. They are a positive multiple of [Lanes], and no more than
// are pending. The same goes for the values of every loop that counts.
//
//go:noescape
func Count(t *vector.Counter, numbers []int32)

// CountBins counts each value's bin, or leaves the value out if it has none.
//
//go:noescape
func CountBins(t *vector.Counter, x []float32, h *device.Histogram)

// CountTopBits counts the upper 16 bits of each value, with -0 as +0.
//
//go:noescape
func CountTopBits(t *vector.Counter, x []float32)

// The remaining loops fill the whole vectors of dst.

// Multiply writes a * b.
//
//go:noescape
func Multiply(dst, a, b []float32)

// MultiplyBytes writes a * b.
//
//go:noescape
func MultiplyBytes(dst, a []float32, b []byte)

// Add adds offset in place.
//
//go:noescape
func Add(dst []float32, offset float32)

// Fill is [synth.Fill], and leaves nothing over.
func Fill(dst []float32, r device.Recipe, first int) {
	for len(dst) > 0 {
		n, source, rowGain := len(dst), r.Source, float32(1)
		if source == device.UnevenChannels {
			rank := uint32(first/r.RowLen*13+20) & 31
			n, source, rowGain = min(n, r.RowLen-first%r.RowLen), device.Gaussian, math.Float32frombits((121<<2+rank)<<21)
		}
		generate(dst[:n], int(source), r.Key+uint64(first+1)*0x9e3779b97f4a7c15, rowGain, r.Gain, r.Offset)
		synth.Fill(dst[n&-Lanes:n], r, first+n&-Lanes)
		dst, first = dst[n:], first+n
	}
}

//go:noescape
func generate(dst []float32, source int, state uint64, rowGain, gain, offset float32)
