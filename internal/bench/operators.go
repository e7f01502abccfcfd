package bench

import (
	"github.com/quantscope/quantscope/internal/compute"
	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/quant"
)

// operator is something to time.
type operator struct {
	name    string
	columns int     // of the tensor; 0 for a vector
	bytes   float64 // that must be read or written for each value
	// prepare returns the call, which is good only if the rig has no error.
	prepare preparation
}

type preparation func(r *rig) (call func() error)

const (
	copyName     = "copy"
	sweepColumns = 32
	rowLen       = 4096
)

var (
	whole     = quant.PerTensor()
	byRows    = quant.PerChannel(0)
	byColumns = quant.PerChannel(1)
)

// A float32 is 4 bytes and a mask 1. A group also has a scale, and an integer
// one a zero point. A whole tensor must be read twice where the second step needs its range.
var operators = []operator{
	{copyName, 0, 8, plainCopy},
	{"minmax", 0, 4, observe(quant.MinMax, whole)},
	{"minmax-per-channel", sweepColumns, 4, observe(quant.MinMax, byColumns)},
	{"fake-quant", 0, 9, fakeQuantize(quant.Int, whole)},
	{"per-channel", sweepColumns, 9, fakeQuantize(quant.Int, byColumns)},
	{"per-row", rowLen, 9, fakeQuantize(quant.Int, byRows)},
	{"group-16", rowLen, 9 + 8.0/16, fakeQuantize(quant.Int, quant.PerGroup(16))},
	{"group-32", rowLen, 9 + 8.0/32, fakeQuantize(quant.Int, quant.PerGroup(32))},
	{"group-128", rowLen, 9 + 8.0/128, fakeQuantize(quant.Int, quant.PerGroup(128))},
	{"fp8-e4m3", 0, 9, fakeQuantize(quant.FP8E4M3, whole)},
	{"q4_0", rowLen, 9 + 4.0/32, fakeQuantize(quant.Q4_0, whole)},
	{"nf4", rowLen, 9 + 4.0/64, fakeQuantize(quant.NF4, whole)},
	{"nvfp4", rowLen, 9 + 4.0/16, fakeQuantize(quant.NVFP4, whole)},
	{"block-scales", rowLen, 4 + 4.0/32, blockScales},
	{"fused", 0, 13, fused(whole)},
	{"fused-rows", rowLen, 9, fused(byRows)},
	{"learnable-backward", 0, 12, backward(quant.Int, quant.Learnable)},
	{"lsq-backward", 0, 12, backward(quant.IntLSQ, quant.LSQ)},
	{"quantize", 0, 5, quantize},
	{"dequantize", 0, 5, dequantize},
	{"histogram", 0, 4, histogram},
	{"histogram-observer", 0, 8, observe(quant.Histogram, whole)},
	{"percentile-observer", 0, 4, observe(quant.Percentile, whole)},
	{"summary", 0, 4, summary(quant.Int, whole, withCodes)},
	{"summary-gradients", 0, 4, summary(quant.Int, whole, withCodes, withGradients)},
	{"summary-output", rowLen, 4, summary(quant.Int, byRows, withOutput)},
	{"summary-rows", rowLen, 4, summary(quant.Int, byRows, withSets)},
	{"summary-nvfp4", rowLen, 4 + 4.0/16, summary(quant.NVFP4, whole)},
	{"generate", 0, 4, generate},
}

// Operators returns the name of each operator.
func Operators() (names []string) {
	for _, o := range operators {
		names = append(names, o.name)
	}
	return names
}

func plainCopy(r *rig) func() error {
	x, y := r.random(), r.zeros()
	return func() error { return y.CopyFrom(x) }
}

func generate(r *rig) func() error {
	x := r.zeros()
	return func() error { return compute.KernelsOf(r.device).Generate(compute.BufferOf(x), gaussian(0)) }
}

// observe also runs the search of a method that has one.
func observe(method quant.Method, g quant.Granularity) preparation {
	return func(r *rig) func() error {
		x, o := r.random(), r.observer(method, g)
		return func() error {
			err := o.Observe(x)
			if err == nil && method.Searches() {
				_, err = o.Params()
			}
			return err
		}
	}
}

func fakeQuantize(format quant.Format, g quant.Granularity) preparation {
	return func(r *rig) func() error {
		x, y, mask := r.random(), r.zeros(), r.mask()
		q := r.quantizer(x, format, g)
		return func() error { return q.FakeQuantize(y, mask, x) }
	}
}

func blockScales(r *rig) func() error {
	x := r.random()
	q := r.bound(x, quant.Q4_0, whole)
	return func() error { return compute.KernelsOf(r.device).BlockScales(q, compute.BufferOf(x)) }
}

func fused(g quant.Granularity) preparation {
	return func(r *rig) func() error {
		x, y, mask := r.random(), r.zeros(), r.mask()
		module := own(r, func() (*quant.FakeQuantize, error) {
			return r.device.NewFakeQuantize(quant.ObserverConfig{Method: quant.Fused, Grid: grid, Granularity: g})
		})
		return func() error { return module.Forward(y, mask, x) }
	}
}

func backward(format quant.Format, rule quant.Rule) preparation {
	return func(r *rig) func() error {
		x, dy, gradients := r.random(), r.random(), &quant.Gradients{Input: r.zeros()}
		q := r.quantizer(x, format, whole)
		return func() error { return q.Backward(gradients, x, dy, rule, 1) }
	}
}

func quantize(r *rig) func() error {
	x := r.random()
	s := r.stored(x)
	return func() error { return s.CopyFrom(x) }
}

func dequantize(r *rig) func() error {
	x := r.random()
	s := r.stored(x)
	return func() error { return s.Dequantize(x) }
}

func bins() device.Histogram { return device.NewHistogram(make([]uint64, 2048), -4, 4) }

func histogram(r *rig) func() error {
	x, h := r.random(), bins()
	return func() error { return compute.KernelsOf(r.device).Histogram(h, compute.BufferOf(x)) }
}

func withCodes(s *device.Summary)     { s.Codes = make([]uint64, s.Max-s.Min+1) }
func withGradients(s *device.Summary) { s.Rule = device.Learnable }
func withOutput(s *device.Summary)    { s.Output = bins() }
func withSets(s *device.Summary)      { s.Sets = make([]device.Totals, s.Layout.Sets()) }

func summary(format quant.Format, g quant.Granularity, extras ...func(*device.Summary)) preparation {
	return func(r *rig) func() error {
		x := r.random()
		s := device.Summary{Quantizer: r.bound(x, format, g), X: compute.BufferOf(x)}
		for _, extra := range extras {
			extra(&s)
		}
		return func() error {
			_, err := compute.KernelsOf(r.device).Summarize(s)
			return err
		}
	}
}
