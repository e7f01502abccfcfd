package lab

import (
	"slices"

	"github.com/quantscope/quantscope/quant"
)

// start applies a lab's first settings to a state that has seen nothing.
func (l *Lab) start(s *state, assignments []Assignment) error {
	given, err := s.assign(assignments)
	if err != nil {
		return err
	}
	s.initial = assignments
	if err := l.followCheckpoint(s, given); err != nil {
		return err
	}
	if err := l.moveToDevice(s); err != nil {
		return err
	}
	if err := l.arrive(s, true); err != nil {
		return err
	}
	s.origin, s.params = Observed, s.unitParams()
	typed := given.any("scale", "zero-point")
	if path := l.options.StateFile; path != "" {
		switches := s.Knobs
		if err := l.loadState(s, path); err != nil {
			return err
		}
		if typed || given.any("observe") {
			s.Observe = switches.Observe
		}
		if given.any("fake-quant") {
			s.FakeQuant = switches.FakeQuant
		}
	}
	// A typed scale keeps the observed zero point, so there must be one.
	observe := s.Observe || typed && l.options.StateFile == ""
	if observe {
		s.release()
	} else if s.origin == Observed {
		s.origin = Frozen
	}
	s.racers = newRacers(s.Race)
	if err := l.takeIn(s, observe, true, NoEvent); err != nil {
		return err
	}
	if err := s.applyTyped(given); err != nil {
		return err
	}
	return s.applySelection(given)
}

// set changes settings, and everything that follows from them.
func (l *Lab) set(s *state, a Action) error {
	before := *s
	given, err := s.assign(a.Set)
	rewritten := given.any("data") && l.forgetChanged(s)
	if err == nil {
		err = l.followCheckpoint(s, given)
	}
	if err == nil && s.View == TrainView && given.any("axis") {
		err = s.checkAxisOfWeights()
	}
	if err != nil {
		return err
	}
	newData := rewritten || s.dataKey() != before.dataKey()
	if newData {
		s.position, s.Index = position{}, ifGiven(given, "index", s.Index, 0)
		s.Zoom, s.Center = ifGiven(given, "zoom", s.Zoom, 1), ifGiven(given, "center", s.Center, 0)
	}
	if newData || given.any("backend") {
		if err := l.moveToDevice(s); err != nil {
			return err
		}
	}
	if newData {
		if err := l.arrive(s, true); err != nil {
			return err
		}
	}
	if err := l.followKnobs(s, &before, given, newData); err != nil {
		return err
	}
	if newData || s.Race != before.Race {
		if err := l.restartRace(s); err != nil {
			return err
		}
	}
	if err := s.applyTyped(given); err != nil {
		return err
	}
	if s.Optimizer != before.Optimizer && s.learning != nil {
		s.learning = s.learning.withoutMomentum()
	}
	s.followTrainKnobs(&before)
	if s.device != before.device {
		s.notify("Moved to %v, with the state carried over.", s.device)
	}
	return s.applySelection(given)
}

func ifGiven[T any](given names, name string, value, otherwise T) T {
	if given.any(name) {
		return value
	}
	return otherwise
}

// followKnobs brings the observer and the parameters in line with new knobs.
func (l *Lab) followKnobs(s, before *state, given names, newData bool) error {
	if err := s.checkAxisOfBatch(); err != nil {
		return err
	}
	sets, err := s.Granularity().Sets(s.shape)
	regrouped := s.Granularity() != before.Granularity()
	held := s.anchor != nil
	if held && (s.Observe || regrouped || sets != len(s.params.Scale)) {
		if !s.Observe && !given.any("scale", "zero-point") {
			s.notify("The %s parameters do not fit the new sets, and are dropped.", s.origin)
			s.Observe = !given.any("observe")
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
	switch {
	case newData || regrouped || s.Observer != before.Observer:
		s.history = nil
		err = l.restartObserver(s)
	case s.Observe && len(s.observer.Min) == 0:
		err = l.restartObserver(s)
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
	s.params.Format = s.intFormat()
	return nil
}

// restartObserver forgets the stream so far, and observes the current batch.
func (l *Lab) restartObserver(s *state) error {
	s.observer = quant.ObserverState{}
	if last := len(s.history) - 1; last >= 0 {
		s.history = s.history[:last]
	}
	if err := l.takeIn(s, true, false, ResetEvent); err != nil {
		return err
	}
	if s.View != ModelView { // which has no stream
		s.notify("The %v observer starts again from batch %d.", s.Observer, s.batch)
	}
	if s.anchor != nil {
		s.notify("The parameters stay %s until observe is on.", s.origin)
	}
	return nil
}

func (s *state) applySelection(given names) error {
	if channel := s.channel; channel.Set {
		layout := s.channelLayout()
		if channel.Value >= layout.Channels {
			return usageErrorf("channel %d is out of range: the last is %d", channel.Value, layout.Channels-1)
		}
		s.Index, s.channel = layout.IndexOf(channel.Value, 0), Optional[int]{}
	}
	if s.Index >= s.len() {
		return usageErrorf("index %d is out of range: the last is %d", s.Index, s.len()-1)
	}
	if given.any("index", "channel") && !given.any("value") {
		s.Probe = Optional[float64]{}
	}
	return nil
}

// reset returns to the settings that the lab was opened with.
func (l *Lab) reset(s *state, _ Action) error {
	l.forgetChanged(s)
	view, initial := s.View, slices.Clone(s.initial)
	*s = state{Settings: defaultSettings(), fed: s.fed, trail: s.trail, forcedToCPU: s.forcedToCPU}
	if err := l.start(s, initial); err != nil {
		return err
	}
	s.keepView(view)
	s.notify("Back to the opening settings.")
	return nil
}
