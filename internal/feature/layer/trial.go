package layer

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/quantscope/quantscope/internal/checkpoint"
	"github.com/quantscope/quantscope/internal/compute"
	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/ptq"
	"github.com/quantscope/quantscope/quant"
)

// recipe is one way to quantize a layer.
type recipe struct {
	choice checkpoint.Choice
	method ptq.Method
	// activations is the zero value if the input stays float.
	activations quant.ObserverConfig
	static      bool
}

func (r recipe) roundsInput() bool { return r.activations != quant.ObserverConfig{} }

// Trial is what a recipe does to a layer.
type Trial struct {
	ptq.Solution
	// The SQNRs are in decibels. The output's is on the held-out samples.
	WeightSQNR, OutputSQNR float64

	// The rest is for pictures, and is of the matrices as they are rounded: after scales and rotation.
	Input, Weight Side
	// Blame is each channel's part of the output's noise, over the output's power.
	// It is below 0 for one whose error undoes that of others.
	Blame []float64
	// Row is the weight's first row before rounding, and Rounded that row now.
	Row, Rounded []float32
}

// Side describes the input, or the weight.
type Side struct {
	// RMS and Peak have one for each input channel, as a multiple of the median channel's.
	RMS, Peak []float64
	// Counts are of all the values, in bins from -Reach to Reach times their RMS. Beyond are the rest.
	Counts []float64
	Beyond [2]float64
	Crest  float64 // the largest magnitude, over that RMS
}

// Reach is the half width of [Side.Counts].
const Reach = 4

// bench runs trials on one layer. After a failure it does nothing more, so that a trial checks once.
type bench struct {
	*matrices
	kernels device.Kernels
	rounder *ptq.Rounder
	memory  *compute.Arena
	ctx     context.Context
	err     error
}

func (b *bench) do(step func() error) {
	if b.err = cmp.Or(b.err, b.memory.Err, b.ctx.Err()); b.err == nil {
		b.err = step()
	}
}

func (b *bench) like(m device.Matrix) device.Matrix { return b.memory.Matrix(m.Rows, m.Cols) }

// product returns x·wᵀ.
func (b *bench) product(x, w device.Matrix) device.Matrix {
	y := b.memory.Matrix(x.Rows, w.Rows)
	b.do(func() error { return b.kernels.MatMul(device.Linear{Y: y, X: x, W: w, Alpha: 1}) })
	return y
}

func (b *bench) transposed(x device.Matrix) device.Matrix {
	y := b.memory.Matrix(x.Cols, x.Rows)
	b.do(func() error { return b.kernels.Transpose(y, x) })
	return y
}

func (b *bench) sums(x, minus device.Matrix) []device.ColumnSums {
	sums := make([]device.ColumnSums, x.Cols)
	b.do(func() error { return b.kernels.SumColumns(sums, x, minus) })
	return sums
}

func (b *bench) rows(m device.Matrix, first, count int) []float32 {
	values := make([]float32, count*m.Cols)
	b.do(func() error { return b.kernels.Download(device.Bytes(values), m.Window(first, count, 0, m.Cols).Data) })
	return values
}

func (b *bench) transformed(x device.Matrix, t ptq.Transform, by func(y, x device.Matrix, t ptq.Transform) error) device.Matrix {
	if t.IsIdentity() {
		return x
	}
	y := b.like(x)
	b.do(func() error { return by(y, x, t) })
	return y
}

// try carries out a recipe. Without pictures it only scores it.
func (b *bench) try(r recipe, pictures bool) *Trial {
	t, rounded, none := &Trial{}, b.like(b.weight), device.Matrix{}
	b.do(func() (err error) {
		problem := ptq.Problem{Weights: []ptq.Weight{{Float: b.weight, Result: rounded, Choice: &r.choice}}, Sources: b.sources, Unscaled: b.Unscaled}
		if r.method.NeedsInputs() { // a K-quant would use them unasked
			problem.X = b.fitting
		}
		t.Solution, err = b.rounder.Solve(b.ctx, problem, r.method)
		return err
	})
	x := b.transformed(b.heldOut, t.Transform, b.rounder.TransformInput)
	roundedX := b.roundInput(x, r, t.Transform)
	output := b.product(roundedX, rounded)
	signal := b.sums(b.output, none)
	t.OutputSQNR = ptq.SQNR(signal, b.sums(output, b.output))

	if pictures {
		w := b.transformed(b.weight, t.Transform, b.rounder.TransformWeight)
		t.Input, t.Weight, t.Row, t.Rounded = b.describe(x), b.describe(w), b.rows(w, 0, 1), b.rows(rounded, 0, 1)
		// The error is D = X·(Ŵ-W)ᵀ + (X̂-X)·Ŵᵀ, a sum over the channels. So is D·D, if one D is left whole.
		d := output
		b.do(func() error {
			return b.kernels.MatMul(device.Linear{Y: d, X: b.heldOut, W: b.weight, Alpha: -1, Add: true})
		})
		t.Blame = make([]float64, x.Cols)
		b.blame(t.Blame, b.product(b.transposed(d), b.transposed(x)), rounded, w)
		if r.roundsInput() {
			b.blame(t.Blame, b.product(d, b.transposed(rounded)), roundedX, x)
		}
		power := 0.0
		for _, column := range signal {
			power += column.Squares
		}
		for j := range t.Blame {
			t.Blame[j] /= power
		}
	}
	b.do(func() error { return b.rounder.RestoreWeight(rounded, t.Transform) })
	t.WeightSQNR = ptq.SQNR(b.sums(b.weight, none), b.sums(rounded, b.weight))
	return t
}

// roundInput gives each sample a scale of its own, or all of them the one that the fitting samples give.
func (b *bench) roundInput(x device.Matrix, r recipe, t ptq.Transform) device.Matrix {
	if !r.roundsInput() {
		return x
	}
	y, c, observed := b.like(x), checkpoint.Choice{ObserverConfig: r.activations}, x
	if r.static {
		observed = b.transformed(b.fitting, t, b.rounder.TransformInput)
	} else {
		c.Method, c.Granularity = quant.MinMax, quant.PerChannel(0)
	}
	b.do(func() error {
		q, err := b.rounder.Fit(observed, c)
		if err != nil {
			return err
		} else if r.static {
			q.Layout = device.Whole(x.Rows * x.Cols)
		}
		return b.kernels.FakeQuantize(device.Forward{Quantizer: q, X: x.Data, Y: y.Data})
	})
	return y
}

// blame adds the column sums of effect * (after - before), a few rows at a time.
func (b *bench) blame(sums []float64, effect, after, before device.Matrix) {
	chunk := max(1<<18/effect.Cols, 1)
	for first := 0; first < effect.Rows && b.err == nil; first += chunk {
		count := min(chunk, effect.Rows-first)
		g, to, from := b.rows(effect, first, count), b.rows(after, first, count), b.rows(before, first, count)
		for row := 0; row < len(g); row += len(sums) {
			for j := range sums {
				sums[j] += float64(g[row+j]) * float64(to[row+j]-from[row+j])
			}
		}
	}
}

func (b *bench) describe(m device.Matrix) (s Side) {
	var power, peak float64
	for _, c := range b.sums(m, device.Matrix{}) {
		s.RMS, s.Peak = append(s.RMS, math.Sqrt(c.Squares)), append(s.Peak, c.Peak)
		power, peak = power+c.Squares, max(peak, c.Peak)
	}
	rms := math.Sqrt(power / float64(m.Rows*m.Cols))
	s.RMS, s.Peak, s.Crest = overMedian(s.RMS), overMedian(s.Peak), peak/rms
	edge := float32(Reach * rms)
	if !(edge > 1e-30 && edge < 1e30) {
		return s
	}
	count := func(bins int, lo, hi float32) (counts []float64) {
		whole := make([]uint64, bins)
		b.do(func() error { return b.kernels.Histogram(device.NewHistogram(whole, lo, hi), m.Data) })
		for _, n := range whole {
			counts = append(counts, float64(n))
		}
		return counts
	}
	far := 2 * max(float32(peak), edge)
	s.Counts, s.Beyond = count(256, -edge, edge), [2]float64{count(1, -far, -edge)[0], count(1, edge, far)[0]}
	return s
}

// overMedian divides sizes by the median of those that are not 0.
func overMedian(sizes []float64) []float64 {
	live := slices.DeleteFunc(slices.Sorted(slices.Values(sizes)), func(size float64) bool { return !(size > 0) })
	for j := 0; j < len(sizes) && len(live) > 0; j++ {
		sizes[j] /= live[len(live)/2]
	}
	return sizes
}
