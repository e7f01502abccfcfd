package model

import (
	"slices"
	"strings"

	"github.com/quantscope/quantscope/internal/checkpoint"
	"github.com/quantscope/quantscope/internal/feature/model"
	"github.com/quantscope/quantscope/internal/safetext"
	"github.com/quantscope/quantscope/tui/canvas"
	"github.com/quantscope/quantscope/tui/panel"
)

// warningLines is the room for the warnings above the table. The notes have them whole.
const warningLines = 2

// drawWarnings returns the rest of r.
func (s *scene) drawWarnings(r canvas.Rect) canvas.Rect {
	if len(s.charts.Warnings) == 0 {
		return r
	}
	text := canvas.Warning.Span(s.Spelled(strings.Join(s.charts.Warnings, " ")))
	top, rest := r.CutTop(min(len(canvas.Wrap(r.W-4, text)), warningLines))
	s.Canvas.Paragraph(top.Inset(2, 0), text)
	return rest
}

// withNotes adds a page for the notes, if there are any.
func (s *scene) withNotes(pages ...panel.Block) panel.Layout {
	m := s.charts
	skipped := slices.ContainsFunc(m.Tensors, func(t *checkpoint.Tensor) bool { return t.Skipped != "" })
	if skipped || len(m.Warnings)+len(m.Rest)+len(m.Remarks) > 0 {
		pages = append(pages, panel.Panel{Name: "notes", Title: "Notes on " + m.Label, Width: 44, Height: 8, Draw: s.drawNotes}.Block())
	}
	return panel.Pages(pages...)
}

func (s *scene) drawNotes(r canvas.Rect) {
	m := s.charts
	r = r.Inset(1, 0)
	say := func(style canvas.Style, sentences ...string) {
		for _, sentence := range sentences {
			if sentence != "" && !r.Empty() {
				_, r = s.Canvas.Paragraph(r, style.Span(s.Spelled(sentence))).CutTop(1)
			}
		}
	}
	say(canvas.Warning, m.Warnings...)
	say(canvas.Text, model.LeftOut(m.Rest))
	say(canvas.Text, m.Remarks...)
	for _, t := range m.Tensors {
		if t.Skipped != "" && !r.Empty() {
			r = s.Canvas.Paragraph(r, canvas.Text.Span(safetext.Line(t.Name)), canvas.Muted.Span(" is skipped: "+safetext.Line(t.Skipped)+"."))
		}
	}
}
