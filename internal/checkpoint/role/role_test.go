package role_test

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/quantscope/quantscope/internal/checkpoint/role"
	"github.com/quantscope/quantscope/internal/tensorfile"
)

// infoOf reads a shape such as 4x8, with its type after a colon unless that is float32.
func infoOf(name, shape string) tensorfile.Info {
	sizes, dtype, typed := strings.Cut(shape, ":")
	if !typed {
		dtype = "float32"
	}
	info := tensorfile.Info{Name: name, DType: dtype, Shape: []int{}}
	for size := range strings.SplitSeq(sizes, "x") {
		if n, err := strconv.Atoi(size); err == nil {
			info.Shape = append(info.Shape, n)
		}
	}
	return info
}

// Each line is a name, a shape and a role, with + if it is part of the model.
var files = map[string]string{
	"Lightning": `
		state_dict.0.weight 200x32 weight+
		state_dict.2.weight 32 bias-or-norm+
		state_dict.2.running_var 32 buffer+
		state_dict.2.num_batches_tracked -:int64 buffer+
		state_dict.logit_scale - bias-or-norm+
		ema.0.weight 200x32 ema
		ema.2.running_var 32 ema
		callbacks.ModelCheckpoint.best_model_score - buffer
		optimizer_states.0.state.0.step - optimizer
		optimizer_states.0.state.0.exp_avg 200x32 optimizer
		accuracies 10 buffer
		rng_state 5056:uint8 buffer`,
	"a plain training loop": `
		net.fc.weight 8x32 weight+
		net.logit_scale - bias-or-norm+
		opt.state.fc.weight.row_var 8x1 optimizer
		opt_d.state.fc.bias.variance 8 optimizer
		best - buffer
		history 100 buffer`,
	"FX, converted": `
		fc_input_scale_0 - quantizer
		fc_input_zero_point_0 -:int64 quantizer
		fc.weight 8x32 weight+
		fc.weight_axis -:int32 quantizer
		fc.weight_qscheme -:int32 quantizer
		block.layer_scale_1 8 bias-or-norm+`,
	"timm": `
		state_dict.cls_token 1x1x64 bias-or-norm+
		state_dict.pos_embed 1x17x64 weight+
		state_dict.blocks.0.ls1.gamma 64 bias-or-norm+
		state_dict.blocks.0.attn.relative_position_index 49x49:int64 buffer
		state_dict.blocks.0.attn.relative_position_bias_table 169x3 weight+
		state_dict.blocks.0.attn_mask 4x49x49 buffer
		state_dict.blocks.1.ema.conv.weight 17x64 weight+
		state_dict.head.weight 1x64 weight+
		state_dict_ema.pos_embed 1x17x64 ema
		optimizer.state.0.momentum_buffer 1x17x64 optimizer`,
	"Hugging Face": `
		h.0.attn.bias 1x1x64x64 buffer
		h.0.attn.masked_bias - buffer
		h.0.attn.c_attn.bias 96 bias-or-norm+
		h.0.ln_1.weight 32 bias-or-norm+
		embeddings.position_ids 1x512:int64 buffer
		layers.0.rotary_emb.inv_freq 32 buffer
		layers.0.q_norm.weight 8x64 bias-or-norm+
		layers.0.experts.down_proj_bias 4x64 bias-or-norm+
		layers.0.relative_attention_bias.weight 32x8 weight+
		lstm.weight_ih_l0 64x16 weight+
		opt_model.fc1.weight 8x8 weight+`,
	"diffusion": `
		alphas_cumprod 1000 buffer
		quant_conv.weight 8x8x1x1 weight+
		quantizer.codebook.embed 64x8 weight+
		blocks.0.norm1.linear.weight 48x8 weight+
		blocks.0.query_norm.scale 8 bias-or-norm+
		model_ema.decay - ema
		model_ema.blocks0norm1linearweight 48x8 ema`,
	"GGUF": `
		token_embd.weight 64x32:q8_0 weight+
		rope_freqs.weight 16 buffer
		blk.0.attn_norm.weight 32 bias-or-norm+`,
	"only an EMA copy": `
		ema.model.0.weight 8x8 weight+
		ema.model.0.bias 8 bias-or-norm+
		ema.decay - buffer`,
	"only optimizer state": `
		state.0.step - optimizer
		state.0.sum 8x8 optimizer
		state.1.state1 8x8:uint8 optimizer`,
	"QAT": `
		conv.weight 8x8x3x3 weight+
		conv.weight_fake_quant.scale 8 quantizer
		conv.activation_post_process.activation_post_process.eps 1 quantizer
		quant.scale 1 quantizer
		quant.zero_point 1:int64 quantizer
		fc.weight 8x8:qint8 weight+
		fc.input_scale - quantizer`,
	"unexplained codes": `
		a.qweight 8x8:int32 codes
		a.scales 1x8 quantizer
		a.g_idx 64:int32 quantizer
		b.weight 64x1:uint8 codes
		b.table 8x8:int16 codes
		b.bias 8 bias-or-norm+`,
	"plain arrays": `
		arr_0 100 weight+
		x 8x8 weight+
		labels 8:int64 buffer`,
	"plain integers": `
		images 8x8:uint8 weight+`,
	"odd names": `
		. 3 weight+
		_ 3x3 weight+`,
}

func TestRoles(t *testing.T) {
	for kind, lines := range files {
		var tensors []tensorfile.Info
		var want []role.Label
		for line := range slices.Chunk(strings.Fields(lines), 3) {
			r, inModel := strings.CutSuffix(line[2], "+")
			tensors, want = append(tensors, infoOf(line[0], line[1])), append(want, role.Label{Role: role.Role(r), InModel: inModel})
		}
		for i, got := range role.Assign(tensors) {
			if got != want[i] {
				t.Errorf("%s: %s is %+v, want %+v", kind, tensors[i].Name, got, want[i])
			}
		}
	}
}

func TestADecodedWeightIsNoCodes(t *testing.T) {
	weight := infoOf("proj.weight", "8x8:int32")
	weight.Stored = "gptq int4/g128"
	if got := role.Assign([]tensorfile.Info{weight})[0]; got.Role != role.Weight {
		t.Error(got)
	}
}

func TestTheModelHoldsATiedWeightOnce(t *testing.T) {
	tensors := []tensorfile.Info{infoOf("ema.embed.weight", "8x4"), infoOf("model.embed.weight", "8x4"), infoOf("model.head.weight", "8x4")}
	tensors[1].Tied, tensors[2].Tied = tensors[0].Name, tensors[1].Name
	want := []role.Label{{Role: role.EMA, SameAs: tensors[1].Name}, {Role: role.Weight, InModel: true}, {Role: role.Weight, SameAs: tensors[1].Name}}
	if got := role.Assign(tensors); !slices.Equal(got, want) {
		t.Error(got)
	}
}

func TestStackedExperts(t *testing.T) {
	for line, rows := range map[string]int{
		"layers.0.mlp.experts.gate_up_proj 4x32x128": 128, "blk.0.ffn_down_exps.weight 4x32x8": 128,
		"layers.0.block_sparse_moe.input_linear.weight 4x32x64": 128, "layers.0.switch_mlp.up_proj.weight 4x32x64": 128,
		"pos_conv.weight 4x32x128": 4, "proj.weight 4x32x3": 4, "experts.2.net.weight 4x32x3": 4, "stft.basis 4x1x256": 4,
		"experts.input 4x32x128": 4, "mlp.up_proj 4x32x128": 4, "x 4x32x128": 4, "experts.weight 4x32": 4,
	} {
		name, shape, _ := strings.Cut(line, " ")
		if got := role.MatrixShape(infoOf(name, shape))[0]; got != rows {
			t.Errorf("%s has %d rows, want %d", line, got, rows)
		}
	}
}
