package inputs

import (
	"bytes"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/quantscope/quantscope/internal/checkpoint"
	"github.com/quantscope/quantscope/internal/compute"
	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/devicetest"
	"github.com/quantscope/quantscope/internal/nn/lm"
	"github.com/quantscope/quantscope/internal/nn/pretrained"
	"github.com/quantscope/quantscope/internal/nn/story"
	"github.com/quantscope/quantscope/internal/nn/transformer"
	"github.com/quantscope/quantscope/internal/ptq"
	"github.com/quantscope/quantscope/internal/tensorfile"
	"github.com/quantscope/quantscope/quant"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func normal(seed uint64, n int) []float32 {
	random, values := rand.New(rand.NewPCG(seed, 0)), make([]float32, n)
	for i := range values {
		values[i] = float32(random.NormFloat64())
	}
	return values
}

func array(name string, shape ...int) tensorfile.Array {
	return tensorfile.Array{Name: name, Shape: shape, Data: normal(uint64(len(name)), device.Product(shape))}
}

func open(t *testing.T, weights, samples []tensorfile.Array, metadata map[string]string) (*Source, error) {
	var model, inputs bytes.Buffer
	must(0, tensorfile.WriteSafetensors(&model, weights, nil))
	must(0, tensorfile.WriteSafetensors(&inputs, samples, metadata))
	path := filepath.Join(t.TempDir(), "inputs.safetensors")
	must(0, os.WriteFile(path, inputs.Bytes(), 0o600))
	s, err := OpenFile(path, must(tensorfile.Decode(model.Bytes(), "model")))
	if err == nil {
		t.Cleanup(s.Close)
	}
	return s, err
}

func TestOutputSQNRIsTheDefinition(t *testing.T) {
	for _, backend := range []string{"cpu", "cuda"} {
		t.Run(backend, func(t *testing.T) {
			d := quant.CPU()
			if backend == "cuda" {
				d = devicetest.CUDA(t)
			}
			// These cross the tiles, also within a group.
			for _, s := range []Samples{{Out: 1030, In: 7, Groups: 1}, {Out: 1030, In: 7, Groups: 1, Transposed: true}, {Out: 1200, In: 3, Groups: 4}, {Out: 6, In: 9, Groups: 6}} {
				const count = 520
				w, q := normal(1, s.Out*s.In), normal(2, s.Out*s.In)
				for i := range q {
					q[i] = w[i] + q[i]*float32(i%5)/20
				}
				s.HeldOut = normal(3, count*s.Groups*s.In)
				var signal, noise float64
				for i := range count * s.Out {
					var y, e float64
					for j, out := 0, i%s.Out; j < s.In; j++ {
						at := out*s.In + j
						if s.Transposed {
							at = j*s.Out + out
						}
						x := float64(s.HeldOut[(i/s.Out*s.Groups+out/(s.Out/s.Groups))*s.In+j])
						y, e = y+x*float64(w[at]), e+x*float64(w[at]-q[at])
					}
					signal, noise = signal+y*y, noise+e*e
				}
				got := must(s.OutputSQNR(t.Context(), d, compute.BufferOf(must(d.TensorOf(w, len(w)))), compute.BufferOf(must(d.TensorOf(q, len(q))))))
				if want := 10 * math.Log10(signal/noise); !(math.Abs(got-want) < 1e-3) {
					t.Errorf("%d by %d in %d groups: %v dB, want %v", s.Out, s.In, s.Groups, got, want)
				}
			}
		})
	}
}

func TestAFilesSamplesSuitTheirWeightOrSayWhyNot(t *testing.T) {
	spoiled := array("nan.input", 32, 4)
	spoiled.Data.([]float32)[5] = float32(math.NaN())
	s := must(open(t, []tensorfile.Array{
		array("model.fc.weight", 3, 4), array("conv.weight", 4, 2, 3, 3), array("grouped.weight", 4, 2, 3), array("unmarked.weight", 4, 2, 3),
		array("h.0.attn.c_attn.weight", 4, 12), array("square.weight", 4, 4), array("batched.weight", 3, 4), array("images.weight", 4, 1, 2, 2),
		array("nan.weight", 3, 4), array("few.weight", 3, 4), array("wide.weight", 8, 4), array("missing.weight", 3, 4), array("fc.bias", 3),
	}, []tensorfile.Array{
		array("_orig_mod.fc.input", 64, 4), array("conv.input", 32, 18), array("grouped.input", 32, 12), array("unmarked.input", 32, 12),
		array("transformer.h.0.attn.c_attn.input", 32, 4), array("square.input", 32, 4), array("batched.input", 4, 10, 4), array("images.input", 8, 1, 4, 4),
		spoiled, array("few.input", 15, 4), array("wide.input", 32, 8),
	}, map[string]string{"grouped.input.groups": "2", "square.input.transposed": "true", "conv.input.held_out": "20"}))
	type figures struct {
		out, in, groups, fitting, heldOut int
		transposed                        bool
	}
	for name, want := range map[string]figures{
		"model.fc.weight": {3, 4, 1, 44, 16, false}, "conv.weight": {4, 18, 1, 20, 12, false}, "grouped.weight": {4, 6, 2, 22, 8, false},
		"h.0.attn.c_attn.weight": {12, 4, 1, 22, 8, true}, "square.weight": {4, 4, 1, 22, 8, true}, "batched.weight": {3, 4, 1, 30, 10, false},
	} {
		got := must(s.Of(t.Context(), name))
		if fitting, heldOut := got.Counts(); (figures{got.Out, got.In, got.Groups, fitting, heldOut, got.Transposed}) != want {
			t.Errorf("%s: %d by %d in %d groups, with %d and %d samples; want %v", name, got.Out, got.In, got.Groups, fitting, heldOut, want)
		}
	}
	for name, want := range map[string]string{
		"unmarked.weight": "groups", "images.weight": "patches", "nan.weight": "NaN", "few.weight": "at least 16", "wide.weight": "needs [samples 4]",
		"missing.weight": "no samples", "fc.bias": "not the weight",
	} {
		if _, err := s.Of(t.Context(), name); AsUnusable(err) == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want %q", name, err, want)
		}
	}
}

func TestAFileForAnotherModelOrVersionIsRefused(t *testing.T) {
	weights := []tensorfile.Array{array("a.weight", 3, 4)}
	if _, err := open(t, weights, []tensorfile.Array{array("b.input", 32, 4)}, nil); err == nil || !strings.Contains(err.Error(), `"a.input"`) {
		t.Error(err)
	}
	if _, err := open(t, weights, []tensorfile.Array{array("a.input", 32, 4)}, map[string]string{versionKey: "2"}); err == nil || !strings.Contains(err.Error(), "newer") {
		t.Error(err)
	}
}

func TestBlockByBlockEqualsTheWholeModel(t *testing.T) {
	d, m := quant.CPU(), must(pretrained.Open(story.Name))
	whole := must(m.Load(t.Context(), d))
	defer whole.Free()
	want := map[int][]float32{}
	must(0, lm.Watch(t.Context(), whole, must(m.Cut(story.Text, 64, heldOutTokens/64)), func(l *transformer.Layer, x device.Matrix) error {
		want[l.Index] = append(want[l.Index], device.View[float32](x.Data)[:x.Rows*x.Cols]...)
		return nil
	}))
	s := must(OpenModel(m, d, Texts{HeldOut: story.Text, Fitting: story.Calibration[:1000], Context: 64}))
	defer s.Close()
	s.reader.(*model).room = 0 // so it keeps nothing, and has to start again
	for _, i := range []int{9, 10, 1, 2, 4, len(whole.Layers) - 2, 7} {
		l := whole.Layers[i]
		if got := must(s.Of(t.Context(), l.InFile)); !slices.Equal(got.HeldOut, want[l.Shares.Index]) || len(got.Fitting) == 0 {
			t.Errorf("%s differs", l.Name)
		}
	}
	if _, err := s.Of(t.Context(), whole.Embedding().InFile); AsUnusable(err) == nil {
		t.Errorf("the embedding: %v", err)
	}
	if _, err := OpenModel(m, d, Texts{HeldOut: story.Text, Fitting: story.Text}); err == nil {
		t.Error("it is measured on what it was fitted to")
	}
}

func TestMethodsGainOnHeldOutSamplesInEitherLayout(t *testing.T) {
	const in, out = 32, 16
	x, w, turned := normal(1, 800*in), normal(2, in*out), make([]float32, in*out)
	for i := range x {
		if i%in > 0 {
			x[i] = 0.95*x[i-1] + 0.1*x[i] // the channels are alike, which GPTQ can use
		}
	}
	for i := range w {
		turned[i%in*out+i/in] = w[i]
	}
	c := checkpoint.Choice{ObserverConfig: quant.ObserverConfig{Method: quant.MinMax, Grid: quant.Unsigned(4), Granularity: quant.PerChannel(0)}}
	measure := func(w []float32, transposed bool, m ptq.Method) float64 {
		s := Samples{Fitting: x[:600*in], HeldOut: x[600*in:], Out: out, In: in, Groups: 1, Transposed: transposed}
		result := device.HostBuffer(make([]float32, len(w)))
		must(0, s.Solve(t.Context(), quant.CPU(), result, device.HostBuffer(w), c, m))
		return must(s.OutputSQNR(t.Context(), quant.CPU(), device.HostBuffer(w), result))
	}
	all := ptq.Method{Algorithm: ptq.GPTQ, Smooth: true, SmoothAlpha: 0.5, Rotate: true}
	if rounded, fitted, other := measure(w, false, ptq.Method{}), measure(w, false, all), measure(turned, true, all); fitted < rounded+3 || other != fitted {
		t.Errorf("rounding has %v dB, the methods %v, and transposed %v", rounded, fitted, other)
	}
}
