package chart

import "github.com/quantscope/quantscope/tui/canvas"

// drawComb draws a tooth on the x axis for each level, and double ones where they are too many to count.
func (s *sheet) drawComb(levels []float64) {
	teeth, halves := make([]int, s.Plot.W), make([]half, s.Plot.W)
	var span extent
	for _, level := range levels {
		p := s.x.position(level)
		span.add(p)
		if visible(p) {
			teeth[slot(p, s.Plot.W)]++
			halves[slot(p, s.Plot.W)] = halfOf(p, s.Plot.W)
		}
	}
	if !span.any {
		return
	}
	// Teeth under two columns apart go by half columns, or a wider space would look like a missing one.
	// They stand free, since a line would run them together.
	gap := leastGap(s.x, s.Plot.W, len(levels), func(i int) float64 { return levels[i] })
	fine := 1+slack < gap && gap < 2-slack && !s.c.ASCII
	for i := slot(span.lo, s.Plot.W); i <= slot(span.hi, s.Plot.W); i++ {
		glyph, style := '─', canvas.Grid.Dim(1)
		switch {
		case crowded(teeth, i):
			glyph, style = s.pick('╨', '='), canvas.Grid.Dim(0.4)
		case teeth[i] > 0 && fine:
			glyph, style = [...]rune{leftHalf: '▘', rightHalf: '▝'}[halves[i]], canvas.Grid
		case teeth[i] > 0:
			glyph, style = s.pick('┴', '|'), canvas.Grid
		case fine:
			glyph = ' '
		}
		s.c.Set(s.axis, s.Plot.X+i, s.axis.Y, glyph, style)
	}
	if span.lo < -slack {
		s.c.Set(s.axis, s.Plot.X, s.axis.Y, '◀', canvas.Grid)
	}
	if span.hi > 1+slack {
		s.c.Set(s.axis, s.Plot.Right()-1, s.axis.Y, '▶', canvas.Grid)
	}
}

// crowded reports whether column i is in an unbroken run of teeth, with more than two in some column.
func crowded(teeth []int, i int) bool {
	for _, step := range []int{-1, 1} {
		for j := i; j >= 0 && j < len(teeth) && teeth[j] > 0; j += step {
			if teeth[j] > 2 {
				return true
			}
		}
	}
	return false
}
