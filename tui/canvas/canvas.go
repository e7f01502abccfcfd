// Package canvas is a grid of terminal cells to draw a screen into.
// It serves the quantscope command and is no promised API.
//
// Every drawing call takes a [Rect] and touches nothing outside it, at any size
// down to 0×0. Coordinates are absolute, with (0, 0) at the top left. A cell
// holds a [Style], which names a meaning; a [Theme] turns meanings into colours
// only when the canvas is rendered.
//
//	c := canvas.New(80, 24)
//	side, rest := c.Bounds().CutLeft(24)
//	inside := c.Box(side, canvas.Box{Title: "Settings"})
//	c.Text(inside.Row(0), "bits", canvas.Muted)
//	c.TextRight(inside.Row(0), "◀ 4 ▶", canvas.Accent.Bold())
//	c.Paragraph(rest, canvas.Text.Span("Most of the error is "), canvas.Clipped.Span("clipping"))
//	screen := c.ANSI(canvas.Theme{Profile: colorprofile.TrueColor})
package canvas

import (
	"slices"
	"unicode/utf8"
)

// A cell's glyph is a rune, or rightHalf, or ^i for the canvas's clusters[i].
type cell struct {
	glyph rune
	style Style
}

// rightHalf fills the second cell of a wide character.
const rightHalf rune = 0

var blank = cell{glyph: ' '}

// Canvas is a reusable screen. The zero value is 0×0. It is not safe for concurrent use.
type Canvas struct {
	// ASCII restricts the output to ASCII. Set it before drawing, because bars
	// and charts then choose other marks.
	ASCII bool
	// Heavy makes charts draw their lines a dot wider, for a projector.
	Heavy bool

	width, height int
	cells         []cell
	clusters      []string // characters of more than one rune
	out           []byte
	escapes       map[escapeKey]string
}

// New returns a blank canvas.
func New(width, height int) *Canvas {
	c := new(Canvas)
	c.Reset(width, height)
	return c
}

// Reset blanks the canvas and sets its size, reusing its memory.
func (c *Canvas) Reset(width, height int) {
	c.width, c.height = max(width, 0), max(height, 0)
	n := c.width * c.height
	c.cells = slices.Grow(c.cells[:0], n)[:n]
	for i := range c.cells {
		c.cells[i] = blank
	}
	c.clusters = c.clusters[:0]
	if c.escapes == nil {
		c.escapes = map[escapeKey]string{}
	}
}

// Bounds is the whole canvas.
func (c *Canvas) Bounds() Rect { return Rect{W: c.width, H: c.height} }

// Set draws a glyph at (x, y) if that is inside clip. A glyph that is not one
// cell wide is drawn as '?'; [Canvas.Text] takes those.
func (c *Canvas) Set(clip Rect, x, y int, glyph rune, style Style) {
	if clip.Contains(x, y) && c.Bounds().Contains(x, y) {
		c.put(x, y, cell{narrow(glyph), style})
	}
}

// At returns the glyph and style at (x, y); off the canvas that is a space.
// The second cell of a wide character is 0.
func (c *Canvas) At(x, y int) (rune, Style) {
	if !c.Bounds().Contains(x, y) {
		return ' ', Text
	}
	at := c.cells[y*c.width+x]
	if at.glyph < 0 {
		at.glyph, _ = utf8.DecodeRuneInString(c.clusters[^at.glyph])
	}
	return at.glyph, at.style
}

// Character is [Canvas.At] with all of a character, as it is printed.
func (c *Canvas) Character(x, y int) (string, Style) {
	if !c.Bounds().Contains(x, y) {
		return " ", Text
	}
	at := c.cells[y*c.width+x]
	return string(c.appendGlyph(nil, at.glyph)), at.style
}

// Fill covers r with a glyph.
func (c *Canvas) Fill(r Rect, glyph rune, style Style) {
	r, with := r.Intersect(c.Bounds()), cell{narrow(glyph), style}
	for y := r.Y; y < r.Bottom(); y++ {
		for x := r.X; x < r.Right(); x++ {
			c.put(x, y, with)
		}
	}
}

// Clear blanks r, as for an overlay.
func (c *Canvas) Clear(r Rect) { c.Fill(r, ' ', Text) }

// Restyle changes the style of what is already drawn in r.
func (c *Canvas) Restyle(r Rect, change func(Style) Style) {
	r = r.Intersect(c.Bounds())
	for y := r.Y; y < r.Bottom(); y++ {
		for x := r.X; x < r.Right(); x++ {
			at := &c.cells[y*c.width+x]
			at.style = change(at.style)
		}
	}
}

// Select puts the Selection background behind what is already drawn in r.
func (c *Canvas) Select(r Rect) {
	c.Restyle(r, func(s Style) Style { return s.On(Selection) })
}

// put writes a cell that is on the canvas, and blanks what is left of a wide character that it splits.
func (c *Canvas) put(x, y int, with cell) {
	i := y*c.width + x
	if c.cells[i].glyph == rightHalf {
		c.cells[i-1].glyph = ' '
	}
	if x+1 < c.width && c.cells[i+1].glyph == rightHalf {
		c.cells[i+1].glyph = ' '
	}
	c.cells[i] = with
}

// Plain renders the canvas as lines of text, without colour, trailing blanks or a final newline.
func (c *Canvas) Plain() string {
	out := c.out[:0]
	for y := range c.height {
		if y > 0 {
			out = append(out, '\n')
		}
		row := c.cells[y*c.width:][:c.width]
		for _, at := range row {
			out = c.appendGlyph(out, at.glyph)
		}
		for len(out) > 0 && out[len(out)-1] == ' ' {
			out = out[:len(out)-1]
		}
	}
	c.out = out
	return string(out)
}

// ANSI renders the canvas for a terminal. Each line is of full
// width and ends in the terminal's own style; there is no final newline.
func (c *Canvas) ANSI(theme Theme) string {
	out := c.out[:0]
	for y := range c.height {
		if y > 0 {
			out = append(out, '\n')
		}
		current, solid := Text, false
		for x, at := range c.cells[y*c.width:][:c.width] {
			style := theme.visible(at.style)
			// Many fonts stop a block short of the top of its cell, which would slice
			// a bar into pieces. The background fills the seam.
			block := (at.glyph == '█' || at.glyph == '▀') && c.continuesBar(x, y) && theme.canBack(style)
			if block && at.glyph == '▀' {
				at.glyph, style, block = '▄', style.Reverse(), false
			}
			// A space need not end a run if it looks the same in both styles.
			if block != solid || style != current && (at.glyph != ' ' || style.showsOnSpace() || current.showsOnSpace()) {
				out, current, solid = append(out, c.escape(escapeKey{theme, style, block})...), style, block
			}
			out = c.appendGlyph(out, at.glyph)
		}
		if current != Text {
			out = append(out, "\x1b[0m"...)
		}
	}
	c.out = out
	return string(out)
}

type escapeKey struct {
	theme  Theme
	style  Style
	backed bool
}

// escape caches [Theme.escape].
func (c *Canvas) escape(key escapeKey) string {
	sequence, known := c.escapes[key]
	if !known {
		sequence = key.theme.escape(key.style, key.backed)
		c.escapes[key] = sequence
	}
	return sequence
}

// continuesBar reports whether an upright bar of the cell's role comes down to
// it. One with half-width edges does not count, since their seams would remain.
func (c *Canvas) continuesBar(x, y int) bool {
	above, style := c.At(x, y-1)
	left, _ := c.At(x-1, y)
	right, _ := c.At(x+1, y)
	return !c.ASCII && above >= '▁' && above <= '█' && left != '▐' && right != '▌' &&
		style.Role() == c.cells[y*c.width+x].style.Role()
}

func (c *Canvas) appendGlyph(out []byte, glyph rune) []byte {
	switch {
	case glyph > 0 && glyph < utf8.RuneSelf:
		return append(out, byte(glyph))
	case c.ASCII:
		return append(out, toASCII(glyph))
	case glyph == rightHalf:
		return out
	case glyph < 0:
		return append(out, c.clusters[^glyph]...)
	}
	return utf8.AppendRune(out, glyph)
}
