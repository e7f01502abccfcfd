package chart

import (
	"cmp"
	"slices"

	"github.com/quantscope/quantscope/tui/canvas"
)

// Rule is a dotted line across a chart at one value, behind the data: an end of the grid, a cursor, zero.
type Rule struct {
	At    float64
	Label string // drawn beside the line, where there is room
	Style canvas.Style
	Solid bool
}

// Point marks one place on a chart. Off the axes it becomes an arrow at their edge.
type Point struct {
	X, Y  float64
	Glyph rune   // '●' unless set; '◆' and '○' go well with it
	Label string // drawn beside the point, where it touches no other; earlier points choose first
	Style canvas.Style
}

// Shade sets a range of x apart, with a wash of colour and a stipple. Its ends may be infinite.
type Shade struct {
	Lo, Hi float64
	Label  string
	Style  canvas.Style
}

// Event marks a value on the x axis itself: an injected outlier, a reset.
type Event struct {
	At    float64
	Glyph rune // '▲' unless set
	Style canvas.Style
}

// Marks are the annotations of a Plot or a Trend. Only Points widen a fitted axis.
type Marks struct {
	Points     []Point
	Vertical   []Rule
	Horizontal []Rule
	Shades     []Shade
	Events     []Event
}

func (m Marks) extend(x, y *extent) {
	for _, p := range m.Points {
		if x.shows(p.X) && y.shows(p.Y) {
			x.add(p.X)
			y.add(p.Y)
		}
	}
}

// drawMarks annotates the data, which is already drawn.
func (s *sheet) drawMarks(m Marks) {
	s.drawPoints(m.Points)
	s.drawVertical(m.Vertical)
	s.drawHorizontal(m.Horizontal)
	for _, shade := range m.Shades {
		s.drawShade(shade)
	}
	for _, e := range m.Events {
		if x, ok := s.Column(e.At); ok {
			s.c.Set(s.axis, x, s.axis.Y, cmp.Or(e.Glyph, '▲'), e.Style)
		}
	}
}

// marker is a point in its cell.
type marker struct {
	x, y  int
	label canvas.Span
}

// drawPoints leaves out a point whose cell an earlier one has, and so its label too.
func (s *sheet) drawPoints(points []Point) {
	var markers []marker
	for _, p := range points {
		if !s.x.shows(p.X) || !s.y.shows(p.Y) {
			continue
		}
		x, y, glyph := s.place(p)
		if !slices.ContainsFunc(markers, func(m marker) bool { return m.x == x && m.y == y }) {
			s.c.Set(s.Plot, x, y, glyph, p.Style)
			markers = append(markers, marker{x, y, p.Style.Span(p.Label)})
		}
	}
	for _, m := range markers {
		if m.label.Text != "" {
			s.labelPoint(m, markers)
		}
	}
}

func (s *sheet) place(p Point) (x, y int, glyph rune) {
	x, inX := s.Column(p.X)
	y, inY := s.Row(p.Y)
	switch {
	case !inX && p.X < s.x.lo:
		return x, y, '◀'
	case !inX:
		return x, y, '▶'
	case !inY && p.Y < s.y.lo:
		return x, y, '▼'
	case !inY:
		return x, y, '▲'
	}
	return x, y, cmp.Or(p.Glyph, '●')
}

// labelPoint takes the first free place that no other marker could claim.
func (s *sheet) labelPoint(own marker, all []marker) {
	const (
		touching = 2 // a blank between them, or corner to corner
		inLine   = 6 // the eye goes this far along a row before it looks up or down
	)
	x, y, w := own.x, own.y, canvas.Width(own.label.Text)
	for _, at := range [][2]int{
		{x + 2, y}, {x - 1 - w, y}, {x - w/2, y - 1}, {x - w/2, y + 1}, {x + 3, y}, {x - 2 - w, y},
		{x + 1, y - 1}, {x - w, y - 1}, {x + 1, y + 1}, {x - w, y + 1},
		{x + 2, y + 1}, {x - 1 - w, y + 1},
	} {
		rows := func(m marker) int { return max(at[1]-m.y, m.y-at[1]) }
		distance := func(m marker) int { return max(at[0]-m.x, m.x-(at[0]+w-1), 0) + rows(m) }
		claims := func(m marker) bool {
			if rows(m) < rows(own) {
				return distance(m) <= inLine
			}
			return m != own && rows(m) <= 1 && distance(m) <= max(distance(own), touching)
		}
		if !slices.ContainsFunc(all, claims) && s.label(at[0], at[1], own.label) {
			return
		}
	}
}

// label writes text at (x, y) if that leaves a blank cell on each side of it.
func (s *sheet) label(x, y int, text canvas.Span) bool {
	r := canvas.Rect{X: x, Y: y, W: canvas.Width(text.Text), H: 1}
	margin := canvas.Rect{X: x - 1, Y: y, W: r.W + 2, H: 1}
	if r.Intersect(s.Plot) != r || !s.free(margin.Intersect(s.Plot)) {
		return false
	}
	s.c.Line(r, canvas.Left, text)
	// A no-break space looks blank but counts as drawn, which keeps guides out of the label.
	for x := margin.X; x < margin.Right(); x++ {
		s.setBehind(x, y, reserved, canvas.Text)
	}
	return true
}

const reserved = '\u00a0'

// finish adds what goes on top of everything, and turns reserved cells back into spaces.
func (s *sheet) finish() Frame {
	s.c.Text(s.Plot, s.yNote, canvas.Muted)
	for y := s.Plot.Y; y < s.Plot.Bottom(); y++ {
		for x := s.Plot.X; x < s.Plot.Right(); x++ {
			if glyph, style := s.c.At(x, y); glyph == reserved {
				s.c.Set(s.Plot, x, y, ' ', style)
			}
		}
	}
	return s.Frame
}

func (s *sheet) drawVertical(rules []Rule) {
	for _, rule := range rules {
		if x, ok := s.Column(rule.At); ok {
			glyph := '┊'
			if rule.Solid {
				glyph = '│'
			}
			for y := s.Plot.Y; y < s.Plot.Bottom(); y++ {
				s.setBehind(x, y, glyph, rule.Style)
			}
		}
	}
	for _, rule := range rules {
		if x, ok := s.Column(rule.At); ok && rule.Label != "" {
			s.labelVertical(x, rule.Style.Span(rule.Label))
		}
	}
}

// labelVertical tries the upper rows, and in each the side nearer the edge first.
func (s *sheet) labelVertical(x int, label canvas.Span) {
	outer, inner := x+2, x-1-canvas.Width(label.Text)
	if x < s.Plot.X+s.Plot.W/2 {
		outer, inner = inner, outer
	}
	for y := s.Plot.Y; y < s.Plot.Y+max(3, s.Plot.H*2/3); y++ {
		if s.label(outer, y, label) || s.label(inner, y, label) {
			return
		}
	}
}

func (s *sheet) drawHorizontal(rules []Rule) {
	for _, rule := range rules {
		y, ok := s.Row(rule.At)
		if !ok {
			continue
		}
		if label := rule.Style.Span(rule.Label); rule.Label != "" {
			_ = s.label(s.Plot.Right()-canvas.Width(rule.Label), y, label) || s.label(s.Plot.X+1, y, label)
		}
		glyph := s.pick('┈', '.')
		if rule.Solid {
			glyph = '─'
		}
		for x := s.Plot.X; x < s.Plot.Right(); x++ {
			s.setBehind(x, y, glyph, rule.Style)
		}
	}
}

func (s *sheet) drawShade(shade Shade) {
	from, to := s.x.limit(shade.Lo), s.x.limit(shade.Hi)
	if !(from <= to && from < 1 && to > 0) {
		return
	}
	first, last := slot(from, s.Plot.W), slot(to, s.Plot.W)
	r := s.Plot.Intersect(canvas.Rect{X: s.Plot.X + first, Y: s.Plot.Y, W: last - first + 1, H: s.Plot.H})
	if w := canvas.Width(shade.Label); w > 0 && w <= r.W {
		x, label := r.X+(r.W-w)/2, shade.Style.Span(shade.Label)
		_ = s.label(x, r.Y, label) || s.label(x, r.Bottom()-1, label) || s.label(x, r.Y+r.H/2, label)
	}
	for y := r.Y; y < r.Bottom(); y++ {
		for x := r.X; x < r.Right(); x++ {
			if (x+2*y)%4 == 0 {
				s.setBehind(x, y, '·', shade.Style.Dim(1))
			}
		}
	}
	s.c.Restyle(r, func(style canvas.Style) canvas.Style { return style.On(shade.Style) })
}
