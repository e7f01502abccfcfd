package ptq

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/quantscope/quantscope/internal/checkpoint"
	"github.com/quantscope/quantscope/internal/compute"
	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/job"
)

// Algorithm is a way to choose a weight's levels.
type Algorithm int

// The algorithms. RTN rounds to the nearest level.
const (
	RTN Algorithm = iota
	GPTQ
	AWQ
)

// Algorithms has their names, in order.
var Algorithms = []string{"rtn", "gptq", "awq"}

func (a Algorithm) String() string { return Algorithms[a] }

// Method combines the remedies. They apply in this order: smoothing, AWQ's
// scales, the rotation, and then rounding or GPTQ. The zero value only rounds.
type Method struct {
	Algorithm Algorithm
	// Smooth turns SmoothQuant on, with this α.
	Smooth      bool
	SmoothAlpha float64
	Rotate      bool
	// Weighted asks for samples even if nothing else does. Whenever there are some, a K-quant's
	// search counts each column's error by its input's power, as llama.cpp's importance matrix does.
	Weighted bool

	// FixAlpha makes AWQ use AWQAlpha, and not the best α.
	FixAlpha bool
	AWQAlpha float64
	// InOrder makes GPTQ go from left to right, and not from the largest input down.
	InOrder bool
	// Unfinished stops GPTQ with so many columns still to round, to show it at work.
	Unfinished int
}

// NeedsInputs reports whether the method is fitted to samples of a layer's input.
func (m Method) NeedsInputs() bool { return m.Algorithm != RTN || m.Smooth || m.Weighted }

// Weight is one layer's part in a [Problem]. Both matrices are [out, in], and no windows.
type Weight struct {
	Float, Result device.Matrix
	// Choice is nil for a weight that stays float, and is only transformed.
	Choice *checkpoint.Choice
}

func (w Weight) isKQuant() bool { return w.Choice != nil && w.Choice.Format.IsKQuant() }

// Problem is the layers that read one input, and so share its transform.
type Problem struct {
	Weights []Weight
	// X has a sample of the input in each row.
	X device.Matrix
	// A model divides an input by its scales for free, in the layer that makes it.
	// Sources, if not nil, numbers that layer's output for each column: columns
	// with one source get one scale. Unscaled says that there is no such layer.
	Sources  []int
	Unscaled bool
}

// Solution is what a method did, apart from the weights' Results.
type Solution struct {
	// Transform has been applied to the Results, and must be to the input.
	Transform
	// AWQ chose Alpha. Errors has, for each of [AWQAlphas], the outputs' noise over their power on X.
	Alpha  float64
	Errors []float64
	// Order has the columns as GPTQ took them.
	Order []int32
}

// Solve writes each weight's Result. X is needed only if [Method.NeedsInputs].
func (r *Rounder) Solve(ctx context.Context, p Problem, m Method) (s Solution, err error) {
	var inputs []device.ColumnSums
	defer func() { r.importance = nil }()
	if m.NeedsInputs() || p.X.Rows > 0 && slices.ContainsFunc(p.Weights, Weight.isKQuant) {
		if inputs, err = r.describe(p.X); err != nil {
			return s, err
		}
	}
	if m.Rotate {
		s.Hadamard = HadamardSize(p.Weights[0].Float.Cols)
	}
	if m.Smooth && !p.Unscaled {
		s.Scales, err = r.smooth(p, inputs, m.SmoothAlpha)
	}
	memory := compute.NewArena(r.device)
	defer memory.Free()
	var h *hessian
	switch {
	case err != nil:
	case m.Algorithm == AWQ && !p.Unscaled:
		err = r.awq(ctx, &memory, p, m, inputs, &s)
	case m.Algorithm == GPTQ:
		if h, err = r.hessian(ctx, &memory, p.X, s.Transform, !m.InOrder); err == nil {
			s.Order = h.order
		}
	}
	r.importance = importance(inputs, s.Transform)
	for i, w := range p.Weights {
		if err == nil {
			err = r.TransformWeight(w.Result, w.Float, s.Transform)
		}
		switch {
		case err != nil || w.Choice == nil:
		case h != nil:
			err = r.gptq(job.Part(ctx, i, len(p.Weights)), w.Result, *w.Choice, h, m.Unfinished)
		default:
			err = r.Round(w.Result, w.Result, *w.Choice)
		}
	}
	return s, cmp.Or(err, ctx.Err())
}

func (r *Rounder) describe(x device.Matrix) ([]device.ColumnSums, error) {
	if x.Rows == 0 {
		return nil, errors.New("this method needs samples of the layer's input, and there are none")
	}
	sums := make([]device.ColumnSums, x.Cols)
	err := r.kernels.SumColumns(sums, x, device.Matrix{})
	if total := power(sums); err == nil && (math.IsNaN(total) || total > math.MaxFloat32) {
		err = errors.New("the samples of the layer's input hold NaN, Inf, or values too large to square")
	}
	return sums, err
}

// importance is each channel's power after a transform. A rotation evens them out.
func importance(inputs []device.ColumnSums, t Transform) (powers []float32) {
	for j := 0; j < len(inputs) && t.Hadamard == 0; j++ {
		power := inputs[j].Squares
		if t.Scales != nil {
			power /= float64(t.Scales[j]) * float64(t.Scales[j])
		}
		powers = append(powers, float32(min(power, math.MaxFloat32)))
	}
	return powers
}

// share gives the columns that have one source the largest of their values.
func (p Problem) share(values []float64) []float64 {
	largest := map[int]float64{}
	for j, source := range p.Sources {
		largest[source] = max(largest[source], values[j])
	}
	for j, source := range p.Sources {
		values[j] = largest[source]
	}
	return values
}

func power(columns []device.ColumnSums) (total float64) {
	for _, c := range columns {
		total += c.Squares
	}
	return total
}

// SQNR is in decibels, from the column sums of a signal and of its error.
func SQNR(signal, noise []device.ColumnSums) float64 {
	return 10 * math.Log10(power(signal)/power(noise))
}
