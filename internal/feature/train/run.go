package train

import (
	"context"
	"fmt"

	"github.com/quantscope/quantscope/internal/job"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/nn/digits"
	"github.com/quantscope/quantscope/internal/nn/network"
	"github.com/quantscope/quantscope/quant"
)

// training is the run of quantization-aware training.
type training struct {
	recipe   recipe
	run      *network.Run      // nil before the first step
	frozenAt lab.Optional[int] // the step since which the observers have been off
	earlier  []network.Point   // the curve of the run before
}

// currentTraining leaves out a run that the knobs no longer describe.
func (s state) currentTraining(r recipe) training {
	switch t := s.training; {
	case t == nil:
		return training{recipe: r}
	case t.run != nil && t.recipe == r:
		return *t
	case t.run != nil:
		return training{recipe: r, earlier: t.run.Curve}
	default:
		return training{recipe: r, earlier: t.earlier}
	}
}

func (s state) trainingSteps() int {
	r, _ := s.recipe()
	if run := s.currentTraining(r).run; run != nil {
		return run.Steps
	}
	return 0
}

func (s state) restart() {
	if t := s.training; t != nil && t.run != nil {
		s.training = &training{earlier: t.run.Curve}
		s.MarkLasting()
		s.Notify("Training starts again from the float network.")
	}
}

func train(env *lab.Env, shared *lab.State, a lab.Action) error {
	s := stateOf(shared)
	count, err := a.Count()
	if err != nil {
		return err
	}
	r, err := s.recipe()
	if err != nil {
		return err
	}
	t := s.currentTraining(r)
	if t.run == nil {
		c, err := calibrator(env, r.seed, s.Device)
		if err != nil {
			return err
		}
		if t.run, err = c.Start(r.plan, r.rule); err != nil {
			return err
		}
	}
	if s.Observe || r.rule != quant.StraightThrough || s.Format != quant.Int {
		t.frozenAt = lab.Optional[int]{}
	} else if !t.frozenAt.Set {
		t.frozenAt = lab.Some(t.run.Steps)
	}
	const chunk = 10 // steps; each chunk copies the network
	for done := 0; done < count; done += chunk {
		if err := job.Step(env.Ctx, done, count); err != nil {
			return err
		}
		if t.run, err = t.run.Advanced(s.Device, s.tuning(), min(chunk, count-done)); err != nil {
			return err
		}
	}
	s.training = &t
	return nil
}

func runChanges(from, to *lab.State, changes []string) []string {
	s, target := stateOf(from), stateOf(to)
	if steps := target.trainingSteps(); steps != s.trainingSteps() {
		changes = append(changes, fmt.Sprintf("the network is at step %d", steps))
	}
	switch pin := target.pinned; pin {
	case s.pinned:
	case nil:
		changes = append(changes, "no run is pinned")
	default:
		changes = append(changes, "the pin is "+pin.Label)
	}
	return changes
}

// cache keeps the float networks, which no knob but the seed changes. It holds nothing on a device.
type cache struct {
	floats  job.Runner[int, *network.Float]
	current *network.Calibrator
}

// calibrator returns nil to a live screen while the float network is not ready.
func calibrator(env *lab.Env, seed int, device *quant.Device) (*network.Calibrator, error) {
	c, mode := lab.Cache[cache](env), job.Wait
	if env.Polling {
		mode = job.Poll
	}
	floats, _, err := c.floats.Run(env.Ctx, seed, mode, 1, func(_ context.Context, _ int, emit func(*network.Float)) error {
		if seed == network.DefaultSeed {
			emit(network.Default())
		} else {
			emit(network.Train(digits.Load(), uint64(seed)))
		}
		return nil
	})
	if err != nil || len(floats) == 0 {
		return nil, err
	}
	if c.current == nil || c.current.Float != floats[0] || c.current.Device != device {
		c.current = &network.Calibrator{Float: floats[0], Device: device}
	}
	return c.current, nil
}
