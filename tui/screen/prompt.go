package screen

import (
	"cmp"
	"strings"

	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/safetext"
	"github.com/quantscope/quantscope/tui/canvas"
	"github.com/quantscope/quantscope/tui/complete"
	"github.com/quantscope/quantscope/tui/prompt"
)

// promptArea draws the line being typed, what it takes, and its completions.
func (d *Drawing) promptArea(above, remarks, bottom canvas.Rect) {
	d.onClick(d.Bounds(), Controls.Dismiss)
	guide := d.promptGuide()
	if d.Message.Text != "" {
		guide = d.remarksByUrgency()[0].spans
	}
	rows := max(remarks.H, min(len(canvas.Wrap(remarks.W-2, guide...)), 6))
	_, above = above.CutBottom(rows - remarks.H)
	remarks.Y, remarks.H = remarks.Bottom()-rows, rows
	d.Clear(remarks)
	d.Paragraph(remarks.Inset(1, 0), guide...)
	box := d.Prompt.DrawCompletions(d.Canvas, above, SideWidth(d.Bounds()), func(row canvas.Rect, completion prompt.Completion) {
		d.onClick(row, func(c Controls) { d.Prompt.Set(completion.Line) })
	})
	d.Targets = append(d.Targets, Target{Rect: box, Wheel: func(c Controls, direction int) { d.Prompt.Cycle(-direction) }})

	const hintsWidth = 51
	line := bottom.Inset(1, 0)
	if canvas.Width(d.Prompt.Command+" = "+d.Prompt.Text())+3 < line.W-hintsWidth {
		var hints canvas.Rect
		hints, line = line.CutRight(hintsWidth)
		d.hints(hints)
	}
	d.Prompt.DrawLine(d.Canvas, line)
}

// promptGuide explains the command being typed, or the completion just taken.
func (s Screen) promptGuide() []canvas.Span {
	name, _, _ := complete.Split(cmp.Or(s.Prompt.Command, s.Prompt.Text()))
	if setting := SettingNamed(name); setting.Name != "" {
		spans := s.knobHelp(setting)
		if setting.Kind != lab.Choice && setting.Kind != lab.Text {
			spans = append(spans, canvas.Muted.Span(" Takes "+setting.Values()+"."))
		}
		return append(spans, canvas.Muted.Span(" Now "), canvas.Text.Bold().Span(safetext.Line(setting.Show(s.Preview.State))), canvas.Muted.Span("."))
	}
	for _, command := range s.Vocabulary {
		if command.Name == name {
			return []canvas.Span{canvas.Accent.Span(strings.TrimSpace(name+" "+command.Arg) + ": "), canvas.Muted.Span(command.Help)}
		}
	}
	return []canvas.Span{canvas.Muted.Span("Type a setting and its value, such as "), canvas.Text.Span("bits 4"),
		canvas.Muted.Span(", or a command, such as "), canvas.Text.Span("stream 100"), canvas.Muted.Span(".")}
}
