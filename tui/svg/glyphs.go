package svg

import (
	"fmt"
	"image/color"
	"strings"

	"github.com/quantscope/quantscope/tui/canvas"
)

// part is a rectangle within a cell, in eighths from its top left.
type part struct{ x, y, w, h int }

var whole = part{0, 0, 8, 8}

// blocks are Unicode's block elements, and shades the opacity of those that are a pattern.
var (
	shades = map[rune]float64{'░': 0.3, '▒': 0.5, '▓': 0.75}
	blocks = func() map[rune][]part {
		top, bottom := part{0, 0, 8, 4}, part{0, 4, 8, 4}
		nw, ne, sw, se := part{0, 0, 4, 4}, part{4, 0, 4, 4}, part{0, 4, 4, 4}, part{4, 4, 4, 4}
		all := map[rune][]part{
			'▀': {top}, '▐': {{4, 0, 4, 8}}, '▔': {{0, 0, 8, 1}}, '▕': {{7, 0, 1, 8}}, '░': {whole}, '▒': {whole}, '▓': {whole},
			'▖': {sw}, '▗': {se}, '▘': {nw}, '▝': {ne}, '▚': {nw, se}, '▞': {ne, sw},
			'▙': {nw, bottom}, '▟': {ne, bottom}, '▛': {top, sw}, '▜': {top, se},
		}
		for n := 1; n <= 8; n++ {
			all['▀'+rune(n)], all['▐'-rune(n)] = []part{{0, 8 - n, 8, n}}, []part{{0, 0, n, 8}}
		}
		return all
	}()
)

// borders are the paths of box-drawing characters, from the middle of a cell.
var borders = map[rune]string{
	'│': "m0-12v24", '┃': "m0-12v24", '╵': "v-12", '╷': "v12", '╹': "v-12", '╻': "v12", '╴': "h-6", '╶': "h6", '╸': "h-6", '╺': "h6",
	'├': "h6m-6-12v24", '┤': "h-6m6-12v24", '┬': "v12m-6-12h12", '┴': "v-12m-6 12h12", '┼': "m-6 0h12m-6-12v24",
	'┌': "m6 0h-6v12", '┐': "m-6 0h6v12", '└': "m6 0h-6v-12", '┘': "m-6 0h6v-12",
	'╭': "m6 0q-6 0-6 6v6", '╮': "m-6 0q6 0 6 6v6", '╰': "m6 0q-6 0-6-6v-6", '╯': "m-6 0q6 0 6-6v-6",
	'╨': "m-6 0h12m-8 0v-12m4 0v12", '╌': "m-4 0h2m4 0h2", '┈': "m-4 0h0m4 0h0m4 0h0", '┊': "m0-10v4m0 4v4m0 4v4",
}

const heavyBorders = "━┃╹╻╸╺"

// stretches reports whether a row of the glyph is one wider glyph.
func stretches(glyph rune) bool {
	parts := blocks[glyph]
	return glyph == '─' || glyph == '━' || len(parts) == 1 && parts[0].w == whole.w
}

// draw draws a glyph over some cells, unless it is one to leave to a font.
func (p *picture) draw(glyph rune, at canvas.Rect, ink color.RGBA) (drawn bool) {
	weight, x, y := 2, at.X*cellWidth, at.Y*cellHeight+cellHeight/2
	if strings.ContainsRune(heavyBorders, glyph) {
		weight = 4
	}
	switch {
	case glyph >= '⠀' && glyph <= '⣿':
		p.dots.set(at.X, at.Y, glyph, ink)
	case blocks[glyph] != nil:
		for _, each := range blocks[glyph] {
			p.shapes.fill(ink, shades[glyph], at, each)
		}
	case stretches(glyph):
		p.strokes.add(pen(ink, weight), "M%d %dh%d", x, y, at.W*cellWidth)
	case borders[glyph] != "":
		p.strokes.add(pen(ink, weight), "M%d %d%s", x+cellWidth/2, y, borders[glyph])
	default:
		return false
	}
	return true
}

func pen(ink color.RGBA, weight int) string {
	return fmt.Sprintf(`stroke="%s" stroke-width="%d"`, hex(ink), weight)
}

// fill adds a part of some cells. An opacity of 0 is solid.
func (l *layer) fill(ink color.RGBA, opacity float64, at canvas.Rect, p part) {
	const across, down = cellWidth / 8.0, cellHeight / 8
	attributes := `fill="` + hex(ink) + `"`
	if opacity > 0 {
		attributes += fmt.Sprintf(` fill-opacity="%g"`, opacity)
	}
	width := float64(at.W*p.w) * across
	l.add(attributes, "M%g %dh%gv%dh%gz", float64(at.X*8+p.x)*across, at.Y*cellHeight+p.y*down, width, p.h*down, -width)
}

// bitmap holds the colour of each braille dot, two across and four down a cell.
type bitmap struct {
	canvas.Rect
	inks []color.RGBA
}

func newBitmap(cells canvas.Rect) bitmap {
	return bitmap{canvas.Rect{W: 2 * cells.W, H: 4 * cells.H}, make([]color.RGBA, 8*cells.W*cells.H)}
}

func (b bitmap) set(column, row int, glyph rune, ink color.RGBA) {
	for bit, at := range [8][2]int{{0, 0}, {0, 1}, {0, 2}, {1, 0}, {1, 1}, {1, 2}, {0, 3}, {1, 3}} {
		if glyph>>bit&1 != 0 {
			b.inks[(4*row+at[1])*b.W+2*column+at[0]] = ink
		}
	}
}

// trace joins dots of one colour that touch into strokes. One alone stays a dot.
func (b bitmap) trace(strokes *layer) {
	const pitch = cellWidth / 2
	for i, ink := range b.inks {
		if ink.A == 0 {
			continue
		}
		has := func(x, y int) bool { return b.Contains(x, y) && b.inks[y*b.W+x] == ink }
		// A diagonal would only cut the corner where there is a way round it.
		joins := func(x, y, dx, dy int) bool {
			return has(x+dx, y+dy) && (dx*dy == 0 || !has(x+dx, y) && !has(x, y+dy))
		}
		x, y, alone := i%b.W, i/b.W, true
		stroke := func(dx, dy int) {
			strokes.add(pen(ink, pitch), "M%d %dl%d %d", x*pitch+pitch/2, y*pitch+pitch/2, dx*pitch, dy*pitch)
		}
		for _, way := range [4][2]int{{1, 0}, {0, 1}, {1, 1}, {-1, 1}} {
			dx, dy, n := way[0], way[1], 0
			if joins(x, y, -dx, -dy) {
				alone = false
				continue // the stroke began further back
			}
			for joins(x+n*dx, y+n*dy, dx, dy) {
				n++
			}
			if n > 0 {
				stroke(n*dx, n*dy)
				alone = false
			}
		}
		if alone {
			stroke(0, 0)
		}
	}
}
