package ptq_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/quantscope/quantscope/internal/checkpoint"
	"github.com/quantscope/quantscope/internal/compute"
	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/devicetest"
	"github.com/quantscope/quantscope/internal/ptq"
	"github.com/quantscope/quantscope/quant"
)

// layer has inputs that are correlated, with an outlier in every 29th channel.
type layer struct {
	testing.TB
	*ptq.Rounder
	dev           *quant.Device
	memory        compute.Arena
	out, in       int
	w, x, heldOut []float32
}

func newLayer(t testing.TB, dev *quant.Device, out, in, samples int) *layer {
	l := &layer{TB: t, Rounder: ptq.NewRounder(dev), dev: dev, memory: compute.NewArena(dev), out: out, in: in}
	t.Cleanup(func() { l.Free(); l.memory.Free() })
	random := rand.New(rand.NewPCG(7, 8))
	for range out * in {
		l.w = append(l.w, float32(random.NormFloat64()))
	}
	draw := func(rows int) (x []float32) {
		var v float64
		for i := range rows * in {
			v = 0.9*v + 0.44*random.NormFloat64()
			if x = append(x, float32(v)); i%in%29 == 3 {
				x[i] *= 20
			}
		}
		return x
	}
	l.x, l.heldOut = draw(samples), draw(200)
	return l
}

func integers(bits, group int) *checkpoint.Choice {
	return &checkpoint.Choice{ObserverConfig: quant.ObserverConfig{
		Method: quant.MinMax, Grid: quant.Grid{Max: 1<<bits - 1}, Granularity: quant.PerGroup(group),
	}}
}

func (l *layer) must(err error) {
	l.Helper()
	if err != nil {
		l.Fatal(err)
	}
}

func (l *layer) upload(values []float32) device.Matrix {
	return l.memory.Upload(device.Bytes(values), l.in)
}

func (l *layer) download(m device.Matrix) []float32 {
	values := make([]float32, m.Rows*m.Cols)
	l.must(compute.KernelsOf(l.dev).Download(device.Bytes(values), m.Data))
	return values
}

func (l *layer) problem(c *checkpoint.Choice) ptq.Problem {
	return ptq.Problem{X: l.upload(l.x), Weights: []ptq.Weight{{Float: l.upload(l.w), Result: l.upload(l.w), Choice: c}}}
}

// solve returns the weight that takes the input as it is.
func (l *layer) solve(c *checkpoint.Choice, m ptq.Method) ([]float32, ptq.Solution) {
	l.Helper()
	p := l.problem(c)
	s, err := l.Solve(l.Context(), p, m)
	l.must(err)
	l.must(l.RestoreWeight(p.Weights[0].Result, s.Transform))
	return l.download(p.Weights[0].Result), s
}

// sqnr is that of x·wᵀ against the float layer's output on the held-out samples.
func (l *layer) sqnr(x, w []float32) float64 {
	var signal, noise float64
	for i := range len(x) / l.in * l.out {
		var want, got float64
		for k := range l.in {
			want += float64(l.heldOut[i/l.out*l.in+k]) * float64(l.w[i%l.out*l.in+k])
			got += float64(x[i/l.out*l.in+k]) * float64(w[i%l.out*l.in+k])
		}
		signal, noise = signal+want*want, noise+(got-want)*(got-want)
	}
	return 10 * math.Log10(signal/noise)
}

func (l *layer) gain(c *checkpoint.Choice, m ptq.Method) float64 {
	plain, _ := l.solve(c, ptq.Method{})
	w, _ := l.solve(c, m)
	return l.sqnr(l.heldOut, w) - l.sqnr(l.heldOut, plain)
}

// surgeon is the rule that GPTQ speeds up, in float64: after each rounding, the other
// weights move by the inverse Hessian's row, which is then eliminated from it.
func (l *layer) surgeon(levels *ptq.Levels, order []int32) []float64 {
	n, samples := l.in, len(l.x)/l.in
	h, mean := make([]float64, n*n), 0.0
	for i := range h {
		for s := range samples {
			h[i] += float64(l.x[s*n+i/n]) * float64(l.x[s*n+i%n])
		}
	}
	for j := range n {
		mean += h[j*n+j] / float64(n)
	}
	for j := range n {
		h[j*n+j] += 0.01*mean + float64(n)/float64(samples)*h[j*n+j]
	}
	eliminate := func(j int) (row []float64) {
		row = slices.Clone(h[j*n:][:n])
		for i := range h {
			h[i] -= row[i/n] * row[i%n] / row[j]
		}
		return row
	}
	for j := range n { // the sweep operator leaves -H⁻¹, whose sign cancels below
		row := eliminate(j)
		for k := range n {
			h[j*n+k], h[k*n+j] = row[k]/row[j], row[k]/row[j]
		}
		h[j*n+j] = -1 / row[j]
	}
	w := make([]float64, len(l.w))
	for i := range w {
		w[i] = float64(l.w[i])
	}
	for _, column := range order {
		j := int(column)
		row := eliminate(j)
		for i := 0; i < len(w); i += n {
			e := (w[i+j] - float64(levels.Nearest(i+j, float32(w[i+j])))) / row[j]
			for k := range n {
				w[i+k] -= e * row[k]
			}
		}
	}
	return w
}

func TestGPTQFollowsTheOptimalBrainSurgeon(t *testing.T) {
	devicetest.Each(t, func(t *testing.T, dev *quant.Device) {
		for _, c := range []struct {
			in int
			ptq.Method
		}{{1, ptq.Method{}}, {33, ptq.Method{}}, {200, ptq.Method{}}, {96, ptq.Method{InOrder: true}}, {150, ptq.Method{Unfinished: 101}}} {
			l := newLayer(t, dev, 40, c.in, 1100)
			c.Algorithm = ptq.GPTQ
			got, s := l.solve(integers(3, 32), c.Method)
			if c.in > 3 && (c.InOrder != slices.IsSorted(s.Order) || !c.InOrder && s.Order[0]%29 != 3) {
				t.Errorf("%+v: the order is %v", c, s.Order)
			}
			levels, err := l.Levels(l.upload(l.w), *integers(3, 32))
			l.must(err)
			want, parted := l.surgeon(levels, s.Order[:c.in-c.Unfinished]), map[int]bool{}
			for i := range want {
				if !(math.Abs(want[i]-float64(got[i])) < 1e-3) {
					parted[i/c.in] = true
				}
			}
			if len(parted) > 1 { // a near tie may fall the other way
				t.Errorf("%+v: the rows %v differ", c, parted)
			}
		}
	})
}

func TestATransformAloneLeavesTheOutput(t *testing.T) {
	devicetest.Each(t, func(t *testing.T, dev *quant.Device) {
		for _, in := range []int{7, 96} {
			l := newLayer(t, dev, 5, in, 50)
			p, x := l.problem(nil), l.upload(l.heldOut)
			s, err := l.Solve(t.Context(), p, ptq.Method{Smooth: true, SmoothAlpha: 0.7, Rotate: true})
			l.must(errors.Join(err, l.TransformInput(x, x, s.Transform)))
			w := l.download(p.Weights[0].Result)
			if got := l.sqnr(l.download(x), w); !(got > 110) || slices.Equal(w, l.w) {
				t.Errorf("%d channels: the outputs agree to %.0f dB", in, got)
			}
		}
	})
}

func peak(values []float32, column, cols int) (largest float64) {
	for i := column; i < len(values); i += cols {
		largest = max(largest, math.Abs(float64(values[i])))
	}
	return largest
}

func TestSmoothingByHalfGivesBothSidesOnePeak(t *testing.T) {
	devicetest.Each(t, func(t *testing.T, dev *quant.Device) {
		l := newLayer(t, dev, 16, 64, 100)
		_, s := l.solve(nil, ptq.Method{Smooth: true, SmoothAlpha: 0.5})
		for j, scale := range s.Scales {
			if x, w := peak(l.x, j, 64)/float64(scale), peak(l.w, j, 64)*float64(scale); math.Abs(x/w-1) > 1e-5 {
				t.Errorf("channel %d peaks at %g in the input and %g in the weight", j, x, w)
			}
		}
	})
}

func TestARotationSpreadsASpikeEvenly(t *testing.T) {
	devicetest.Each(t, func(t *testing.T, dev *quant.Device) {
		l, spike := newLayer(t, dev, 1, 192, 1), make([]float32, 192)
		spike[70] = 8
		x := l.upload(spike)
		l.must(l.TransformInput(x, x, ptq.Transform{Hadamard: ptq.HadamardSize(192)}))
		for j, v := range l.download(x) {
			if (j/64 == 1) != (v*v == 1) {
				t.Fatalf("channel %d is %g", j, v)
			}
		}
	})
}

func TestMethodsGainOnHeldOutSamples(t *testing.T) {
	devicetest.Each(t, func(t *testing.T, dev *quant.Device) {
		l, choices := newLayer(t, dev, 24, 256, 1024), []*checkpoint.Choice{integers(3, 32)}
		for _, f := range []quant.Format{quant.Q4_0, quant.NF4, quant.NVFP4, quant.FP8E4M3} {
			choices = append(choices, &checkpoint.Choice{Format: f})
		}
		for i, c := range choices {
			methods := []ptq.Method{{Algorithm: ptq.GPTQ}, {Algorithm: ptq.GPTQ, Smooth: true, SmoothAlpha: 0.5, Rotate: true}}
			if i < 2 { // where the steps are even
				methods = append(methods, ptq.Method{Algorithm: ptq.AWQ}, ptq.Method{Algorithm: ptq.AWQ, Rotate: true})
			}
			for _, m := range methods {
				if gain := l.gain(c, m); !(gain > 1) {
					t.Errorf("%v with %+v gains %.1f dB", c.Format, m, gain)
				}
			}
		}
	})
}

func TestAWQsErrorsAreTheOutputs(t *testing.T) {
	devicetest.Each(t, func(t *testing.T, dev *quant.Device) {
		l := newLayer(t, dev, 24, 64, 4000)
		l.heldOut = l.x
		for _, i := range []int{0, 10, 20} {
			w, s := l.solve(integers(3, 32), ptq.Method{Algorithm: ptq.AWQ, FixAlpha: true, AWQAlpha: float64(i) / 20})
			// The damping adds a little to every channel.
			if got, want := -10*math.Log10(s.Errors[i]), l.sqnr(l.x, w); math.Abs(got-want) > 1 {
				t.Errorf("α = %g: %.2f dB, and on the samples %.2f", s.Alpha, got, want)
			}
		}
	})
}

func TestScalesAreSharedOrLeftOutAsTheModelNeeds(t *testing.T) {
	l := newLayer(t, quant.CPU(), 8, 32, 100)
	p, m := l.problem(integers(3, 32)), ptq.Method{Algorithm: ptq.AWQ, Smooth: true, SmoothAlpha: 0.5}
	for j := range 32 {
		p.Sources = append(p.Sources, j%16)
	}
	s, err := l.Solve(t.Context(), p, m)
	if l.must(err); !slices.Equal(s.Scales[:16], s.Scales[16:]) || s.Scales[3] <= s.Scales[4] {
		t.Errorf("the scales are %v", s.Scales)
	}
	p.Unscaled = true
	if s, err = l.Solve(t.Context(), p, m); err != nil || !s.IsIdentity() {
		t.Errorf("an input that takes no scales gives %v, %v", s.Transform, err)
	}
}

func TestPoorSamplesDoLittleHarm(t *testing.T) {
	spoil := map[string]func(l *layer){
		"one sample":  func(l *layer) { l.x = l.x[:l.in] },
		"few samples": func(l *layer) { l.x = l.x[:8*l.in] },
		"silence":     func(l *layer) { clear(l.x) },
		"dead channels": func(l *layer) {
			for i := 0; i < len(l.x); i += 8 {
				l.x[i] = 0
			}
		},
		"twin channels": func(l *layer) {
			for _, x := range [][]float32{l.x, l.heldOut} {
				for i := range x {
					x[i] = x[i&^3]
				}
			}
		},
	}
	devicetest.Each(t, func(t *testing.T, dev *quant.Device) {
		for name, change := range spoil {
			l := newLayer(t, dev, 24, 128, 300)
			change(l)
			for _, m := range []ptq.Method{{Algorithm: ptq.GPTQ}, {Algorithm: ptq.AWQ}} {
				if gain := l.gain(integers(4, 32), m); !(gain > -1) {
					t.Errorf("%s: %v gains %.1f dB", name, m.Algorithm, gain)
				}
			}
		}
	})
}

func TestFailuresNameTheirCause(t *testing.T) {
	l, gptq := newLayer(t, quant.CPU(), 8, 64, 10), ptq.Method{Algorithm: ptq.GPTQ}
	stopped, stop := context.WithCancel(t.Context())
	stop()
	if _, err := l.Solve(stopped, l.problem(integers(4, 32)), gptq); !errors.Is(err, context.Canceled) {
		t.Errorf("stopped: %v", err)
	}
	l.x[5] = float32(math.NaN())
	for want, p := range map[string]ptq.Problem{"NaN": l.problem(nil), "there are none": {Weights: l.problem(nil).Weights}} {
		if _, err := l.Solve(t.Context(), p, gptq); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q does not say %q", err, want)
		}
	}
}

// BenchmarkSolve takes the widest layer of SmolLM2-135M.
func BenchmarkSolve(b *testing.B) {
	l := newLayer(b, quant.CPU(), 576, 1536, 3072)
	p := l.problem(integers(4, 64))
	for _, a := range []ptq.Algorithm{ptq.GPTQ, ptq.AWQ} {
		b.Run(a.String(), func(b *testing.B) {
			for b.Loop() {
				_, err := l.Solve(b.Context(), p, ptq.Method{Algorithm: a})
				l.must(err)
			}
		})
	}
}

func TestKQuantsGainFromTheInputsAndFromGPTQ(t *testing.T) {
	devicetest.Each(t, func(t *testing.T, dev *quant.Device) {
		l := newLayer(t, dev, 16, 256, 1024)
		for _, format := range []quant.Format{quant.Q3_K, quant.Q4_K} {
			c := &checkpoint.Choice{Format: format}
			weighted, _ := l.solve(c, ptq.Method{})
			gptq, _ := l.solve(c, ptq.Method{Algorithm: ptq.GPTQ})
			w := l.upload(l.w)
			l.must(l.Round(w, w, *c)) // the samples of the calls before must not linger
			plain, better, best := l.sqnr(l.heldOut, l.download(w)), l.sqnr(l.heldOut, weighted), l.sqnr(l.heldOut, gptq)
			if !(plain+2 < better && better+2 < best) {
				t.Errorf("%v gives %.1f dB, weighted %.1f, and with GPTQ %.1f", format, plain, better, best)
			}
		}
		narrow := newLayer(t, dev, 4, 128, 8)
		if w := narrow.upload(narrow.w); narrow.Round(w, w, checkpoint.Choice{Format: quant.Q4_K}) == nil {
			t.Error("rows of 128 took q4_k")
		}
	})
}
