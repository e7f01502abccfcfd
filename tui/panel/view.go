// Package panel is the kit that a view is made of: titled panels, their layouts
// and pages, hotspots for the mouse, and the [View] that the shell is given. It
// does no quantization arithmetic. It serves the quantscope command and is no promised API.
package panel

import (
	"slices"
)

// View is all that the shell needs of one view.
type View struct {
	Name string // as the lab knows it
	// Panels are the names that [Frame.Highlight] takes.
	Panels []string
	// Layouts are the ways to arrange the panels, the roomiest first. There are
	// none if the snapshot lacks the view's charts.
	Layouts func(*Scene) []Layout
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
