package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"math"
	"os"
	"strings"
	"testing"
)

const fewTokens = " --backend cpu --context 32 --windows 3 "

func call(t *testing.T, words string) []byte {
	t.Helper()
	return succeed(t, nil, strings.Fields(words)...)
}

// withShortCalibration moves to a new folder with a text, which keeps a search quick.
func withShortCalibration(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("short.txt", bytes.Repeat([]byte("The king had a daughter, and she went to the well. "), 6), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestAPlanGivesItsFiguresInEvalAndInAnExport(t *testing.T) {
	withShortCalibration(t)
	printed := call(t, "plan story-model --budget 3.9 --group 64 --layers layers.1. --algorithm awq --calibration short.txt --out p.yaml --json"+fewTokens)
	var plan struct {
		Commands       []string
		Mixed, Uniform evalFigures
		Layers         []struct{ Format string }
	}
	want := figuresOf(t, printed)
	if err := json.Unmarshal(printed, &plan); err != nil || want.Bits > 3.9 || want.KL != min(plan.Mixed.KL, plan.Uniform.KL) || len(plan.Layers) != 7 {
		t.Fatalf("%s (%v)", printed, err)
	}
	for _, l := range plan.Layers {
		if !strings.HasSuffix(l.Format, "/g64") {
			t.Errorf("--group 64 gave %s", l.Format)
		}
	}
	if got := figuresOf(t, call(t, strings.TrimPrefix(plan.Commands[0], "quantscope")+" --json")); got.KL != want.KL || got.Bytes != want.Bytes {
		t.Errorf("%s gives %+v, and the plan had %+v", plan.Commands[0], got, want)
	}
	call(t, strings.TrimPrefix(plan.Commands[1], "quantscope"))
	if got := figuresOf(t, call(t, "eval story-model --against DIR --json"+fewTokens)); math.Abs(got.KL/want.KL-1) > 1e-3 {
		t.Errorf("the export has KL %g, and the plan %g", got.KL, want.KL)
	}
}

func TestAPlanForLlamaCppNamesEveryTensor(t *testing.T) {
	withShortCalibration(t)
	for range 2 { // it may replace its own files
		call(t, "plan story-model --budget 9 --format q8_0 --layers layers.2.mlp --target llama.cpp --calibration short.txt --out types.txt"+fewTokens)
	}
	types, _ := os.ReadFile("types.txt")
	for _, line := range []string{`^token_embd\.weight$=f16`, `^blk\.2\.ffn_down\.weight$=q8_0`, `^blk\.2\.attn_output\.weight$=f16`} {
		if !strings.Contains(string(types), line+"\n") || bytes.Count(types, []byte("\n")) != 1+4*7 {
			t.Errorf("%s is not in:\n%s", line, types)
		}
	}
	if got := figuresOf(t, call(t, "eval story-model --plan types.txt.yaml --json"+fewTokens)); got.Bits != 8.5 {
		t.Errorf("its plan has %v bits a value", got.Bits)
	}
}

func TestPlanAndExportSayWhatIsWrongAndLeaveNothing(t *testing.T) {
	withShortCalibration(t)
	for words, says := range map[string]string{
		"export story-model":                                                  "needs a new folder",
		"export story-model --out .":                                          "exists already",
		"export story-model --out short.txt":                                  "exists already",
		"export story-model --out no/where":                                   "does not exist",
		"export story-model --out o --format nf4":                             "cannot hold the format nf4",
		"export story-model --out o --plan short.txt":                         "short.txt: it is no plan",
		"export story-model --out o --plan missing.yaml":                      "missing.yaml",
		"plan story-model":                                                    "plan needs a budget",
		"plan story-model --budget 80":                                        "with its unit",
		"plan story-model --budget 0.1MB --out p":                             "no plan is that small",
		"plan story-model --budget 4 --out short.txt":                         "exists already",
		"plan story-model --budget 4 --out no/where":                          "does not exist",
		"plan story-model --budget 4 --group 48":                              "no format to choose from",
		"plan story-model --budget 4 --target vllm":                           "export or llama.cpp",
		"plan story-model --budget 5 --target llama.cpp --algorithm gptq":     "only rounds weights",
		"plan story-model --budget 5 --target llama.cpp --imatrix":            "--imatrix",
		"plan story-model --budget 5 --target llama.cpp --layers blocks,head": "both or neither",
	} {
		var out bytes.Buffer
		if status := runWithoutGPU(nil, &out, &out, strings.Fields(words)...); status == exitOK || !strings.Contains(out.String(), says) {
			t.Errorf("%s: exit status %d: %s", words, status, &out)
		}
	}
	for _, words := range []string{"export story-model --out o", "plan story-model --budget 4 --out p"} {
		var out bytes.Buffer
		a := newApp(nil, &out, &out)
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		a.ctx = ctx
		if status := a.run(strings.Fields(words + fewTokens)); status != exitInterrupted || out.Len() > 0 {
			t.Errorf("%s, stopped: exit status %d: %s", words, status, &out)
		}
	}
	if left, _ := os.ReadDir("."); len(left) != 1 {
		t.Errorf("they left %v", left)
	}
}

func TestAScenarioFindsItsPlan(t *testing.T) {
	folder := t.TempDir() + string(os.PathSeparator)
	for name, text := range map[string]string{
		"p.yaml": "version: 1\nsymmetric: true\nlayers: {layers.0.mlp.up_proj.weight: int3/g32}\n",
		"s.yaml": "version: 1\nsteps:\n- set: {view: language, context: 32, windows: 1, new-tokens: 1, sensitivity: false, plan: p.yaml}\n" +
			"- expect: {weight-bits: 4}\n- set: {plan: none, bits: 6, symmetric: true, group: 32}\n- expect: {weight-bits: 7}\n", // 32 bits of scale a group
	} {
		if err := os.WriteFile(folder+name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	succeed(t, nil, "play", folder+"s.yaml", "--headless")
}
