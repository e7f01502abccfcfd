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
	"github.com/quantscope/quantscope/scenarios/animation"
	"github.com/quantscope/quantscope/scenarios/measure"
)

// Player runs a scenario in a lab of its own. It has no clock: it says how long
// each frame should stay, and the caller waits or does not.
//
// It moves from stop to stop. A stop is a narration, a question, a challenge, a
// pause for the presenter, or the end; in a scenario with none of these, every action.
//
// A call that is cancelled keeps the frames that it has finished. [Player.Halt]
// takes those back.
type Player struct {
	scenario *Scenario
	lab      *lab.Lab
	stops    []int // the number of steps done at each
	history  history
	atStop   savedStop     // where it stands, or what it has left behind
	scores   map[int]Score // by stop; going back does not change them

	now         position
	moving      bool
	strayed     bool              // the presenter has changed the lab since the stop
	frames      []animation.Frame // of the step in progress
	framesDone  int
	solution    []Step // what is left of a solution in progress
	onlySolving bool
	answered    bool // the solution in progress has been seen or matched, so it takes no time
	acted       bool // a step has acted since the stop
}

// position is how far the scenario has got, and what it shows there.
type position struct {
	stop, done           int // stop is -1 before the first
	narration            string
	highlight            *Step
	changed              []string
	failed               []measure.Verdict
	attempt              *Attempt
	exerciseAt           int // the step of the latest question or challenge
	question, prediction *Question
	shown                Shown
	notes                string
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
	Failed  []measure.Verdict
	Attempt *Attempt
	// Question is this stop's. Prediction is that of the stop before, once it has a reply.
	Question, Prediction *Question
	// Scores has the exercises that were tried, by stop.
	Scores map[int]Score
	Shown  Shown
	// Notes are for the speaker, from the steps that lead to this stop.
	Notes string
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
	Verdicts []measure.Verdict
	// Print is the view that a print step asks for.
	Print *lab.Snapshot
	Notes string
	// Question is an ask step's. A prediction has a second outcome, which Settles it.
	Question *Question
	Settles  bool
	// Solution is what [Player.PlayAll] played for a challenge.
	Solution string
}

// NewPlayer opens the scenario's lab, with overrides on top of its settings.
// It stands before the first stop: call [Player.Next].
func NewPlayer(ctx context.Context, s *Scenario, options lab.Options, overrides ...lab.Assignment) (*Player, error) {
	l, err := s.open(ctx, options, overrides)
	if err != nil {
		return nil, err
	}
	p := &Player{scenario: s, lab: l, stops: stopsOf(s.Steps), scores: map[int]Score{}, now: position{stop: -1, shown: s.show}}
	p.atStop = savedStop{position: p.now, lab: l.Checkpoint()}
	p.history = history{stops: []savedStop{p.atStop}, limit: historyBytes}
	return p, nil
}

func stopsOf(steps []Step) []int {
	waits := Step.waits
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
		Question: p.now.question, Prediction: p.now.prediction, Scores: p.scores, Shown: p.shown(), Notes: p.now.notes,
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
			if step := &p.scenario.Steps[j]; step.Kind == Say || step.Kind == Ask || step.Kind == Challenge {
				lines[i] = map[Kind]string{Ask: "Question: ", Challenge: "Challenge: "}[step.Kind] + step.wording()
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
	if p.now.question.Open() {
		return a, errQuestionIsOpen
	}
	if p.now.attempt != nil {
		return p.attempt(ctx, a)
	}
	applied, err := p.lab.Apply(ctx, a)
	p.strayed = p.strayed || err == nil
	return applied, err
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
		afresh.Solution, afresh.Judged, afresh.touched, afresh.submitted = "", false, nil, nil
		p.now.attempt = &afresh
	}
	return p.measureGoal(ctx)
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
		p.solution = slices.Concat(step.Solution, step.Then) // the scenario goes on from its own answer
	}
	if p.now.prediction = nil; p.now.question != nil && p.predicts() {
		pending := *p.now.question
		pending.Closed, p.now.prediction = true, &pending
	}
	p.moving, p.now.highlight, p.now.failed, p.now.attempt, p.now.question, p.now.notes = true, nil, nil, nil, nil, ""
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
	case p.now.prediction.Pending() && (p.now.done == len(p.scenario.Steps) || p.scenario.Steps[p.now.done].waits()):
		step = p.now.prediction.step
		p.now.prediction, err = p.settle(ctx, *p.now.prediction)
		outcome = &Outcome{Number: p.now.exerciseAt + 1, Step: step, Question: p.now.prediction, Settles: true}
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
	_, err = p.lab.Apply(job.Part(ctx, p.framesDone, len(p.frames)), next.Action)
	if p.framesDone++; p.framesDone == len(p.frames) {
		p.frames = nil
	}
	return next.Hold, p.frames == nil, err
}

func (p *Player) noteChanges(step *Step) {
	if p.onlySolving { // a screen follows the changes, and would leave the learner's knob
		return
	}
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
	outcome, now := &Outcome{Number: p.now.done + 1, Step: step}, measure.NewReading(ctx, p.lab)
	switch step.Kind {
	case Act, Sweep:
		var done bool
		if hold, done, err = p.advance(ctx, step); !done {
			return hold, nil, err
		}
		outcome.Text = safetext.Line(step.String())
	case Say:
		outcome.Text, err = now.Narrate(step.Text)
		p.now.narration = outcome.Text
	case Expect:
		outcome.Verdicts, err = now.Verdicts(step.Checks, step.Line())
		p.now.failed = slices.Concat(p.now.failed, slices.DeleteFunc(slices.Clone(outcome.Verdicts), measure.Verdict.Passed))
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
	case Show:
		p.now.shown = p.now.shown.with(step.show)
	case Ask:
		outcome.Question = p.pose(now, step)
		outcome.Text, p.now.question, p.now.exerciseAt = outcome.Question.Text, outcome.Question, p.now.done
		p.now.narration = outcome.Text
	case Challenge:
		outcome.Text, _ = now.Narrate(step.Text)
		outcome.Verdicts, err = now.Verdicts(step.Checks, step.Line())
		p.now.narration, p.now.exerciseAt = outcome.Text, p.now.done
		p.now.attempt = &Attempt{Allow: step.Allow, Changes: step.changes, Goal: outcome.Verdicts, Blind: step.blind || step.Then != nil,
			HintsInAll: len(step.Hints), start: p.lab.State()}
	}
	if outcome.Notes, _ = now.Narrate(step.Notes); outcome.Notes != "" {
		p.now.notes = strings.TrimSpace(p.now.notes + "\n" + outcome.Notes)
	}
	p.now.done++
	return hold, outcome, cmp.Or(err, now.Err)
}
