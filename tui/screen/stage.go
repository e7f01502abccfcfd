package screen

import (
	"math"
	"slices"

	"github.com/quantscope/quantscope/internal/feature"
	"github.com/quantscope/quantscope/scenarios"
	"github.com/quantscope/quantscope/tui/exercise"
	"github.com/quantscope/quantscope/tui/panel"
)

// Stage is what the screen shows of a scenario.
type Stage struct {
	scenarios.Status
	Outline                  []string
	Autoplay, Lesson, Filmed bool
	Speed                    float64
	Top                      int  // the first line shown of a long narration
	PageTurned               bool // away from the highlight
	Reply                    exercise.Reply
}

func (s *Screen) Question() *scenarios.Question {
	if s.Stage == nil {
		return nil
	}
	return s.Stage.Question
}

func (s *Screen) Attempt() *scenarios.Attempt {
	if s.Stage == nil {
		return nil
	}
	return s.Stage.Attempt
}

// Sealed reports whether a spotlight guards a blind challenge that is not judged yet.
func (s *Screen) Sealed() bool { return s.Shown().Withheld != nil && s.Stage.Alone }

func (s *Screen) Highlight() string {
	if s.Stage == nil || s.Stage.PageTurned && !s.Sealed() {
		return ""
	}
	return s.Stage.Highlight
}

// forbids reports whether an open challenge leaves out a setting or a command.
func (s *Screen) forbids(name string) bool {
	a := s.Attempt()
	return a != nil && a.Allow != nil && !slices.Contains(a.Allow, name)
}

func onlyKnobs(names []string) (knobs []string) {
	for _, name := range names {
		if name != "view" && SettingNamed(name).Name != "" {
			knobs = append(knobs, name)
		}
	}
	return knobs
}

// AllowedKnobs is nil unless an open challenge names some.
func (s *Screen) AllowedKnobs() []string {
	if a := s.Attempt(); a != nil {
		return onlyKnobs(a.Allow)
	}
	return nil
}

// StressedKnobs are those that a challenge allows, or else that the scenario has just changed.
func (s *Screen) StressedKnobs() []string {
	if s.Stage == nil || s.Stage.Attempt != nil {
		return s.AllowedKnobs()
	}
	own := s.Views.Named(s.Preview.View).KnobsIn(s.Preview.State, "")
	return slices.DeleteFunc(onlyKnobs(s.Stage.Changed), func(name string) bool {
		return SettingNamed(name).Display && !slices.Contains(own, name)
	})
}

func (s *Screen) stresses(name string) bool { return slices.Contains(s.StressedKnobs(), name) }

// FeaturedKnobs go to the top of the list. A changed knob that is near the top already stays put.
func (s *Screen) FeaturedKnobs(view string) []string {
	const alwaysInSight = 6
	if s.Attempt() != nil {
		return s.AllowedKnobs()
	}
	own := s.Views.Named(view).Knobs
	return slices.DeleteFunc(s.StressedKnobs(), func(name string) bool {
		return slices.Contains(own[:min(alwaysInSight, len(own))], name)
	})
}

// Shown is what a scenario lets the side panel show.
func (s *Screen) Shown() scenarios.Shown {
	if s.Stage == nil {
		return scenarios.Shown{}
	}
	return s.Stage.Shown
}

// TaughtKnobs are those that a scenario shows, less what only steers another view's display.
func (s *Screen) TaughtKnobs() []string {
	view := s.Views.Named(s.Preview.View)
	names, own := s.AllowedKnobs(), slices.Concat(view.Knobs, view.Also)
	for _, name := range onlyKnobs(s.Shown().Knobs) {
		if !slices.Contains(names, name) && (!SettingNamed(name).Display || slices.Contains(own, name)) {
			names = append(names, name)
		}
	}
	return names
}

// shownMetrics are the view's, as far as a scenario shows them, and then any other of its own that a scenario names.
func (s *Screen) shownMetrics() []panel.Metric {
	shown := s.Shown()
	metrics := slices.Clone(s.Views.Named(s.Snapshot.View).Metrics)
	for _, name := range shown.Metrics {
		metric, _ := feature.All.Metric(name)
		if metric.View == s.Snapshot.View && !slices.ContainsFunc(metrics, func(m panel.Metric) bool { return m.Name == name }) {
			metrics = append(metrics, panel.Metric{Name: name})
		}
	}
	return slices.DeleteFunc(metrics, func(m panel.Metric) bool {
		metric, _ := feature.All.Metric(m.Name)
		return !shown.Metric(m.Name) || m.When != nil && !m.When(s.Snapshot) || m.Optional && math.IsNaN(metric.Of(s.Snapshot))
	})
}
