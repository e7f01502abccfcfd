// Package panel is the kit that a view is made of: titled panels, their layouts
// and pages, hotspots for the mouse, and the [View] that the shell is given. It
// does no quantization arithmetic. It serves the quantscope command and is no promised API.
package panel

import (
	"iter"
	"slices"

	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/tui/canvas"
)

// View is all that the shell needs of one view.
type View struct {
	Name string // as the lab knows it
	// Panels are the names that [Frame.Highlight] takes.
	Panels []string
	// Main names the panels for a projector, which opens with the first two that
	// the snapshot has. If it is nil, they are the first of the last layout.
	Main []string
	// Layouts are the ways to arrange the panels, the roomiest first. There are
	// none if the snapshot lacks the view's charts.
	Layouts func(*Scene) []Layout

	Keys []Key
	// Borrows names keys, of other views or of the shell, whose local hints show here too.
	Borrows []string
	// Knobs are the few settings that are always on show. The first is selected when the view opens.
	Knobs []string
	// Also are the other settings that act on the view. Each shows while it is in play: see [View.KnobsIn].
	Also    []string
	Metrics []Metric
	Summary func(*lab.Snapshot) Summary
	// Keeps, if set, is the only activity that goes on when the view opens.
	Keeps *Activity
	// Before, if set, is called before an action goes to the lab.
	Before func(Shell, lab.Action)
}

// Metric is a row of the side panel.
type Metric struct {
	Name string
	// Short stands in for the label where a pin leaves little room. A label cut
	// short can say the opposite: "accuracy …".
	Short string
	// The value has Style, or Alarm above 0. Those that are not set are plain.
	Style, Alarm, Meter canvas.Style
	OutOf               func(*lab.Snapshot) int    // if set, the most that it can be
	Mark                func(*lab.Snapshot) string // if set, what follows the value
	When                func(*lab.Snapshot) bool   // if set, it has a row only while this holds
	Optional            bool                       // it has no row while it has no value
}

// Summary is what the shell says of a view's data. Choices of text come longest first.
type Summary struct {
	// Count says how many of Unit have played, and Paused that none is playing.
	// A view in which nothing plays has no Unit.
	Unit, Paused string
	Count        int
	Pin          string // the label of the pinned result, if there is one
	// Origin is the choices for a note on the settings.
	Origin      []string
	OriginStyle canvas.Style
	// Knobs colours some values, and replaces those for which it has a text.
	Knobs map[string]canvas.Span
	// Facts are names and values, and Brief the choices where they have no room.
	Facts [][2]string
	Brief []string
	Feed  bool // the data is a live feed
	// Untimed tells that the work runs beside the snapshot, whose time says nothing of it.
	Untimed bool
	// Stale tells that the metrics are of earlier settings.
	Stale bool
	// Arguments are, by command, the completions that come from the data: as typed, and as shown.
	Arguments map[string]iter.Seq2[string, string]
}

// Views are the views of a program.
type Views []*View

// Named returns a view. The first stands in for one that is not there.
func (views Views) Named(name string) *View {
	return views[max(slices.IndexFunc(views, func(v *View) bool { return v.Name == name }), 0)]
}

// Panels returns the names of every view's panels, each once, in order.
func (views Views) Panels() (names []string) {
	for _, v := range views {
		names = append(names, v.Panels...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}
