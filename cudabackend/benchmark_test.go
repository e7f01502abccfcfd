package cudabackend_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/quantscope/quantscope/internal/compute"
	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/compute/kquant"
	"github.com/quantscope/quantscope/internal/devicetest"
	"github.com/quantscope/quantscope/quant"
)

// workbench holds the tensors of the benchmarks.
type workbench struct {
	*rig
	b                    *testing.B
	x, relu, dy, y, mask device.Buffer
}

// time reports the median of a call and its wait, and the bandwidth on the bytes
// that the operator must move.
func (w *workbench) time(name string, bytes int, call func() error) {
	w.b.Run(name, func(b *testing.B) {
		once := func() time.Duration {
			start := time.Now()
			if err := errors.Join(call(), w.k.Wait()); err != nil {
				b.Fatal(err)
			}
			return time.Since(start)
		}
		once() // loads the kernels
		times := make([]time.Duration, 0, 1<<16)
		b.ReportAllocs()
		for b.Loop() {
			times = append(times, once())
		}
		slices.Sort(times)
		median := float64(times[len(times)/2].Nanoseconds())
		b.ReportMetric(median, "ns/op")
		b.ReportMetric(float64(bytes)/median, "GB/s")
	})
}

// fit returns an 8-bit quantizer for x, or the format's own.
func (w *workbench) fit(kind device.Kind, l device.Layout) device.Fused {
	n, sets := l.Len(), l.Sets()
	f := device.Fused{Tracking: newTracking(w.rig, sets, 0.01), Switches: input(w.rig, []int32{1, 1})}
	f.Forward = device.Forward{X: w.x.Slice(0, 4*n), Y: w.y.Slice(0, 4*n), Mask: w.mask.Slice(0, n)}
	f.Quantizer = device.Quantizer{Layout: l, Max: 255, Scale: w.alloc(4 * sets), ZeroPoint: w.alloc(4 * sets), TensorScale: w.alloc(4)}
	w.must(w.k.Fused(f))
	if f.Kind = kind; kind > device.Divided {
		w.must(kquant.Fit(w.k, f.Quantizer, f.X, nil))
		f.Min, f.Max = int32(quant.Format(kind).Codes().Min), int32(quant.Format(kind).Codes().Max)
	}
	return f
}

func (w *workbench) timeSummary(name string, q device.Quantizer, x device.Buffer, rule device.Rule, sets []device.Totals) {
	s := device.Summary{
		Quantizer: q, X: x, Rule: rule, Sets: sets,
		Codes: make([]uint64, q.Max-q.Min+1), Output: device.NewHistogram(make([]uint64, 256), -4, 4),
	}
	w.time(name, x.Size, func() error { _, err := w.k.Summarize(s); return err })
}

func (w *workbench) timeBackward(name string, q device.Quantizer, rule device.Rule) {
	b := device.Backward{Quantizer: q, Rule: rule, X: w.x, DY: w.dy, DX: w.y}
	if q.Layout.Sets() <= 1<<16 { // beyond that the download is all there is to see
		b.Sums = make([]device.GradientSums, q.Layout.Sets())
	}
	w.time(name, 3*w.x.Size, func() error { return w.k.Backward(b) })
}

func BenchmarkOperators(b *testing.B) {
	const n = 1 << 28
	w := &workbench{rig: &rig{t: b, k: compute.KernelsOf(devicetest.CUDA(b)), aligned: true}, b: b}
	defer w.free()
	w.x, w.relu, w.dy, w.y, w.mask = w.alloc(4*n), w.alloc(4*n), w.alloc(4*n), w.alloc(4*n), w.alloc(n)
	w.must(w.k.Generate(w.x, device.Recipe{Key: 1, Gain: 1}))
	w.must(w.k.Generate(w.relu, device.Recipe{Source: device.PostReLU, Key: 2, Gain: 1}))
	w.time("copy", 8*n, func() error { return w.k.Copy(w.y, w.x) })
	w.must(w.k.Generate(w.dy, device.Recipe{Key: 3, Gain: 1}))
	w.time("generate", 4*n, func() error { return w.k.Generate(w.y, device.Recipe{Key: 4, Gain: 1}) })

	for _, c := range []struct {
		name   string
		layout device.Layout
	}{
		{"tensor", device.Whole(n)}, {"rows-4096", channels(1, n/4096, 4096)}, {"Nx32", channels(n/32, 32, 1)},
		{"nchw", channels(256, 256, 4096)}, {"group-128", groups(n/4096, 4096, 128)}, {"group-32", groups(n/4096, 4096, 32)},
		{"group-16", groups(n/4096, 4096, 16)},
	} {
		f := w.fit(device.Affine, c.layout)
		w.time("minmax/"+c.name, 4*n, func() error { return w.k.Extremes(f.BatchLo, f.BatchHi, f.X, f.Layout) })
		w.time("fake-quant/"+c.name, 9*n, func() error { return w.k.FakeQuantize(f.Forward) })
		w.time("fused/"+c.name, 9*n, func() error { return w.k.Fused(f) })
		w.time("quantize/"+c.name, 5*n, func() error { return w.k.Quantize(w.mask, device.Uint8, f.X, f.Quantizer) })
		w.time("dequantize/"+c.name, 5*n, func() error { return w.k.Dequantize(w.y, w.mask, device.Uint8, f.Quantizer) })
		w.timeBackward("learnable-backward/"+c.name, f.Quantizer, device.Learnable)
		w.timeSummary("summary/"+c.name, f.Quantizer, w.x, device.Learnable, nil)
	}
	w.timeFormats()
	w.timeStatistics()
	small := w.fit(device.Affine, device.Whole(1<<15))
	w.time("fused/2^15", 9<<15, func() error { return w.k.Fused(small) })
	lsq := w.fit(device.Divided, device.Whole(n))
	w.time("lsq-forward/tensor", 9*n, func() error { return w.k.FakeQuantize(lsq.Forward) })
	w.timeBackward("lsq-backward/tensor", lsq.Quantizer, device.LSQ)
}

func (w *workbench) timeFormats() {
	n := w.x.Size / 4
	for _, kind := range formatKinds {
		l := device.Whole(n)
		if block, ok := quant.Format(kind).Granularity(quant.PerTensor()).Group(); ok {
			l = groups(n/4096, 4096, block)
		}
		f, name := w.fit(kind, l), quant.Format(kind).String()
		w.time("block-scales/"+name, 4*n, func() error { return kquant.Fit(w.k, f.Quantizer, f.X, nil) })
		w.time("fake-quant/"+name, 9*n, func() error { return w.k.FakeQuantize(f.Forward) })
		w.timeSummary("summary/"+name, f.Quantizer, w.x, device.NoGradient, nil)
	}
}

func (w *workbench) timeStatistics() {
	n := w.x.Size / 4
	q := w.fit(device.Affine, device.Whole(n)).Quantizer
	wide := q
	wide.Max, wide.Scale, wide.ZeroPoint = 65535, input(w.rig, []float32{12.0 / 65535}), input(w.rig, []float32{32768})
	h, logs := device.NewHistogram(make([]uint64, 2048), -6, 6), make([][]device.LogCount, 1)
	for i, x := range []device.Buffer{w.x, w.relu} {
		name := []string{"gaussian", "relu"}[i]
		w.timeSummary("summary-no-gradient/"+name, q, x, device.NoGradient, nil)
		w.timeSummary("summary-16-bits/"+name, wide, x, device.Learnable, nil)
		w.time("histogram/"+name, 4*n, func() error { return w.k.Histogram(h, x) })
		w.time("log-histogram/"+name, 4*n, func() error { return w.k.LogHistograms(logs, w.y.Slice(0, 4), w.y.Slice(4, 4), x, q.Layout) })
	}
	w.timeSummary("summary/relu", q, w.relu, device.Learnable, nil)
	for _, l := range []device.Layout{channels(1, 4096, n/4096), channels(n/32, 32, 1)} {
		w.timeSummary(fmt.Sprint("summary-of-sets/", l.Sets()), w.fit(device.Affine, l).Quantizer, w.x, device.NoGradient, make([]device.Totals, l.Sets()))
	}
}
