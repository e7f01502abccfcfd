package cli

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/quantscope/quantscope/internal/tensorfile"
)

// sampledModel saves weights whose rows are [1, 0.25], which a scale of 1 rounds to [1, 0]. On
// inputs [a, b] the output is a + b/4 and its error b/4, so the SQNR is 20·log₁₀(4a/b + 1).
func sampledModel(t *testing.T) (model, inputs string) {
	repeated := func(name string, rows int, row ...float32) tensorfile.Array {
		return tensorfile.Array{Name: name, Shape: []int{rows, len(row)}, Data: slices.Repeat(row, rows)}
	}
	var weights []tensorfile.Array
	for _, layer := range []string{"calm", "hurt", "none", "spoiled", "wide"} {
		weights = append(weights, repeated(layer+".weight", 4, 1, 0.25))
	}
	hurt := repeated("hurt.input", 64, 9, 4)
	copy(hurt.Data.([]float32), slices.Repeat([]float32{1, 100}, 48)) // these are not held out
	return saveArrays(t, "model.safetensors", weights...), saveArrays(t, "inputs.safetensors",
		repeated("calm.input", 64, 99, 4), hurt, repeated("spoiled.input", 64, 1, float32(math.NaN())), repeated("wide.input", 64, 1, 2, 3))
}

func decoded[T any](t *testing.T, args ...string) (result T) {
	t.Helper()
	if err := json.Unmarshal(succeed(t, nil, append(args, "--json")...), &result); err != nil {
		t.Fatal(err)
	}
	return result
}

type outputLine struct {
	Name    string
	Output  *float64 `json:"output_sqnr_db"`
	Rounded float64  `json:"rtn_output_sqnr_db"`
	SQNR    float64  `json:"sqnr_db"`
	Note    string   `json:"output_note"`
	Scale   []float64
}

type outputLines struct {
	Tensors         []outputLine
	Notes, Warnings []string
}

func TestOutputsAreRankedOnHeldOutSamples(t *testing.T) {
	model, inputs := sampledModel(t)
	var copies []tensorfile.Array
	for _, layer := range []string{"calm", "hurt", "none", "spoiled", "wide"} {
		copies = append(copies, tensorfile.Array{Name: layer + ".weight", Shape: []int{4, 2}, Data: slices.Repeat([]float32{1, 0}, 4)})
	}
	for _, call := range [][]string{{"report", model, "--scale", "1"}, {"diff", model, saveArrays(t, "copy.safetensors", copies...)}} {
		got := decoded[outputLines](t, append(call, "--inputs", inputs, "--sort", "output")...)
		for i, want := range []struct {
			name, note string
			sqnr       float64
		}{{"hurt", "", 20}, {"calm", "", 40}, {"none", "no samples", 0}, {"spoiled", "NaN", 0}, {"wide", "[samples 2]", 0}} {
			if l := got.Tensors[i]; l.Name != want.name+".weight" || !strings.Contains(l.Note, want.note) ||
				(l.Output == nil) != (want.sqnr == 0) || l.Output != nil && math.Abs(*l.Output-want.sqnr) > 1e-4 {
				t.Errorf("%s: line %d is %+v, want %v", call[0], i, l, want)
			}
		}
		if warnings := strings.Join(append(got.Notes, got.Warnings...), " "); !strings.Contains(warnings, "NaN or Inf. 1 other") {
			t.Errorf("%s warns: %s", call[0], warnings)
		}
		if text := string(succeed(t, nil, append(call, "--inputs", inputs)...)); !strings.Contains(text, "has the worst output, 20.0 dB") {
			t.Error(text)
		}
	}
	if l := decoded[outputLine](t, "quantize", model+":calm.weight", "--scale", "1", "--inputs", inputs); math.Abs(*l.Output-40) > 1e-4 {
		t.Errorf("quantize has %v dB", *l.Output)
	}
	plain, _ := csv.NewReader(bytes.NewReader(succeed(t, nil, "report", model, "--csv"))).ReadAll()
	sampled, err := csv.NewReader(bytes.NewReader(succeed(t, nil, "report", model, "--csv", "--inputs", inputs))).ReadAll()
	if n := len(plain[0]); err != nil || !slices.Equal(sampled[2][:n], plain[2]) || sampled[0][n] != "output_sqnr_db" {
		t.Errorf("%v: the columns have moved: %v", err, sampled)
	}
}

func TestALanguageModelBringsItsOwnSamples(t *testing.T) {
	const layer = "model.layers.0.self_attn.o_proj.weight"
	run := func(more ...string) outputLine {
		return decoded[outputLines](t, append([]string{"report", "story-model", "--bits", "3", "--group", "32", "--filter", layer}, more...)...).Tensors[0]
	}
	off, rounded, fitted := run("--inputs", "none"), run(), run("--algorithm", "gptq")
	if off.Output != nil || off.SQNR != rounded.SQNR || fitted.Rounded != *rounded.Output || *fitted.Output < fitted.Rounded+1 || fitted.SQNR >= rounded.SQNR {
		t.Errorf("off %+v, rounded %+v, GPTQ %+v", off, rounded, fitted)
	}
	out := filepath.Join(t.TempDir(), "y.npz")
	alone := []string{"quantize", "story-model:" + layer, "--bits", "3", "--group", "32", "--out", out}
	if l := decoded[outputLine](t, append(alone, "--algorithm", "gptq")...); *l.Output != *fitted.Output || l.SQNR != fitted.SQNR {
		t.Errorf("quantize has %+v, and report %+v", l, fitted)
	}
	if l := decoded[outputLine](t, append(alone, "--rotate")...); len(l.Scale) > 0 || len(readArray(t, out, "")) != 128*128 {
		t.Errorf("a rotated weight has rounding's scales: %+v", l)
	}
}

func TestAModelThatCannotBeRunIsStillReported(t *testing.T) {
	model, _ := sampledModel(t)
	if err := os.WriteFile(filepath.Join(filepath.Dir(model), "config.json"), []byte(`{"model_type": "vit"}`), 0o600); err != nil {
		t.Fatal(err)
	}
	if got := decoded[outputLines](t, "report", model); len(got.Tensors) != 5 || !strings.Contains(strings.Join(got.Notes, ""), "not run") {
		t.Errorf("%+v", got)
	}
	if got := decoded[outputLines](t, "report", model, "--inputs", "none"); len(got.Notes) > 0 {
		t.Error(got.Notes)
	}
}

func TestSamplesThatCannotServeAreRefused(t *testing.T) {
	model, inputs := sampledModel(t)
	for call, want := range map[string]string{
		"report MODEL --algorithm gptq":                                 "needs samples",
		"report story-model --rotate --inputs none":                     "needs samples",
		"report MODEL --inputs text":                                    "config.json",
		"report toy-model --inputs INPUTS":                              "no samples for any weight",
		"report MODEL --inputs INPUTS --filter wide":                    "[samples 2]",
		"report MODEL --inputs INPUTS --algorithm awq --scale 1":        "own scales",
		"quantize gaussian --smooth 0.5":                                "FILE:TENSOR",
		"quantize MODEL:none.weight --inputs INPUTS":                    "no samples",
		"quantize MODEL:calm.weight --inputs INPUTS --out INPUTS":       "input",
		"quantize MODEL:calm.weight --inputs INPUTS --rotate --python":  "excludes",
		"diff MODEL MODEL --inputs nowhere.safetensors":                 "nowhere",
		"report story-model --algorithm gptq --calibration nowhere.txt": "nowhere",
	} {
		var stdout, stderr bytes.Buffer
		args := strings.Fields(call)
		for i := range args {
			args[i] = strings.NewReplacer("MODEL", model, "INPUTS", inputs).Replace(args[i])
		}
		if status := runWithoutGPU(nil, &stdout, &stderr, args...); status == exitOK || !strings.Contains(stderr.String(), want) {
			t.Errorf("%s: status %d, %s", call, status, &stderr)
		}
	}
}

func TestTheLabRanksByOutputToo(t *testing.T) {
	model, inputs := sampledModel(t)
	scenario := filepath.Join(t.TempDir(), "outputs.yaml")
	settings, _ := json.Marshal(map[string]any{"data": model, "inputs": inputs, "bits": 2, "qmin": 0, "qmax": 1})
	if err := os.WriteFile(scenario, []byte("version: 1\nsteps:\n- set: "+string(settings)+`
- expect: {worst-output-db: {min: 19.99, max: 20.01}, tensor-output-db: {max: 20.01}}
- set: {reverse: true}
- expect: {tensor-output-db: {min: 39.99, max: 40.01}}
`), 0o600); err != nil {
		t.Fatal(err)
	}
	succeed(t, nil, "play", scenario, "--headless")
}
