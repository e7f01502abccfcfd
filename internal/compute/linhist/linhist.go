// Package linhist is the histogram of PyTorch's HistogramObserver, and its search.
package linhist

import (
	"math"
	"slices"

	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/compute/loghist"
)

// The sizes of PyTorch's HistogramObserver.
const (
	Bins         = 2048
	rebinSamples = 16 // an old bin is moved in this many pieces
)

// Histogram is that observer's state: equal bins from lo to hi. A batch
// is counted in integers, and then added.
//
// The search compares running counts with shares of the total, which tie when
// the total is a round number. The last bit of a sum can then move the scale by
// a tenth, so this file rounds wherever PyTorch does on a CPU with AVX2.
type Histogram struct {
	Counts []float32
	Lo, Hi float32
}

// linspace is torch.linspace, which cuts a range into n steps from both ends,
// with a fused multiply-add.
type linspace struct {
	lo, hi, step float64
	n            int
}

func (h Histogram) edges(n int) linspace {
	return linspace{float64(h.Lo), float64(h.Hi), float64((h.Hi - h.Lo) / float32(n)), n}
}

func (l linspace) at(i int) float32 {
	start := l.lo
	if i >= l.n/2 {
		start, i = l.hi, i-l.n
	}
	return float32(start + float64(l.step*float64(i)))
}

// total is torch.sum: 32 lanes, each of them summed in runs of 16.
func (h Histogram) total() (total float32) {
	var lanes [32]float32
	for run := range slices.Chunk(h.Counts, 16*len(lanes)) {
		var partial [32]float32
		for i, count := range run {
			partial[i%len(lanes)] += count
		}
		for i := range lanes {
			lanes[i] += partial[i]
		}
	}
	for i := range 8 {
		total += lanes[i] + lanes[i+8] + lanes[i+16] + lanes[i+24]
	}
	return total
}

// Widened returns the counts spread over a range that holds the present one.
func (h Histogram) Widened(lo, hi float32) Histogram {
	wide := Histogram{make([]float32, Bins), lo, hi}
	switch {
	case h.Counts == nil:
	case lo == h.Lo && hi == h.Hi:
		copy(wide.Counts, h.Counts)
	case h.Lo == h.Hi:
		bins := device.NewHistogram(make([]uint64, Bins), lo, hi)
		wide.Counts[bins.Bin(h.Lo)] = h.total()
	default:
		h.rebin(wide)
	}
	return wide
}

// rebin moves each piece of each bin to the bin of wide that holds its middle.
func (h Histogram) rebin(wide Histogram) {
	const pieces = Bins * rebinSamples
	from, to, halfPiece := h.edges(pieces), wide.edges(Bins), float32((h.Hi-h.Lo)/pieces/2)
	target, targetEnd, sum := 0, to.at(1), float32(0)
	for piece := range pieces {
		for middle := from.at(piece) + halfPiece; target < Bins-1 && targetEnd <= middle; {
			wide.Counts[target] = sum
			target, targetEnd, sum = target+1, to.at(target+2), 0
		}
		sum += float32(h.Counts[piece/rebinSamples] / rebinSamples)
	}
	wide.Counts[target] = sum
}

// Search is PyTorch's greedy one. It cuts a further 0.001 % from whichever
// tail frees more bins, until the squared error rises.
func (h Histogram) Search(levels float64) (lo, hi float32) {
	const quantileStep = 1e-5
	cumulative, bins := make([]float32, Bins), make(loghist.Histogram, 0, Bins)
	running, total := 0.0, float64(h.total())
	for bin, count := range h.Counts {
		running += float64(count)
		cumulative[bin] = float32(running)
		if count > 0 {
			bins = append(bins, loghist.Bin{Lo: float64(bin), Hi: float64(bin + 1), Count: float64(count)})
		}
	}
	if h.Lo == h.Hi || total == 0 {
		return h.Lo, h.Hi
	}
	start, end, least := 0, Bins-1, math.Inf(1)
	for alpha, beta := 0.0, 1.0; alpha < beta; {
		left, right := start, end
		for left < end && cumulative[left] < float32((alpha+quantileStep)*total) {
			left++
		}
		for right > start && cumulative[right] > float32((beta-quantileStep)*total) {
			right--
		}
		if left-start > end-right {
			alpha, right = alpha+quantileStep, end
		} else {
			beta, left = beta-quantileStep, start
		}
		if left == start && right == end {
			continue
		}
		step := float64(right-left+1) / levels
		rounding, clipping := bins.SquaredError(loghist.Levels{Step: step, First: float64(left)/step + 0.5, Gaps: levels - 1})
		if rounding+clipping > least {
			break
		}
		start, end, least = left, right, rounding+clipping
	}
	width := (h.Hi - h.Lo) / Bins
	return h.Lo + float32(width*float32(start)), h.Lo + float32(width*float32(end+1))
}
