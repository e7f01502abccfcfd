package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/quantscope/quantscope/internal/hub/hubtest"
	"github.com/quantscope/quantscope/internal/nn/story"
	"github.com/quantscope/quantscope/internal/tensorfile"
)

type evalFigures struct {
	Tokens, Bytes   int
	Perplexity, KL  float64
	FloatPerplexity float64 `json:"float_perplexity"`
	KLError         float64 `json:"kl_error"`
	Agreement       float64 `json:"top1_agreement"`
	Bits            float64 `json:"bits_per_value"`
	Layers          []struct {
		Name string
		KL   float64
	}
}

func figuresOf(t *testing.T, text []byte) (f evalFigures) {
	t.Helper()
	if err := json.Unmarshal(text, &f); err != nil {
		t.Fatal(err)
	}
	return f
}

func evalCall(words string, more ...string) []string {
	return append(strings.Fields("eval --backend cpu --context 64 --windows 3 "+words), more...)
}

// scripts/record_language.py writes the fixture.
func TestEvalEqualsPyTorch(t *testing.T) {
	recorded, _ := os.ReadFile("testdata/eval.json")
	got, want := figuresOf(t, succeed(t, nil, evalCall("story-model --bits 4 --group 32 --by-layer --json")...)), figuresOf(t, recorded)
	if got.Tokens != want.Tokens || got.Layers[0].Name != want.Layers[0].Name || len(got.Layers) != 4*7 {
		t.Errorf("got %+v, want %+v", got, want)
	}
	for i, pair := range [][2]float64{
		{got.FloatPerplexity, want.FloatPerplexity}, {got.Perplexity, want.Perplexity}, {got.KL, want.KL}, {got.KLError, want.KLError},
		{got.Agreement, want.Agreement}, {got.Layers[0].KL, want.Layers[0].KL},
	} {
		if !(math.Abs(pair[0]/pair[1]-1) < 1e-4) {
			t.Errorf("figure %d is %v, want %v", i, pair[0], pair[1])
		}
	}
}

// storyCopy saves the built-in model in float32, with one tensor multiplied.
func storyCopy(t *testing.T, tensor string, factor float32) string {
	folder, arrays := filepath.Join(t.TempDir(), "copy"), []tensorfile.Array(nil)
	file, err := story.Open()
	if err != nil {
		t.Fatal(err)
	}
	for _, info := range file.Tensors() {
		values, _ := file.Read(nil, info.Name)
		for i := 0; strings.HasSuffix(info.Name, tensor) && i < len(values); i++ {
			values[i] *= factor
		}
		arrays = append(arrays, tensorfile.Array{Name: info.Name, Shape: info.Shape, Data: values})
	}
	for _, err := range []error{os.CopyFS(folder, story.Folder()), tensorfile.Save(filepath.Join(folder, "model.safetensors"), arrays)} {
		if err != nil {
			t.Fatal(err)
		}
	}
	return folder
}

func TestEvalAgainstACopyBlamesTheLayerThatDiffers(t *testing.T) {
	const layer = "layers.2.mlp.up_proj"
	got := figuresOf(t, succeed(t, nil, evalCall("story-model --by-layer --json --against", storyCopy(t, layer+".weight", 1.5))...))
	if got.Layers[0].Name != layer || got.KL == 0 || got.Layers[0].KL != got.KL || got.Layers[1].KL != 0 || got.Bits != 32 {
		t.Errorf("got %+v", got)
	}
}

func TestEvalOfAModelOnTheHub(t *testing.T) {
	h := hubtest.New(t, map[string][]byte{})
	for _, name := range []string{"config.json", "tokenizer.json", "model.safetensors"} {
		h.Files[name], _ = fs.ReadFile(story.Folder(), name)
	}
	if got := figuresOf(t, succeed(t, nil, evalCall("hf://owner/name --against story-model --json")...)); got.KL != 0 || got.Tokens != 3*31 {
		t.Errorf("got %+v", got)
	}
}

func TestAnExportFromTheHubKeepsItsLicenceAndChatTemplate(t *testing.T) {
	kept := []string{"LICENSE", "chat_template.jinja", "generation_config.json"}
	h, out := hubtest.New(t, map[string][]byte{}), filepath.Join(t.TempDir(), "out")
	for _, name := range []string{"config.json", "tokenizer.json", "model.safetensors"} {
		h.Files[name], _ = fs.ReadFile(story.Folder(), name)
	}
	for _, name := range kept {
		h.Files[name] = []byte(name)
	}
	succeed(t, nil, "export", "hf://owner/name", "--backend", "cpu", "--out", out)
	for _, name := range kept {
		if got, err := os.ReadFile(filepath.Join(out, name)); string(got) != name {
			t.Errorf("%s: %q, %v", name, got, err)
		}
	}
}

func TestEvalSaysWhatIsWrong(t *testing.T) {
	short := filepath.Join(t.TempDir(), "short.txt")
	if err := os.WriteFile(short, []byte("Once upon a time."), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		call   []string
		status int
		says   string
	}{
		{evalCall(""), exitWrongCall, "takes one MODEL"},
		{evalCall("story-model --against="), exitWrongCall, "names no model"},
		{evalCall("story-model --layers nowhere"), exitWrongCall, "no layer matches"},
		{evalCall("story-model --context 9999"), exitFailed, "takes at most"},
		{evalCall("story-model --text", short), exitFailed, "one window needs 64"},
		{evalCall("story-model --activation-bits 8 --activation-scale static --calibration", short), exitFailed, "calibration: the text has"},
		{evalCall("story-model --text missing.txt"), exitFailed, "--text: missing.txt"},
		{evalCall("story-model --by-layer --against", storyCopy(t, "input_layernorm.weight", 2)), exitFailed, "rescaled together with its norms"},
		{evalCall("", storyCopy(t, "down_proj.weight", float32(math.NaN()))), exitFailed, "compare with: layers.0.mlp.down_proj.weight holds NaN"},
		{[]string{"plan", "--budget", "5", storyCopy(t, "2.mlp.up_proj.weight", float32(math.NaN()))}, exitFailed, "layers.2.mlp.up_proj.weight holds NaN"},
		{evalCall("story-model --against", storyCopy(t, "down_proj.weight", float32(math.NaN()))), exitOK, "quantized model's predictions are not finite"},
		{evalCall("../nn/pretrained/testdata/llama-q8_0.gguf --context 16"), exitOK, "quantized already, to 8.50 bits"},
		{strings.Fields("diff toy-model toy-model-q4 --filter nowhere"), exitFailed, `matches the filter "nowhere"; one is named`},
		{evalCall("story-model --against ../nn/pretrained/testdata/llama.gguf"), exitFailed, "is not a copy of story-model: its number of blocks"},
		{evalCall("story-model --against story-model --format q4_k"), exitOK, "16.00 bits a value in the blocks"},
		{evalCall("nowhere"), exitFailed, "or hf://OWNER/NAME"},
		{evalCall("owner/name"), exitFailed, "write hf://owner/name"},
		{evalCall("models/model.PT"), exitFailed, "or hf://OWNER/NAME"},
		{evalCall("https://huggingface.co/owner/name/tree/v2"), exitFailed, "write it as hf://owner/name@v2"},
		{evalCall("https://huggingface.co/docs/transformers"), exitFailed, "as hf://OWNER/NAME"},
		{evalCall("toy-model"), exitFailed, "toy-model is not a language model"},
		{evalCall("story-model copy"), exitWrongCall, "put --against before"},
		{evalCall("story-model --layers lm_head --algorithm gptq"), exitOK, "gptq has no effect"},
		{evalCall("story-model --layers layers.0.self_attn.q --smooth 0.5 --calibration ../nn/story/text.txt"), exitOK, "scored on what it was fitted to"},
		{[]string{"export", "story-model", "--text", short, "--out", filepath.Join(t.TempDir(), "out")}, exitOK, "28 layers"},
		{evalCall("story-model --activation-scale static"), exitOK, "--activation-scale has no effect"},
	} {
		var out bytes.Buffer
		if status := runWithoutGPU(nil, &out, &out, c.call...); status != c.status || !strings.Contains(out.String(), c.says) {
			t.Errorf("%v: exit status %d: %s", c.call, status, &out)
		}
	}
}

func TestAStoppedEvalPrintsNothing(t *testing.T) {
	var out bytes.Buffer
	a := newApp(nil, &out, &out)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	a.ctx = ctx
	if status := a.run(evalCall("story-model")); status != exitInterrupted || out.Len() > 0 {
		t.Errorf("exit status %d: %s", status, &out)
	}
}

func TestEvalTakesTheMethods(t *testing.T) {
	kl := func(settings string) float64 {
		return figuresOf(t, succeed(t, nil, evalCall("story-model --json --layers layers.0. --windows 12 "+settings)...)).KL
	}
	const weights, inputs = "--bits 3 --group 32", "--axis 0 --activation-bits 6 --activation-scale static"
	for plain, remedies := range map[string][]string{weights: {"--algorithm gptq"}, inputs: {"--smooth 0.5", "--rotate"}} {
		before := kl(plain)
		for _, remedy := range remedies {
			if after := kl(plain + " " + remedy); !(after < 0.8*before) {
				t.Errorf("%s: KL goes from %v to %v", remedy, before, after)
			}
		}
	}
}
