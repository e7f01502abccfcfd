package tui

import (
	"math"
	"slices"

	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/scenarios"
	"github.com/quantscope/quantscope/tui/screen"
	"github.com/quantscope/quantscope/tui/worker"
)

func staged(when func(*screen.Screen) bool, keys []binding) []binding {
	for i := range keys {
		keys[i].When, keys[i].Staged = when, true
	}
	return keys
}

func scenarioKeys() []binding {
	ends := func(m *model, direction int) { m.Jump(direction * math.MaxInt32) }
	narrating := func(text string) func(*screen.Drawing) string {
		return func(d *screen.Drawing) string { return screen.OnlyIf(d.Attempt() == nil, text) }
	}
	return staged(func(s *screen.Screen) bool { return s.Stage != nil }, group("Scenarios and lessons", screen.InLab,
		bind("space  pgdn", "Go on, from exactly where the scenario left off. In a challenge, submit.", plain((*model).next), "space", "pgdown").
			hintedBy(0, "space", (*screen.Drawing).NextHint),
		bind("backspace  pgup", "Go back.", plain((*model).back), "backspace", "pgup").
			hintedBy(1, "bksp", func(d *screen.Drawing) string { return screen.OnlyIf(d.Attempt() == nil && !d.Projector, "back") }),
		bind("a", "Play by itself, or stop that.", plain((*model).toggleAutoplay)).hintedBy(1, "a", (*screen.Drawing).AutoplayHint),
		bind("( )", "Play the scenario slower or faster.", (*model).changePace, "(", ")").
			hintedBy(1, "( )", func(d *screen.Drawing) string { return screen.OnlyIf(d.AutoplayHint() == "pause", "speed") }),
		bind("j", "Jump, by an outline.", plain((*model).ShowOutline)).hintedBy(1, "j", narrating("jump")),
		bind("home end", "Jump to either end.", ends, "home", "end"),
		bind("r", "Take back your own changes, and stay.", doing(lab.Reset)).
			hintedBy(0, "r", func(d *screen.Drawing) string { return screen.OnlyIf(d.Stage.Strayed && d.Attempt() == nil, "restore") }),
		bind(screen.PlayKey, "Play or pause, as space does in the lab.", nil), // KeyFor passes it on
	))
}

func challengeKeys() []binding {
	return staged(func(s *screen.Screen) bool { return s.Attempt() != nil }, group("Challenges", screen.InLab,
		bind("h", "Show a hint.", plain((*model).showHint)),
		bind("H", "Show the solution. After r, you can still solve it yourself.", plain((*model).showSolution)),
		bind("k", "Skip the challenge.", plain((*model).skipChallenge)),
	))
}

func outlineKey() binding {
	k := bind("enter", "Jump to the chosen stop.", plain(func(m *model) { m.Jump(m.Pager.Chosen) })).hinted(0, "enter", "jump")
	k.When = func(s *screen.Screen) bool { return s.Pager.Outline != nil }
	return k
}

func (m *model) showHint() {
	if a := m.Attempt(); len(a.Hints) == a.HintsInAll {
		m.Notify("There is no further hint. H shows the solution.")
		return
	}
	m.direct(worker.Long, (*scenarios.Player).Hint)
}

func (m *model) showSolution() {
	m.Pause()
	m.direct(worker.Long, (*scenarios.Player).Solve)
}

func (m *model) selectFeatured() {
	m.KnobTop = 0
	if stressed := m.StressedKnobs(); len(stressed) > 0 {
		m.Knob = stressed[0]
	} else if own := m.Views.Named(m.Preview.View).Knobs; !slices.Contains(own[:min(3, len(own))], m.Knob) {
		m.Knob = own[0]
	}
}

// clickerKeys are those of presenter mode. A clicker sends f5 to start a show.
func clickerKeys() []binding {
	clicking := func(s *screen.Screen) bool { return s.Projector && s.Stage != nil }
	const name = "Presenter mode"
	return slices.Concat(
		staged(func(*screen.Screen) bool { return true }, group(name, screen.InLab,
			bind("F", "Show large charts for a projector, or the whole lab again.", plain(func(m *model) { m.project(!m.Projector) })).
				hintedBy(4, "F", (*screen.Drawing).ProjectorHint),
			bind("f5", "Show large charts.", plain(func(m *model) { m.project(true) }), "f5", "shift+f5"),
		)),
		staged(clicking, group(name, screen.InLab,
			bind("→ ↓  pgdn", "In a scenario: show the answer, or go on.", plain((*model).next), "right", "down"),
			bind("← ↑  pgup", "Go back.", plain((*model).back), "left", "up").hinted(0, "←", "back"),
			bind("shift+↑ ↓", "Choose a knob.", (*model).Choose, "shift+up", "shift+down").hintedBy(3, "shift+↑↓", knobHint("choose")),
			bind("shift+← →", "Turn it.", func(m *model, d int) { m.turn(d, false) }, "shift+left", "shift+right").hintedBy(2, "shift+←→", knobHint("turn")),
		)),
		staged(func(s *screen.Screen) bool { return clicking(s) && s.Stage.Reply.Typed == "" }, group(name, screen.InLab,
			bind("b  .", "Blank the screen, until the next key.", plain((*model).blankScreen), "b", "B", ".", ",").hinted(1, "b", "blank"),
		)),
	)
}

func knobHint(text string) func(*screen.Drawing) string {
	return func(d *screen.Drawing) string { return screen.OnlyIf(d.Question() == nil, text) }
}

func (m *model) project(on bool) {
	if on != m.Projector {
		m.Projector, m.Page = on, 0
	}
}

func (m *model) blankScreen() {
	m.Pause()
	m.Blank, m.Stage.Autoplay = true, false
	m.rearm()
}
