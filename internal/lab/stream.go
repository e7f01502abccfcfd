package lab

import (
	"math"

	"github.com/quantscope/quantscope/internal/job"
	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/quant"
)

// MaxSteps is the most batches or learning steps that one action takes.
const MaxSteps = 100_000

// Batch is one array from a live feed.
type Batch struct {
	Values []float32
	Shape  []int
}

func (l *Lab) stream(s *state, a Action) error {
	count, err := a.Count()
	if err != nil {
		return err
	}
	for done := range count {
		if err := job.Step(l.ctx, done, count); err != nil {
			return err
		}
		if err := l.nextBatch(s, 0, NoEvent, count-done <= maxHistory); err != nil {
			return err
		}
	}
	data, err := l.dataset(s)
	if err == nil && data.kind == WholeFile && !a.Continues {
		s.notify("The tensor is taken whole, so every batch is the same. Turn slices on to stream its first axis.")
	}
	return err
}

// nextBatch moves on by one. A batch that will have left the history by the
// end of the action is not worth choosing parameters for.
func (l *Lab) nextBatch(s *state, outlier float32, event Event, remember bool) error {
	data, err := l.dataset(s)
	if err != nil {
		return err
	}
	if data.kind == LiveFeed {
		return usageErrorf("a live feed brings its own batches")
	}
	s.position = position{batch: s.batch + 1, offset: s.offset, outlier: outlier}
	if remember {
		if err := l.arrive(s, false); err != nil {
			return err
		}
		return l.takeIn(s, s.Observe, true, event)
	}
	b, err := l.batch(s)
	if err == nil && s.Observe {
		err = s.withObserver(func(o *quant.Observer) error { return s.observeWith(o, b) })
	}
	if err != nil {
		return err
	}
	return s.advanceRace(b)
}

func (l *Lab) feed(s *state, a Action) error {
	if s.fed == nil || a.Batch == nil || !s.isFeed() {
		return usageErrorf("the lab is not on a live feed")
	}
	s.fed, s.position = a.Batch, position{batch: s.batch + 1}
	if err := l.arrive(s, false); err != nil {
		return err
	}
	return l.takeIn(s, s.Observe, true, NoEvent)
}

// outlierRatio makes an outlier outweigh a whole default batch in the squared
// error, and show even in a moving average at 0.01.
const outlierRatio = 100

// injectOutlier streams one batch in which one value is replaced.
func (l *Lab) injectOutlier(s *state, a Action) error {
	value, err := a.float32(func() (float64, error) {
		clean, err := l.cleanRange(s)
		return significant(outlierRatio*max(-clean.Lo, clean.Hi, quant.Epsilon), 2), err
	})
	if err != nil {
		return err
	}
	if value == 0 {
		return usageErrorf("an outlier of 0 would not stand out")
	}
	if err := l.nextBatch(s, value, OutlierEvent, true); err != nil {
		return err
	}
	s.notify("Batch %d has one outlier, at %s.", s.batch, numfmt.Sig(float64(value), 3))
	return nil
}

// shift moves the distribution for good, and streams one batch.
func (l *Lab) shift(s *state, a Action) error {
	direction := 1.0
	if a.Arg == "down" {
		direction = -1
	}
	if a.Arg == "down" || a.Arg == "up" {
		a.Arg = ""
	}
	amount, err := a.float32(func() (float64, error) {
		clean, err := l.cleanRange(s)
		return direction * significant(max((clean.Hi-clean.Lo)/4, quant.Epsilon), 1), err
	})
	if err != nil {
		return err
	}
	if s.offset += amount; !numfmt.Finite(float64(s.offset)) {
		return usageErrorf("the shift must be finite")
	}
	if err := l.nextBatch(s, 0, ShiftEvent, true); err != nil {
		return err
	}
	s.notify("From batch %d on, the data is shifted by %s.", s.batch, numfmt.Sig(float64(s.offset), 3))
	return nil
}

// cleanRange is the range of the current batch, without an injected outlier.
func (l *Lab) cleanRange(s *state) (Range, error) {
	clean := *s
	clean.outlier = 0
	b, err := l.batch(&clean)
	if err != nil {
		return Range{}, err
	}
	r, err := b.dataRange()
	if r.Empty() {
		r = Range{-1, 1}
	}
	const limit = math.MaxFloat32 / (2 * outlierRatio)
	return Range{max(r.Lo, -limit), min(r.Hi, limit)}, err
}

// arrive settles the shape and the x axis for a batch that has just become current.
func (l *Lab) arrive(s *state, newData bool) error {
	b, err := l.batch(s)
	if err != nil {
		return err
	}
	s.shape = b.tensor.Shape()
	if err := s.checkAxisOfBatch(); err != nil {
		if b.key.data.kind == SlicedFile && s.View != TrainView {
			return usageErrorf("%v: the axis counts within one slice of the file", err)
		}
		return err
	}
	if !newData && s.Index >= s.len() {
		s.Index = 0
	}
	data, err := b.dataRange()
	if newData {
		s.window, s.siblings = Range{}, b.key.data.siblings()
	}
	s.window = s.window.following(data)
	return err
}
