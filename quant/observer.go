package quant

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/quantscope/quantscope/internal/compute"
	"github.com/quantscope/quantscope/internal/compute/cpu"
	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/compute/linhist"
	"github.com/quantscope/quantscope/internal/compute/loghist"
)

// Observer follows a stream of batches and chooses a scale and a zero point
// for each set. It skips non-finite values and clamps extremes to ±2^100. Its
// first batch fixes the number of sets.
type Observer struct {
	device *Device
	config ObserverConfig
	sets   int
	freed  bool
	memory *compute.Memory // the columns below; nil before the first batch

	// The searching methods keep their counts on the host. The counts are
	// replaced, never changed, so that states can share them.
	histogram linhist.Histogram
	logCounts [][]device.LogCount
	// spareCounts is room for a batch's. Fresh memory takes as long as all the rest of a GPU's host work.
	spareCounts []device.LogCount
	searched    bool // the chosen columns are up to date
}

var infinity = float32(math.Inf(1))

// The columns of an observer's memory, each with one value a set.
const (
	runningLo = iota
	runningHi
	batchLo
	batchHi
	chosenLo
	chosenHi
	observerColumns
)

// NewObserver returns an observer that has seen nothing.
func (d *Device) NewObserver(config ObserverConfig) (*Observer, error) {
	if err := config.Validate(); err != nil {
		return nil, err
	}
	return &Observer{device: d, config: config}, nil
}

// Reset forgets every batch.
func (o *Observer) Reset() {
	o.memory.Free()
	*o = Observer{device: o.device, config: o.config, freed: o.freed}
}

// Free releases the observer's memory.
func (o *Observer) Free() {
	if o != nil {
		o.Reset()
		o.freed = true
	}
}

// Observe takes in one batch.
func (o *Observer) Observe(x *Tensor) error {
	layout, err := o.prepare(x)
	if err != nil || x.Len() == 0 {
		return err
	}
	kernels, tracking, bins := o.device.kernels(), o.tracking(), o.config.Method.facts().bins
	o.searched = false
	if bins == logBins {
		err = o.observeLogBins(x, layout)
	} else {
		err = kernels.Extremes(tracking.BatchLo, tracking.BatchHi, x.buffer(), layout)
	}
	if err == nil {
		err = kernels.Track(tracking)
	}
	if err == nil && bins == linearBins {
		err = o.observeHistogram(x)
	}
	return err
}

// prepare checks a batch, and sizes the state by the first.
func (o *Observer) prepare(x *Tensor) (device.Layout, error) {
	if o.freed {
		return device.Layout{}, compute.FreedError("the observer")
	}
	if err := x.base().On("the input", o.device.base(), "the observer"); err != nil {
		return device.Layout{}, err
	}
	layout, err := o.config.Granularity.base().Layout(x.base().Shape())
	switch {
	case err != nil || x.Len() == 0:
	case o.memory == nil:
		err = o.setExtremes(filled(layout.Sets(), infinity), filled(layout.Sets(), -infinity))
	case layout.Sets() != o.sets:
		err = fmt.Errorf("the input of shape %v needs %d ranges %v, but the observer has %d",
			x.base().Shape(), layout.Sets(), o.config.Granularity, o.sets)
	}
	return layout, err
}

func (o *Observer) setExtremes(lo, hi []float32) error {
	m, err := o.device.base().Allocate(4 * observerColumns * len(lo))
	if err != nil {
		return err
	}
	if err := upload(o.device, m.Buffer.Slice(0, 8*len(lo)), slices.Concat(lo, hi)); err != nil {
		m.Free()
		return err
	}
	o.Reset()
	o.memory, o.sets = m, len(lo)
	return nil
}

func (o *Observer) column(i int) device.Buffer { return o.memory.Column(i, o.sets) }

func (o *Observer) tracking() device.Tracking {
	return device.Tracking{
		Lo: o.column(runningLo), Hi: o.column(runningHi),
		BatchLo: o.column(batchLo), BatchHi: o.column(batchHi), Averaging: o.config.averaging(),
	}
}

// observeLogBins also finds the batch's extremes.
func (o *Observer) observeLogBins(x *Tensor, layout device.Layout) error {
	counts := make([][]device.LogCount, o.sets)
	counts[0], o.spareCounts = o.spareCounts, nil
	if err := o.device.kernels().LogHistograms(counts, o.column(batchLo), o.column(batchHi), x.buffer(), layout); err != nil {
		return err
	}
	for set, earlier := range o.logCounts {
		o.spareCounts, counts[set] = counts[set], loghist.Merge(earlier, counts[set])
	}
	o.logCounts = counts
	return nil
}

func (o *Observer) extremes() (lo, hi []float32, err error) { return o.downloadRange(runningLo) }

func (o *Observer) downloadRange(column int) (lo, hi []float32, err error) {
	both, err := download[float32](o.device, o.memory.Buffer.Slice(4*column*o.sets, 8*o.sets), 2*o.sets)
	if err != nil {
		return nil, nil, err
	}
	return both[:o.sets:o.sets], both[o.sets:], nil
}

// Range returns the range that each set's parameters come from. It is +Inf …
// -Inf for a set with no finite value so far, and nil before the first batch.
func (o *Observer) Range() (lo, hi []float32, err error) {
	if o.freed {
		return nil, nil, compute.FreedError("the observer")
	}
	if o.memory == nil {
		return nil, nil, nil
	}
	column, err := o.rangeColumn()
	if err != nil {
		return nil, nil, err
	}
	return o.downloadRange(column)
}

// rangeColumn returns the column where the chosen range starts, after the
// method's search, if it has one.
func (o *Observer) rangeColumn() (int, error) {
	if o.histogram.Counts == nil && o.logCounts == nil {
		return runningLo, nil
	}
	if o.searched {
		return chosenLo, nil
	}
	lo, hi, err := o.extremes()
	if err != nil {
		return 0, err
	}
	cpu.ParallelFor(o.sets, func(set int) {
		if lo[set] <= hi[set] {
			lo[set], hi[set] = o.search(set, lo[set], hi[set])
		}
	})
	err = upload(o.device, o.memory.Buffer.Slice(4*chosenLo*o.sets, 8*o.sets), slices.Concat(lo, hi))
	o.searched = err == nil
	return chosenLo, err
}

func (o *Observer) search(set int, lo, hi float32) (float32, float32) {
	c := calibration{
		Chooser: o.config.chooser(), percentile: cmp.Or(o.config.Percentile, DefaultPercentile),
		lo: lo, hi: hi, histogram: o.histogram,
	}
	if o.logCounts != nil {
		if c.counts = o.logCounts[set]; len(c.counts) == 0 {
			return lo, hi
		}
	}
	return o.config.Method.facts().search(c)
}

// Params returns the parameters for what has been seen. A set that has seen
// nothing gets the scale 1 and the zero point 0.
func (o *Observer) Params() (Params, error) {
	if o.freed {
		return Params{}, compute.FreedError("the observer")
	}
	q, err := o.device.NewQuantizer(o.initialParams())
	if err != nil {
		return Params{}, err
	}
	defer q.Free()
	if err := o.choose(q); err != nil {
		return Params{}, err
	}
	return q.Params()
}

func (o *Observer) initialParams() Params {
	c := &o.config
	return Params{Format: c.format(), Grid: c.Grid, Granularity: c.Granularity, Scale: filled(max(o.sets, 1), 1)}
}

// choose writes the parameters into q without leaving the device.
func (o *Observer) choose(q *Quantizer) error {
	if o.memory == nil {
		return nil
	}
	column, err := o.rangeColumn()
	if err != nil {
		return err
	}
	choice := device.Choice{Fused: o.config.Method == Fused, Symmetric: o.config.Symmetric}
	sets := device.Layout{Outer: 1, Channels: o.sets, Inner: 1}
	return o.device.kernels().Choose(q.base().Over(sets), o.column(column), o.column(column+1), choice)
}
