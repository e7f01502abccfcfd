package tensor

import (
	"math"
	"slices"

	"github.com/quantscope/quantscope/internal/feature/tensor/dataset"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/quant"
)

// racer is an observer that follows the stream beside the lab's own.
type racer struct {
	method quant.Method
	state  quant.ObserverState
	since  int
}

// Racer is how one observer of a race is doing.
type Racer struct {
	Method quant.Method
	Range  lab.Range
	Since  int // the first batch that it saw
	// SQNR is on the current batch, and HeldOut on a clean one. A live feed or a
	// whole file has none, and HeldOut is NaN.
	SQNR, HeldOut float64
}

func newRacers(methods []quant.Method, since int) []racer {
	var racers []racer
	for _, method := range methods {
		racers = append(racers, racer{method: method, since: since})
	}
	return racers
}

func (s State) restartRace(env *lab.Env) error {
	if s.racers = newRacers(s.RaceMethods(), s.At.Batch); !s.HasBatch() {
		return nil
	}
	b, err := s.Batch(env)
	if err != nil {
		return err
	}
	return s.advanceRace(b)
}

func (s State) withRacer(r racer, use func(*quant.Observer) error) error {
	config := s.ObserverConfig()
	config.Method, config.Granularity = r.method, quant.PerTensor()
	config.FloatZeroPoint = config.FloatZeroPoint && r.method != quant.Fused
	return withObserver(s.Device, config, r.state, use)
}

func (s State) advanceRace(b *dataset.Batch) error {
	s.racers = slices.Clone(s.racers)
	for i, r := range s.racers {
		err := s.withRacer(r, func(o *quant.Observer) (err error) {
			if err = o.Observe(b.Tensor); err == nil {
				s.racers[i].state, err = o.State()
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// Standings scores each racer on the batch and on a held-out one.
func (s State) Standings(b *dataset.Batch) ([]Racer, error) {
	if len(s.racers) == 0 {
		return nil, nil
	}
	heldOut, err := s.Device.NewTensor(s.Shape...)
	if err != nil {
		return nil, err
	}
	defer heldOut.Free()
	if err := b.Fill(heldOut, true); err != nil {
		return nil, err
	}
	standings := make([]Racer, len(s.racers))
	for i, r := range s.racers {
		standing := &standings[i]
		standing.Method, standing.Since = r.method, r.since
		if err := s.withRacer(r, func(o *quant.Observer) error { return standing.score(o, b.Tensor, heldOut) }); err != nil {
			return nil, err
		}
		if kind := b.Data.Kind; kind != dataset.Seeded && kind != dataset.SlicedFile {
			standing.HeldOut = math.NaN()
		}
	}
	return standings, nil
}

func (r *Racer) score(o *quant.Observer, current, heldOut *quant.Tensor) error {
	lo, hi, err := o.Range()
	if err != nil {
		return err
	}
	p, err := o.Params()
	if err != nil {
		return err
	}
	r.Range = lab.RangeOf(lo, hi, 0)
	q, err := current.Device().NewQuantizer(p)
	if err != nil {
		return err
	}
	defer q.Free()
	onCurrent, err := q.Measure(current)
	if err != nil {
		return err
	}
	onHeldOut, err := q.Measure(heldOut)
	r.SQNR, r.HeldOut = onCurrent.SQNR, onHeldOut.SQNR
	return err
}
