// Package course lists the lessons, and takes a learner through them.
package course

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	tea "charm.land/bubbletea/v2"

	"github.com/quantscope/quantscope/internal/safetext"
	"github.com/quantscope/quantscope/scenarios"
	"github.com/quantscope/quantscope/scenarios/progress"
	"github.com/quantscope/quantscope/tui/canvas"
	"github.com/quantscope/quantscope/tui/terminal"
)

// Course is the list of lessons to choose from.
type Course struct {
	Lessons  []scenarios.Lesson
	Progress progress.Course
	// Chosen is the index of the lesson that is offered.
	Chosen  int
	Warning string
	terminal.Look
}

// picker is the Bubble Tea model of the course's list.
type picker struct {
	Course
	opened, retry bool
	rows          []int // a lesson's index, or -1 for the heading of the next one's chapter
	width, height int
	colours       terminal.Colours
	list          canvas.TableFrame
}

// Number writes a lesson's number so that the digits line up, with or without a letter.
func Number(l scenarios.Lesson) string {
	digits := strings.TrimRightFunc(l.Number, unicode.IsLetter)
	return fmt.Sprintf("%2s%-1s", digits, l.Number[len(digits):])
}

// NameWidth is that of the longest name.
func (c Course) NameWidth() (width int) {
	for _, lesson := range c.Lessons {
		width = max(width, len(lesson.Name))
	}
	return width
}

// pick shows the course, and returns the index of the lesson to open, or -1,
// and whether to retry only what was missed in it.
func pick(course Course) (index int, retry bool, err error) {
	p := newPicker(course)
	p.colours = course.Theme.Detect()
	if err := terminal.Run(p, p.colours, func(*tea.Program) {}); err != nil || !p.opened {
		return -1, false, err
	}
	return p.Chosen, p.retry, nil
}

func newPicker(course Course) *picker {
	p := &picker{Course: course}
	for i, lesson := range p.Lessons {
		if i == 0 || lesson.Chapter != p.Lessons[i-1].Chapter {
			p.rows = append(p.rows, -1)
		}
		p.rows = append(p.rows, i)
	}
	return p
}

func (p *picker) missed(index int) []scenarios.Exercise {
	return p.Progress[p.Lessons[index].Name].Missed(p.Lessons[index].Exercises)
}

func (p *picker) Init() tea.Cmd { return terminal.AskBackground() }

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
		if row, ok := p.list.RowAt(msg.X, msg.Y); ok && !p.opened && msg.Button == tea.MouseLeft && p.rows[row] >= 0 {
			p.Chosen = p.rows[row]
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
	case "r":
		if p.retry = len(p.missed(p.Chosen)) > 0; p.retry {
			return p.press("enter")
		}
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
	return p.colours.View(c.ANSI(p.colours.Theme))
}

func (p *picker) draw(c *canvas.Canvas) {
	const widest, aboutRows = 90, 4
	page := c.Bounds().Center(widest, len(p.rows)+aboutRows+4)
	header, page := page.CutTop(1)
	hints, page := page.CutBottom(1)
	about, page := page.CutBottom(aboutRows)
	c.Line(header, canvas.Left, canvas.Input.Bold().Span(" quant"), canvas.Output.Bold().Span("scope"),
		canvas.Muted.Span("  A course in quantization, five minutes a lesson"))

	done := len(slices.DeleteFunc(slices.Clone(p.Lessons), func(l scenarios.Lesson) bool { return p.Progress[l.Name].Mark != progress.Done }))
	selected := slices.Index(p.rows, p.Chosen)
	p.list = c.List(page, canvas.List{
		Box:  canvas.Box{Title: "Lessons", Note: fmt.Sprintf("%d of %d done", done, len(p.Lessons))},
		Rows: len(p.rows), Selected: selected, Top: min(p.list.Top, selected-1), // with its heading
		Draw: func(r canvas.Rect, row int) {
			if p.rows[row] >= 0 {
				p.drawLesson(c, r, p.rows[row])
			} else {
				c.Fill(c.Text(r.Inset(1, 0), p.Lessons[p.rows[row+1]].Chapter+" ", canvas.Text.Bold()), '╌', canvas.Border.Dim(0.4))
			}
		},
	})
	p.drawAbout(c, about.Inset(2, 0))

	open, retry := " start  ", []canvas.Span(nil)
	if p.Progress[p.Lessons[p.Chosen].Name].Place > 0 {
		open = " go on where you left  "
	}
	if len(p.missed(p.Chosen)) > 0 {
		retry = []canvas.Span{canvas.Accent.Span("r"), canvas.Muted.Span(" retry what you missed  ")}
	}
	c.Line(hints.Inset(2, 0), canvas.Left, slices.Concat([]canvas.Span{canvas.Accent.Span("enter"), canvas.Muted.Span(open)}, retry, []canvas.Span{
		canvas.Accent.Span(terminal.KeyLabel("↑↓", p.ASCII)), canvas.Muted.Span(" choose  "), canvas.Accent.Span("q"), canvas.Muted.Span(" quit")})...)
}

// drawAbout describes the chosen lesson, or lists what was missed in it.
func (p *picker) drawAbout(c *canvas.Canvas, r canvas.Rect) {
	lesson, missed := p.Lessons[p.Chosen], p.missed(p.Chosen)
	if p.Warning != "" {
		r = c.Paragraph(r, canvas.Warning.Span(safetext.Line(p.Warning)))
	}
	if len(missed) < r.H {
		r = c.Paragraph(r, canvas.Text.Span(lesson.Description))
	}
	for i, e := range missed[:min(len(missed), max(r.H, 0))] {
		result := safetext.Line(string(p.Progress[lesson.Name].Results[e.Text]))
		c.Line(r.Row(i), canvas.Left, canvas.Warning.Span(fmt.Sprintf("%-8s", result)), canvas.Muted.Span(e.Text))
	}
}

func (p *picker) drawLesson(c *canvas.Canvas, row canvas.Rect, index int) {
	lesson := p.Lessons[index]
	title, mark := canvas.Text, canvas.Span{}
	switch p.Progress[lesson.Name].Mark {
	case progress.Done:
		title, mark = canvas.Muted, canvas.Good.Span("✓ done")
	case progress.Started:
		mark = canvas.Warning.Span("· started")
	case progress.NotStarted:
	}
	marks, rest := row.CutRight(10)
	name, rest := rest.CutRight(max(p.NameWidth(), len("x 10 missed")) + 2)
	if missed := len(p.missed(index)); missed > 0 {
		c.Text(name, fmt.Sprintf("✗ %d missed", missed), canvas.Warning)
	} else {
		c.Text(name, lesson.Name, canvas.Faint)
	}
	c.Line(rest, canvas.Left, canvas.Numbered(" "+Number(lesson), title.Span(lesson.Title), index == p.Chosen)...)
	c.Line(marks, canvas.Left, mark)
}
