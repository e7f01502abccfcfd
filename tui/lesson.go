package tui

import (
	"context"
	"maps"
	"slices"

	tea "charm.land/bubbletea/v2"

	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/scenarios"
	"github.com/quantscope/quantscope/tui/worker"
)

// Lesson makes a show part of the course: its questions wait for an answer, and its end leads on.
type Lesson struct {
	// Place is the stop to open at.
	Place int
	// Retry, if set, is the only stops to visit.
	Retry []int
	// Keep is told of each new stop and each new score, by the worker.
	Keep func(scenarios.Status) error
}

// open returns the player's first call.
func (l *Lesson) open(m *model) playerCall {
	switch {
	case l != nil && l.Retry != nil:
		return func(p *scenarios.Player, ctx context.Context) error { return p.Jump(ctx, l.Retry[0]) }
	case l == nil || l.Place <= 0:
		return (*scenarios.Player).Next
	case m.Message.Text == "":
		m.Notify("This is where you left off. home starts the lesson again.")
	}
	return func(p *scenarios.Player, ctx context.Context) error { return p.Jump(ctx, l.Place) }
}

// goOn leaves a stop that is finished with. In a retry it leaps from an exercise to the next that was missed.
func (l *Lesson) goOn(ctx context.Context, p *scenarios.Player) error {
	s := p.Status()
	if s.Finished() {
		return errEnded
	}
	if l == nil || l.Retry == nil || s.Moving || !slices.Contains(l.Retry, s.Stop) && (s.Prediction == nil || !slices.Contains(l.Retry, s.Stop-1)) {
		return p.Next(ctx)
	}
	if next := slices.IndexFunc(l.Retry, func(stop int) bool { return stop > s.Stop }); next >= 0 {
		return p.Jump(ctx, l.Retry[next])
	}
	return errEnded
}

// keepProgress saves what the learner has just been shown.
func (m *model) keepProgress(was, now scenarios.Status) {
	if l := m.pacing.lesson; l != nil && (now.Stop != was.Stop || !maps.Equal(now.Scores, was.Scores)) {
		m.enqueue(&worker.Task{Kind: worker.Saving, Run: func(context.Context, *lab.Lab) (tea.Msg, error) { return nil, l.Keep(now) }})
	}
}

// selectTaught keeps the selection off a knob that is not shown. There may be none to select.
func (m *model) selectTaught() {
	if m.Shown().Knobs == nil || m.AllKnobs {
		return
	}
	if taught := m.TaughtKnobs(); !slices.Contains(taught, m.Knob) {
		m.Knob = append(taught, "")[0]
	}
}
