package cli

import (
	"bytes"
	"encoding/json"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/quantscope/quantscope/internal/tensorfile"
)

func bellCurve(name string, seed uint64, shape ...int) tensorfile.Array {
	random, values := rand.New(rand.NewPCG(seed, 0)), make([]float32, tensorfile.Info{Shape: shape}.Len())
	for i := range values {
		values[i] = float32(random.NormFloat64())
	}
	return tensorfile.Array{Name: name, Shape: shape, Data: values}
}

func saveArrays(t *testing.T, name string, arrays ...tensorfile.Array) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := tensorfile.Save(path, arrays); err != nil {
		t.Fatal(err)
	}
	return path
}

type reported struct {
	Tensors []map[string]any
	Total   map[string]float64
	Notes   []string
}

func (r reported) line(name string) map[string]any {
	return r.Tensors[slices.IndexFunc(r.Tensors, func(t map[string]any) bool { return t["name"] == name })]
}

func reportOn(t *testing.T, path, settings string) (r reported) {
	t.Helper()
	if err := json.Unmarshal(succeed(t, nil, append([]string{"report", path, "--json"}, strings.Fields(settings)...)...), &r); err != nil {
		t.Fatal(err)
	}
	return r
}

func TestAReportIsOfTheModel(t *testing.T) {
	path := saveArrays(t, "last.safetensors",
		bellCurve("embed.weight", 1, 16, 32), bellCurve("fc.weight", 2, 32, 32), bellCurve("fc.bias", 3, 32), bellCurve("bn.running_var", 4, 32),
		bellCurve("head.weight", 1, 16, 32), bellCurve("output.weight", 5, 16, 32), bellCurve("ema.fc.weight", 6, 32, 32),
		tensorfile.Array{Name: "optimizer.state.0.exp_avg", Shape: []int{3, 1}, Data: []float32{1e6, 1, 1}},
		tensorfile.Array{Name: "proj.weight", Shape: []int{2, 2}, Data: []int32{1, 2, 3, 1 << 20}})
	r := reportOn(t, path, "--bits 4 --min-sqnr 10")
	if want := 4.0 * (2*16*32 + 32*32 + 2*32); len(r.Tensors) != 9 || r.Total["bytes"] != want || r.Total["wiped_rows"] != 0 {
		t.Errorf("%d tensors, and the total %v; want %v bytes", len(r.Tensors), r.Total, want)
	}
	if head := r.line("head.weight"); head["tied_to"] != "embed.weight" || head["in_model"] != false || r.line("output.weight")["in_model"] != true {
		t.Errorf("only the head equals the embedding: %v", r.Tensors)
	}
	if codes := r.line("proj.weight"); codes["role"] != "codes" || codes["sqnr_db"] != nil || !strings.Contains(r.Notes[0], "proj.weight") {
		t.Errorf("codes are scored: %v, with the notes %q", codes, r.Notes)
	}
	for name, stays := range map[string]bool{"fc.bias": true, "bn.running_var": true, "fc.weight": false} {
		if choice := r.line(name)["cheapest"].(map[string]any)["choice"]; (choice == "as stored") != stays {
			t.Errorf("the advice for %s is %v", name, choice)
		}
	}
	if text := string(succeed(t, nil, "report", path, "--bits", "4")); strings.Contains(text, "exp_avg") || !strings.Contains(text, "optimizer state (1 tensor, 12 B)") {
		t.Error(text)
	}
	for settings, bytes := range map[string]float64{"--roles ema": 4096, "--filter exp_avg": 12, "--filter head": 2048, "--roles weight": 8192} {
		if got := reportOn(t, path, settings).Total["bytes"]; got != bytes {
			t.Errorf("%s: %v bytes, want %v", settings, got, bytes)
		}
	}
	if notes := reportOn(t, path, "--filter exp_avg").Notes; len(notes) != 1 || !strings.Contains(notes[0], "optimizer state") {
		t.Errorf("the notes are %q", notes)
	}
}

// Stacked experts must give what their rows give as one matrix, and on another axis what any tensor does.
func TestARowOfStackedExpertsIsOneExperts(t *testing.T) {
	experts := bellCurve("experts.up_proj", 1, 3, 4, 48)
	experts.Data.([]float32)[0] = 1000
	path := saveArrays(t, "moe.safetensors", experts,
		tensorfile.Array{Name: "matrix", Shape: []int{12, 48}, Data: experts.Data}, tensorfile.Array{Name: "conv.weight", Shape: experts.Shape, Data: experts.Data})
	for settings, twin := range map[string]string{
		"": "matrix", "--axis 0": "matrix", "--group 32": "matrix", "--format q4_0": "matrix", "--axis 1": "conv.weight", "--axis 2": "conv.weight", "--axis -3": "conv.weight",
	} {
		settings = "--bits 4 --symmetric " + settings
		r := reportOn(t, path, settings+" --min-sqnr 15")
		line := r.line(experts.Name)
		var alone map[string]any
		if err := json.Unmarshal(succeed(t, nil, append([]string{"quantize", path + ":" + experts.Name, "--json"}, strings.Fields(settings)...)...), &alone); err != nil {
			t.Fatal(err)
		}
		for _, field := range []string{"sqnr_db", "bits_per_value"} {
			if line[field] != r.line(twin)[field] || line[field] != alone[field] {
				t.Errorf("%s: %s is %v, but %v for %s and %v by quantize", settings, field, line[field], r.line(twin)[field], twin, alone[field])
			}
		}
		if line["rows"] != 12.0 || !reflect.DeepEqual(alone["shape"], line["shape"]) || !reflect.DeepEqual(line["cheapest"], r.line("matrix")["cheapest"]) {
			t.Errorf("%s: %v, and by quantize the shape %v", settings, line, alone["shape"])
		}
	}
	// The outlier wipes out every row but its own; with a scale for each expert, the others of its expert.
	for settings, wiped := range map[string]float64{"": 11, "--axis -3": 3, "--axis 0": 0} {
		if got := reportOn(t, path, "--bits 4 --symmetric "+settings).line(experts.Name)["wiped_rows"]; got != wiped {
			t.Errorf("%q wipes %v rows, want %v", settings, got, wiped)
		}
	}
}

func TestAdviceFitsTheRows(t *testing.T) {
	path := saveArrays(t, "model.safetensors", bellCurve("fits", 1, 43, 64), bellCurve("ragged", 1, 64, 43), bellCurve("patches", 1, 43, 16, 4))
	r := reportOn(t, path, "--symmetric --min-sqnr 21 --format q4_0")
	for name, fits := range map[string]bool{"fits": true, "ragged": false, "patches": false} {
		line := r.line(name)
		if choice := line["cheapest"].(map[string]any)["choice"]; (choice == "q4_0") != fits || (line["note"] == nil) != fits {
			t.Errorf("%s gets %v, with the note %v", name, choice, line["note"])
		}
	}
}

func TestAStepInTheModelViewHasItsNumbers(t *testing.T) {
	path := filepath.Join(t.TempDir(), "demo.yaml")
	scenario := "version: 1\nsettings: {data: 'toy-model:head.weight', bits: 4}\nsteps:\n  - say: One tensor.\n  - set: {view: model, tensor: conv.weight}\n"
	if err := os.WriteFile(path, []byte(scenario), 0o600); err != nil {
		t.Fatal(err)
	}
	var steps [2]struct {
		Hidden   bool `json:"tensor_hidden"`
		Selected string
		Model    map[string]float64
	}
	decoder := json.NewDecoder(bytes.NewReader(succeed(t, nil, "play", path, "--json")))
	for i := range steps {
		if err := decoder.Decode(&steps[i]); err != nil {
			t.Fatal(err)
		}
	}
	want := reportOn(t, "toy-model", "--bits 4").line("conv.weight")["sqnr_db"].(float64)
	if last := steps[1]; steps[0].Hidden || steps[0].Model != nil || !last.Hidden || last.Selected != "conv.weight" || math.Abs(last.Model["tensor_sqnr_db"]-want) > 1e-9 {
		t.Errorf("%+v, want %v dB", steps, want)
	}
}

func TestAStepInTheLayerViewHasItsNumbers(t *testing.T) {
	path := filepath.Join(t.TempDir(), "demo.yaml")
	scenario := "version: 1\nsettings: {view: layer, bits: 4, axis: 0}\nsteps:\n  - round-columns: 30\n"
	if err := os.WriteFile(path, []byte(scenario), 0o600); err != nil {
		t.Fatal(err)
	}
	var step struct {
		Hidden bool `json:"tensor_hidden"`
		Layer  map[string]float64
	}
	if err := json.Unmarshal(succeed(t, nil, "play", path, "--json"), &step); err != nil || !step.Hidden || step.Layer["columns_rounded"] != 30 {
		t.Errorf("%+v, %v; want the tensor hidden, and 30 columns rounded", step, err)
	}
}

func TestAQuantizedWeightSaysSo(t *testing.T) {
	path := filepath.Join("..", "tensorfile", "gguf", "testdata", "types.gguf")
	r := reportOn(t, path, "--min-sqnr 200")
	i := slices.IndexFunc(r.Tensors, func(t map[string]any) bool { return t["stored"] == "q4_0" })
	if i < 0 || r.Tensors[i]["stored_bits_per_value"] != 4.5 || !strings.Contains(strings.Join(r.Notes, " "), "quantscope diff") {
		t.Fatalf("no q4_0 at 4.5 bits in %v, or no warning in %q", r.Tensors, r.Notes)
	}
	var stdout, stderr bytes.Buffer
	runWithoutGPU(nil, &stdout, &stderr, "quantize", path+":"+r.Tensors[i]["name"].(string))
	if !strings.Contains(stderr.String(), "quantizing it again") {
		t.Error(&stderr)
	}
}
