package train

import (
	"fmt"
	"slices"

	"github.com/quantscope/quantscope/internal/feature/train"
	"github.com/quantscope/quantscope/internal/nn/digits"
	"github.com/quantscope/quantscope/tui/canvas"
	"github.com/quantscope/quantscope/tui/panel"
)

// picture is a way to draw a digit, and the cells that it takes.
type picture struct {
	width, height int
	cell          func(pixels []float32, x, y int, ascii bool) (glyph rune, ink float32)
}

// smallDigit has two pixels in a cell, and largeDigit two cells for a pixel.
var (
	smallDigit = picture{digits.Side, digits.Side / 2, halfBlock}
	largeDigit = picture{2 * digits.Side, digits.Side, shadedBlock}
)

func halfBlock(pixels []float32, x, y int, ascii bool) (rune, float32) {
	const inked = 0.4
	upper, lower := pixels[2*y*digits.Side+x], pixels[(2*y+1)*digits.Side+x]
	glyphs := []rune(" ▀▄█")
	if ascii {
		glyphs = []rune(` "o#`)
	}
	switch {
	case upper > inked && lower > inked:
		return glyphs[3], (upper + lower) / 2
	case lower > inked:
		return glyphs[2], lower
	case upper > inked:
		return glyphs[1], upper
	}
	return glyphs[0], 0
}

func shadedBlock(pixels []float32, x, y int, ascii bool) (rune, float32) {
	glyphs, ink := []rune(" ░███"), pixels[y*digits.Side+x/2]
	if ascii {
		glyphs = []rune(" .+##")
	}
	return glyphs[min(int(ink*5), 4)], ink
}

func (s *scene) mistakesPanel(look picture) panel.Block {
	t := s.charts
	notes := []string{fmt.Sprintf("%d of %d held-out digits, after post-training quantization", t.Wrong, len(t.Float.Guesses)),
		fmt.Sprintf("%d of %d digits", t.Wrong, len(t.Float.Guesses))}
	if t.Steps > 0 {
		mended := len(t.Mistakes) - t.Wrong
		notes = []string{fmt.Sprintf("%d of %d held-out digits · training has mended %d", t.Wrong, len(t.Float.Guesses), mended),
			fmt.Sprintf("%d digits · %d mended", t.Wrong, mended)}
	}
	return panel.Panel{
		Name: "mistakes", Title: "Became wrong", Notes: notes, Width: 40, Height: look.height + 3, Text: true,
		Draw: func(r canvas.Rect) { s.drawMistakes(r, look) },
	}.Block()
}

func (s *scene) drawMistakes(r canvas.Rect, look picture) {
	mistakes := s.charts.Mistakes
	if len(mistakes) == 0 {
		s.Say(r, "Every digit that the float network reads right is still right.")
		return
	}
	for _, row := range r.Rows(ones(r.H / (look.height + 1))...) {
		for _, at := range row.Columns(ones(r.W / (look.width + 1))...) {
			if len(mistakes) > 0 {
				s.drawMistake(at.Center(look.width, look.height+1), look, mistakes[0])
				mistakes = mistakes[1:]
			}
		}
	}
}

// ones are the weights of n equal parts, and of at least one.
func ones(n int) []int { return slices.Repeat([]int{1}, max(n, 1)) }

func (s *scene) drawMistake(r canvas.Rect, look picture, m train.Mistake) {
	style := canvas.Text
	caption := []canvas.Span{canvas.Text.Bold().Span(fmt.Sprint(m.Label)), canvas.Muted.Span(" as "), canvas.Bad.Bold().Span(fmt.Sprint(m.Guess))}
	if m.Guess == m.Label {
		style, caption = canvas.Good, []canvas.Span{caption[0], canvas.Good.Span(" mended")}
	}
	foot, image := r.CutBottom(1)
	for y := range look.height {
		for x := range look.width {
			if glyph, ink := look.cell(m.Pixels, x, y, s.Canvas.ASCII); glyph != ' ' {
				s.Canvas.Set(image, image.X+x, image.Y+y, glyph, style.Dim(1.8*float64(1-ink)))
			}
		}
	}
	s.Canvas.Line(foot, canvas.Center, caption...)
}
