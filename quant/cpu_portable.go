package quant

import (
	"math"

	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/compute/synth"
	"github.com/quantscope/quantscope/internal/simd"
)

// portable is the loops in plain Go: the reference for the vector loops, which
// also leave it the values that do not fill a vector.
type portable struct{}

func (portable) name() string { return "portable" }

func (portable) fakeQuantize(w *worker, x, y []float32, mask []byte) {
	var v Value
	for set, span := range w.spans {
		s := w.scalar(set)
		if s.format == Int {
			fakeQuantizeInts(s, span, x, y, mask)
			continue
		}
		for i := span.from; i < span.to; i += span.step {
			s.quantize(&v, x[i])
			y[i], mask[i] = v.Output, oneIf[byte](v.Mask)
		}
	}
}

// fakeQuantizeInts spares the commonest format a call for each value.
func fakeQuantizeInts(s *Scalar, span span, x, y []float32, mask []byte) {
	for i := span.from; i < span.to; i += span.step {
		rounded := s.round(x[i])
		code := clamp(rounded, s.qmin, s.qmax)
		y[i], mask[i] = s.dequantize(code), oneIf[byte](code == rounded)
	}
}

func (portable) codes(w *worker, x []float32, codes []int32) { storeCodes(w, x, codes) }
func (portable) bytes(w *worker, x []float32, codes []byte)  { storeCodes(w, x, codes) }

func storeCodes[T int32 | byte](w *worker, x []float32, codes []T) {
	var v Value
	for set, span := range w.spans {
		s := w.scalar(set)
		for i := span.from; i < span.to; i += span.step {
			s.quantize(&v, x[i])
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
			y[i] = s.dequantize(float32(code))
		}
	}
}

func (portable) differentiate(w *worker, x []float32, rule Rule) {
	for set, span := range w.spans {
		s := w.scalar(set)
		for i := span.from; i < span.to; i += span.step {
			slopes := s.Slopes(rule, x[i])
			w.slopes.Input[i], w.slopes.Scale[i], w.slopes.ZeroPoint[i] = slopes.Input, slopes.Scale, slopes.ZeroPoint
		}
	}
}

func (portable) compare(w *worker, x []float32) {
	var v Value
	t := &w.terms
	for set, span := range w.spans {
		s := w.scalar(set)
		for i := span.from; i < span.to; i += span.step {
			input := x[i]
			switch {
			case !finite(input):
				t.Signal[i], t.Rounding[i], t.Clipping[i], t.Flags[i] = 0, 0, 0, 0
				t.Output[i], t.Codes[i] = float32(math.NaN()), int32(w.grid.Max+1)
			case s.format == Int: // as in fakeQuantizeInts
				rounded := s.round(input)
				code := clamp(rounded, s.qmin, s.qmax)
				setTerms(t, i, input, s.dequantize(code), int32(code), code != rounded)
			default:
				s.quantize(&v, input)
				setTerms(t, i, input, v.Output, v.Code, v.Clipped)
			}
		}
	}
}

func setTerms(t *simd.Terms, i int, x, y float32, code int32, clipped bool) {
	rounding, clipping, flags := y-x, float32(0), int32(simd.Finite)
	if clipped {
		rounding, clipping, flags = 0, y-x, simd.Finite|simd.Clipped
	}
	zero := oneIf[int32](x == 0)
	t.Flags[i] = flags | zero*simd.Zero | oneIf[int32](y == 0)&^zero*simd.Flushed
	t.Signal[i], t.Rounding[i], t.Clipping[i], t.Output[i], t.Codes[i] = x, rounding, clipping, y, code
}

func (portable) extremes(w *worker, x []float32, ranges []simd.Range) {
	for set, span := range w.spans {
		r := ranges[set]
		for i := span.from; i < span.to; i += span.step {
			v := x[i]
			if v < r.Lo && finite(v) {
				r.Lo = v
			}
			if v > r.Hi && finite(v) {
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
			sum.Scale += float64(dy[i]) * float64(w.slopes.Scale[i])
			sum.ZeroPoint += float64(dy[i]) * float64(w.slopes.ZeroPoint[i])
		}
		sums[set] = sum
	}
}

func (portable) sumTerms(w *worker, slopes *simd.Slopes, totals []device.Totals) {
	terms := &w.terms
	for set, span := range w.spans {
		var signal, rounded, clipped float64
		var counts uint64 // 16 bits for each flag
		t := &totals[set]
		for i := span.from; i < span.to; i += span.step {
			x, rounding, clipping := float64(terms.Signal[i]), float64(terms.Rounding[i]), float64(terms.Clipping[i])
			signal, rounded, clipped = signal+x*x, rounded+rounding*rounding, clipped+clipping*clipping
			flags := uint64(terms.Flags[i])
			counts += flags&(simd.Finite|simd.Zero) | flags&(simd.Clipped|simd.Flushed)<<24
			if slopes != nil {
				dy := 2 * (rounding + clipping)
				t.GradInput += dy * float64(slopes.Input[i])
				t.GradScale += dy * float64(slopes.Scale[i])
				t.GradZeroPoint += dy * float64(slopes.ZeroPoint[i])
			}
		}
		t.Add(&device.Totals{
			Signal: signal, Rounding: rounded, Clipping: clipped,
			Finite: counts & 0xffff, Zeros: counts >> 16 & 0xffff, Clipped: counts >> 32 & 0xffff, Flushed: counts >> 48,
		})
	}
}

func (portable) summarize(*worker, []float32, *summaryArgs, *tally, *device.Totals) int { return 0 }
func (portable) backward(*worker, *device.Backward, []device.GradientSums) int          { return 0 }

func (portable) count(t *tally, numbers []int32) {
	c := t.counters()
	for i, number := range numbers {
		c.add(i, number)
	}
}

func (portable) countBins(t *tally, x []float32, h *device.Histogram) {
	c := t.counters()
	for i, v := range x {
		if bin := h.Bin(v); bin >= 0 {
			c.add(i, int32(bin))
		}
	}
}

func (portable) countTopBits(t *tally, x []float32) {
	c := t.counters()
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
