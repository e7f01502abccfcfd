package tui

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/quantscope/quantscope/internal/feature"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/safetext"
	"github.com/quantscope/quantscope/tui/canvas"
	"github.com/quantscope/quantscope/tui/prompt"
)

// ask opens the prompt for a command's value, or with "" the command line.
func (m *model) ask(command string) {
	files := fileCache{}
	m.prompt = prompt.New(command, func(text string) []completion { return m.completions(command, text, files) })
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
	name, _, _ := promptParts(s.prompt.Command, s.prompt.Text())
	if setting := settingNamed(name); setting.Name != "" {
		spans := s.knobHelp(setting)
		if setting.Kind != lab.Choice && setting.Kind != lab.Text {
			spans = append(spans, canvas.Muted.Span(" Takes "+setting.Values()+"."))
		}
		return append(spans, canvas.Muted.Span(" Now "), canvas.Text.Bold().Span(safetext.Line(setting.Show(s.preview.State))), canvas.Muted.Span("."))
	}
	usage := func(arg, help string) []canvas.Span {
		if arg != "" {
			arg = " " + arg
		}
		return []canvas.Span{canvas.Accent.Span(name + arg + ": "), canvas.Muted.Span(help)}
	}
	if verb, err := feature.All.Verb(name); err == nil && !verb.Internal {
		return usage(verb.Arg, verb.Help)
	}
	commands := Commands()
	if i := slices.IndexFunc(commands, func(c Command) bool { return c.Name == name }); i >= 0 {
		return usage(commands[i].Arg, commands[i].Help)
	}
	return []canvas.Span{canvas.Muted.Span("Type a setting and its value, such as "), canvas.Text.Span("bits 4"),
		canvas.Muted.Span(", or a command, such as "), canvas.Text.Span("stream 100"), canvas.Muted.Span(".")}
}
