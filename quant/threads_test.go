package quant_test

import (
	"reflect"
	"runtime"
	"testing"

	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/compute/synth"
	"github.com/quantscope/quantscope/quant"
)

// reductions returns the result of every operator that combines values.
func reductions(x, dy *quant.Tensor, g quant.Granularity) (results []any) {
	dev := quant.CPU()
	for _, method := range []quant.Method{quant.Fused, quant.Histogram, quant.Percentile} {
		config := quant.ObserverConfig{Method: method, Grid: quant.Signed(4), Granularity: g}
		if config.Validate() != nil {
			continue
		}
		o := must(dev.NewObserver(config))
		check(o.Observe(x))
		params := must(o.Params())
		q := must(dev.NewQuantizer(params))
		var gradients quant.Gradients
		check(q.Backward(&gradients, x, dy, quant.Learnable, 1))
		results = append(results, params, gradients, must(q.Measure(x)))
	}
	step := must(quant.InitialStep(x, quant.Params{Grid: quant.Signed(4), Granularity: g}))
	return append(results, step, must(must(dev.Fit(x, quant.FP8E4M3, g)).Params()))
}

func TestResultsDoNotDependOnTheNumberOfThreads(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	random := func(key uint64) *quant.Tensor {
		values := make([]float32, 5*301*89)
		synth.Fill(values, device.Recipe{Source: device.HeavyTailed, Key: key, Gain: 1}, 0)
		return must(quant.CPU().TensorOf(values, 5, 301, 89))
	}
	x, dy := random(1), random(2)
	for _, g := range []quant.Granularity{quant.PerTensor(), quant.PerChannel(0), quant.PerChannel(-1), quant.PerGroup(1000)} {
		runtime.GOMAXPROCS(1)
		want := reductions(x, dy, g)
		for _, threads := range []int{3, 16} {
			runtime.GOMAXPROCS(threads)
			if !reflect.DeepEqual(reductions(x, dy, g), want) {
				t.Errorf("%v, %d threads and one give different results", g, threads)
			}
		}
	}
}
