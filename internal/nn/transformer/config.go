// Package transformer runs decoder-only language models in float32, on any device:
// GPT-2, Llama, Qwen2 and Qwen3. It knows nothing of quantization, but lets a
// caller replace any layer's weight and input, and the keys and values.
package transformer

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/quantscope/quantscope/internal/checkpoint/names"
	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/safetext"
	"github.com/quantscope/quantscope/internal/textfile"
)

// Architectures are the model types that run.
var Architectures = []string{"gpt2", "llama", "qwen2", "qwen3"}

// Config is a model's architecture and sizes.
type Config struct {
	Architecture             string
	Blocks, Width, MLPWidth  int
	Heads, KVHeads, HeadSize int
	Vocabulary, MaxContext   int
	Epsilon                  float32
	// Frequencies are the rotary embedding's, in radians a position. GPT-2 has none.
	Frequencies []float32
	// Tied lets the embedding stand in for a missing head.
	Tied bool
	// Unbiased are the kinds of layer that have no bias, whatever the file holds. GPTQ's packers add one to all.
	Unbiased []string
}

// huggingFace is config.json, with the defaults of transformers.
type huggingFace struct {
	Type       string   `json:"model_type"`
	Classes    []string `json:"architectures"`
	Vocabulary int      `json:"vocab_size"`
	Tied       *bool    `json:"tie_word_embeddings"`

	Blocks     int        `json:"num_hidden_layers"`
	Width      int        `json:"hidden_size"`
	MLPWidth   int        `json:"intermediate_size"`
	Heads      int        `json:"num_attention_heads"`
	KVHeads    int        `json:"num_key_value_heads"`
	HeadSize   int        `json:"head_dim"`
	MaxContext int        `json:"max_position_embeddings"`
	Epsilon    float32    `json:"rms_norm_eps"`
	Theta      float64    `json:"rope_theta"`
	Rope       ropeConfig `json:"rope_parameters"`
	Scaling    ropeConfig `json:"rope_scaling"` // its name before transformers 5
	LayerTypes []string   `json:"layer_types"`
	// RopeContext overrides the rope's own.
	RopeContext   float64 `json:"original_max_position_embeddings"`
	AttentionBias bool    `json:"attention_bias"`
	MLPBias       bool    `json:"mlp_bias"`

	GPTBlocks   int     `json:"n_layer"`
	GPTWidth    int     `json:"n_embd"`
	GPTMLPWidth int     `json:"n_inner"`
	GPTHeads    int     `json:"n_head"`
	GPTContext  int     `json:"n_positions"`
	GPTEpsilon  float32 `json:"layer_norm_epsilon"`
}

type ropeConfig struct {
	Type    string  `json:"rope_type"`
	OldType string  `json:"type"`
	Theta   float64 `json:"rope_theta"`
	Factor  float64 `json:"factor"`
	Low     float64 `json:"low_freq_factor"`
	High    float64 `json:"high_freq_factor"`
	Context float64 `json:"original_max_position_embeddings"`
}

// fixedKeys would change the result with any value but these, at any depth of config.json.
// null, false and an empty list or object always pass, unless a key's only value is true.
var fixedKeys = map[string][]any{
	"hidden_act":          {"silu", "swish"},
	"activation_function": {"gelu_new", "gelu_pytorch_tanh", "gelu_fast"},
	"scale_attn_weights":  {true}, "is_causal": {true}, "do_layer_norm_before": {true},
	"partial_rotary_factor": {1.0},

	"scale_attn_by_inverse_layer_idx": nil, "add_cross_attention": nil, "pruned_heads": nil,
	"use_sliding_window": nil, "rope_interleaved": nil, "mrope_section": nil, "auto_map": nil,
	// A quantized model that does more than store its weights in fewer bits.
	"input_activations": nil, "output_activations": nil, "kv_cache_scheme": nil, "transform_config": nil, "activation_scheme": nil,
	"load_in_8bit": nil, "activations": nil, "activation_scale_ub": nil,
}

func checkFixedKeys(object map[string]any) error {
	for _, key := range slices.Sorted(maps.Keys(object)) {
		value := object[key]
		text, _ := json.Marshal(value)
		if allowed, fixed := fixedKeys[key]; fixed {
			unset := slices.Contains([]string{"null", "{}", "[]"}, string(text)) || value == false && !slices.Contains(allowed, true)
			if !unset && !slices.Contains(allowed, value) {
				return unsupported(key, string(textfile.UnquoteNonFinite(text)))
			}
		} else if inner, ok := value.(map[string]any); ok && key != "task_specific_params" {
			if err := checkFixedKeys(inner); err != nil {
				return err
			}
		}
	}
	return nil
}

func unsupported(key, value string) error {
	return fmt.Errorf("%s is %s, which changes the result and is not supported", key, safetext.Quoted(strings.Trim(value, `"`)))
}

func checkArchitecture(name string) error {
	if !slices.Contains(Architectures, name) {
		return fmt.Errorf("the architecture %s cannot be run; these can: %s", safetext.Quoted(name), strings.Join(Architectures, ", "))
	}
	return nil
}

// ParseConfig reads a Hugging Face config.json.
func ParseConfig(text []byte) (Config, error) {
	var keys map[string]any
	text = textfile.QuoteNonFinite(text)
	if err := textfile.ParseJSON(text, &keys); err != nil {
		return Config{}, err
	}
	architecture, ok := keys["model_type"].(string)
	if !ok {
		return Config{}, errors.New("there is no model_type, so the architecture is unknown")
	}
	if architecture == "opt" && keys[names.ConvertedFrom] == "gpt2" { // as export writes it
		architecture = "gpt2"
	}
	h := huggingFace{Epsilon: 1e-6, Theta: 10000, GPTBlocks: 12, GPTWidth: 768, GPTHeads: 12, GPTContext: 1024, GPTEpsilon: 1e-5}
	if err := cmp.Or(checkArchitecture(architecture), checkFixedKeys(keys), textfile.ParseJSON(text, &h)); err != nil {
		return Config{}, err
	}
	for _, class := range h.Classes {
		if !strings.HasSuffix(class, "ForCausalLM") && !strings.HasSuffix(class, "LMHeadModel") {
			return Config{}, fmt.Errorf("it is a %s, which does not predict the next token", safetext.Quoted(class))
		}
	}
	for _, kind := range h.LayerTypes {
		if kind != "full_attention" {
			return Config{}, unsupported("layer_types", kind)
		}
	}
	if architecture == "gpt2" {
		width := cmp.Or(h.Width, h.GPTWidth) // transformers lets the other models' names override GPT-2's
		c := Config{
			Architecture: architecture, Vocabulary: cmp.Or(h.Vocabulary, 50257), Tied: h.Tied == nil || *h.Tied,
			Blocks: cmp.Or(h.Blocks, h.GPTBlocks), Width: width, MLPWidth: cmp.Or(h.GPTMLPWidth, 4*width),
			Heads: cmp.Or(h.Heads, h.GPTHeads), MaxContext: cmp.Or(h.MaxContext, h.GPTContext), Epsilon: h.GPTEpsilon,
			Unbiased: []string{"head"},
		}
		return c, c.complete(0)
	}
	c := Config{
		Architecture: h.Type, Vocabulary: h.Vocabulary, Tied: h.Tied != nil && *h.Tied,
		Blocks: h.Blocks, Width: h.Width, MLPWidth: h.MLPWidth, Heads: h.Heads, KVHeads: h.KVHeads, HeadSize: h.HeadSize,
		MaxContext: cmp.Or(h.MaxContext, 2048), Epsilon: h.Epsilon, Unbiased: h.unbiased(),
	}
	if h.Type != "llama" {
		c.MaxContext = cmp.Or(h.MaxContext, 32768)
	}
	if h.Type == "qwen3" {
		c.HeadSize = cmp.Or(c.HeadSize, 128)
	}
	rope := cmp.Or(h.Scaling, h.Rope)
	rope.Context = cmp.Or(h.RopeContext, rope.Context)
	if err := c.complete(cmp.Or(rope.Theta, h.Theta)); err != nil {
		return Config{}, err
	}
	return c, rope.scale(c.Frequencies)
}

func (h *huggingFace) unbiased() []string {
	kinds := []string{"head"}
	if h.Type == "qwen2" {
		kinds = append(kinds, "o")
	} else if !h.AttentionBias {
		kinds = append(kinds, "q", "k", "v", "o")
	}
	if h.Type != "llama" || !h.MLPBias {
		kinds = append(kinds, "gate", "up", "down")
	}
	return kinds
}

// scale slows Llama 3's long waves by Factor, keeps the short ones, and blends those between.
func (r *ropeConfig) scale(frequencies []float32) error {
	switch kind := cmp.Or(r.Type, r.OldType, "default"); {
	case kind == "default":
		return nil
	case kind != "llama3":
		return unsupported("rope_type", kind)
	case r.Factor <= 0 || r.High <= r.Low || r.Context <= 0:
		return errors.New("the llama3 rope scaling needs factor, low_freq_factor < high_freq_factor and original_max_position_embeddings")
	}
	for i, f := range frequencies {
		turns := r.Context * float64(f) / (2 * math.Pi)
		kept := min(max((turns-r.Low)/(r.High-r.Low), 0), 1)
		frequencies[i] = float32(float64(f) * (kept + (1-kept)/r.Factor))
	}
	return nil
}

// complete checks the sizes, and fills in those that follow from others.
func (c *Config) complete(theta float64) error {
	c.KVHeads, c.HeadSize = cmp.Or(c.KVHeads, c.Heads), cmp.Or(c.HeadSize, c.Width/max(c.Heads, 1))
	for _, size := range []struct {
		name        string
		value, most int
	}{
		{"number of blocks", c.Blocks, 1 << 10}, {"width", c.Width, 1 << 20}, {"MLP's width", c.MLPWidth, 1 << 20},
		{"number of heads", c.Heads, 1 << 12}, {"number of key heads", c.KVHeads, c.Heads}, {"head size", c.HeadSize, device.MaxHeadSize},
		{"vocabulary", c.Vocabulary, 1 << 22}, {"context", c.MaxContext, 1 << 30},
	} {
		if size.value < 1 || size.value > size.most {
			return fmt.Errorf("the %s is %d, but must be 1 to %d", size.name, size.value, size.most)
		}
	}
	switch {
	case c.Heads%c.KVHeads != 0 || c.HeadSize%2 != 0 || c.isGPT2() && c.Heads*c.HeadSize != c.Width:
		return fmt.Errorf("%d heads of %d, with %d key heads, do not suit a width of %d", c.Heads, c.HeadSize, c.KVHeads, c.Width)
	case !(c.Epsilon >= 0):
		return fmt.Errorf("the norms' epsilon is %v, but must not be negative", c.Epsilon)
	case c.isGPT2():
		return nil
	case !(theta > 0):
		return fmt.Errorf("the rope's base is %v, but must be positive", theta)
	}
	c.Frequencies = make([]float32, c.HeadSize/2)
	for i := range c.Frequencies {
		c.Frequencies[i] = 1 / float32(math.Pow(theta, float64(2*i)/float64(c.HeadSize)))
	}
	return nil
}

func (c *Config) isGPT2() bool { return c.Architecture == "gpt2" }
