package scenarios

import (
	"context"

	"github.com/quantscope/quantscope/internal/job"
	"github.com/quantscope/quantscope/scenarios/measure"
)

// PlayAll runs every step without waiting, and passes each outcome to emit. A
// challenge is answered by its solution, and its verdicts are those after it.
// A question comes with its answer, unless a later outcome settles it.
// The result is the number of steps whose verdicts failed.
func (p *Player) PlayAll(ctx context.Context, emit func(*Outcome) error) (failures int, err error) {
	p.history.limit = 0 // it never goes back
	pass := func(o *Outcome) error {
		if !measure.AllPassed(o.Verdicts) {
			failures++
		}
		return emit(o)
	}
	for err == nil && !p.Status().Finished() {
		err = p.playToStop(ctx, pass)
	}
	return failures, err
}

func (p *Player) playToStop(ctx context.Context, emit func(*Outcome) error) error {
	err := p.Next(ctx)
	var held []*Outcome // an exercise and what belongs to its stop, until it is answered
	for err == nil && p.moving {
		var outcome *Outcome
		switch _, outcome, err = p.Tick(job.Part(ctx, p.now.done, len(p.scenario.Steps))); {
		case err != nil || outcome == nil:
		case held != nil || outcome.Step.Kind == Challenge || outcome.Step.Kind == Ask && !outcome.Settles:
			held = append(held, outcome)
		default:
			err = emit(outcome)
		}
	}
	if err != nil || held == nil {
		return err
	}
	err = p.answer(job.Part(ctx, held[0].Number-1, len(p.scenario.Steps)), held[0])
	for i := 0; i < len(held) && err == nil; i++ {
		err = emit(held[i])
	}
	return err
}

func (p *Player) answer(ctx context.Context, o *Outcome) error {
	if o.Question != nil {
		err := p.Answer(ctx, "")
		o.Question = p.now.question
		return err
	}
	if err := p.Solve(ctx); err != nil {
		return err
	}
	if err := p.Finish(ctx); err != nil {
		return err
	}
	o.Solution, o.Verdicts = p.now.attempt.Solution, p.now.attempt.Goal
	return nil
}
