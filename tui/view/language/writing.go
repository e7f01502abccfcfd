package language

import (
	"cmp"
	"strings"

	"github.com/quantscope/quantscope/internal/feature/language"
	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/internal/safetext"
	"github.com/quantscope/quantscope/tui/canvas"
	"github.com/quantscope/quantscope/tui/panel"
)

// partMark stands before the first token that the two texts do not share.
const partMark = "▸"

// shown returns a model's text as one printable line.
func (s *scene) shown(text string) string {
	newline := "↵"
	if s.Canvas.ASCII {
		newline = `\n`
	}
	return safetext.Line(strings.ReplaceAll(text, "\n", newline))
}

// prose is shown for running text, in which any run of line breaks is one mark.
func (s *scene) prose(text string) string {
	for strings.Contains(text, "\n\n") {
		text = strings.ReplaceAll(text, "\n\n", "\n")
	}
	return s.shown(strings.ReplaceAll(text, "\n", "\n "))
}

func (s *scene) writingPanel(side, height int) panel.Block {
	c, w := s.charts, s.charts.Writing[side]
	p := panel.Panel{Name: "float", Title: "Float", Twin: "quantized", Width: 22, Height: height, Hints: []panel.Hint{{Key: "i", Does: "prompt"}, {Key: "n", Does: "again"}}}
	shared, parted, known := c.SharedTokens()
	if side == 1 {
		p.Name, p.Title, p.Twin, p.Hints = "quantized", "Quantized", "float", nil
		short, _, _ := strings.Cut(c.Label, ",")
		width := strings.Fields(short + " -")[0]
		p.Notes = []string{c.Label, short, width}
		if more, ok := strings.CutPrefix(c.Label, s.Describe()); ok && more != "" { // the weights' grid is not all
			p.Notes = []string{c.Label, width + more, width + ", …"}
		}
		if known && parted {
			p.Hints = []panel.Hint{{Key: partMark, Does: "after " + numfmt.Plural(shared, "token", "tokens")}}
		} else if known {
			p.Hints = []panel.Hint{{Key: "=", Does: "the same text"}}
		}
	} else {
		p.Notes = []string{c.Model}
	}
	if w != nil && w.Stale {
		p.Notes = []string{"stale"}
	}
	p.Draw = func(r canvas.Rect) {
		if w == nil {
			s.sayWaiting(r)
			return
		}
		r = r.Inset(1, 0)
		s.textWidth = min(cmp.Or(s.textWidth, r.W), r.W)
		r.W = s.textWidth
		spans := s.writingSpans(w, side, shared, parted, max(r.W*r.H/3, r.W-2))
		lines := canvas.Wrap(r.W, spans...)
		// Both sides wrap alike up to the mark, so they scroll alike to keep it in sight.
		if parted {
			lines = lines[min(max(len(canvas.Wrap(r.W, spans[:2]...))-max(r.H-2, 1), 0), len(lines)):]
		}
		s.Canvas.Lines(r, lines)
		s.fade(r, w.Stale)
	}
	return p.Block()
}

// writingSpans starts with the end of the prompt, in at most so many cells, and then what the sides share.
func (s *scene) writingSpans(w *language.Writing, side, shared int, parted bool, room int) []canvas.Span {
	prompt := []rune(s.prose(w.Prompt))
	if len(prompt) > room {
		tail := string(prompt[len(prompt)-max(room-1, 0):])
		if _, words, ok := strings.Cut(tail, " "); ok {
			tail = words
		}
		prompt = []rune("…" + tail)
	}
	if !parted {
		shared = len(w.Pieces)
	}
	spans := []canvas.Span{canvas.Muted.Span(string(prompt)), canvas.Text.Span(s.prose(strings.Join(w.Pieces[:shared], "")))}
	if parted {
		first, style := s.prose(w.Pieces[shared]), sideStyles[side]
		word := strings.TrimLeft(first, " ")
		spans = append(spans, canvas.Text.Span(first[:len(first)-len(word)]), canvas.Warning.Bold().Span(partMark),
			style.Bold().Span(word), style.Span(s.prose(strings.Join(w.Pieces[shared+1:], ""))))
	}
	return append(spans, canvas.Faint.Span("…"))
}
