package conformance

import (
	"math"
	"testing"

	"github.com/quantscope/quantscope/internal/compute"
	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/quant"
)

func TestFakeQuantizeMatchesPyTorch(t *testing.T) {
	eachRecording(t, "forward", func(b bench, r recording) {
		p, x := r.params(), b.tensor(r.get("x"), r.Shape...)
		q := b.quantizer(p)
		y, mask := b.forward(q.FakeQuantize, x)
		b.same("mask", mask, r.get("mask"))
		if r.FloatZeroPoint {
			b.near("y", y, r.get("y"), r.outputTolerance())
		} else {
			b.same("y", y, r.get("y"))
		}

		codes, layout := r.get("y"), must(compute.Granularity(p.Granularity).Layout(r.Shape))
		for i, y := range codes {
			set := layout.SetOf(i)
			codes[i] = float32(math.Round(float64(y)/float64(p.Scale[set]) + float64(p.ZeroPoint[set])))
		}
		b.near("codes", b.codes(q.Codes(x)), codes, 0)

		b.ok(q.FakeQuantize(x, nil, x))
		b.same("y in place", b.values(x), y)
	})
}

func TestMaskBackwardIsAProduct(t *testing.T) {
	eachDevice(t, func(b bench) {
		x, mask := b.tensor([]float32{1, 99, 2, -99, 99}), b.mask(5)
		b.ok(b.quantizer(perTensor(quant.Signed(4), 1, 0)).FakeQuantize(x, mask, x))
		dy, dx := b.tensor([]float32{0.5, 3, -inf, 7, inf}), b.zeros(5)
		want := []float32{0.5, 0, -inf, 0, nan}
		b.ok(mask.Backward(dx, dy))
		b.same("dx", b.values(dx), want)
		b.ok(mask.Backward(dy, dy))
		b.same("dx in place", b.values(dy), want)
	})
}

func TestNonFiniteInputSaturates(t *testing.T) {
	x := []float32{inf, 3e38, -inf, -3e38, nan}
	eachDevice(t, func(b bench) {
		for _, format := range []quant.Format{quant.Int, quant.IntFloatZeroPoint, quant.IntLSQ} {
			for _, g := range []quant.Granularity{quant.PerTensor(), quant.PerChannel(0), quant.PerGroup(5)} {
				b.with([]any{format, g}, func(b bench) {
					p := perTensor(quant.Unsigned(4), 0.5, 3)
					p.Format, p.Granularity = format, g
					q, input := b.quantizer(p), b.tensor(x, 1, 5)
					y, mask := b.forward(q.FakeQuantize, input)
					b.same("y", y, []float32{6, 6, -1.5, -1.5, -1.5})
					b.same("mask", mask, repeated(0, 5))
					b.same("codes", b.codes(q.Codes(input)), []float32{15, 15, 0, 0, 0})
				})
			}
		}
	})
}

// A view starts at any element, so kernels may assume no wider alignment.
func TestViewsLeaveTheirNeighboursAlone(t *testing.T) {
	values := sample(device.Gaussian, 1, 200, 1)
	eachDevice(t, func(b bench) {
		q := b.quantizer(perTensor(quant.Signed(4), 0.3, 1))
		whole, _ := b.forward(q.FakeQuantize, b.tensor(values))
		for from := range 5 {
			for _, n := range []int{0, 1, 3, 8, 31, 33, 190} {
				target, want := b.tensor(repeated(99, 200)), repeated(99, 200)
				copy(want[5-from:], whole[from:from+n])
				b.ok(q.FakeQuantize(must(target.Slice(5-from, 5-from+n)), nil, must(b.tensor(values).Slice(from, from+n))))
				b.same("the whole target", b.values(target), want)
			}
		}
	})
}

func TestMeasureByHand(t *testing.T) {
	eachDevice(t, func(b bench) {
		for _, unit := range []float32{1, 0x1p66, 0x1p-83} { // near 1e20 and 1e-25 too
			b.with(unit, func(b bench) {
				// The errors are 0, 0.25, 0.5 and 3.
				x := b.tensor([]float32{0, 0.25 * unit, nan, 2.5 * unit, 10 * unit, -inf})
				m := b.measure(perTensor(quant.Signed(4), unit, 0), x)
				b.within("MSE", m.MSE/float64(unit)/float64(unit), 9.3125/4, 1e-5)
				b.within("SQNR", m.SQNR, 10*math.Log10(106.3125/9.3125), 1e-4)
				if m.Clipped != 0.25 || m.Flushed != 0.25 || m.NonFinite != 2 {
					b.errorf("got %+v, want a quarter clipped, a quarter flushed and 2 non-finite", m)
				}
			})
		}
		p := perTensor(quant.Signed(4), 1, 0)
		if m := b.measure(p, b.tensor([]float32{0, 3})); m.MSE != 0 || !math.IsInf(m.SQNR, 1) {
			b.errorf("exact values give %+v", m)
		}
		if m := b.measure(p, b.tensor([]float32{nan})); !math.IsNaN(m.MSE) || m.NonFinite != 1 {
			b.errorf("no finite value gives %+v", m)
		}
	})
}

func TestEmptyTensorsPassThroughEverything(t *testing.T) {
	eachDevice(t, func(b bench) {
		for _, shape := range [][]int{{0}, {0, 3}, {3, 0}} {
			x := b.zeros(shape...)
			for _, g := range []quant.Granularity{quant.PerTensor(), quant.PerChannel(0), quant.PerGroup(2)} {
				b.with([]any{shape, g}, func(b bench) {
					p := perTensor(quant.Signed(8), 1, 0)
					p.Granularity = g
					q := b.quantizer(p)
					y, _ := b.forward(q.FakeQuantize, x)
					b.same("y", y, nil)
					b.same("codes", b.codes(q.Codes(x)), nil)
					b.ok(b.mask(shape...).Backward(x, x))
					var gradients quant.Gradients
					b.ok(q.Backward(&gradients, x, x, quant.Learnable, quant.AutoFactor))
					b.within("the scale's gradient", gradients.Scale[0], 0, 0)
					b.ok(errorOf(q.Measure(x)))
					b.refused(errorOf(quant.InitialStep(x, p)), "empty")
					b.refused(errorOf(b.dev.Fit(x, quant.FP8E4M3, g)), "empty")
					for _, method := range []quant.Method{quant.MinMax, quant.Fused, quant.MSE} {
						m := b.module(quant.ObserverConfig{Method: method, Grid: p.Grid, Granularity: g})
						b.forward(m.Forward, x)
						b.sameParams(b.params(m), p)
					}
				})
			}
			s := b.stored(x, quant.Encoding{Scale: []float32{1}})
			b.ok(s.Dequantize(x))
			b.same("integers", b.codes(s.Ints()), nil)
		}
	})
}
