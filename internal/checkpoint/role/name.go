package role

import (
	"slices"
	"strings"
)

// What PyTorch, Lightning, timm, Hugging Face, DeepSpeed, Flax, Keras and llama.cpp call things.
var (
	weightWords     = set("weight weights kernel embedding")
	embeddingWords  = set("embed embd embedding embeddings emb wte shared head output decoder unembed")
	expertWords     = set("experts exps expert moe")
	linearWords     = set("proj linear w1 w2 w3 w13")
	codeWords       = set("qweight packed codes blocks quantized")
	averageWords    = set("ema emas swa averaged shadow exponentialmovingaverage")
	activationWords = set("input inputs output outputs activation activations act acts logits hidden states")
	biasWords       = set("bias biases")
	normWords       = set("ln bn gn gamma beta")

	statisticLeaves = set("running_mean running_var num_batches_tracked moving_mean moving_variance")
	constantWords   = set("mask ids idx index indices freq freqs cis cached cumprod")
	constantLeaves  = set("masked_bias embed_positions tril pe rope cos sin relative_coords_table anchors anchor_grid pixel_mean pixel_std mel_filters " +
		"betas sigmas logvar alphas_cumprod_prev posterior_variance posterior_log_variance_clipped posterior_mean_coef1 posterior_mean_coef2")
	constantParts = set("rope_freqs rope_factors_long rope_factors_short")

	bookkeepingWords = set("rng random scheduler schedulers scaler callbacks loops hyper hparams")
	counterLeaves    = set("step global_step epoch iter iteration lr loss best_loss val_loss best_acc decay num_updates n_averaged initted inited")

	optimizerWords  = set("opt optim")
	optimizerParts  = set("optim opt_state param_groups adam adam_1 optimizer_slot")
	optimizerLeaves = set("momentum_buffer square_avg grad_avg acc_delta exp_inf max_exp_avg_sq")

	quantizerEndings = strings.Fields("fake_quant fake_quantizer activation_post_process weight_quant act_quant input_quant " +
		"weight_quantizer act_quantizer activation_quantizer input_quantizer output_quantizer bmm_quantizer")
	quantizerLeaves = set("qzeros g_idx absmax quant_map nested_absmax nested_quant_map scb weight_format weight_shape weight_g_idx " +
		"weight_axis weight_qscheme weight_dtype " +
		"weight_scale weight_scale_2 weight_scale_inv weight_global_scale input_scale input_global_scale output_scale k_scale v_scale kv_scale " +
		"scale_weight scale_input amax _amax min_val max_val min_vals max_vals fake_quant_enabled observer_enabled static_enabled learning_enabled")
)

func set(words string) map[string]bool {
	s := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		s[word] = true
	}
	return s
}

// name is a tensor's name in lower case. Dots and slashes divide it into parts, of
// which the last is its leaf, and underscores divide those into words.
type name struct {
	whole        string
	parts, words []string
}

func parse(text string) name {
	n := name{whole: strings.TrimSuffix(strings.ToLower(text), ":0")}
	n.parts = strings.FieldsFunc(n.whole, func(r rune) bool { return r == '.' || r == '/' })
	n.words = wordsOf(n.whole)
	return n
}

func wordsOf(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == '.' || r == '/' || r == '_' || r == '-' })
}

// fromEnd returns the i-th item from the end, or "".
func fromEnd(items []string, i int) string {
	if i >= len(items) {
		return ""
	}
	return items[len(items)-1-i]
}

func isNumber(part string) bool { return part != "" && strings.Trim(part, "0123456789") == "" }

func anyIn(items []string, s map[string]bool) bool {
	return slices.ContainsFunc(items, func(item string) bool { return s[item] })
}

func (n name) leaf() string                   { return fromEnd(n.parts, 0) }
func (n name) last() string                   { return fromEnd(n.words, 0) }
func (n name) hasWord(s map[string]bool) bool { return anyIn(n.words, s) }

func (n name) isWeight() bool { return weightWords[n.last()] || strings.HasPrefix(n.leaf(), "weight_") }
func (n name) isBias() bool   { return biasWords[n.last()] || strings.HasPrefix(n.leaf(), "bias_") }
func (n name) isCodes() bool  { return anyIn(wordsOf(n.leaf()), codeWords) }

func (n name) isInStateDict() bool {
	return len(n.parts) > 1 && strings.HasSuffix(n.parts[0], "state_dict")
}

// isNorm looks at the leaf and its own module only: norm1.linear.weight is a matrix.
func (n name) isNorm() bool {
	words := append(wordsOf(fromEnd(n.parts, 1)), wordsOf(n.leaf())...)
	return !anyIn(words, linearWords) && slices.ContainsFunc(words, func(word string) bool {
		word = strings.TrimRight(word, "0123456789")
		return normWords[word] || strings.HasSuffix(word, "norm")
	})
}

func (n name) isStatistic() bool {
	return statisticLeaves[n.leaf()] || slices.Contains(n.parts, "batch_stats")
}

// isConstant knows that GPT-2 and its kin call their causal mask bias.
func (n name) isConstant(axes int) bool {
	causalMask := n.leaf() == "bias" && axes == 4 && strings.Contains(fromEnd(n.parts, 1), "att")
	return causalMask || constantWords[n.last()] || constantLeaves[n.leaf()] || anyIn(n.parts, constantParts)
}

// isBookkeeping is for what a training loop saves to carry on.
func (n name) isBookkeeping(vector bool) bool {
	return vector && !n.isWeight() && !n.isBias() && (counterLeaves[n.leaf()] || n.hasWord(bookkeepingWords))
}

func (n name) isOptimizer() bool {
	if fromEnd(n.parts, 2) == "state" && isNumber(fromEnd(n.parts, 1)) && !n.isWeight() && !n.isBias() {
		return true // PyTorch numbers the parameters: state.3.sum
	}
	if i := slices.Index(n.parts, "state"); i > 0 && anyIn(wordsOf(n.parts[i-1]), optimizerWords) {
		return true // FSDP names them: opt.state.fc.weight.row_var
	}
	return strings.Contains(n.whole, "optimizer") || anyIn(n.parts, optimizerParts) ||
		strings.HasPrefix(n.leaf(), "exp_avg") || optimizerLeaves[n.leaf()]
}

// isQuantizer needs company for a plain scale, which is also what some norms call their weight.
// A module named just quantizer or quant_conv is part of an autoencoder.
func (n name) isQuantizer(has map[string]bool) bool {
	for _, part := range n.parts {
		if slices.ContainsFunc(quantizerEndings, func(ending string) bool { return strings.HasSuffix(part, ending) }) {
			return true
		}
	}
	if i := strings.LastIndex(n.whole, "_scale_"); isNumber(n.last()) && // FX's convert numbers them: fc_scale_0
		(strings.Contains(n.leaf(), "_zero_point_") || i >= 0 && has[n.whole[:i]+"_zero_point_"+n.last()]) {
		return true
	}
	if stem, ok := strings.CutSuffix(strings.TrimSuffix(n.whole, "s"), "scale"); ok &&
		(has[stem+"zero_point"] || has[stem+"qweight"] || has[stem+"codes"] || has[stem+"blocks"]) {
		return true
	}
	return quantizerLeaves[n.leaf()] || strings.HasSuffix(n.whole, "zero_point") || slices.Contains(n.parts, "quant_state")
}

// averageRoot returns the name up to its word for an average, or "". Inside a
// numbered layer, ema is a kind of attention.
func (n name) averageRoot() string {
	for i, word := range n.words {
		if isNumber(word) {
			break
		} else if averageWords[word] {
			return strings.Join(n.words[:i+1], ".")
		}
	}
	return ""
}

// namesAllExperts is false for experts.3.weight, which is one expert's, and for what a hook saved.
func (n name) namesAllExperts() bool {
	for _, word := range slices.Backward(n.words) {
		if isNumber(word) {
			break
		} else if expertWords[word] {
			return !activationWords[n.last()]
		}
	}
	return false
}

// namesLinearWeight is false for up_proj and up_proj.input, which a hook may have saved.
func (n name) namesLinearWeight() bool {
	return n.last() == "weight" && linearWords[fromEnd(n.words, 1)]
}
