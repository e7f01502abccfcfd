package tui

import (
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"

	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/tui/terminal"
)

func TestTheGlossaryStartsWithTheWordsOnScreen(t *testing.T) {
	r := newRig(t, Options{})
	r.send(tea.WindowSizeMsg{Width: 100, Height: 50})
	r.keys("?")
	r.want("Keys", "tab glossary")
	r.keys("tab")
	r.want("On this screen", "SQNR Signal-to-quantization-noise ratio", "flushed Of a value", "tab keys")
	equal(t, "a word from elsewhere comes first", strings.Contains(r.text(), "GPTQ"), false)
}

func TestHelpOnAWord(t *testing.T) {
	r := newRig(t, Options{})
	r.keys(":help sqn", "tab", "enter")
	r.want("SQNR Signal-to-quantization-noise ratio")
	r.keys(":help save-state", "enter")
	r.want("Saves the state_dict")
	r.keys(":help SQRN", "enter")
	r.want("did you mean SQNR?")
}

func TestAViewsOwnKeysComeFirstInTheHelp(t *testing.T) {
	r := newRig(t, Options{}, lab.Assignment{Name: "view", Value: "train"})
	r.keys("?")
	r.want("Train the network, or pause.")
}

func TestANewcomerIsWelcomedUntilAKeyIsPressed(t *testing.T) {
	r := newRig(t, Options{Welcome: true, Newcomer: true})
	r.want("The upper chart counts", "Press ← → to change the bits, or C for the course.")
	r.keys("right")
	r.want("bits ◀ 5 ▶", "Most of the error")
}

func TestLearnSaysWhatItDidAndWhereTheCourseIs(t *testing.T) {
	r := newRig(t, Options{Course: func(terminal.Look, string) error { return nil }})
	before := r.data().Origin()
	r.keys(":learn", "enter")
	r.want("learn took one step of gradient descent", "For the course, press C.", "learned")
	r.keys("u")
	equal(t, "the parameters' origin", r.data().Origin(), before)
	r.keys(":learn clipping", "enter")
	r.want("✗", "For the course, press C.")
	r.keys(":format nf4", "enter", ":learn 3", "enter")
	r.want("✗", "For the course, press C.")
}
