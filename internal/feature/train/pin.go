package train

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/nn/network"
	"github.com/quantscope/quantscope/quant"
)

func pin(env *lab.Env, shared *lab.State, _ lab.Action) error {
	s := stateOf(shared)
	if _, err := s.recipe(); err != nil {
		return err
	}
	t, err := s.chart(env)
	if err != nil {
		return err
	}
	s.pinned = &lab.Pin{Label: fmt.Sprintf("%s, %s at step %d", t.Widths, t.Method(), t.Steps), Charts: t}
	s.Notify("Pinned this run, %s. The metrics now show their change against it.", s.pinned.Label)
	return nil
}

func unpin(_ *lab.Env, s *lab.State, _ lab.Action) error { return lab.DropPin(&stateOf(s).pinned) }

// Method names the rule that trained the network, or before the first step what calibrated it.
func (t *Charts) Method() string {
	if t.Steps == 0 {
		return t.Calibration
	}
	return t.rule.String()
}

func (s state) networkWidths(t *Charts) string {
	switch {
	case !s.FakeQuant:
		return "32 bits"
	case s.Format != quant.Int:
		return s.Format.String()
	}
	var widths []string
	for layer := range network.Layers {
		widths = append(widths, strconv.Itoa(t.PTQ.Params[network.Weights(layer)].Grid.Bits()))
	}
	if slices.Min(widths) == slices.Max(widths) {
		widths = widths[:1]
	}
	return strings.Join(widths, "/") + " bits"
}
