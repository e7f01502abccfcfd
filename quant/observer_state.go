package quant

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/quantscope/quantscope/internal/compute"
	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/compute/formula"
	"github.com/quantscope/quantscope/internal/compute/linhist"
)

// ObserverState is a host copy of all that an observer has learned. It does
// not depend on the grid or the device. The zero value has seen nothing.
type ObserverState struct {
	// Min and Max are each set's running extremes, averaged if the method
	// averages: PyTorch's min_val and max_val.
	Min, Max []float32

	histogram []float32
	logCounts [][]device.LogCount
}

// State returns a copy of the observer's state.
func (o *Observer) State() (ObserverState, error) {
	if o.freed {
		return ObserverState{}, compute.FreedError("the observer")
	}
	if o.memory == nil {
		return ObserverState{}, nil
	}
	lo, hi, err := o.extremes()
	return ObserverState{Min: lo, Max: hi, histogram: o.histogram.Counts, logCounts: o.logCounts}, err
}

// SetState replaces the observer's state with one from an observer of the same
// method and granularity. After an error the observer is unchanged.
func (o *Observer) SetState(s ObserverState) error {
	if o.freed {
		return compute.FreedError("the observer")
	}
	if err := s.check(&o.config); err != nil {
		return err
	}
	if len(s.Min) == 0 {
		o.Reset()
		return nil
	}
	lo, hi := slices.Clone(s.Min), slices.Clone(s.Max)
	for set := range lo {
		lo[set], hi[set] = formula.Track(infinity, -infinity, formula.PositiveZero(lo[set]), formula.PositiveZero(hi[set]), 0)
	}
	if err := o.setExtremes(lo, hi); err != nil {
		return err
	}
	switch bins := o.config.Method.facts().bins; {
	case bins == linearBins && s.seen():
		o.histogram = linhist.Histogram{Counts: s.histogram, Lo: lo[0], Hi: hi[0]}
	case bins == logBins:
		o.logCounts = s.logCounts
	}
	return nil
}

func (s ObserverState) seen() bool {
	for set := range s.Min {
		if s.Min[set] <= s.Max[set] {
			return true
		}
	}
	return false
}

func (s ObserverState) check(c *ObserverConfig) error {
	isNaN := func(x float32) bool { return x != x }
	isNoCount := func(n float32) bool { return !(n >= 0 && n <= math.MaxUint64) }
	switch bins := c.Method.facts().bins; {
	case len(s.Min) != len(s.Max):
		return fmt.Errorf("the state has %d minima but %d maxima", len(s.Min), len(s.Max))
	case c.Granularity == PerTensor() && len(s.Min) > 1:
		return fmt.Errorf("the state has %d ranges, but the observer is per tensor", len(s.Min))
	case slices.ContainsFunc(s.Min, isNaN) || slices.ContainsFunc(s.Max, isNaN):
		return errors.New("the state's range is NaN")
	case s.histogram != nil && (len(s.histogram) != linhist.Bins || slices.ContainsFunc(s.histogram, isNoCount)):
		return fmt.Errorf("the state's histogram must be %d finite counts, none negative", linhist.Bins)
	case s.logCounts != nil && len(s.logCounts) != len(s.Min):
		return fmt.Errorf("the state has %d ranges but counts for %d", len(s.Min), len(s.logCounts))
	case s.seen() && (bins == linearBins && s.histogram == nil || bins == logBins && s.logCounts == nil):
		return fmt.Errorf("the state has a range, but not the counts that the %v observer keeps", c.Method)
	}
	return nil
}
