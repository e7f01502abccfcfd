// Package textfile turns the bytes of a user's file into text.
package textfile

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Decode reads data as a browser would: by its byte-order mark, else as UTF-8,
// else as Windows-1252. The text has no mark, and its lines end in "\n".
func Decode(data []byte) string {
	text, _ := encodingOf(data).NewDecoder().Bytes(data) // it replaces what it cannot read
	return lineEnds.Replace(string(text))
}

// encodingOf judges by the kilobyte from where ASCII ends. x/net's charset does
// much the same, but links half a megabyte of tables that are never used.
func encodingOf(data []byte) encoding.Encoding {
	switch {
	case bytes.HasPrefix(data, []byte("\ufeff")):
		return unicode.UTF8BOM
	case bytes.HasPrefix(data, []byte("\xff\xfe")), bytes.HasPrefix(data, []byte("\xfe\xff")):
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	}
	rest := bytes.TrimLeftFunc(data, func(r rune) bool { return r < utf8.RuneSelf })
	for at := 0; at < min(len(rest), 1024); {
		r, size := utf8.DecodeRune(rest[at:])
		if r == utf8.RuneError && size == 1 {
			return charmap.Windows1252
		}
		at += size
	}
	return encoding.Nop
}
