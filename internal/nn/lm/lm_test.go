package lm

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/quantscope/quantscope/internal/checkpoint"
	"github.com/quantscope/quantscope/internal/compute"
	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/devicetest"
	"github.com/quantscope/quantscope/internal/job"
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

func load(t *testing.T, d *quant.Device, name string) *transformer.Model {
	folder := "../transformer/testdata/" + name
	if name == "story" {
		folder = "../story/model"
	}
	file := must(tensorfile.Open(folder))
	defer file.Close()
	m := must(transformer.Describe(must(transformer.ParseConfig(must(os.ReadFile(folder+"/config.json")))), file))
	if err := m.Load(t.Context(), d); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(m.Free)
	return m
}

func newEvaluator(t *testing.T, m *transformer.Model, text Text) *Evaluator {
	e := must(NewEvaluator(m, text))
	t.Cleanup(e.Free)
	return e
}

func newQuantized(t *testing.T, m *transformer.Model) *Quantized {
	q := NewQuantized(m)
	t.Cleanup(q.Free)
	return q
}

// randomText repeats that of scripts/record_language.py.
func randomText(seed int64, windows int) Text {
	text := Text{Context: 15}
	for range windows * text.Context {
		seed = seed * 48271 % (1<<31 - 1)
		text.Tokens = append(text.Tokens, int32(seed%40))
	}
	return text
}

type grid struct {
	Bits      int
	Symmetric bool
}

func (g grid) config() quant.ObserverConfig {
	switch {
	case g.Bits == 0:
		return quant.ObserverConfig{}
	case g.Symmetric:
		return quant.ObserverConfig{Method: quant.MinMax, Grid: quant.Signed(g.Bits), Symmetric: true}
	}
	return quant.ObserverConfig{Method: quant.MinMax, Grid: quant.Unsigned(g.Bits)}
}

func (g grid) per(granularity quant.Granularity) checkpoint.Choice {
	return checkpoint.Choice{ObserverConfig: g.config()}.Per(granularity)
}

// uniform gives one choice to the blocks' layers, and to the embedding and the head too if outer is set.
func uniform(m *transformer.Model, c checkpoint.Choice, outer bool) Recipe {
	r := Recipe{Weights: map[int]checkpoint.Choice{}, Inputs: map[int]bool{}}
	for _, l := range m.Layers {
		if outer || l.Block >= 0 {
			r.Weights[l.Index] = c
		}
	}
	return r
}

// recorded is what PyTorch measured.
type recorded struct {
	Model, Name string
	Recipe      struct {
		Weights, Activations, KV grid
		Run                      any
		Static                   bool
	}
	Outer           bool
	Windows, Tokens int
	Perplexity, KL  float64
	FloatPerplexity float64   `json:"float_perplexity"`
	KLError         float64   `json:"kl_error"`
	Agreement       float64   `json:"top1_agreement"`
	BuildUp         []float64 `json:"build_up"`
	Sensitivity     map[string]float64
	Prompt, Greedy  []int32
}

func (c recorded) recipe(m *transformer.Model) Recipe {
	granularity := map[any]quant.Granularity{"row": quant.PerChannel(0), "tensor": quant.PerTensor(), 4.0: quant.PerGroup(4)}[c.Recipe.Run]
	r := uniform(m, c.Recipe.Weights.per(granularity), c.Outer)
	r.Activations, r.Static, r.KV = c.Recipe.Activations.config(), c.Recipe.Static, c.Recipe.KV.config()
	for i := range r.Weights {
		if c.Recipe.Activations.Bits > 0 && i != m.Embedding().Index {
			r.Inputs[i] = true
		}
	}
	if c.Recipe.Weights.Bits == 0 {
		r.Weights = nil
	}
	return r
}

func checkNear(t *testing.T, what string, got, want, within float64) {
	t.Helper()
	if !(math.Abs(got-want) <= within*math.Abs(want)) {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

// One quantized copy follows all of a model's recipes, so what it keeps from one must not spoil the next.
func TestEveryFigureEqualsPyTorchs(t *testing.T) {
	devicetest.Each(t, func(t *testing.T, d *quant.Device) {
		copies := map[string]*Quantized{}
		for line := range strings.Lines(string(must(os.ReadFile("testdata/recorded.jsonl")))) {
			var c recorded
			if err := json.Unmarshal([]byte(line), &c); err != nil {
				t.Fatal(err)
			}
			if copies[c.Model] == nil {
				copies[c.Model] = newQuantized(t, load(t, d, c.Model))
			}
			check := c.checkScores
			if c.Prompt != nil {
				check = c.checkWriting
			}
			t.Run(c.Model+"/"+c.Name, func(t *testing.T) { check(t, copies[c.Model]) })
		}
	})
}

func (c recorded) checkWriting(t *testing.T, q *Quantized) {
	var got []int32
	side := must(q.Follow(t.Context(), c.recipe(q.model), Text{}))
	err := Generate(t.Context(), side, c.Prompt, len(c.Greedy), Sampler{}, func(token int32) bool { got = append(got, token); return true })
	if err != nil || !slices.Equal(got, c.Greedy) {
		t.Errorf("it writes %v, want %v: %v", got, c.Greedy, err)
	}
}

func (c recorded) checkScores(t *testing.T, q *Quantized) {
	// An activation that lies on a tie may round either way, as the last bit of a product falls.
	m, within := q.model, 1e-3
	if c.Recipe.Activations.Bits+c.Recipe.KV.Bits > 0 {
		within = 5e-3
	}
	side, e := must(q.Follow(t.Context(), c.recipe(m), randomText(2, 3))), newEvaluator(t, m, randomText(1, c.Windows))
	for pass := range 3 { // the second has the float outputs at hand, and the third room for few logits
		if pass == 2 {
			e.logits[0], e.held = firstRows(e.logits[0], 11), [2]int{-1}
		}
		got := must(e.Evaluate(t.Context(), side))
		checkNear(t, "the number of tokens", float64(got.Tokens), float64(c.Tokens), 0)
		checkNear(t, "the float perplexity", got.FloatPerplexity().Mean, c.FloatPerplexity, 1e-5)
		checkNear(t, "the perplexity", got.Perplexity().Mean, c.Perplexity, within)
		checkNear(t, "KL", got.KL().Mean, c.KL, within)
		checkNear(t, "KL's error", got.KL().Error, c.KLError, 5*within)
		checkNear(t, "the agreement", got.Agreement().Mean, c.Agreement, 1e-3)
	}
	for block, want := range c.BuildUp {
		checkNear(t, "a block's SQNR", must(e.BuildUp(t.Context(), side, 0))[block], want, within)
	}
	if len(c.Sensitivity) == 0 {
		return
	}
	var layers []int
	for i := range m.Layers {
		layers = append(layers, i)
	}
	seen := 0
	err := e.Sensitivity(t.Context(), side, 0, layers, func(i int, scores []device.TokenScore) {
		var alone Totals
		alone.Add(scores)
		for name, want := range c.Sensitivity {
			if strings.HasSuffix(name+".weight", m.Layers[i].Name) {
				checkNear(t, name+"'s KL", alone.KL().Mean, want, within)
				seen++
			}
		}
	})
	if err != nil || seen != len(c.Sensitivity) {
		t.Errorf("%d layers of %d were scored: %v", seen, len(c.Sensitivity), err)
	}
}

func download(d *quant.Device, x device.Matrix) []float32 {
	values := make([]float32, x.Rows*x.Cols)
	return must(values, compute.KernelsOf(d).Download(device.Bytes(values), x.Data))
}

// The library's quantizers are held to PyTorch's and ggml's by internal/conformance.
func TestWeightsAreRoundedAsTheLibraryRoundsThem(t *testing.T) {
	var choices []checkpoint.Choice
	for _, format := range slices.DeleteFunc(quant.Formats(), quant.Format.IsKQuant) { // its rows are too short for those
		c := grid{Bits: 4}.per(quant.PerChannel(0))
		c.Format, c.FloatZeroPoint = format, format == quant.IntFloatZeroPoint
		choices = append(choices, c)
	}
	for method := quant.MovingAverage; method <= quant.Entropy; method++ {
		for _, g := range []quant.Granularity{quant.PerTensor(), quant.PerChannel(1), quant.PerGroup(7)} {
			c := checkpoint.Choice{ObserverConfig: grid{3, method%2 == 0}.config()}
			c.Method = method
			choices = append(choices, c.Per(g))
		}
	}
	devicetest.Each(t, func(t *testing.T, d *quant.Device) {
		m := load(t, d, "llama")
		q, l, scratch := newQuantized(t, m), m.Layers[2], compute.NewScratch(d)
		defer scratch.Free()
		for _, c := range choices {
			side := must(q.Follow(t.Context(), Recipe{Weights: map[int]checkpoint.Choice{l.Index: c}}, Text{}))
			x, want := ptq.Tensor(d, l.Weight), must(scratch.Matrix(l.Weight.Rows, l.Weight.Cols))
			quantizer := must(d.NewQuantizer(must(c.Params(x))))
			if err := quantizer.FakeQuantize(ptq.Tensor(d, want), nil, x); err != nil || !slices.Equal(download(d, side.Weights[l.Index]), download(d, want)) {
				t.Errorf("%+v differs: %v", c, err)
			}
			quantizer.Free()
		}
	})
}

func TestASecondModelAsTheOtherSide(t *testing.T) {
	devicetest.Each(t, func(t *testing.T, d *quant.Device) {
		e := newEvaluator(t, load(t, d, "llama"), randomText(1, 2))
		if got := must(e.Evaluate(t.Context(), Side{Model: load(t, d, "llama")})); got.KL().Mean != 0 || got.Agreement().Mean != 1 {
			t.Errorf("a model against itself: KL %v, agreement %v", got.KL(), got.Agreement())
		}
		other := load(t, d, "qwen2")
		alone := must(newEvaluator(t, other, e.Text).Evaluate(t.Context(), Side{Model: other}))
		checkNear(t, "the other's perplexity", must(e.Evaluate(t.Context(), Side{Model: other})).Perplexity().Mean, alone.FloatPerplexity().Mean, 1e-9)
		if _, err := e.Evaluate(t.Context(), Side{Model: load(t, d, "gpt2")}); err == nil {
			t.Error("models of different widths were compared")
		}
	})
}

func TestPredictionsGiveTheirScores(t *testing.T) {
	devicetest.Each(t, func(t *testing.T, d *quant.Device) {
		m := load(t, d, "qwen3")
		e, side := newEvaluator(t, m, randomText(1, 2)), must(newQuantized(t, m).Follow(t.Context(), uniform(m, grid{Bits: 3}.per(quant.PerTensor()), true), Text{}))
		c := must(e.Compare(t.Context(), side, 0))
		for i, position := range c.Text.Scored() {
			for which, logits := range must(e.Predict(side, c, i)) {
				var sum float64
				for _, logit := range logits {
					sum += math.Exp(float64(logit))
				}
				checkNear(t, "a loss", math.Log(sum)-float64(logits[c.Text.Tokens[position+1]]), c.Scores[i].Loss[which], 1e-4)
			}
		}
	})
}

// Work is stopped at each of its steps in turn, and must then give what it gives undisturbed.
func TestStoppedWorkSpoilsNothing(t *testing.T) {
	devicetest.Each(t, func(t *testing.T, d *quant.Device) {
		m := load(t, d, "llama")
		r := uniform(m, grid{Bits: 4}.per(quant.PerChannel(0)), false)
		r.Inputs[1], r.Activations, r.Static = true, grid{Bits: 4}.config(), true
		run := func(ctx context.Context, q *Quantized, e *Evaluator) (Totals, error) {
			side, err := q.Follow(ctx, r, randomText(2, 2))
			if err != nil {
				return Totals{}, err
			}
			return e.Evaluate(ctx, side)
		}
		want := must(run(t.Context(), newQuantized(t, m), newEvaluator(t, m, randomText(1, 2))))
		for steps, left := 1, 0; left <= 0; steps++ {
			q, e := newQuantized(t, m), newEvaluator(t, m, randomText(1, 2))
			ctx, cancel := context.WithCancel(t.Context())
			left = steps
			_, err := run(job.WithProgress(ctx, func(int, int) {
				if left--; left == 0 {
					cancel()
				}
			}), q, e)
			if cancel(); errors.Is(err, context.Canceled) != (left <= 0) {
				t.Fatalf("stopped at step %d: %v", steps, err)
			}
			if got := must(run(t.Context(), q, e)); got != want {
				t.Fatalf("after a stop at step %d KL is %v, want %v", steps, got.KL(), want.KL())
			}
		}
	})
}

func TestSize(t *testing.T) {
	const inBlocks, blockRows, table, norms = 2 * (2*24*24 + 2*12*24 + 3*20*24), 2 * (24 + 12 + 12 + 24 + 20 + 20 + 24), 40 * 24, 5 * 24
	m := load(t, quant.CPU(), "llama") // two bytes a value, with a tied head
	rows, whole := grid{Bits: 4}.per(quant.PerChannel(0)), grid{8, true}.per(quant.PerTensor())
	scale, head := rows.Format.ScaleBits(), m.Head().Index
	for name, c := range map[string]struct {
		weights            map[int]checkpoint.Choice
		bits, values, rest int
	}{
		"blocks":            {uniform(m, rows, false).Weights, 4*inBlocks + (scale+4)*blockRows, inBlocks, table + norms},
		"the head":          {map[int]checkpoint.Choice{head: whole}, 8*table + scale, table, inBlocks + table + norms},
		"the embedding":     {map[int]checkpoint.Choice{0: whole}, 8*table + scale, table, inBlocks + table + norms},
		"both alike":        {map[int]checkpoint.Choice{0: whole, head: whole}, 8*table + scale, table, inBlocks + norms},
		"both, differently": {map[int]checkpoint.Choice{0: whole, head: rows}, 12*table + scale + (scale+4)*40, 2 * table, inBlocks + norms},
	} {
		bits, bytes := Recipe{Weights: c.weights}.Size(m)
		checkNear(t, name+": bits a value", bits, float64(c.bits)/float64(c.values), 1e-12)
		checkNear(t, name+": bytes", float64(bytes), float64(c.bits/8+2*c.rest), 0)
	}
}

func TestCut(t *testing.T) {
	tokens := []int32{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13}
	text := must(Cut(tokens, 6, 5, 0))
	if !slices.Equal(text.Tokens, []int32{0, 2, 3, 4, 5, 6, 0, 8, 9, 10, 11, 12}) || !slices.Equal(text.Scored(), []int32{3, 4, 9, 10}) {
		t.Errorf("%v, of which %v are scored", text.Tokens, text.Scored())
	}
	if text := must(Cut(tokens, 4, 1, -1)); !slices.Equal(text.Tokens, []int32{1, 2, 3, 4}) {
		t.Errorf("one window without BOS is %v", text.Tokens)
	}
	for _, context := range []int{3, 14} {
		if _, err := Cut(tokens, context, 0, -1); err == nil {
			t.Errorf("a context of %d was taken", context)
		}
	}
}

func TestGenerationEnds(t *testing.T) {
	side := Side{Model: load(t, quant.CPU(), "gpt2")} // of 32 positions
	for _, c := range []struct{ prompt, stopAt, want int }{{30, 0, 3}, {32, 0, 1}, {1, 4, 4}, {1, 0, 10}, {33, 0, 0}, {0, 0, 0}} {
		n := 0
		err := Generate(t.Context(), side, make([]int32, c.prompt), 10, Sampler{1, 1}, func(int32) bool { n++; return n != c.stopAt })
		if n != c.want || (err != nil) != (c.want == 0) {
			t.Errorf("%+v: %d tokens, %v", c, n, err)
		}
	}
}

func TestTheSamplerDrawsFromTheSoftmax(t *testing.T) {
	logits := []float32{0.5, -1, 2, 0, 1.5, 1.5, -0.5, 1, -100}
	const draws, limit = 40_000, 29.9 // χ² of 7 degrees exceeds it once in 10,000 times
	for _, temperature := range []float64{0.6, 1, 2} {
		for name, draw := range map[string]func(int) int32{
			"steps": func(i int) int32 { return Sampler{7, temperature}.Draw(logits, i) },
			"seeds": func(i int) int32 { return Sampler{uint64(i), temperature}.Draw(logits, 0) },
		} {
			counts := make([]float64, len(logits))
			for i := range draws {
				counts[draw(i)]++
			}
			var sum, chiSquared float64
			for _, logit := range logits {
				sum += math.Exp(float64(logit) / temperature)
			}
			for id, logit := range logits {
				want := draws * math.Exp(float64(logit)/temperature) / sum
				chiSquared += (counts[id] - want) * (counts[id] - want) / want
			}
			if chiSquared > limit {
				t.Errorf("over %s at temperature %v, χ² is %.1f: %v", name, temperature, chiSquared, counts)
			}
		}
	}
}

// With shared noise, making one token likelier can only move draws to that token.
func TestTwoModelsPartOnlyWhereTheirPredictionsDo(t *testing.T) {
	s, moved := Sampler{3, 1}, 0
	for step := range 1000 {
		if a, b := s.Draw([]float32{0, 1, 0.5, 1}, step), s.Draw([]float32{0, 1, 0.8, 1}, step); a != b {
			if moved++; b != 2 {
				t.Fatalf("step %d goes from token %d to %d", step, a, b)
			}
		}
	}
	checkNear(t, "the draws that moved", float64(moved), 1000*(0.2569-0.2039), 0.4)
}

func TestAnEstimateEndsWhereItsErrorDoes(t *testing.T) {
	for want, e := range map[string]Estimate{
		"14.03 ± 0.81": {14.031, 0.812}, "2764 ± 657": {2764.2, 657.1}, "0.000162 ± 0.000009": {1.62e-4, 8.6e-6},
		"2.34e-9 ± 3e-10": {2.337e-9, 2.7e-10}, "23.0": {22.99, math.NaN()}, "100": {100, 0},
	} {
		if got := e.String(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
