package export

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/quantscope/quantscope/internal/checkpoint"
	"github.com/quantscope/quantscope/internal/checkpoint/names"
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

// open needs no tokenizer, which the tiny models lack.
func open(t *testing.T, folder string) *pretrained.Model {
	if folder == story.Name {
		return must(pretrained.Open(folder))
	}
	m := &pretrained.Model{File: must(tensorfile.Open(folder)), Folder: os.DirFS(folder)}
	t.Cleanup(func() { _ = m.Close() })
	m.Config = must(transformer.ParseConfig(must(os.ReadFile(filepath.Join(folder, "config.json")))))
	m.Outline = must(transformer.Describe(m.Config, m.File))
	return m
}

func tiny(name string) string { return "../transformer/testdata/" + name }

func ints(grid quant.Grid, symmetric bool, g quant.Granularity) checkpoint.Choice {
	return checkpoint.Choice{ObserverConfig: quant.ObserverConfig{Method: quant.MinMax, Grid: grid, Symmetric: symmetric, Granularity: g}}
}

// recipe deals the choices out to the layers of some kinds, or to all in the blocks.
func recipe(m *pretrained.Model, kinds string, method ptq.Method, choices ...checkpoint.Choice) lm.Recipe {
	r := lm.Recipe{Weights: map[int]checkpoint.Choice{}, Method: method}
	for _, l := range m.Outline.Layers {
		if kinds == "" && l.Block >= 0 || slices.Contains(strings.Fields(kinds), l.Kind) {
			r.Weights[l.Index] = choices[len(r.Weights)%len(choices)]
		}
	}
	return r
}

var text = func() lm.Text {
	tokens := make([]int32, 128)
	for i := range tokens {
		tokens[i] = int32(i * i % 37)
	}
	return must(lm.Cut(tokens, 32, 0, -1))
}()

// write exports a recipe in several shards, and returns the folder and the side that it stands for.
func write(t *testing.T, d *quant.Device, source *pretrained.Model, r lm.Recipe) (string, *lm.Quantized, lm.Side) {
	m := must(source.Load(t.Context(), d))
	e, q, folder := must(New(source, r)), lm.NewQuantized(m), t.TempDir()
	t.Cleanup(func() { q.Free(); m.Free() })
	e.shardBytes = m.StoredBytes / 4
	side := must(q.Follow(t.Context(), r, text))
	if err := e.Write(t.Context(), folder, q, side); err != nil {
		t.Fatal(err)
	}
	return folder, q, side
}

// roundTrip demands the recipe's predictions of the folder, and its very weights unless they are rescaled.
func roundTrip(t *testing.T, d *quant.Device, source *pretrained.Model, r lm.Recipe) {
	t.Helper()
	folder, _, side := write(t, d, source, r)
	copied := open(t, folder)
	for i, c := range r.Weights {
		l := side.Model.Layers[i]
		got, want := must(names.Of(copied.File).Read(nil, l.Name)), make([]float32, l.Len())
		err := compute.KernelsOf(d).Download(device.Bytes(want), side.Weights[i].Data)
		same := func(a, b float32) bool { return a == b || c.Format == quant.NVFP4 && math.Abs(float64(a/b-1)) < 1e-6 }
		if err != nil || copied.Outline.Layers[i].Stored == "" || !rescales(r) && !slices.EqualFunc(got, want, same) {
			t.Fatalf("%s, as %+v under %+v, comes back changed, stored as %q (%v)", l.Name, c, r.Method, copied.Outline.Layers[i].Stored, err)
		}
	}
	loaded, e := must(copied.LoadCopy(t.Context(), d)), must(lm.NewEvaluator(side.Model, text.Slice(0, 2)))
	defer loaded.Free()
	defer e.Free()
	got, want := must(e.Evaluate(t.Context(), lm.Side{Model: loaded})).KL().Mean, must(e.Evaluate(t.Context(), side)).KL().Mean
	if !(math.Abs(got/want-1) < 2e-3) {
		t.Errorf("%s under %+v: the folder has KL %g, and the recipe %g", source.Architecture, r.Method, got, want)
	}
}

func TestEveryGridComesBack(t *testing.T) {
	devicetest.Each(t, func(t *testing.T, d *quant.Device) {
		for _, name := range []string{"gpt2", "llama"} {
			m := open(t, tiny(name))
			for _, g := range []quant.Granularity{quant.PerTensor(), quant.PerChannel(0), quant.PerChannel(1), quant.PerGroup(4), quant.PerGroup(7), quant.PerGroup(64)} {
				for bits := 2; bits <= 8; bits++ {
					roundTrip(t, d, m, recipe(m, "", ptq.Method{}, ints(quant.Unsigned(bits), false, g), ints(quant.Signed(bits), true, g), ints(quant.Unsigned(bits), true, g)))
				}
				fp8 := checkpoint.Choice{Format: quant.FP8E4M3, ObserverConfig: quant.ObserverConfig{Granularity: g}}
				roundTrip(t, d, m, recipe(m, "embedding o up head", ptq.Method{}, ints(quant.Grid{Min: -7, Max: 7}, true, g), fp8, ints(quant.Grid{Min: 3, Max: 12}, false, g)))
			}
		}
		m := open(t, story.Name)
		roundTrip(t, d, m, recipe(m, "k v", ptq.Method{}, checkpoint.Choice{Format: quant.NVFP4}, checkpoint.Choice{Format: quant.MXFP4}, ints(quant.Signed(3), false, quant.PerGroup(32))))
	})
}

func TestEveryMethodComesBack(t *testing.T) {
	devicetest.Each(t, func(t *testing.T, d *quant.Device) {
		clipped := ints(quant.Unsigned(3), false, quant.PerGroup(4))
		clipped.Method = quant.MSE
		for _, name := range []string{"gpt2", "llama", "qwen2", "qwen3"} {
			m := open(t, tiny(name))
			for _, method := range []ptq.Method{{Algorithm: ptq.GPTQ}, {Algorithm: ptq.AWQ, FixAlpha: true, AWQAlpha: 0.7}, {Algorithm: ptq.GPTQ, Smooth: true, SmoothAlpha: 0.5}} {
				// The later ones leave float layers that share an input, or make one.
				for _, kinds := range []string{"", "k o down", "q up head"} {
					roundTrip(t, d, m, recipe(m, kinds, method, clipped, ints(quant.Signed(3), true, quant.PerTensor())))
				}
			}
		}
	})
}

func TestStaticInputsAreStoredSigned(t *testing.T) {
	m := open(t, tiny("llama"))
	for _, bits := range []int{8, 12} {
		r := recipe(m, "down", ptq.Method{}, ints(quant.Signed(8), true, quant.PerChannel(0)))
		r.Activations, r.Static, r.Inputs = ints(quant.Unsigned(bits), false, quant.PerTensor()).ObserverConfig, true, map[int]bool{7: true}
		folder, q, side := write(t, quant.CPU(), m, r)
		file, want := must(tensorfile.Open(folder)), must(q.StaticInput(side.Model.Layers[7]))
		scale, zero := must(file.Read(nil, "model.layers.0.mlp.down_proj.input_scale")), must(file.Read(nil, "model.layers.0.mlp.down_proj.input_zero_point"))
		if _ = file.Close(); scale[0] != want.Scale[0] || zero[0] != float32(want.ZeroPoint[0])-float32(int(1)<<(bits-1)) {
			t.Errorf("at %d bits the file has %v and %v, for %+v", bits, scale, zero, want)
		}
		var config struct {
			Quantization struct {
				Groups map[string]scheme `json:"config_groups"`
			} `json:"quantization_config"`
		}
		err := json.Unmarshal(must(os.ReadFile(filepath.Join(folder, "config.json"))), &config)
		if got := config.Quantization.Groups["group_0"].Inputs; err != nil || got != (arguments{Bits: bits, Type: "int", Strategy: "tensor"}) {
			t.Errorf("config.json has %+v (%v)", got, err)
		}
	}
}

func TestInfinityAndNaNStayAsPythonWroteThem(t *testing.T) {
	m := open(t, tiny("llama"))
	kept := []string{`"a": -Infinity,`, `"b": NaN,`, `"c": "NaN",`, `"d": "\", Infinity",`}
	config := "{" + strings.Join(kept, "") + string(must(fs.ReadFile(m.Folder, "config.json"))[1:])
	m.Folder = fstest.MapFS{"config.json": {Data: []byte(config)}}
	folder, _, _ := write(t, quant.CPU(), m, recipe(m, "down", ptq.Method{}, ints(quant.Signed(8), true, quant.PerChannel(0))))
	got := string(must(os.ReadFile(filepath.Join(folder, "config.json"))))
	for _, want := range kept {
		if !strings.Contains(got, want) {
			t.Errorf("no %s in %s", want, got)
		}
	}
}

func TestRefusalsNameTheirCause(t *testing.T) {
	m, plain, awq := open(t, story.Name), ints(quant.Signed(4), true, quant.PerTensor()), ptq.Method{Algorithm: ptq.AWQ}
	cached := recipe(m, "", ptq.Method{}, plain)
	cached.KV = plain.ObserverConfig
	for want, r := range map[string]lm.Recipe{
		"rotate": recipe(m, "", ptq.Method{Rotate: true}, plain), "kv-bits": cached, "nothing to export": {},
		"nf4":                recipe(m, "", awq, plain, checkpoint.Choice{Format: quant.NF4}),
		"q4_0":               recipe(m, "", awq, checkpoint.Choice{Format: quant.Q4_0}),
		"fp8-e5m2":           recipe(m, "", awq, checkpoint.Choice{Format: quant.FP8E5M2}),
		"float zero point":   recipe(m, "", awq, checkpoint.Choice{Format: quant.IntFloatZeroPoint}),
		"nvfp4 with awq":     recipe(m, "", awq, checkpoint.Choice{Format: quant.NVFP4}),
		"embedding in mxfp4": recipe(m, "embedding", awq, checkpoint.Choice{Format: quant.MXFP4}),
		"12 bits":            recipe(m, "", awq, ints(quant.Signed(12), true, quant.PerTensor())),
		"each column":        recipe(m, "", awq, ints(quant.Signed(4), true, quant.PerChannel(1))),
	} {
		if _, err := New(m, r); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%v does not name %s", err, want)
		}
	}
}

func TestWritingStops(t *testing.T) {
	m := open(t, tiny("llama"))
	r := recipe(m, "", ptq.Method{}, ints(quant.Signed(4), true, quant.PerTensor()))
	_, q, side := write(t, quant.CPU(), m, r)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := must(New(m, r)).Write(ctx, t.TempDir(), q, side); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
