package cudabackend_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/quantscope/quantscope/internal/compute"
	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/devicetest"
	"github.com/quantscope/quantscope/quant"
)

// The kernels find a format's level and a histogram's bin by shorter ways than the
// CPU does. These tests try both sides of every boundary.

// around appends x and the two floats on each side of it.
func around(values []float32, x float32) []float32 {
	for offset := -2; offset <= 2; offset++ {
		values = append(values, math.Float32frombits(math.Float32bits(x)+uint32(offset)))
	}
	return values
}

func TestEveryBoundaryOfAFormat(t *testing.T) {
	gpu := compute.KernelsOf(devicetest.CUDA(t))
	var sweep []float32 // every sign and exponent, with seven bits of mantissa
	for top := range uint32(1 << 16) {
		sweep = append(sweep, math.Float32frombits(top<<16))
	}
	for _, kind := range formatKinds {
		s := &sample{scales: []float32{1}, zeroPoints: []float32{0.25}, tensorScale: []float32{1}}
		s.Quantizer = device.Quantizer{Kind: kind, Layout: device.Whole(len(sweep)), Max: int32(quant.Format(kind).Codes().Max)}
		levels := make([]float32, len(sweep))
		q := s.Quantizer
		q.Scale, q.ZeroPoint, q.TensorScale = device.HostBuffer(s.scales), device.HostBuffer(s.zeroPoints), device.HostBuffer(s.tensorScale)
		_ = cpu.FakeQuantize(device.Forward{Quantizer: q, X: device.HostBuffer(sweep), Y: device.HostBuffer(levels)})
		slices.Sort(levels)
		levels = slices.Compact(levels)

		s.x = slices.Clone(sweep)
		for i, level := range levels[1:] {
			s.x = around(s.x, (levels[i]+level)/2)
			s.x = around(s.x, level+(level-levels[i])/2) // at the top, where clipping begins
		}
		n := len(s.x)
		s.Layout = device.Whole(n)
		agree(t, gpu, fmt.Sprint("kind ", kind), true, nil, func(r *rig) {
			r.must(r.k.FakeQuantize(device.Forward{
				Quantizer: s.quantizer(r), X: input(r, s.x),
				Y: out[float32](r, "y", n), Mask: out[uint8](r, "mask", n), Codes: out[int32](r, "codes", n),
			}))
		})
	}
}

func TestEveryBoundaryOfAHistogram(t *testing.T) {
	gpu, random := compute.KernelsOf(devicetest.CUDA(t)), rand.New(rand.NewPCG(5, 6))
	stride := 1
	if testing.Short() {
		stride = 25
	}
	for exponent := -149; exponent < 128; exponent += stride {
		hi := float32(math.Ldexp(1+random.Float64(), exponent))
		bins, lo := 1+random.IntN(device.MaxBins), -hi*random.Float32()*float32(random.IntN(2))
		width := device.NewHistogram(make([]uint64, bins), lo, hi).Width
		var x []float32
		for edge := range bins + 1 {
			x = around(x, float32(float64(lo)+float64(edge)*float64(width)))
		}
		agree(t, gpu, fmt.Sprint(bins, " bins from ", lo, " to ", hi), true, nil, func(r *rig) {
			h := device.NewHistogram(staleCounts(bins), lo, hi)
			r.must(r.k.Histogram(h, input(r, x)))
			r.counts = h.Counts
		})
	}
}
