package scenarios

import (
	"context"
	"slices"

	"github.com/quantscope/quantscope/internal/feature"
	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/internal/lab"
)

// Rehearsal stays quick: it ends at a larger batch, or once its actions have met
// so many values in all. What follows is checked as it plays.
const (
	maxRehearsedSize   = 1 << 22
	maxRehearsedValues = 1 << 27
)

// open starts the lab that a scenario plays in.
func (s *Scenario) open(ctx context.Context, options lab.Options, overrides []lab.Assignment) (*lab.Lab, error) {
	options.Dir, options.StateFile = s.Dir, s.locate(s.StateFile)
	return feature.All.Open(ctx, options, slices.Concat(s.Settings, overrides)...)
}

// rehearse runs the actions on the CPU, with every stream cut to one batch.
func (p *parser) rehearse(s *Scenario) {
	if p.soundUntil < 0 || tooLargeToRehearse(s.Settings) {
		return
	}
	l, err := s.open(context.Background(), lab.Options{}, []lab.Assignment{{Name: "backend", Value: "cpu"}})
	if err != nil {
		p.Add(p.settingsAt, "%v", err)
		return
	}
	defer l.Close()
	p.rehearseSteps(l, s.Steps[:min(len(s.Steps), p.soundUntil)])
}

func (p *parser) rehearseSteps(l *lab.Lab, steps []Step) bool {
	for i := range steps {
		step := &steps[i]
		actions := step.netActions()
		if from := step.sweep.From; from != "" {
			actions[0].Continues = true
			actions = slices.Insert(actions, 0, lab.SetAction(step.sweep.Setting.Name, from))
		}
		for _, a := range actions {
			if tooLargeToRehearse(a.Set) {
				return false
			}
			if _, counted := repetitions(a); counted {
				a.Arg = "1"
			}
			if a.Verb == tensor.Compare {
				continue
			}
			// What undo takes back depends on the devices that the real play has.
			if (a.Verb == lab.Undo || a.Verb == lab.Redo) && p.changesBackend {
				return false
			}
			given := len(a.Set)
			a.Set = slices.DeleteFunc(slices.Clone(a.Set), func(set lab.Assignment) bool { return set.Name == "backend" })
			if turns := a.Verb == lab.Turn && settingsOf(a)[0] == "backend"; turns || len(a.Set) < given {
				if p.changesBackend = true; turns {
					continue
				}
			}
			if _, err := l.Apply(context.Background(), a); err != nil {
				p.Add(step.at, "%v", err)
			}
			const setCost = 64 // a set's parameters take about as long as so many values
			now := tensor.StateOf(l.State())
			values, sets := now.Len(), len(now.IntParams.Scale)
			if p.rehearsed += values + setCost*sets; values > maxRehearsedSize || p.rehearsed > maxRehearsedValues {
				return false
			}
		}
		for _, solving := range step.Solution {
			for _, a := range solving.netActions() {
				if err := step.permits(a); err != nil {
					p.Add(solving.at, "the solution breaks its own rules: %v", err)
				}
			}
		}
		if !p.rehearseSteps(l, slices.Concat(step.Solution, step.Then)) {
			return false
		}
	}
	return true
}

// netActions returns what a step does, with a sweep as its last value.
func (s *Step) netActions() []lab.Action {
	if s.Kind == Sweep {
		return []lab.Action{lab.SetAction(s.sweep.Setting.Name, s.sweep.To)}
	}
	return s.Actions
}

func tooLargeToRehearse(assignments []lab.Assignment) bool {
	return slices.ContainsFunc(assignments, func(a lab.Assignment) bool {
		if a.Name != "size" {
			return false
		}
		knobs, err := feature.All.Resolve(a)
		return err == nil && tensor.StateOf(knobs).Size > maxRehearsedSize
	})
}
