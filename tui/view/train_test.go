package view_test

import (
	"strings"
	"testing"

	"github.com/quantscope/quantscope/tui/canvas"
	"github.com/quantscope/quantscope/tui/panel"
	"github.com/quantscope/quantscope/tui/view"
)

func TestTheTrainViewSays(t *testing.T) {
	for commands, wants := range map[string][]string{
		"bits 2": {"matrix products on the CPU", "no step taken yet", "26.3 kB", "of 360 held-out digits", " as ", "██"},
		"bits 2;gradient ste;train 12;observe off;train 9": {"ste · step 21", "frozen", "training has mended", " → "},
		"bits 2;train 1;bits 3":                            {"last run", "step 0"},
		"bits 2;train 2;pin;bits 3":                        {"⠒ pinned", "step 0 · pinned ", "pinned 2 bits"},
		"bits 16":                                          {"is still right"},
		"format nf4":                                       {"nf4 takes new scales"},
		"data [[[1]]];view model;axis 2;view train":        {"Layer 1 cannot be quantized: axis 2"},
	} {
		s := snapshot(t, open(t, "view train;"+commands))
		text := view.All.Text(s, 140, 42, false)
		for _, want := range wants {
			if !strings.Contains(text, want) {
				t.Errorf("%s: no %q in\n%s", commands, want, text)
			}
		}
		if text = view.All.Text(s, 60, 0, true); strings.ContainsFunc(text, func(r rune) bool { return r > '~' || r == '?' }) {
			t.Errorf("%s: not plain ASCII:\n%s", commands, text)
		}
	}
}

func TestAClickOnTheSensitivityTableSetsALayersBits(t *testing.T) {
	f := &panel.Frame{Views: view.All, Snapshot: snapshot(t, open(t, "view train")), Highlight: "sensitivity"}
	for y, line := range strings.Split(draw(f, 53, 20), "\n") {
		before, _, found := strings.Cut(line, "3 bits")
		for _, spot := range f.Hotspots {
			if x := len([]rune(before)); found && spot.Click != nil && spot.Contains(x, y+2) {
				if action, _ := spot.Click(x, y+2); action.String() != "layer-2-bits 3" {
					t.Errorf("the click gives %v", action)
				}
				return
			}
		}
	}
	t.Error("nothing answers a click")
}

func TestTheFloatLineShowsWherePostTrainingIsAsGood(t *testing.T) {
	f := &panel.Frame{Views: view.All, Snapshot: snapshot(t, open(t, "view train;bits 16"))}
	draw(f, 53, 20)
	dots := map[canvas.Style]int{}
	for y := range 20 {
		for x := range 53 {
			if glyph, style := f.Canvas.At(x, y); glyph > '⠀' && glyph <= '⣿' {
				dots[style]++
			}
		}
	}
	if float, ptq := dots[canvas.Input.Bold()], dots[canvas.Clipped.Bold()]; float < 8 || ptq < 8 {
		t.Errorf("the float line has %d cells, and the post-training one %d", float, ptq)
	}
}
