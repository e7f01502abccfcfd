// Package loghist keeps a distribution as integer counts in log-spaced bins.
//
// A bin is under 0.8 % of its values wide at every magnitude, so one huge
// outlier costs no resolution elsewhere. Within a bin, values are taken to be
// spread evenly.
package loghist

import (
	"math"
	"slices"

	"github.com/quantscope/quantscope/internal/compute/device"
)

// Bin is Count values between Lo and Hi.
type Bin struct{ Lo, Hi, Count float64 }

// Histogram is the non-empty bins of a distribution, in increasing order.
type Histogram []Bin

// New places counts on the number line, between the data's extremes lo and hi.
func New(counts []device.LogCount, lo, hi float32) Histogram {
	h := make(Histogram, len(counts))
	for i, c := range counts {
		h[i] = place(c, lo, hi)
	}
	return h
}

func place(c device.LogCount, lo, hi float32) Bin {
	from, to := device.LogBinEdges(c.Bin)
	if from == 0 {
		to = 0 // this bin is exact zeros, bar the least of subnormals
	}
	if from <= lo || to >= hi {
		from, to = min(max(from, lo), hi), min(max(to, lo), hi)
	}
	return Bin{float64(from), float64(to), float64(c.Count)}
}

// Merge returns the sum of two lists of counts, and changes neither.
func Merge(a, b []device.LogCount) []device.LogCount {
	sum := make([]device.LogCount, 0, max(len(a), len(b)))
	for len(a) > 0 && len(b) > 0 {
		switch {
		case a[0].Bin < b[0].Bin:
			sum, a = append(sum, a[0]), a[1:]
		case a[0].Bin > b[0].Bin:
			sum, b = append(sum, b[0]), b[1:]
		default:
			sum, a, b = append(sum, device.LogCount{Bin: a[0].Bin, Count: a[0].Count + b[0].Count}), a[1:], b[1:]
		}
	}
	return append(append(sum, a...), b...)
}

// Magnitudes returns the counts of |x|.
func Magnitudes(counts []device.LogCount) []device.LogCount {
	negatives := 0
	for negatives < len(counts) && counts[negatives].Bin < device.LogBin(0) {
		negatives++
	}
	mirrored := slices.Clone(counts[:negatives])
	slices.Reverse(mirrored)
	for i := range mirrored {
		mirrored[i].Bin = ^mirrored[i].Bin
	}
	return Merge(mirrored, counts[negatives:])
}

// Total returns the number of values.
func (h Histogram) Total() float64 {
	var total float64
	for _, bin := range h {
		total += bin.Count
	}
	return total
}

// Ranks reads quantiles from counts, and places only the bins that it needs.
type Ranks struct {
	counts []device.LogCount
	lo, hi float32
	last   float64
}

// NewRanks is like [New], but keeps counts, which is not empty.
func NewRanks(counts []device.LogCount, lo, hi float32) Ranks {
	var total float64
	for _, c := range counts {
		total += float64(c.Count)
	}
	return Ranks{counts, lo, hi, total - 1}
}

// Quantile returns the value below which the share q lies, interpolating
// between ranks as NumPy does.
func (r Ranks) Quantile(q float64) float64 {
	rank, fraction := math.Modf(float64(q * r.last))
	below, above := r.at(rank), r.at(rank+1)
	return below + float64(fraction*(above-below))
}

func (r Ranks) at(rank float64) float64 {
	if rank == 0 {
		return place(r.counts[0], r.lo, r.hi).Lo
	}
	if rank < r.last {
		for _, c := range r.counts {
			if rank < float64(c.Count) {
				bin := place(c, r.lo, r.hi)
				return bin.Lo + (bin.Hi-bin.Lo)*(rank+0.5)/bin.Count
			}
			rank -= float64(c.Count)
		}
	}
	return place(r.counts[len(r.counts)-1], r.lo, r.hi).Hi
}
