package names

import (
	"cmp"
	"maps"
	"regexp"
	"strconv"
	"strings"

	"github.com/quantscope/quantscope/internal/tensorfile"
)

// architecture is what llama.cpp's converter does to one kind of model.
type architecture struct {
	// modules gives Hugging Face's name for GGUF's. N stands for a block's number.
	modules map[string]string
	// interleaved tells that it reorders the rows of q and k.
	interleaved bool
	// normOffset is what it adds to the norms' weights, since the model computes x·(1 + weight).
	normOffset float32
}

var llama = map[string]string{
	"token_embd": "embed_tokens", "output_norm": "norm", "output": "lm_head",
	"blk.N.attn_norm":   "layers.N.input_layernorm",
	"blk.N.attn_q":      "layers.N.self_attn.q_proj",
	"blk.N.attn_k":      "layers.N.self_attn.k_proj",
	"blk.N.attn_v":      "layers.N.self_attn.v_proj",
	"blk.N.attn_q_norm": "layers.N.self_attn.q_norm",
	"blk.N.attn_k_norm": "layers.N.self_attn.k_norm",
	"blk.N.attn_output": "layers.N.self_attn.o_proj",
	"blk.N.ffn_norm":    "layers.N.post_attention_layernorm",
	"blk.N.ffn_gate":    "layers.N.mlp.gate_proj",
	"blk.N.ffn_up":      "layers.N.mlp.up_proj",
	"blk.N.ffn_down":    "layers.N.mlp.down_proj",
}

var mixtral = likeLlama(map[string]string{
	"blk.N.ffn_gate_inp":  "layers.N.block_sparse_moe.gate",
	"blk.N.ffn_gate_exps": "layers.N.block_sparse_moe.experts.*.w1",
	"blk.N.ffn_down_exps": "layers.N.block_sparse_moe.experts.*.w2",
	"blk.N.ffn_up_exps":   "layers.N.block_sparse_moe.experts.*.w3",
})

var qwenExperts = likeLlama(map[string]string{
	"blk.N.ffn_gate_inp":       "layers.N.mlp.gate",
	"blk.N.ffn_gate_exps":      "layers.N.mlp.experts.*.gate_proj",
	"blk.N.ffn_up_exps":        "layers.N.mlp.experts.*.up_proj",
	"blk.N.ffn_down_exps":      "layers.N.mlp.experts.*.down_proj",
	"blk.N.ffn_gate_inp_shexp": "layers.N.mlp.shared_expert_gate",
	"blk.N.ffn_gate_shexp":     "layers.N.mlp.shared_expert.gate_proj",
	"blk.N.ffn_up_shexp":       "layers.N.mlp.shared_expert.up_proj",
	"blk.N.ffn_down_shexp":     "layers.N.mlp.shared_expert.down_proj",
})

// postNorms is for models that also normalize after the attention and after the MLP.
var postNorms = likeLlama(map[string]string{
	"blk.N.post_attention_norm": "layers.N.post_attention_layernorm",
	"blk.N.ffn_norm":            "layers.N.pre_feedforward_layernorm",
	"blk.N.post_ffw_norm":       "layers.N.post_feedforward_layernorm",
})

var phi3 = likeLlama(map[string]string{
	"blk.N.attn_qkv": "layers.N.self_attn.qkv_proj",
	"blk.N.ffn_up":   "layers.N.mlp.gate_up_proj",
})

var gpt2 = map[string]string{
	"token_embd": "wte", "position_embd": "wpe", "output_norm": "ln_f", "output": "lm_head",
	"blk.N.attn_norm":   "h.N.ln_1",
	"blk.N.attn_qkv":    "h.N.attn.c_attn",
	"blk.N.attn_output": "h.N.attn.c_proj",
	"blk.N.ffn_norm":    "h.N.ln_2",
	"blk.N.ffn_up":      "h.N.mlp.c_fc",
	"blk.N.ffn_down":    "h.N.mlp.c_proj",
}

func likeLlama(changes map[string]string) map[string]string {
	modules := maps.Clone(llama)
	maps.Copy(modules, changes)
	return modules
}

// architectures goes by general.architecture. Each has a model in testdata that
// the real converter has converted: see scripts/record_diff.py.
var architectures = map[string]architecture{
	"llama":    {modules: mixtral, interleaved: true}, // Mistral and Mixtral too
	"granite":  {modules: llama, interleaved: true},
	"smollm3":  {modules: llama, interleaved: true},
	"qwen2":    {modules: llama},
	"qwen3":    {modules: llama},
	"qwen2moe": {modules: qwenExperts},
	"qwen3moe": {modules: qwenExperts},
	"gemma":    {modules: llama, normOffset: 1},
	"gemma2":   {modules: postNorms, normOffset: 1},
	"gemma3":   {modules: postNorms, normOffset: 1},
	"olmo2":    {modules: postNorms},
	"phi3":     {modules: phi3},
	"gpt2":     {modules: gpt2},
}

// ggufName is a block's number, if any, a module and a parameter.
var ggufName = regexp.MustCompile(`^(?:blk\.(\d+)\.)?(\w+)(\.weight|\.bias)$`)

// Translate returns the name that one in the file is presented under.
func (m *Model) Translate(name string) string {
	parts := ggufName.FindStringSubmatch(name)
	if parts == nil {
		return Bare(name)
	}
	block, module, parameter := parts[1], parts[2], parts[3]
	if block != "" {
		module = "blk.N." + module
	}
	if translated, ok := architectures[m.Architecture].modules[module]; ok {
		return strings.Replace(translated, "N", block, 1) + parameter
	}
	return Bare(name)
}

func (m *Model) translateGGUF(metadata map[string]string) {
	m.Architecture = metadata["general.architecture"]
	arch, known := architectures[m.Architecture]
	if m.Foreign = !known && m.Architecture != ""; !known {
		return
	}
	queries := metadata[m.Architecture+".attention.head_count"]
	heads := map[string]string{".attn_q.": queries, ".attn_k.": cmp.Or(metadata[m.Architecture+".attention.head_count_kv"], queries)}
	var readable []Tensor
	for _, t := range m.Tensors {
		t.Name = m.Translate(t.InFile)
		if t.Name != Bare(t.InFile) && strings.HasSuffix(t.Name, "norm.weight") {
			t.Offset = arch.normOffset
		}
		ok := true
		for module, count := range heads {
			if arch.interleaved && strings.Contains(t.InFile, module) {
				t.Heads, _ = strconv.Atoi(count)
				ok = len(t.Shape) > 0 && t.Heads > 0 && t.Shape[0]%t.Heads == 0 && t.Shape[0]/t.Heads%2 == 0
			}
		}
		if ok {
			readable = append(readable, t)
		} else {
			m.Skipped = append(m.Skipped, tensorfile.Skipped{Name: t.InFile, Reason: "the file gives no number of heads that suits it, so the order of its rows is unknown"})
		}
	}
	m.Tensors = readable
}

var blockNumber = regexp.MustCompile(`\.\d+\.`)

// InGGUF returns the name that a weight has in a GGUF file of an architecture, or else its own.
func InGGUF(architecture, name string) string {
	module := blockNumber.ReplaceAllString(strings.TrimSuffix(name, ".weight"), ".N.")
	for stored, presented := range architectures[architecture].modules {
		if presented == module {
			return strings.Replace(stored, ".N.", blockNumber.FindString(name), 1) + ".weight"
		}
	}
	return name
}
