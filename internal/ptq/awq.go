package ptq

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/quantscope/quantscope/internal/compute"
	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/job"
)

// AWQAlphas is the number of values of α that AWQ tries, evenly spaced from 0 to 1.
const AWQAlphas = 21

// awq is activation-aware weight quantization (Lin et al., 2024). A weight's error
// counts as much as its input is large, so the columns of the salient channels are
// scaled up, which makes their steps finer, and those inputs are scaled down:
//
//	s[j] = (rms(X[:, j]) / rms(W[:, j]))^α
//
// But larger columns widen the range that their neighbours share. So each α is tried,
// and the one with the least error in the output wins. The paper has mean|X| alone;
// with this ratio, α = ½ is the best for a range that follows the columns' power.
func (r *Rounder) awq(ctx context.Context, memory *compute.Arena, p Problem, m Method, inputs []device.ColumnSums, s *Solution) error {
	smoothed := s.Transform
	sizes, err := r.salience(p, inputs, smoothed.Scales)
	if err != nil {
		return err
	}
	middle := math.Sqrt(slices.Min(sizes) * slices.Max(sizes))
	with := func(alpha float64) Transform {
		t := Transform{make([]float32, len(sizes)), smoothed.Hadamard}
		for j := range sizes {
			if t.Scales[j] = float32(math.Pow(sizes[j]/middle, alpha)); smoothed.Scales != nil {
				t.Scales[j] *= smoothed.Scales[j]
			}
		}
		return t
	}

	// With XᵀX = R·Rᵀ, the rows of Rᵀ give every error that all of X does, and are fewer.
	h, err := r.hessian(ctx, memory, p.X, Transform{}, false)
	if err != nil {
		return err
	}
	x := h.work
	err = r.kernels.Transpose(x, h.root)
	s.Errors = make([]float64, AWQAlphas)
	weights := slices.DeleteFunc(slices.Clone(p.Weights), func(w Weight) bool { return w.Choice == nil })
	for n, w := range weights {
		want, got, columns := memory.Matrix(x.Rows, w.Float.Rows), memory.Matrix(x.Rows, w.Float.Rows), make([]device.ColumnSums, w.Float.Rows)
		if err = cmp.Or(err, memory.Err); err != nil {
			return err
		}
		err = cmp.Or(r.product(want, x, w.Float), r.kernels.SumColumns(columns, want, device.Matrix{}))
		signal, choice := power(columns), w.Choice.WithoutSearch() // as in the paper, clipping comes after the scales
		for i := 0; err == nil && i < AWQAlphas && signal > 0; i++ {
			t := with(float64(i) / (AWQAlphas - 1))
			r.importance = importance(inputs, t)
			err = cmp.Or(
				job.Step(job.Part(ctx, n, len(weights)), i, AWQAlphas),
				r.TransformWeight(w.Result, w.Float, t), r.Round(w.Result, w.Result, choice), r.RestoreWeight(w.Result, t),
				r.product(got, x, w.Result), r.kernels.SumColumns(columns, got, want),
			)
			s.Errors[i] += power(columns) / signal / float64(len(weights))
		}
	}
	if s.Alpha = float64(slices.Index(s.Errors, slices.Min(s.Errors))) / (AWQAlphas - 1); m.FixAlpha {
		s.Alpha = m.AWQAlpha
	}
	s.Transform = with(s.Alpha)
	return err
}

// salience returns each channel's input over its weights, in RMS, as they are after smoothing.
func (r *Rounder) salience(p Problem, inputs []device.ColumnSums, smoothing []float32) ([]float64, error) {
	sizes, weights, columns := make([]float64, len(inputs)), make([]float64, len(inputs)), make([]device.ColumnSums, len(inputs))
	for _, w := range p.Weights {
		if err := r.kernels.SumColumns(columns, w.Float, device.Matrix{}); err != nil {
			return nil, err
		}
		total := cmp.Or(power(columns), 1) // so that each layer counts alike
		for j := range weights {
			weights[j] += columns[j].Squares / total
		}
	}
	for j := range sizes {
		if sizes[j] = math.Sqrt(inputs[j].Squares / weights[j]); smoothing != nil {
			sizes[j] /= float64(smoothing[j]) * float64(smoothing[j])
		}
	}
	// A column of zeros is dead too.
	return revived(p.share(sizes)), nil
}
