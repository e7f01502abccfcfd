package chart

import (
	"math"

	"github.com/quantscope/quantscope/internal/numfmt"
)

// bar is what one column of a histogram shows.
type bar struct {
	count, clipped float64
	half           half
}

// half is the part of its column that a mark placed by half columns covers.
type half uint8

const (
	neither half = iota
	leftHalf
	rightHalf
	bothHalves
)

func halfOf(position float64, columns int) half {
	return leftHalf + half(slot(position, 2*columns)%2)
}

// byHalves reports whether spikes so many columns apart are placed by half columns.
// On whole ones they would touch, or one wider space would look like a missing one.
func byHalves(gap float64) bool { return gap < 6-slack }

// columns is data sorted into the columns of a plot, with the counts that fell off each end.
type columns struct {
	bars         []bar
	below, above float64
}

func (c columns) tallest() float64 {
	tallest := 0.0
	for _, b := range c.bars {
		tallest = max(tallest, b.count)
	}
	return tallest
}

// positive is a count, or 0 if it cannot be one.
func positive(count float64) float64 {
	if count > 0 && numfmt.Finite(count) {
		return min(count, 1e200)
	}
	return 0
}

func (d Data) columns(x scale, width int, keep *Range, levels []float64) columns {
	c := columns{bars: make([]bar, width)}
	if width > 0 {
		c.addBins(d, x, keep)
		c.addSpikes(d.Spikes, x, keep, levels)
	}
	return c
}

// addBins shares each bin among the columns it overlaps. Giving it whole to one
// would make stripes, because some columns would get one bin more than others.
func (c *columns) addBins(d Data, x scale, keep *Range) {
	if !numfmt.Finite(d.Lo) || !numfmt.Finite(d.Hi) || d.Hi < d.Lo {
		return
	}
	width := float64(len(c.bars))
	size := d.Hi/float64(len(d.Counts)) - d.Lo/float64(len(d.Counts))
	for i, count := range d.Counts {
		if count = positive(count); count == 0 {
			continue
		}
		lo := d.Lo + float64(i)*size
		from, to := x.limit(lo)*width, x.limit(lo+size)*width
		middle := (from + to) / 2
		whole := bar{count: count}
		if keep.excludes(lo + size/2) {
			whole.clipped = count
		}
		switch {
		case !visible(middle/width) && (to-from < 1 || to <= slack || from >= width-slack):
			c.addBeyond(middle, count)
		case to-from < 1e-6 || (to-from < 1 && count <= 2): // a lone value is one bar, not two halves
			c.bars[slot(middle/width, len(c.bars))].add(whole, 1)
		default:
			for column := int(max(from+slack, 0)); float64(column) < min(to-slack, width); column++ {
				overlap := min(to, float64(column+1)) - max(from, float64(column))
				c.bars[column].add(whole, overlap/min(to-from, 1))
			}
		}
	}
	// The column that holds an end of the range is all one or the other, so that its bar has no seam.
	for i, b := range c.bars {
		if c.bars[i].clipped = 0; b.clipped > b.count/2 {
			c.bars[i].clipped = b.count
		}
	}
}

func (b *bar) add(other bar, share float64) {
	b.count += other.count * share
	b.clipped += other.clipped * share
}

func (c *columns) addBeyond(position, count float64) {
	if position < 0 {
		c.below += count
	} else {
		c.above += count
	}
}

// addSpikes draws all spikes equally wide.
func (c *columns) addSpikes(spikes []Spike, x scale, keep *Range, levels []float64) {
	if len(spikes) == 0 {
		return
	}
	n := len(c.bars)
	gap := min(
		leastGap(x, n, len(spikes), func(i int) float64 { return spikes[i].Value }),
		leastGap(x, n, len(levels), func(i int) float64 { return levels[i] }))
	for _, spike := range spikes {
		p, b := x.position(spike.Value), bar{count: positive(spike.Count), clipped: positive(spike.Clipped)}
		if b.count == 0 || math.IsNaN(p) {
			continue
		}
		if !visible(p) {
			c.addBeyond(p, b.count)
			continue
		}
		if b.clipped > b.count || keep.excludes(spike.Value) {
			b.clipped = b.count
		}
		first, last, halved := spikeHalves(p, n, gap)
		for column := max(first/2, 0); column <= min(last/2, n-1); column++ {
			if halved {
				b.half = halfCovered(column, first, last)
			}
			if b.count > c.bars[column].count {
				c.bars[column] = b
			}
		}
	}
}

// leastGap is the least distance, in columns, between neighbours among n ascending values.
func leastGap(x scale, columns, n int, value func(int) float64) float64 {
	gap := math.Inf(1)
	for i := 1; i < n; i++ {
		if d := value(i) - value(i-1); d > 0 && d < gap {
			gap = d
		}
	}
	return gap / (x.hi - x.lo) * float64(columns)
}

// spikeHalves is the first and the last half column of a spike, given the least gap between two.
func spikeHalves(position float64, columns int, gap float64) (first, last int, halved bool) {
	column, at := 2*slot(position, columns), slot(position, 2*columns)
	switch {
	case gap < 1: // too many to tell apart
		return column, column + 1, false
	case gap >= 9:
		return column - 4, column + 5, false
	case !byHalves(gap):
		return column - 2, column + 3, false
	case gap >= 4.5:
		return at - 2, at + 2, true
	case gap >= 3:
		return at - 1, at + 1, true
	}
	return at, at, true
}

// halfCovered is the part of a cell that the half cells from first to last cover.
func halfCovered(cell, first, last int) half {
	switch {
	case last == 2*cell:
		return leftHalf
	case first == 2*cell+1:
		return rightHalf
	}
	return bothHalves
}
