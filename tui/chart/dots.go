package chart

import (
	"math"

	"github.com/quantscope/quantscope/tui/canvas"
)

// Stroke is the pattern of a line.
type Stroke uint8

// The strokes.
const (
	Solid Stroke = iota
	Dashed
	Dotted
	Thick
	Scatter // the points alone
)

// inks reports whether the stroke covers the n-th dot along a line.
func (s Stroke) inks(n int) bool {
	switch s {
	case Dashed:
		return n%6 < 4
	case Dotted:
		return n%3 == 0
	}
	return true
}

func (s Stroke) sample(heavy bool) string {
	if heavy {
		return [...]string{Solid: "⠶⠶", Dashed: "⠶ ⠶", Dotted: "⠆⠰", Thick: "⠿⠿", Scatter: "⠛⣤"}[min(s, Scatter)]
	}
	return [...]string{Solid: "⠒⠒", Dashed: "⠒ ⠒", Dotted: "⠂⠐", Thick: "⠶⠶", Scatter: "⠡⠌"}[min(s, Scatter)]
}

// A braille character is a grid of dots, this many across and down.
const (
	dotsAcross = 2
	dotsDown   = 4
	braille    = '⠀'
)

// dotBits holds the bit of each dot in a braille character, from the bottom row up.
var dotBits = [dotsDown][dotsAcross]uint8{{0x40, 0x80}, {0x04, 0x20}, {0x02, 0x10}, {0x01, 0x08}}

// pen is how a line is drawn.
type pen struct {
	style  canvas.Style
	stroke Stroke
	ascii  rune // 0 picks a character by the line's direction
	covers bool
}

// width is in dots. A guide stays thin.
func (p pen) width(heavy bool) int {
	width := 1
	if p.stroke == Thick {
		width++
	}
	if heavy && p.style != canvas.Faint {
		width++
	}
	return width
}

type dotCell struct {
	bits uint8
	pen  pen
}

// dots is a bitmap over the plot, with (0, 0) at the bottom left.
type dots struct {
	w, h  int
	cells []dotCell
	heavy bool
}

func (s *sheet) newDots() *dots {
	return &dots{s.Plot.W * dotsAcross, s.Plot.H * dotsDown, make([]dotCell, s.Plot.W*s.Plot.H), s.c.Heavy}
}

func (d *dots) set(x, y int, p pen) {
	if x >= 0 && x < d.w && y >= 0 && y < d.h {
		cell := &d.cells[y/dotsDown*(d.w/dotsAcross)+x/dotsAcross]
		if cell.pen.style == canvas.Faint && p.style != canvas.Faint || p.covers && !cell.pen.covers {
			cell.bits = 0 // a guide would blur the curve whose colour it took
		}
		cell.bits |= dotBits[y%dotsDown][x%dotsAcross]
		cell.pen = p
	}
}

// spot is a position on both axes.
type spot struct{ x, y float64 }

func (p spot) valid() bool { return !math.IsNaN(p.x + p.y) }

// point draws a square as wide as the pen.
func (d *dots) point(at spot, p pen) {
	if !visible(at.x) || !visible(at.y) {
		return
	}
	size := p.width(d.heavy)
	x, y := min(slot(at.x, d.w), d.w-size), min(slot(at.y, d.h), d.h-size)
	for i := range size * size {
		d.set(x+i%size, y+i/size, p)
	}
}

// line draws the part of a line that is in view. Its pattern is fixed to the
// bitmap, so it does not depend on how many segments make up a curve.
func (d *dots) line(from, to spot, p pen) {
	from, to, ok := clipLine(from, to)
	if !ok {
		return
	}
	x0, y0 := slot(from.x, d.w), slot(from.y, d.h)
	dx, dy := slot(to.x, d.w)-x0, slot(to.y, d.h)-y0
	steep := math.Abs(to.y-from.y)*float64(d.h) > math.Abs(to.x-from.x)*float64(d.w)
	n := max(dx, -dx, dy, -dy)
	for i := 0; i <= n; i++ {
		t := float64(i) / float64(max(n, 1))
		x, y := x0+int(math.Round(t*float64(dx))), y0+int(math.Round(t*float64(dy)))
		along, asideX, asideY := x, 0, 1
		if steep {
			along, asideX, asideY = y, 1, 0
		}
		// The tip of a spike shows, whatever the pattern.
		if tip := (i == 0 || i == n) && max(dy, -dy) > dotsDown; tip || p.stroke.inks(along) {
			for _, aside := range []int{0, 1, -1}[:p.width(d.heavy)] {
				d.set(x+aside*asideX, y+aside*asideY, p)
			}
		}
	}
}

// clipLine cuts a line to the unit square, by Liang and Barsky's method.
func clipLine(a, b spot) (from, to spot, ok bool) {
	if visible(a.x) && visible(a.y) && visible(b.x) && visible(b.y) {
		return a, b, true
	}
	dx, dy := b.x-a.x, b.y-a.y
	enter, leave := 0.0, 1.0
	for _, edge := range [4][2]float64{{-dx, a.x}, {dx, 1 - a.x}, {-dy, a.y}, {dy, 1 - a.y}} {
		switch speed, distance := edge[0], edge[1]+slack; {
		case speed < 0:
			enter = max(enter, distance/speed)
		case speed > 0:
			leave = min(leave, distance/speed)
		case distance < 0:
			return a, b, false
		}
	}
	return spot{a.x + enter*dx, a.y + enter*dy}, spot{a.x + leave*dx, a.y + leave*dy}, enter <= leave
}

func (s *sheet) drawDots(d *dots) {
	for i, cell := range d.cells {
		if cell.bits != 0 {
			glyph := braille + rune(cell.bits)
			if s.c.ASCII {
				glyph = cell.ascii()
			}
			s.c.Set(s.Plot, s.Plot.X+i%s.Plot.W, s.Plot.Bottom()-1-i/s.Plot.W, glyph, cell.pen.look())
		}
	}
}

// look is bold, which most fonts answer with larger dots, unless the line is only a guide.
func (p pen) look() canvas.Style {
	if p.style == canvas.Faint {
		return p.style
	}
	return p.style.Bold()
}

func (cell dotCell) ascii() rune {
	if cell.pen.ascii != 0 {
		return cell.pen.ascii
	}
	const bottom, top, left, right = 0xc0, 0x09, 0x47, 0xb8
	switch b := cell.bits; {
	case b&left == left || b&right == right:
		return '|'
	case b&^bottom == 0:
		return '_'
	case b&top != 0 && b&bottom != 0:
		return '|'
	}
	return '-'
}
