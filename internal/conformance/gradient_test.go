package conformance

import (
	"math"
	"testing"

	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/quant"
)

func (b bench) backward(q *quant.Quantizer, x, dy *quant.Tensor, rule quant.Rule, factor float64) quant.Gradients {
	b.t.Helper()
	g := quant.Gradients{Input: b.zeros(x.Shape()...)}
	b.ok(q.Backward(&g, x, dy, rule, factor))
	return g
}

func (b bench) ruled(p quant.Params, rule quant.Rule) *quant.Quantizer {
	if rule == quant.LSQ {
		p.Format = quant.IntLSQ
	}
	return b.quantizer(p.Projected())
}

// matchesGradients allows the sums 1e-5 of their terms' magnitudes, and the
// scales' an extra slack, if there is one.
func (b bench) matchesGradients(r recording, slack map[int]float64) {
	rule := named(quant.Rules(), r.Rule)
	q, x, dy := b.ruled(r.params(), rule), b.tensor(r.get("x"), r.Shape...), b.tensor(r.get("dy"), r.Shape...)
	y, _ := b.forward(q.FakeQuantize, x)
	b.near("y", y, r.get("y"), 0)
	g := b.backward(q, x, dy, rule, r.Factor)
	b.near("dx", b.values(g.Input), r.get("dx"), 0)
	sums, magnitudes := r.get("sums"), r.get("magnitudes")
	for i, got := range append(g.Scale, g.ZeroPoint...) {
		b.within("a parameter's gradient", got, float64(sums[i]), 1e-5*float64(magnitudes[i])+slack[i])
	}
	if rule == quant.Learnable {
		g = quant.Gradients{Input: dy}
		b.ok(q.Backward(&g, x, dy, quant.StraightThrough, 1))
		b.near("straight-through dx, in place", b.values(dy), r.get("dx"), 0)
		b.same("straight-through sums", converted[float32](append(g.Scale, g.ZeroPoint...)), repeated(0, len(sums)))
	}
}

func TestGradientsMatchPyTorch(t *testing.T) {
	eachRecording(t, "gradients", func(b bench, r recording) { b.matchesGradients(r, nil) })
}

func TestAutoFactor(t *testing.T) {
	cases := []struct {
		rule      quant.Rule
		grid      quant.Grid
		zeroPoint float32
		top       float64
	}{
		{quant.Learnable, quant.Signed(4), 2, 7},
		{quant.Learnable2020, quant.Grid{Min: -3}, 0, 3},
		{quant.LSQ, quant.Signed(4), 2, 5},
		{quant.LSQ, quant.Unsigned(4), 15, 15},
	}
	eachDevice(t, func(b bench) {
		x, dy := b.tensor(sample(device.Gaussian, 1, 11, 9)), b.tensor(sample(device.Gaussian, 2, 11, 1))
		for _, c := range cases {
			q := b.ruled(quant.Params{
				Grid: c.grid, Granularity: quant.PerGroup(8), Scale: repeated(1, 2), ZeroPoint: repeated(c.zeroPoint, 2),
			}, c.rule)
			plain, auto := b.backward(q, x, dy, c.rule, 1), b.backward(q, x, dy, c.rule, quant.AutoFactor)
			for set, n := range []float64{8, 3} {
				b.within("ds", auto.Scale[set], plain.Scale[set]/math.Sqrt(n*c.top), 1e-12)
				b.within("dz", auto.ZeroPoint[set], plain.ZeroPoint[set]/math.Sqrt(n*c.top), 1e-12)
			}
			b.same("dx", b.values(auto.Input), b.values(plain.Input))
		}
	})
}

func TestGradientSumsKeepTheirRange(t *testing.T) {
	eachDevice(t, func(b bench) {
		for _, unit := range []float32{0x1p66, 0x1p-83} {
			// Every value is clipped, so dz is -dy*s: about 1e40 or 1e-50 a value.
			q := b.quantizer(perTensor(quant.Signed(4), unit, 0))
			g := b.backward(q, b.tensor(repeated(100*unit, 1000)), b.tensor(repeated(unit, 1000)), quant.Learnable, 1)
			b.within("ds", g.Scale[0]/float64(unit), 7000, 0.07)
			b.within("dz", g.ZeroPoint[0]/float64(unit)/float64(unit), -1000, 0.01)
		}
	})
}

func TestNonFiniteInputHasFiniteGradients(t *testing.T) {
	eachDevice(t, func(b bench) {
		x, dy := b.tensor([]float32{inf, -inf, nan}), b.tensor([]float32{1, 10, 100})
		for _, rule := range quant.Rules()[1:] {
			g := b.backward(b.ruled(perTensor(quant.Signed(4), 0.5, 0), rule), x, dy, rule, 1)
			b.same("dx", b.values(g.Input), repeated(0, 3))
			b.within("ds", g.Scale[0], 7-80-800, 0)
		}
	})
}

func TestLSQInitialStep(t *testing.T) {
	eachDevice(t, func(b bench) {
		x := b.tensor([]float32{1, -2, 6, nan, -4, inf, 0, 0, 0, 3e20, 3e20, -3e20}, 4, 3)
		p, err := quant.InitialStep(x, quant.Params{Grid: quant.Grid{Min: -4, Max: 4}, Granularity: quant.PerChannel(0)})
		b.ok(err)
		b.near("steps", p.Scale, []float32{3, 4, quant.Epsilon, 3e20}, 1e-6)
		if p.Format != quant.IntLSQ {
			b.errorf("the format is %v", p.Format)
		}
		for zeroPoint, top := range map[float32]float32{0: 25, 9: 16, 25: 25} {
			p, err = quant.InitialStep(b.tensor([]float32{-1, 3}), perTensor(quant.Grid{Max: 25}, 99, zeroPoint))
			b.ok(err)
			b.near("step", p.Scale, []float32{4 / float32(math.Sqrt(float64(top)))}, 1e-6)
		}
	})
}

func TestLSQInPlaceWithAccumulation(t *testing.T) {
	values := []float32{-9, -4, -0.75, 0.25, 1.5, 3, nan}
	eachDevice(t, func(b bench) {
		q := b.ruled(perTensor(quant.Signed(3), 1, 0), quant.LSQ)
		x, saved := b.tensor(values), b.zeros(7)
		b.ok(q.FakeQuantizeInPlace(saved, x))
		b.same("y", b.values(x), []float32{-4, -4, -1, 0, 2, 3, -4})
		b.same("the saved copy", b.values(saved), values)

		dy := b.tensor(repeated(4, 7))
		g := quant.Gradients{Input: b.zeros(7), StepTerms: b.tensor(repeated(nan, 7))}
		b.ok(q.Backward(&g, saved, dy, quant.LSQ, 0.5))
		b.same("dx", b.values(g.Input), []float32{0, 0, 4, 4, 4, 0, 0})
		b.same("terms over NaN", b.values(g.StepTerms), []float32{-8, -8, -0.5, -0.5, 1, 6, -8})
		b.within("ds", g.Scale[0], -18, 0)

		g.Beta = 0.5
		b.ok(q.Backward(&g, saved, dy, quant.LSQ, 0.5))
		b.same("accumulated terms", b.values(g.StepTerms), []float32{-12, -12, -0.75, -0.75, 1.5, 9, -12})
	})
}
