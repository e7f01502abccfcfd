package pretrained

import (
	"fmt"
	"strings"

	"github.com/quantscope/quantscope/internal/nn/lm"
	"github.com/quantscope/quantscope/internal/safetext"
	"github.com/quantscope/quantscope/internal/textfile"
)

const (
	// DefaultContext is the tokens in a window, unless the model's limit is less.
	DefaultContext = 512
	// MaxTextSize is the most bytes that a text file may have.
	MaxTextSize = 20_000_000
)

// ReadText reads a file of prose. Its lines end in "\n", however it was saved.
func ReadText(path string) (string, error) {
	text, err := textfile.ReadPath(path, MaxTextSize)
	if err == nil && strings.ContainsRune(text, 0) {
		return "", fmt.Errorf("%s is not text: it holds a zero byte", safetext.Line(path))
	}
	return text, err
}

// Cut tokenizes a text and cuts it into windows. A context of 0 is the default, and 0 windows are all.
func (m *Model) Cut(text string, context, windows int) (lm.Text, error) {
	if context == 0 {
		context = min(DefaultContext, m.MaxContext)
	}
	if windows < 0 {
		return lm.Text{}, fmt.Errorf("the number of windows is %d, but must not be negative", windows)
	}
	if context > m.MaxContext {
		return lm.Text{}, fmt.Errorf("the context is %d tokens, but %s takes at most %d", context, safetext.Line(m.Name), m.MaxContext)
	}
	// A few windows of a whole book should not wait for all of it to be tokenized.
	const longToken = 64
	if start := longToken*int64(windows)*int64(context) + 4096; windows > 0 && start < int64(len(text)) {
		if ids := m.Tokenizer.Encode(text[:start]); len(ids) > (windows+1)*context { // its last word may be cut
			return lm.Cut(ids, context, windows, m.Tokenizer.BOS)
		}
	}
	return lm.Cut(m.Tokenizer.Encode(text), context, windows, m.Tokenizer.BOS)
}
