package diff

import (
	"fmt"
	"strings"

	"github.com/quantscope/quantscope/internal/checkpoint"
	"github.com/quantscope/quantscope/internal/checkpoint/diff"
	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/internal/safetext"
	"github.com/quantscope/quantscope/tui/canvas"
	"github.com/quantscope/quantscope/tui/panel"
	modelview "github.com/quantscope/quantscope/tui/view/model"
)

func (s *scene) tensorPanel() panel.Block {
	p := panel.Panel{Name: "tensor", Title: "Selected", Width: 44, Height: 6, Text: true, Draw: func(canvas.Rect) {}}
	if l := s.charts.Selection(); l != nil {
		p.Title, p.Notes, p.Draw = panel.Shortened(l.Name, 44), []string{numfmt.Shape(l.First.Shape)}, func(r canvas.Rect) { s.drawTensor(r.Inset(1, 0), l) }
	}
	return p.Block()
}

// drawTensor has the columns that a narrow table drops.
func (s *scene) drawTensor(r canvas.Rect, l *diff.Line) {
	if l.Skipped != "" {
		s.Canvas.Paragraph(r, canvas.Warning.Span("Not compared: "), canvas.Text.Span(safetext.Line(l.Skipped)))
		return
	}
	row, r := r.CutTop(1)
	s.Canvas.Line(row, canvas.Left, canvas.Input.Span(diff.FormatOf(l.First)), canvas.Muted.Span(s.Spelled(" → ")), canvas.Output.Span(diff.FormatOf(l.Second)),
		canvas.Muted.Span(fmt.Sprintf(", %.2f bits a value, %s", l.Second.StoredBits(), numfmt.Bytes(l.Second.Bytes))))
	if l.Worst != nil {
		spans := []canvas.Span{canvas.Muted.Span("worst rows")}
		for _, worst := range l.Worst {
			next := append(spans, canvas.Text.Span(fmt.Sprintf("  %d: ", worst.Index)), modelview.SQNRStyle(worst.SQNR).Span(numfmt.Decibels(worst.SQNR)))
			if canvas.SpansWidth(next...) <= r.W {
				spans = next
			}
		}
		row, r = r.CutTop(1)
		s.Canvas.Line(row, canvas.Left, spans...)
	}
	notes, warning := l.Notes(), l.Warning()
	if l.Second.InFile != l.Name {
		notes = append([]string{"the copy calls it " + l.Second.InFile}, notes...)
	}
	if clause := l.Output.Clause(); clause != "" && s.charts.Total.Outputs.Known > 0 {
		notes = append([]string{clause}, notes...)
	}
	if warning != "" && notes != nil {
		warning += "; "
	}
	s.Canvas.Paragraph(r, canvas.Warning.Span(warning), canvas.Muted.Span(safetext.Line(strings.Join(notes, "; "))))
}

func (s *scene) formatsPanel() panel.Block {
	return panel.Panel{Name: "formats", Title: "Formats of the weights", Width: 44, Height: 8, Text: true, Draw: s.drawFormats}.Block()
}

func (s *scene) drawFormats(r canvas.Rect) {
	formats, width := s.charts.Total.Formats, 0
	for _, f := range formats {
		width = max(width, len(f.Name))
	}
	s.Canvas.Table(r, canvas.Table{
		Columns: []canvas.Column{
			{Title: "stored", Width: min(width, r.W/3)}, panel.Figures("tensors", 0, 2), panel.Figures("values", 0, 1), panel.Figures("bits", 5, 0), panel.Figures("SQNR", 12, 0),
		},
		Rows: len(formats), Selected: -1,
		Cell: func(row, column int) canvas.Span {
			f := formats[row]
			if column == 0 {
				return canvas.Output.Span(f.Name)
			}
			return canvas.Text.Span([...]string{numfmt.Count(f.Tensors), numfmt.Percent(f.Share), fmt.Sprintf("%.2f", f.BitsPerValue()), f.Range(panel.Decibels)}[column-1])
		},
	})
}

func (s *scene) notesPanel() panel.Block {
	return panel.Panel{Name: "notes", Title: "Notes", Width: 40, Height: 8, Text: true, Draw: s.drawNotes}.Block()
}

func (s *scene) drawNotes(r canvas.Rect) {
	r = r.Inset(1, 0)
	say := func(style canvas.Style, sentences ...string) {
		for _, sentence := range sentences {
			r = s.Canvas.Paragraph(r, style.Span(safetext.Line(sentence)))
		}
	}
	if m := s.charts.Matching; m != nil {
		say(canvas.Warning, m.Notes...)
		say(canvas.Warning, diff.Warnings(s.charts.Lines)...)
		if n := len(m.Unread); n > 0 {
			say(canvas.Warning, fmt.Sprintf("%s not be read, as %s: %s.", numfmt.Plural(n, "tensor could", "tensors could"), m.Unread[0].Name, m.Unread[0].Reason))
		}
		say(canvas.Text, m.OnlyInOne(3)...)
	}
	outputs := s.charts.Total.Outputs
	faults, remarks := outputs.Sentences()
	say(canvas.Warning, faults...)
	if say(canvas.Text, remarks...); outputs.Known > 0 {
		say(canvas.Muted, s.Spelled(outputs.Least.Basis()), checkpoint.OutputCaveat)
	} else {
		say(canvas.Muted, diff.Caveat)
	}
}
