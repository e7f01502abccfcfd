package transformer_test

import (
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/quantscope/quantscope/internal/compute"
	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/devicetest"
	"github.com/quantscope/quantscope/internal/nn/transformer"
	"github.com/quantscope/quantscope/internal/tensorfile"
	"github.com/quantscope/quantscope/quant"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// describe opens a fixture, with pairs of old and new text replaced in its configuration.
func describe(t *testing.T, name string, edits ...string) (*transformer.Model, error) {
	text := string(must(os.ReadFile("testdata/" + name + "/config.json")))
	config, err := transformer.ParseConfig([]byte(strings.NewReplacer(edits...).Replace(text)))
	if err != nil {
		return nil, err
	}
	file := must(tensorfile.Open("testdata/" + name))
	t.Cleanup(func() { file.Close() })
	return transformer.Describe(config, file)
}

func recorded(name string) (tokens []int32, logits []float32) {
	file := must(tensorfile.Open("testdata/" + name + ".logits.safetensors"))
	defer file.Close()
	for _, id := range must(file.Read(nil, "tokens")) {
		tokens = append(tokens, int32(id))
	}
	return tokens, must(file.Read(nil, "logits"))
}

func checkLogits(t *testing.T, p *transformer.Pass, s transformer.Stream, tokens []int32, want []float32) {
	t.Helper()
	s.Matrix = p.Matrix(len(tokens), p.Width)
	logits, got := p.Matrix(len(tokens), p.Vocabulary), make([]float32, len(tokens)*p.Vocabulary)
	for _, err := range []error{p.Run(t.Context(), s, tokens), p.Logits(logits, s.Matrix), compute.KernelsOf(p.Device).Download(device.Bytes(got), logits.Data)} {
		if err != nil {
			t.Fatal(err)
		}
	}
	for i, v := range got {
		if !(math.Abs(float64(v-want[i])) < 2e-5) {
			t.Fatalf("logit %d of token %d is %v, want %v", i%p.Vocabulary, i/p.Vocabulary, v, want[i])
		}
	}
}

func TestLogitsEqualThoseOfTransformers(t *testing.T) {
	devicetest.Each(t, func(t *testing.T, d *quant.Device) {
		for _, name := range []string{"gpt2", "llama", "llama3", "qwen2", "qwen3"} {
			t.Run(name, func(t *testing.T) {
				m := must(describe(t, name))
				if err := m.Load(t.Context(), d); err != nil {
					t.Fatal(err)
				}
				defer m.Free()
				tokens, want := recorded(name)
				p := must(m.NewPass(len(tokens), len(tokens)/2))
				defer p.Free()
				checkLogits(t, p, transformer.Stream{Sequences: 2}, tokens, want)

				// The first sequence again, through the cache: a prompt, and then a token at a time.
				cache := must(p.NewCache())
				for n := 5; cache.Len < len(tokens)/2; n = 1 {
					checkLogits(t, p, transformer.Stream{Sequences: 1, Cache: cache}, tokens[cache.Len:][:n], want[cache.Len*m.Vocabulary:])
				}
			})
		}
	})
}

func TestATiedHeadCountsOnce(t *testing.T) {
	m := must(describe(t, "llama"))
	if want := 40*24 + 2*(2*24*24+2*12*24+3*20*24+2*24) + 24; m.Parameters != want || m.StoredBytes != int64(2*want) {
		t.Errorf("%d parameters in %d bytes, want %d of two bytes", m.Parameters, m.StoredBytes, want)
	}
}

func TestTheOlderNamesOfTheRopeGiveTheSameFrequencies(t *testing.T) {
	older := must(describe(t, "llama3", `"rope_parameters"`, `"rope_theta": 50, "rope_scaling"`, `"rope_theta"`, `"unused"`, `"rope_type"`, `"type"`))
	if want := must(describe(t, "llama3")).Frequencies; !slices.Equal(older.Frequencies, want) {
		t.Errorf("got %v, want %v", older.Frequencies, want)
	}
}

func TestAnEmptyOlderRopeLeavesTheNewerOne(t *testing.T) {
	both := must(describe(t, "llama3", `"use_cache"`, `"rope_scaling": {}, "use_cache"`))
	if want := must(describe(t, "llama3")).Frequencies; !slices.Equal(both.Frequencies, want) {
		t.Errorf("got %v, want %v", both.Frequencies, want)
	}
}

// In transformers 5 that key overrides the rope's own.
func TestTheRopesFirstContextMayStandOutsideIt(t *testing.T) {
	const key = `"original_max_position_embeddings"`
	outside, inside := must(describe(t, "llama3", `"use_cache"`, key+`: 64, "use_cache"`)), must(describe(t, "llama3", key, key+`: 64, "unused"`))
	if !slices.Equal(outside.Frequencies, inside.Frequencies) || slices.Equal(inside.Frequencies, must(describe(t, "llama3")).Frequencies) {
		t.Errorf("got %v, want %v", outside.Frequencies, inside.Frequencies)
	}
}

// transformers builds its layers from the configuration, and passes over a tensor that none of them takes.
func TestABiasCountsOnlyIfTheConfigurationHasIt(t *testing.T) {
	for key, left := range map[string]string{"attention_bias": ".mlp.", "mlp_bias": ".self_attn."} {
		biases := 0
		for _, tensor := range must(describe(t, "llama3", key+`": true`, key+`": false`)).Tensors() {
			if strings.HasSuffix(tensor.Name, ".bias") {
				if biases++; !strings.Contains(tensor.Name, left) {
					t.Errorf("without %s it reads %s", key, tensor.Name)
				}
			}
		}
		if biases == 0 {
			t.Errorf("without %s it reads no bias at all", key)
		}
	}
}

func TestGPT2TakesTheOtherModelsNameForItsHeads(t *testing.T) {
	if m := must(describe(t, "gpt2", `"use_cache"`, `"num_attention_heads": 4, "use_cache"`)); m.Heads != 4 {
		t.Errorf("%d heads, want 4", m.Heads)
	}
}

func TestWhatWouldChangeTheResultIsRefusedByName(t *testing.T) {
	const anywhere = `"use_cache"`
	for _, c := range []struct{ model, from, to, says string }{
		{"llama", `"llama"`, `"mistral"`, "mistral"},
		{"llama", `"silu"`, `"relu"`, "hidden_act"},
		{"llama", "ForCausalLM", "ForSequenceClassification", "does not predict"},
		{"llama", `"default"`, `"yarn"`, "yarn"},
		{"llama", `"rope_type"`, `"partial_rotary_factor": 0.5, "rope_type"`, "partial_rotary_factor"},
		{"llama", anywhere, `"auto_map": {"AutoModel": "own.Model"}, ` + anywhere, "auto_map"},
		{"llama", anywhere, `"quantization_config": {"config_groups": {"g": {"input_activations": {"num_bits": 8}}}}, ` + anywhere, "input_activations"},
		{"llama", `"tie_word_embeddings": true`, `"tie_word_embeddings": false`, "lm_head"},
		{"llama", `"num_hidden_layers": 2`, `"num_hidden_layers": 1`, "layers.1."},
		{"llama", `"num_hidden_layers": 2`, `"num_hidden_layers": 3`, "layers.2."},
		{"llama", `"num_hidden_layers": 2`, `"num_hidden_layers": 2000000000`, "number of blocks"},
		{"llama", `"intermediate_size": 20`, `"intermediate_size": 21`, "gate_proj"},
		{"llama", anywhere, `"quantization_config": {"load_in_8bit": true}, ` + anywhere, "load_in_8bit"},
		{"llama", `"model_type"`, `"kind"`, "no model_type"},
		{"llama", `"rms_norm_eps": `, `"rms_norm_eps": -`, "epsilon"},
		{"llama", `"num_hidden_layers": 2`, `"num_hidden_layers": 2.0`, "num_hidden_layers holds a JSON number 2.0, where a whole number belongs"},
		{"llama", `"attention_bias": false`, `"attention_bias": False`, "line 5 is no JSON"},
		{"qwen2", `"use_sliding_window": false`, `"use_sliding_window": true`, "use_sliding_window"},
		{"qwen3", "full_attention", "sliding_attention", "sliding_attention"},
		{"gpt2", `"scale_attn_weights": true`, `"scale_attn_weights": false`, "scale_attn_weights"},
		{"gpt2", `"gelu_new"`, `"gelu"`, "activation_function"},
	} {
		if _, err := describe(t, c.model, c.from, c.to); err == nil || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%s: got %v, want an error with %q", c.to, err, c.says)
		}
	}
}

func FuzzParseConfig(f *testing.F) {
	for _, name := range []string{"gpt2", "llama3", "qwen3"} {
		f.Add(must(os.ReadFile("testdata/" + name + "/config.json")))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		if c, err := transformer.ParseConfig(text); err == nil && (c.Heads%c.KVHeads != 0 || c.HeadSize > device.MaxHeadSize) {
			t.Errorf("accepted %+v", c)
		}
	})
}
