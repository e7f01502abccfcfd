package scenarios_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/quantscope/quantscope/internal/devicetest"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/quant"
	"github.com/quantscope/quantscope/scenarios"
	"github.com/quantscope/quantscope/scenarios/measure"
	"github.com/quantscope/quantscope/tui/view"
)

// longestNarration fills three lines of an 80-column screen.
const longestNarration = 225

func TestEveryLessonHoldsOnEveryDevice(t *testing.T) {
	devicetest.Each(t, func(t *testing.T, device *quant.Device) {
		for _, name := range append(scenarios.LessonNames(), scenarios.Tour) {
			t.Run(name, func(t *testing.T) {
				s, err := scenarios.Embedded(name)
				must(t, err)
				options := lab.Options{OpenGPU: func() (*quant.Device, error) { return device, nil }, KeepBackend: true}
				p, err := scenarios.NewPlayer(t.Context(), s, options, lab.Assignment{Name: "backend", Value: device.Backend()})
				must(t, err)
				defer p.Close()
				challenges := 0
				_, err = p.PlayAll(t.Context(), func(o *scenarios.Outcome) error {
					t.Log(o.Text, o.Verdicts)
					checkOutcome(t, p, o)
					if o.Step.Kind == scenarios.Challenge {
						challenges++
					}
					return nil
				})
				must(t, err)
				if name != scenarios.Tour && challenges == 0 || s.Title == "" || s.Description == "" {
					t.Error("a lesson needs a title, a description and a challenge")
				}
			})
		}
	})
}

func checkOutcome(t *testing.T, p *scenarios.Player, o *scenarios.Outcome) {
	t.Helper()
	if !measure.AllPassed(o.Verdicts) {
		t.Errorf("line %d: %v", o.Step.Line(), o.Verdicts)
	}
	if strings.ContainsAny(o.Text, "{}") {
		t.Errorf("line %d: a quotation was left as it stood: %s", o.Step.Line(), o.Text)
	}
	if length := len([]rune(o.Text)); length > longestNarration {
		t.Errorf("line %d: %d characters are too many to show", o.Step.Line(), length)
	}
	if o.Step.Kind == scenarios.Highlight {
		s, err := p.Lab().SnapshotOf(t.Context(), lab.ResultOnly)
		must(t, err)
		if !slices.Contains(view.All.Named(s.OpenView().Name).Panels, o.Text) {
			t.Errorf("line %d: the view %s has no panel %s", o.Step.Line(), s.View, o.Text)
		}
	}
}
