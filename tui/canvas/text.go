package canvas

import (
	"iter"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/clipperhouse/displaywidth"

	"github.com/quantscope/quantscope/internal/numfmt"
)

// Span is a run of text in one style; Muted.Span("bits") makes one.
type Span struct {
	Text  string
	Style Style
}

// Align places text within its rectangle.
type Align uint8

// The alignments.
const (
	Left Align = iota
	Right
	Center
)

// Text draws s on the first row of r, and returns the rest of that row. Text
// that does not fit ends in an ellipsis, but no number loses its exponent. A tab
// or line break is drawn as a space, and any other control character as '?'.
func (c *Canvas) Text(r Rect, s string, style Style) (rest Rect) {
	_, rest = r.Row(0).CutLeft(c.Line(r, Left, Span{s, style}).W)
	return rest
}

// TextRight is Text against the right edge; it returns the part of the row before the text.
func (c *Canvas) TextRight(r Rect, s string, style Style) (rest Rect) {
	_, rest = r.Row(0).CutRight(c.Line(r, Right, Span{s, style}).W)
	return rest
}

// TextCenter is Text in the middle of the row.
func (c *Canvas) TextCenter(r Rect, s string, style Style) { c.Line(r, Center, Span{s, style}) }

// Line draws spans on the first row of r as Text does, and returns the cells they cover.
func (c *Canvas) Line(r Rect, align Align, spans ...Span) (used Rect) {
	r = r.Row(0)
	if r.Empty() {
		return Rect{X: r.X, Y: r.Y}
	}
	width := SpansWidth(spans...)
	if width > r.W {
		spans = keepExponent(spans, r.W)
		width = SpansWidth(spans...)
	}
	x, end := r.X, r.Right()
	switch {
	case width > r.W:
		end--
	case align == Right:
		x += r.W - width
	case align == Center:
		x += (r.W - width) / 2
	}
	start := x
	for _, span := range spans {
		for char, w := range characters(span.Text) {
			if x+w > end {
				c.Set(r, x, r.Y, '…', span.Style)
				return Rect{start, r.Y, x + 1 - start, 1}
			}
			c.putCharacter(x, r.Y, char, w, span.Style)
			x += w
		}
	}
	return Rect{start, r.Y, x - start, 1}
}

var withExponent = regexp.MustCompile(`\b\d+(\.\d+)?e[-+]?\d+\b`)

// keepExponent rounds the number that a cut at width would go through, or else
// leaves it out: 1.192e-7 without its end would read as about 1.
func keepExponent(spans []Span, width int) []Span {
	for i, span := range spans {
		for _, at := range withExponent.FindAllStringIndex(span.Text, -1) {
			before, number, after := span.Text[:at[0]], span.Text[at[0]:at[1]], span.Text[at[1]:]
			room := width - SpansWidth(spans[:i]...) - Width(before)
			if after != "" || SpansWidth(spans[i+1:]...) > 0 {
				room-- // for the ellipsis
			}
			if room <= 0 || len(number) <= room {
				continue
			}
			value, err := strconv.ParseFloat(number, 64)
			for digits := room; digits > 0 && err == nil; digits-- {
				if short := numfmt.Sig(value, digits); len(short) <= room {
					return keepExponent(slices.Concat(spans[:i], []Span{{before + short + after, span.Style}}, spans[i+1:]), width)
				}
			}
			return append(slices.Clip(spans[:i]), Span{before + "…", span.Style})
		}
	}
	return spans
}

// Width is the number of cells that s takes on one line.
func Width(s string) int {
	width := 0
	for _, w := range characters(s) {
		width += w
	}
	return width
}

// SpansWidth is the number of cells that spans take on one line.
func SpansWidth(spans ...Span) int {
	width := 0
	for _, span := range spans {
		width += Width(span.Text)
	}
	return width
}

func (c *Canvas) putCharacter(x, y int, char string, width int, style Style) {
	if !c.Bounds().Contains(x, y) || x+width > c.width {
		return
	}
	glyph, size := utf8.DecodeRuneInString(char)
	switch {
	case size == len(char):
	case c.ASCII: // an accented letter keeps its base
	default:
		glyph = ^rune(len(c.clusters))
		c.clusters = append(c.clusters, char)
	}
	c.put(x, y, cell{glyph, style})
	if width == 2 {
		c.put(x+1, y, cell{rightHalf, style})
	}
}

// characters yields what a reader sees as the characters of s, each safe to
// print, with its width of 1 or 2.
func characters(s string) iter.Seq2[string, int] {
	return func(yield func(string, int) bool) {
		all := displaywidth.StringGraphemes(printable(s, ' '))
		for all.Next() {
			if w := min(all.Width(), 2); w > 0 && !yield(all.Value(), w) {
				return
			}
		}
	}
}

// printable replaces whatever could move the cursor, start an escape sequence or reorder a line.
func printable(s string, newline rune) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r >= ' ' && r <= '~':
			return r
		case r == '\n':
			return newline
		case r == '\t' || r == '\r' || r == '\u2028' || r == '\u2029':
			return ' '
		case unicode.IsControl(r) || r == utf8.RuneError || unicode.Is(unicode.Bidi_Control, r):
			return '?'
		}
		return r
	}, s)
}

// narrow returns glyph if it prints in exactly one cell.
func narrow(glyph rune) rune {
	switch {
	case glyph >= ' ' && glyph <= '~', glyph >= '─' && glyph <= '▟', glyph >= '⠀' && glyph <= '⣿':
		return glyph
	case unicode.IsGraphic(glyph) && !unicode.IsMark(glyph) && displaywidth.Rune(glyph) == 1:
		return glyph
	}
	return '?'
}
