package tokenizer

import "github.com/dlclark/regexp2/v2"

// The patterns that split text into words. A file's own is taken only if it is one of
// these: they mean the same here as in tokenizers, and never backtrack for long.
const (
	gpt2Words   = `'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+`
	llama3Words = `(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+`
	qwen2Words  = `(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+`
	oneDigit    = `\p{N}`
	digitRun    = `\p{N}+`
)

func (t *Tokenizer) splitBy(pattern string) {
	t.splits = append(t.splits, regexp2.MustCompile(pattern, regexp2.OptionMaxBacktrackingStackSize(-1)))
}

// family is what tokenizer.json spells out, and other files leave to a name.
type family struct {
	patterns                   []string
	nfc, ignoreMerges, addsBOS bool
}

var (
	gpt2   = family{patterns: []string{gpt2Words}}
	smolLM = family{patterns: []string{oneDigit, gpt2Words}}
	llama3 = family{patterns: []string{llama3Words}, ignoreMerges: true, addsBOS: true}
	qwen2  = family{patterns: []string{qwen2Words}, nfc: true}
)

func (f family) tokenizer() *Tokenizer {
	t := &Tokenizer{BOS: -1, EOS: -1, nfc: f.nfc, bpe: bpe{ignoreMerges: f.ignoreMerges}}
	for _, pattern := range f.patterns {
		t.splitBy(pattern)
	}
	return t
}
