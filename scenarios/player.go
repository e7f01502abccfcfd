package scenarios

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/quantscope/quantscope/internal/glossary"
	"github.com/quantscope/quantscope/internal/job"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/safetext"
)

// Player runs a scenario in a lab of its own. It has no clock: it says how long
// each frame should stay, and the caller waits or does not.
//
// It moves from stop to stop. A stop is a narration, a challenge, a pause for
// the presenter, or the end; in a scenario with none of these, every action.
//
// A call that is cancelled keeps the frames that it has finished. [Player.Halt]
// takes those back.
type Player struct {
	scenario *Scenario
	lab      *lab.Lab
	stops    []int // the number of steps done at each
	history  history
	atStop   savedStop // where it stands, or what it has left behind

	now         position
	moving      bool
	strayed     bool    // the presenter has changed the lab since the stop
	frames      []frame // of the step in progress
	framesDone  int
	solution    []Step // what is left of a solution in progress
	onlySolving bool
	answered    bool // the solution in progress has been seen or matched, so it takes no time
	acted       bool // a step has acted since the stop
}

// position is how far the scenario has got, and what it shows there.
type position struct {
	stop, done  int // stop is -1 before the first
	narration   string
	highlight   *Step
	changed     []string
	failed      []Verdict
	attempt     *Attempt
	challengeAt int
}

// Status is what a screen shows beside the lab. It is never modified.
type Status struct {
	Title string
	// Stop counts from 0 to Stops-1. While Moving it is the one left behind.
	Stop, Stops     int
	Moving, Strayed bool
	Narration       string
	// Terms are those that the narration introduces.
	Terms []*glossary.Term
	// Highlight is the panel to watch. While Moving it may be the next stop's.
	Highlight string
	Alone     bool
	// Changed names the settings that the latest run of actions has set.
	Changed []string
	// Failed is the expectations that failed on the way to this stop.
	Failed  []Verdict
	Attempt *Attempt
	// Dwell is how long autoplay should stay at this stop.
	Dwell time.Duration
}

// Finished reports whether the player stands at the last stop.
func (s Status) Finished() bool { return !s.Moving && s.Stop == s.Stops-1 }

// Outcome is one finished step.
type Outcome struct {
	Number int // counts from 1
	Step   *Step
	// Text is the narration or the task with its numbers, or what was done.
	Text     string
	Verdicts []Verdict
	// Print is the view that a print step asks for.
	Print *lab.Snapshot
	// [Player.PlayAll] gives a challenge the Solution that it played, and tells
	// whether the goal was met before anything was done.
	Solution      string
	StartedSolved bool
}

// NewPlayer opens the scenario's lab, with overrides on top of its settings.
// It stands before the first stop: call [Player.Next].
func NewPlayer(ctx context.Context, s *Scenario, options lab.Options, overrides ...lab.Assignment) (*Player, error) {
	l, err := s.open(ctx, options, overrides)
	if err != nil {
		return nil, err
	}
	p := &Player{scenario: s, lab: l, stops: stopsOf(s.Steps), now: position{stop: -1}}
	p.atStop = savedStop{position: p.now, lab: l.Checkpoint()}
	p.history = history{stops: []savedStop{p.atStop}, limit: historyBytes}
	return p, nil
}

func stopsOf(steps []Step) []int {
	waits := func(s Step) bool { return s.Kind == Say || s.Kind == Challenge || s.Kind == Pause && s.Duration == 0 }
	var stops []int
	if !slices.ContainsFunc(steps, waits) {
		waits, stops = func(s Step) bool { return s.Kind.acts() }, []int{0}
	}
	inChallenge := false
	for i, s := range steps {
		last := len(stops) - 1
		// What is checked or printed after a challenge is about its solution.
		follows := s.Kind == Highlight || !inChallenge && (s.Kind == Expect || s.Kind == Print)
		switch {
		case waits(s):
			stops, inChallenge = append(stops, i+1), s.Kind == Challenge
		case follows && last >= 0 && stops[last] == i:
			stops[last]++ // it belongs to the stop before it
		}
	}
	if len(stops) == 0 || stops[len(stops)-1] < len(steps) {
		stops = append(stops, len(steps))
	}
	return stops
}

// Lab returns the player's lab, to read. Change it through [Player.Apply].
func (p *Player) Lab() *lab.Lab { return p.lab }

// Close closes the lab.
func (p *Player) Close() { p.lab.Close() }

// Status returns where the player stands.
func (p *Player) Status() Status {
	const wordsPerSecond, looking = 3, 2 * time.Second
	reading := time.Duration(float64(len(strings.Fields(p.now.narration))) / wordsPerSecond * float64(time.Second))
	watch := cmp.Or(p.panelToWatch(), &Step{})
	return Status{
		Title: p.scenario.Title, Stop: p.now.stop, Stops: len(p.stops), Moving: p.moving, Strayed: p.strayed,
		Narration: p.now.narration, Highlight: watch.Text, Alone: watch.Alone, Changed: p.now.changed, Failed: p.now.failed, Attempt: p.now.attempt,
		Dwell: looking + reading, Terms: p.introduced(),
	}
}

func (p *Player) panelToWatch() *Step {
	if !p.moving || p.now.highlight != nil || p.onlySolving {
		return p.now.highlight
	}
	for i := p.now.done; i < p.stops[p.now.stop+1]; i++ {
		if step := &p.scenario.Steps[i]; step.Kind == Highlight {
			return step
		}
	}
	return nil
}

// Outline returns a line for each stop, to jump by.
func (p *Player) Outline() []string {
	lines, from := make([]string, len(p.stops)), 0
	for i, to := range p.stops {
		lines[i] = "The start"
		for j := from; j < to; j++ {
			if step := &p.scenario.Steps[j]; step.Kind == Say || step.Kind == Challenge {
				lines[i] = strings.Join(strings.Fields(quotation.ReplaceAllString(step.Text, "…")), " ")
				if step.Kind == Challenge {
					lines[i] = "Challenge: " + lines[i]
				}
			} else if step.Kind.acts() {
				lines[i] = safetext.Line(step.String())
			}
		}
		from = to
	}
	return lines
}

// Apply carries out the presenter's or the learner's own action, if an open
// challenge allows it. An animation in progress is finished first.
func (p *Player) Apply(ctx context.Context, a lab.Action) (lab.Action, error) {
	if err := p.Finish(ctx); err != nil {
		return a, err
	}
	if a.Verb == lab.Reset {
		return a, p.resume(ctx)
	}
	if step := p.challenge(); step != nil {
		if err := step.permits(a); err != nil {
			return a, err
		}
	}
	if a.Verb == lab.Undo && p.now.attempt != nil && !p.lab.ChangedSince(p.atStop.lab) {
		return a, fmt.Errorf("this is where the challenge began")
	}
	applied, err := p.lab.Apply(ctx, a)
	if err != nil {
		return applied, err
	}
	p.strayed = true
	return applied, p.judge(ctx)
}

// resume takes back all that the presenter has done since the stop.
func (p *Player) resume(ctx context.Context) error {
	if !p.strayed {
		return nil
	}
	if err := p.lab.Restore(ctx, p.atStop.lab); err != nil {
		return err
	}
	p.strayed = false
	if p.now.attempt != nil {
		afresh := *p.now.attempt
		afresh.Solution = ""
		p.now.attempt = &afresh
	}
	return p.judge(ctx)
}

// Next starts toward the next stop, from exactly where the scenario left off.
// Call [Player.Tick] until it is reached. If already moving, it arrives at once.
func (p *Player) Next(ctx context.Context) error {
	if p.moving {
		return p.Finish(ctx)
	}
	if p.now.stop == len(p.stops)-1 {
		return nil
	}
	p.answered, p.acted = p.now.attempt.Answered(), false
	if err := p.resume(ctx); err != nil {
		return err
	}
	if step := p.challenge(); step != nil {
		p.solution = step.Solution // the scenario goes on from its own answer
	}
	p.moving, p.now.highlight, p.now.failed, p.now.attempt = true, nil, nil, nil
	return nil
}

// Jump goes to a stop at once, or if it is cancelled stays at the one it left.
// Going back is Jump(Stop-1), and may replay steps.
func (p *Player) Jump(ctx context.Context, stop int) error {
	stop = min(max(stop, 0), len(p.stops)-1)
	left, from := p.atStop, p.history.stops[p.history.latest(stop)]
	err := p.returnTo(ctx, from)
	for err == nil && p.now.stop < stop {
		part := job.Part(ctx, p.now.stop-from.stop, stop-from.stop)
		if err = p.Next(part); err == nil {
			err = p.Finish(part)
		}
	}
	if errors.Is(err, context.Canceled) {
		_ = p.returnTo(context.WithoutCancel(ctx), left)
	}
	return err
}

// Halt ends an animation, and goes back to the stop that it started from.
func (p *Player) Halt(ctx context.Context) error {
	if !p.moving {
		return nil
	}
	return p.returnTo(ctx, p.atStop)
}

func (p *Player) returnTo(ctx context.Context, to savedStop) error {
	if err := p.lab.Restore(ctx, to.lab); err != nil {
		return err
	}
	p.standAt(to)
	return nil
}

func (p *Player) standAt(at savedStop) {
	p.atStop, p.now, p.moving, p.strayed, p.onlySolving, p.frames, p.solution = at, at.position, false, false, false, nil, nil
}

// Finish runs the rest of the way to the stop without waiting.
func (p *Player) Finish(ctx context.Context) error {
	for p.moving {
		if _, _, err := p.Tick(ctx); err != nil {
			return err
		}
	}
	return nil
}

// Tick does one frame, and returns how long it should stay on screen. If that
// finishes a step, the outcome is not nil. After a step's error the player is
// back at the stop that it left.
func (p *Player) Tick(ctx context.Context) (hold time.Duration, outcome *Outcome, err error) {
	if !p.moving {
		return 0, nil, nil
	}
	step, before := &Step{}, *p
	switch {
	case len(p.solution) > 0:
		step = &p.solution[0]
		var done bool
		if hold, done, err = p.advance(ctx, step); done {
			p.solution = p.solution[1:]
		}
		if p.answered {
			hold = 0
		}
	case p.onlySolving:
		p.moving, p.onlySolving = false, false
		return 0, nil, p.judge(ctx)
	case p.now.done < p.stops[p.now.stop+1]:
		step = &p.scenario.Steps[p.now.done]
		hold, outcome, err = p.run(ctx, step)
	default:
		p.now.stop, p.moving = p.now.stop+1, false
		now := p.lab.Checkpoint()
		p.atStop = savedStop{p.now, now, now.Size()}
		p.history.add(p.atStop)
	}
	if errors.Is(err, context.Canceled) {
		*p = before // a frame is one action, which the lab has not taken
		return 0, nil, err
	}
	if err != nil {
		p.standAt(p.atStop)
		p.strayed = true
		_ = p.resume(context.WithoutCancel(ctx)) // the step's error is the one to report
		return 0, nil, fmt.Errorf("%s:%d: %w", safetext.Line(p.scenario.Name), step.Line(), err)
	}
	return hold, outcome, nil
}

// advance applies an acting step's next frame.
func (p *Player) advance(ctx context.Context, step *Step) (hold time.Duration, done bool, err error) {
	if len(p.frames) == 0 {
		if p.frames, err = step.frames(ctx, p.lab); err != nil || len(p.frames) == 0 {
			return 0, true, err
		}
		p.framesDone = 0
		p.noteChanges(step)
	}
	next := p.frames[p.framesDone]
	_, err = p.lab.Apply(job.Part(ctx, p.framesDone, len(p.frames)), next.action)
	if p.framesDone++; p.framesDone == len(p.frames) {
		p.frames = nil
	}
	return next.hold, p.frames == nil, err
}

func (p *Player) noteChanges(step *Step) {
	if !p.acted {
		p.acted, p.now.changed = true, nil
	}
	for _, a := range step.netActions() {
		for _, name := range settingsOf(a) {
			if !slices.Contains(p.now.changed, name) {
				p.now.changed = append(slices.Clip(p.now.changed), name)
			}
		}
	}
}

func (p *Player) run(ctx context.Context, step *Step) (hold time.Duration, _ *Outcome, err error) {
	outcome, now := &Outcome{Number: p.now.done + 1, Step: step}, newReading(ctx, p.lab)
	switch step.Kind {
	case Act, Sweep:
		var done bool
		if hold, done, err = p.advance(ctx, step); !done {
			return hold, nil, err
		}
		outcome.Text = safetext.Line(step.String())
	case Say:
		outcome.Text, err = now.narrate(step.Text)
		p.now.narration = outcome.Text
	case Expect:
		outcome.Verdicts, err = now.verdicts(step)
		p.now.failed = slices.Concat(p.now.failed, slices.DeleteFunc(slices.Clone(outcome.Verdicts), Verdict.Passed))
	case Highlight:
		outcome.Text, p.now.highlight = safetext.Line(step.Text), step
	case Pause:
		hold = step.Duration
	case Print:
		if step.View == "" {
			outcome.Print, err = p.lab.Snapshot(ctx)
		} else {
			outcome.Print, err = p.lab.SnapshotOf(ctx, strings.ToLower(step.View))
		}
	case Challenge:
		outcome.Text, _ = now.narrate(step.Text)
		outcome.Verdicts, err = now.verdicts(step)
		p.now.narration, p.now.challengeAt = outcome.Text, p.now.done
		p.now.attempt = &Attempt{Allow: step.Allow, Goal: outcome.Verdicts, HintsInAll: len(step.Hints), Solved: AllPassed(outcome.Verdicts),
			Last: !slices.ContainsFunc(p.scenario.Steps[p.now.done+1:], func(s Step) bool { return s.Kind == Challenge })}
	}
	p.now.done++
	return hold, outcome, err
}
