package cpu

import (
	"math"

	"github.com/quantscope/quantscope/internal/compute/cpu/vector"
	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/compute/formula"
)

var (
	fakeQuantizing = operator[device.Forward, none]{visit: forwardTile}
	// With these two outputs and no other, a tile needs no scratch memory and is read once.
	fakeQuantizingWithMask = operator[device.Forward, none]{visit: forwardTile, long: true}
)

func forwardTile(f *device.Forward, w *worker, _ []none) {
	x, y, mask := tileOf(w, floats(f.X)), tileOf(w, floats(f.Y)), tileOf(w, f.Mask.Host)
	copy(tileOf(w, floats(f.Saved)), x)
	if f.Codes.Present() {
		w.codes(w, x, tileOf(w, device.View[int32](f.Codes)))
	}
	if y == nil && mask == nil {
		return
	}
	if y == nil {
		y = w.unwantedY[:]
	} else if mask == nil {
		mask = w.unwantedMask[:]
	}
	w.fakeQuantize(w, x, y, mask)
}

func (c Device) FakeQuantize(f device.Forward) error {
	if f.Y.Present() && f.Mask.Present() && !f.Codes.Present() && !f.Saved.Present() {
		fakeQuantizingWithMask.run(c, &f.Quantizer, f)
	} else {
		fakeQuantizing.run(c, &f.Quantizer, f)
	}
	return nil
}

type storedArgs struct {
	values  []float32
	codes   device.Buffer
	storage device.Storage
	back    bool // from the codes to the values
}

var converting = operator[storedArgs, none]{long: true, visit: func(a *storedArgs, w *worker, _ []none) {
	switch values := tileOf(w, a.values); {
	case a.storage == device.Int32:
		convert32(w, values, tileOf(w, device.View[int32](a.codes)), a.back)
	case a.back:
		w.dequantize(w, values, tileOf(w, a.codes.Host), a.storage)
	default:
		w.bytes(w, values, tileOf(w, a.codes.Host))
	}
}}

func convert32(w *worker, values []float32, codes []int32, back bool) {
	for set, span := range w.spans {
		s := w.scalar(set)
		for i := span.from; i < span.to; i += span.step {
			if back {
				values[i] = s.Dequantize32(codes[i])
			} else {
				codes[i] = s.Quantize32(values[i])
			}
		}
	}
}

func (c Device) Quantize(dst device.Buffer, t device.Storage, x device.Buffer, q device.Quantizer) error {
	converting.run(c, &q, storedArgs{floats(x), dst, t, false})
	return nil
}

func (c Device) Dequantize(y, src device.Buffer, t device.Storage, q device.Quantizer) error {
	converting.run(c, &q, storedArgs{floats(y), src, t, true})
	return nil
}

type blockArgs struct {
	x, scales   []float32
	layout      device.Layout
	kind        device.Kind
	tensorScale float32
}

var scalingBlocks = operator[blockArgs, vector.Range]{
	visit: func(a *blockArgs, w *worker, ranges []vector.Range) { w.extremes(w, tileOf(w, a.x), ranges) },
	long:  true, empty: emptyRange, merge: widenRange,
	finish: func(a *blockArgs, first int, ranges []vector.Range) {
		for i, r := range ranges {
			a.scales[first+i] = formula.Codecs[a.kind].Scale(a.peak(first+i, r), a.tensorScale)
		}
	},
}

// peak finds a set's [formula.Peak] from its range. Q4_0 alone needs the sign, which
// for a range that is even about zero is in the order of the block's values.
func (a *blockArgs) peak(set int, r vector.Range) float32 {
	if r.Lo > r.Hi {
		return 0
	}
	// Magnitudes are in the order of their bits, and integers need no branch.
	lo, hi := math.Float32bits(r.Lo), math.Float32bits(r.Hi)
	absmax := max(lo<<1, hi<<1) >> 1
	if a.kind != device.Q4 || absmax == 0 {
		return math.Float32frombits(absmax)
	}
	if -r.Lo == r.Hi {
		return formula.Peak(a.x[a.layout.IndexOf(set, 0):][:a.layout.SetLen(set)])
	}
	if lo<<1 > hi<<1 {
		hi = lo
	}
	return math.Float32frombits(hi)
}

func (c Device) BlockScales(q device.Quantizer, x device.Buffer) error {
	args := blockArgs{x: floats(x), scales: floats(q.Scale), layout: q.Layout, kind: q.Kind}
	if formula.Codecs[q.Kind].HasTensorScale {
		// NF4's scale is the absmax itself.
		whole := blockArgs{x: args.x, scales: floats(q.TensorScale), kind: device.NF4}
		scalingBlocks.over(c, device.Whole(len(args.x)), whole)
		args.tensorScale = formula.TensorScale(whole.scales[0])
		whole.scales[0] = args.tensorScale
	}
	scalingBlocks.over(c, q.Layout, args)
	return nil
}
