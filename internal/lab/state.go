package lab

import (
	"fmt"
	"slices"
	"strings"

	"github.com/quantscope/quantscope/internal/compute"
	"github.com/quantscope/quantscope/internal/compute/device"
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

// state is all that an action can change. It is small and on the host. What it
// points to is never modified, so a copy is a checkpoint.
type state struct {
	Settings
	position

	device      *quant.Device
	forcedToCPU bool     // while an action that failed on the GPU is tried again
	fallback    string   // why the backend auto is on the CPU
	fed         *Batch   // the latest batch of a live feed
	shape       []int    // of the batch
	siblings    []string // the data settings of the tensors in the same file
	checkpoint  *listing // of that file; nil unless it holds several tensors
	window      Range

	observer         quant.ObserverState
	rangeLo, rangeHi []float32 // the observer's chosen range
	racers           []racer
	history          []step

	origin   Origin
	params   quant.Params // of the integer grid, whatever the format
	anchor   *anchor      // while the parameters are typed or learned
	learning *learning
	training *training

	initial    []Assignment // what the lab was opened with
	changes    int          // that undo could take back, if it remembered all
	trail      *trailEntry
	pinned     *Pin
	pinnedRun  *Pin
	comparison *comparison // until the next action
	notice     string
}

// position is a place in the stream, and what has been done to the data there.
type position struct {
	batch   int
	offset  float32
	outlier float32 // 0 for none
	edits   *edit
}

// batchIdentity is equal for two states only if they stand at the same values.
type batchIdentity struct {
	dataKey
	position
}

func (s *state) batchIdentity() batchIdentity { return batchIdentity{s.dataKey(), s.position} }

// edit is a list of the values assigned in the current batch, newest first.
type edit struct {
	index   int
	value   float32
	earlier *edit
}

func (s *state) notify(format string, args ...any) {
	s.notice = strings.TrimSpace(s.notice + " " + fmt.Sprintf(format, args...))
}

func (s *state) sameKnobs(other *state) bool {
	return s.Knobs == other.Knobs && s.origin == other.origin &&
		slices.Equal(s.params.Scale, other.params.Scale) && slices.Equal(s.params.ZeroPoint, other.params.ZeroPoint)
}

// selectedSet is the set that holds the selected value.
func (s *state) selectedSet(g quant.Granularity) int {
	layout, err := compute.Granularity(g).Layout(s.shape)
	if err != nil || s.shape == nil {
		return 0
	}
	return layout.SetOf(s.Index)
}

func (s *state) len() int { return device.Product(s.shape) }
