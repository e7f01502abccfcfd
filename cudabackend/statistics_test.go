package cudabackend_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/quantscope/quantscope/internal/compute"
	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/devicetest"
)

// staleCounts must be overwritten.
func staleCounts(n int) []uint64 { return slices.Repeat([]uint64{99}, n) }

func sumsOf(t device.Totals) []float64 {
	return []float64{t.Signal, t.Rounding, t.Clipping, t.GradInput, t.GradScale, t.GradZeroPoint}
}

func (r *rig) keep(totals ...device.Totals) {
	for _, t := range totals {
		r.sums = append(r.sums, sumsOf(t)...)
		r.counts = append(r.counts, t.Finite, t.Clipped, t.Zeros, t.Flushed)
	}
}

// summaryMagnitudes returns those of the whole tensor, and then of each set.
func summaryMagnitudes(s *sample, rule device.Rule) []float64 {
	terms := make([]device.Totals, len(s.x))
	_, _ = cpu.Summarize(device.Summary{Quantizer: s.perValue(), Rule: rule, X: device.HostBuffer(s.x), Sets: terms})
	magnitudes := make([]float64, 6*(1+s.Layout.Sets()))
	for i := range terms {
		for j, term := range sumsOf(terms[i]) {
			magnitudes[j] += math.Abs(term)
			magnitudes[6*(1+s.Layout.SetOf(i))+j] += math.Abs(term)
		}
	}
	return magnitudes
}

// window covers most of the data, in a random number of bins.
func (s *sample) window() (bins int, lo, hi float32) {
	reach := max(slices.Max(s.dy), -slices.Min(s.dy)) / 2
	return []int{1, 200, 2048, device.MaxBins}[s.random.IntN(4)], -reach * float32(s.random.IntN(2)), reach
}

func TestSummarize(t *testing.T) {
	eachSample(t, allKinds, func(s *sample, check checker) {
		for _, rule := range append(s.rules(), device.NoGradient) {
			bins, lo, hi := s.window()
			wantCodes, wantOutput, wantSets := s.random.IntN(4) > 0, s.random.IntN(4) > 0, s.random.IntN(2) > 0
			check(fmt.Sprint("rule ", rule, " bins ", bins), summaryMagnitudes(s, rule), func(r *rig) {
				summary := device.Summary{Quantizer: s.quantizer(r), X: input(r, s.x), Rule: rule}
				if wantCodes {
					summary.Codes = staleCounts(int(s.Max - s.Min + 1))
				}
				if wantOutput {
					summary.Output = device.NewHistogram(staleCounts(bins), lo, hi)
				}
				if wantSets {
					summary.Sets = slices.Repeat([]device.Totals{{Signal: 9, Finite: 9}}, s.Layout.Sets())
				}
				totals, err := r.k.Summarize(summary)
				r.must(err)
				r.keep(totals)
				r.keep(summary.Sets...)
				r.counts = slices.Concat(r.counts, summary.Codes, summary.Output.Counts)
			})
		}
	})
}

// Many sets' totals come back in pieces. The groups take more pieces than are under way at once.
func TestSummarizeManySets(t *testing.T) {
	gpu := compute.KernelsOf(devicetest.CUDA(t))
	many := []device.Layout{channels(1, 8193, 5), channels(2, 9001, 1), groups(700, 404, 4), channels(1, 8200, 132), channels(1, 8193, 1024)}
	if testing.Short() {
		many = many[:2]
	}
	for i, l := range many {
		s := newSample(l, device.Affine, flavors[0], i)
		agree(t, gpu, s.name, true, summaryMagnitudes(s, device.Learnable), func(r *rig) {
			summary := device.Summary{
				Quantizer: s.quantizer(r), X: input(r, s.x), Rule: device.Learnable,
				Codes: staleCounts(int(s.Max - s.Min + 1)), Sets: make([]device.Totals, l.Sets()),
			}
			totals, err := r.k.Summarize(summary)
			r.must(err)
			r.keep(totals)
			r.keep(summary.Sets...)
			r.counts = append(r.counts, summary.Codes...)
		})
	}
}

func TestHistogram(t *testing.T) {
	eachSample(t, integerKinds[:1], func(s *sample, check checker) {
		bins, lo, hi := s.window()
		check(fmt.Sprint("bins ", bins), nil, func(r *rig) {
			for _, ends := range [][2]float32{{lo, hi}, {0, 0}, {-math.MaxFloat32, math.MaxFloat32}} {
				h := device.NewHistogram(staleCounts(bins), ends[0], ends[1])
				r.must(r.k.Histogram(h, input(r, s.x)))
				r.counts = append(r.counts, h.Counts...)
			}
		})
	})
}

func TestMagnitudes(t *testing.T) {
	eachSample(t, integerKinds[:1], func(s *sample, check checker) {
		check("", nil, func(r *rig) {
			totals := slices.Repeat([]device.Magnitude{{Sum: 9, Count: 9}}, s.Layout.Sets())
			r.must(r.k.Magnitudes(totals, input(r, s.x), s.Layout))
			for _, total := range totals {
				r.sums, r.counts = append(r.sums, total.Sum), append(r.counts, total.Count)
			}
		})
	})
}

func logHistograms(r *rig, x []float32, l device.Layout) {
	sets := make([][]device.LogCount, l.Sets())
	sets[0] = []device.LogCount{{Bin: 9, Count: 9}}
	r.must(r.k.LogHistograms(sets, out[float32](r, "lo", len(sets)), out[float32](r, "hi", len(sets)), input(r, x), l))
	for _, set := range sets {
		r.counts = append(r.counts, uint64(len(set)))
		for _, bin := range set {
			r.counts = append(r.counts, uint64(bin.Bin), bin.Count)
		}
	}
}

func TestLogHistograms(t *testing.T) {
	eachSample(t, integerKinds[:1], func(s *sample, check checker) {
		check("", nil, func(r *rig) { logHistograms(r, s.x, s.Layout) })
	})
}

// Long sets are counted on the GPU, and many sets take several downloads. Random
// bits fill more bins than a block has slots.
func TestLogHistogramsOfLargeTensors(t *testing.T) {
	gpu := compute.KernelsOf(devicetest.CUDA(t))
	large := []device.Layout{channels(131073, 2, 1), groups(1, 140000, 135000), channels(3, 2, 50000), channels(1, 33, 1<<17), channels(1, 70, 65001)}
	if testing.Short() {
		large = large[:2]
	}
	for _, l := range large {
		s := newSample(l, device.Affine, flavors[0], 1)
		for i := 0; i < len(s.x); i += 7 {
			s.x[i] = math.Float32frombits(s.random.Uint32())
		}
		agree(t, gpu, fmt.Sprint(l), s.aligned, nil, func(r *rig) { logHistograms(r, s.x, l) })
	}
}

// The kernel that counts long sets finds their extremes too, whichever way it counts a value.
func TestLogHistogramsFindExtremes(t *testing.T) {
	gpu, l := compute.KernelsOf(devicetest.CUDA(t)), channels(1, 4, 1<<17)
	nan, negativeZero := float32(math.NaN()), float32(math.Copysign(0, -1))
	var x []float32
	for _, pair := range [][2]float32{{nan, float32(math.Inf(1))}, {negativeZero, nan}, {1, 2}, {-1e30, -1e-30}} {
		x = append(x, slices.Repeat(pair[:], l.Inner/2)...)
	}
	agree(t, gpu, "", true, nil, func(r *rig) { logHistograms(r, x, l) })
}
