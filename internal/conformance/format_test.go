package conformance

import (
	"math"
	"slices"
	"testing"

	"github.com/quantscope/quantscope/internal/compute"
	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/quant"
)

// fittedFormats have scales that a formula gives. kquant_test.go has the others.
var fittedFormats = slices.DeleteFunc(quant.Formats()[1:], quant.Format.IsKQuant)

func (b bench) fitted(format quant.Format, values []float32) (y, mask []float32) {
	b.t.Helper()
	x := b.tensor(values)
	return b.forward(b.fit(x, format, quant.PerTensor()).FakeQuantize, x)
}

func TestFormatsMatchTheirLibraries(t *testing.T) {
	eachRecording(t, "formats", func(b bench, r recording) {
		x := b.tensor(r.get("x"), r.Shape...)
		q := b.fit(x, named(fittedFormats, r.Format), r.granularity())
		y, _ := b.forward(q.FakeQuantize, x)
		b.same("y", y, r.get("y"))
		b.same("codes", b.codes(q.Codes(x)), r.get("codes"))

		// The parameters survive a trip through the host, where a code gives its level.
		p := b.params(q)
		again, _ := b.forward(b.quantizer(p.Projected()).FakeQuantize, x)
		b.same("y from the host's parameters", again, y)
		levels, layout := r.get("codes"), must(compute.Granularity(p.Granularity).Layout(r.Shape))
		for i, code := range levels {
			scalar := p.Scalar(layout.SetOf(i))
			levels[i] = scalar.Level(int32(code))
		}
		b.same("levels", levels, y)
	})
}

func TestFormatsSaturateInfinityAndZeroNaN(t *testing.T) {
	// With the peak -8: the outputs of +Inf and -Inf.
	ends := map[quant.Format][2]float32{
		quant.FP8E4M3: {8, -8}, quant.FP8E5M2: {8, -8}, quant.Q8_0: {8, -8}, quant.Q4_0: {7, -8},
		quant.NF4: {8, -8}, quant.MXFP4: {12, -12}, quant.NVFP4: {8, -8},
	}
	eachDevice(t, func(b bench) {
		for _, format := range fittedFormats {
			b.with(format, func(b bench) {
				y, mask := b.fitted(format, []float32{inf, -inf, nan, -8, 0})
				b.near("y", y, []float32{ends[format][0], ends[format][1], 0, -8, 0}, 0x1p-11)
				b.same("mask", mask, []float32{0, 0, 0, 1, 1})
			})
		}
	})
}

func TestFormatsWithNoUsableScaleGiveZeros(t *testing.T) {
	eachDevice(t, func(b bench) {
		for _, format := range fittedFormats {
			for _, x := range [][]float32{{0, 0, 0}, {1e-44, -3e-45, 0}, {nan, 0, nan}} {
				y, _ := b.fitted(format, x)
				b.with([]any{format, x}, func(b bench) { b.near("y", y, repeated(0, 3), 0) })
			}
		}
	})
}

func TestFormatsStayFiniteAtAnyMagnitude(t *testing.T) {
	eachDevice(t, func(b bench) {
		for _, format := range fittedFormats {
			for _, peak := range []float32{math.MaxFloat32, 3e38, 1e20, 1e-25, 1e-33, 1e-36, 1e-38, 1e-40} {
				x := []float32{peak, -peak, peak / 3, 0}
				y, _ := b.fitted(format, x)
				b.with([]any{format, peak}, func(b bench) {
					b.compare("y", y, x, func(got, want float32) bool { return math.Abs(float64(got)-float64(want)) <= math.Abs(float64(want)) })
				})
			}
		}
		y, _ := b.fitted(quant.Q8_0, []float32{1e20})
		b.same("y with a saturated float16 scale", y, []float32{127 * 65504})
	})
}

func TestFormatGradientsAreStraightThrough(t *testing.T) {
	eachDevice(t, func(b bench) {
		x, dy := b.tensor(sample(device.Gaussian, 1, 500, 1)), sample(device.Gaussian, 2, 500, 1)
		for _, format := range fittedFormats {
			q := b.fit(x, format, quant.PerTensor())
			_, mask := b.forward(q.FakeQuantize, x)
			want := slices.Clone(dy)
			for i := range want {
				want[i] *= mask[i]
			}
			b.same("dx", b.values(b.backward(q, x, b.tensor(dy), quant.StraightThrough, 1).Input), want)
			b.refused(q.Backward(&quant.Gradients{}, x, x, quant.Learnable, 1), "learnable", format.String())
		}
	})
}

func TestFormatSizes(t *testing.T) {
	bits := map[quant.Format]float64{quant.Q8_0: 8.5, quant.Q4_0: 4.5, quant.NF4: 4.5, quant.MXFP4: 4.25, quant.NVFP4: 4.5}
	// Rows of 33 end in a short block, but NF4's blocks run across rows.
	sets := map[quant.Format]int{quant.Q8_0: 6, quant.Q4_0: 6, quant.NF4: 2, quant.MXFP4: 6, quant.NVFP4: 9}
	eachDevice(t, func(b bench) {
		for format, want := range bits {
			p := b.params(b.fit(b.zeros(3, 11, 3), format, quant.PerChannel(1)))
			b.within(format.String()+" bits", float64(p.Grid.Bits())+float64(format.ScaleBits())/float64(format.Block()), want, 0)
			b.within(format.String()+" scales", float64(len(p.Scale)), float64(sets[format]), 0)
		}
	})
}
