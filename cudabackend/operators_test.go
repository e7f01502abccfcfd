package cudabackend_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/quantscope/quantscope/internal/compute"
	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/compute/synth"
	"github.com/quantscope/quantscope/internal/devicetest"
)

func TestGenerate(t *testing.T) {
	gpu := compute.KernelsOf(devicetest.CUDA(t))
	for source := device.Gaussian; source <= device.UnevenChannels; source++ {
		for _, n := range []int{1, 1001, 300007} {
			recipe := device.Recipe{Source: source, Key: synth.Key(7, uint64(n)), RowLen: 77, Gain: 1.7, Offset: -0.3}
			agree(t, gpu, fmt.Sprint(recipe, n), n%3 == 0, nil, func(r *rig) {
				r.must(r.k.Generate(out[float32](r, "x", n), recipe))
			})
		}
	}
}

func TestCopyZeroAndShift(t *testing.T) {
	eachSample(t, integerKinds[:1], func(s *sample, check checker) {
		check("", nil, func(r *rig) {
			r.must(r.k.Copy(out[float32](r, "copy", len(s.x)), input(r, s.x)))
			r.must(r.k.Zero(out[uint8](r, "zeros", len(s.x))))
			r.must(r.k.Shift(inOut(r, "shifted", s.x), s.dy[0]))
		})
	})
}

func TestFakeQuantize(t *testing.T) {
	eachSample(t, allKinds, func(s *sample, check checker) {
		n := len(s.x)
		check("", nil, func(r *rig) {
			q, x := s.quantizer(r), input(r, s.x)
			r.must(r.k.FakeQuantize(device.Forward{Quantizer: q, X: x, Y: out[float32](r, "y", n), Mask: out[uint8](r, "mask", n)}))
			r.must(r.k.FakeQuantize(device.Forward{Quantizer: q, X: x, Codes: out[int32](r, "codes", n)}))
			x = inOut(r, "y in place", s.x)
			r.must(r.k.FakeQuantize(device.Forward{Quantizer: q, X: x, Y: x, Saved: out[float32](r, "saved", n)}))
		})
	})
}

func TestMaskGradient(t *testing.T) {
	eachSample(t, integerKinds[:1], func(s *sample, check checker) {
		mask := make([]bool, len(s.x))
		for i := range mask {
			mask[i] = s.dy[i] > 0
		}
		check("", nil, func(r *rig) {
			dy := inOut(r, "dx in place", s.x)
			r.must(r.k.MaskGradient(out[float32](r, "dx", len(s.x)), dy, input(r, mask)))
			r.must(r.k.MaskGradient(dy, dy, input(r, mask)))
		})
	})
}

func gradientMagnitudes(s *sample, rule device.Rule) []float64 {
	terms := make([]device.GradientSums, len(s.x))
	_ = cpu.Backward(device.Backward{Quantizer: s.perValue(), Rule: rule, X: device.HostBuffer(s.x), DY: device.HostBuffer(s.dy), Sums: terms})
	magnitudes := make([]float64, 2*s.Layout.Sets())
	for i, term := range terms {
		magnitudes[2*s.Layout.SetOf(i)] += math.Abs(term.Scale)
		magnitudes[2*s.Layout.SetOf(i)+1] += math.Abs(term.ZeroPoint)
	}
	return magnitudes
}

func TestBackward(t *testing.T) {
	eachSample(t, allKinds, func(s *sample, check checker) {
		for _, rule := range s.rules() {
			check(fmt.Sprint("rule ", rule), gradientMagnitudes(s, rule), func(r *rig) {
				sums := slices.Repeat([]device.GradientSums{{Scale: 9, ZeroPoint: 9}}, s.Layout.Sets())
				b := device.Backward{Quantizer: s.quantizer(r), Rule: rule, X: input(r, s.x), DY: inOut(r, "dx in place", s.dy), Sums: sums}
				if s.Min < 0 { // else the sums alone
					b.DX = out[float32](r, "dx", len(s.x))
				}
				r.must(r.k.Backward(b))
				b.DX, b.Sums = b.DY, nil
				r.must(r.k.Backward(b))
				for _, sum := range sums {
					r.sums = append(r.sums, sum.Scale, sum.ZeroPoint)
				}
			})
		}
	})
}

func TestStepTerms(t *testing.T) {
	eachSample(t, []device.Kind{device.Divided}, func(s *sample, check checker) {
		factors := s.gaussians(s.Layout.Sets(), 0.01)
		check("", nil, func(r *rig) {
			b := device.Backward{Quantizer: s.quantizer(r), Rule: device.LSQ, X: input(r, s.x), DY: input(r, s.dy), Factors: input(r, factors)}
			b.StepTerms = inOut(r, "terms over NaN", slices.Repeat([]float32{nan}, len(s.x)))
			r.must(r.k.Backward(b))
			b.StepTerms, b.Beta = inOut(r, "accumulated terms", s.dy), 0.9
			r.must(r.k.Backward(b))
		})
	})
}

func TestStored(t *testing.T) {
	eachSample(t, integerKinds[:2], func(s *sample, check checker) {
		n := len(s.x)
		check("", nil, func(r *rig) {
			q, x := s.quantizer(r), input(r, s.x)
			roundTrip := func(codes device.Buffer, storage device.Storage) {
				r.must(r.k.Quantize(codes, storage, x, q))
				r.must(r.k.Dequantize(out[float32](r, fmt.Sprint("values of storage ", storage), n), codes, storage, q))
			}
			roundTrip(out[int32](r, "qint32", n), device.Int32)
			q.Min, q.Max = 0, 255
			roundTrip(out[uint8](r, "quint8", n), device.Uint8)
			q.Min, q.Max = -128, 127
			roundTrip(out[int8](r, "qint8", n), device.Int8)
		})
	})
}

func TestBlockScales(t *testing.T) {
	eachSample(t, slices.DeleteFunc(slices.Clone(formatKinds), device.Kind.IsKQuant), func(s *sample, check checker) {
		if s.Kind == device.Q4 && s.Layout.Outer > 1 {
			return // the format has blocks along rows, and the order of a column is not defined
		}
		check("", nil, func(r *rig) {
			q := s.Quantizer
			q.Scale, q.TensorScale = out[float32](r, "scales", s.Layout.Sets()), out[float32](r, "tensor scale", 1)
			r.must(r.k.BlockScales(q, input(r, s.x)))
		})
	})
}

// newTracking has seen nothing.
func newTracking(r *rig, sets int, averaging float32) device.Tracking {
	return device.Tracking{
		Lo: inOut(r, "lo", slices.Repeat([]float32{inf}, sets)), Hi: inOut(r, "hi", slices.Repeat([]float32{-inf}, sets)),
		BatchLo: out[float32](r, "batch lo", sets), BatchHi: out[float32](r, "batch hi", sets), Averaging: averaging,
	}
}

func TestObserveAndChoose(t *testing.T) {
	eachSample(t, integerKinds[:2], func(s *sample, check checker) {
		sets := s.Layout.Sets()
		choices := []device.Choice{{}, {Symmetric: true}, {Fused: true}, {Fused: true, Symmetric: true}}
		if s.Kind == device.FloatZeroPoint {
			choices = choices[:1]
		}
		averaging := []float32{0, 0.01, 0.7, 1}[s.random.IntN(4)]
		check("", nil, func(r *rig) {
			state := newTracking(r, sets, averaging)
			for _, batch := range [][]float32{s.x, s.dy, s.x} {
				r.must(r.k.Extremes(state.BatchLo, state.BatchHi, input(r, batch), s.Layout))
				r.must(r.k.Track(state))
				for _, choice := range choices {
					q := s.Quantizer
					q.Scale, q.ZeroPoint = out[float32](r, fmt.Sprint("scale ", choice), sets), out[float32](r, fmt.Sprint("zero point ", choice), sets)
					r.must(r.k.Choose(q, state.Lo, state.Hi, choice))
				}
			}
		})
	})
}

func TestFused(t *testing.T) {
	eachSample(t, integerKinds[:1], func(s *sample, check checker) {
		symmetric := s.random.IntN(2) == 0
		check(fmt.Sprint("symmetric ", symmetric), nil, func(r *rig) {
			f := device.Fused{Tracking: newTracking(r, s.Layout.Sets(), 0.1), Symmetric: symmetric}
			f.Quantizer = s.Quantizer
			f.Scale, f.ZeroPoint = inOut(r, "scale", s.scales), inOut(r, "zero point", s.zeroPoints)
			for step, switches := range [][]int32{{0, 1}, {1, 1}, {1, 0}, {0, 0}, {0, 1}, {1, 1}, {1, 1}} {
				f.Switches, f.X = input(r, switches), inOut(r, fmt.Sprint("x ", step), [][]float32{s.dy, s.x}[step%2])
				f.Y, f.Mask = f.X, device.Buffer{}
				if step < 6 {
					f.Y, f.Mask = out[float32](r, fmt.Sprint("y ", step), len(s.x)), out[uint8](r, fmt.Sprint("mask ", step), len(s.x))
				}
				r.must(r.k.Fused(f))
			}
		})
	})
}
