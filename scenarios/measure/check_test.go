package measure

import (
	"math"
	"testing"

	"github.com/quantscope/quantscope/internal/lab"
)

func TestAGoalIsWrittenAsItsMetricIs(t *testing.T) {
	count, open := lab.Metric{Unit: lab.Whole}, math.Inf(1)
	for _, c := range []struct {
		check        Check
		goal, wanted string
	}{
		{Check{count, -open, 820000}, "≤ 820,000", "at most 820000"},
		{Check{count, 1000, 2000.5}, "1,000 to 2000.5", "1000 to 2000.5"},
		{Check{lab.Metric{Unit: lab.Decibels}, 24.25, open}, "≥ 24.25 dB", "at least 24.25 dB"},
	} {
		if goal, wanted := c.check.Goal(), c.check.Wanted(); goal != c.goal || wanted != c.wanted {
			t.Errorf("got %q and %q, want %q and %q", goal, wanted, c.goal, c.wanted)
		}
	}
}
