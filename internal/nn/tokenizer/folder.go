package tokenizer

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/quantscope/quantscope/internal/textfile"
)

const maxFileSize = 64 << 20

// settings are what the other files of a Hugging Face folder say of its tokenizer.
type settings struct {
	ModelType string `json:"model_type"` // config.json
	EOSID     any    `json:"eos_token_id"`

	Class       string               `json:"tokenizer_class"` // tokenizer_config.json
	Added       map[int32]addedToken `json:"added_tokens_decoder"`
	BOS         tokenName            `json:"bos_token"`
	EOS         tokenName            `json:"eos_token"`
	AddBOS      bool                 `json:"add_bos_token"`
	AddEOS      bool                 `json:"add_eos_token"`
	PrefixSpace *bool                `json:"add_prefix_space"`
	Split       bool                 `json:"split_special_tokens"`
}

// tokenName is a token's text, which a file may wrap in an object.
type tokenName struct{ Content string }

func (n *tokenName) UnmarshalJSON(text []byte) error {
	if text[0] == '{' {
		return json.Unmarshal(text, (*struct{ Content string })(n))
	}
	return json.Unmarshal(text, &n.Content)
}

// FromFolder reads the tokenizer of a Hugging Face folder: tokenizer.json, or else vocab.json and merges.txt.
func FromFolder(folder fs.FS) (*Tokenizer, error) {
	var s settings
	if err := cmp.Or(readJSON(folder, "config.json", &s), readJSON(folder, "tokenizer_config.json", &s)); err != nil {
		return nil, err
	}
	if s.Split {
		return nil, unsupported("split_special_tokens", true)
	}
	var t *Tokenizer
	text, err := textfile.Read(folder, "tokenizer.json", maxFileSize)
	if errors.Is(err, fs.ErrNotExist) {
		t, err = s.fromVocabulary(folder)
	} else if err == nil {
		if t, err = Parse([]byte(text)); err != nil {
			err = fmt.Errorf("tokenizer.json: %w", err)
		} else {
			err = t.addAll(s.addedBeyond(t))
		}
	}
	if err != nil {
		return nil, err
	}
	// transformers goes by this setting in these classes, and tokenizers by tokenizer.json.
	if _, heeds := classFamilies[s.class()]; heeds && s.PrefixSpace != nil && *s.PrefixSpace != t.prefixSpace {
		return nil, fmt.Errorf("tokenizer_config.json: %w here, since it is at odds with the pre_tokenizer", unsupported("add_prefix_space", *s.PrefixSpace))
	}
	if list, ok := s.EOSID.([]any); ok && len(list) > 0 {
		s.EOSID = list[0]
	}
	t.EOS = t.idOf(s.EOS.Content)
	if id, ok := s.EOSID.(float64); ok && t.EOS < 0 && id >= 0 && id < float64(t.Len()) {
		t.EOS = int32(id)
	}
	return t, nil
}

// addedBeyond returns the added tokens of tokenizer_config.json that t does not have yet.
func (s *settings) addedBeyond(t *Tokenizer) (tokens []addedToken) {
	for _, id := range slices.Sorted(maps.Keys(s.Added)) {
		if token := s.Added[id]; !t.isAdded(token.Content) {
			token.ID = id
			tokens = append(tokens, token)
		}
	}
	return tokens
}

func (t *Tokenizer) isAdded(content string) bool {
	_, plain := t.added.ids[content]
	_, normalized := t.addedNormalized.ids[content]
	return plain || normalized
}

// idOf returns the first token with these bytes, or -1.
func (t *Tokenizer) idOf(piece string) int32 {
	if piece == "" {
		return -1
	}
	return int32(slices.Index(t.pieces, piece))
}

// classFamilies go by the tokenizer's class, or else by the model's type.
var classFamilies = map[string]family{
	"GPT2Tokenizer": gpt2, "gpt2": gpt2, "opt": gpt2, "Qwen2Tokenizer": qwen2, "qwen2": qwen2, "qwen3": qwen2,
}

func (s *settings) class() string { return cmp.Or(strings.TrimSuffix(s.Class, "Fast"), s.ModelType) }

func (s *settings) fromVocabulary(folder fs.FS) (*Tokenizer, error) {
	var vocabulary, added map[string]int32
	merges, err := textfile.Read(folder, "merges.txt", maxFileSize)
	if err := cmp.Or(readJSON(folder, "vocab.json", &vocabulary), readJSON(folder, "added_tokens.json", &added)); err != nil {
		return nil, err
	}
	if vocabulary == nil || errors.Is(err, fs.ErrNotExist) {
		if _, err := fs.Stat(folder, "tokenizer.model"); err == nil {
			return nil, errors.New("tokenizer.model is not supported: a byte-level BPE in tokenizer.json is needed")
		}
		return nil, errors.New("there is no tokenizer: neither tokenizer.json, nor vocab.json with merges.txt")
	}
	f, ok := classFamilies[s.class()]
	switch {
	case err != nil:
		return nil, err
	case !ok:
		return nil, unsupported("tokenizer_class", s.class())
	case s.AddEOS:
		return nil, unsupported("add_eos_token", true)
	}
	t := f.tokenizer()
	t.prefixSpace = s.PrefixSpace != nil && *s.PrefixSpace && !f.nfc // Qwen2's class has it in some versions only
	lines := slices.DeleteFunc(strings.Split(merges, "\n"), func(line string) bool { return line == "" || strings.HasPrefix(line, "#version") })
	if err := cmp.Or(t.setModel(vocabulary, splitMerges(lines)), t.addAll(s.addedBeyond(t))); err != nil {
		return nil, err
	}
	const endOfText = "<|endoftext|>" // both classes' default
	s.BOS.Content, s.EOS.Content = cmp.Or(s.BOS.Content, endOfText), cmp.Or(s.EOS.Content, endOfText)
	for _, content := range slices.AppendSeq([]string{s.BOS.Content, s.EOS.Content}, maps.Keys(added)) {
		id, ok := added[content]
		if !ok {
			id, ok = vocabulary[content]
		}
		if ok && !t.isAdded(content) {
			err = cmp.Or(err, t.add(&t.added, content, id))
		}
	}
	if s.AddBOS {
		if t.BOS = t.idOf(s.BOS.Content); t.BOS < 0 {
			return nil, unsupported("bos_token", s.BOS.Content)
		}
	}
	return t, err
}

// readJSON leaves value as it is if there is no such file.
func readJSON(folder fs.FS, name string, value any) error {
	text, err := textfile.Read(folder, name, maxFileSize)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	data := []byte(text)
	if strings.HasSuffix(name, "config.json") { // model_max_length can be Infinity
		data = textfile.QuoteNonFinite(data)
	}
	if err := textfile.ParseJSON(data, value); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}
