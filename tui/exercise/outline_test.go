package exercise

import (
	"slices"
	"testing"
)

func TestOutlineKnowsQuestionsInPlainNarration(t *testing.T) {
	lines := []string{"Hello.", "Look. Predict: up or down?", "Up. And now?", "Down. Predict: again.", "Up."}
	for stop, want := range map[int][]string{
		-1: {lines[0], lines[1], "And now?", "Predict: again.", "…"},
		2:  {lines[0], lines[1], lines[2], "Predict: again.", "…"},
		4:  lines,
	} {
		if got := Outline(lines, stop); !slices.Equal(got, want) {
			t.Errorf("at stop %d: %q, want %q", stop, got, want)
		}
	}
}
