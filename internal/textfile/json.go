package textfile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"

	"github.com/quantscope/quantscope/internal/safetext"
)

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
		return fmt.Errorf("%s holds a JSON %s, where %s belongs", safetext.Line(cmp.Or(wrong.Field, "it")), safetext.Brief(wrong.Value), cmp.Or(want, "an object"))
	}
	return err
}
