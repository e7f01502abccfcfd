package tui

import (
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
)

const quiz = `version: 1
settings: {size: 1024, bits: 4}
steps:
  - say: Four bits.
  - ask: {question: "How many levels?", choices: [Eight, Sixteen], answer: 2}
  - say: Sixteen it was.
  - ask: {question: "And with five bits?", metric: levels}
  - set: {bits: 5}
  - challenge:
      task: Get 64 levels.
      goal: {levels: 64}
      solution: [set: {bits: 6}]
  - say: It took six bits.
`

func newProjector(t *testing.T) rig {
	r := newStage(t, quiz, Show{Projector: true})
	r.send(tea.WindowSizeMsg{Width: 100, Height: 28})
	return r
}

func (r rig) clicks(names ...string) {
	for _, name := range names {
		r.keys(name)
		r.arrive()
	}
}

func TestAClickerGetsThroughQuestionsAndChallenges(t *testing.T) {
	for _, clicker := range [][2]string{{"right", "left"}, {"down", "up"}, {"pgdown", "pgup"}, {"space", "backspace"}} {
		next, back := clicker[0], clicker[1]
		r := newProjector(t)
		r.clicks(next)
		r.lacks("The answer")
		r.clicks(next)
		r.want("The answer: Sixteen")
		r.clicks(next, next, back)
		r.want("Sixteen it was.")
		r.clicks(next, next)
		r.want("The answer: 32", "Get 64 levels.")
		r.lacks("Solution:")
		r.clicks(next)
		r.want("Solution: bits 6.")
		r.clicks(next)
		r.want("It took six bits.", "the end")
	}
}

func TestBlankScreenTakesOneKeyToEnd(t *testing.T) {
	r := newProjector(t)
	for _, key := range []string{"b", "."} {
		r.keys(key)
		equal(t, "the screen after "+key, strings.TrimSpace(r.View().Content), "")
		r.keys("right")
		r.want("Four bits.", "bits ◀ 4 ▶")
		r.lacks("off script")
	}
	r.clicks("right", "right", "right", "right", "0.5")
	r.want("Your answer: 0.5")
}

func TestProjectorShowsTwoPanelsAndKeepsTheKnobs(t *testing.T) {
	r := newProjector(t)
	r.send(tea.WindowSizeMsg{Width: 200, Height: 50})
	r.keys("shift+right", "f5")
	r.want("Input counts", "Output counts", "bits ◀ 5 ▶", "SQNR", "off script")
	r.lacks("Transfer")
	r.keys("F", "right")
	r.want("Transfer", "bits ◀ 6 ▶")
}

func TestOutlineHidesWhatFollowsAnOpenQuestion(t *testing.T) {
	r := newProjector(t)
	r.keys("end", "home", "j")
	r.want("Four bits.", "Question: How many levels?", "Challenge: Get 64 levels.")
	r.lacks("Sixteen")
	r.lacks("six bits")
	r.keys("down", "down", "enter")
	r.keys("j")
	r.want("3 Sixteen it was.")
	r.lacks("six bits")
}

func TestReadoutShowsWhatChangedBesideAPin(t *testing.T) {
	r := newStage(t, "version: 1\nsteps:\n  - pin\n  - set: {bits: 3, symmetric: true, observer: mse}\n  - say: Changed.\n", Show{Projector: true})
	r.send(tea.WindowSizeMsg{Width: 100, Height: 28})
	r.want("bits ◀ 3 ▶", "symmetric on", "observer mse", "clipped", "▼")
}
