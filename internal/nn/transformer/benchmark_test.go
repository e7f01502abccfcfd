package transformer_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/quantscope/quantscope/internal/checkpoint"
	"github.com/quantscope/quantscope/internal/compute"
	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/devicetest"
	"github.com/quantscope/quantscope/internal/nn/lm"
	"github.com/quantscope/quantscope/internal/nn/transformer"
	"github.com/quantscope/quantscope/internal/tensorfile"
	"github.com/quantscope/quantscope/quant"
)

// BenchmarkLanguage runs Llama models of the shapes in testdata/shapes, with random
// weights. scripts/bench_language.py times transformers on the same work.
func BenchmarkLanguage(b *testing.B) {
	for _, backend := range []string{"cpu", "cuda"} {
		for _, shape := range []string{"story", "135M", "1B"} {
			b.Run(backend+"/"+shape, func(b *testing.B) {
				d := quant.CPU()
				if backend == "cuda" {
					d = devicetest.CUDA(b)
				} else if shape == "1B" {
					b.Skip("it takes minutes")
				}
				m := randomModel(b, shape, d)
				defer m.Free()
				// window predicts at every position of a whole context; generate goes a token at a time from none.
				b.Run("window", func(b *testing.B) { benchmarkPasses(b, m, m.MaxContext, 1) })
				b.Run("generate", func(b *testing.B) { benchmarkPasses(b, m, 1, 128) })
				b.Run("knob", func(b *testing.B) { benchmarkKnob(b, m) })
			})
		}
	}
}

// benchmarkPasses times so many passes of so many rows. Each ends with its last logits on the host.
func benchmarkPasses(b *testing.B, m *transformer.Model, rows, passes int) {
	p := must(m.NewPass(rows, rows*passes))
	defer p.Free()
	s, logits := transformer.Stream{Matrix: p.Matrix(rows, m.Width), Sequences: 1}, p.Matrix(rows, m.Vocabulary)
	if passes > 1 {
		s.Cache = must(p.NewCache())
	}
	tokens, last := make([]int32, rows*passes), make([]float32, m.Vocabulary)
	for i := range tokens {
		tokens[i] = int32(37 * i % m.Vocabulary)
	}
	run := func() {
		if s.Cache != nil {
			s.Cache.Len = 0
		}
		for chunk := range slices.Chunk(tokens, rows) {
			if err := cmp.Or(p.Err, p.Run(b.Context(), s, chunk), p.Logits(logits, s.Matrix),
				compute.KernelsOf(m.Device).Download(device.Bytes(last), logits.Window(rows-1, 1, 0, m.Vocabulary).Data)); err != nil {
				b.Fatal(err)
			}
		}
	}
	run() // the first touches the memory
	for b.Loop() {
		run()
	}
	b.ReportMetric(float64(b.N*len(tokens))/b.Elapsed().Seconds(), "tokens/s")
}

// benchmarkKnob is a turn of bits: every block is quantized again, run on a window, and compared with the float model.
func benchmarkKnob(b *testing.B, m *transformer.Model) {
	q, e := lm.NewQuantized(m), must(lm.NewEvaluator(m, lm.Text{Tokens: make([]int32, m.MaxContext), Context: m.MaxContext}))
	defer q.Free()
	defer e.Free()
	turn := func(bits int) {
		r := lm.Recipe{Weights: map[int]checkpoint.Choice{}}
		for _, l := range m.Layers[1 : len(m.Layers)-1] {
			r.Weights[l.Index] = checkpoint.Choice{ObserverConfig: quant.ObserverConfig{Method: quant.MinMax, Grid: quant.Unsigned(bits), Granularity: quant.PerGroup(32)}}
		}
		must(e.Compare(b.Context(), must(q.Follow(b.Context(), r, lm.Text{})), 0))
	}
	turn(8)
	for i := 0; b.Loop(); i++ {
		turn(3 + i%2)
	}
}

func randomModel(b *testing.B, shape string, d *quant.Device) *transformer.Model {
	c := must(transformer.ParseConfig(must(os.ReadFile("testdata/shapes/" + shape + ".json"))))
	random, values := rand.New(rand.NewPCG(1, 2)), make([]float32, max(c.Vocabulary, c.MLPWidth)*c.Width)
	for i := range values {
		values[i] = 0.02 * float32(random.NormFloat64())
	}
	var arrays []tensorfile.Array
	linear := func(name string, out, in int) {
		arrays = append(arrays, tensorfile.Array{Name: "model." + name + ".weight", Shape: []int{out, in}, Data: values[:out*in]})
	}
	norm := func(name string) {
		arrays = append(arrays, tensorfile.Array{Name: "model." + name + ".weight", Shape: []int{c.Width}, Data: slices.Repeat([]float32{1}, c.Width)})
	}
	linear("embed_tokens", c.Vocabulary, c.Width)
	norm("norm")
	for i := range c.Blocks {
		in, keys := fmt.Sprintf("layers.%d.", i), c.KVHeads*c.HeadSize
		norm(in + "input_layernorm")
		norm(in + "post_attention_layernorm")
		linear(in+"self_attn.q_proj", c.Width, c.Width)
		linear(in+"self_attn.k_proj", keys, c.Width)
		linear(in+"self_attn.v_proj", keys, c.Width)
		linear(in+"self_attn.o_proj", c.Width, c.Width)
		linear(in+"mlp.gate_proj", c.MLPWidth, c.Width)
		linear(in+"mlp.up_proj", c.MLPWidth, c.Width)
		linear(in+"mlp.down_proj", c.Width, c.MLPWidth)
	}
	path := filepath.Join(b.TempDir(), "model.safetensors")
	if err := tensorfile.Save(path, arrays); err != nil {
		b.Fatal(err)
	}
	file := must(tensorfile.Open(path))
	defer file.Close()
	m := must(transformer.Describe(c, file))
	if err := m.Load(b.Context(), d); err != nil {
		b.Fatal(err)
	}
	return m
}
