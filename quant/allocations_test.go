//go:build !race

// The race detector makes sync.Pool forget things on purpose.

package quant_test

import (
	"runtime"
	"runtime/debug"
	"testing"

	"github.com/quantscope/quantscope/internal/compute"
	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/quant"
)

// steadyOperators returns a call of each operator, on tensors that several threads share.
func steadyOperators(g quant.Granularity) map[string]func() error {
	dev, shape := quant.CPU(), []int{1 << 12, 32}
	x, y, dy, mask := must(dev.NewTensor(shape...)), must(dev.NewTensor(shape...)), must(dev.NewTensor(shape...)), must(dev.NewMask(shape...))
	generate := func() error { return compute.KernelsOf(dev).Generate(compute.BufferOf(x), device.Recipe{Gain: 1}) }
	check(generate())
	config := quant.ObserverConfig{Grid: quant.Unsigned(8), Granularity: g}
	observer, module := must(dev.NewObserver(config)), must(dev.NewFakeQuantize(config))
	config.Method = quant.Fused
	fused := must(dev.NewFakeQuantize(config))
	check(observer.Observe(x))
	params := must(observer.Params())
	q, lsq := must(dev.NewQuantizer(params)), must(dev.NewQuantizer(must(quant.InitialStep(x, params))))
	format := must(dev.Fit(x, quant.NF4, g))
	stored := must(quant.Quantize(x, quant.Encoding{Scale: []float32{0.1}}))
	gradients, steps := &quant.Gradients{Input: y}, &quant.Gradients{StepTerms: y}
	summary := device.Summary{
		Quantizer: must(compute.Bind(q, x)), X: compute.BufferOf(x), Rule: device.Learnable, Codes: make([]uint64, 256),
		Output: device.NewHistogram(make([]uint64, 500), -4, 4), Sets: make([]device.Totals, len(params.Scale)),
	}
	return map[string]func() error{
		"generate":           generate,
		"copy":               func() error { return y.CopyFrom(x) },
		"observe":            func() error { return observer.Observe(x) },
		"module":             func() error { return module.Forward(y, mask, x) },
		"fused":              func() error { return fused.Forward(y, mask, x) },
		"fake-quantize":      func() error { return q.FakeQuantize(y, mask, x) },
		"format":             func() error { return format.FakeQuantize(y, nil, x) },
		"set parameters":     func() error { return q.SetParams(params) },
		"mask backward":      func() error { return mask.Backward(y, dy) },
		"learnable backward": func() error { return q.Backward(gradients, x, dy, quant.Learnable, 1) },
		"lsq backward":       func() error { return lsq.Backward(steps, x, dy, quant.LSQ, quant.AutoFactor) },
		"quantize":           func() error { return stored.CopyFrom(x) },
		"dequantize":         func() error { return stored.Dequantize(y) },
		"measure":            func() error { _, err := q.Measure(x); return err },
		"summary":            func() error { _, err := compute.KernelsOf(dev).Summarize(summary); return err },
		"histogram":          func() error { return compute.KernelsOf(dev).Histogram(summary.Output, compute.BufferOf(x)) },
	}
}

func TestTheSteadyStateAllocatesNothing(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1)) // a collection empties the pools
	runtime.GC()
	for _, g := range []quant.Granularity{quant.PerTensor(), quant.PerChannel(0), quant.PerChannel(1), quant.PerGroup(20)} {
		for name, call := range steadyOperators(g) {
			// The count includes the runtime's own strays, which a real allocation outlasts.
			count := func() float64 { return testing.AllocsPerRun(2, func() { check(call()) }) }
			if n := count(); n > 0 && count() > 0 && count() > 0 {
				t.Errorf("%s %v allocates %v times a call", name, g, n)
			}
		}
	}
}

// AllocsPerRun allows one thread only, so this test counts for itself.
func TestSharingWorkAllocatesNothing(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	const calls = 100
	call := steadyOperators(quant.PerTensor())["fused"]
	var before, after runtime.MemStats
	for range 2 { // the first round fills the pools
		runtime.ReadMemStats(&before)
		for range calls {
			check(call())
		}
		runtime.ReadMemStats(&after)
	}
	if n := after.Mallocs - before.Mallocs; n >= calls {
		t.Errorf("%d calls allocate %d times", calls, n)
	}
}
