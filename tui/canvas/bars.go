package canvas

import (
	"math"

	"charm.land/bubbles/v2/progress"

	"github.com/quantscope/quantscope/internal/numfmt"
)

// Block is the glyph of a bar that fills so many eighths of a cell, from the bottom.
func (c *Canvas) Block(eighths int) rune {
	eighths = upTo(eighths, 8)
	switch {
	case c.ASCII:
		return rune(" __..::##"[eighths])
	case eighths == 0:
		return ' '
	}
	return '▁' + rune(eighths-1)
}

// Meter fills a fraction of the first row of r, from the left, over a faint track.
// Only 0 looks empty and only 1 looks full.
func (c *Canvas) Meter(r Rect, fraction float64, style Style) {
	r, fraction = r.Row(0), unit(fraction)
	steps := 8
	if c.ASCII {
		steps = 1
	}
	filled := int(math.Round(fraction * float64(r.W*steps)))
	if fraction > 0 && fraction < 1 {
		filled = max(min(filled, r.W*steps-1), 1)
	}
	for i := range r.W {
		if part := upTo(filled-i*steps, steps); part > 0 {
			c.Set(r, r.X+i, r.Y, '█'+rune(steps-part), style.Dim(0.55*(1-float64(i+1)/float64(r.W))))
		} else {
			c.Set(r, r.X+i, r.Y, '·', Border)
		}
	}
}

// Progress draws across r how much of a job is done.
func (c *Canvas) Progress(r Rect, fraction float64, style Style) {
	bar := progress.New(progress.WithWidth(r.W), progress.WithoutPercentage(), progress.WithFillCharacters('█', '·'))
	bar.FullColor, bar.EmptyColor = style.colour(), Border.colour()
	c.Lines(r, Rendered(bar.ViewAs(fraction)))
}

// Sparkline draws values as bars across r, from zero (or the least value, if
// that is negative) to the greatest. A column shows the greatest of its values,
// and is blank only if that is at the baseline or none is finite.
func (c *Canvas) Sparkline(r Rect, values []float64, style Style) {
	if r.Empty() || len(values) == 0 {
		return
	}
	// Halved, so that the difference of two finite values is finite.
	lo, hi := 0.0, 0.0
	for _, v := range values {
		if numfmt.Finite(v) {
			lo, hi = min(lo, v/2), max(hi, v/2)
		}
	}
	for i := range r.W {
		first := i * len(values) / r.W
		peak := lo
		for _, v := range values[first:max((i+1)*len(values)/r.W, first+1)] {
			if numfmt.Finite(v) {
				peak = max(peak, v/2)
			}
		}
		if peak == lo {
			continue
		}
		// An eighth short of the top, so that sparklines in a table do not touch.
		eighths := max(int(math.Round((peak-lo)/(hi-lo)*float64(8*r.H-1))), 1)
		for row := 0; row*8 < eighths; row++ {
			c.Set(r, r.X+i, r.Bottom()-1-row, c.Block(eighths-row*8), style)
		}
	}
}

// ScrollBar draws, down the last column of r, where a window of r.H rows that
// starts at top lies among total rows. It draws nothing if they all fit.
func (c *Canvas) ScrollBar(r Rect, top, total int) {
	if r.Empty() || total <= r.H {
		return
	}
	track, _ := r.CutRight(1)
	size := max(r.H*r.H/total, 1)
	start := (upTo(top, total-r.H)*(r.H-size) + (total-r.H)/2) / (total - r.H)
	thumb := '┃'
	if c.ASCII {
		thumb = '#'
	}
	c.Fill(track, '│', Border)
	c.Fill(Rect{track.X, track.Y + start, 1, size}, thumb, Muted)
}
