package compat

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// sumTolerance is how far docs/formulas.md lets sums differ between processors.
const sumTolerance = 1e-5

// Each line of calls.txt names a file in results, and the arguments that printed it.
func TestCallsGiveTheReleasedResults(t *testing.T) {
	eachRelease(t, func(t *testing.T, dir string) {
		for _, line := range readLines(t, filepath.Join(dir, "calls.txt")) {
			call := strings.Fields(line)
			t.Run(call[0], func(t *testing.T) {
				t.Parallel()
				decode := decodeJSON
				if filepath.Ext(call[0]) == ".csv" {
					decode = decodeCSV
				}
				want := decode(t, readFile(t, filepath.Join(dir, "results", call[0])))
				got := decode(t, quantscope(t, dir, call[1:]...))
				if found := differences("", "", got, want); len(found) > 0 {
					t.Errorf("quantscope %s: %d differences:\n%s", strings.Join(call[1:], " "), len(found),
						strings.Join(found[:min(len(found), 10)], "\n"))
				}
			})
		}
	})
}

func decodeJSON(t *testing.T, text string) (values []any) {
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

// decodeCSV returns each row as an object, keyed by the header, with each column's place.
func decodeCSV(t *testing.T, text string) (objects []any) {
	t.Helper()
	rows, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	if err != nil || len(rows) < 2 {
		t.Fatalf("%d rows of CSV, and the error %v", len(rows), err)
	}
	for _, row := range rows[1:] {
		object := map[string]any{}
		for i, cell := range row {
			object[rows[0][i]], object["column of "+rows[0][i]] = cell, fmt.Sprint(i)
			if number, err := strconv.ParseFloat(cell, 64); err == nil {
				object[rows[0][i]] = number
			}
		}
		objects = append(objects, object)
	}
	return objects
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
			} else if !mayVary(want, key) || reflect.TypeOf(value) != reflect.TypeOf(want[key]) {
				found = append(found, differences(path+"."+key, key, value, want[key])...)
			}
		}
		return found
	case []any:
		array, ok := got.([]any)
		if !ok || len(array) != len(want) {
			return []string{fmt.Sprintf("%s is a %T of %d entries, want an array of %d", path, got, len(array), len(want))}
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

// mayVary reports whether only a field's type is promised. That goes for the
// machine, timings and the program's wording, but not for a scenario's narration.
func mayVary(object map[string]any, field string) bool {
	if field == "text" {
		return object["kind"] != "say" && object["kind"] != "challenge"
	}
	return slices.Contains([]string{
		"solution", "note", "quantization", "device", "detail",
		"microseconds", "best_microseconds", "calls", "gb_per_second", "copy_share",
	}, field)
}

// isExact reports whether a field is the same on every processor, bit for bit.
func isExact(field string) bool {
	return slices.Contains([]string{"scale", "zero_point", "tensor_scale", "min", "max"}, field)
}
