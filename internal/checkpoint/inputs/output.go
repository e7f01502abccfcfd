package inputs

import (
	"cmp"
	"context"
	"errors"
	"math"

	"github.com/quantscope/quantscope/internal/checkpoint"
	"github.com/quantscope/quantscope/internal/compute"
	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/ptq"
	"github.com/quantscope/quantscope/quant"
)

// The output is computed for so many samples and outputs at a time.
const tileSamples, tileOutputs = 512, 1024

// stored lays the weight over a buffer, as the checkpoint has it.
func (s *Samples) stored(b device.Buffer) device.Matrix {
	if s.Transposed {
		return device.NewMatrix(b, s.In, s.Out)
	}
	return device.NewMatrix(b, s.Out, s.In)
}

// OutputSQNR compares X·Wᵀ under two versions of the weight, on the held-out samples:
//
//	10·log₁₀(‖X·Wᵀ‖² / ‖X·Wᵀ - X·Qᵀ‖²)
//
// Both are on d, as the checkpoint stores them. The error is [Unusable] if there is no such number.
func (s *Samples) OutputSQNR(ctx context.Context, d *quant.Device, float, quantized device.Buffer) (float64, error) {
	_, count := s.Counts()
	width, perGroup, kernels := s.Groups*s.In, s.Out/s.Groups, compute.KernelsOf(d)
	rows, cols := min(count, tileSamples), min(s.Out, tileOutputs)
	memory := compute.NewArena(d)
	defer memory.Free()
	x, y, turned := memory.Matrix(rows, width), [2]device.Matrix{memory.Matrix(rows, cols), memory.Matrix(rows, cols)}, device.Matrix{}
	if s.Transposed {
		turned = memory.Matrix(cols, s.In)
	}
	// product writes the outputs from first on to y, group by group.
	product := func(y, x, w device.Matrix, first int) (err error) {
		if s.Transposed {
			err = kernels.Transpose(turned.Window(0, y.Cols, 0, s.In), w.Window(0, s.In, first, y.Cols))
			w = turned
		} else {
			w = w.Window(first, y.Cols, 0, s.In)
		}
		for at := 0; err == nil && at < y.Cols; {
			group := (first + at) / perGroup
			n := min((group+1)*perGroup-first, y.Cols) - at
			err = kernels.MatMul(device.Linear{Y: y.Window(0, y.Rows, at, n), X: x.Window(0, x.Rows, group*s.In, s.In), W: w.Window(at, n, 0, s.In), Alpha: 1})
			at += n
		}
		return err
	}
	var signal, noise float64
	sums, err := make([]device.ColumnSums, cols), memory.Err
	add := func(total *float64, y, minus device.Matrix) error {
		err := kernels.SumColumns(sums[:y.Cols], y, minus)
		for _, column := range sums[:y.Cols] {
			*total += column.Squares
		}
		return err
	}
	for sample := 0; err == nil && sample < count; sample += rows {
		x := x.Window(0, min(rows, count-sample), 0, width)
		err = kernels.Upload(x.Data, device.Bytes(s.HeldOut[sample*width:][:x.Rows*width]))
		for first := 0; err == nil && first < s.Out; first += cols {
			before, after := y[0].Window(0, x.Rows, 0, min(cols, s.Out-first)), y[1].Window(0, x.Rows, 0, min(cols, s.Out-first))
			err = cmp.Or(ctx.Err(), product(before, x, s.stored(float), first), product(after, x, s.stored(quantized), first),
				add(&signal, before, device.Matrix{}), add(&noise, before, after))
		}
	}
	switch {
	case err != nil:
	case math.IsNaN(signal+noise) || math.IsInf(signal+noise, 0):
		err = unusable("its output is not finite: the weight holds NaN or Inf, or the products overflow")
	case signal == 0:
		err = unusable("its output is zero on every held-out sample")
	default:
		return 10 * math.Log10(signal/noise), nil
	}
	return math.NaN(), err
}

// Solve quantizes the weight as [out, in] by a method, on the fitting samples. The result
// is stored as the weight is and takes the same input: scales and rotations are undone.
func (s *Samples) Solve(ctx context.Context, d *quant.Device, result, float device.Buffer, c checkpoint.Choice, m ptq.Method) error {
	if s.Groups > 1 {
		return unusable("the methods take no grouped convolution")
	}
	memory, rounder, kernels := compute.NewArena(d), ptq.NewRounder(d), compute.KernelsOf(d)
	defer memory.Free()
	defer rounder.Free()
	w, p := ptq.Weight{Float: s.stored(float), Result: s.stored(result), Choice: &c}, ptq.Problem{Sources: s.Sources, Unscaled: s.Unscaled}
	if m.NeedsInputs() && len(s.Fitting) > 0 {
		p.X = memory.Upload(device.Bytes(s.Fitting), s.In)
	}
	if s.Transposed {
		w.Float, w.Result = memory.Matrix(s.Out, s.In), memory.Matrix(s.Out, s.In)
	}
	err := memory.Err
	if err == nil && s.Transposed {
		err = kernels.Transpose(w.Float, s.stored(float))
	}
	if p.Weights = []ptq.Weight{w}; err != nil {
		return err
	}
	solution, err := rounder.Solve(ctx, p, m)
	if err == nil && !solution.IsIdentity() {
		err = rounder.RestoreWeight(w.Result, solution.Transform)
	}
	if err == nil && s.Transposed {
		err = kernels.Transpose(s.stored(result), w.Result)
	}
	if err != nil && ctx.Err() == nil && !errors.As(err, new(*device.Error)) {
		return unusable("%v", err)
	}
	return err
}
