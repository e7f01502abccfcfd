package tokenizer

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/quantscope/quantscope/internal/safetext"
	"github.com/quantscope/quantscope/internal/textfile"
)

// tokenizerFile is tokenizer.json. Its truncation and padding are for batches, and do not apply to a whole text.
type tokenizerFile struct {
	Added         []addedToken `json:"added_tokens"`
	Normalizer    *stage       `json:"normalizer"`
	PreTokenizer  *stage       `json:"pre_tokenizer"`
	PostProcessor *stage       `json:"post_processor"`
	Model         struct {
		Type         string           `json:"type"`
		Vocabulary   map[string]int32 `json:"vocab"`
		Merges       mergeList        `json:"merges"`
		IgnoreMerges bool             `json:"ignore_merges"`
		Unknown      string           `json:"unk_token"`
		Dropout      float64          `json:"dropout"`
		ByteFallback bool             `json:"byte_fallback"`
		Prefix       string           `json:"continuing_subword_prefix"`
		Suffix       string           `json:"end_of_word_suffix"`
	} `json:"model"`
}

// stage is a normalizer, a pre-tokenizer or a post-processor, or a sequence of them.
type stage struct {
	Type                                   string
	Normalizers, PreTokenizers, Processors []*stage

	PrefixSpace      bool  `json:"add_prefix_space"` // ByteLevel
	UseRegex         *bool `json:"use_regex"`
	IndividualDigits bool  `json:"individual_digits"` // Digits

	Pattern  struct{ Regex, String string } // Split
	Behavior string
	Invert   bool

	Single        []struct{ SpecialToken, Sequence *struct{ ID string } } // TemplateProcessing
	SpecialTokens map[string]struct{ IDs []int32 }                        `json:"special_tokens"`
}

// flatten lists the stages in the order in which they run.
func (s *stage) flatten() (stages []*stage) {
	if s == nil {
		return nil
	}
	if s.Type != "Sequence" {
		return []*stage{s}
	}
	for _, inner := range slices.Concat(s.Normalizers, s.PreTokenizers, s.Processors) {
		stages = append(stages, inner.flatten()...)
	}
	return stages
}

type addedToken struct {
	ID                         int32
	Content                    string
	Normalized, LStrip, RStrip bool
	SingleWord                 bool `json:"single_word"`
}

// mergeList is pairs, or in older files lines of two tokens.
type mergeList [][2]string

func (m *mergeList) UnmarshalJSON(text []byte) error {
	if first := bytes.TrimSpace(text[1:]); bytes.HasPrefix(first, []byte("[")) {
		return json.Unmarshal(text, (*[][2]string)(m))
	}
	var lines []string
	err := json.Unmarshal(text, &lines)
	*m = splitMerges(lines)
	return err
}

func splitMerges(lines []string) [][2]string {
	merges := make([][2]string, len(lines))
	for i, line := range lines {
		merges[i][0], merges[i][1], _ = strings.Cut(line, " ")
	}
	return merges
}

// Parse reads a tokenizer.json. That file does not say which token is EOS.
func Parse(text []byte) (*Tokenizer, error) {
	var file tokenizerFile
	err := textfile.ParseJSON(text, &file)
	switch model := &file.Model; {
	case model.Type != "" && model.Type != "BPE": // before err, since other models' vocabularies are other types
		return nil, unsupported("model", model.Type)
	case err != nil:
		return nil, err
	case model.ByteFallback:
		return nil, fmt.Errorf("%w: it is SentencePiece's BPE, not byte-level", unsupported("byte_fallback", true))
	case model.Dropout != 0:
		return nil, unsupported("dropout", model.Dropout)
	case model.Prefix != "":
		return nil, unsupported("continuing_subword_prefix", model.Prefix)
	case model.Suffix != "":
		return nil, unsupported("end_of_word_suffix", model.Suffix)
	}
	t := family{ignoreMerges: file.Model.IgnoreMerges}.tokenizer()
	for _, s := range file.Normalizer.flatten() {
		if t.nfc = s.Type == "NFC"; !t.nfc {
			return nil, unsupported("normalizer", s.Type)
		}
	}
	if err := cmp.Or(t.setPreTokenizers(file.PreTokenizer.flatten()), t.setModel(file.Model.Vocabulary, file.Model.Merges),
		t.addAll(file.Added), t.setPostProcessors(file.PostProcessor.flatten())); err != nil {
		return nil, err
	}
	for _, b := range byteOf {
		if _, ok := t.vocabulary[string([]byte{b})]; !ok && file.Model.Unknown != "" {
			return nil, fmt.Errorf("%w: some bytes have no token", unsupported("unk_token", file.Model.Unknown))
		}
	}
	return t, nil
}

// setPreTokenizers takes splits of the text, and then the one ByteLevel.
func (t *Tokenizer) setPreTokenizers(stages []*stage) error {
	if len(stages) > maxSplits {
		return fmt.Errorf("the tokenizer has %d pre-tokenizers, and the limit is %d", len(stages), maxSplits)
	}
	for i, s := range stages {
		switch {
		case s.Type == "Digits" && s.IndividualDigits:
			t.splitBy(oneDigit)
		case s.Type == "Digits":
			t.splitBy(digitRun)
		case s.Type == "Split" && !slices.Contains([]string{gpt2Words, llama3Words, qwen2Words}, s.Pattern.Regex):
			return unsupported("Split pattern", s.Pattern.Regex+s.Pattern.String)
		case s.Type == "Split":
			// These patterns leave nothing unmatched, so removing the rest is isolating the matches.
			if s.Behavior != "Isolated" && (s.Behavior != "Removed" || !s.Invert) {
				return unsupported("Split behavior", s.Behavior)
			}
			t.splitBy(s.Pattern.Regex)
		case s.Type != "ByteLevel":
			return unsupported("pre_tokenizer", s.Type)
		case i < len(stages)-1:
			return unsupported("pre_tokenizer after ByteLevel", stages[i+1].Type)
		case s.PrefixSpace && i > 0:
			return unsupported("add_prefix_space after a split", true)
		default:
			if t.prefixSpace = s.PrefixSpace; s.UseRegex == nil || *s.UseRegex {
				t.splitBy(gpt2Words)
			}
			return nil
		}
	}
	return errors.New("the tokenizer's pre_tokenizer has no ByteLevel, and only byte-level BPE is supported")
}

// setPostProcessors takes a template that puts at most one token before the text, and none after.
func (t *Tokenizer) setPostProcessors(stages []*stage) error {
	for _, s := range stages {
		if s.Type != "ByteLevel" && s.Type != "TemplateProcessing" {
			return unsupported("post_processor", s.Type)
		}
		for i, part := range s.Single {
			if part.SpecialToken == nil {
				continue
			}
			ids := s.SpecialTokens[part.SpecialToken.ID].IDs
			if i != 0 || len(ids) != 1 || t.BOS >= 0 || t.Piece(ids[0]) == "" {
				return fmt.Errorf("the tokenizer's post_processor adds %s, and only a BOS from the vocabulary is supported", safetext.Quoted(part.SpecialToken.ID))
			}
			t.BOS = ids[0]
		}
	}
	return nil
}

func (t *Tokenizer) addAll(tokens []addedToken) error {
	for _, token := range tokens {
		if token.LStrip || token.RStrip || token.SingleWord {
			return fmt.Errorf("the added token %s has lstrip, rstrip or single_word, which are not supported", safetext.Quoted(token.Content))
		}
		set := &t.added
		if token.Normalized {
			if set = &t.addedNormalized; t.nfc {
				token.Content = norm.NFC.String(token.Content)
			}
		}
		if err := t.add(set, token.Content, token.ID); err != nil {
			return err
		}
	}
	return nil
}
