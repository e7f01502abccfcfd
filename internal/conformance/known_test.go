package conformance

import (
	"math"
	"slices"
	"testing"

	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/tensorfile"
	"github.com/quantscope/quantscope/quant"
)

// The known answers are places where people have been confused, or hit a bug.

// bothWays runs test per tensor, and per channel on a tensor of one row.
func (b bench) bothWays(p quant.Params, test func(b bench, p quant.Params)) {
	for _, p.Granularity = range []quant.Granularity{quant.PerTensor(), quant.PerChannel(0)} {
		b.with(p.Granularity, func(b bench) { test(b, p) })
	}
}

func TestKnownOutputs(t *testing.T) {
	cases := []struct {
		name string
		p    quant.Params
		x, y []float32
	}{
		{"non-finite values", perTensor(quant.Signed(8), 0.1, 0), []float32{1, inf, nan, -inf, 26}, []float32{1, 12.7, -12.8, -12.8, 12.7}},
		{"the zero point is added after rounding", perTensor(quant.Unsigned(8), 1, 1), []float32{0.5}, []float32{0}},
		{"an overflowing product", perTensor(quant.Signed(8), 1e-7, -128), []float32{-math.MaxFloat32}, []float32{0}},
		{"a learned zero point is rounded", perTensor(quant.Unsigned(3), 1, 2.7).Projected(), []float32{-9, 9}, []float32{-3, 4}},
	}
	eachDevice(t, func(b bench) {
		for _, c := range cases {
			b.bothWays(c.p, func(b bench, p quant.Params) {
				y, _ := b.forward(b.quantizer(p).FakeQuantize, b.tensor(c.x, 1, len(c.x)))
				b.same(c.name, y, c.y)
			})
		}
	})
}

func TestKnownParameters(t *testing.T) {
	cases := []struct {
		method           quant.Method
		grid             quant.Grid
		symmetric        bool
		lo, hi           float32
		scale, zeroPoint float32
	}{
		{quant.MinMax, quant.Signed(4), true, -1.149422, 2.533506, 0.337801, 0},
		{quant.Fused, quant.Signed(4), true, -1.149422, 2.533506, 0.361929, 0},
		{quant.MinMax, quant.Unsigned(8), false, -53.583977, 34.898129, 0.346989, 154},
		{quant.MinMax, quant.Unsigned(8).Reduced(), false, -53.583977, 34.898129, 0.696709, 77},
		{quant.MinMax, quant.Signed(8), true, 0.5, 2, 0.015686275, 0},
		{quant.Fused, quant.Signed(8), true, 0.5, 2, 0.007843138, -128},
		{quant.MinMax, quant.Unsigned(8), false, 0, 0, 1.1920929e-7, 0},
		{quant.Fused, quant.Unsigned(8), false, 0, 0, 0.1, 0},
		{quant.Histogram, quant.Unsigned(8), false, 0, 0, 1.1920929e-7, 0},
	}
	eachDevice(t, func(b bench) {
		for _, c := range cases {
			b.with(c, func(b bench) {
				config, x := quant.ObserverConfig{Method: c.method, Grid: c.grid, Symmetric: c.symmetric}, b.tensor([]float32{c.lo, c.hi})
				p := b.params(b.observer(config, x, x))
				b.near("scale", p.Scale, []float32{c.scale}, 2e-6)
				b.same("zero point", p.ZeroPoint, []float32{c.zeroPoint})
				m := b.module(config)
				b.forward(m.Forward, x)
				b.sameParams(b.params(m), p)
			})
		}
	})
}

func TestKnownScaleGradientsAtTheTopCode(t *testing.T) {
	want := map[quant.Rule][]float32{quant.Learnable: {0.2, -0.2}, quant.Learnable2020: {7, 7}, quant.LSQ: {0.2, 7}}
	eachDevice(t, func(b bench) {
		p := quant.Params{Grid: quant.Signed(4), Granularity: quant.PerChannel(0), Scale: []float32{1, 1}}
		for rule, ds := range want {
			g := b.backward(b.ruled(p, rule), b.tensor([]float32{6.8, 7.2}), b.tensor([]float32{1, 1}), rule, 1)
			b.near(rule.String(), converted[float32](g.Scale), ds, 2e-6)
		}
	})
}

func TestKnownNegativeZeroPoint(t *testing.T) {
	eachDevice(t, func(b bench) {
		b.bothWays(perTensor(quant.Signed(3), 1, -2), func(b bench, p quant.Params) {
			q, x := b.quantizer(p), b.tensor([]float32{-2.9, -1.9, 4.9, 5.9}, 1, 4)
			y, _ := b.forward(q.FakeQuantize, x)
			b.same("y", y, []float32{-2, -2, 5, 5})
			b.same("dx", b.values(b.backward(q, x, b.tensor(repeated(1, 4), 1, 4), quant.Learnable, 1).Input), []float32{0, 1, 1, 0})
		})
	})
}

func TestKnownAssignmentAndCopy(t *testing.T) {
	eachDevice(t, func(b bench) {
		for _, dtype := range dtypes {
			s := b.stored(b.zeros(1), quant.Encoding{DType: dtype, Scale: []float32{1}, ZeroPoint: []float32{2}})
			b.ok(s.Set(11.3, 0))
			b.within(dtype.String()+" after Set", float64(must(s.Item(0))), 11, 0)
			b.ok(s.CopyFrom(b.tensor([]float32{15.3})))
			b.within(dtype.String()+" after CopyFrom", float64(must(s.Item(0))), 15, 0)
		}
	})
}

func TestKnownCountPastFloat32(t *testing.T) {
	eachDevice(t, func(b bench) {
		m, x := b.module(must(quant.Preset("histogram"))), b.zeros(1<<25)
		b.ok(m.SetFakeQuant(false))
		b.ok(m.Forward(x, nil, x))
		counts := must(must(tensorfile.Decode(b.saved(m), "state")).Read(nil, "activation_post_process.histogram"))
		b.within("the count", float64(slices.Max(counts)), 1<<25, 0)
	})
}

func TestKnownOptimalGaussianQuantizers(t *testing.T) {
	values := sample(device.Gaussian, 1, 1<<22, 1)
	cases := []struct {
		bits        int
		scale, sqnr float64
	}{{2, 1.048, 8.26}, {3, 0.602, 13.91}, {4, 0.339, 19.26}, {8, 0.0308, 40.57}}
	eachDevice(t, func(b bench) {
		x := b.tensor(values)
		for _, c := range cases {
			p := b.params(b.observer(quant.ObserverConfig{Method: quant.MSE, Grid: quant.Signed(c.bits), Symmetric: true}, x))
			b.within("scale", float64(p.Scale[0]), c.scale, 0.03*c.scale)
			b.within("SQNR", b.measure(p, x).SQNR, c.sqnr, 0.2)
		}
	})
}
