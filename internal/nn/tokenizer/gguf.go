package tokenizer

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/quantscope/quantscope/internal/tensorfile/gguf"
)

// ggufFamilies go by tokenizer.ggml.pre.
var ggufFamilies = map[string]family{
	"gpt-2": gpt2, "smollm": smolLM, "llama-bpe": llama3, "llama3": llama3, "llama-v3": llama3,
	"qwen2": qwen2, "deepseek-r1-qwen": qwen2,
}

// The values of tokenizer.ggml.token_type that are not ordinary tokens.
const (
	controlToken     = 3
	userDefinedToken = 4
	unusedToken      = 5
)

// FromGGUF reads the tokenizer in a GGUF file's metadata.
func FromGGUF(m gguf.Metadata) (*Tokenizer, error) {
	const key = "tokenizer.ggml."
	if model, err := m.String(key + "model"); err != nil {
		return nil, err
	} else if model != "gpt2" {
		return nil, fmt.Errorf("%w; only byte-level BPE (\"gpt2\") is", unsupported(key+"model", model))
	}
	pre, err := m.String(key + "pre")
	if errors.Is(err, gguf.ErrNoKey) && m["general.architecture"] == "gpt2" {
		pre, err = "gpt-2", nil // the file is older than the key
	}
	f, ok := ggufFamilies[pre]
	if !ok {
		return nil, cmp.Or(err, unsupported(key+"pre", pre))
	}
	for _, flag := range []string{"add_eos_token", "add_sep_token", "add_space_prefix", "remove_extra_whitespaces"} {
		if m[key+flag] == true {
			return nil, unsupported(key+flag, true)
		}
	}
	tokens, tokensErr := m.Strings(key + "tokens")
	types, typesErr := m.Ints(key + "token_type")
	lines, mergesErr := m.Strings(key + "merges")
	if err := cmp.Or(tokensErr, typesErr, mergesErr); err != nil {
		return nil, err
	}
	if len(types) != len(tokens) {
		return nil, fmt.Errorf("%stoken_type has %d entries for %d tokens", key, len(types), len(tokens))
	}
	t, vocabulary := f.tokenizer(), make(map[string]int32, len(tokens))
	for id, token := range tokens {
		if types[id] != unusedToken {
			vocabulary[token] = int32(id)
		}
	}
	err = t.setModel(vocabulary, splitMerges(lines))
	for id, token := range tokens {
		if err == nil && (types[id] == controlToken || types[id] == userDefinedToken) {
			err = t.add(&t.added, token, int32(id))
		}
	}
	if err != nil {
		return nil, err
	}
	if eos, err := m.Int(key + "eos_token_id"); err == nil && eos < len(tokens) {
		t.EOS = int32(max(eos, -1))
	}
	if adds := m[key+"add_bos_token"]; adds == true || adds == nil && f.addsBOS {
		bos, err := m.Int(key + "bos_token_id")
		if err != nil || bos < 0 || bos >= len(tokens) {
			return nil, cmp.Or(err, fmt.Errorf("%sbos_token_id is %d, but there are %d tokens", key, bos, len(tokens)))
		}
		t.BOS = int32(bos)
	}
	return t, nil
}
