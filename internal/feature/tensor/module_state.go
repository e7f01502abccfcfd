package tensor

import (
	"io"
	"path/filepath"
	"slices"

	"github.com/quantscope/quantscope/internal/checkpoint/qat"
	"github.com/quantscope/quantscope/internal/feature/tensor/module"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/safetext"
	"github.com/quantscope/quantscope/quant"
)

func (s State) checkHasState() error {
	if reason := lab.UnlessInt(s.State); reason != "" {
		return lab.UsageErrorf("there is no FakeQuantize state: %s", reason)
	}
	if !s.HasBatch() {
		return lab.UsageErrorf("a FakeQuantize state belongs to one tensor: open one first, as FILE:TENSOR")
	}
	return nil
}

// SaveState writes the observer, the parameters and the switches as the state_dict
// of a PyTorch FakeQuantize module.
func SaveState(l *lab.Lab, w io.Writer) error {
	s := StateOf(l.State())
	if err := s.checkHasState(); err != nil {
		return err
	}
	m, err := quant.CPU().NewFakeQuantize(s.ObserverConfig()) // a state file needs no GPU
	if err != nil {
		return err
	}
	defer m.Free()
	err = m.SetState(quant.State{
		Observer: s.Observed, Scale: s.IntParams.Scale, ZeroPoint: s.IntParams.ZeroPoint, Observe: s.Observe, FakeQuant: s.FakeQuant,
	})
	if err != nil {
		return err
	}
	return m.SaveState(w)
}

// openState loads the state that a lab opens with. Unless a tensor is named, it opens the module's weight.
func (s State) openState(env *lab.Env, given lab.Names) error {
	m, err := module.Open(env, env.StateFile, "", module.Given(qat.Given{}, &s.Knobs, given))
	if err != nil {
		return err
	}
	if m.Folds(s.Source.File) || m.Weight.Name != "" && (!given.Any("data") || !s.HasBatch()) {
		path, _ := filepath.Abs(m.Path) // the data is found from another folder
		if given.Any("data") && s.Source.Listing != nil {
			path = s.Source.Listing.File
		}
		if s.Data = m.WeightIn(path); !s.HasBatch() {
			s.View = QuantizeView
		}
		if err := s.openData(env); err != nil {
			return err
		}
	}
	if err := s.checkHasState(); err != nil {
		return err
	}
	settings, err := m.Settings(&s.Knobs, s.Shape, given)
	if err == nil {
		err = s.Assume(settings...)
	}
	if err != nil {
		return err
	}
	return s.restore(env, m)
}

// LoadStateAction is the verb load-state.
func (s State) LoadStateAction(env *lab.Env, a lab.Action) error {
	m, err := module.Open(env, a.Arg, env.Dir, qat.Given{})
	if err != nil {
		return err
	}
	m.AssumeKnobs(&s.Knobs)
	var data []lab.Assignment
	if m.Folds(s.Source.File) {
		data = []lab.Assignment{{Name: "data", Value: m.WeightIn(s.Source.Listing.File)}}
	}
	if err = s.Take(env, m, s.Shape, data...); s.Notice == "" {
		s.Notify("Loaded the observer, the parameters and the switches from %s.", safetext.Quoted(a.Arg))
	}
	return err
}

// Take makes the settings that a module calls for, with others that lead to data of this shape, and loads it.
func (s State) Take(env *lab.Env, m *module.Module, shape []int, others ...lab.Assignment) error {
	settings, err := m.Settings(&s.Knobs, shape, nil)
	if settings = append(settings, others...); err == nil && settings != nil {
		err = env.Set(s.State, append(settings, lab.Assignment{Name: "observe", Value: "true"})...)
	}
	if s.Notice = ""; err == nil {
		err = s.checkHasState()
	}
	if err != nil {
		return err
	}
	return s.restore(env, m)
}

// restore puts a module's observer, parameters and switches in force.
func (s State) restore(env *lab.Env, m *module.Module) (err error) {
	s.Loaded, err = m.Load(&s.Knobs, s.Shape, func() (quant.Params, error) {
		b, err := s.Batch(env)
		if err != nil {
			return quant.Params{}, err
		}
		return ChoiceOf(s.Knobs).Params(b.Tensor)
	})
	if err != nil {
		return err
	}
	s.release()
	s.Observed, s.Observe, s.FakeQuant, s.IntParams = s.Loaded.Observer, s.Loaded.Observe, s.Loaded.FakeQuant, s.unitParams()
	if err := s.withObserver(s.derive); err != nil {
		return err
	}
	switch p := s.Loaded.Params; {
	case s.Observe:
		s.IntParams = p
	case m.Kind == qat.Learnable && m.Learning:
		s.Hold(p, Learned)
	case m.Kind != qat.Learnable && s.Loaded.InForce(s.IntParams):
		s.origin = Frozen
	default:
		s.Hold(p, Typed)
	}
	s.Files = slices.Concat(s.Files, m.Paths)
	s.Notify("%s", m.Notice(&s.Knobs, s.Source.File, s.Loaded))
	return nil
}
