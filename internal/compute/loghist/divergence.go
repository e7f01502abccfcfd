package loghist

import (
	"math"
	"sort"
)

// Reference is a histogram made ready for comparison with many quantizations
// of it.
type Reference struct {
	bins Histogram
	// Running sums over the bins before each index: of counts, and of
	// count * ln(density). With them a comparison takes one logarithm a level.
	counts, information []float64
}

// Reference prepares h for [Reference.Divergence], less the values within
// nearZero of 0. The bins get ever finer there, so the peak that a ReLU or a
// GELU leaves would diverge from any grid but one that is fitted to it alone.
func (h Histogram) Reference(nearZero float64) Reference {
	r := Reference{counts: []float64{0}, information: []float64{0}}
	for _, bin := range h {
		if max(-bin.Lo, bin.Hi) <= nearZero {
			continue
		}
		// The outermost bins are cut to the extremes, perhaps to no width.
		bin.Hi = max(bin.Hi, bin.Lo+float64(math.Abs(bin.Lo)*0x1p-10))
		r.counts = append(r.counts, r.counts[len(r.bins)]+bin.Count)
		r.information = append(r.information, r.information[len(r.bins)]+bin.information())
		r.bins = append(r.bins, bin)
	}
	return r
}

func (b Bin) logDensity() float64 { return math.Log(b.Count / (b.Hi - b.Lo)) }

func (b Bin) information() float64 { return float64(b.Count * b.logDensity()) }

// Divergence returns the Kullback-Leibler divergence of the quantized
// distribution from this one, and the share of the values that is clipped.
//
// As in TensorRT's calibrator, the reference has its clipped values piled on
// its last bins, while the quantized one loses them and spreads each level's
// count evenly over the span that its values occupy.
func (r Reference) Divergence(l Levels) (divergence, clipped float64) {
	code := func(i int) float64 { return math.RoundToEven(r.bins[i].center()/l.Step - l.First) }
	// above returns the first bin, from start on, with a code above c.
	above := func(start int, c float64) int {
		if start < len(r.bins) && code(start) > c {
			return start
		}
		return start + sort.Search(len(r.bins)-start, func(i int) bool { return code(start+i) > c })
	}
	first := above(0, -1)
	last := above(first, l.Gaps)
	if first == last {
		return math.Inf(1), 1
	}
	total := r.counts[len(r.bins)]
	under, over := r.counts[first], total-r.counts[last]

	// The divergence is Σ p ln p - Σ p ln q, with the piles in p alone.
	gain := func(bin Bin, pile float64) float64 {
		return Bin{bin.Lo, bin.Hi, bin.Count + pile}.information() - bin.information()
	}
	divergence = r.information[last] - r.information[first]
	if last-first == 1 {
		divergence += gain(r.bins[first], under+over)
	} else {
		divergence += gain(r.bins[first], under) + gain(r.bins[last-1], over)
	}
	for start := first; start < last; {
		end := above(start+1, code(start))
		level := Bin{r.bins[start].Lo, r.bins[end-1].Hi, r.counts[end] - r.counts[start]}
		weight := level.Count
		if start == first {
			weight += under
		}
		if end == last {
			weight += over
		}
		divergence -= float64(weight * level.logDensity())
		start = end
	}
	return divergence / total, (under + over) / total
}
