package view_test

import (
	"slices"
	"testing"

	"github.com/quantscope/quantscope/internal/feature/gradients"
	"github.com/quantscope/quantscope/internal/feature/tensor"
)

// With a scale of 1, the codes -8…7 reach well past a unit bell curve.
func TestTheSlopesOfClippedValuesAreOnTheChart(t *testing.T) {
	s := snapshot(t, open(t, "view gradients;gradient lsq;symmetric;scale 1"))
	slopes := tensor.ChartsOf[gradients.Charts](s).Curves[0].Scale
	if lo, hi := slices.Min(slopes), slices.Max(slopes); lo != -8 || hi != 7 {
		t.Errorf("the slopes on the chart run from %g to %g, want -8 to 7", lo, hi)
	}
}
