package view_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/quantscope/quantscope/internal/feature/inspect"
	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/tui/panel"
	"github.com/quantscope/quantscope/tui/view"
)

func TestASmallScreenHasEveryScaleOfQ6K(t *testing.T) {
	s := snapshot(t, open(t, "format q6_k;view inspect"))
	text := draw(&panel.Frame{Views: view.All, Snapshot: s, Highlight: "super-block"}, 53, 18)
	_, below, _ := strings.Cut(text, " sc ")
	words := strings.Fields(strings.ReplaceAll(below, "│", " "))
	for _, scale := range tensor.ChartsOf[inspect.Charts](s).SuperBlock.SubScales {
		if !slices.Contains(words, fmt.Sprint(scale)) {
			t.Fatalf("the scale %d is missing:\n%s", scale, text)
		}
	}
}
