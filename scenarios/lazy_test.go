package scenarios_test

import (
	"fmt"
	"slices"
	"strconv"
	"testing"

	"github.com/quantscope/quantscope/internal/feature"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/scenarios"
)

func TestNoLessonFallsToALazyStrategy(t *testing.T) {
	for _, name := range scenarios.LessonNames() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, err := scenarios.Embedded(name)
			must(t, err)
			for _, fault := range weaknesses(t, s) {
				t.Error(fault)
			}
		})
	}
}

func TestLazyStrategiesAreFound(t *testing.T) {
	for step, want := range map[string]string{
		"challenge: {task: a, goal: {levels: {min: 16}}, allow: bits, solution: [set: {bits: 4}]}":                                   "stop 1 falls to []",
		"challenge: {task: a, goal: {sqnr-db: {min: 50}}, allow: bits, solution: [set: {bits: 12}]}":                                 "stop 1 falls to [bits 16]",
		"challenge: {task: a, goal: {batch: {min: 3}, levels: {max: 4}}, allow: [bits, stream], solution: [do: [bits 2, stream 3]]}": "stop 1 falls to [bits 2 stream 3]",
		"ask: {question: a, choices: [b, c], answer: 2}":                                                                             "stop 1 does not explain the wrong choice 1",
	} {
		if got := weaknesses(t, parse(t, "version: 1\nsettings: {size: 256, bits: 4}\nsteps:\n- "+step)); !slices.Contains(got, want) {
			t.Errorf("%s: %q, want %q", step, got, want)
		}
	}
}

// weaknesses tries every exercise without thought.
func weaknesses(t *testing.T, s *scenarios.Scenario) (faults []string) {
	ctx, p := t.Context(), newPlayer(t, s)
	var answers []int
	for _, e := range s.Exercises() {
		must(t, p.Jump(ctx, e.Stop))
		report := func(format string, args ...any) {
			faults = append(faults, fmt.Sprintf("stop %d ", e.Stop+1)+fmt.Sprintf(format, args...))
		}
		if !e.Challenge {
			for i := range p.Status().Question.Choices {
				must(t, p.Jump(ctx, e.Stop), p.Answer(ctx, strconv.Itoa(i+1)))
				if q := p.Status().Question; q.Right {
					answers = append(answers, i+1)
				} else if q.WhyNot == "" {
					report("does not explain the wrong choice %d", i+1)
				}
			}
			continue
		}
		if p.Status().Attempt.Allow == nil {
			report("needs allow")
		}
		for _, strategy := range lazyStrategies(t, p) {
			must(t, p.Jump(ctx, e.Stop))
			for _, a := range strategy {
				_, _ = p.Apply(ctx, a) // a refusal stops nobody from submitting
			}
			if p.Submit(ctx) == nil && p.Finish(ctx) == nil && p.Status().Attempt.Solved() {
				report("falls to %v", strategy)
				break
			}
		}
	}
	if len(answers) > 1 && len(slices.Compact(answers)) == 1 {
		faults = append(faults, fmt.Sprintf("the key %d answers every question", answers[0]))
	}
	return faults
}

// lazyStrategies are to do nothing, or take one knob or all of them to an end;
// and then to submit, at once or after pressing or holding the key of a command.
func lazyStrategies(t *testing.T, p *scenarios.Player) [][]lab.Action {
	const pressed, held = "3", "200"
	knobs, all, commands := [][]lab.Action{nil}, [2][]lab.Action{}, [][]lab.Action{nil}
	for _, name := range p.Status().Attempt.Allow {
		if setting, err := feature.All.Setting(name); err == nil {
			for i, direction := range []int{-1, 1} {
				if end, ok := endOf(t, p.Lab(), setting, direction); ok {
					knobs, all[i] = append(knobs, []lab.Action{end}), append(all[i], end)
				}
			}
		} else if verb, _ := feature.All.Verb(name); verb.Kind == lab.Integer {
			commands = append(commands, []lab.Action{{Verb: name, Arg: pressed}}, []lab.Action{{Verb: name, Arg: held}})
		} else if !verb.Required {
			commands = append(commands, slices.Repeat([]lab.Action{{Verb: name}}, 3))
		}
	}
	if len(knobs) > 3 {
		knobs = append(knobs, all[0], all[1])
	}
	var strategies [][]lab.Action
	for _, turns := range knobs {
		for _, command := range commands {
			strategies = append(strategies, slices.Concat(turns, command))
		}
	}
	return strategies
}

// endOf returns where holding an arrow key leaves a knob. Choices go round, so their ends are the first and the last.
func endOf(t *testing.T, l *lab.Lab, setting lab.Setting, direction int) (end lab.Action, ok bool) {
	switch setting.Kind {
	case lab.Switch:
		return lab.SetAction(setting.Name, strconv.FormatBool(direction > 0)), true
	case lab.Choice:
		return lab.SetAction(setting.Name, setting.Choices[max(direction, 0)*(len(setting.Choices)-1)]), true
	}
	start, seen := l.Checkpoint(), map[string]bool{}
	for range 300 {
		turned, err := l.Apply(t.Context(), lab.TurnAction(setting.Name, direction, setting.Kind != lab.Integer))
		if err != nil || seen[turned.String()] {
			break
		}
		end, ok, seen[turned.String()] = turned, true, true
	}
	must(t, l.Restore(t.Context(), start))
	end.Continues = false
	return end, ok
}
