package language_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/quantscope/quantscope/internal/devicetest"
	"github.com/quantscope/quantscope/internal/feature/language"
	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/internal/nn/lm"
	"github.com/quantscope/quantscope/internal/nn/pretrained"
	"github.com/quantscope/quantscope/internal/nn/story"
	"github.com/quantscope/quantscope/internal/tensorfile"
	"github.com/quantscope/quantscope/quant"
)

// The tests of lm hold its figures to PyTorch's, so here it is the oracle.
func TestScoresAreThoseOfAFreshEvaluation(t *testing.T) {
	devicetest.Each(t, func(t *testing.T, d *quant.Device) {
		m, err := pretrained.Open(story.Name)
		check(t, err)
		loaded, err := m.Load(t.Context(), d)
		check(t, err)
		defer loaded.Free()
		b := open(t, d, brief)
		for _, command := range []string{"axis 0", "layers mlp", "kv-bits 3", "activation-bits 6", "activation-scale static", "format nf4", "undo", "windows 35"} {
			s := b.Do(command)
			recipe, err := language.Recipe(s.State, loaded)
			check(t, err)
			text, err := m.Cut(story.Text, 32, s.Windows)
			check(t, err)
			calibration, err := m.Cut(story.Calibration, 32, 0)
			check(t, err)
			quantized := lm.NewQuantized(loaded)
			side, err := quantized.Follow(t.Context(), recipe, calibration)
			check(t, err)
			evaluator, err := lm.NewEvaluator(loaded, text)
			check(t, err)
			want, err := evaluator.Evaluate(t.Context(), side)
			check(t, err)
			evaluator.Free()
			quantized.Free()
			if s.Scores.Totals != want || s.metric("scored-tokens") != float64(15*s.Windows) {
				t.Errorf("after %s the totals are %v, want %v", command, s.Scores.Totals, want)
			}
		}
	})
}

func TestUnquantizedSidesAgreeInEverything(t *testing.T) {
	devicetest.Each(t, func(t *testing.T, d *quant.Device) {
		s := open(t, d, brief+"fake-quant=off").Do()
		for name, want := range map[string]float64{"kl": 0, "top1-agreement": 1, "shared-tokens": 12, "language-size": 1, "perplexity": s.metric("float-perplexity")} {
			near(t, name, s.metric(name), want, 0)
		}
		if !strings.Contains(s.Insight, "exactly alike") {
			t.Error(s.Insight)
		}
	})
}

func TestEachBitQuartersTheKLAndAdds6Decibels(t *testing.T) {
	b := open(t, quant.CPU(), brief+"axis=0 bits=8 windows=4 layers=mlp sensitivity=on")
	coarse, fine := b.Do(), b.Do("bits 12")
	near(t, "the bits that the KL shows", math.Log(coarse.metric("kl")/fine.metric("kl"))/math.Log(4), 4, 0.1)
	for _, name := range []string{"stream-sqnr-db", "layer-sqnr-db"} {
		coarse, fine = b.Do("layer layers.1.mlp.up_proj", "bits 8"), b.Do("bits 12")
		near(t, "the gain in "+name, fine.metric(name)-coarse.metric(name), 4*6.02, 0.07)
	}
}

func TestACellOfTheMapIsThatLayerAlone(t *testing.T) {
	devicetest.Each(t, func(t *testing.T, d *quant.Device) {
		b := open(t, d, brief+"model="+fixtures+"llama3 layers=all activation-bits=6 windows=36 sensitivity=on")
		layers := b.Do().Map
		if !layers.Complete() || layers.Selected != layers.Worst {
			t.Fatalf("%d of %d layers are done, and %d is selected", layers.Done, layers.Quantized, layers.Selected)
		}
		b.Run("sensitivity off")
		for _, cell := range layers.Cells {
			near(t, cell.Name, cell.KL.Mean, b.Do("layers "+cell.Name).metric("kl"), 1e-3)
			if cell.KL.Mean > layers.Cells[layers.Worst].KL.Mean {
				t.Errorf("%s is worse than the worst", cell.Name)
			}
		}
	})
}

func TestPredictionsAreThoseThatWereScored(t *testing.T) {
	devicetest.Each(t, func(t *testing.T, d *quant.Device) {
		b := open(t, d, brief+"windows=36") // two batches on the CPU
		for _, token := range []int{0, 539, 17} {
			s := b.Do(fmt.Sprint("token ", token))
			p, score := s.Prediction, s.Scores.Each[token]
			for side, top := range p.Top {
				near(t, "the loss", -math.Log(p.Actual.Probability[side]), score.Loss[side], 1e-3)
				if top[0].ID != score.Top[side] || !slices.IsSortedFunc(top, func(a, b language.Candidate) int {
					return int(math.Copysign(1, b.Probability[side]-a.Probability[side]))
				}) {
					t.Errorf("token %d: %v does not fall from %d", token, top, score.Top[side])
				}
			}
			if p.Actual.Piece != s.Tokens[token] {
				t.Errorf("token %d is %q, but %q is predicted", token, s.Tokens[token], p.Actual.Piece)
			}
		}
	})
}

func TestOnlyThePromptAndTheDrawsMoveTheFloatText(t *testing.T) {
	devicetest.Each(t, func(t *testing.T, d *quant.Device) {
		b := open(t, d, brief)
		first, broken := b.Do(), b.Do("bits 2")
		shared, parted, _ := broken.SharedTokens()
		float, quantized := broken.Writing[0].IDs, broken.Writing[1].IDs
		if !slices.Equal(first.Writing[0].IDs, float) || !parted || !slices.Equal(float[:shared], quantized[:shared]) || float[shared] == quantized[shared] {
			t.Errorf("%v and %v share %d; before, the first was %v", float, quantized, shared, first.Writing[0].IDs)
		}
		for _, command := range []string{"seed 2", `prompt The wolf\nsaid`} {
			if slices.Equal(b.Do(command).Writing[0].IDs, float) || !slices.Equal(b.Do("undo").Writing[0].IDs, float) {
				t.Errorf("%s changes nothing, or its undo does not bring the text back", command)
			}
		}
		if prompt := b.Do("redo").Writing[1].Prompt; prompt != "The wolf\nsaid" {
			t.Errorf("the prompt is %q", prompt)
		}
	})
}

func TestLayersAreChosenByWords(t *testing.T) {
	m, err := pretrained.Open(story.Name)
	check(t, err)
	for words, want := range map[string]int{
		"blocks": 28, "all": 30, "none": 0, "mlp": 12, "mlp -down": 8, "-mlp": 16, "weight": 28, "layers.1. attn": 4,
		"q_proj, v_proj": 8, "head": 1, "embed": 1, "blocks, lm_head": 29, "all -embed": 29,
	} {
		b := open(t, quant.CPU(), "")
		b.Run("layers " + words)
		if recipe, err := language.Recipe(b.State(), m.Outline); err != nil || len(recipe.Weights) != want {
			t.Errorf("%s chooses %d layers (%v), want %d", words, len(recipe.Weights), err, want)
		}
	}
}

func TestAPinComparesOnlyOnItsOwnText(t *testing.T) {
	b := open(t, quant.CPU(), brief)
	before := b.Do("pin").metric("kl")
	if s := b.Do("bits 3"); s.Pinned == nil || s.Pinned.Charts.(*language.Charts).Scores.KL().Mean != before || !strings.HasPrefix(s.Pinned.Label, "4-bit") {
		t.Errorf("the pin is %v", s.Pinned)
	}
	if s := b.Do("windows 1"); s.Pinned != nil || !strings.Contains(s.Insight, "another model or text") {
		t.Errorf("the pin is %v: %s", s.Pinned, s.Insight)
	}
	if b.Do("undo").Pinned == nil || b.Do("unpin").Pinned != nil {
		t.Error("undo does not bring the pin back, or unpin leaves it")
	}
}

func TestTheViewRunsTheOpenCheckpoint(t *testing.T) {
	devicetest.Each(t, func(t *testing.T, d *quant.Device) {
		b := open(t, d, brief+"data="+fixtures+"llama3")
		if s := b.Do(); s.Model != "llama3" || s.Scores == nil || tensor.StateOf(s.State).HasBatch() {
			t.Fatalf("%s runs: %s", s.Model, s.Insight)
		}
		// Q8_0 has 34 bytes for 32 values.
		s := b.Do("against " + fixtures + "llama3-q8_0.gguf")
		if near(t, "bits", s.metric("weight-bits"), 8.5, 0); !(s.metric("kl") > 0) || b.Do("bits 2").metric("kl") != s.metric("kl") {
			t.Errorf("the copy's KL is %v, or depends on the knobs", s.metric("kl"))
		}
		if s := b.Do("against " + fixtures + "qwen2.gguf"); !strings.Contains(s.Unavailable, "is not a copy") {
			t.Error(s.Insight)
		}
		if s := b.Do("data toy-model", "against toy-model-q4"); s.Model != story.Name || s.Scores == nil {
			t.Errorf("%s runs: %s", s.Model, s.Insight)
		}
	})
}

func TestARefusedModelSaysWhyAndItsTensorsOpen(t *testing.T) {
	dir := t.TempDir()
	check(t, os.CopyFS(dir, os.DirFS(fixtures+"llama3")), os.WriteFile(filepath.Join(dir, "config.json"), []byte(`{"model_type": "mamba"}`), 0o600))
	b := open(t, quant.CPU(), brief+"data="+dir)
	if s := b.Do(); !strings.Contains(s.Insight, "mamba") || !math.IsNaN(s.metric("kl")) {
		t.Error(s.Insight)
	}
	if err := b.Try("model " + dir); err == nil || !strings.Contains(err.Error(), "mamba") {
		t.Errorf("naming it gives %v", err)
	}
	if s := b.Do("view quantize"); !tensor.StateOf(s.State).HasBatch() {
		t.Error("no tensor opens")
	}
}

func TestBadSettingsAreRefusedAndChangeNothing(t *testing.T) {
	dir := t.TempDir()
	check(t, os.WriteFile(dir+"/short.txt", []byte("The end."), 0o600), os.WriteFile(dir+"/empty.txt", nil, 0o600))
	b := open(t, quant.CPU(), brief+"activation-bits=8 activation-scale=static")
	before := b.Do().metric("kl")
	for command, cause := range map[string]string{
		"layers -0.down": `matches "0.down"`, "layers mlp, atn": `matches "atn"`,
		"layers conv": "no layer matches", "context 512": "at most 256", "token 30": "the last is 29", "layer layers.9.mlp.up_proj": "did you mean",
		"text " + dir + "/short.txt": "one window needs 32", "calibration " + dir + "/short.txt": "calibration: ", "text " + dir + "/empty.txt": "is empty",
		"text " + dir + "/none.txt": "none.txt", "model " + dir + "/none": "none", "prompt " + strings.Repeat("a ", 300): "the model takes 256",
		"prompt " + strings.Repeat("a", 1<<15): "at most", "open-inputs embed_tokens": "reads tokens", "unpin": "nothing is pinned",
	} {
		if err := b.Try(command); err == nil || !strings.Contains(err.Error(), cause) || b.Do().metric("kl") != before {
			t.Errorf("%.40s gives %v, want %q and no change", command, err, cause)
		}
	}
}

func TestAFileOfTextIsScoredInWholeCharactersAndKept(t *testing.T) {
	path, text := filepath.Join(t.TempDir(), "text.txt"), strings.Repeat("量子化 é ", 40)
	check(t, os.WriteFile(path, []byte(text), 0o600))
	b := open(t, quant.CPU(), brief+"windows=1 text="+path)
	s := b.Do()
	if inner := strings.ToValidUTF8(strings.Join(s.Tokens[:3], ""), "") + strings.Join(s.Tokens[3:], ""); len(inner) < 10 || !strings.Contains(text, inner) || !slices.Contains(s.Tokens, "") {
		t.Errorf("the tokens are %q", s.Tokens)
	}
	check(t, os.Remove(path))
	if again := b.Do("text built-in", "undo"); again.metric("kl") != s.metric("kl") || !slices.Contains(again.Files, path) {
		t.Errorf("after undo the KL is %v, not %v, or %v lacks the text", again.metric("kl"), s.metric("kl"), again.Files)
	}
}

func BenchmarkKnobToScreen(b *testing.B) {
	l := open(b, quant.CPU(), "view=language axis=0")
	l.Live()
	for i := 0; b.Loop(); i++ {
		// More settings than the lab remembers. The map is being tried when each one comes.
		if s := l.Live(fmt.Sprint("qmax ", 15+i%200)); s.Scores.Stale || s.Writing[1].Stale {
			b.Fatal("the screen is stale")
		}
	}
}

// withNorms saves a copy of a fixture in which the norms' first value is multiplied.
func withNorms(t *testing.T, factor float32) string {
	m, err := pretrained.Open(fixtures + "llama3")
	check(t, err)
	defer m.Close()
	var arrays []tensorfile.Array
	for _, info := range m.File.Tensors() {
		values, err := m.File.Read(nil, info.Name)
		if check(t, err); strings.HasSuffix(info.Name, "input_layernorm.weight") {
			values[0] *= factor
		}
		arrays = append(arrays, tensorfile.Array{Name: info.Name, Shape: info.Shape, Data: values})
	}
	dir := t.TempDir()
	check(t, os.CopyFS(dir, m.Folder), tensorfile.Save(filepath.Join(dir, "model.safetensors"), arrays))
	return dir
}

func TestAModelWithNaNHasNoAgreementAndItsLayersCountAsTried(t *testing.T) {
	s := open(t, quant.CPU(), brief+"sensitivity=on model="+withNorms(t, float32(math.NaN()))).Do()
	if cell := s.Map.Cells[1]; !math.IsNaN(s.metric("top1-agreement")) || !cell.Tried || !math.IsNaN(cell.KL.Mean) {
		t.Errorf("agreement %v, and a layer with %v", s.metric("top1-agreement"), cell)
	}
}

func TestACopyWithRescaledNormsHasNoMap(t *testing.T) {
	s := open(t, quant.CPU(), brief+"sensitivity=on model="+fixtures+"llama3 against="+withNorms(t, 2)).Do()
	if !(s.metric("kl") > 0) || !math.IsNaN(s.metric("worst-layer-kl")) || !strings.Contains(s.Map.Unavailable, "rescaled") {
		t.Errorf("%s %s", s.Insight, s.Map.Unavailable)
	}
}

func TestAnImportanceMatrixHelpsAKQuant(t *testing.T) {
	b := open(t, quant.CPU(), "view=language windows=2 new-tokens=4 layers=down format=q2_k")
	if plain, weighted := b.Do().metric("kl"), b.Do("imatrix").metric("kl"); !(weighted < plain) {
		t.Errorf("KL is %g, and with imatrix %g", plain, weighted)
	}
	if err := b.Try("layers blocks"); err == nil || !strings.Contains(err.Error(), "q_proj.weight has 128: set layers to down") {
		t.Errorf("rows of 128 give %v", err)
	}
}
