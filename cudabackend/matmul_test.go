package cudabackend_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/quantscope/quantscope/cudabackend"
	"github.com/quantscope/quantscope/internal/compute"
	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/devicetest"
)

// Package conformance meets only the tilings that the plan picks for its sizes on one card.
// Sums of small integers are exact in any order.
func TestEveryTilingMultiplies(t *testing.T) {
	gpu, random := compute.KernelsOf(devicetest.CUDA(t)), rand.New(rand.NewPCG(1, 2))
	integers := func(count int) []float32 {
		values := make([]float32, count)
		for i := range values {
			values[i] = float32(random.IntN(15) - 7)
		}
		return values
	}
	for _, s := range []struct{ rows, out, in, splits int }{{1, 1, 4, 1}, {128, 128, 64, 1}, {131, 261, 100, 1}, {259, 132, 76, 3}, {70, 35, 132, 50}} {
		x, w, bias, y := integers(s.rows*s.in), integers(s.out*s.in), integers(s.out), integers(s.rows*s.out)
		want := slices.Clone(y)
		for i := range want {
			want[i] += bias[i%s.out]
			for k := range s.in {
				want[i] += 2 * x[i/s.out*s.in+k] * w[i%s.out*s.in+k]
			}
		}
		wanted := run(t, cpu, true, func(r *rig) { inOut(r, "y", want) })
		for name, multiply := range cudabackend.Multipliers(gpu) {
			got := run(t, gpu, true, func(r *rig) {
				r.must(multiply(device.Linear{
					Y: device.NewMatrix(inOut(r, "y", y), s.rows, s.out), X: device.NewMatrix(input(r, x), s.rows, s.in),
					W: device.NewMatrix(input(r, w), s.out, s.in), Alpha: 2, Bias: input(r, bias), Add: true,
				}, s.splits))
			})
			compareOutput(t, name, got.outputs[0], wanted.outputs[0])
		}
	}
}
