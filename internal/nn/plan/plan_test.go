package plan

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/quantscope/quantscope/internal/checkpoint"
	"github.com/quantscope/quantscope/internal/devicetest"
	"github.com/quantscope/quantscope/internal/nn/lm"
	"github.com/quantscope/quantscope/internal/nn/pretrained"
	"github.com/quantscope/quantscope/internal/nn/story"
	"github.com/quantscope/quantscope/quant"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// With layers of one size, and each bit leaving a quarter of the harm, greed is optimal.
func TestAllocationEqualsTryingEverything(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 50 {
		layers, limit := make([][]option, 4), float64(100*(8+random.IntN(13)))
		for l := range layers {
			weight := math.Exp(3 * random.NormFloat64())
			for _, bits := range random.Perm(4) {
				layers[l] = append(layers[l], option{float64(100 * (bits + 2)), weight / math.Pow(4, float64(bits))})
			}
		}
		total := func(picks ...int) (sum option) {
			for l, pick := range picks {
				sum = option{sum.bits + layers[l][pick].bits, sum.harm + layers[l][pick].harm}
			}
			return sum
		}
		least := math.Inf(1)
		for n := range 256 {
			if sum := total(n&3, n>>2&3, n>>4&3, n>>6); sum.bits <= limit {
				least = min(least, sum.harm)
			}
		}
		if picks, bits := allocate(layers, limit); total(picks...) != (option{bits, least}) {
			t.Fatalf("%v within %g: picked %v, and the least harm is %g", layers, limit, total(picks...), least)
		}
	}
}

func TestAPlanKeepsItsBudgetAndItsFigures(t *testing.T) {
	devicetest.Each(t, func(t *testing.T, d *quant.Device) {
		source := must(pretrained.Open(story.Name))
		defer source.Close()
		m := must(source.Load(t.Context(), d))
		defer m.Free()
		r := Request{
			Recipe: lm.Recipe{Weights: map[int]checkpoint.Choice{}}, Base: checkpoint.Choice{ObserverConfig: quant.ObserverConfig{Method: quant.MinMax}},
			Calibration: must(source.Cut(story.Calibration, 64, 2)), Text: must(source.Cut(story.Text, 64, 2)),
		}
		r.Candidates = slices.DeleteFunc(checkpoint.Candidates(), func(c checkpoint.Candidate) bool { return c.Group != 64 })
		for _, l := range slices.Concat(m.Layers[:1], m.Layers[len(m.Layers)-8:]) {
			r.Recipe.Weights[l.Index] = r.Base
		}
		if r.BitsPerValue = 2.5; !strings.Contains(fmt.Sprint(r.Check(m)), "the least is 2.532 bits") { // 2 + (32+2)/64
			t.Errorf("too small a budget: %v", r.Check(m))
		}
		for _, budget := range []Request{{BitsPerValue: 4.25}, {Bytes: 1_700_000}} {
			r.BitsPerValue, r.Bytes = budget.BitsPerValue, budget.Bytes
			result := must(Search(t.Context(), m, r))
			mixed := result.Mixed
			if spent := mixed.BitsPerValue / r.BitsPerValue; r.Bytes == 0 && (spent > 1 || spent < 0.98) ||
				r.Bytes > 0 && (mixed.Bytes > r.Bytes || mixed.Bytes < r.Bytes-5000) {
				t.Errorf("%g bits, %d bytes: the plan has %g and %d", r.BitsPerValue, r.Bytes, mixed.BitsPerValue, mixed.Bytes)
			}
			if best := result.Best().KL().Mean; best != min(mixed.KL().Mean, result.Uniform.KL().Mean) || mixed.Layers[0].Candidate != mixed.Layers[1].Candidate {
				t.Errorf("the best has KL %g, of %+v", best, result)
			}
			recipe := lm.Recipe{Weights: must(must(Parse(string(must(mixed.Marshal(""))))).Choices(m, r.Base))}
			e, q := must(lm.NewEvaluator(m, r.Text)), lm.NewQuantized(m)
			if again := must(e.Evaluate(t.Context(), must(q.Follow(t.Context(), recipe, lm.Text{})))); again != mixed.Totals {
				t.Errorf("its file gives KL %g, not %g", again.KL().Mean, mixed.KL().Mean)
			}
			e.Free()
			q.Free()
		}
	})
}

const versionOne = "# A note.\nversion: 1\nsymmetric: true\nlayers:\n  h.1.mlp.c_fc.weight: int3/g32\n  h.0.mlp.c_fc.weight: q8_0\n"

func read(t *testing.T, text string) (Plan, error) {
	path := filepath.Join(t.TempDir(), "plan.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Read(path)
}

func TestVersionOneReadsAndWrites(t *testing.T) {
	want := Plan{true, []Layer{{"h.1.mlp.c_fc.weight", checkpoint.Candidate{Bits: 3, Group: 32}}, {"h.0.mlp.c_fc.weight", checkpoint.Candidate{Format: quant.Q8_0}}}}
	for _, text := range []string{versionOne, "\ufeff" + strings.ReplaceAll(versionOne, "\n", "\r\n")} {
		if got := must(read(t, text)); !reflect.DeepEqual(got, want) {
			t.Errorf("%q gives %+v", text, got)
		}
	}
	if got := string(must(want.Marshal("A note."))); got != versionOne {
		t.Errorf("it writes %q", got)
	}
}

func TestAnEditedPlanMayNameALayerAsEvalOrTheFileDoes(t *testing.T) {
	source := must(pretrained.Open(story.Name))
	defer source.Close()
	for layers, says := range map[string]string{
		"{layers.0.self_attn.q_proj: nf4}": "", "{model.layers.0.self_attn.q_proj.weight: nf4}": "",
		"{lm_head: nf4, lm_head.weight: q8_0}": "twice", "{layers.4.mlp.up_proj.weight: nf4}": "this model does not have",
	} {
		choices, err := must(Parse("version: 1\nlayers: "+layers)).Choices(source.Outline, checkpoint.Choice{})
		if !strings.Contains(fmt.Sprint(err), says) || says == "" && choices[1].Format != quant.NF4 {
			t.Errorf("%s: %v, %v", layers, choices, err)
		}
	}
}

func TestBadFilesNameTheirFault(t *testing.T) {
	for text, want := range map[string]string{
		"":                             "it is no plan",
		"version: 2\nnew: 1":           "version 2",
		versionOne + "layer: 1":        "line 7: one has only version",
		"version: 1\nsymmetric: maybe": "line 2: one has only version",
		versionOne + "  a: int9/g32":   `line 7: "int9/g32" is no format`,
		versionOne + "  h.0.mlp.c_fc.weight: nf4": "has a format already",
		strings.Repeat("#", 2<<20):                "the limit is",
	} {
		if _, err := read(t, text); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q does not say %q", err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(versionOne)
	f.Fuzz(func(t *testing.T, text string) {
		if p, err := Parse(text); err == nil {
			if again := must(Parse(string(must(p.Marshal(""))))); !reflect.DeepEqual(again, p) {
				t.Errorf("%+v comes back as %+v", p, again)
			}
		}
	})
}
