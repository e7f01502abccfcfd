package tui

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/safetext"
	"github.com/quantscope/quantscope/tui/canvas"
	"github.com/quantscope/quantscope/tui/complete"
	"github.com/quantscope/quantscope/tui/prompt"
)

// Ask opens the prompt for a command's value, or with "" the command line.
func (m *model) Ask(command string) {
	completer := complete.Completer{
		Commands:  allCommands(),
		Arguments: func(name string) iter.Seq2[string, string] { return m.summary.Arguments[name] },
	}
	m.prompt = prompt.New(command, func(text string) []prompt.Completion { return completer.Complete(command, text) })
}

// edit passes a key to the prompt. Backspace on an empty line closes it.
func (m *model) edit(k tea.KeyPressMsg) {
	if m.prompt.Text() == "" && (k.Code == tea.KeyBackspace || k.Code == 'h' && k.Mod == tea.ModCtrl) {
		m.prompt = nil
	} else {
		m.prompt.Edit(k)
	}
}

func (m *model) submit() {
	command, line := m.prompt.Command, strings.TrimSpace(m.prompt.Text())
	m.prompt = nil
	switch {
	case line == "":
	case command != "":
		m.execute(command + " " + line)
	default:
		m.history = append(slices.DeleteFunc(m.history, func(earlier string) bool { return earlier == line }), line)
		m.execute(line)
	}
}

// promptArea draws the line being typed, what it takes, and its completions.
func (d *drawing) promptArea(above, remarks, bottom canvas.Rect) {
	d.onClick(d.Bounds(), func(m *model) { m.prompt = nil })
	guide := d.promptGuide()
	if d.message.text != "" {
		guide = d.remarksByUrgency()[0].spans
	}
	rows := max(remarks.H, min(len(canvas.Wrap(remarks.W-2, guide...)), 6))
	_, above = above.CutBottom(rows - remarks.H)
	remarks.Y, remarks.H = remarks.Bottom()-rows, rows
	d.Clear(remarks)
	d.Paragraph(remarks.Inset(1, 0), guide...)
	box := d.prompt.DrawCompletions(d.Canvas, above, sideWidth(d.Bounds()), func(row canvas.Rect, c prompt.Completion) {
		d.onClick(row, func(m *model) { m.prompt.Set(c.Line) })
	})
	d.targets = append(d.targets, target{Rect: box, wheel: func(m *model, direction int) { m.prompt.Cycle(-direction) }})

	const hintsWidth = 51
	line := bottom.Inset(1, 0)
	if canvas.Width(d.prompt.Command+" = "+d.prompt.Text())+3 < line.W-hintsWidth {
		var hints canvas.Rect
		hints, line = line.CutRight(hintsWidth)
		d.hints(hints)
	}
	d.prompt.DrawLine(d.Canvas, line)
}

// promptGuide explains the command being typed, or the completion just taken.
func (s screen) promptGuide() []canvas.Span {
	name, _, _ := complete.Split(cmp.Or(s.prompt.Command, s.prompt.Text()))
	if setting := settingNamed(name); setting.Name != "" {
		spans := s.knobHelp(setting)
		if setting.Kind != lab.Choice && setting.Kind != lab.Text {
			spans = append(spans, canvas.Muted.Span(" Takes "+setting.Values()+"."))
		}
		return append(spans, canvas.Muted.Span(" Now "), canvas.Text.Bold().Span(safetext.Line(setting.Show(s.preview.State))), canvas.Muted.Span("."))
	}
	for _, command := range allCommands() {
		if command.Name == name {
			return []canvas.Span{canvas.Accent.Span(strings.TrimSpace(name+" "+command.Arg) + ": "), canvas.Muted.Span(command.Help)}
		}
	}
	return []canvas.Span{canvas.Muted.Span("Type a setting and its value, such as "), canvas.Text.Span("bits 4"),
		canvas.Muted.Span(", or a command, such as "), canvas.Text.Span("stream 100"), canvas.Muted.Span(".")}
}
