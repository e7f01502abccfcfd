package scenarios

import (
	"maps"
	"strings"

	"github.com/quantscope/quantscope/scenarios/measure"
)

// Exercise is a question or a challenge.
type Exercise struct {
	Stop      int
	Challenge bool
	// Text is its wording without the numbers, by which progress knows it.
	Text string
}

// Exercises returns the scenario's questions and challenges, in order.
func (s *Scenario) Exercises() (all []Exercise) {
	stops, stop := stopsOf(s.Steps), 0
	for i, step := range s.Steps {
		for stops[stop] <= i {
			stop++
		}
		if step.Kind == Ask || step.Kind == Challenge {
			all = append(all, Exercise{stop, step.Kind == Challenge, step.wording()})
		}
	}
	return all
}

// wording returns a step's text on one line, with an ellipsis for each number that it quotes.
func (s *Step) wording() string {
	return strings.Join(strings.Fields(measure.Quotation.ReplaceAllString(s.Text, "…")), " ")
}

// Score is how the learner has done at an exercise since the scenario was opened.
type Score struct {
	Passed bool
	// Tries counts replies or submissions, and Shown tells that the answer was seen before passing.
	Tries int
	Shown bool
}

// Unaided reports whether it was passed without seeing the answer, and without trying one value after another.
func (s Score) Unaided() bool {
	const freeTries = 3
	return s.Passed && !s.Shown && s.Tries <= freeTries
}

// score changes the score at a stop, unless that is passed already.
func (p *Player) score(stop int, change func(*Score)) {
	if s := p.scores[stop]; !s.Passed {
		change(&s)
		p.scores = maps.Clone(p.scores) // a Status may hold the old one
		p.scores[stop] = s
	}
}
