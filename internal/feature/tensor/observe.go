package tensor

import (
	"slices"

	"github.com/quantscope/quantscope/internal/feature/tensor/dataset"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/quant"
)

// Event marks a batch in the history.
type Event string

// The events.
const (
	NoEvent      Event = ""
	OutlierEvent Event = "outlier"
	ShiftEvent   Event = "shift"
	ResetEvent   Event = "reset"
)

// The history holds this many batches, or fewer if they have very many sets.
const (
	maxHistory       = 240
	MaxHistoryValues = 1 << 18
)

// Step is one batch of the history. Its slices hold one value a set.
type Step struct {
	Batch                int
	Event                Event
	Observed             bool
	Averaging            float32
	BatchLo, BatchHi     []float32
	EarlierLo, EarlierHi []float32 // the running extremes before this batch
	RunningLo, RunningHi []float32
	RangeLo, RangeHi     []float32
	Scale, ZeroPoint     []float32
}

// withObserver lends use an observer on the device, restored from the state.
func (s State) withObserver(use func(*quant.Observer) error) error {
	return withObserver(s.Device, s.ObserverConfig(), s.Observed, use)
}

func withObserver(d *quant.Device, config quant.ObserverConfig, from quant.ObserverState, use func(*quant.Observer) error) error {
	o, err := d.NewObserver(config)
	if err != nil {
		return err
	}
	defer o.Free()
	if err := o.SetState(from); err != nil {
		return err
	}
	return use(o)
}

// derive reads the observer's range and, unless they are held, the parameters.
func (s State) derive(o *quant.Observer) (err error) {
	if s.RangeLo, s.RangeHi, err = o.Range(); err != nil || s.Held() {
		return err
	}
	unit := s.unitParams()
	// PyTorch's fused operator chooses parameters only while it quantizes.
	if s.RangeLo == nil || s.Observer == quant.Fused && !s.FakeQuant {
		if s.IntParams.Grid != unit.Grid || s.IntParams.Granularity != unit.Granularity || len(s.IntParams.Scale) != len(unit.Scale) ||
			s.IntParams.Format == quant.IntFloatZeroPoint {
			s.IntParams = unit
		}
		return nil
	}
	s.IntParams, err = o.Params()
	s.IntParams.Format = s.IntFormat()
	return err
}

// takeIn shows the current batch to the observer and to the racers, as asked,
// and adds it to the history.
func (s State) takeIn(env *lab.Env, observe, race bool, event Event) error {
	if !s.HasBatch() {
		if s.RangeLo, s.RangeHi = nil, nil; !s.Held() {
			s.IntParams = s.unitParams()
		}
		return nil
	}
	b, err := s.Batch(env)
	if err != nil {
		return err
	}
	entry := Step{
		Batch: s.At.Batch, Event: event, Observed: observe, Averaging: float32(s.Averaging),
		EarlierLo: s.Observed.Min, EarlierHi: s.Observed.Max,
	}
	if entry.BatchLo, entry.BatchHi, err = b.Extremes(s.Granularity()); err != nil {
		return err
	}
	if held := len(s.IntParams.Scale); held != len(entry.BatchLo) && (s.Held() || len(s.Observed.Min) > 0) {
		return lab.UsageErrorf("batch %d has the shape %v, which needs %d scales %v, but the batches before it needed %d",
			s.At.Batch, s.Shape, len(entry.BatchLo), s.Granularity(), held)
	}
	if observe {
		err = s.withObserver(func(o *quant.Observer) error {
			if err := s.observeWith(o, b); err != nil {
				return err
			}
			return s.derive(o)
		})
	} else if len(s.IntParams.Scale) != len(entry.BatchLo) {
		s.IntParams = s.unitParams()
	}
	if err == nil && race {
		err = s.advanceRace(b)
	}
	if err != nil {
		return err
	}
	entry.RunningLo, entry.RunningHi, entry.RangeLo, entry.RangeHi = s.Observed.Min, s.Observed.Max, s.RangeLo, s.RangeHi
	entry.Scale, entry.ZeroPoint = s.IntParams.Scale, s.IntParams.ZeroPoint
	keep := min(len(s.History), maxHistory-1, max(MaxHistoryValues/len(entry.Scale), 1))
	s.History = append(slices.Clip(s.History[len(s.History)-keep:]), entry)
	return nil
}

func (s State) observeWith(o *quant.Observer, b *dataset.Batch) (err error) {
	if err := o.Observe(b.Tensor); err != nil {
		return err
	}
	s.Observed, err = o.State()
	return err
}

// resetObserver restarts the observer and the racers from the current batch.
func (s State) resetObserver(env *lab.Env, _ lab.Action) error {
	if err := s.restartObserver(env); err != nil {
		return err
	}
	return s.restartRace(env)
}
