package diff_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/quantscope/quantscope/internal/checkpoint"
	"github.com/quantscope/quantscope/internal/checkpoint/diff"
	"github.com/quantscope/quantscope/internal/tensorfile"
)

func open(t *testing.T, path string) *tensorfile.File {
	t.Helper()
	file, err := tensorfile.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { file.Close() })
	return file
}

type array = tensorfile.Array

func fileOf(t testing.TB, arrays ...array) *tensorfile.File {
	t.Helper()
	var data bytes.Buffer
	if err := tensorfile.WriteSafetensors(&data, arrays, nil); err != nil {
		t.Fatal(err)
	}
	file, err := tensorfile.Decode(data.Bytes(), "model")
	if err != nil {
		t.Fatal(err)
	}
	return file
}

type result struct {
	*diff.Matching
	all   []*diff.Line
	lines map[string]*diff.Line
}

func compare(t testing.TB, first, second *tensorfile.File) result {
	t.Helper()
	files := diff.Files{First: first, Second: second}
	m, err := diff.Match(t.Context(), files)
	if err != nil {
		t.Fatal(err)
	}
	r := result{Matching: m, lines: map[string]*diff.Line{}}
	if err := diff.Measure(t.Context(), files, m.Pairs, func(l diff.Line) { r.all, r.lines[l.Name] = append(r.all, &l), &l }); err != nil {
		t.Fatal(err)
	}
	return r
}

// lineOf compares two tensors of one name.
func lineOf(t *testing.T, first, second array) *diff.Line {
	t.Helper()
	return compare(t, fileOf(t, first), fileOf(t, second)).all[0]
}

func bell(name string, seed uint64, shape ...int) array {
	random, values := rand.New(rand.NewPCG(seed, 1)), make([]float32, tensorfile.Info{Shape: shape}.Len())
	for i := range values {
		values[i] = float32(random.NormFloat64())
	}
	return array{Name: name, Shape: shape, Data: values}
}

// mapped returns a matrix with each value changed.
func mapped(a array, change func(x float64, row, column int) float64) array {
	values, columns := slices.Clone(a.Data.([]float32)), a.Shape[len(a.Shape)-1]
	for i, x := range values {
		values[i] = float32(change(float64(x), i/columns, i%columns))
	}
	a.Data = values
	return a
}

// rounded leaves a unit bell curve with an SQNR of 10·log10(12/step²).
func rounded(a array, step float64) array {
	return mapped(a, func(x float64, _, _ int) float64 { return step * math.Round(x/step) })
}

func transposed(a array) array {
	values := a.Data.([]float32)
	a.Shape = []int{a.Shape[1], a.Shape[0]}
	return mapped(a, func(_ float64, row, column int) float64 { return float64(values[column*a.Shape[0]+row]) })
}

func renamed(a array, name string) array {
	a.Name = name
	return a
}

const quarterStep = 22.83 // dB

func near(got, want, within float64) bool { return math.Abs(got-want) <= within }

func TestRealQuantizersPairsHaveTheirLibrariesFigures(t *testing.T) {
	var expected map[string]map[string]struct {
		SQNR, Median float64
		Worst        int
	}
	if text, err := os.ReadFile("testdata/expected.json"); err != nil || json.Unmarshal(text, &expected) != nil || len(expected) < 3 {
		t.Fatal("no expectations", err)
	}
	for paths, tensors := range expected {
		first, second, _ := strings.Cut(paths, " ")
		r := compare(t, open(t, "testdata/"+first), open(t, "testdata/"+second))
		for name, want := range tensors {
			if l := r.lines[name]; l == nil || !l.Measured || !near(l.SQNR, want.SQNR, 0.001) || !near(l.Median, want.Median, 0.001) || l.Worst[0].Index != want.Worst {
				t.Errorf("%s: %s is %+v, want %+v", paths, name, l, want)
			}
		}
		r.Keep(func(name string) bool { return name != "conv1.bias" }) // ONNX has dropped its name, and it is too short to match by
		if warnings := append(diff.Warnings(r.all), r.Notes...); len(r.OnlyInFirst) > 0 || warnings != nil {
			t.Errorf("%s: only in the first %q, with the warnings %q", paths, r.OnlyInFirst, warnings)
		}
	}
}

func TestAFoldedBiasIsComparedFolded(t *testing.T) {
	if l := compare(t, open(t, "testdata/network.pt"), open(t, "testdata/network-int8.pt")).lines["conv1.bias"]; l.SQNR < 120 || l.Fold.Module != "bn1" {
		t.Errorf("%+v", l)
	}
}

func TestABatchNormThatWasDroppedIsNotFolded(t *testing.T) {
	conv, variance := bell("conv.weight", 1, 8, 72), array{Name: "bn.running_var", Shape: []int{8}, Data: []float32{1, 2, 3, 4, 5, 6, 7, 8}}
	r := compare(t, fileOf(t, conv, variance), fileOf(t, rounded(conv, 0.25), bell("fc.bias", 1, 3)))
	if l := r.all[0]; l.Fold != nil || !near(l.SQNR, quarterStep, 0.6) || !slices.Equal(r.OnlyInFirst, []string{"bn.running_var"}) {
		t.Errorf("%+v, and only in the first %q", l, r.OnlyInFirst)
	}
}

func TestAConversionChangesNothingEitherWay(t *testing.T) {
	for _, kind := range []string{"llama", "mixtral", "qwen2_moe", "gemma3_text", "gpt2"} {
		original, converted := open(t, "../names/testdata/"+kind+".safetensors"), open(t, "../names/testdata/"+kind+".gguf")
		values := 0
		for _, tensor := range original.Tensors() {
			values += tensor.Len()
		}
		for _, r := range []result{compare(t, original, converted), compare(t, converted, original)} {
			if total := diff.Sum(r.all); total.Values != values || r.OnlyInFirst != nil || r.OnlyInSecond != nil {
				t.Errorf("%s: %d of %d values, without %q and %q", kind, total.Values, values, r.OnlyInFirst, r.OnlyInSecond)
			}
			for _, l := range r.all {
				if l.SQNR < 120 {
					t.Errorf("%s: %s has %v dB %s", kind, l.Name, l.SQNR, l.Skipped)
				}
			}
		}
	}
	stack := compare(t, open(t, "../names/testdata/mixtral.safetensors"), open(t, "../names/testdata/mixtral.gguf")).lines["model.layers.0.block_sparse_moe.experts.*.w2.weight"]
	if stack == nil || stack.Rows != 3*4 {
		t.Errorf("three experts of four rows are %+v", stack)
	}
}

func TestAnUnknownArchitectureGetsNoWrongNumber(t *testing.T) {
	data, err := os.ReadFile("testdata/llama.gguf")
	if err != nil {
		t.Fatal(err)
	}
	foreign, err := tensorfile.Decode(bytes.ReplaceAll(data, []byte("llama"), []byte("other")), "foreign")
	if err != nil {
		t.Fatal(err)
	}
	r := compare(t, open(t, "testdata/llama.safetensors"), foreign)
	if total := diff.Sum(r.all); total.Weights != 6 || total.Weakest.SQNR < 44 || len(r.Notes) != 1 || !slices.Contains(r.OnlyInFirst, "model.layers.0.self_attn.q_proj.weight") {
		t.Errorf("%+v, with the notes %q, and only in the first %q", total, r.Notes, r.OnlyInFirst)
	}
	if total := diff.Sum(compare(t, open(t, "testdata/llama.gguf"), foreign).all); total.Weights != 8 || total.Weakest != nil {
		t.Errorf("against the same in GGUF: %+v", total)
	}
}

func TestATransposedMatrixIsTurnedRound(t *testing.T) {
	for _, shape := range [][]int{{64, 64}, {64, 48}, {6, 6}} {
		w := bell("fc.weight", 1, shape...)
		plain, turned := lineOf(t, w, rounded(w, 0.25)), lineOf(t, w, transposed(rounded(w, 0.25)))
		if plain.Notes() != nil || turned.SQNR != plain.SQNR || turned.Median != plain.Median || !slices.Equal(turned.Notes(), []string{"transposed"}) {
			t.Errorf("%v: %+v, but transposed %+v", shape, plain, turned)
		}
	}
}

func TestStackedExpertsAreTurnedRound(t *testing.T) {
	for _, shape := range [][]int{{3, 64, 64}, {3, 64, 48}} {
		w := bell("mlp.experts.down_proj", 1, shape...)
		swapped := array{Name: w.Name, Shape: []int{3, shape[2], shape[1]}}
		var values []float32
		for expert := range slices.Chunk(rounded(w, 0.25).Data.([]float32), shape[1]*shape[2]) {
			values = append(values, transposed(array{Shape: shape[1:], Data: expert}).Data.([]float32)...)
		}
		swapped.Data = values
		if l := lineOf(t, w, swapped); !near(l.SQNR, quarterStep, 0.3) || l.Rows != 3*64 || !slices.Equal(l.Notes(), []string{"transposed"}) {
			t.Errorf("%v: %+v", shape, l)
		}
	}
}

func TestAFileThatChangesStopsTheComparison(t *testing.T) {
	w, path := bell("fc.weight", 1, 32, 32), t.TempDir()+"/second.safetensors"
	if err := tensorfile.Save(path, []array{w}); err != nil {
		t.Fatal(err)
	}
	files := diff.Files{First: fileOf(t, w), Second: open(t, path)}
	m, err := diff.Match(t.Context(), files)
	if err := errors.Join(err, os.Truncate(path, 200)); err != nil {
		t.Fatal(err)
	}
	if err := diff.Measure(t.Context(), files, m.Pairs, func(l diff.Line) { t.Errorf("%+v", l) }); !errors.Is(err, tensorfile.ErrChanged) {
		t.Error(err)
	}
}

func TestOnlyAnUnmistakableCopyIsMatchedByItsValues(t *testing.T) {
	a, b, c := bell("a.weight", 1, 32, 32), bell("b.weight", 2, 32, 32), bell("c.weight", 3, 32, 32)
	r := compare(t, fileOf(t, a, b, renamed(b, "twin.weight"), c),
		fileOf(t, renamed(transposed(rounded(a, 0.25)), "onnx::MatMul_7"), renamed(b, "onnx::MatMul_8"), bell("onnx::MatMul_9", 4, 32, 32)))
	if len(r.all) != 1 || r.all[0].Second.InFile != "onnx::MatMul_7" || !near(r.all[0].SQNR, quarterStep, 0.5) || len(r.OnlyInFirst) != 3 || len(r.OnlyInSecond) != 2 {
		t.Errorf("%+v", r.Matching)
	}
}

func TestATiedHeadIsComparedAndCountedOnce(t *testing.T) {
	embedding, norm := bell("model.embed_tokens.weight", 1, 40, 32), bell("model.norm.weight", 2, 32)
	head := renamed(embedding, "lm_head.weight")
	for _, c := range []struct {
		first, second           []array
		firstBytes, secondBytes int64
	}{
		{[]array{embedding, norm}, []array{embedding, norm, rounded(head, 0.25)}, 41 * 128, 81 * 128},
		{[]array{embedding, norm, head}, []array{rounded(embedding, 0.25), norm}, 41 * 128, 41 * 128},
	} {
		r := compare(t, fileOf(t, c.first...), fileOf(t, c.second...))
		if l, total := r.lines["lm_head.weight"], diff.Sum(r.all); l == nil || !near(l.SQNR, quarterStep, 0.5) || total.FirstBytes != c.firstBytes || total.SecondBytes != c.secondBytes {
			t.Errorf("the head is %+v, and the total %+v", l, total)
		}
	}
	cut := array{Name: embedding.Name, Shape: []int{37, 32}, Data: embedding.Data.([]float32)[:37*32]}
	if l := lineOf(t, embedding, cut); !l.Exact() || l.Rows != 37 || l.Notes() == nil {
		t.Errorf("a vocabulary that was cut: %+v", l)
	}
}

func TestWhatCannotBeComparedGetsAReason(t *testing.T) {
	w := bell("fc.weight", 1, 32, 16)
	for reason, second := range map[string]array{
		"unrelated":        bell("fc.weight", 2, 32, 16),
		"32×16 in the":     bell("fc.weight", 1, 64, 8),
		"integer codes":    {Name: w.Name, Shape: w.Shape, Data: make([]uint8, 512)},
		"no value that is": mapped(w, func(float64, int, int) float64 { return math.NaN() }),
	} {
		if l := lineOf(t, w, second); l.Measured || !strings.Contains(l.Skipped, reason) {
			t.Errorf("want %q: %+v", reason, l)
		}
	}
}

func TestRowsThatAreWipedOrBroken(t *testing.T) {
	inf := float32(math.Inf(1))
	first := array{Name: "a.weight", Shape: []int{5, 2}, Data: []float32{3, 4, 0, 0, 1, 0, 6, 8, inf, 1e5}}
	second := array{Name: "a.weight", Shape: []int{5, 2}, Data: []float32{3, 3.5, 0, 0, 0, 0, 6, 8, inf, inf}}
	other := bell("b.weight", 1, 8, 8)
	r := compare(t, fileOf(t, other, first), fileOf(t, rounded(other, 3), second))
	diff.Sort(r.all, checkpoint.ByMedian, false)
	l := r.all[0]
	if !near(l.SQNR, 10*math.Log10(126/1.25), 1e-9) || l.Median != 20 || l.Wiped != 1 || l.NonFinite != 2 || l.Broken != 1 ||
		!slices.Equal(l.Worst, []diff.Row{{Index: 2, SQNR: 0}, {Index: 0, SQNR: 20}}) || l.Warning() == "" {
		t.Errorf("%+v", l)
	}
}

func TestRescaledChannelsAreToldFromDamage(t *testing.T) {
	for seed := range uint64(20) {
		w := bell("fc.weight", seed, 16+int(seed*seed), 200-9*int(seed))
		gain := func(i int) float64 { return math.Exp(0.5 * math.Sin(float64(7*i))) }
		for how, c := range map[string]struct {
			change   func(x float64, row, column int) float64
			rescaled bool
		}{
			"columns":  {func(x float64, _, c int) float64 { return math.Round(4*x) / 4 * gain(c) }, true},
			"both":     {func(x float64, r, c int) float64 { return math.Round(4*x) / 4 * gain(c) / gain(r) }, true},
			"rounded":  {func(x float64, _, _ int) float64 { return math.Round(4*x) / 4 }, false},
			"coarse":   {func(x float64, _, _ int) float64 { return math.Round(x/1.2) * 1.2 }, false},
			"ternary":  {func(x float64, _, _ int) float64 { return math.Round(x/3) * 3 }, false},
			"clipped":  {func(x float64, _, _ int) float64 { return min(max(math.Round(8*x)/8, -1.2), 1.2) }, false},
			"one lost": {func(x float64, r, _ int) float64 { return math.Round(4*x) / 4 * float64(min(r, 1)) }, false},
		} {
			if l := lineOf(t, w, mapped(w, c.change)); l.Rescaled() != c.rescaled || c.rescaled && !near(l.Unscaled, quarterStep, 0.6) {
				t.Errorf("%s, %v: %v dB, and unscaled %v", how, w.Shape, l.SQNR, l.Unscaled)
			}
		}
	}
	norm := bell("model.norm.weight", 1, 64)
	if l := lineOf(t, norm, mapped(norm, func(x float64, _, _ int) float64 { return 1.1 * x })); !l.Altered() {
		t.Errorf("a scaled norm: %+v", l)
	}
}

func TestHistogramsCountEveryFiniteValue(t *testing.T) {
	first, second := bell("fc.weight", 1, 1500, 4), rounded(bell("fc.weight", 1, 1500, 4), 0.25)
	files := diff.Files{First: fileOf(t, first), Second: fileOf(t, second)}
	l := compare(t, files.First, files.Second).all[0]
	h, err := diff.HistogramsOf(t.Context(), files, l.Pair)
	if err != nil || !near(float64(h.Error.Hi), 0.125, 0.001) || len(h.Rows) != 500 || !slices.Contains(h.Rows, l.Worst[0]) {
		t.Fatalf("%v; the error reaches %v, over %d stretches", err, h.Error.Hi, len(h.Rows))
	}
	for _, counts := range [][]uint64{h.First.Counts, h.Second.Counts, h.Error.Counts} {
		var sum uint64
		for _, count := range counts {
			sum += count
		}
		if sum != 6000 {
			t.Errorf("%d values are counted", sum)
		}
	}
}

func TestItStopsBetweenTensors(t *testing.T) {
	files := diff.Files{First: open(t, "testdata/llama.safetensors"), Second: open(t, "testdata/llama.gguf")}
	ctx, cancel := context.WithCancel(t.Context())
	lines := 0
	err := diff.Measure(ctx, files, compare(t, files.First, files.Second).Pairs, func(diff.Line) { lines++; cancel() })
	if lines != 1 || !errors.Is(err, context.Canceled) {
		t.Errorf("%d lines, and %v", lines, err)
	}
}

// BenchmarkMeasure counts the first's bytes. Both files are float32 and in memory, so it leaves out the decoders.
func BenchmarkMeasure(b *testing.B) {
	w := bell("up.weight", 1, 5632, 2048)
	second := rounded(w, 0.25)
	files := diff.Files{First: fileOf(b, w), Second: fileOf(b, second)}
	pairs := slices.Repeat(compare(b, files.First, files.Second).Pairs, 8)
	b.SetBytes(int64(len(pairs)) * pairs[0].First.Bytes)
	b.ReportAllocs()
	for b.Loop() {
		if err := diff.Measure(b.Context(), files, pairs, func(diff.Line) {}); err != nil {
			b.Fatal(err)
		}
	}
}
