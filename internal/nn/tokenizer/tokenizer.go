// Package tokenizer turns text into token ids by byte-level byte-pair encoding, as
// Hugging Face's tokenizers library does for GPT-2, SmolLM2, Llama 3, Qwen2 and Qwen3.
//
// Added tokens, such as <|endoftext|>, are found first. The text between them is
// normalized and split into words, and each word's bytes are merged pair by pair.
package tokenizer

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dlclark/regexp2/v2"
	"golang.org/x/text/unicode/norm"

	"github.com/quantscope/quantscope/internal/safetext"
)

// Limits on what a file may hold.
const (
	maxTokens      = 1 << 22
	maxAddedLength = 256 // bytes
	maxSplits      = 8
)

// Tokenizer never changes once it is read, so it is safe for concurrent use.
type Tokenizer struct {
	// BOS starts every text, and is negative unless the tokenizer adds one.
	// EOS ends a text, and is negative if the model names none.
	BOS, EOS int32

	pieces []string // each id's bytes
	// added are looked for in the text as it is given, and then in the normalized text.
	added, addedNormalized addedTokens
	nfc, prefixSpace       bool
	splits                 []*regexp2.Regexp
	bpe
}

// Len returns one more than the greatest id.
func (t *Tokenizer) Len() int { return len(t.pieces) }

// Piece returns a token's bytes, which may be part of a character. An id that only pads the vocabulary has none.
func (t *Tokenizer) Piece(id int32) string {
	if id < 0 || int(id) >= len(t.pieces) {
		return ""
	}
	return t.pieces[id]
}

// Decode joins the pieces, those of special tokens too. The result may be neither valid UTF-8 nor safe to print.
func (t *Tokenizer) Decode(ids []int32) string {
	var text strings.Builder
	for _, id := range ids {
		text.WriteString(t.Piece(id))
	}
	return text.String()
}

// Encode returns a text's ids, after BOS if the tokenizer adds one. The text must be UTF-8.
func (t *Tokenizer) Encode(text string) []int32 {
	e := encoder{Tokenizer: t, known: map[string][]int32{}}
	if t.BOS >= 0 {
		e.ids = append(e.ids, t.BOS)
	}
	e.aroundAdded(text, &t.added, func(text string) {
		if t.nfc {
			text = norm.NFC.String(text)
		}
		e.aroundAdded(text, &t.addedNormalized, func(text string) {
			if t.prefixSpace && text[0] != ' ' {
				text = " " + text
			}
			e.split(text, t.splits)
		})
	})
	return e.ids
}

// encoder is the state of one call to Encode.
type encoder struct {
	*Tokenizer
	ids   []int32
	known map[string][]int32 // the words met so far
}

// aroundAdded appends the added tokens in text, and calls between for each stretch that has none.
func (e *encoder) aroundAdded(text string, added *addedTokens, between func(string)) {
	for text != "" {
		start, end := added.find(text)
		if start > 0 {
			between(text[:start])
		}
		if end > start {
			e.ids = append(e.ids, added.ids[text[start:end]])
		}
		text = text[end:]
	}
}

// split cuts text before and after each match of the first pattern, and cuts the parts by the others.
func (e *encoder) split(text string, patterns []*regexp2.Regexp) {
	switch {
	case text == "":
	case len(patterns) == 0:
		ids, ok := e.known[text]
		if !ok {
			ids = e.word(text)
			e.known[text] = ids
		}
		e.ids = append(e.ids, ids...)
	default:
		runes, done := []rune(text), 0
		cutAt := func(end int) {
			e.split(string(runes[done:end]), patterns[1:])
			done = end
		}
		_ = patterns[0].FindRunesMatches(runes, 0, func(match regexp2.MatchView) bool { // it fails only past a limit, and none is set
			start, length, _ := match.GroupRange(0)
			cutAt(start)
			cutAt(start + length)
			return true
		})
		cutAt(len(runes))
	}
}

// addedTokens are tokens that are matched whole, wherever they stand.
type addedTokens struct {
	ids     map[string]int32
	lengths [256][]int // in rising order, by first byte
}

// find returns the leftmost token, the longest if several start there, or else the end of the text.
func (a *addedTokens) find(text string) (start, end int) {
	for start := range len(text) {
		for _, n := range slices.Backward(a.lengths[text[start]]) {
			if _, ok := a.ids[text[start:min(start+n, len(text))]]; ok && start+n <= len(text) {
				return start, start + n
			}
		}
	}
	return len(text), len(text)
}

// add makes content an added token of a set.
func (t *Tokenizer) add(set *addedTokens, content string, id int32) error {
	if content == "" || len(content) > maxAddedLength {
		return fmt.Errorf("the added token %s must have 1 to %d bytes", safetext.Quoted(content), maxAddedLength)
	}
	if set.ids == nil {
		set.ids = map[string]int32{}
	}
	set.ids[content] = id
	lengths := &set.lengths[content[0]]
	if at, found := slices.BinarySearch(*lengths, len(content)); !found {
		*lengths = slices.Insert(*lengths, at, len(content))
	}
	return t.setPiece(id, content)
}

func (t *Tokenizer) setPiece(id int32, piece string) error {
	if id < 0 || id >= maxTokens {
		return fmt.Errorf("the token %s has the id %d, which must be 0 to %d", safetext.Quoted(piece), id, maxTokens-1)
	}
	t.pieces = append(t.pieces, make([]string, max(int(id)+1-len(t.pieces), 0))...)
	t.pieces[id] = piece
	return nil
}

func unsupported(key string, value any) error {
	return fmt.Errorf("the tokenizer's %s is %s, which is not supported", key, safetext.Quoted(fmt.Sprint(value)))
}
