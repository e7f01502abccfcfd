package tensor

import (
	"slices"

	"github.com/quantscope/quantscope/internal/compute"
	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/feature/tensor/dataset"
	"github.com/quantscope/quantscope/internal/feature/tensor/errorcurve"
	"github.com/quantscope/quantscope/internal/feature/tensor/module"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/tensorfile"
	"github.com/quantscope/quantscope/quant"
)

// Origin says where the scale and the zero point come from.
type Origin string

// The origins.
const (
	Observed Origin = "observed"
	Frozen   Origin = "frozen" // observed, before observe was turned off
	Typed    Origin = "typed"
	Learned  Origin = "learned"
	Fitted   Origin = "fitted" // a block or float format takes them from each batch
)

// State is the lab's state, with this feature's part of it at hand.
type State struct {
	*lab.State
	*part
}

// StateOf finds the tensor's part.
func StateOf(s *lab.State) State { return State{s, lab.Part[part](s)} }

type part struct {
	Data    string
	Size    int
	Slices  bool
	deriver Deriver
	Display
	// A scale and a zero point wait here between parsing and taking effect.
	typedScale, typedZeroPoint []float32

	Source dataset.Info
	At     dataset.Position
	// Shape is the batch's. A whole checkpoint has no batch, and no shape.
	Shape     []int
	dataRange lab.Range
	// FullWindow is the x axis before any zoom.
	FullWindow lab.Range

	Observed         quant.ObserverState
	RangeLo, RangeHi []float32 // the observer's chosen range
	History          []Step
	racers           []racer

	origin    Origin
	IntParams quant.Params // of the integer grid, whatever the format
	anchor    *anchor      // while the parameters are typed or learned
	// Generation grows when the parameters are replaced, other than by [State.Hold].
	Generation int
	Loaded     *module.Loaded // the last state that was loaded, or nil

	pinned *lab.Pin
}

// Display is the settings that change only what is shown.
type Display struct {
	Zoom      float64
	Center    float64
	LogCounts bool
	Speed     float64
	Index     int
	Probe     lab.Optional[float64]
	channel   lab.Optional[int] // waits here to become an Index
}

// cache is what the feature keeps outside the state.
type cache struct {
	dataset.Loader
	curves errorcurve.Cache
}

func (c *cache) Trim(s *lab.State) { c.KeepOnly(StateOf(s).dataKey(), StateOf(s).Source.Version) }

func (s State) dataKey() dataset.Key {
	key := dataset.NewKey(s.Data, s.Size, s.Seed, s.Slices)
	if d := s.deriver(s.State); d != nil {
		return key.On(d.Basis)
	}
	return key
}

// SameData reports whether two states stream the same data.
func (s State) SameData(other State) bool {
	return s.dataKey() == other.dataKey() && slices.Equal(s.Shape, other.Shape)
}

// BatchIdentity is equal for two states only if they stand at the same values.
type BatchIdentity struct {
	key dataset.Key
	at  dataset.Position
}

// BatchIdentity returns that of the current batch.
func (s State) BatchIdentity() BatchIdentity { return BatchIdentity{s.dataKey(), s.At} }

// isFeed reports whether the data is the live feed that the lab was opened on.
func (s State) isFeed() bool {
	return s.Fed != nil && slices.Contains(s.Opening, lab.Assignment{Name: "data", Value: s.Data})
}

// Dataset returns the data that the settings select, and reads it if need be.
func (s State) Dataset(env *lab.Env) (*dataset.Dataset, error) {
	if d := s.deriver(s.State); d != nil {
		return lab.Cache[cache](env).Computed(s.dataKey(), d.File, env.Dir, func() (dataset.Computed, error) { return d.Make(env) })
	}
	data, err := lab.Cache[cache](env).Dataset(s.dataKey(), env.Dir, s.isFeed())
	if err != nil {
		if derived, err := lab.Cache[cache](env).Derived(s.dataKey(), env.Dir); derived != nil || err != nil {
			return derived, err
		}
		return nil, err
	}
	return data.Under(ChoiceOf(s.Knobs)), nil
}

// Batch returns the tensor that s stands at. It is valid until the next call.
func (s State) Batch(env *lab.Env) (*dataset.Batch, error) {
	data, err := s.Dataset(env)
	if err != nil {
		return nil, err
	}
	return lab.Cache[cache](env).Batch(data, s.Device, s.Fed, s.At)
}

// HasBatch is false for a checkpoint with no tensor named.
func (s State) HasBatch() bool { return s.Source.Kind != dataset.WholeCheckpoint }

// Len returns the number of values in the batch.
func (s State) Len() int {
	if !s.HasBatch() {
		return 0
	}
	return device.Product(s.Shape)
}

// OuterShape is the shape that results are given in. It is the batch's, but for
// stacked experts, which the lab takes as one matrix.
func (s State) OuterShape() []int {
	if s.Source.Kind == dataset.WholeFile && len(s.Source.Stored.Shape) > len(s.Shape) {
		return s.Source.Stored.Shape
	}
	return s.Shape
}

// WidestShape is the batch's shape, or that of a checkpoint's tensor with the most axes.
func (s State) WidestShape() []int {
	if s.HasBatch() {
		return s.Shape
	}
	return slices.MaxFunc(s.Source.Listing.Tensors, func(a, b tensorfile.Info) int { return len(a.Shape) - len(b.Shape) }).Shape
}

// Layout lays a granularity's sets over the batch. Without a batch there is one set.
func (s State) Layout(g quant.Granularity) device.Layout {
	layout, err := compute.Granularity(g).Layout(s.Shape)
	if err != nil || !s.HasBatch() {
		return device.Whole(1)
	}
	return layout
}

// ChannelLayout sees the tensor as the channels of the axis setting, or as rows.
func (s State) ChannelLayout() device.Layout {
	if !s.Axis.Set && len(s.Shape) < 2 {
		return s.Layout(quant.PerTensor())
	}
	return s.Layout(quant.PerChannel(s.ChannelAxis()))
}

// SelectedSet is the set that holds the selected value.
func (s State) SelectedSet(g quant.Granularity) int { return s.Layout(g).SetOf(s.Index) }

// SelectedScale is that set's scale on the integer grid.
func (s State) SelectedScale() float64 {
	return float64(s.IntParams.Scale[s.SelectedSet(s.IntParams.Granularity)])
}

// SelectedZeroPoint is its zero point.
func (s State) SelectedZeroPoint() float64 {
	return float64(s.IntParams.ZeroPoint[s.SelectedSet(s.IntParams.Granularity)])
}

// Origin says where the parameters in force come from.
func (s State) Origin() Origin {
	if s.Format != quant.Int {
		return Fitted
	}
	return s.origin
}

// Held reports whether the parameters are typed or learned.
func (s State) Held() bool { return s.anchor != nil }
