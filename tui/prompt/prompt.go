// Package prompt is a line being typed, with history and completion. It knows no command.
package prompt

import (
	"fmt"
	"strings"

	"charm.land/bubbles/v2/textinput"
	tea "charm.land/bubbletea/v2"

	"github.com/quantscope/quantscope/internal/safetext"
	"github.com/quantscope/quantscope/tui/canvas"
)

// Completion is one way to go on with a prompt.
type Completion struct {
	Line        string // the prompt's text once it is taken
	Label, Help string
}

// Prompt is a command line, or the value for one command.
type Prompt struct {
	Command     string // empty on the command line
	Completions []Completion

	input    textinput.Model
	complete func(text string) []Completion
	chosen   int // the completion in the text, or -1

	recalled int    // how far back in the history the text is from
	draft    string // what was typed before going back
}

// New returns an empty prompt, which asks complete for the completions of each new text.
func New(command string, complete func(text string) []Completion) *Prompt {
	p := &Prompt{Command: command, input: textinput.New(), complete: complete}
	p.input.SetVirtualCursor(false)
	p.input.Focus()
	p.suggest()
	return p
}

func (p *Prompt) suggest() { p.Completions, p.chosen = p.complete(p.Text()), -1 }

// Text is what has been typed.
func (p *Prompt) Text() string { return p.input.Value() }

// Set replaces the text.
func (p *Prompt) Set(text string) {
	p.input.SetValue(text)
	p.input.CursorEnd()
	p.suggest()
}

// Edit takes a key or a paste, as a Bubbles text input does.
func (p *Prompt) Edit(msg tea.Msg) {
	p.input, _ = p.input.Update(msg)
	p.suggest()
}

// EraseWord deletes the word before the cursor. Each part of FOLDER/FILE:TENSOR is a word.
func (p *Prompt) EraseWord() {
	text, cursor := []rune(p.Text()), p.input.Position()
	before := strings.TrimRight(string(text[:cursor]), " /:")
	kept := before[:strings.LastIndexAny(before, " /:")+1]
	p.Set(kept + string(text[cursor:]))
	p.input.SetCursor(len([]rune(kept)))
}

// Recall goes through a history, whose oldest line is first. For a value, it goes through the choices.
func (p *Prompt) Recall(history []string, direction int) {
	if p.Command != "" {
		p.Cycle(direction)
		return
	}
	if p.recalled == 0 {
		p.draft = p.Text()
	}
	if p.recalled = min(max(p.recalled-direction, 0), len(history)); p.recalled == 0 {
		p.Set(p.draft)
	} else {
		p.Set(history[len(history)-p.recalled])
	}
}

// Complete is Cycle, but after the only completion it offers what may follow.
func (p *Prompt) Complete(direction int) {
	if p.Cycle(direction); len(p.Completions) == 1 {
		p.suggest()
	}
}

// Cycle takes the next or the previous completion.
func (p *Prompt) Cycle(direction int) {
	count := len(p.Completions)
	if count == 0 {
		return
	}
	if direction < 0 {
		p.chosen = max(p.chosen, 0)
	}
	p.chosen = (p.chosen + direction + count) % count
	p.input.SetValue(p.Completions[p.chosen].Line)
	p.input.CursorEnd()
}

// DrawLine scrolls sideways to keep the cursor in sight, and shows invisible characters as escapes.
func (p *Prompt) DrawLine(c *canvas.Canvas, r canvas.Rect) {
	lead := ":"
	if p.Command != "" {
		lead = p.Command + " = "
	}
	r = c.Text(r, lead, canvas.Accent.Bold())
	text, cursor := []rune(p.Text()+" "), p.input.Position()
	shown := func(from, to int) string { return safetext.Line(string(text[from:min(to, len(text))])) }
	from := max(cursor-r.W, 0)
	for from < cursor && canvas.Width(shown(from, cursor)) > r.W-2 {
		from++
	}
	c.Line(r, canvas.Left, canvas.Text.Span(shown(from, cursor)), canvas.Accent.Reverse().Span(shown(cursor, cursor+1)),
		canvas.Text.Span(strings.TrimSuffix(shown(cursor+1, cursor+1+r.W), " ")))
}

// DrawCompletions draws a list at the foot of r, and returns its box. It tells placed of each row.
func (p *Prompt) DrawCompletions(c *canvas.Canvas, r canvas.Rect, leastWidth int, placed func(canvas.Rect, Completion)) (box canvas.Rect) {
	all, labels, helps, note := p.Completions, 0, 0, "tab"
	if len(all) == 0 {
		return box
	}
	for _, each := range all {
		labels, helps = max(labels, canvas.Width(each.Label)), max(helps, canvas.Width(each.Help))
	}
	box, _ = r.CutBottom(min(len(all), max(r.H/3, 8)) + 2)
	box, _ = box.CutLeft(max(labels+helps+7, leastWidth))
	if p.chosen >= 0 {
		note = fmt.Sprintf("%d of %d", p.chosen+1, len(all))
	}
	c.List(box, canvas.List{
		Box: canvas.Box{Title: "Complete", Note: note, Highlight: true}, Rows: len(all), Selected: p.chosen,
		Draw: func(row canvas.Rect, i int) {
			style := canvas.Text
			if i == p.chosen {
				style = canvas.Accent.Bold()
			}
			label, help := row.Inset(1, 0).CutLeft(labels + 2)
			c.Text(label, safetext.Line(all[i].Label), style)
			c.Text(help, safetext.Line(all[i].Help), canvas.Muted)
			placed(row, all[i])
		},
	})
	return box
}
