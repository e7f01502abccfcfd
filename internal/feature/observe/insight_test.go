package observe

import (
	"testing"

	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/quant"
)

func TestTheRaceNamesAnotherLeaderOnlyIfItsFigureReadsHigher(t *testing.T) {
	for heldOut, want := range map[float64]string{
		46.74: "histogram leads on this batch (47.2 dB) and on the held-out one (46.7 dB).",
		46.76: "histogram leads on this batch (47.2 dB), but entropy on the held-out one (46.8 dB against 46.7 dB).",
	} {
		race := []tensor.Racer{{Method: quant.Histogram, SQNR: 47.2, HeldOut: 46.66}, {Method: quant.Entropy, SQNR: 46.9, HeldOut: heldOut}}
		if got := raceInsight(race); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
