package cpu

import (
	"math"

	"github.com/quantscope/quantscope/internal/compute/cpu/vector"
	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/compute/formula"
	"github.com/quantscope/quantscope/internal/compute/synth"
)

// portable is the loops in plain Go: the reference for the vector loops, which
// also leave it the values that do not fill a vector.
type portable struct{}

func (portable) name() string { return "portable" }
func (portable) lanes() int   { return 8 } // any would do, but it sets the order of sums

func (portable) fakeQuantize(w *worker, x, y []float32, mask []byte) {
	var v formula.Value
	for set, span := range w.spans {
		s := w.scalar(set)
		if w.kind == device.Affine {
			fakeQuantizeInts(s, span, x, y, mask)
			continue
		}
		for i := span.from; i < span.to; i += span.step {
			s.Quantize(&v, x[i])
			y[i], mask[i] = v.Output, formula.OneIf[byte](v.Mask)
		}
	}
}

// fakeQuantizeInts spares the commonest format a call for each value.
func fakeQuantizeInts(s *formula.Scalar, span span, x, y []float32, mask []byte) {
	for i := span.from; i < span.to; i += span.step {
		rounded := s.Round(x[i])
		code := s.Clamp(rounded)
		y[i], mask[i] = s.Dequantize(code), formula.OneIf[byte](code == rounded)
	}
}

func (portable) codes(w *worker, x []float32, codes []int32) { storeCodes(w, x, codes) }
func (portable) bytes(w *worker, x []float32, codes []byte)  { storeCodes(w, x, codes) }

func storeCodes[T int32 | byte](w *worker, x []float32, codes []T) {
	var v formula.Value
	for set, span := range w.spans {
		s := w.scalar(set)
		for i := span.from; i < span.to; i += span.step {
			s.Quantize(&v, x[i])
			codes[i] = T(v.Code)
		}
	}
}

func (portable) dequantize(w *worker, y []float32, codes []byte, t device.Storage) {
	for set, span := range w.spans {
		s := w.scalar(set)
		for i := span.from; i < span.to; i += span.step {
			code := int32(codes[i])
			if t == device.Int8 {
				code = int32(int8(code))
			}
			y[i] = s.Dequantize(float32(code))
		}
	}
}

func (portable) differentiate(w *worker, x []float32, rule device.Rule) {
	for set, span := range w.spans {
		s := w.scalar(set)
		for i := span.from; i < span.to; i += span.step {
			d := s.Differentiate(rule, x[i])
			w.derivatives.Input[i], w.derivatives.Scale[i], w.derivatives.ZeroPoint[i] = d.Input, d.Scale, d.ZeroPoint
		}
	}
}

func (portable) compare(w *worker, x []float32) {
	var v formula.Value
	t := &w.terms
	for set, span := range w.spans {
		s := w.scalar(set)
		for i := span.from; i < span.to; i += span.step {
			input := x[i]
			switch {
			case !formula.Finite(input):
				t.Signal[i], t.Rounding[i], t.Clipping[i], t.Flags[i] = 0, 0, 0, 0
				t.Output[i], t.Codes[i] = float32(math.NaN()), int32(w.grid.Max+1)
			case w.kind == device.Affine: // as in fakeQuantizeInts
				rounded := s.Round(input)
				code := s.Clamp(rounded)
				setTerms(t, i, input, s.Dequantize(code), int32(code), code != rounded)
			default:
				s.Quantize(&v, input)
				setTerms(t, i, input, v.Output, v.Code, v.Clipped)
			}
		}
	}
}

func setTerms(t *vector.Terms, i int, x, y float32, code int32, clipped bool) {
	rounding, clipping, flags := y-x, float32(0), int32(vector.Finite)
	if clipped {
		rounding, clipping, flags = 0, y-x, vector.Finite|vector.Clipped
	}
	zero := formula.OneIf[int32](x == 0)
	t.Flags[i] = flags | zero*vector.Zero | formula.OneIf[int32](y == 0)&^zero*vector.Flushed
	t.Signal[i], t.Rounding[i], t.Clipping[i], t.Output[i], t.Codes[i] = x, rounding, clipping, y, code
}

func (portable) extremes(w *worker, x []float32, ranges []vector.Range) {
	for set, span := range w.spans {
		r := ranges[set]
		for i := span.from; i < span.to; i += span.step {
			v := x[i]
			if v < r.Lo && formula.Finite(v) {
				r.Lo = v
			}
			if v > r.Hi && formula.Finite(v) {
				r.Hi = v
			}
		}
		ranges[set] = r
	}
}

// In the sums below a product of two float32 is exact, so fusing it changes nothing.

func (portable) sumGradients(w *worker, dy []float32, sums []device.GradientSums) {
	for set, span := range w.spans {
		sum := sums[set]
		for i := span.from; i < span.to; i += span.step {
			sum.Scale += float64(dy[i]) * float64(w.derivatives.Scale[i])
			sum.ZeroPoint += float64(dy[i]) * float64(w.derivatives.ZeroPoint[i])
		}
		sums[set] = sum
	}
}

func (portable) sumTerms(w *worker, derivatives *vector.Derivatives, totals []device.Totals) {
	terms := &w.terms
	for set, span := range w.spans {
		var signal, rounded, clipped float64
		var counts uint64 // 16 bits for each flag
		t := &totals[set]
		for i := span.from; i < span.to; i += span.step {
			x, rounding, clipping := float64(terms.Signal[i]), float64(terms.Rounding[i]), float64(terms.Clipping[i])
			signal, rounded, clipped = signal+x*x, rounded+rounding*rounding, clipped+clipping*clipping
			flags := uint64(terms.Flags[i])
			counts += flags&(vector.Finite|vector.Zero) | flags&(vector.Clipped|vector.Flushed)<<24
			if derivatives != nil {
				dy := 2 * (rounding + clipping)
				t.GradInput += dy * float64(derivatives.Input[i])
				t.GradScale += dy * float64(derivatives.Scale[i])
				t.GradZeroPoint += dy * float64(derivatives.ZeroPoint[i])
			}
		}
		t.Add(&device.Totals{
			Signal: signal, Rounding: rounded, Clipping: clipped,
			Finite: counts & 0xffff, Zeros: counts >> 16 & 0xffff, Clipped: counts >> 32 & 0xffff, Flushed: counts >> 48,
		})
	}
}

func (portable) summarize(*worker, []float32, *summaryArgs, *counter, *device.Totals) int { return 0 }
func (portable) backward(*worker, *device.Backward, []device.GradientSums) int            { return 0 }

func (portable) count(t *counter, numbers []int32) {
	c := t.slots()
	for i, number := range numbers {
		c.add(i, number)
	}
}

func (portable) countBins(t *counter, x []float32, h *device.Histogram) {
	c := t.slots()
	for i, v := range x {
		if bin := h.Bin(v); bin >= 0 {
			c.add(i, int32(bin))
		}
	}
}

func (portable) countTopBits(t *counter, x []float32) {
	c := t.slots()
	for i, v := range x {
		c.add(i, int32(math.Float32bits(v+0)>>16)) // -0 + 0 is +0
	}
}

func (portable) multiply(dst, a, b []float32) {
	for i := range dst {
		dst[i] = a[i] * b[i]
	}
}

func (portable) multiplyBytes(dst, a []float32, b []byte) {
	for i := range dst {
		dst[i] = a[i] * float32(b[i])
	}
}

func (portable) add(dst []float32, offset float32) {
	for i := range dst {
		dst[i] += offset
	}
}

func (portable) generate(dst []float32, r device.Recipe, first int) { synth.Fill(dst, r, first) }
