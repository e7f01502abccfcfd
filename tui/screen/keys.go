package screen

import (
	"cmp"
	"slices"

	"github.com/quantscope/quantscope/tui/panel"
)

// Mode is who has the keyboard.
type Mode uint8

const (
	InLab Mode = 1 << iota
	InPrompt
	InPager
)

const GeneralKeys = "General"

const CourseKey = "C"

// PlayKey stands in for space, which a scenario takes.
const PlayKey = "m"

// KeyRow is a row of the key table: a view's key, or one of the shell's own.
type KeyRow struct {
	panel.Key
	View  string // whose key it is
	Modes Mode
	Act   func(direction int) // nil if the key is left to whatever takes text
	// When, if set, limits the key to some screens, where it comes before others of its name.
	When func(*Screen) bool
	// Now, if set, gives the hint's text, which is empty while the key is of no use.
	Now    func(*Drawing) string
	Staged bool // it belongs to scenarios
}

// KeyFor returns the row of the table that a key means on this screen, or nil.
func (s *Screen) KeyFor(name string) (general *KeyRow) {
	mode := s.Mode()
	plays := s.Stage != nil && mode == InLab && name == PlayKey
	if plays {
		name = "space"
	}
	for i := range s.KeyTable {
		switch k := &s.KeyTable[i]; {
		case k.Modes&mode == 0 || plays && k.Staged || !slices.Contains(k.Keys(), name) || s.mutes(k):
		case k.When == nil:
			general = cmp.Or(general, k)
		case k.When(s):
			return k
		}
	}
	return general
}

// asking reports whether a question has the keys, as it does until the steps that judge a prediction are over.
func (s *Screen) asking() bool {
	return s.Question() != nil || s.Stage != nil && s.Stage.Moving && s.Stage.Prediction != nil
}

// mutes reports whether a question keeps a key from the lab, so that typing turns no knob.
func (s *Screen) mutes(k *KeyRow) bool {
	return s.asking() && k.Modes == InLab && !k.Staged && k.Group != GeneralKeys && !slices.Contains(k.Keys(), "tab")
}

func (d *Drawing) NextHint() string {
	switch s := d.Stage; {
	case d.NarrationLeft > 0:
		return "more"
	case s.Attempt != nil && !s.Attempt.Answered() && d.Projector && (s.Attempt.Judged || !s.Strayed):
		return "solution"
	case s.Attempt != nil && !s.Attempt.Answered():
		return OnlyIf(!s.Attempt.Judged, "submit")
	case s.Question.Open():
		return OnlyIf((!s.Lesson || d.Projector) && s.Reply.Typed == "", "reveal")
	case s.Finished():
		return OnlyIf(s.Lesson, "next lesson")
	case s.Strayed && s.Attempt == nil:
		return "resume"
	}
	return "next"
}

func (d *Drawing) AutoplayHint() string {
	switch {
	case d.Attempt() != nil || d.Stage.Question != nil || d.Stage.Finished() || d.Stage.Strayed:
		return ""
	case d.Stage.Autoplay:
		return "pause"
	}
	return "autoplay"
}

// hintOnStage fits a key's hint to a scenario, and returns it with the key that
// it names. In a challenge, the keys that can solve it come first.
func (d *Drawing) hintOnStage(k *KeyRow) (h panel.KeyHint, name string) {
	h, name = k.Hint, k.Keys()[0]
	if d.Stage == nil || k.Modes != InLab || k.Staged {
		return h, name
	}
	if name == "space" {
		h.Label, name = PlayKey, PlayKey
	}
	switch a := d.Attempt(); {
	case d.Shown().Knobs != nil && a == nil && (h.Local || len(d.TaughtKnobs()) < h.Knobs):
		h.Label = "" // the lesson has not taught it
	case a == nil || a.Allow == nil:
	case h.Verb != "" && d.forbids(h.Verb), len(d.AllowedKnobs()) < h.Knobs:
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

func (d *Drawing) ProjectorHint() string {
	if d.Projector {
		return "whole lab"
	}
	return OnlyIf(d.Stage != nil && !d.Stage.Lesson, "projector")
}

func OnlyIf(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}
