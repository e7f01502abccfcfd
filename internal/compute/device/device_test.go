package device

import (
	"math"
	"slices"
	"testing"
)

func TestLayoutsNumberTheirSets(t *testing.T) {
	layouts := map[Layout][]int{
		Whole(3):                          {0, 0, 0},
		{Outer: 2, Channels: 3, Inner: 2}: {0, 0, 1, 1, 2, 2, 0, 0, 1, 1, 2, 2},
		{Outer: 1, Channels: 2, Inner: 5, Group: 2}: {0, 0, 1, 1, 2, 3, 3, 4, 4, 5},
	}
	for l, sets := range layouts {
		seen := make([]int, l.Sets())
		for index, set := range sets {
			if l.SetOf(index) != set || l.IndexOf(set, seen[set]) != index {
				t.Errorf("in %+v the index %d should be value %d of set %d", l, index, seen[set], set)
			}
			seen[set]++
		}
		for set, n := range seen {
			if l.SetLen(set) != n {
				t.Errorf("in %+v set %d has %d values, want %d", l, set, l.SetLen(set), n)
			}
		}
	}
}

func TestHistogramBins(t *testing.T) {
	cases := []struct {
		lo, hi, x float32
		bin       int
	}{
		{-1, 3, -1, 0}, {-1, 3, 0, 1}, {-1, 3, 3, 3},
		{-1, 3, 3.0000002, -1}, {-1, 3, float32(math.NaN()), -1},
		{2, 2, 2, 0}, {0, 1e-45, 0, 0}, {0, 4e-40, 2.5e-40, 2},
		{-math.MaxFloat32, math.MaxFloat32, math.MaxFloat32, 3},
	}
	for _, c := range cases {
		h := NewHistogram(make([]uint64, 4), c.lo, c.hi)
		if got := h.Bin(c.x); got != c.bin {
			t.Errorf("%+v falls in bin %d", c, got)
		}
	}
}

func TestHistogramRefusesTooManyBins(t *testing.T) {
	NewHistogram(make([]uint64, MaxBins), 0, 1)
	defer func() {
		if recover() == nil {
			t.Error("a histogram took more than MaxBins bins")
		}
	}()
	NewHistogram(make([]uint64, MaxBins+1), 0, 1)
}

func TestLogBinsTileTheFloats(t *testing.T) {
	next := float32(-math.MaxFloat32)
	for bin := LogBin(next); bin <= LogBin(math.MaxFloat32); bin++ {
		lo, hi := LogBinEdges(bin)
		if lo != next && lo != 0 || LogBin(lo) != bin || LogBin(hi) != bin && hi != 0 {
			t.Fatalf("bin %#x is %v … %v, and should start at %v", bin, lo, hi, next)
		}
		next = math.Nextafter32(hi, math.MaxFloat32)
	}
	if LogBin(float32(math.Copysign(0, -1))) != LogBin(0) {
		t.Error("-0 and 0 are in different bins")
	}
}

func TestLogCounterCountsFiniteValues(t *testing.T) {
	var counter LogCounter
	counter.Add([]float32{2, -1, float32(math.Inf(1)), 2})
	if got, want := counter.Drain(nil), []LogCount{{LogBin(-1), 1}, {LogBin(2), 2}}; !slices.Equal(got, want) {
		t.Errorf("the counts are %v, want %v", got, want)
	}
	if left := counter.Drain(nil); left != nil {
		t.Errorf("%v is left after draining", left)
	}
}
