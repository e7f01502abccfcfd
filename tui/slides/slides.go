// Package slides makes one self-contained HTML page of a scenario: slides on a
// screen, and a handout on paper. It serves the quantscope command and is no promised API.
package slides

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/quantscope/quantscope/internal/safetext"
	"github.com/quantscope/quantscope/scenarios"
	"github.com/quantscope/quantscope/scenarios/measure"
	"github.com/quantscope/quantscope/tui/canvas"
	"github.com/quantscope/quantscope/tui/panel"
	"github.com/quantscope/quantscope/tui/screen"
	"github.com/quantscope/quantscope/tui/svg"
	"github.com/quantscope/quantscope/tui/terminal"
)

const (
	maxSlides = 500
	// narrationRows is the share of a screen's height that a slide gives to text.
	narrationRows = 7
)

var (
	//go:embed page.html
	page string
	//go:embed page.css
	style string
	//go:embed page.js
	script string
)

// Options say how the slides are drawn. They are light unless the theme is dark.
type Options struct {
	terminal.Look
	Views panel.Views
	// Width and Height are a whole slide's, in cells.
	Width, Height int
}

// Deck is a scenario's slides.
type Deck struct {
	Title, Description string
	Dark               bool
	Slides             []*Slide
	// Failed is the expectations that failed, and the goals that a solution missed.
	Failed []measure.Verdict
}

// Slide is one stop.
type Slide struct {
	Number                  int
	Label, Narration, Notes string
	Failed                  []measure.Verdict
	Picture                 template.HTML

	Choices []string
	Goal    string
	// These are hidden until they are asked for. Solved is the picture after a challenge's solution.
	Hints       []string
	Answer, Why string
	Solved      template.HTML
}

// maker plays a scenario, and takes a picture at each stop.
type maker struct {
	Options
	player *scenarios.Player
	memory panel.Memory // holds the axes still from slide to slide
}

// Make plays a scenario from its start, without waiting.
func Make(ctx context.Context, s *scenarios.Scenario, player *scenarios.Player, o Options) (*Deck, error) {
	if stops := player.Status().Stops; stops > maxSlides {
		return nil, fmt.Errorf("%s has %d stops, and slides can have at most %d", safetext.Line(s.Name), stops, maxSlides)
	}
	m := &maker{Options: o, player: player}
	deck := &Deck{Title: cmp.Or(s.Title, "Scenario"), Description: s.Description, Dark: o.Theme == "dark"}
	for _, summary := range player.Outline() {
		if err := m.play(ctx, player.Next); err != nil {
			return nil, err
		}
		now := player.Status()
		if now.Prediction != nil {
			deck.Slides[now.Stop-1].reveal(now.Prediction)
		}
		slide := &Slide{Number: now.Stop + 1, Narration: cmp.Or(now.Narration, summary), Notes: now.Notes, Failed: now.Failed}
		if err := m.fill(ctx, slide); err != nil {
			return nil, err
		}
		deck.Slides, deck.Failed = append(deck.Slides, slide), append(deck.Failed, slide.Failed...)
	}
	return deck, nil
}

// play starts something, and plays it to its end.
func (m *maker) play(ctx context.Context, start func(context.Context) error) error {
	if err := cmp.Or(ctx.Err(), start(ctx)); err != nil {
		return err
	}
	return m.player.Finish(ctx)
}

func (m *maker) fill(ctx context.Context, slide *Slide) (err error) {
	if slide.Picture, err = m.picture(ctx); err != nil {
		return err
	}
	switch now := m.player.Status(); {
	case now.Question != nil:
		slide.Label, slide.Choices = "Question", now.Question.Choices
		err = m.player.Answer(ctx, "")
		slide.reveal(m.player.Status().Question)
	case now.Attempt != nil:
		err = m.challenge(ctx, slide, now.Attempt)
	}
	return err
}

func (s *Slide) reveal(q *scenarios.Question) {
	if s.Answer, s.Why = q.Answer, q.Why; q.Choices != nil {
		s.Answer = fmt.Sprintf("%d. %s", slices.Index(q.Choices, q.Answer)+1, q.Answer)
	}
}

func (m *maker) challenge(ctx context.Context, slide *Slide, start *scenarios.Attempt) (err error) {
	for range start.HintsInAll {
		if err := m.player.Hint(ctx); err != nil {
			return err
		}
	}
	if err := m.play(ctx, m.player.Solve); err != nil {
		return err
	}
	end := m.player.Status().Attempt
	var wanted, found []string
	for _, v := range end.Goal {
		wanted, found = append(wanted, v.Metric.Label+" "+v.Goal()), append(found, v.Metric.Label+" "+v.Found())
		if !v.Passed() {
			slide.Failed = append(slices.Clip(slide.Failed), v)
		}
	}
	slide.Label, slide.Goal, slide.Hints = "Challenge", strings.Join(wanted, "; "), end.Hints
	slide.Answer, slide.Why = end.Solution, "Result: "+strings.Join(found, "; ")+"."
	slide.Solved, err = m.picture(ctx)
	return err
}

func (m *maker) picture(ctx context.Context) (template.HTML, error) {
	snapshot, err := m.player.Lab().Snapshot(ctx)
	if err != nil {
		return "", err
	}
	c := canvas.New(m.Width, m.Height-narrationRows)
	c.ASCII = m.ASCII
	screen.Still(c, m.Views, &m.memory, snapshot, m.player.Status())
	return template.HTML(svg.Encode(c, canvas.Theme{Light: m.Theme != "dark"})), nil // Encode escapes its text
}

var beforeUnit = regexp.MustCompile(`(\d) (%|(?:dB|[kMG]B)\b)`)

// unbroken keeps a number on one line with its unit.
func unbroken(text string) string { return beforeUnit.ReplaceAllString(text, "$1\u00a0$2") }

// Write writes the page.
func (d *Deck) Write(w io.Writer) error {
	return template.Must(template.New("page").Funcs(template.FuncMap{"unbroken": unbroken}).Parse(page)).Execute(w, struct {
		*Deck
		Style  template.CSS
		Script template.JS
	}{d, template.CSS(style), template.JS(script)})
}
