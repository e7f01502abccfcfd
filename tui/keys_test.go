package tui

import (
	"slices"
	"strings"
	"testing"

	"github.com/quantscope/quantscope/tui/screen"
	"github.com/quantscope/quantscope/tui/view"
)

// adaptable are the keys that a view may take over, each for the one purpose given here.
var adaptable = map[string]string{
	"up down [ ] pgup pgdown home end": "move the selection",
	"shift+up shift+down":              "choose a knob, where the arrows move the selection",
	"enter ctrl+j":                     "open what is selected",
	"w":                                "jump to the worst",
	"space":                            "run or pause the view's work",
	"n N":                              "step forward",
	"x":                                "start again",
	"{ } < >":                          "move along a second and a third dimension",
	`/ \`:                              "filter by name, or drop the filter",
	"i":                                "type an input",
}

// released are the other letters that meant something else in one view at 54e7fe8.
var released = map[string][]string{"model": {"s", "S", "v"}, "diff": {"s", "S"}}

func TestAKeyHasOnePurposeInEveryView(t *testing.T) {
	var free []string
	for names := range adaptable {
		free = append(free, strings.Fields(names)...)
	}
	table := keyTableOf(view.All)
	for _, own := range table {
		for _, name := range own.Keys() {
			if !own.Only || slices.Contains(free, name) || slices.Contains(released[own.View], name) {
				continue
			}
			for _, other := range table {
				if other.Modes&screen.InLab != 0 && slices.Contains(other.Keys(), name) && other.Help().Desc != own.Help().Desc {
					t.Errorf("%s is %q in the %s view, but %q elsewhere", name, own.Help().Desc, own.View, other.Help().Desc)
				}
			}
		}
	}
}
