package conformance

import (
	"math"
	"slices"
	"testing"

	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/quant"
)

var dtypes = []quant.DType{quant.QUInt8, quant.QInt8, quant.QInt32}

func (r recording) encoding() quant.Encoding {
	e := quant.Encoding{DType: named(dtypes, r.DType), Scale: r.get("scale"), ZeroPoint: r.get("zero_point")}
	switch {
	case r.Axis == nil:
		return e
	case r.Symmetric:
		e.Scheme, e.ZeroPoint = quant.PerChannelSymmetric, nil
	case r.FloatZeroPoint:
		e.Scheme = quant.PerChannelFloatZeroPoint
	default:
		e.Scheme = quant.PerChannelAffine
	}
	e.Axis = *r.Axis
	return e
}

func (b bench) dequantized(s *quant.Stored) []float32 {
	b.t.Helper()
	y := b.zeros(s.Shape()...)
	b.ok(s.Dequantize(y))
	return b.values(y)
}

func indexOf(flat int, shape []int) []int {
	index := make([]int, len(shape))
	for axis, length := range slices.Backward(shape) {
		index[axis], flat = flat%length, flat/length
	}
	return index
}

func TestStoredMatchesPyTorch(t *testing.T) {
	eachRecording(t, "stored", func(b bench, r recording) {
		s := b.stored(b.tensor(r.get("x"), r.Shape...), r.encoding())
		b.same("integers", b.codes(s.Ints()), r.get("codes"))
		b.near("dequantized", b.dequantized(s), r.get("y"), r.outputTolerance())
	})
}

func TestStoredItemsAndSlices(t *testing.T) {
	eachRecording(t, "stored", func(b bench, r recording) {
		x, codes := b.tensor(r.get("x"), r.Shape...), r.get("codes")
		y := b.dequantized(b.stored(x, r.encoding()))
		s := b.stored(b.zeros(r.Shape...), r.encoding())
		want := b.codes(s.Ints())

		for _, flat := range []int{0, 17, len(y) - 1} {
			b.ok(s.Set(r.get("x")[flat], indexOf(flat, r.Shape)...))
			item, err := s.Item(indexOf(flat, r.Shape)...)
			b.ok(err)
			b.same("the item", []float32{item}, y[flat:flat+1])
			want[flat] = codes[flat]
		}
		b.same("integers after Set", b.codes(s.Ints()), want)

		rows := r.Shape[0]
		row := len(y) / rows
		lastRow := must(must(s.Slice(1, rows)).Slice(rows-2, rows-1))
		b.ok(lastRow.CopyFrom(must(x.Slice(rows-1, rows))))
		lastRow.Free()
		copy(want[len(y)-row:], codes[len(y)-row:])
		b.same("integers after a copy into a slice", b.codes(s.Ints()), want)
		b.same("the slice, dequantized", b.dequantized(lastRow), y[len(y)-row:])
		item, err := lastRow.Item(indexOf(row-1, lastRow.Shape())...)
		b.ok(err)
		b.same("the slice's last item", []float32{item}, y[len(y)-1:])

		b.ok(s.CopyFrom(x))
		b.same("integers after a whole copy", b.codes(s.Ints()), codes)
	})
}

// On near-ties an 8-bit code follows fake quantization, not quantize_per_tensor.
func TestStoredCodesFollowFakeQuantization(t *testing.T) {
	eachRecording(t, "forward", func(b bench, r recording) {
		e := quant.Encoding{DType: quant.QInt8, Grid: r.grid(), Scale: r.get("scale"), ZeroPoint: r.get("zero_point")}
		if r.Qmin == 0 {
			e.DType = quant.QUInt8
		}
		if r.Group > 0 || r.grid().Levels() > 256 || r.FloatZeroPoint {
			return
		}
		if r.Axis != nil {
			e.Scheme, e.Axis = quant.PerChannelAffine, *r.Axis
		}
		b.same("dequantized", b.dequantized(b.stored(b.tensor(r.get("x"), r.Shape...), e)), r.get("y"))
	})
}

func TestQInt32DividesInFloat64AndSaturates(t *testing.T) {
	eachDevice(t, func(b bench) {
		ints := func(e quant.Encoding, want []int32, x ...float32) {
			b.t.Helper()
			e.DType = quant.QInt32
			if got := must(b.stored(b.tensor(x, 1, len(x)), e).Ints()); !slices.Equal(got, want) {
				b.errorf("%v gives %v, want %v", x, got, want)
			}
		}
		ints(quant.Encoding{Scale: []float32{3}, ZeroPoint: []float32{2}},
			[]int32{357913943, 2, 4, math.MaxInt32, math.MaxInt32, math.MinInt32, math.MinInt32, math.MinInt32},
			1<<30, 1.5, 4.5, 1e10, inf, -1e10, -inf, nan)
		ints(quant.Encoding{Scheme: quant.PerChannelFloatZeroPoint, Scale: []float32{3}, ZeroPoint: []float32{0.25}},
			[]int32{357913942, 0}, 1<<30, 0.75)

		x := b.tensor(sample(device.Gaussian, 1, 1000, 1))
		s := b.stored(x, quant.Encoding{DType: quant.QInt32, Scale: []float32{0x1p-28}, ZeroPoint: []float32{-7}})
		b.compare("dequantized", b.dequantized(s), b.values(x), func(got, want float32) bool {
			return math.Abs(float64(got-want)) <= 0x1p-29
		})
	})
}
