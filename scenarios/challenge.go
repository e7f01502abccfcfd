package scenarios

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/quantscope/quantscope/internal/feature"
	"github.com/quantscope/quantscope/internal/feature/inspect"
	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/safetext"
	"github.com/quantscope/quantscope/scenarios/measure"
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

func isDisplay(name string) bool {
	setting, _ := feature.All.Setting(name)
	return setting.Display
}

// permits says why a challenge does not allow an action, if so.
func (s *Step) permits(a lab.Action) error {
	names := settingsOf(a)
	if a.Verb != lab.Turn && a.Verb != lab.Set {
		names = []string{a.Verb}
	}
	// A goal that is measured against the pin would be met by moving the pin.
	pinFree := !slices.ContainsFunc(s.Checks, func(c measure.Check) bool { return c.Metric.Name == "sqnr-gain-db" })
	for _, name := range names {
		free := isDisplay(name) || name == "backend" || slices.Contains(harmlessVerbs, name) || pinFree && (name == tensor.Pin || name == tensor.Unpin)
		if s.Allow != nil && !free && !slices.Contains(s.Allow, name) {
			return fmt.Errorf("this challenge allows only %s, not %s", strings.Join(s.Allow, ", "), name)
		}
	}
	return nil
}

// Attempt is the open challenge, as the learner has it.
type Attempt struct {
	Allow []string
	// Changes is the most settings that may differ from the start, or 0.
	Changes int
	// Goal is measured on the lab as it is now. It counts only once Judged, and
	// if Blind its values are not to be shown before that.
	Goal          []measure.Verdict
	Judged, Blind bool
	// Hints are those shown so far, of HintsInAll.
	Hints      []string
	HintsInAll int
	// Passed tells that a submission has met the goal, now or earlier.
	Passed bool
	// Solution is set from when it is shown until the learner starts again.
	Solution string

	start     *lab.State
	touched   []string        // the settings that the learner has set
	submitted *lab.Checkpoint // what to go back to from the challenge's then steps
}

// Solved reports whether what is on screen is the learner's submission, and meets the goal.
func (a *Attempt) Solved() bool {
	return a != nil && a.Judged && a.Solution == "" && measure.AllPassed(a.Goal)
}

// Answered reports whether there is a challenge, and it was passed or its solution is shown.
func (a *Attempt) Answered() bool { return a != nil && (a.Passed || a.Solution != "") }

func (p *Player) challenge() *Step {
	if p.now.attempt == nil {
		return nil
	}
	return &p.scenario.Steps[p.now.exerciseAt]
}

// attempt carries out the learner's action in a challenge. Unless it only looks
// around, it starts from what was submitted, and voids the verdict on that.
func (p *Player) attempt(ctx context.Context, a lab.Action) (lab.Action, error) {
	attempt, knobs := *p.now.attempt, slices.DeleteFunc(settingsOf(a), isDisplay)
	if err := p.challenge().permits(a); err != nil {
		return a, err
	}
	looks := len(knobs) == 0 && (a.Verb == lab.Set || a.Verb == lab.Turn)
	if !looks && attempt.submitted != nil {
		if err := p.lab.Restore(ctx, *attempt.submitted); err != nil {
			return a, err
		}
		back := attempt
		back.submitted, back.Judged = nil, false
		if p.now.attempt, attempt = &back, back; a.Verb == lab.Undo {
			return a, p.measureGoal(ctx)
		}
	}
	if a.Verb == lab.Undo && !p.lab.ChangedSince(p.atStop.lab) {
		return a, errors.New("this is where the challenge began")
	}
	changed := slices.DeleteFunc(slices.Clone(attempt.touched), func(name string) bool {
		setting, _ := feature.All.Setting(name)
		return setting.Show(p.lab.State()) == setting.Show(attempt.start)
	})
	if attempt.Changes > 0 && len(union(changed, knobs)) > attempt.Changes {
		return a, fmt.Errorf("this challenge lets you change only %d of its knobs; r starts again", attempt.Changes)
	}
	applied, err := p.lab.Apply(ctx, a)
	if err != nil {
		return applied, err
	}
	attempt.touched, attempt.Judged = union(attempt.touched, knobs), attempt.Judged && looks
	p.now.attempt, p.strayed = &attempt, true
	return applied, p.measureGoal(ctx)
}

// measureGoal is not cancelled, since the lab has changed already, and the old
// values would be about something else. A verdict stands only while they are the same.
func (p *Player) measureGoal(ctx context.Context) (err error) {
	step := p.challenge()
	if step == nil {
		return nil
	}
	attempt := *p.now.attempt
	attempt.Goal, err = measure.NewReading(context.WithoutCancel(ctx), p.lab).Verdicts(step.Checks, step.Line())
	attempt.Judged = attempt.Judged && slices.EqualFunc(attempt.Goal, p.now.attempt.Goal, func(a, b measure.Verdict) bool { return a.Found() == b.Found() })
	p.now.attempt = &attempt
	return err
}

// Submit has the open challenge judged, after its then steps. Call [Player.Tick] until that is done.
func (p *Player) Submit(ctx context.Context) error {
	step := p.challenge()
	if step == nil || p.moving || p.now.attempt.Judged {
		return p.Finish(ctx)
	}
	attempt := *p.now.attempt
	if step.Then != nil && attempt.submitted == nil {
		attempt.submitted, p.solution, p.strayed = new(p.lab.Checkpoint()), step.Then, true
	}
	p.now.attempt, p.moving, p.onlySolving, p.answered = &attempt, true, true, false
	return nil
}

// judge ends a submission, or a solution that was shown.
func (p *Player) judge(ctx context.Context) error {
	if err := p.measureGoal(ctx); err != nil {
		return err
	}
	attempt := *p.now.attempt
	attempt.Judged = true
	attempt.Passed = attempt.Passed || attempt.Solved()
	if p.now.attempt = &attempt; attempt.Solution == "" {
		p.score(p.now.stop, func(s *Score) { s.Tries, s.Passed = s.Tries+1, attempt.Passed })
	}
	return nil
}

// Hint shows the open challenge's next hint, if there is one.
func (p *Player) Hint(ctx context.Context) error {
	step := p.challenge()
	if step == nil || len(p.now.attempt.Hints) == len(step.Hints) {
		return nil
	}
	attempt := *p.now.attempt
	hint, err := measure.NewReading(ctx, p.lab).Narrate(step.Hints[len(attempt.Hints)])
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
	attempt.Solution, attempt.Judged = describeSteps(step.Solution), false
	p.score(p.now.stop, func(s *Score) { s.Shown = true })
	p.now.attempt, p.solution, p.moving, p.strayed = &attempt, slices.Concat(step.Solution, step.Then), true, true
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
