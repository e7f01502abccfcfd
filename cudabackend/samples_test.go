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

func channels(outer, channels, inner int) device.Layout {
	return device.Layout{Outer: outer, Channels: channels, Inner: inner}
}

func groups(rows, length, group int) device.Layout {
	return device.Layout{Outer: 1, Channels: rows, Inner: length, Group: group}
}

// layouts reach every walk, on both sides of each limit in the plans.
var layouts = []device.Layout{
	device.Whole(1), device.Whole(3), device.Whole(37), device.Whole(1023), device.Whole(4096),
	device.Whole(16384), device.Whole(16385), device.Whole(65536), device.Whole(140001), channels(7, 1, 5),
	// Rows.
	channels(1, 9, 1), channels(1, 301, 2), channels(1, 77, 7), channels(1, 13, 192), channels(1, 5, 1001),
	channels(1, 3, 4096), channels(1, 3, 4097), channels(1, 2, 16381), channels(1, 2, 33001),
	// A middle axis.
	channels(3, 5, 49), channels(2, 3, 9001), channels(40, 7, 9), channels(50, 6, 8), channels(130, 2, 128),
	// The last axis.
	channels(2, 3, 1), channels(1031, 32, 1), channels(2999, 3, 1), channels(37, 1030, 1), channels(9, 1027, 1),
	groups(5, 256, 16), groups(9, 160, 32), groups(3, 1024, 128), groups(1, 1000, 64), groups(7, 70, 32),
	groups(6, 33, 16), groups(11, 10, 3), groups(4, 5, 1), groups(5, 20, 32), groups(2, 20000, 17001),
	groups(3, 768, 512), channels(3, 2, 256), channels(700, 10, 3),
	// Runs of whole batches.
	groups(5, 192, 64), groups(7, 96, 48), channels(3, 5, 80), channels(1, 3, 1536),
}

var (
	integerKinds = []device.Kind{device.Affine, device.FloatZeroPoint, device.Divided}
	formatKinds  = kindsOf(quant.Formats()[1:])
	allKinds     = slices.Concat(integerKinds, formatKinds)

	grids = []quant.Grid{
		{Min: -8, Max: 7}, {Min: 0, Max: 255}, {Min: -128, Max: 127}, {Min: 0, Max: 65535}, {Min: -1, Max: 1},
		{Min: 0, Max: 4095}, {Min: -4096, Max: 4095}, {Min: -3, Max: 0}, {Min: 0, Max: 15},
	}

	inf = float32(math.Inf(1))
	nan = float32(math.NaN())
)

// flavor is a kind of data, as a factor on Gaussian values and a change to them.
type flavor struct {
	name   string
	size   float32
	change func(s *sample, i int) float32
}

var flavors = []flavor{
	{"gaussian", 1, nil},
	{"huge", 1e20, nil},
	{"tiny", 1e-25, nil},
	{"subnormal", 1e-39, nil},
	{"relu", 1, func(s *sample, i int) float32 { return max(s.x[i], 0) }},
	{"near-ties", 1, nearTie},
	{"non-finite", 1, func(s *sample, i int) float32 {
		odd := []float32{nan, inf, -inf, 0, float32(math.Copysign(0, -1)), 3e38, -math.MaxFloat32, 1e-45}
		if set := s.Layout.SetOf(i); set%5 == 3 {
			return odd[set%4] // a whole set of them
		} else if s.random.IntN(8) == 0 {
			return odd[s.random.IntN(len(odd))]
		}
		return s.x[i]
	}},
	// Values on the grid beside tiny ones, whose errors are then the whole sum.
	{"mixed", 1, func(s *sample, i int) float32 {
		if s.random.IntN(3) == 0 {
			return s.x[i] * 1e-25
		}
		return float32(s.random.IntN(3)-1) * s.scales[s.Layout.SetOf(i)]
	}},
}

// nearTie is within two floats of a boundary between codes. The formats' are
// short binary fractions of the scale, or of the peak.
func nearTie(s *sample, i int) float32 {
	position := float32(s.random.IntN(41)-20) + 0.5
	if s.Kind > device.Divided {
		peaks := map[device.Kind]int{device.FP8E4M3: 448, device.FP8E5M2: 56, device.Q8: 127, device.Q4: 8}
		peak := max(peaks[s.Kind], 6)
		position = float32(min(max(s.random.IntN(10*peak)-5*peak, -4*peak), 4*peak)) / 4
	}
	tie := position * s.scales[s.Layout.SetOf(i)]
	if tie == 0 || s.random.IntN(2) == 0 {
		return tie
	}
	return math.Float32frombits(math.Float32bits(tie) + uint32(s.random.IntN(5)-2))
}

// sample is a tensor with a quantizer's parameters, on the host.
type sample struct {
	device.Quantizer
	name                                   string
	aligned                                bool
	random                                 *rand.Rand
	x, dy, scales, zeroPoints, tensorScale []float32
}

func newSample(l device.Layout, kind device.Kind, f flavor, seed int) *sample {
	s := &sample{random: rand.New(rand.NewPCG(uint64(seed), uint64(l.Len()))), tensorScale: []float32{1}}
	grid := grids[s.random.IntN(len(grids))]
	if !kind.IsInt() {
		grid = quant.Format(kind).Codes()
	}
	s.Quantizer = device.Quantizer{Kind: kind, Layout: l, Min: int32(grid.Min), Max: int32(grid.Max)}
	s.aligned = s.random.IntN(3) > 0
	s.name = fmt.Sprintf("kind %d, grid %v, %s, aligned %t", kind, grid, f.name, s.aligned)
	s.drawParameters(f.size)
	s.x, s.dy = s.gaussians(l.Len(), f.size), s.gaussians(l.Len(), f.size)
	for i := 0; f.change != nil && i < len(s.x); i++ {
		s.x[i] = f.change(s, i)
	}
	if kind > device.Divided && !kind.IsKQuant() {
		// A quantizer fitted to other data clips.
		fitted := s.x
		if s.random.IntN(4) == 0 {
			fitted = s.dy
		}
		s.Scale, s.TensorScale = device.HostBuffer(s.scales), device.HostBuffer(s.tensorScale)
		_ = cpu.BlockScales(s.Quantizer, device.HostBuffer(fitted))
	}
	return s
}

func (s *sample) gaussians(count int, size float32) []float32 {
	values := make([]float32, count)
	for i := range values {
		values[i] = float32(s.random.NormFloat64()) * size
	}
	return values
}

func (s *sample) drawParameters(size float32) {
	span := s.Max - s.Min
	for range s.Layout.Sets() {
		scale := max((1+6*s.random.Float32())*size/float32(span), 0x1p-126)
		if s.random.IntN(4) == 0 {
			scale = math.Float32frombits(math.Float32bits(scale) &^ 0x7fffff) // exact ties
		}
		zeroPoint := float32(s.Min + s.random.Int32N(span+1))
		if s.Kind == device.FloatZeroPoint {
			zeroPoint += float32(s.random.IntN(9)-4) * 0.375
		}
		if s.Kind.IsKQuant() { // a minimum, and a scale of either sign or 0
			zeroPoint *= scale
			scale *= []float32{1, 1, 1, -1, -1, 0}[s.random.IntN(6)]
		}
		s.scales, s.zeroPoints = append(s.scales, scale), append(s.zeroPoints, zeroPoint)
	}
}

// quantizer uploads the parameters that the kind uses.
func (s *sample) quantizer(r *rig) device.Quantizer {
	q := device.Quantizer{Kind: s.Kind, Layout: s.Layout, Min: s.Min, Max: s.Max, Scale: input(r, s.scales)}
	if s.Kind <= device.Divided || s.Kind.IsKQuant() {
		q.ZeroPoint = input(r, s.zeroPoints)
	} else if s.Kind == device.NVFP4 {
		q.TensorScale = input(r, s.tensorScale)
	}
	return q
}

// perValue is the same quantizer on the CPU with a set for each value, which
// makes a kernel show the terms of its sums.
func (s *sample) perValue() device.Quantizer {
	scales, zeroPoints := make([]float32, len(s.x)), make([]float32, len(s.x))
	for i := range s.x {
		scales[i], zeroPoints[i] = s.scales[s.Layout.SetOf(i)], s.zeroPoints[s.Layout.SetOf(i)]
	}
	q := s.Quantizer
	q.Layout = channels(1, len(s.x), 1)
	q.Scale, q.ZeroPoint = device.HostBuffer(scales), device.HostBuffer(zeroPoints)
	return q
}

func (s *sample) rules() []device.Rule {
	switch {
	case s.Kind == device.Divided:
		return []device.Rule{device.LSQ}
	case s.Kind > device.Divided:
		return []device.Rule{device.StraightThrough}
	}
	return []device.Rule{device.StraightThrough, device.Learnable, device.Learnable2020}
}

// checker compares one call on a sample between the devices.
type checker func(name string, magnitudes []float64, f func(*rig))

// eachSample calls f for every layout, kind and flavor. With -short, which is for
// compute-sanitizer, each layout takes two of the kinds and one flavor.
func eachSample(t *testing.T, kinds []device.Kind, f func(s *sample, check checker)) {
	gpu := compute.KernelsOf(devicetest.CUDA(t))
	for n, l := range layouts {
		t.Run(fmt.Sprint(l), func(t *testing.T) {
			t.Parallel()
			for k, kind := range kinds {
				for i, flavor := range flavors {
					if testing.Short() && (i != (n+k)%len(flavors) || k > 0 && k != n%len(kinds)) || t.Failed() {
						continue
					}
					s := newSample(l, kind, flavor, n<<16|k<<8|i)
					f(s, func(name string, magnitudes []float64, call func(*rig)) {
						t.Helper()
						agree(t, gpu, s.name+", "+name, s.aligned, magnitudes, call)
					})
				}
			}
		})
	}
}

func kindsOf(formats []quant.Format) (kinds []device.Kind) {
	for _, f := range formats {
		kinds = append(kinds, device.Kind(f))
	}
	return kinds
}
