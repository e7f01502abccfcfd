package conformance

import (
	"math"
	"slices"
	"testing"

	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/compute/synth"
	"github.com/quantscope/quantscope/quant"
)

// everyObserver returns each method per tensor and, where it can, per channel.
func everyObserver(grid quant.Grid) []quant.ObserverConfig {
	var configs []quant.ObserverConfig
	for _, method := range quant.Methods() {
		for _, g := range []quant.Granularity{quant.PerTensor(), quant.PerChannel(0)} {
			if c := (quant.ObserverConfig{Method: method, Grid: grid, Granularity: g}); c.Validate() == nil {
				configs = append(configs, c)
			}
		}
	}
	return configs
}

// everyScheme adds the symmetric and float zero point forms of each.
func everyScheme(configs []quant.ObserverConfig) []quant.ObserverConfig {
	for _, c := range configs {
		symmetric, float := c, c
		symmetric.Symmetric, float.FloatZeroPoint = true, true
		configs = append(configs, symmetric, float)
	}
	return slices.DeleteFunc(configs, func(c quant.ObserverConfig) bool { return c.Validate() != nil })
}

func (r recording) generated(b bench, batch int) *quant.Tensor {
	values := make([]float32, size(r.Shape))
	synth.Fill(values, device.Recipe{
		Source: r.Source, Key: synth.Key(r.Seed, uint64(batch)), RowLen: 100, Gain: r.Stream[batch][0], Offset: r.Stream[batch][1],
	}, 0)
	return b.tensor(values, r.Shape...)
}

func TestHistogramMatchesPyTorch(t *testing.T) {
	eachRecording(t, "histograms", func(b bench, r recording) {
		o := b.observer(r.config())
		for batch, scale := range r.get("scale") {
			b.ok(o.Observe(r.generated(b, batch)))
			b.sameParams(b.params(o), perTensor(r.grid(), scale, r.get("zero_point")[batch]))
		}
	})
}

func TestPercentileMatchesNumPy(t *testing.T) {
	const binWidth = 0x1p-7
	eachRecording(t, "percentiles", func(b bench, r recording) {
		o := b.observer(r.config())
		for batch := range r.Stream {
			b.ok(o.Observe(r.generated(b, batch)))
		}
		lo, hi := b.rangeOf(o)
		b.near("min", lo, r.get("min"), binWidth)
		b.near("max", hi, r.get("max"), binWidth)
	})
}

func TestObserversSkipNonFiniteValues(t *testing.T) {
	clean := sample(device.Laplace, 3, 400, 1)
	dirty := slices.Concat([]float32{nan, inf}, clean, []float32{-inf})
	eachDevice(t, func(b bench) {
		for _, config := range everyScheme(everyObserver(quant.Unsigned(4))) {
			b.with(config, func(b bench) {
				nothing := b.tensor([]float32{nan, inf, -inf}, 1, 3)
				b.sameParams(b.params(b.observer(config)), perTensor(config.Grid, 1, 0))
				b.sameParams(b.params(b.observer(config, nothing)), perTensor(config.Grid, 1, 0))
				want := b.params(b.observer(config, b.tensor(clean, 1, len(clean))))
				o := b.observer(config, nothing, b.tensor(dirty, 1, len(dirty)), nothing, b.zeros(1, 0))
				b.sameParams(b.params(o), want)
				o.Reset()
				b.sameParams(b.params(o), perTensor(config.Grid, 1, 0))
			})
		}
	})
}

func TestAChannelWithNoFiniteValueKeepsItsRange(t *testing.T) {
	eachDevice(t, func(b bench) {
		config := quant.ObserverConfig{Grid: quant.Signed(8), Granularity: quant.PerChannel(0), Averaging: 0.5}
		o := b.observer(config, b.tensor([]float32{-1, 1, nan, nan, -2, 2}, 3, 2), b.tensor([]float32{nan, inf, 3, 5, -4, 6}, 3, 2))
		lo, hi := b.rangeOf(o)
		b.same("min", lo, []float32{-1, 3, -3})
		b.same("max", hi, []float32{1, 5, 4})
	})
}

// Whatever finite values an observer sees, its parameters must be usable.
func TestObserversSurviveExtremeData(t *testing.T) {
	streams := [][][]float32{
		{{-math.MaxFloat32, math.MaxFloat32}, {1, 2}},
		{{3e38, 2e38}, {1e35}},
		{{-3e38}, {-1}},
		{{1e-45, 3e-45}, {-1e-45}},
		{{1e-36, -1e-36}, {0}},
		{{5}, {5}, {5, 5.0000005}},
		{{-1e20, -1.0000001e20}},
		{{0, 0}, {0}},
	}
	eachDevice(t, func(b bench) {
		for _, config := range everyScheme(slices.Concat(everyObserver(quant.Signed(2)), everyObserver(quant.Unsigned(16)))) {
			for _, stream := range streams {
				b.with([]any{config, stream}, func(b bench) {
					m := b.module(config)
					for _, batch := range stream {
						y, _ := b.forward(m.Forward, b.tensor(batch, 1, len(batch)))
						s := b.state(m)
						if err := b.params(m).Validate(); err != nil || !(s.Observer.Min[0] >= -0x1p100 && s.Observer.Max[0] <= 0x1p100) {
							b.errorf("the state is %v … %v: %v", s.Observer.Min, s.Observer.Max, err)
						}
						if slices.ContainsFunc(y, func(v float32) bool { return !(v > -inf && v < inf) }) {
							b.errorf("y is %v", y)
						}
					}
				})
			}
		}
	})
}

// Multiplying by a power of two is exact, so it must only move the range.
func TestRangesScaleWithTheData(t *testing.T) {
	eachDevice(t, func(b bench) {
		for _, config := range everyObserver(quant.Signed(4)) {
			lo, hi := b.rangeOf(b.observer(config, b.tensor(sample(device.Laplace, 4, 5000, 1), 1, 5000)))
			for _, unit := range []float32{0x1p66, 0x1p-83} {
				if unit < 1 && (config.Method == quant.MSE || config.Method == quant.Entropy) {
					continue // these judge the actual grid, whose scale stops at Epsilon
				}
				b.with([]any{config, unit}, func(b bench) {
					gotLo, gotHi := b.rangeOf(b.observer(config, b.tensor(sample(device.Laplace, 4, 5000, unit), 1, 5000)))
					b.near("range", slices.Concat(gotLo, gotHi), []float32{lo[0] * unit, hi[0] * unit}, 1e-6)
				})
			}
		}
	})
}

// Counts add up, so it cannot matter how a stream is cut or what shares a tensor.
func TestCountingObserversIgnoreBatchesAndNeighbours(t *testing.T) {
	const rows, n = 3, 2000
	x := slices.Concat(sample(device.Gaussian, 1, n, 1), sample(device.PostReLU, 2, n, 50), sample(device.Outliers, 3, n, 0.01))
	eachDevice(t, func(b bench) {
		for _, method := range []quant.Method{quant.Percentile, quant.MSE, quant.Entropy} {
			config := quant.ObserverConfig{Method: method, Grid: quant.Unsigned(4), Percentile: 99}
			var want quant.Params
			for row := range slices.Chunk(x, n) {
				whole := b.params(b.observer(config, b.tensor(row)))
				b.sameParams(b.params(b.observer(config, b.tensor(row[700:]), b.tensor(row[:1]), b.tensor(row[1:700]))), whole)
				want.Scale, want.ZeroPoint = append(want.Scale, whole.Scale...), append(want.ZeroPoint, whole.ZeroPoint...)
			}
			if method != quant.Entropy {
				config.Granularity = quant.PerChannel(0)
				b.sameParams(b.params(b.observer(config, b.tensor(x, rows, n))), want)
				config.Granularity = quant.PerGroup(n)
				b.sameParams(b.params(b.observer(config, b.tensor(x))), want)
			}
		}
	})
}
