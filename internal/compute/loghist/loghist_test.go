package loghist

import (
	"math"
	"slices"
	"testing"

	"github.com/quantscope/quantscope/internal/compute/device"
)

func countsOf(values ...float32) []device.LogCount {
	var counter device.LogCounter
	counter.Add(values)
	return counter.Drain(nil)
}

func expect(t *testing.T, name string, got, want, slack float64) {
	t.Helper()
	if !(math.Abs(got-want) <= slack) {
		t.Errorf("%s is %v, want %v", name, got, want)
	}
}

func TestMergeAndMagnitudes(t *testing.T) {
	if got, want := Merge(countsOf(-3, 1, 7), countsOf(1, 2)), countsOf(-3, 1, 1, 2, 7); !slices.Equal(got, want) {
		t.Errorf("Merge gives %v, want %v", got, want)
	}
	if got, want := Magnitudes(countsOf(-3, -1, 0, 1, 2)), countsOf(0, 1, 1, 2, 3); !slices.Equal(got, want) {
		t.Errorf("Magnitudes gives %v, want %v", got, want)
	}
}

func TestQuantilesOfARamp(t *testing.T) {
	ramp := make([]float32, 10001)
	for i := range ramp {
		ramp[i] = float32(i - 2000)
	}
	h := NewRanks(countsOf(ramp...), -2000, 8000)
	for _, q := range []float64{0, 0.001, 0.2, 0.5, 0.99995, 1} {
		expect(t, "the quantile", h.Quantile(q), 10000*q-2000, 1)
	}
}

func TestSquaredErrorOfEvenData(t *testing.T) {
	// 80 values on -4 … 4, against the levels -2 … 2: 50 round, with the mean
	// error 1/12, and each tail adds 10 * ∫ u² from 0.5 to 2.
	h := Histogram{{-4, 0.3, 43}, {0.3, 4, 37}}
	rounding, clipping := h.SquaredError(Levels{Step: 1, First: -2, Gaps: 4})
	expect(t, "rounding", rounding, 50.0/12, 1e-9)
	expect(t, "clipping", clipping, 20*(8-0.125)/3, 1e-9)

	// Points, against the levels 0.5, 2.5 and 4.5.
	rounding, clipping = Histogram{{0, 0, 8}, {7.5, 7.5, 2}}.SquaredError(Levels{Step: 2, First: 0.25, Gaps: 2})
	expect(t, "rounding", rounding, 8*0.25, 1e-9)
	expect(t, "clipping", clipping, 2*9, 1e-9)
}

func TestPull(t *testing.T) {
	h := Histogram{{-5, -3, 2}, {0, 1, 100}, {4, 4, 3}}
	expect(t, "the pull", h.Pull(Levels{Step: 1, First: -1, Gaps: 2}), 3*3-2*3, 0)
}

func TestDivergenceByHand(t *testing.T) {
	levels := Levels{Step: 2, First: 1, Gaps: 1} // 2 and 4, for the values from 1 to 5
	cases := []struct {
		name                string
		h                   Histogram
		divergence, clipped float64
	}{
		{"even within each level", Histogram{{1, 2, 5}, {2, 3, 5}, {3, 5, 90}}, 0, 0},
		{"zeros are left out", Histogram{{0, 0, 1000}, {1, 2, 5}, {2, 3, 5}}, 0, 0},
		{"so is what is near zero", Histogram{{-0.01, -0.001, 1000}, {1e-9, 2e-9, 1000}, {1, 2, 5}, {2, 3, 5}}, 0, 0},
		{"uneven", Histogram{{1, 2, 3}, {2, 3, 1}}, 0.75*math.Log(0.75/0.5) + 0.25*math.Log(0.25/0.5), 0},
		{"clipped on both sides of one bin", Histogram{{-3, -2, 1}, {1, 3, 2}, {8, 9, 1}}, math.Log(2), 0.5},
		{"clipped", Histogram{{1, 3, 2}, {3, 5, 1}, {8, 9, 1}}, 0.5 * math.Log(0.5/0.25), 0.25},
	}
	for _, c := range cases {
		divergence, clipped := c.h.Reference(0.01).Divergence(levels)
		expect(t, c.name, divergence, c.divergence, 1e-12)
		expect(t, c.name+", clipped", clipped, c.clipped, 0)
	}
}
