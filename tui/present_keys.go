package tui

import (
	"math"
	"slices"

	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/scenarios"
	"github.com/quantscope/quantscope/tui/panel"
	"github.com/quantscope/quantscope/tui/worker"
)

// playKey stands in for space, which a scenario takes.
const playKey = "m"

func staged(when func(*screen) bool, keys []binding) []binding {
	for i := range keys {
		keys[i].when, keys[i].staged = when, true
	}
	return keys
}

func scenarioKeys() []binding {
	ends := func(m *model, direction int) { m.jump(direction * math.MaxInt32) }
	narrating := func(text string) func(*drawing) string {
		return func(d *drawing) string { return onlyIf(d.attempt() == nil, text) }
	}
	return staged(func(s *screen) bool { return s.stage != nil }, group("Scenarios and lessons", inLab,
		bind("space  pgdn", "Go on, from exactly where the scenario left off. In a challenge, submit.", plain((*model).next), "space", "pgdown").
			hintedBy(0, "space", (*drawing).nextHint),
		bind("backspace  pgup", "Go back.", plain((*model).back), "backspace", "pgup").
			hintedBy(1, "bksp", func(d *drawing) string { return onlyIf(d.attempt() == nil && !d.projector, "back") }),
		bind("a", "Play by itself, or stop that.", plain((*model).toggleAutoplay)).hintedBy(1, "a", (*drawing).autoplayHint),
		bind("( )", "Play the scenario slower or faster.", (*model).changePace, "(", ")").
			hintedBy(1, "( )", func(d *drawing) string { return onlyIf(d.autoplayHint() == "pause", "speed") }),
		bind("j", "Jump, by an outline.", plain((*model).showOutline)).hintedBy(1, "j", narrating("jump")),
		bind("home end", "Jump to either end.", ends, "home", "end"),
		bind("r", "Take back your own changes, and stay.", doing(lab.Reset)).
			hintedBy(0, "r", func(d *drawing) string { return onlyIf(d.stage.Strayed && d.attempt() == nil, "restore") }),
		bind(playKey, "Play or pause, as space does in the lab.", nil), // keyFor passes it on
	))
}

func challengeKeys() []binding {
	return staged(func(s *screen) bool { return s.attempt() != nil }, group("Challenges", inLab,
		bind("h", "Show a hint.", plain((*model).showHint)),
		bind("H", "Show the solution. After r, you can still solve it yourself.", plain((*model).showSolution)),
		bind("k", "Skip the challenge.", plain((*model).skipChallenge)),
	))
}

func outlineKey() binding {
	k := bind("enter", "Jump to the chosen stop.", plain(func(m *model) { m.jump(m.pager.Chosen) })).hinted(0, "enter", "jump")
	k.when = func(s *screen) bool { return s.pager.Outline != nil }
	return k
}

func (m *model) showHint() {
	if a := m.attempt(); len(a.Hints) == a.HintsInAll {
		m.Notify("There is no further hint. H shows the solution.")
		return
	}
	m.direct(worker.Long, (*scenarios.Player).Hint)
}

func (m *model) showSolution() {
	m.Pause()
	m.direct(worker.Long, (*scenarios.Player).Solve)
}

func (d *drawing) nextHint() string {
	switch s := d.stage; {
	case d.narrationLeft > 0:
		return "more"
	case s.Attempt != nil && !s.Attempt.Answered() && d.projector && (s.Attempt.Judged || !s.Strayed):
		return "solution"
	case s.Attempt != nil && !s.Attempt.Answered():
		return onlyIf(!s.Attempt.Judged, "submit")
	case s.Question.Open():
		return onlyIf((!s.lesson || d.projector) && s.reply.Typed == "", "reveal")
	case s.Finished():
		return onlyIf(s.lesson, "next lesson")
	case s.Strayed && s.Attempt == nil:
		return "resume"
	}
	return "next"
}

func (d *drawing) autoplayHint() string {
	switch {
	case d.attempt() != nil || d.stage.Question != nil || d.stage.Finished() || d.stage.Strayed:
		return ""
	case d.stage.autoplay:
		return "pause"
	}
	return "autoplay"
}

// hintOnStage fits a key's hint to a scenario, and returns it with the key that
// it names. In a challenge, the keys that can solve it come first.
func (d *drawing) hintOnStage(k *binding) (h panel.KeyHint, name string) {
	h, name = k.Hint, k.Keys()[0]
	if d.stage == nil || k.modes != inLab || k.staged {
		return h, name
	}
	if name == "space" {
		h.Label, name = playKey, playKey
	}
	switch a := d.attempt(); {
	case d.shown().Knobs != nil && a == nil && (h.Local || len(d.taughtKnobs()) < h.Knobs):
		h.Label = "" // the lesson has not taught it
	case a == nil || a.Allow == nil:
	case h.Verb != "" && d.forbids(h.Verb), len(d.allowedKnobs()) < h.Knobs:
		h.Label = ""
	case h.Minor:
		h.Rank = 1
	case h.Verb != "" || h.Knobs > 0:
		h.Rank, h.Local = 0, false
	case h.Local:
		h.Rank += 5
	}
	return h, name
}

func (s *screen) attempt() *scenarios.Attempt {
	if s.stage == nil {
		return nil
	}
	return s.stage.Attempt
}

// sealed reports whether a spotlight guards a blind challenge that is not judged yet.
func (s *screen) sealed() bool { return s.shown().Withheld != nil && s.stage.Alone }

func (s *screen) highlight() string {
	if s.stage == nil || s.stage.pageTurned && !s.sealed() {
		return ""
	}
	return s.stage.Highlight
}

// forbids reports whether an open challenge leaves out a setting or a command.
func (s *screen) forbids(name string) bool {
	a := s.attempt()
	return a != nil && a.Allow != nil && !slices.Contains(a.Allow, name)
}

func onlyKnobs(names []string) (knobs []string) {
	for _, name := range names {
		if name != "view" && settingNamed(name).Name != "" {
			knobs = append(knobs, name)
		}
	}
	return knobs
}

// allowedKnobs is nil unless an open challenge names some.
func (s *screen) allowedKnobs() []string {
	if a := s.attempt(); a != nil {
		return onlyKnobs(a.Allow)
	}
	return nil
}

// stressedKnobs are those that a challenge allows, or else that the scenario has just changed.
func (s *screen) stressedKnobs() []string {
	if s.stage == nil || s.stage.Attempt != nil {
		return s.allowedKnobs()
	}
	own := s.views.Named(s.preview.View).KnobsIn(s.preview.State, "")
	return slices.DeleteFunc(onlyKnobs(s.stage.Changed), func(name string) bool {
		return settingNamed(name).Display && !slices.Contains(own, name)
	})
}

func (s *screen) stresses(name string) bool { return slices.Contains(s.stressedKnobs(), name) }

// featuredKnobs go to the top of the list. A changed knob that is near the top already stays put.
func (s *screen) featuredKnobs(view string) []string {
	const alwaysInSight = 6
	if s.attempt() != nil {
		return s.allowedKnobs()
	}
	own := s.views.Named(view).Knobs
	return slices.DeleteFunc(s.stressedKnobs(), func(name string) bool {
		return slices.Contains(own[:min(alwaysInSight, len(own))], name)
	})
}

func (m *model) selectFeatured() {
	m.knobTop = 0
	if stressed := m.stressedKnobs(); len(stressed) > 0 {
		m.knob = stressed[0]
	} else if own := m.views.Named(m.preview.View).Knobs; !slices.Contains(own[:min(3, len(own))], m.knob) {
		m.knob = own[0]
	}
}
