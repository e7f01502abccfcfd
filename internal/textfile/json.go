package textfile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"regexp"

	"github.com/quantscope/quantscope/internal/safetext"
)

// Python writes Infinity and NaN, which JSON lacks. They pass through encoding/json as strings that start with a NUL.
var (
	stringOrNonFinite = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|-?Infinity|NaN`)
	quotedNonFinite   = regexp.MustCompile(`"\\u0000(-?Infinity|NaN)"`)
)

// QuoteNonFinite turns what Python wrote into JSON.
func QuoteNonFinite(text []byte) []byte {
	if !bytes.Contains(text, []byte("Infinity")) && !bytes.Contains(text, []byte("NaN")) { // the pattern is slow
		return text
	}
	return stringOrNonFinite.ReplaceAllFunc(text, func(match []byte) []byte {
		if match[0] == '"' {
			return match
		}
		return fmt.Appendf(nil, `"\u0000%s"`, match)
	})
}

// UnquoteNonFinite undoes [QuoteNonFinite].
func UnquoteNonFinite(text []byte) []byte { return quotedNonFinite.ReplaceAll(text, []byte("$1")) }

// NullNonFinite is [QuoteNonFinite] for a reader that has no use for such values.
func NullNonFinite(text []byte) []byte {
	return quotedNonFinite.ReplaceAll(QuoteNonFinite(text), []byte("null"))
}

// ParseJSON is [json.Unmarshal], with errors that speak of the text and not of Go's types.
func ParseJSON(text []byte, value any) error {
	err := json.Unmarshal(text, value)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("line %d is no JSON: %w", 1+bytes.Count(text[:min(max(int(syntax.Offset)-1, 0), len(text))], []byte("\n")), err)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		want := map[reflect.Kind]string{
			reflect.Bool: "true or false", reflect.Int: "a whole number", reflect.Int32: "a whole number", reflect.Float32: "a number", reflect.Float64: "a number",
			reflect.String: "a string", reflect.Slice: "a list", reflect.Array: "a list",
		}[wrong.Type.Kind()]
		got := "a JSON " + safetext.Brief(wrong.Value)
		for _, word := range []string{"Infinity", "-Infinity", "NaN"} {
			if bytes.HasSuffix(text[:min(int(wrong.Offset), len(text))], QuoteNonFinite([]byte(word))) {
				got = word
			}
		}
		return fmt.Errorf("%s holds %s, where %s belongs", safetext.Line(cmp.Or(wrong.Field, "it")), got, cmp.Or(want, "an object"))
	}
	return err
}
