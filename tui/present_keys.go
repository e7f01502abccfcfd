package tui

import (
	"math"
	"slices"

	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/scenarios"
)

const scenarioGroup, challengeGroup = "Scenarios and lessons", "Challenges"

// playKey stands in for space, which a scenario takes.
const playKey = "m"

func onlyWhen(when func(*screen) bool, keys []Key) []Key {
	for i := range keys {
		keys[i].when = when
	}
	return keys
}

func scenarioKeys() []Key {
	ends := func(m *model, direction int) { m.jump(direction * math.MaxInt32) }
	narrating := func(text string) func(*drawing) string {
		return func(d *drawing) string { return onlyIf(d.attempt() == nil, text) }
	}
	return onlyWhen(func(s *screen) bool { return s.stage != nil }, group(scenarioGroup, inLab,
		key("space  pgdn", "Go on, from exactly where the script left off.", plain((*model).next), "space", "pgdown").
			hintedBy(0, "space", (*drawing).nextHint),
		key("pgup  backspace", "Go back.", plain((*model).back), "pgup", "backspace").hintedBy(1, "pgup", narrating("back")),
		key("a", "Play by itself, or stop that.", plain((*model).toggleAutoplay)).hintedBy(1, "a", (*drawing).autoplayHint),
		key("( )", "Play the script slower or faster.", (*model).changePace, "(", ")").
			hintedBy(1, "( )", func(d *drawing) string { return onlyIf(d.autoplayHint() == "pause", "speed") }),
		key("j", "Jump, by an outline.", plain((*model).showOutline)).hintedBy(1, "j", narrating("jump")),
		key("home end", "Jump to either end.", ends, "home", "end"),
		key("r", "Take back your own changes, and stay.", doing(lab.Reset)).
			hintedBy(0, "r", func(d *drawing) string { return onlyIf(d.stage.Strayed && d.attempt() == nil, "restore") }),
		Key{Label: playKey, Help: "Play or pause, as space does in the lab.", names: []string{playKey}}, // keyFor passes it on
	))
}

func challengeKeys() []Key {
	return onlyWhen(func(s *screen) bool { return s.attempt() != nil }, group(challengeGroup, inLab,
		key("h", "Show a hint.", plain((*model).showHint)),
		key("H", "Show the solution. After r, you can still solve it yourself.", plain((*model).showSolution)),
		key("k", "Skip the challenge.", plain((*model).skipChallenge)),
	))
}

func outlineKey() Key {
	k := key("enter", "Jump to the chosen stop.", plain(func(m *model) { m.jump(m.pager.Chosen) })).hinted(0, "enter", "jump")
	k.when = func(s *screen) bool { return s.pager.Outline != nil }
	return k
}

func (m *model) showHint() {
	if a := m.attempt(); len(a.Hints) == a.HintsInAll {
		m.notify("There is no further hint. H shows the solution.")
		return
	}
	m.direct((*scenarios.Player).Hint)
}

func (m *model) showSolution() {
	m.pause()
	m.direct((*scenarios.Player).Solve)
}

func (d *drawing) nextHint() string {
	switch s := d.stage; {
	case d.narrationLeft > 0:
		return "more"
	case s.Attempt != nil && !s.Attempt.Answered():
		return ""
	case s.Finished():
		return onlyIf(s.lesson, "next lesson")
	case s.Strayed && s.Attempt == nil:
		return "resume"
	}
	return "next"
}

func (d *drawing) autoplayHint() string {
	switch {
	case d.attempt() != nil || d.stage.Finished() || d.stage.Strayed:
		return ""
	case d.stage.autoplay:
		return "pause"
	}
	return "autoplay"
}

// verbOfHint gives the command that a hinted key stands for.
var verbOfHint = map[string]string{
	"space " + streamHint: lab.Stream, "space " + trainHint: lab.TrainNetwork,
	"L " + learnHint: lab.Learn, "l step": lab.Learn, "= assign": lab.Assign,
	"o outlier": lab.Outlier, "s S shift": lab.Shift, "< > trade": lab.Use,
}

// hintOnStage fits a key's hint to a scenario, and returns it with the key that
// it names. In a challenge, the keys that can solve it come first.
func (d *drawing) hintOnStage(k *Key) (h hint, name string) {
	h, name = k.hint, k.names[0]
	if d.stage == nil || k.modes != inLab || k.Group == scenarioGroup {
		return h, name
	}
	verb, knobs := verbOfHint[h.label+" "+h.text], d.allowedKnobs()
	if h.label == "n" || h.label == "N" { // they step whatever the view plays
		verb = lab.Stream
		if k.when != nil {
			verb = lab.TrainNetwork
		}
	}
	if name == "space" {
		h.label, name = playKey, playKey
	}
	switch a := d.attempt(); {
	case a == nil || a.Allow == nil:
	case verb != "" && d.forbids(verb), (h.text == "choose" || h.text == "knob") && len(knobs) < 2,
		k.Group == "Knobs" && h.label != "u" && knobs == nil:
		h.label = ""
	case h.label == "enter" || h.label == ", ." || h.label == "N":
		h.rank = 1
	case verb != "" || h.text == "knob":
		h.rank, h.views = 0, nil
	case h.views != nil:
		h.rank += 5
	}
	return h, name
}

func (s *screen) attempt() *scenarios.Attempt {
	if s.stage == nil {
		return nil
	}
	return s.stage.Attempt
}

func (s *screen) highlight() string {
	if s.stage == nil || s.stage.pageTurned {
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

// stressedKnobs are those that a challenge allows, or else that the script has just changed.
func (s *screen) stressedKnobs() []string {
	if s.stage == nil || s.stage.Attempt != nil {
		return s.allowedKnobs()
	}
	own := knobsOf(s.preview.View)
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
	own := knobsOf(view)
	return slices.DeleteFunc(s.stressedKnobs(), func(name string) bool {
		return slices.Contains(own[:min(alwaysInSight, len(own))], name)
	})
}

func (m *model) selectFeatured() {
	m.knobTop = 0
	if stressed := m.stressedKnobs(); len(stressed) > 0 {
		m.knob = stressed[0]
	} else if own := knobsOf(m.preview.View); !slices.Contains(own[:min(3, len(own))], m.knob) {
		m.knob = own[0]
	}
}
