package screen

import (
	"testing"

	"github.com/quantscope/quantscope/internal/feature"
	"github.com/quantscope/quantscope/tui/canvas"
)

func TestChangeAgainstThePin(t *testing.T) {
	for _, c := range []struct {
		metric      string
		now, pinned float64
		want        canvas.Span
	}{
		{"sqnr-db", 13.8, 19.3, canvas.Bad.Span("▼5.5")},
		{"mse", 0.25, 1, canvas.Good.Span("▼4.0×")},
		{"mse", 1.004, 1, canvas.Faint.Span("≈")},
		{"mse", 1.006, 1, canvas.Bad.Span("▲1.01×")},
		{"sqnr-db", 19.299, 19.3, canvas.Faint.Span("≈")},
		{"mse", 1, 0, canvas.Bad.Span("▲")},
		{"clipped", 0.1, 0.005, canvas.Bad.Span("▲9.5%")},
		{"codes-used", 32, 16, canvas.Good.Span("▲16")},
	} {
		metric, err := feature.All.Metric(c.metric)
		if got := change(metric, c.now, c.pinned); err != nil || got != c.want {
			t.Errorf("%s from %v to %v is %v (%v), want %v", c.metric, c.pinned, c.now, got, err, c.want)
		}
	}
}
