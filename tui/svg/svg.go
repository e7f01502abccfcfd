// Package svg draws a canvas as an SVG picture.
// It serves the quantscope command and is no promised API.
//
// Braille, blocks and borders become paths, one for each colour and weight, so
// that a chart does not depend on the viewer's fonts. The rest stays text. A
// picture has no ids and no style sheet, so any number can stand in one page.
package svg

import (
	"fmt"
	"html"
	"image/color"
	"strings"
	"unicode"

	"github.com/quantscope/quantscope/tui/canvas"
)

// A cell's size. Most monospaced fonts advance by 0.6 of their size.
const (
	cellWidth, cellHeight = 12, 24
	fontSize, baseline    = 20, 19
	margin                = 6
	fonts                 = "DejaVu Sans Mono,Menlo,Consolas,Liberation Mono,monospace"
)

// picture is a canvas being drawn, in layers from the back.
type picture struct {
	washes, shapes, strokes layer
	dots                    bitmap
	text                    strings.Builder
	ink                     color.RGBA // of plain text
}

// Encode returns the canvas as an svg element, which is also a whole file.
func Encode(c *canvas.Canvas, theme canvas.Theme) string {
	size := c.Bounds()
	p := &picture{dots: newBitmap(size), ink: theme.Paint(canvas.Text).Ink}
	for y := range size.H {
		p.row(c, theme, y)
	}
	p.dots.trace(&p.strokes)

	width, height := size.W*cellWidth+2*margin, size.H*cellHeight+2*margin
	var out strings.Builder
	fmt.Fprintf(&out, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="%d %[3]d %[1]d %[2]d">`+"\n", width, height, -margin)
	fmt.Fprintf(&out, `<rect x="%d" y="%[1]d" width="%d" height="%d" fill="%s"/>`+"\n", -margin, width, height, hex(theme.Paper()))
	fmt.Fprintf(&out, "<g shape-rendering=\"crispEdges\">\n%s%s</g>\n", &p.washes, &p.shapes)
	fmt.Fprintf(&out, "<g fill=\"none\" stroke-linecap=\"round\">\n%s</g>\n", &p.strokes)
	fmt.Fprintf(&out, "<g font-family=%q font-size=\"%d\" fill=%q>\n%s</g>\n</svg>\n", fonts, fontSize, hex(p.ink), &p.text)
	return out.String()
}

func (p *picture) row(c *canvas.Canvas, theme canvas.Theme, y int) {
	var words textRun
	for x, width := 0, c.Bounds().W; x < width; {
		char, style := c.Character(x, y)
		glyph, paint := rune(0), theme.Paint(style)
		if runes := []rune(char); len(runes) == 1 {
			glyph = runes[0]
		}
		// Cells that are alike make one shape.
		at := canvas.Rect{X: x, Y: y, W: max(canvas.Width(char), 1), H: 1}
		for ; (glyph == ' ' || stretches(glyph)) && at.Right() < width; at.W++ {
			if next, nextStyle := c.Character(at.Right(), y); next != char || nextStyle != style {
				break
			}
		}
		if paint.Back != theme.Paper() {
			p.washes.fill(paint.Back, 0, at, whole)
		}
		if glyph != ' ' && !p.draw(glyph, at, paint.Ink) {
			if !words.add(char, at, paint) {
				p.write(words)
				words = textRun{char, at, paint}
			}
		}
		x = at.Right()
	}
	p.write(words)
}

// textRun is characters of one look, with at most single spaces between them.
type textRun struct {
	text  string
	at    canvas.Rect
	paint canvas.Paint
}

// add extends the run, if the character can join it. One that is not ASCII
// may come from a font of another width, and would push its neighbours aside.
func (r *textRun) add(char string, at canvas.Rect, paint canvas.Paint) bool {
	gap := at.X - r.at.Right()
	if r.text == "" || gap > 1 || paint != r.paint || !isLatin(r.text) || !isLatin(char) {
		return false
	}
	r.text, r.at.W = r.text+strings.Repeat(" ", gap)+char, at.Right()-r.at.X
	return true
}

func isLatin(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxLatin1 })
}

func (p *picture) write(r textRun) {
	if r.text == "" {
		return
	}
	x, fit := r.at.X*cellWidth, fmt.Sprintf(` textLength="%d"`, r.at.W*cellWidth)
	switch {
	case !isLatin(r.text):
		x, fit = x+r.at.W*cellWidth/2, ` text-anchor="middle"`
	case r.at.W == 1:
		fit = ""
	}
	fmt.Fprintf(&p.text, `<text x="%d" y="%d"%s`, x, r.at.Y*cellHeight+baseline, fit)
	if r.paint.Ink != p.ink {
		fmt.Fprintf(&p.text, ` fill="%s"`, hex(r.paint.Ink))
	}
	if r.paint.Bold {
		p.text.WriteString(` font-weight="bold"`)
	}
	fmt.Fprintf(&p.text, ">%s</text>\n", html.EscapeString(notXML.Replace(r.text)))
}

// notXML replaces the only characters that a canvas may hold and XML may not.
var notXML = strings.NewReplacer("\ufffe", "?", "\uffff", "?")

func hex(c color.RGBA) string { return fmt.Sprintf("#%02x%02x%02x", c.R, c.G, c.B) }

// layer is paths by their attributes, in the order of first use.
type layer struct {
	order []string
	paths map[string][]byte
}

func (l *layer) add(attributes, format string, args ...any) {
	if l.paths == nil {
		l.paths = map[string][]byte{}
	}
	if l.paths[attributes] == nil {
		l.order = append(l.order, attributes)
	}
	l.paths[attributes] = fmt.Appendf(l.paths[attributes], format, args...)
}

func (l *layer) String() string {
	var out strings.Builder
	for _, attributes := range l.order {
		fmt.Fprintf(&out, "<path %s d=\"%s\"/>\n", attributes, l.paths[attributes])
	}
	return out.String()
}
