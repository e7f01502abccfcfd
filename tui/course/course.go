// Package course is the screen that lists the lessons.
package course

import (
	"fmt"
	"slices"

	tea "charm.land/bubbletea/v2"

	"github.com/quantscope/quantscope/internal/safetext"
	"github.com/quantscope/quantscope/scenarios"
	"github.com/quantscope/quantscope/tui/canvas"
	"github.com/quantscope/quantscope/tui/terminal"
)

// Course is the list of lessons to choose from.
type Course struct {
	Lessons  []scenarios.Lesson
	Progress scenarios.Progress
	// Chosen is the index of the lesson that is offered.
	Chosen  int
	Warning string
	terminal.Look
}

// picker is the Bubble Tea model of the course's list.
type picker struct {
	Course
	opened        bool
	width, height int
	colours       terminal.Colours
	list          canvas.TableFrame
}

// Pick shows the course, and returns the index of the lesson to open, or -1.
func Pick(course Course) (int, error) {
	p := &picker{Course: course, colours: course.Theme.Detect()}
	if err := terminal.Run(p, p.colours, func(*tea.Program) {}); err != nil || !p.opened {
		return -1, err
	}
	return p.Chosen, nil
}

func (p *picker) Init() tea.Cmd { return tea.RequestBackgroundColor }

func (p *picker) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		p.width, p.height = msg.Width, msg.Height
	case tea.BackgroundColorMsg:
		p.colours.TakeBackground(msg)
	case tea.KeyPressMsg:
		return p, p.press(msg.String())
	case tea.MouseWheelMsg:
		return p, p.press(map[tea.MouseButton]string{tea.MouseWheelUp: "up", tea.MouseWheelDown: "down"}[msg.Button])
	case tea.MouseClickMsg:
		if row, ok := p.list.RowAt(msg.X, msg.Y); ok && !p.opened && msg.Button == tea.MouseLeft {
			p.Chosen = row
			return p, p.press("enter")
		}
	}
	return p, nil
}

func (p *picker) press(name string) tea.Cmd {
	count := len(p.Lessons)
	if p.opened {
		return nil
	}
	switch name {
	case "up", "k", "pgup":
		p.Chosen = (p.Chosen + count - 1) % count
	case "down", "j":
		p.Chosen = (p.Chosen + 1) % count
	case "home":
		p.Chosen = 0
	case "end":
		p.Chosen = count - 1
	case "enter", "ctrl+j", "space", "pgdown":
		p.opened = true
		return tea.Quit
	case "T":
		p.colours.Light = !p.colours.Light
	case "ctrl+z":
		return tea.Suspend
	case "q", "esc", "ctrl+c":
		return tea.Quit
	}
	return nil
}

func (p *picker) View() tea.View {
	c := &canvas.Canvas{ASCII: p.ASCII}
	c.Reset(p.width, p.height)
	p.draw(c)
	return tea.View{Content: c.ANSI(p.colours.Theme), AltScreen: true, MouseMode: tea.MouseModeCellMotion}
}

func (p *picker) draw(c *canvas.Canvas) {
	const widest, aroundList = 90, 7
	page := c.Bounds().Center(widest, len(p.Lessons)+aroundList)
	header, page := page.CutTop(1)
	hints, page := page.CutBottom(1)
	about, page := page.CutBottom(3)
	c.Line(header, canvas.Left, canvas.Input.Bold().Span(" quant"), canvas.Output.Bold().Span("scope"),
		canvas.Muted.Span("  A course in quantization, five minutes a lesson"))

	done := len(slices.DeleteFunc(slices.Clone(p.Lessons), func(l scenarios.Lesson) bool { return p.Progress[l.Name] != scenarios.Done }))
	p.list = c.List(page, canvas.List{
		Box:  canvas.Box{Title: "Lessons", Note: fmt.Sprintf("%d of %d done", done, len(p.Lessons))},
		Rows: len(p.Lessons), Selected: p.Chosen, Top: p.list.Top,
		Draw: func(row canvas.Rect, index int) { p.drawLesson(c, row, index) },
	})

	about = c.Paragraph(about.Inset(2, 0), canvas.Text.Span(p.Lessons[p.Chosen].Description))
	c.Paragraph(about, canvas.Warning.Span(safetext.Line(p.Warning)))
	c.Line(hints.Inset(2, 0), canvas.Left, canvas.Accent.Span("enter"), canvas.Muted.Span(" start  "),
		canvas.Accent.Span(terminal.KeyLabel("↑↓", p.ASCII)), canvas.Muted.Span(" choose  "), canvas.Accent.Span("q"), canvas.Muted.Span(" quit"))
}

func (p *picker) drawLesson(c *canvas.Canvas, row canvas.Rect, index int) {
	lesson := p.Lessons[index]
	title, mark := canvas.Text, canvas.Span{}
	switch p.Progress[lesson.Name] {
	case scenarios.Done:
		title, mark = canvas.Muted, canvas.Good.Span("✓ done")
	case scenarios.Started:
		mark = canvas.Warning.Span("· started")
	case scenarios.NotStarted:
	}
	marks, rest := row.CutRight(10)
	name, rest := rest.CutRight(17)
	c.Line(rest, canvas.Left, canvas.Numbered(lesson.Number, title.Span(lesson.Title), index == p.Chosen)...)
	c.Text(name, lesson.Name, canvas.Faint)
	c.Line(marks, canvas.Left, mark)
}
