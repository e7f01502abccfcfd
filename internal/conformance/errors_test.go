package conformance

import (
	"errors"
	"math"
	"testing"

	"github.com/quantscope/quantscope/internal/compute"
	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/quant"
)

// renamed is the CPU under another name, to stand for a second device.
type renamed struct{ device.Kernels }

func (renamed) Info() device.Info { return device.Info{Backend: "other", Name: "device"} }

// binary returns every call that pairs its argument with a 2×3 tensor of b's.
func (b bench) binary() map[string]func(other *quant.Tensor) error {
	x, mask, p := b.zeros(2, 3), b.mask(2, 3), perTensor(quant.Signed(8), 1, 0)
	q, lsq := b.quantizer(p), b.ruled(p, quant.LSQ)
	s, m := b.stored(x, quant.Encoding{Scale: p.Scale}), b.module(quant.ObserverConfig{Grid: p.Grid})
	return map[string]func(*quant.Tensor) error{
		"CopyFrom":         x.CopyFrom,
		"Stored.CopyFrom":  s.CopyFrom,
		"Dequantize":       s.Dequantize,
		"output":           func(o *quant.Tensor) error { return q.FakeQuantize(o, nil, x) },
		"input":            func(o *quant.Tensor) error { return q.FakeQuantize(x, nil, o) },
		"mask":             func(o *quant.Tensor) error { return q.FakeQuantize(o, mask, o) },
		"saved":            func(o *quant.Tensor) error { return q.FakeQuantizeInPlace(o, x) },
		"module":           func(o *quant.Tensor) error { return m.Forward(o, nil, x) },
		"Mask.Backward dx": func(o *quant.Tensor) error { return mask.Backward(o, x) },
		"Mask.Backward dy": func(o *quant.Tensor) error { return mask.Backward(x, o) },
		"Backward dy":      func(o *quant.Tensor) error { return lsq.Backward(&quant.Gradients{}, x, o, quant.LSQ, 1) },
	}
}

func TestMismatchesNameBothSides(t *testing.T) {
	eachDevice(t, func(b bench) {
		elsewhere := bench{t: b.t, dev: (*quant.Device)(compute.NewDevice(renamed{compute.KernelsOf(quant.CPU())}))}.zeros(2, 3)
		freed := b.zeros(2, 3)
		view := must(freed.Slice(0, 2))
		freed.Free()
		for name, call := range b.binary() {
			b.with(name, func(b bench) {
				b.refused(call(b.zeros(3, 2)), "[3 2]", "[2 3]")
				b.refused(call(elsewhere), "other device", b.dev.String())
				b.refused(call(freed), "freed")
				b.refused(call(view), "freed")
				b.refused(call(nil), "missing")
			})
		}
		config := quant.ObserverConfig{Grid: quant.Signed(8), Granularity: quant.PerChannel(0)}
		o, m := b.observer(config, b.zeros(2, 3)), b.module(config)
		b.forward(m.Forward, b.zeros(2, 3))
		x := b.zeros(5, 3)
		b.refused(o.Observe(x), "needs 5", "has 2")
		b.refused(m.Forward(x, nil, x), "needs 5", " 2")
		b.refused(b.quantizer(b.params(o)).FakeQuantize(x, nil, x), "needs 5", "are 2")
		b.refused(o.Observe(elsewhere), "other device", b.dev.String())
		b.refused(errorOf(b.dev.Fit(elsewhere, quant.NF4, quant.PerTensor())), "other device", b.dev.String())
	})
}

// A refused first batch must not fix the number of channels.
func TestARefusedCallChangesNothing(t *testing.T) {
	eachDevice(t, func(b bench) {
		m := b.module(quant.ObserverConfig{Grid: quant.Signed(8), Granularity: quant.PerChannel(0)})
		b.refused(m.Forward(b.zeros(1), nil, b.zeros(5, 3)), "[5 3]")
		b.forward(m.Forward, b.zeros(2, 3))
	})
}

func TestOverlapsAreRefused(t *testing.T) {
	eachDevice(t, func(b bench) {
		whole, q := b.zeros(8), b.ruled(perTensor(quant.Signed(8), 1, 0), quant.LSQ)
		first, shifted, second := must(whole.Slice(0, 4)), must(whole.Slice(1, 5)), must(whole.Slice(4, 8))
		b.refused(q.FakeQuantize(shifted, nil, first), "overlaps")
		b.refused(first.CopyFrom(shifted), "overlaps")
		b.refused(q.FakeQuantizeInPlace(first, first), "must not be the input")
		b.ok(q.FakeQuantize(second, nil, first))
		x := b.zeros(4)
		b.refused(q.Backward(&quant.Gradients{Input: shifted}, x, first, quant.LSQ, 1), "overlaps")
		b.refused(q.Backward(&quant.Gradients{Input: first, StepTerms: first}, x, x, quant.LSQ, 1), "step terms")
	})
}

func TestBadArgumentsNameTheCause(t *testing.T) {
	grid, one := quant.Signed(8), []float32{1}
	params := map[string]quant.Params{
		"scale 0":            perTensor(grid, 0, 0),
		"scale NaN":          perTensor(grid, nan, 0),
		"scale 1e+35":        perTensor(grid, 1e35, 0),
		"128 is outside":     perTensor(grid, 1, 128),
		"not a whole number": perTensor(grid, 1, 0.5),
		"must hold 0":        perTensor(quant.Grid{Min: 1, Max: 5}, 1, 1),
		"65,536 levels":      perTensor(quant.Unsigned(17), 1, 0),
		"one scale, not 2":   {Grid: grid, Scale: []float32{1, 1}},
		"at least one scale": {Grid: grid},
		"format number 99":   {Format: 99},
		"at least one value": {Grid: grid, Granularity: quant.PerGroup(0), Scale: one},
	}
	configs := map[string]quant.ObserverConfig{
		"three levels":       {Grid: quant.Unsigned(1), Symmetric: true},
		"centred":            {Grid: quant.Grid{Min: -2, Max: 7}, Symmetric: true},
		"per tensor only":    {Grid: grid, Method: quant.Entropy, Granularity: quant.PerGroup(4)},
		"excludes symmetric": {Grid: grid, FloatZeroPoint: true, Symmetric: true},
		"excludes the fused": {Grid: grid, FloatZeroPoint: true, Method: quant.Fused},
		"constant 2":         {Grid: grid, Averaging: 2},
		"percentile 101":     {Grid: grid, Percentile: 101},
		"at least one value": {Grid: grid, Granularity: quant.PerGroup(-1)},
	}
	encodings := map[string]quant.Encoding{
		"-1 is outside the grid 0…255": {Scale: one, ZeroPoint: []float32{-1}},
		"128, not 3":                   {Scheme: quant.PerChannelSymmetric, Scale: one, ZeroPoint: []float32{3}},
		"needs 2 scales":               {Scheme: quant.PerChannelAffine, Scale: one},
		"axis -3 is out of range":      {Scheme: quant.PerChannelAffine, Axis: -3, Scale: one},
		"narrowed":                     {Grid: grid, Scale: one},
	}
	eachDevice(t, func(b bench) {
		x := b.zeros(2, 3)
		for cause, p := range params {
			b.refused(errorOf(b.dev.NewQuantizer(p)), cause)
		}
		for cause, c := range configs {
			b.refused(errorOf(b.dev.NewFakeQuantize(c)), cause)
		}
		for cause, e := range encodings {
			b.refused(errorOf(quant.Quantize(x, e)), cause)
		}
		s, q := b.stored(x, quant.Encoding{Scale: one}), b.quantizer(perTensor(grid, 1, 0))
		b.refused(s.Set(1, 2, 0), "[2 0]", "[2 3]")
		b.refused(errorOf(s.Item(1)), "[1]", "[2 3]")
		b.refused(errorOf(s.Slice(1, 3)), "1:3", "[2 3]")
		b.refused(errorOf(b.dev.TensorOf(one, 2, 3)), "[2 3]", "not 1")
		b.refused(errorOf(b.dev.NewTensor(-1)), "negative")
		b.refused(errorOf(b.dev.Fit(x, quant.Int, quant.PerTensor())), "observer")
		b.refused(errorOf(quant.Preset("bias")), "bias", "activation")
		b.refused(q.Backward(&quant.Gradients{}, x, x, quant.LSQ, 1), "lsq", "int")
		b.refused(q.Backward(&quant.Gradients{}, x, x, quant.Learnable, math.NaN()), "factor NaN")
	})
}

func TestRunningOutOfMemoryLeavesTheDeviceUsable(t *testing.T) {
	eachDevice(t, func(b bench) {
		for _, shape := range [][]int{{1 << 20, 1 << 20}, {1 << 40, 1 << 40}} {
			if _, err := b.dev.NewTensor(shape...); !errors.Is(err, quant.ErrOutOfMemory) {
				b.errorf("the shape %v gives %v", shape, err)
			}
		}
		b.same("a small tensor", b.values(b.tensor([]float32{1, 2})), []float32{1, 2})
	})
}
