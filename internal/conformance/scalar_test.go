package conformance

import (
	"math"
	"testing"

	"github.com/quantscope/quantscope/internal/compute"
	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/quant"
)

// The fixtures are small, and prove the scalar formulas. These tensors are
// large enough to be split among threads and blocks, and prove that a device
// applies those formulas to the right values.
var largeLayouts = []struct {
	shape       []int
	granularity quant.Granularity
}{
	{[]int{100003}, quant.PerTensor()},
	{[]int{3, 33335}, quant.PerChannel(0)},
	{[]int{7, 131, 77}, quant.PerChannel(1)},
	{[]int{2003, 37}, quant.PerChannel(-1)},
	{[]int{23003, 3}, quant.PerChannel(0)},
	{[]int{101, 7, 99}, quant.PerGroup(50)},
}

func eachLargeTensor(t *testing.T, test func(b bench, x *quant.Tensor, g quant.Granularity)) {
	eachDevice(t, func(b bench) {
		for _, c := range largeLayouts {
			values := sample(device.HeavyTailed, 9, size(c.shape), 1)
			for i, special := range []float32{nan, inf, -inf, 0, 1e-42} {
				values[len(values)-1-i*9001] = special
			}
			b.with(c, func(b bench) { test(b, b.tensor(values, c.shape...), c.granularity) })
		}
	})
}

// matchesScalars compares a quantizer with its formulas, value by value.
func (b bench) matchesScalars(q *quant.Quantizer, x *quant.Tensor, rule quant.Rule) {
	p, values, dy := b.params(q), b.values(x), sample(device.Gaussian, 10, x.Len(), 1)
	layout := must(compute.Granularity(p.Granularity).Layout(x.Shape()))
	var y, codes, dx []float32
	var noise, finite, clipped float64
	sums, magnitudes := make([]float64, 2*len(p.Scale)), make([]float64, 2*len(p.Scale))
	for i, value := range values {
		set := layout.SetOf(i)
		scalar := p.Scalar(set)
		v, slopes := scalar.Quantize(value), scalar.Slopes(rule, value)
		y, codes, dx = append(y, v.Output), append(codes, float32(v.Code)), append(dx, dy[i]*slopes.Input)
		for j, slope := range []float32{slopes.Scale, slopes.ZeroPoint} {
			term := float64(dy[i]) * float64(slope)
			sums[j*len(p.Scale)+set] += term
			magnitudes[j*len(p.Scale)+set] += math.Abs(term)
		}
		if miss := float64(v.Output) - float64(value); value > -inf && value < inf {
			noise, finite = noise+miss*miss, finite+1
			if v.Clipped {
				clipped++
			}
		}
	}
	got, _ := b.forward(q.FakeQuantize, x)
	b.same("y", got, y)
	b.same("codes", b.codes(q.Codes(x)), codes)
	g := b.backward(q, x, b.tensor(dy, x.Shape()...), rule, 1)
	b.same("dx", b.values(g.Input), dx)
	for i, got := range append(g.Scale, g.ZeroPoint...) {
		if !(math.Abs(got-sums[i]) <= 1e-5*magnitudes[i]) {
			b.errorf("the gradient of parameter %d is %v, want %v", i, got, sums[i])
			break
		}
	}
	m := b.measure(p, x)
	b.within("MSE", m.MSE, noise/finite, 1e-5*noise/finite)
	b.within("the share clipped", m.Clipped, clipped/finite, 0)
	if again := b.measure(p, x); again != m {
		b.errorf("a second measurement gives %+v, and the first %+v", again, m)
	}
}

func TestLargeTensorsFollowTheScalarFormulas(t *testing.T) {
	eachLargeTensor(t, func(b bench, x *quant.Tensor, g quant.Granularity) {
		config := quant.ObserverConfig{Method: quant.Percentile, Percentile: 90, Grid: quant.Signed(4), Granularity: g}
		p := b.params(b.observer(config, x))
		b.sameParams(p, b.onCPU().params(b.onCPU().observer(config, b.onCPU().tensor(b.values(x), x.Shape()...))))
		for _, rule := range quant.Rules()[1:] {
			b.with(rule, func(b bench) { b.matchesScalars(b.ruled(p, rule), x, rule) })
		}
		p.Format, p.ZeroPoint = quant.IntFloatZeroPoint, sample(device.Gaussian, 11, len(p.Scale), 3)
		b.with(p.Format, func(b bench) { b.matchesScalars(b.quantizer(p), x, quant.Learnable) })
	})
}

func TestLargeTensorsInEveryFormat(t *testing.T) {
	next := 0
	eachLargeTensor(t, func(b bench, x *quant.Tensor, g quant.Granularity) {
		for range 3 {
			format := fittedFormats[next%len(fittedFormats)]
			next++
			b.with(format, func(b bench) {
				q, cpu := b.fit(x, format, g), b.onCPU()
				b.sameParams(b.params(q), cpu.params(cpu.fit(cpu.tensor(b.values(x), x.Shape()...), format, g)))
				b.matchesScalars(q, x, quant.StraightThrough)
			})
		}
	})
}

func TestLargeTensorsGiveTheirExtremes(t *testing.T) {
	eachLargeTensor(t, func(b bench, x *quant.Tensor, g quant.Granularity) {
		layout := must(compute.Granularity(g).Layout(x.Shape()))
		lo, hi := repeated(inf, layout.Sets()), repeated(-inf, layout.Sets())
		for i, v := range b.values(x) {
			if set := layout.SetOf(i); v > -inf && v < inf {
				lo[set], hi[set] = min(lo[set], v), max(hi[set], v)
			}
		}
		for _, method := range []quant.Method{quant.MinMax, quant.Fused} {
			m := b.module(quant.ObserverConfig{Method: method, Grid: quant.Unsigned(8), Granularity: g})
			y, mask := b.forward(m.Forward, x)
			b.same("min", b.state(m).Observer.Min, lo)
			b.same("max", b.state(m).Observer.Max, hi)
			wantY, wantMask := b.forward(b.quantizer(b.params(m)).FakeQuantize, x)
			b.same("y", y, wantY)
			b.same("mask", mask, wantMask)
		}
	})
}

// On the CPU itself this shows that a stream repeats exactly.
func TestObserversAgreeWithTheCPU(t *testing.T) {
	eachDevice(t, func(b bench) {
		cpu := b.onCPU()
		for _, config := range everyScheme(everyObserver(quant.Signed(5))) {
			here, there := b.observer(config), cpu.observer(config)
			for batch, source := range sources[3:6] {
				x := sample(source, 12, 3*23001, float32(batch+1))
				b.ok(here.Observe(b.tensor(x, 3, 23001)))
				b.ok(there.Observe(cpu.tensor(x, 3, 23001)))
				b.with([]any{config, batch}, func(b bench) { b.sameParams(b.params(here), cpu.params(there)) })
			}
		}
	})
}
