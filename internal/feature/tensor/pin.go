package tensor

import (
	"github.com/quantscope/quantscope/internal/lab"
)

func (s State) pin(env *lab.Env, _ lab.Action) error {
	measured, err := env.Measure(s.State, QuantizeView)
	if err != nil {
		return err
	}
	// A pin keeps no state, which would keep every earlier pin.
	kept := &Snapshot{Result: Of(measured).Result, Charts: &QuantizeCharts{Output: ChartsOf[QuantizeCharts](measured).Output}}
	s.pinned = &lab.Pin{Label: s.Describe(), Charts: kept}
	s.Notify("Pinned %s. The metrics now show their change against it.", s.pinned.Label)
	return nil
}

func unpin(_ *lab.Env, s *lab.State, _ lab.Action) error { return lab.DropPin(&StateOf(s).pinned) }

// Pin returns the pin, or nil.
func (s State) Pin() *lab.Pin { return s.pinned }

// PinnedOutput returns the distribution of the pin's output. There must be a pin.
func (s State) PinnedOutput() Output {
	return s.pinned.Charts.(*Snapshot).Charts.(*QuantizeCharts).Output
}
