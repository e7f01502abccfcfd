package tensor

import (
	"fmt"
	"slices"

	"github.com/quantscope/quantscope/internal/checkpoint"
	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/feature/tensor/dataset"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/quant"
)

// start gives a lab that has seen nothing its first batch.
func (s State) start(env *lab.Env, given lab.Names) error {
	if err := s.openData(env); err != nil {
		return err
	}
	s.origin, s.IntParams = Observed, s.unitParams()
	typed := given.Any("scale", "zero-point")
	if env.StateFile != "" {
		switches := s.Knobs
		if err := s.openState(env, given); err != nil {
			return err
		}
		if typed || given.Any("observe") {
			s.Observe = switches.Observe
		}
		if given.Any("fake-quant") {
			s.FakeQuant = switches.FakeQuant
		}
	}
	// A typed scale keeps the observed zero point, so there must be one.
	observe := s.Observe || typed && env.StateFile == ""
	if observe {
		s.release()
	} else if s.origin == Observed {
		s.origin = Frozen
	}
	s.racers = newRacers(s.RaceMethods(), 0)
	if err := s.takeIn(env, observe, true, NoEvent); err != nil {
		return err
	}
	return s.applyGiven(given)
}

// follow brings the stream, the observer and the parameters in line with new settings.
func (s State) follow(env *lab.Env, before State, given lab.Names) error {
	data, err := s.Dataset(env)
	if err != nil {
		return err
	}
	newData := s.dataKey() != before.dataKey() || given.Any("data") && data.Version != s.Source.Version ||
		data.Kind == dataset.WholeFile && !slices.Equal(data.BatchShape(nil), s.Shape)
	if newData {
		s.At, s.Index = dataset.Position{}, ifGiven(given, "index", s.Index, 0)
		s.Zoom, s.Center = ifGiven(given, "zoom", s.Zoom, 1), ifGiven(given, "center", s.Center, 0)
		err = s.openData(env)
	} else if given.Any("backend") {
		err = s.resume(env)
	}
	if err == nil {
		err = s.followKnobs(env, before, given, newData)
	}
	if err == nil && (newData || s.Race != before.Race) {
		err = s.restartRace(env)
	}
	if err != nil {
		return err
	}
	if s.OpenView().Subject != "" && s.Data == before.Data {
		s.Notice = "" // so far it tells of the batch, which this view does not show
	}
	if notice := s.Source.ChangeSince(before.Source); notice != "" {
		s.Notice = notice // It matters more than that new data has a new observer.
	}
	return s.applyGiven(given)
}

// load picks the device and loads the batch there, so that a lack of memory shows now.
func (s State) load(env *lab.Env) (shape []int, err error) {
	data, err := s.Dataset(env)
	if err != nil {
		return nil, err
	}
	if s.Source, s.Files = data.Info, data.File.Paths; s.Loaded != nil {
		s.Files = slices.Concat(s.Files, s.Loaded.Paths)
	}
	if !s.HasBatch() {
		lab.Cache[cache](env).Close()
		return nil, nil
	}
	shape = data.BatchShape(s.Fed)
	if err = env.PickDevice(s.State, device.Product(shape)); err == nil {
		_, err = s.Batch(env)
	}
	return shape, err
}

func (s State) openData(env *lab.Env) (err error) {
	if s.Shape, err = s.load(env); err != nil {
		return err
	}
	s.FullWindow, s.dataRange = lab.Range{}, lab.RangeOf(nil, nil, 0)
	if !s.HasBatch() {
		return s.checkShape()
	}
	return s.Arrive(env)
}

// resume checks the file too: a state holds no tensor, so its file may have been read again.
func (s State) resume(env *lab.Env) error {
	then := s.Source
	shape, err := s.load(env)
	if err == nil {
		err = s.Source.Restores(then)
	}
	if err == nil && !slices.Equal(shape, s.Shape) {
		return fmt.Errorf("%s has changed since then: its shape was %v, and is %v", dataset.Label(s.Data), s.Shape, shape)
	}
	return err
}

// checkShape holds the format and the axis against the batch. It names the batch in
// a view that does not show it: all views share the settings.
func (s State) checkShape() error {
	if err := checkpoint.Refuse(s.Format, s.Shape); err != nil && s.HasBatch() && s.Source.Kind != dataset.Seeded {
		return lab.UsageErrorf("%s has the shape %s, and %v; q4_0 and q8_0 take any shape", dataset.Label(s.Data), numfmt.Shape(s.Shape), err)
	}
	_, err := s.Granularity().Sets(s.WidestShape())
	if err != nil && s.OpenView().Subject != "" && s.Axis.Set {
		return lab.UsageErrorf("axis is shared with the other views, whose tensor has no axis %d: data uneven-channels has both", s.Axis.Value)
	}
	return lab.AsUsage(err)
}

func ifGiven[T any](given lab.Names, name string, value, otherwise T) T {
	if given.Any(name) {
		return value
	}
	return otherwise
}

// followKnobs brings the observer and the parameters in line with new knobs.
func (s State) followKnobs(env *lab.Env, before State, given lab.Names, newData bool) error {
	if err := s.checkShape(); err != nil {
		return err
	}
	sets := s.Layout(s.Granularity()).Sets()
	regrouped := s.Granularity() != before.Granularity()
	held := s.Held()
	if held && (s.Observe || regrouped || sets != len(s.IntParams.Scale)) {
		if !s.Observe && !given.Any("scale", "zero-point") {
			s.Notify("The %s parameters do not fit the new sets, and are dropped.", s.origin)
			s.Observe = !given.Any("observe")
		}
		s.release()
		held = false
	}
	if !held {
		s.origin = Frozen
		if s.Observe {
			s.origin = Observed
		}
	}
	var err error
	switch {
	case newData || regrouped || s.Observer != before.Observer:
		s.History = nil
		err = s.restartObserver(env)
	case s.Observe && len(s.Observed.Min) == 0:
		err = s.restartObserver(env)
	case s.ObserverConfig() != before.ObserverConfig(), s.Observe && !before.Observe,
		s.Observer == quant.Fused && s.FakeQuant && !before.FakeQuant:
		err = s.withObserver(s.derive)
	}
	if err != nil {
		return err
	}
	if held {
		s.remap()
	}
	s.IntParams.Format = s.IntFormat()
	return nil
}

// restartObserver forgets the stream so far, and observes the current batch.
func (s State) restartObserver(env *lab.Env) error {
	s.Observed = quant.ObserverState{}
	if last := len(s.History) - 1; last >= 0 {
		s.History = s.History[:last]
	}
	if err := s.takeIn(env, true, false, ResetEvent); err != nil {
		return err
	}
	if view := s.OpenView(); view.Streams || view.Subject != "" { // State.follow drops it there, unless the data is new
		s.Notify("The %v observer starts again from batch %d.", s.Observer, s.At.Batch)
	}
	if s.Held() {
		s.Notify("The parameters stay %s until observe is on.", s.origin)
	}
	return nil
}

// applyGiven puts typed parameters and a new selection in force.
func (s State) applyGiven(given lab.Names) error {
	if err := s.applyTyped(given); err != nil {
		return err
	}
	if channel := s.channel; channel.Set {
		layout := s.ChannelLayout()
		if channel.Value >= layout.Channels {
			return lab.UsageErrorf("channel %d is out of range: the last is %d", channel.Value, layout.Channels-1)
		}
		s.Index, s.channel = layout.IndexOf(channel.Value, 0), lab.Optional[int]{}
	}
	if last := max(s.Len()-1, 0); s.Index > last {
		return lab.UsageErrorf("index %d is out of range: the last is %d", s.Index, last)
	}
	if given.Any("index", "channel") && !given.Any("value") {
		s.Probe = lab.Optional[float64]{}
	}
	return nil
}
