// Package textfile turns the bytes of a user's file into text.
package textfile

import (
	"bytes"
	"fmt"
	"strings"
	"unicode"

	"golang.org/x/net/html/charset"
)

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Decode reads data as a browser would: by its byte-order mark, else as UTF-8,
// else as Windows-1252. The text has no mark, and its lines end in "\n".
func Decode(data []byte) string {
	// The library reads a kilobyte and ignores its last character, so it is shown the text from where ASCII ends.
	sample := bytes.TrimLeftFunc(data, func(r rune) bool { return r <= unicode.MaxASCII })
	encoding, _, _ := charset.DetermineEncoding(fmt.Appendf(nil, "%.1024s\n", sample), "")
	text, _ := encoding.NewDecoder().Bytes(data) // it replaces what it cannot read
	return lineEnds.Replace(strings.TrimPrefix(string(text), "\ufeff"))
}
