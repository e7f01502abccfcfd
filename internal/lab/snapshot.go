package lab

import (
	"math"

	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/quant"
)

var notANumber = math.NaN()

// Snapshot is one moment of a lab, with the numbers that its open view shows.
// Nothing in it changes, and nothing in it may be changed.
type Snapshot struct {
	Settings
	Input DataInfo
	// Device did the work. Fallback says why the backend auto is on the CPU.
	Device, DeviceBackend, Fallback string

	Origin Origin
	// Params are in force, and Set is the one of their sets that holds the
	// selected value. A chart of a single grid shows that set's.
	Params quant.Params
	Set    int
	// Range is the observer's, for Set. It is empty before a finite value.
	Range Range
	// Window is the x axis of the charts, and holds still while knobs turn.
	Window Range

	Result Result
	Pinned *Pin

	// Notice tells of the last action's side effects. Insight is one true
	// sentence about the numbers of the open view.
	Notice, Insight string

	// Only the open view's is set.
	Quantize  *QuantizeCharts
	Stream    *ObserveCharts
	Gradients *GradientCharts
	Inspect   *Inspection
	Channels  *ChannelCharts
	Model     *ModelCharts
	Train     *TrainCharts
	// Working tells that the view is not complete yet: see [Lab.Poll].
	Working bool

	state *state
}

// DataInfo describes the current batch.
type DataInfo struct {
	Label string // safe to print
	Kind  DataKind
	File  FileInfo
	Shape []int
	Len   int
	// Batch counts from 0. Slices is the number of them in a sliced file.
	Batch, Slices int
	Range         Range // of the finite values; empty if there are none
	// Recipe makes a seeded batch. Offset is then added to any batch, and the
	// values in Replaced, an outlier or assigned ones, are written last.
	Recipe   device.Recipe
	Offset   float32
	Replaced map[int]float32
}

// Scale returns the selected set's scale.
func (s *Snapshot) Scale() float32 { return s.Params.Scale[s.Set] }

// ZeroPoint returns the selected set's zero point.
func (s *Snapshot) ZeroPoint() float32 { return s.Params.ZeroPoint[s.Set] }

// Sets returns the number of scales.
func (s *Snapshot) Sets() int { return len(s.Params.Scale) }

// Ranges returns the observer's range for every set, or nil before a batch.
func (s *Snapshot) Ranges() (lo, hi []float32) { return s.state.rangeLo, s.state.rangeHi }

// Shown returns a setting's value as a screen should show it: on for true, the
// effective value for auto, the selected set's scale.
func (s *Snapshot) Shown(setting Setting) string { return setting.show(s.state) }

// Unused says why a setting has no effect with these knobs, or is empty.
func (k *Knobs) Unused(setting Setting) string {
	if setting.unused == nil {
		return ""
	}
	return setting.unused(k)
}

// Preview returns the snapshot with only the settings changed as the action
// will change them, so that a knob can move before the numbers have caught up.
// It computes nothing. Its View may name a view whose charts are not set.
func (s *Snapshot) Preview(a Action) *Snapshot {
	next, preview := *s.state, *s
	var err error
	if a.Verb == Turn {
		a, err = resolveTurn(&next, a)
	}
	if err != nil || a.Verb != Set {
		return s
	}
	given, err := next.assign(a.Set)
	if err != nil || next.applyTyped(given) != nil || next.applySelection(given) != nil {
		return s
	}
	preview.Settings, preview.state = next.Settings, &next
	return &preview
}
