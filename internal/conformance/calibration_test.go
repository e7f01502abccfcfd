package conformance

import (
	"math"
	"slices"
	"testing"

	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/quant"
)

var sources = []device.Source{
	device.Gaussian, device.Laplace, device.Uniform, device.PostReLU,
	device.HeavyTailed, device.Outliers, device.Bimodal, device.UnevenChannels,
}

// leastSquaredError tries scales 1 % apart with every zero point on sorted
// data, whose prefix sums give each level's error exactly.
func leastSquaredError(values []float32, grid quant.Grid, symmetric bool) float64 {
	x := slices.Sorted(slices.Values(converted[float64](values)))
	sums, squares := make([]float64, len(x)+1), make([]float64, len(x)+1)
	for i, v := range x {
		sums[i+1], squares[i+1] = sums[i]+v, squares[i]+v*v
	}
	cost := func(from, to int, level float64) float64 {
		return squares[to] - squares[from] - 2*level*(sums[to]-sums[from]) + level*level*float64(to-from)
	}
	gaps, least := grid.Levels()-1, math.Inf(1)
	widest := 4 * max(-x[0], x[len(x)-1]) / float64(gaps)
	cuts := make([]int, 2*gaps+1) // where the level k - gaps starts
	for scale := widest; scale > widest/100; scale *= 0.99 {
		for k := range cuts {
			cuts[k], _ = slices.BinarySearch(x, (float64(k-gaps)-0.5)*scale)
		}
		for z := grid.Min; z <= grid.Max; z++ {
			if symmetric && z != grid.Center() {
				continue
			}
			first, last := grid.Min-z+gaps, grid.Max-z+gaps
			total := cost(0, cuts[first+1], float64(first-gaps)*scale) + cost(cuts[last], len(x), float64(last-gaps)*scale)
			for k := first + 1; k < last; k++ {
				total += cost(cuts[k], cuts[k+1], float64(k-gaps)*scale)
			}
			least = min(least, total)
		}
	}
	return least / float64(len(x))
}

func TestMSEMatchesBruteForce(t *testing.T) {
	eachDevice(t, func(b bench) {
		for _, source := range sources {
			values := sample(source, 5, 20000, 3)
			x := b.tensor(values)
			for _, grid := range []quant.Grid{{Min: -1, Max: 1}, quant.Signed(2), quant.Unsigned(3), quant.Signed(4), quant.Signed(6)} {
				for _, symmetric := range []bool{false, true} {
					b.with([]any{source, grid, symmetric}, func(b bench) {
						config := quant.ObserverConfig{Method: quant.MSE, Grid: grid, Symmetric: symmetric}
						least := leastSquaredError(values, grid, symmetric)
						b.within("the error over the least", b.measure(b.params(b.observer(config, x)), x).MSE/least, 1, 0.01)
						if !symmetric { // a float zero point has every such grid to choose from
							config.FloatZeroPoint = true
							if got := b.measure(b.params(b.observer(config, x)), x).MSE; got > 1.02*least {
								b.errorf("a float zero point gives the error %v, and a whole one %v", got, least)
							}
						}
					})
				}
			}
		}
	})
}

func TestOneHugeOutlierCostsNoResolution(t *testing.T) {
	clean := sample(device.Gaussian, 6, 100000, 1)
	eachDevice(t, func(b bench) {
		x := b.tensor(clean)
		for _, method := range []quant.Method{quant.Percentile, quant.Entropy} {
			for _, symmetric := range []bool{false, true} {
				config := quant.ObserverConfig{Method: method, Grid: quant.Signed(8), Symmetric: symmetric}
				want := b.measure(b.params(b.observer(config, x)), x).SQNR
				for _, outlier := range []float32{1e3, -1e8, 1e30} {
					b.with([]any{config, outlier}, func(b bench) {
						got := b.measure(b.params(b.observer(config, b.tensor([]float32{outlier}), x)), x).SQNR
						b.within("SQNR on the clean data", got, want, 1)
					})
				}
			}
		}
		// The least squared error clips an outlier only if that is cheaper than a coarse grid.
		values := append(slices.Clone(clean), 100)
		config := quant.ObserverConfig{Method: quant.MSE, Grid: quant.Signed(4), Symmetric: true}
		got := b.measure(b.params(b.observer(config, b.tensor(values))), b.tensor(values)).MSE
		b.within("the error over the least", got/leastSquaredError(values, config.Grid, true), 1, 0.01)
	})
}

func TestEntropyKeepsTheBulkOfTheData(t *testing.T) {
	cases := []struct {
		source      device.Source
		least, most float32 // for the top of the range
	}{
		{device.Uniform, 0.95, 1}, // even data loses nothing to rounding, so nothing is clipped
		{device.Gaussian, 2, 5},
		{device.PostReLU, 2, 5}, // half of it is exact zeros, which must not pull the range in
		{device.Outliers, 2, 8}, // the outliers start at 15
		{device.Bimodal, 2.5, 5},
		{device.Laplace, 3, 10},
	}
	eachDevice(t, func(b bench) {
		for _, c := range cases {
			x := b.tensor(sample(c.source, 7, 200000, 1))
			for _, grid := range []quant.Grid{quant.Signed(4), quant.Signed(8)} {
				for _, symmetric := range []bool{false, true} {
					o := b.observer(quant.ObserverConfig{Method: quant.Entropy, Grid: grid, Symmetric: symmetric}, x)
					lo, hi := b.rangeOf(o)
					m := b.measure(b.params(o), x)
					if hi[0] < c.least || hi[0] > c.most || lo[0] < -c.most || m.Clipped > 0.03 {
						b.errorf("source %d on %v, symmetric %v: the range is %v … %v, with %+v", c.source, grid, symmetric, lo, hi, m)
					}
				}
			}
		}
	})
}

// Small or discrete data has a spiky histogram, which must not lure the
// searches into clipping most of it.
func TestSearchesCopeWithSparseData(t *testing.T) {
	steps := make([]float32, 6000)
	for i := range steps {
		steps[i] = float32(i%6) - 1
	}
	relu6 := sample(device.PostReLU, 8, 50000, 4)
	for i, v := range relu6 {
		relu6[i] = min(v, 6)
	}
	offset := sample(device.Gaussian, 8, 50000, 1)
	for i := range offset {
		offset[i] += 100
	}
	data := map[string][]float32{
		"few": sample(device.Gaussian, 8, 50, 1), "some": sample(device.Gaussian, 8, 1000, 1),
		"steps": steps, "relu6": relu6, "offset": offset, "constant": repeated(3, 100),
	}
	eachDevice(t, func(b bench) {
		for name, values := range data {
			x := b.tensor(values)
			for _, config := range everyScheme(everyObserver(quant.Unsigned(8))) {
				if config.Granularity == quant.PerTensor() {
					if m := b.measure(b.params(b.observer(config, x)), x); m.SQNR < 20 {
						b.errorf("%s, %+v: %+v", name, config, m)
					}
				}
			}
		}
	})
}
