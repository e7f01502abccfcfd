package scenarios

import "context"

// ChallengeOutcome is what playing a challenge's own solution came to.
type ChallengeOutcome struct {
	// StartedSolved tells that the goal was met before anything was done.
	StartedSolved bool
	Solution      string
}

// PlayAll runs every step without waiting, and passes each outcome to emit. A
// challenge is answered by its solution, and its verdicts are those after it.
// The result is the number of steps whose verdicts failed.
func (p *Player) PlayAll(ctx context.Context, emit func(*Outcome, *ChallengeOutcome) error) (failures int, err error) {
	p.history.limit = 0 // it never goes back
	pass := func(o *Outcome, solved *ChallengeOutcome) error {
		if !AllPassed(o.Verdicts) {
			failures++
		}
		return emit(o, solved)
	}
	for err == nil && !p.Status().Finished() {
		err = p.playToStop(ctx, pass)
	}
	return failures, err
}

func (p *Player) playToStop(ctx context.Context, emit func(*Outcome, *ChallengeOutcome) error) error {
	err := p.Next(ctx)
	var held []*Outcome // a challenge and its highlights, until it is answered
	for err == nil && p.moving {
		var outcome *Outcome
		switch _, outcome, err = p.Tick(ctx); {
		case err != nil || outcome == nil:
		case held != nil || outcome.Step.Kind == Challenge:
			held = append(held, outcome)
		default:
			err = emit(outcome, nil)
		}
	}
	if err != nil || held == nil {
		return err
	}
	solved, err := p.answer(ctx, held[0])
	for i := 0; i < len(held) && err == nil; i++ {
		err, solved = emit(held[i], solved), nil
	}
	return err
}

func (p *Player) answer(ctx context.Context, challenge *Outcome) (*ChallengeOutcome, error) {
	if err := p.Solve(ctx); err != nil {
		return nil, err
	}
	if err := p.Finish(ctx); err != nil {
		return nil, err
	}
	solved := &ChallengeOutcome{StartedSolved: AllPassed(challenge.Verdicts), Solution: p.now.attempt.Solution}
	challenge.Verdicts = p.now.attempt.Goal
	return solved, nil
}
