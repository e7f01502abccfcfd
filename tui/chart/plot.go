package chart

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/quantscope/quantscope/tui/canvas"
)

// Plot draws curves and points in braille dots, eight to a cell. Every point is
// drawn however many there are, so no spike is lost.
type Plot struct {
	X, Y   Axis
	Series []Series // later ones are drawn on top
	Bands  []Band
	Marks
}

// Series is one curve. It has a gap wherever a value cannot be shown.
type Series struct {
	Name  string       // its legend entry; without one, it shares that of an earlier series of the same look
	X, Y  []float64    // a nil X is 0, 1, 2, …
	Style canvas.Style // a Faint series is a guide, and gives way to those after it
	// Stroke tells series apart without colour. A named series that repeats
	// the stroke of an earlier one is tagged with a shape of its own.
	Stroke Stroke
	Steps  bool    // each y holds until the next x, then rises or falls vertically
	Covers bool    // it erases earlier curves from its cells, whose dots would take its colour
	Jump   float64 // if set, a change in y of this size or more is left unjoined
	Keep   *Range  // if set, the curve is Clipped and dashed where x is outside it
	Wash   bool    // the area beneath it is tinted, so that it shows where another curve hides it
}

// Draw draws the plot in r.
func (p Plot) Draw(c *canvas.Canvas, r canvas.Rect) Frame {
	marks := p.seriesMarks()
	legend := p.legend(c, marks)
	s := newSheet(c, r, Gutter, p.Y.Name != "" || len(legend) > 0, p.X.Name)
	s.x, s.y = p.scales(s.Plot.H)
	if s.Plot.Empty() {
		return s.Frame
	}
	s.drawAxes(legend)

	d := s.newDots()
	for _, band := range p.Bands {
		s.trace(d, Series{X: band.X, Y: band.Lo, Style: band.Style}, '-')
		s.trace(d, Series{X: band.X, Y: band.Hi, Style: band.Style}, '-')
	}
	for i, series := range p.Series {
		s.trace(d, series, marks[i].ascii)
	}
	s.drawDots(d)
	for i, series := range p.Series {
		if marks[i].tag != 0 && !c.ASCII {
			s.drawTags(series, marks[i].tag, float64(i+1)/float64(len(p.Series)+1))
		}
	}
	s.drawMarks(p.Marks)
	for _, band := range p.Bands {
		s.drawBand(band)
	}
	for _, series := range p.Series {
		if series.Wash {
			s.drawWash(series)
		}
	}
	return s.finish()
}

func (p Plot) scales(rows int) (x, y scale) {
	xs, ys := extent{Axis: p.X}, extent{Axis: p.Y}
	for _, series := range p.Series {
		extend(&xs, &ys, series.X, series.Y)
	}
	for _, band := range p.Bands {
		whole := ys
		extend(&xs, &whole, band.X, band.Lo)
		extend(&xs, &whole, band.X, band.Hi)
		if band.Fit == nil {
			ys = whole
		} else {
			ys.add(band.Fit.Lo, band.Fit.Hi)
		}
	}
	curves := xs
	p.extend(&xs, &ys)
	if !curves.any || xs.lo < curves.lo || xs.hi > curves.hi {
		return xs.padded(), ys.onRows(rows)
	}
	return xs.scale(), ys.onRows(rows)
}

// extend adds a curve to both extents. Points beyond a fixed x axis do not stretch y.
func extend(xs, ys *extent, x, y []float64) {
	var window *Range
	if xs.fixed() {
		window = &Range{min(xs.Min, xs.Max), max(xs.Min, xs.Max)}
	}
	for i, v := range y {
		if at := xOf(x, i); xs.shows(at) && !window.excludes(at) {
			xs.add(at)
			ys.add(v)
		}
	}
}

func xOf(x []float64, i int) float64 {
	switch {
	case x == nil:
		return float64(i)
	case i < len(x):
		return x[i]
	}
	return math.NaN()
}

// seriesMark is what tells a series apart besides its colour and stroke.
type seriesMark struct{ ascii, tag rune }

func (p Plot) seriesMarks() []seriesMark {
	const letters = "+ox#%&~"
	tags := []rune("◆■▲○▼◇□")
	marks := make([]seriesMark, len(p.Series))
	var strokeUsed [Scatter + 1]bool
	tagged := 0
	for i, series := range p.Series {
		stroke := min(series.Stroke, Scatter)
		twin := slices.IndexFunc(p.Series[:i], func(s Series) bool { return s.Style == series.Style && s.Stroke == series.Stroke })
		switch {
		case series.Name == "" && twin >= 0:
			marks[i] = marks[twin]
		case series.Name == "" && stroke == Dotted:
			marks[i].ascii = '.'
		case series.Steps && stroke == Solid && !strokeUsed[Solid]:
		default:
			marks[i].ascii = rune(letters[i%len(letters)])
		}
		if series.Name == "" {
			continue
		}
		if strokeUsed[stroke] {
			marks[i].tag = tags[tagged%len(tags)]
			tagged++
		}
		strokeUsed[stroke] = true
	}
	return marks
}

func (p Plot) legend(c *canvas.Canvas, marks []seriesMark) []key {
	var legend []key
	for i, series := range p.Series {
		sample := series.Stroke.sample(c.Heavy && series.Style != canvas.Faint)
		switch {
		case series.Name == "":
			continue
		case c.ASCII:
			sample = strings.Repeat(string(cmp.Or(marks[i].ascii, '-')), 2)
		case marks[i].tag != 0:
			sample = string(marks[i].tag)
		}
		legend = append(legend, key{sample, series.Name, series.Style})
	}
	for _, band := range p.Bands {
		if band.Name != "" {
			legend = append(legend, key{"░", band.Name, band.Style})
		}
	}
	return legend
}

func (s *sheet) spotOf(x, y []float64, i int) spot {
	if i < 0 || i >= len(y) {
		return spot{math.NaN(), math.NaN()}
	}
	return spot{s.x.position(xOf(x, i)), s.y.position(y[i])}
}

func (s *sheet) trace(d *dots, series Series, ascii rune) {
	joined := false // to the point before
	next := s.spotOf(series.X, series.Y, 0)
	for i := range series.Y {
		at := next
		next = s.spotOf(series.X, series.Y, i+1)
		if !at.valid() {
			continue
		}
		p := pen{series.Style, series.Stroke, ascii, series.Covers}
		alone := !joined
		joined = next.valid() && series.Stroke != Scatter
		jumps := joined && series.Jump > 0 && math.Abs(series.Y[i+1]-series.Y[i]) >= series.Jump
		switch {
		case joined && series.Steps:
			corner := spot{next.x, at.y}
			s.segment(d, at, corner, p, series.Keep)
			if !jumps {
				s.segment(d, corner, next, p, series.Keep)
			}
		case joined && !jumps:
			s.segment(d, at, next, p, series.Keep)
		case alone:
			if series.Keep.excludes(xOf(series.X, i)) {
				p.style = canvas.Clipped
			}
			// Pinned to the edge, so that an outlier beyond a fixed axis still shows.
			d.point(spot{at.x, clamp(at.y, 0, 1)}, p)
		}
		joined = joined && !jumps
	}
}

// segment draws a line, with the parts of it outside keep in the clipped look.
func (s *sheet) segment(d *dots, a, b spot, p pen, keep *Range) {
	if keep == nil {
		d.line(a, b, p)
		return
	}
	if a.x > b.x {
		a, b = b, a
	}
	lo, hi := s.x.limit(keep.Lo), s.x.limit(keep.Hi)
	clipped := pen{canvas.Clipped, Dashed, '=', p.covers}
	cut := func(x float64) spot { return spot{x, a.y + (b.y-a.y)*(x-a.x)/(b.x-a.x)} }
	if b.x < lo || a.x > hi {
		d.line(a, b, clipped)
		return
	}
	from, to := a, b
	if a.x < lo {
		from = cut(lo)
		d.line(a, from, clipped)
	}
	if b.x > hi {
		to = cut(hi)
		d.line(to, b, clipped)
	}
	if from.valid() && to.valid() {
		d.line(from, to, p)
	}
}

// drawTags puts a shape on a curve at regular distances; phase keeps those of different series apart.
func (s *sheet) drawTags(series Series, tag rune, phase float64) {
	spacing := 1 / float64(max(s.Plot.W/28, 1))
	target := phase * spacing
	for i := 1; i < len(series.Y) && target < 1; i++ {
		a, b := s.spotOf(series.X, series.Y, i-1), s.spotOf(series.X, series.Y, i)
		for ; a.valid() && b.valid() && target <= min(b.x, 1); target += spacing {
			at := spot{target, a.y}
			if series.Stroke == Scatter {
				at = b
			} else if !series.Steps {
				at.y += (b.y - a.y) * (target - a.x) / (b.x - a.x)
			}
			if target >= a.x && visible(at.x) && visible(at.y) {
				s.c.Set(s.Plot, s.Plot.X+slot(at.x, s.Plot.W), s.Plot.Bottom()-1-slot(at.y, s.Plot.H), tag, series.Style)
			}
		}
	}
}
