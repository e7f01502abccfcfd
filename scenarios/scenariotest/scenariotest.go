// Package scenariotest holds what the tests of playing and of recording share.
package scenariotest

import (
	"context"
	"fmt"
	"testing"

	"github.com/quantscope/quantscope/internal/feature"
	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/scenarios"
)

// Must ends the test at the first error.
func Must(t testing.TB, errs ...error) {
	t.Helper()
	for _, err := range errs {
		if err != nil {
			t.Fatal(err)
		}
	}
}

// Command applies a line, as typed after a colon, to a lab or a player.
func Command(l interface {
	Apply(context.Context, lab.Action) (lab.Action, error)
}, line string,
) error {
	a, err := feature.All.ParseCommand(line)
	if err == nil {
		_, err = l.Apply(context.Background(), a)
	}
	return err
}

// Numbers describes a lab's tensor, to compare with another's.
func Numbers(t testing.TB, l *lab.Lab) string {
	t.Helper()
	s, err := l.SnapshotOf(t.Context(), lab.ResultOnly)
	Must(t, err)
	own := tensor.Of(s)
	return fmt.Sprint(s.View, own.Origin(), own.Input.Batch, own.Range, own.Params, own.Result)
}

// NewPlayer returns a player that is closed with the test.
func NewPlayer(t testing.TB, s *scenarios.Scenario) *scenarios.Player {
	t.Helper()
	p, err := scenarios.NewPlayer(t.Context(), s, lab.Options{})
	Must(t, err)
	t.Cleanup(p.Close)
	return p
}

// Transcript plays a scenario to its end.
func Transcript(t testing.TB, p *scenarios.Player) (text string, failures int) {
	t.Helper()
	failures, err := p.PlayAll(t.Context(), func(o *scenarios.Outcome) error {
		text += fmt.Sprintln(o.Number, o.Step.Key, o.Text, o.Verdicts)
		return nil
	})
	Must(t, err)
	return text, failures
}
