package bounds

import (
	"errors"
	"fmt"
	"io"
)

// EndedEarly reports whether a read ran into the end of its input.
func EndedEarly(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
}

// Shorten cuts text from a file to a length that suits a message.
func Shorten(s string) string {
	const longest = 120
	if len(s) > longest {
		return fmt.Sprintf("%.*s...", longest-3, s)
	}
	return s
}

// Quote is Shorten in quotes.
func Quote(s string) string { return `"` + Shorten(s) + `"` }
