// Package numtext reads a tensor from text: a table as spreadsheets save it, a JSON list, or a
// printout from PyTorch or NumPy. Where text could mean two things it is refused, with the line.
package numtext

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/quantscope/quantscope/internal/textfile"
)

const (
	maxValues = 10_000_000
	maxDepth  = 64
)

var (
	errNoNumbers = errors.New("it holds no numbers")
	errTooMany   = fmt.Errorf("it holds more than the limit of %d values or lines for text; save it as .npy", maxValues)
	errElided    = errors.New(`the printout is elided ("..."), so most values are missing; print it with tolist(), or save it as .npy`)
)

// Parse returns the values in row-major order, and their shape. A missing value is NaN.
func Parse(data []byte) (values []float32, shape []int, err error) {
	text := normalize(textfile.Decode(data))
	if strings.Count(text, "\n") > maxValues {
		return nil, nil, errTooMany
	}
	bare := withoutComments(text)
	if start, ok := literalStart(bare); ok {
		return parseLiteral(bare, start)
	}
	if strings.HasPrefix(strings.TrimSpace(bare), "{") {
		return nil, nil, errors.New("it is a JSON object; expected a list of numbers, or a complete index of shards")
	}
	return parseTable(withoutComments(joinQuotedLines(text)))
}

// IsText reports whether a file that starts with head is text, in an encoding that Parse reads.
func IsText(head []byte) bool {
	if bytes.Count(head, []byte{0xff}) > len(head)/2 {
		return false // erased storage, or raw values
	}
	return !strings.ContainsFunc(textfile.Decode(head), func(r rune) bool {
		return r < ' ' && !strings.ContainsRune("\t\n\v\f\r\x1a\x1b", r)
	})
}

// normalize undoes what editors, web pages and input methods do to numbers.
func normalize(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\ufeff' || r == '\u200b' || r == '\u200e' || r == '\u200f' || r == '\x1a':
			return -1
		case r == '−' || r == '–':
			return '-'
		case r == '\u202f' || r == '\u2009':
			return noBreakSpace
		case r >= '！' && r <= '～': // The full-width forms of ASCII.
			return r - '！' + '!'
		}
		return r
	}, text)
}

var spreadsheetError = regexp.MustCompile(`^#+(N/A|[A-Z/0]+[!?]|[,;\t]|$)`)

// withoutComments blanks comments, code fences and Python prompts, keeping the line numbers.
func withoutComments(text string) string {
	var kept strings.Builder
	for line := range strings.Lines(text) {
		start := strings.TrimSpace(line)
		if strings.HasPrefix(start, "#") && !spreadsheetError.MatchString(start) ||
			strings.HasPrefix(start, "//") || strings.HasPrefix(start, "```") || strings.HasPrefix(start, ">>>") {
			line = "\n"
		}
		kept.WriteString(line)
	}
	return kept.String()
}

func lineError(line int, format string, args ...any) error {
	return fmt.Errorf("line %d: %w", line, fmt.Errorf(format, args...))
}

func quote(s string) string {
	const longest = 40
	if utf8.RuneCountInString(s) > longest {
		return fmt.Sprintf(`"%.*s..."`, longest, s)
	}
	return `"` + s + `"`
}
