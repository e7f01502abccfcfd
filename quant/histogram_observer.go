package quant

import (
	"math"
	"slices"
	"sync"

	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/compute/loghist"
)

// The sizes of PyTorch's HistogramObserver.
const (
	histogramBins = 2048
	rebinSamples  = 16 // an old bin is moved in this many pieces
)

// linearHistogram is that observer's state: equal bins from lo to hi. A batch
// is counted in integers, and then added.
//
// The search compares running counts with shares of the total, which tie when
// the total is a round number. The last bit of a sum can then move the scale by
// a tenth, so this file rounds wherever PyTorch does on a CPU with AVX2.
type linearHistogram struct {
	counts []float32
	lo, hi float32
}

// linspace is torch.linspace, which cuts a range into n steps from both ends,
// with a fused multiply-add.
type linspace struct {
	lo, hi, step float64
	n            int
}

func (h linearHistogram) edges(n int) linspace {
	return linspace{float64(h.lo), float64(h.hi), float64((h.hi - h.lo) / float32(n)), n}
}

func (l linspace) at(i int) float32 {
	start := l.lo
	if i >= l.n/2 {
		start, i = l.hi, i-l.n
	}
	return float32(start + float64(l.step*float64(i)))
}

// total is torch.sum: 32 lanes, each of them summed in runs of 16.
func (h linearHistogram) total() (total float32) {
	var lanes [32]float32
	for run := range slices.Chunk(h.counts, 16*len(lanes)) {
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

// widened returns the counts spread over a range that holds the present one.
func (h linearHistogram) widened(lo, hi float32) linearHistogram {
	wide := linearHistogram{make([]float32, histogramBins), lo, hi}
	switch {
	case h.counts == nil:
	case lo == h.lo && hi == h.hi:
		copy(wide.counts, h.counts)
	case h.lo == h.hi:
		bins := device.NewHistogram(make([]uint64, histogramBins), lo, hi)
		wide.counts[bins.Bin(h.lo)] = h.total()
	default:
		h.rebin(wide)
	}
	return wide
}

// rebin moves each piece of each bin to the bin of wide that holds its middle.
func (h linearHistogram) rebin(wide linearHistogram) {
	const pieces = histogramBins * rebinSamples
	from, to, halfPiece := h.edges(pieces), wide.edges(histogramBins), float32((h.hi-h.lo)/pieces/2)
	target, targetEnd, sum := 0, to.at(1), float32(0)
	for piece := range pieces {
		for middle := from.at(piece) + halfPiece; target < histogramBins-1 && targetEnd <= middle; {
			wide.counts[target] = sum
			target, targetEnd, sum = target+1, to.at(target+2), 0
		}
		sum += float32(h.counts[piece/rebinSamples] / rebinSamples)
	}
	wide.counts[target] = sum
}

var batchCounts = sync.Pool{New: func() any { return new([histogramBins]uint64) }}

// observeHistogram adds x to the counts. The running range has already grown
// to hold x.
func (o *Observer) observeHistogram(x *Tensor) error {
	lo, hi, err := o.extremes()
	if err != nil || lo[0] > hi[0] {
		return err
	}
	batch := batchCounts.Get().(*[histogramBins]uint64)
	defer batchCounts.Put(batch)
	bins := device.NewHistogram(batch[:], lo[0], hi[0])
	if err := o.device.kernels().Histogram(bins, x.buffer()); err != nil {
		return err
	}
	if lo[0] == hi[0] {
		batch[0], batch[histogramBins/2] = 0, batch[0] // where torch.histc puts a constant
	}
	o.histogram = o.histogram.widened(lo[0], hi[0])
	for bin, count := range batch {
		o.histogram.counts[bin] += float32(count)
	}
	return nil
}

// search is PyTorch's greedy one. It cuts a further 0.001 % from whichever
// tail frees more bins, until the squared error rises.
func (h linearHistogram) search(grid Grid) (lo, hi float32) {
	const quantileStep = 1e-5
	cumulative, bins := make([]float32, histogramBins), make(loghist.Histogram, 0, histogramBins)
	running, total := 0.0, float64(h.total())
	for bin, count := range h.counts {
		running += float64(count)
		cumulative[bin] = float32(running)
		if count > 0 {
			bins = append(bins, loghist.Bin{Lo: float64(bin), Hi: float64(bin + 1), Count: float64(count)})
		}
	}
	if h.lo == h.hi || total == 0 {
		return h.lo, h.hi
	}
	levels := 256.0 // PyTorch looks at the storage type, not at the grid
	if grid.Levels() > 256 {
		levels = MaxLevels
	}
	start, end, least := 0, histogramBins-1, math.Inf(1)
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
	width := (h.hi - h.lo) / histogramBins
	return h.lo + float32(width*float32(start)), h.lo + float32(width*float32(end+1))
}
