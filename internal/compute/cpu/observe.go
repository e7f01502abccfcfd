package cpu

import (
	"math"

	"github.com/quantscope/quantscope/internal/compute/cpu/vector"
	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/compute/formula"
)

var (
	infinity   = float32(math.Inf(1))
	emptyRange = vector.Range{Lo: infinity, Hi: -infinity}
)

func widenRange(into, from *vector.Range) {
	into.Lo, into.Hi = min(into.Lo, from.Lo), max(into.Hi, from.Hi)
}

type extremesArgs struct{ lo, hi, x []float32 }

var findingExtremes = operator[extremesArgs, vector.Range]{
	visit: func(a *extremesArgs, w *worker, ranges []vector.Range) { w.extremes(w, tileOf(w, a.x), ranges) },
	long:  true, empty: emptyRange, merge: widenRange,
	finish: func(a *extremesArgs, first int, ranges []vector.Range) {
		for i, r := range ranges {
			a.lo[first+i], a.hi[first+i] = formula.PositiveZero(r.Lo), formula.PositiveZero(r.Hi)
		}
	},
}

func (c Device) Extremes(lo, hi, x device.Buffer, l device.Layout) error {
	findingExtremes.over(c, l, extremesArgs{floats(lo), floats(hi), floats(x)})
	return nil
}

// The next two pass over sets, not values.

var tracking = operator[device.Tracking, none]{long: true, visit: func(t *device.Tracking, w *worker, _ []none) {
	lo, hi, batchLo, batchHi := floats(t.Lo), floats(t.Hi), floats(t.BatchLo), floats(t.BatchHi)
	for set := w.start; set < w.end; set++ {
		lo[set], hi[set] = formula.Track(lo[set], hi[set], batchLo[set], batchHi[set], t.Averaging)
	}
}}

func (c Device) Track(t device.Tracking) error {
	tracking.over(c, device.Whole(t.Lo.Size/4), t)
	return nil
}

type chooseArgs struct {
	formula.Chooser
	scales, zeroPoints, lo, hi []float32
}

var choosing = operator[chooseArgs, none]{long: true, visit: func(a *chooseArgs, w *worker, _ []none) {
	for set := w.start; set < w.end; set++ {
		if a.lo[set] <= a.hi[set] {
			a.scales[set], a.zeroPoints[set] = a.Choose(a.lo[set], a.hi[set])
		}
	}
}}

func (c Device) Choose(q device.Quantizer, lo, hi device.Buffer, choice device.Choice) error {
	rule := formula.Chooser{
		Grid: formula.Grid{Min: int(q.Min), Max: int(q.Max)}, Symmetric: choice.Symmetric,
		FloatZeroPoint: q.Kind == device.FloatZeroPoint, Fused: choice.Fused,
	}
	choosing.over(c, device.Whole(lo.Size/4), chooseArgs{rule, floats(q.Scale), floats(q.ZeroPoint), floats(lo), floats(hi)})
	return nil
}

// fusingRows takes the rows that begin in a tile through every stage while they are in the cache.
var fusingRows = operator[device.Fused, none]{long: true, visit: func(f *device.Fused, w *worker, _ []none) {
	length := f.Layout.Inner
	if from, to := (w.start+length-1)/length, (w.end+length-1)/length; from < to {
		_ = Device{loops: w.loops}.fusedStages(fusedRows(*f, from, to))
	}
}}

func fusedRows(f device.Fused, from, to int) device.Fused {
	narrow := func(rowSize int, buffers ...*device.Buffer) {
		for _, b := range buffers {
			if b.Present() {
				*b = b.Slice(from*rowSize, (to-from)*rowSize)
			}
		}
	}
	narrow(f.Layout.Inner, &f.Mask)
	narrow(4*f.Layout.Inner, &f.X, &f.Y)
	narrow(4*f.Layout.SetsPerChannel(), &f.Scale, &f.ZeroPoint, &f.Lo, &f.Hi, &f.BatchLo, &f.BatchHi)
	f.Layout.Channels = to - from
	return f
}

func (c Device) Fused(f device.Fused) error {
	if l := f.Layout; l.Outer == 1 && l.Channels > 1 && l.Inner < minSharedLen {
		fusingRows.over(c, device.Whole(l.Len()), f)
		return nil
	}
	return c.fusedStages(f)
}

// fusedStages ignores the stages' errors: on the CPU they have none.
func (c Device) fusedStages(f device.Fused) error {
	switches := device.View[int32](f.Switches)
	if observe := switches[0] != 0; observe {
		_ = c.Extremes(f.BatchLo, f.BatchHi, f.X, f.Layout)
		_ = c.Track(f.Tracking)
	}
	if fakeQuant := switches[1] != 0; fakeQuant {
		_ = c.Choose(f.Quantizer, f.Lo, f.Hi, device.Choice{Fused: true, Symmetric: f.Symmetric})
		return c.FakeQuantize(f.Forward)
	}
	fill(f.Mask.Host, 1)
	return c.Copy(f.Y, f.X)
}
