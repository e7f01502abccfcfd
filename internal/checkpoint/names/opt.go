package names

import (
	"regexp"
	"slices"
	"strings"
)

// OPT with GPT-2's activation is GPT-2 in Linear layers, and export writes it so.
// Other OPT models keep their own names.
const (
	// ConvertedFrom is the key that says "gpt2" in such a model's config.json, and in its files' metadata.
	ConvertedFrom = "converted_from"
	// Positions is GPT-2's table, before which OPT has OPTPadding rows that it never reads.
	Positions  = "wpe.weight"
	OPTPadding = 2
)

// optModules goes by GPT-2's names, within a block or outside.
var optModules = map[string][]string{
	"wte": {"embed_tokens"}, "wpe": {"embed_positions"}, "ln_f": {"final_layer_norm"},
	"ln_1":        {"self_attn_layer_norm"},
	"attn.c_attn": {"self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"},
	"attn.c_proj": {"self_attn.out_proj"},
	"ln_2":        {"final_layer_norm"},
	"mlp.c_fc":    {"fc1"},
	"mlp.c_proj":  {"fc2"},
}

var (
	gpt2Name = regexp.MustCompile(`^(h\.\d+\.)?(.+)(\.weight|\.bias)$`)
	optName  = regexp.MustCompile(`^model\.decoder\.(layers\.\d+\.)?(.+)(\.weight|\.bias)$`)
)

// InOPT returns the name that a tensor of GPT-2's has there, or those of the equal parts that its rows go to.
func InOPT(name string) (stored []string) {
	if parts := gpt2Name.FindStringSubmatch(name); parts != nil {
		for _, module := range optModules[parts[2]] {
			stored = append(stored, "model.decoder."+strings.Replace(parts[1], "h", "layers", 1)+module+parts[3])
		}
	}
	return stored
}

// fromOPT is the reverse of InOPT, and is empty for any other name.
func fromOPT(stored string) string {
	if parts := optName.FindStringSubmatch(stored); parts != nil {
		for module, modules := range optModules {
			outside := slices.Contains([]string{"wte", "wpe", "ln_f"}, module)
			if slices.Contains(modules, parts[2]) && outside == (parts[1] == "") {
				return strings.Replace(parts[1], "layers", "h", 1) + module + parts[3]
			}
		}
	}
	return ""
}

func (m *Model) translateOPT() {
	inFile := map[string]Tensor{}
	for _, t := range m.Tensors {
		inFile[t.InFile] = t
	}
	var translated []Tensor
	for _, t := range m.Tensors {
		name := fromOPT(t.InFile)
		var parts []Tensor
		for _, stored := range InOPT(name) {
			parts = append(parts, inFile[stored])
		}
		switch unlike := func(p Tensor) bool { return len(p.Shape) == 0 || !slices.Equal(p.Shape, t.Shape) }; {
		case name == "" || slices.ContainsFunc(parts, unlike): // it keeps its name
		case t.InFile != parts[0].InFile:
			continue
		case len(parts) > 1:
			t.Name, t.Parts, t.Shape = name, parts, slices.Concat([]int{len(parts) * t.Shape[0]}, t.Shape[1:])
			for _, part := range parts[1:] {
				t.Bytes += part.Bytes
			}
		case name == Positions && len(t.Shape) == 2 && t.Shape[0] > OPTPadding:
			t.Name, t.Padding, t.Shape = name, OPTPadding*t.Shape[1], []int{t.Shape[0] - OPTPadding, t.Shape[1]}
		default:
			t.Name = name
		}
		translated = append(translated, t)
	}
	m.Tensors = translated
}
