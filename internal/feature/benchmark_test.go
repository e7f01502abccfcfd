package feature_test

import (
	"fmt"
	"runtime"
	"testing"

	"github.com/quantscope/quantscope/internal/compute"
	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/devicetest"
	"github.com/quantscope/quantscope/internal/feature/channels"
	"github.com/quantscope/quantscope/internal/feature/gradients"
	"github.com/quantscope/quantscope/internal/feature/inspect"
	"github.com/quantscope/quantscope/internal/feature/observe"
	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/quant"
)

// meter counts the bytes that a device has allocated and not freed.
type meter struct {
	device.Kernels
	held int
}

func (m *meter) Alloc(size int) (device.Buffer, error) {
	b, err := m.Kernels.Alloc(size)
	m.held += b.Size
	return b, err
}

func (m *meter) Free(b device.Buffer) {
	m.held -= b.Size
	m.Kernels.Free(b)
}

// eachBackend opens labs whose device memory is metered.
func eachBackend(b *testing.B, run func(b *testing.B, open func(b *testing.B, settings string) (bench, *meter))) {
	for _, backend := range []string{"cpu", "cuda"} {
		b.Run(backend, func(b *testing.B) {
			d := quant.CPU()
			if backend == "cuda" {
				d = devicetest.CUDA(b)
			}
			run(b, func(b *testing.B, settings string) (bench, *meter) {
				m := &meter{Kernels: compute.KernelsOf(d)}
				metered := (*quant.Device)(compute.NewDevice(m))
				return openWith(b, lab.Options{OpenGPU: func() (*quant.Device, error) { return metered, nil }}, "bits=4 "+settings), m
			})
		})
	}
}

// BenchmarkKnob is a turn of the scale, and the snapshot that follows.
func BenchmarkKnob(b *testing.B) {
	eachBackend(b, func(b *testing.B, open func(*testing.B, string) (bench, *meter)) {
		for _, view := range []string{tensor.QuantizeView, observe.View, gradients.View, inspect.View, channels.View} {
			b.Run(view, func(b *testing.B) {
				l, _ := open(b, "size=2^20 view="+view)
				l.do()
				for i := 0; b.Loop(); i++ {
					l.do("turn scale " + "+-"[i%2:][:1])
				}
			})
		}
	})
}

// BenchmarkFrame is one streamed batch and its snapshot, at sizes ten times apart.
func BenchmarkFrame(b *testing.B) {
	eachBackend(b, func(b *testing.B, open func(*testing.B, string) (bench, *meter)) {
		for _, size := range []int{1_000_000, 10_000_000, 100_000_000} {
			b.Run(fmt.Sprint(size), func(b *testing.B) {
				l, m := open(b, fmt.Sprint("size=", size))
				l.do()
				for b.Loop() {
					l.do("stream")
				}
				b.ReportMetric(float64(m.held)/1e6, "device-MB")
			})
		}
	})
}

// BenchmarkLongStream reports how memory grows from batch 1,000 to batch 101,000.
func BenchmarkLongStream(b *testing.B) {
	heap := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc)
	}
	eachBackend(b, func(b *testing.B, open func(*testing.B, string) (bench, *meter)) {
		l, m := open(b, "view=observe")
		play := func(frames int) {
			for range frames {
				if _, err := l.Apply(b.Context(), lab.Action{Verb: tensor.Stream, Arg: "10", Continues: true}); err != nil {
					b.Fatal(err)
				}
				l.do()
			}
		}
		play(100)
		host, held := heap(), m.held
		for b.Loop() {
			play(10_000)
		}
		b.ReportMetric((heap()-host)/1e3, "host-kB-grown")
		b.ReportMetric(float64(m.held-held), "device-B-grown")
	})
}
