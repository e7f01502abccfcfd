package tui

import (
	"context"
	"maps"
	"math"
	"slices"

	tea "charm.land/bubbletea/v2"

	"github.com/quantscope/quantscope/internal/feature"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/scenarios"
	"github.com/quantscope/quantscope/tui/panel"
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
	case m.message.text == "":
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

// shown is what a scenario lets the side panel show.
func (s *screen) shown() scenarios.Shown {
	if s.stage == nil {
		return scenarios.Shown{}
	}
	return s.stage.Shown
}

// taughtKnobs are those that a scenario shows, less what only steers another view's display.
func (s *screen) taughtKnobs() []string {
	view := s.views.Named(s.preview.View)
	names, own := s.allowedKnobs(), slices.Concat(view.Knobs, view.Also)
	for _, name := range onlyKnobs(s.shown().Knobs) {
		if !slices.Contains(names, name) && (!settingNamed(name).Display || slices.Contains(own, name)) {
			names = append(names, name)
		}
	}
	return names
}

// selectTaught keeps the selection off a knob that is not shown. There may be none to select.
func (m *model) selectTaught() {
	if m.shown().Knobs == nil || m.allKnobs {
		return
	}
	if taught := m.taughtKnobs(); !slices.Contains(taught, m.knob) {
		m.knob = append(taught, "")[0]
	}
}

// shownMetrics are the view's, as far as a scenario shows them.
func (s *screen) shownMetrics() []panel.Metric {
	shown := s.shown()
	return slices.DeleteFunc(slices.Clone(s.views.Named(s.snapshot.View).Metrics), func(m panel.Metric) bool {
		metric, _ := feature.All.Metric(m.Name)
		return !shown.Metric(m.Name) || m.Optional && math.IsNaN(metric.Of(s.snapshot))
	})
}
