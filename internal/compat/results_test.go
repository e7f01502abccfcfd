package compat

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// sumTolerance is how far docs/formulas.md lets sums differ between processors.
const sumTolerance = 1e-5

// TestCallsGiveTheReleasedJSON runs each line of calls.txt: a name, then arguments.
func TestCallsGiveTheReleasedJSON(t *testing.T) {
	eachRelease(t, func(t *testing.T, dir string) {
		for _, line := range readLines(t, filepath.Join(dir, "calls.txt")) {
			call := strings.Fields(line)
			t.Run(call[0], func(t *testing.T) {
				t.Parallel()
				want := decodeAll(t, readFile(t, filepath.Join(dir, "results", call[0]+".json")))
				got := decodeAll(t, quantscope(t, dir, call[1:]...))
				if found := differences("", "", got, want); len(found) > 0 {
					t.Errorf("quantscope %s: %d differences:\n%s", strings.Join(call[1:], " "), len(found),
						strings.Join(found[:min(len(found), 10)], "\n"))
				}
			})
		}
	})
}

func decodeAll(t *testing.T, text string) (values []any) {
	t.Helper()
	for decoder := json.NewDecoder(strings.NewReader(text)); decoder.More(); {
		var value any
		if err := decoder.Decode(&value); err != nil {
			t.Fatal(err)
		}
		values = append(values, value)
	}
	if len(values) == 0 {
		t.Fatal("no JSON")
	}
	return values
}

// differences lists where got departs from want, the value of the named field. Objects may gain fields.
func differences(path, field string, got, want any) (found []string) {
	switch want := want.(type) {
	case map[string]any:
		object, _ := got.(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(want)) {
			value, ok := object[key]
			if !ok {
				found = append(found, path+"."+key+" is missing")
			} else if _, isText := value.(string); !isText || !isProse(want, key) {
				found = append(found, differences(path+"."+key, key, value, want[key])...)
			}
		}
		return found
	case []any:
		array, ok := got.([]any)
		if !ok || len(array) != len(want) {
			return []string{fmt.Sprintf("%s has %d entries, want an array of %d", path, len(array), len(want))}
		}
		for i := range want {
			found = append(found, differences(fmt.Sprintf("%s[%d]", path, i), field, array[i], want[i])...)
		}
		return found
	case float64:
		if number, ok := got.(float64); ok && !isExact(field) && math.Abs(number-want) <= sumTolerance*math.Abs(want) {
			return nil
		}
	}
	if got != want {
		return []string{fmt.Sprintf("%s is %v, want %v", path, got, want)}
	}
	return nil
}

// isProse reports whether a field holds the program's own wording, which may
// change. A scenario's narration is its author's, and may not.
func isProse(object map[string]any, field string) bool {
	if field == "text" {
		return object["kind"] != "say" && object["kind"] != "challenge"
	}
	return field == "device" || field == "solution"
}

// isExact reports whether a field is the same on every processor, bit for bit.
func isExact(field string) bool {
	return slices.Contains([]string{"scale", "zero_point", "tensor_scale", "min", "max"}, field)
}
