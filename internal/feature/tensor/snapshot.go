package tensor

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/feature/tensor/dataset"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/quant"
)

// Snapshot is the [lab.Snapshot.Charts] of every view of the tensor.
type Snapshot struct {
	State
	Input DataInfo

	// Params are in force, and Set is the one of their sets that holds the
	// selected value. A chart of a single grid shows that set's.
	Params quant.Params
	Set    int
	// Range is the observer's, for Set. It is empty before a finite value.
	Range lab.Range
	// Window is the x axis of the charts, and holds still while knobs turn.
	Window lab.Range

	Result Result
	// Charts has a type of the view's own: see [ChartsOf].
	Charts any
}

// Of returns the tensor's numbers, or nil if the snapshot is of another subject.
func Of(s *lab.Snapshot) *Snapshot {
	own, _ := s.Charts.(*Snapshot)
	return own
}

// ChartsOf returns the charts of one view of the tensor, or nil if the snapshot is of another.
func ChartsOf[C any](s *lab.Snapshot) (charts *C) {
	if own := Of(s); own != nil {
		charts, _ = own.Charts.(*C)
	}
	return charts
}

// DataInfo describes the current batch.
type DataInfo struct {
	Label string // safe to print
	Kind  dataset.Kind
	File  dataset.FileInfo
	Shape []int
	Len   int
	// Batch counts from 0. Slices is the number of them in a sliced file.
	Batch, Slices int
	Range         lab.Range // of the finite values; empty if there are none
	// Recipe makes a seeded batch. Offset is then added to any batch, and the
	// values in Replaced, an outlier or assigned ones, are written last.
	Recipe   device.Recipe
	Offset   float32
	Replaced map[int]float32
}

// Input describes the current batch.
func (s State) Input() DataInfo {
	return DataInfo{
		Label: dataset.Label(s.Data), Kind: s.Source.Kind, File: s.Source.File, Shape: s.Shape, Len: s.Len(), Range: s.dataRange,
		Batch: s.At.Batch, Slices: s.Source.Slices, Recipe: s.Source.Recipe(s.At.Batch), Offset: s.At.Offset, Replaced: s.At.Replaced(s.Len()),
	}
}

// Scale returns the selected set's scale.
func (s *Snapshot) Scale() float32 { return s.Params.Scale[s.Set] }

// ZeroPoint returns the selected set's zero point.
func (s *Snapshot) ZeroPoint() float32 { return s.ZeroPoints()[s.Set] }

// ZeroPoints returns every set's. A K-quant has none: its parameters hold minimums in their place.
func (s *Snapshot) ZeroPoints() []float32 {
	if s.Params.Format.IsKQuant() {
		return make([]float32, s.Sets())
	}
	return s.Params.ZeroPoint
}

// Sets returns the number of scales.
func (s *Snapshot) Sets() int { return len(s.Params.Scale) }

// Measuring is a snapshot in the making, with what its view computes from.
type Measuring struct {
	*Snapshot
	Env       *lab.Env
	Batch     *dataset.Batch
	Quantizer *quant.Quantizer
	Scalar    *quant.Scalar // of the selected set

	// A view's prepare adds to the request, and its chart reads the answer there.
	Request device.Summary
	Totals  device.Totals
}

// NewView completes a view of the tensor. Its prepare may ask for more from the
// one pass that measures the result. Its insight may be empty, to fall back on
// the sentence about the result. Those two may be nil.
func NewView[C any](v lab.View, prepare func(*Measuring), chart func(*Measuring) (*C, error), insight func(*Snapshot, *C) string) lab.View {
	v.Streams, v.Changes = true, batchChange
	turns := map[string]lab.TurnFunc{"axis": TurnAxis}
	maps.Copy(turns, v.Turns)
	v.Turns = turns
	v.Measure = func(env *lab.Env, out *lab.Snapshot) error {
		s := StateOf(out.State)
		m := &Measuring{Env: env, Snapshot: &Snapshot{State: s, Input: s.Input()}}
		out.Charts, out.Pinned = m.Snapshot, s.pinned
		if !s.HasBatch() && v.Name == lab.ResultOnly {
			m.leaveUnmeasured()
			return nil
		} else if !s.HasBatch() {
			return lab.UsageErrorf("the %s view shows one tensor: open one first", v.Title)
		}
		err := m.measure(prepare)
		if m.Quantizer != nil {
			defer m.Quantizer.Free()
		}
		if err != nil {
			return err
		}
		charts, err := chart(m)
		if err != nil {
			return err
		}
		m.Charts = charts
		out.Insight = m.explain(func() string {
			if insight == nil {
				return ""
			}
			return insight(m.Snapshot, charts)
		})
		return nil
	}
	return v
}

// leaveUnmeasured gives a whole checkpoint the parameters of before any batch, and no number that only a tensor has.
func (s *Snapshot) leaveUnmeasured() {
	if s.Params = s.IntParams; s.Format != quant.Int {
		s.Params.Grid = s.Format.Codes()
	}
	s.Range, s.Result = s.dataRange, ResultOf(device.Totals{}, 0)
	s.Result.Levels, s.Result.BitsPerValue = s.Params.Grid.Levels(), math.NaN()
}

func (m *Measuring) measure(prepare func(*Measuring)) (err error) {
	if m.Batch, err = m.State.Batch(m.Env); err != nil {
		return err
	}
	if m.Quantizer, m.Params, err = m.State.Quantizer(m.Batch.Tensor); err != nil {
		return err
	}
	m.Set, m.Window = m.SelectedSet(m.Params.Granularity), m.Zoomed(m.FullWindow)
	m.Scalar, m.Range = m.Params.Scalar(m.Set), lab.RangeOf(m.RangeLo, m.RangeHi, m.SelectedSet(m.IntParams.Granularity))
	if prepare != nil {
		prepare(m)
	}
	if err := m.Env.Ctx.Err(); err != nil {
		return err
	}
	return cmp.Or(m.measureResult(), m.Env.Ctx.Err())
}

// batchChange puts a move along the stream first among an undo's changes.
func batchChange(from, to *lab.State, settings []string) []string {
	if batch := StateOf(to).At.Batch; batch != StateOf(from).At.Batch {
		return slices.Insert(settings[:min(len(settings), 2)], 0, fmt.Sprintf("batch %d", batch))
	}
	return settings
}
