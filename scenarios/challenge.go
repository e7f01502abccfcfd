package scenarios

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/quantscope/quantscope/internal/feature"
	"github.com/quantscope/quantscope/internal/feature/inspect"
	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/safetext"
)

// These verbs cannot solve a challenge, so they are always permitted.
var harmlessVerbs = []string{lab.Undo, lab.Redo, inspect.Find, tensor.Compare}

// settingsOf names the settings that an action sets or turns.
func settingsOf(a lab.Action) (names []string) {
	if a.Verb == lab.Turn {
		name, _, _ := strings.Cut(a.Arg, " ")
		return []string{name}
	}
	for _, set := range a.Set {
		names = append(names, set.Name)
	}
	return names
}

// permits says why a challenge does not allow an action, if so.
func (s *Step) permits(a lab.Action) error {
	names := settingsOf(a)
	if a.Verb != lab.Turn && a.Verb != lab.Set {
		names = []string{a.Verb}
	}
	// A goal that is measured against the pin would be met by moving the pin.
	pinFree := !slices.ContainsFunc(s.Checks, func(c Check) bool { return c.Metric.Name == "sqnr-gain-db" })
	for _, name := range names {
		setting, _ := feature.All.Setting(name)
		free := setting.Display || name == "backend" || slices.Contains(harmlessVerbs, name) || pinFree && (name == tensor.Pin || name == tensor.Unpin)
		if s.Allow != nil && !free && !slices.Contains(s.Allow, name) {
			return fmt.Errorf("this challenge allows only %s, not %s", strings.Join(s.Allow, ", "), name)
		}
	}
	return nil
}

// Attempt is the open challenge, as the learner has it.
type Attempt struct {
	Allow []string
	// Goal is judged on the lab as it was at the last action.
	Goal []Verdict
	// Hints are those shown so far, of HintsInAll.
	Hints      []string
	HintsInAll int
	// Solved tells that the learner has met the goal, now or earlier.
	Solved bool
	// Solution is set from when it is shown until the learner starts again.
	Solution string
	// Last tells that the scenario has no later challenge.
	Last bool
}

// Answered reports whether there is a challenge, and it was solved or its solution is shown.
func (a *Attempt) Answered() bool { return a != nil && (a.Solved || a.Solution != "") }

func (p *Player) challenge() *Step {
	if p.now.attempt == nil {
		return nil
	}
	return &p.scenario.Steps[p.now.challengeAt]
}

// judge measures the open challenge's goal. It is not cancelled, since the lab
// has changed already, and the old verdicts would be about something else.
func (p *Player) judge(ctx context.Context) (err error) {
	step := p.challenge()
	if step == nil {
		return nil
	}
	attempt := *p.now.attempt
	attempt.Goal, err = newReading(context.WithoutCancel(ctx), p.lab).verdicts(step)
	attempt.Solved = attempt.Solved || err == nil && attempt.Solution == "" && AllPassed(attempt.Goal)
	p.now.attempt = &attempt
	return err
}

// Hint shows the open challenge's next hint, if there is one.
func (p *Player) Hint(ctx context.Context) error {
	step := p.challenge()
	if step == nil || len(p.now.attempt.Hints) == len(step.Hints) {
		return nil
	}
	attempt := *p.now.attempt
	hint, err := newReading(ctx, p.lab).narrate(step.Hints[len(attempt.Hints)])
	if err == nil {
		attempt.Hints = append(slices.Clip(attempt.Hints), hint)
		p.now.attempt = &attempt
	}
	return err
}

// Solve starts to play the open challenge's solution, from where the challenge
// began. Call [Player.Tick] until it is done.
func (p *Player) Solve(ctx context.Context) error {
	step := p.challenge()
	if step == nil || p.moving {
		return nil
	}
	if err := p.resume(ctx); err != nil {
		return err
	}
	attempt := *p.now.attempt
	attempt.Solution = describeSteps(step.Solution)
	p.now.attempt, p.solution, p.moving, p.strayed = &attempt, step.Solution, true, true
	p.onlySolving, p.answered = true, false
	return nil
}

func describeSteps(steps []Step) string {
	var parts []string
	for i := range steps {
		parts = append(parts, safetext.Line(steps[i].String()))
	}
	return strings.Join(parts, "; ")
}

// String describes what an acting step does, as it would be typed.
func (s *Step) String() string {
	var parts []string
	for _, a := range s.netActions() {
		parts = append(parts, a.String())
	}
	return strings.Join(parts, "; ")
}
