package tensor

import (
	"math"
	"slices"

	"github.com/quantscope/quantscope/internal/feature/tensor/dataset"
	"github.com/quantscope/quantscope/internal/job"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/quant"
)

func (s State) stream(env *lab.Env, a lab.Action) error {
	count, err := a.Count()
	if err != nil {
		return err
	}
	for done := range count {
		if err := job.Step(env.Ctx, done, count); err != nil {
			return err
		}
		if err := s.nextBatch(env, 0, NoEvent, count-done <= maxHistory); err != nil {
			return err
		}
	}
	if s.Source.Kind == dataset.WholeFile && !a.Continues {
		s.Notify("The tensor is taken whole, so every batch is the same. Turn slices on to stream its first axis.")
	}
	return nil
}

// nextBatch moves on by one. A batch that will have left the history by the
// end of the action is not worth choosing parameters for.
func (s State) nextBatch(env *lab.Env, outlier float32, event Event, remember bool) error {
	if s.Source.Kind == dataset.LiveFeed {
		return lab.UsageErrorf("a live feed brings its own batches")
	}
	s.At = dataset.Position{Batch: s.At.Batch + 1, Offset: s.At.Offset, Outlier: outlier}
	if remember {
		if err := s.Arrive(env); err != nil {
			return err
		}
		return s.takeIn(env, s.Observe, true, event)
	}
	b, err := s.Batch(env)
	if err == nil && s.Observe {
		err = s.withObserver(func(o *quant.Observer) error { return s.observeWith(o, b) })
	}
	if err != nil {
		return err
	}
	return s.advanceRace(b)
}

func feed(env *lab.Env, shared *lab.State, a lab.Action) error {
	s := StateOf(shared)
	if s.Fed == nil || a.Batch == nil || !s.isFeed() {
		return lab.UsageErrorf("the lab is not on a live feed")
	}
	s.Fed, s.At = a.Batch, dataset.Position{Batch: s.At.Batch + 1}
	if err := s.Arrive(env); err != nil {
		return err
	}
	return s.takeIn(env, s.Observe, true, NoEvent)
}

// outlierRatio makes an outlier outweigh a whole default batch in the squared
// error, and show even in a moving average at 0.01.
const outlierRatio = 100

// injectOutlier streams one batch in which one value is replaced.
func (s State) injectOutlier(env *lab.Env, a lab.Action) error {
	value, err := numberOr(a, func() (float64, error) {
		clean, err := s.cleanRange(env)
		return lab.Significant(outlierRatio*max(-clean.Lo, clean.Hi, quant.Epsilon), 2), err
	})
	if err != nil {
		return err
	}
	if value == 0 {
		return lab.UsageErrorf("an outlier of 0 would not stand out")
	}
	if err := s.nextBatch(env, value, OutlierEvent, true); err != nil {
		return err
	}
	s.Notify("Batch %d has one outlier, at %s.", s.At.Batch, numfmt.Sig(float64(value), 3))
	return nil
}

// shift moves the distribution for good, and streams one batch.
func (s State) shift(env *lab.Env, a lab.Action) error {
	direction := 1.0
	if a.Arg == "down" {
		direction = -1
	}
	if a.Arg == "down" || a.Arg == "up" {
		a.Arg = ""
	}
	amount, err := numberOr(a, func() (float64, error) {
		clean, err := s.cleanRange(env)
		return direction * lab.Significant(max((clean.Hi-clean.Lo)/4, quant.Epsilon), 1), err
	})
	if err != nil {
		return err
	}
	if s.At.Offset += amount; !numfmt.Finite(float64(s.At.Offset)) {
		return lab.UsageErrorf("the shift must be finite")
	}
	if err := s.nextBatch(env, 0, ShiftEvent, true); err != nil {
		return err
	}
	s.Notify("From batch %d on, the data is shifted by %s.", s.At.Batch, numfmt.Sig(float64(s.At.Offset), 3))
	return nil
}

// cleanRange is the range of the current batch, without an injected outlier.
func (s State) cleanRange(env *lab.Env) (lab.Range, error) {
	clean := StateOf(s.Clone())
	clean.At.Outlier = 0
	b, err := clean.Batch(env)
	if err != nil {
		return lab.Range{}, err
	}
	r, err := b.Range()
	if r.Empty() {
		r = lab.Range{Lo: -1, Hi: 1}
	}
	const limit = math.MaxFloat32 / (2 * outlierRatio)
	return lab.Range{Lo: max(r.Lo, -limit), Hi: min(r.Hi, limit)}, err
}

func numberOr(a lab.Action, fallback func() (float64, error)) (float32, error) {
	if a.Arg != "" {
		return lab.ParseFloat32(a.Verb, a.Arg)
	}
	value, err := fallback()
	return float32(value), err
}

// Arrive settles the shape and the x axis for a batch that has just become current.
func (s State) Arrive(env *lab.Env) error {
	b, err := s.Batch(env)
	if err != nil {
		return err
	}
	if shape := b.Tensor.Shape(); !slices.Equal(shape, s.Shape) { // as a live feed's may be
		if s.Shape = shape; s.Index >= s.Len() {
			s.Index = 0
		}
	}
	if err := s.checkShape(); err != nil {
		if s.Source.Kind == dataset.SlicedFile && s.OpenView().Subject == "" {
			return lab.UsageErrorf("%v: the axis counts within one slice of the file", err)
		}
		return err
	}
	s.dataRange, err = b.Range()
	s.FullWindow = lab.Following(s.FullWindow, s.dataRange)
	return err
}
