package safetext

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"unicode/utf16"
	"unicode/utf8"
)

// JSON escapes what encoding/json leaves raw in its strings and a terminal would
// obey, such as C1 and bidi controls. The text decodes to the same value.
func JSON(text []byte) []byte {
	var out []byte
	for {
		i := bytes.IndexFunc(text, func(r rune) bool { return r > '~' && hidden(r) })
		if i < 0 && out == nil {
			return text
		} else if i < 0 {
			return append(out, text...)
		}
		r, size := utf8.DecodeRune(text[i:])
		out, text = append(out, text[:i]...), text[i+size:]
		for _, unit := range utf16.AppendRune(nil, r) {
			out = fmt.Appendf(out, `\u%04x`, unit)
		}
	}
}

// WriteJSON writes v as one line of [JSON].
func WriteJSON(w io.Writer, v any) error {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		return err
	}
	_, err := w.Write(JSON(line.Bytes()))
	return err
}
