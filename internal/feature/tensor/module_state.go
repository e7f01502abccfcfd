package tensor

import (
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/quantscope/quantscope/internal/feature/tensor/dataset"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/safetext"
	"github.com/quantscope/quantscope/quant"
)

// withModule lends use the FakeQuantize module that the knobs describe. State
// files need no GPU.
func (s State) withModule(use func(*quant.FakeQuantize) error) error {
	if reason := lab.UnlessInt(s.State); reason != "" {
		return lab.UsageErrorf("there is no FakeQuantize state: %s", reason)
	}
	module, err := quant.CPU().NewFakeQuantize(s.ObserverConfig())
	if err != nil {
		return err
	}
	defer module.Free()
	return use(module)
}

// SaveState writes the observer, the parameters and the switches as the state_dict
// of a PyTorch FakeQuantize module.
func SaveState(l *lab.Lab, w io.Writer) error {
	s := StateOf(l.State())
	if !s.HasBatch() {
		return lab.UsageErrorf("a FakeQuantize state belongs to one tensor: open one first")
	}
	return s.withModule(func(module *quant.FakeQuantize) error {
		err := module.SetState(quant.State{
			Observer: s.Observed, Scale: s.IntParams.Scale, ZeroPoint: s.IntParams.ZeroPoint, Observe: s.Observe, FakeQuant: s.FakeQuant,
		})
		if err != nil {
			return err
		}
		return module.SaveState(w)
	})
}

func (s State) loadStateAction(env *lab.Env, a lab.Action) error {
	if err := s.loadState(env, dataset.ResolvePath(a.Arg, env.Dir)); err != nil {
		return err
	}
	s.Notify("Loaded the observer, the parameters and the switches from %s.", safetext.Quoted(a.Arg))
	return nil
}

func (s State) loadState(env *lab.Env, path string) error {
	loaded, err := s.readState(path)
	if err != nil {
		return fmt.Errorf("cannot load the state %s: %w", safetext.Line(path), err)
	}
	s.release()
	s.Observed, s.Observe, s.FakeQuant, s.IntParams = loaded.Observer, loaded.Observe, loaded.FakeQuant, s.unitParams()
	if err := s.withObserver(s.derive); err != nil {
		return err
	}
	p := s.IntParams
	if len(loaded.Scale) == len(p.Scale) {
		p.Scale, p.ZeroPoint = loaded.Scale, loaded.ZeroPoint
	}
	switch {
	case s.Observe:
		s.IntParams = p
	case slices.Equal(p.Scale, s.IntParams.Scale) && slices.Equal(p.ZeroPoint, s.IntParams.ZeroPoint):
		s.origin = Frozen
	default:
		s.Hold(p, Typed)
	}
	return nil
}

func (s State) readState(path string) (loaded quant.State, err error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return loaded, fmt.Errorf("it is not a regular file")
	}
	file, err := os.Open(path)
	if err != nil {
		return loaded, err
	}
	defer file.Close()
	err = s.withModule(func(module *quant.FakeQuantize) (err error) {
		if err := module.LoadState(file); err != nil {
			return fmt.Errorf("%w (a state holds no grid, observer or axis: give those as they were when it was saved)", err)
		}
		loaded, err = module.State()
		return err
	})
	sets := len(s.unitParams().Scale)
	if saved := max(len(loaded.Observer.Min), len(loaded.Scale)); err == nil && saved != sets && (saved > 1 || len(loaded.Observer.Min) == 1) {
		err = fmt.Errorf("it has %d scales, but the shape %v needs %d %v", saved, s.Shape, sets, s.Granularity())
	}
	return loaded, err
}
