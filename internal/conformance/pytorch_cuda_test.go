package conformance

import (
	"math"
	"testing"

	"github.com/quantscope/quantscope/internal/compute"
	"github.com/quantscope/quantscope/quant"
)

// These fixtures come from PyTorch on a GPU, and hold for every device of ours.

// PyTorch fuses (q - z)*s - x, so its y - x lacks the rounding of y.
func TestGradientsMatchPyTorchCUDA(t *testing.T) {
	eachRecording(t, "cuda_gradients", func(b bench, r recording) {
		layout, scale, y := must(compute.Granularity(r.granularity()).Layout(r.Shape)), r.get("scale"), r.get("y")
		slack := map[int]float64{}
		for i, dx := range r.get("dx") {
			set := layout.SetOf(i)
			slack[set] += 0x1p-24 * math.Abs(float64(dx*y[i]/scale[set])) * r.Factor
		}
		b.matchesGradients(r, slack)
	})
}

// PyTorch fuses the average's multiply-add, so the two ranges drift apart.
func TestFusedStreamsFollowPyTorchCUDA(t *testing.T) {
	eachRecording(t, "cuda_fused", func(b bench, r recording) {
		m := b.module(r.config())
		for step := range r.Switches {
			b.with(step, func(b bench) {
				b.play(m, r, step)
				s, lo, hi := b.state(m), r.step("min", step), r.step("max", step)
				b.near("scale", s.Scale, r.step("scale", step), 2e-6)
				b.near("zero point", s.ZeroPoint, r.step("zero_point", step), 0)
				for set := range lo {
					slack := 2e-6 * math.Abs(float64(max(-lo[set], hi[set])))
					b.within("min", float64(s.Observer.Min[set]), float64(lo[set]), slack)
					b.within("max", float64(s.Observer.Max[set]), float64(hi[set]), slack)
				}
			})
		}
	})
}

// From the range that PyTorch has, everything else is the same bit for bit.
func TestFusedStepsMatchPyTorchCUDA(t *testing.T) {
	eachRecording(t, "cuda_fused", func(b bench, r recording) {
		m := b.module(r.config())
		for step, switches := range r.Switches {
			b.with(step, func(b bench) {
				s := b.state(m)
				s.Observer = quant.ObserverState{Min: r.step("min", step), Max: r.step("max", step)}
				s.Observe, s.FakeQuant = false, switches[1] == 1
				b.ok(m.SetState(s))
				y, mask := b.forward(m.Forward, b.tensor(r.step("x", step), r.Shape...))
				b.matchesStep(m, r, step, y, mask)
			})
		}
	})
}
