package numtext

import (
	"encoding/csv"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// namedTable writes a random table with a column of names, and returns its values.
func namedTable(r *rand.Rand, separator rune, columns int) (text string, values []float32) {
	names := []string{"fc", "layer 3", "0.weight", "2.1.conv.bias", "/fc/Gemm", "4-bit", "a, b", "two\nlines", "x\n1", `say "hi"`, "Größe"}
	var out strings.Builder
	w := csv.NewWriter(&out)
	w.Comma, w.UseCRLF = separator, r.IntN(2) == 0
	headed := r.IntN(2) == 0
	if headed {
		_ = w.Write([]string{"name", "min", "max\n(abs)", "mean"}[:1+columns])
	}
	for row := range 2 + r.IntN(5) {
		record := []string{names[r.IntN(len(names))]}
		for range columns {
			value := float32(r.IntN(400)-200) + 0.5
			cell := fmt.Sprint(value)
			if row != 1 && r.IntN(5) == 0 {
				value, cell = nan, "NA"
				if headed || row > 0 { // Otherwise the row could be a title.
					cell = []string{"", "NA"}[r.IntN(2)]
				}
			}
			record, values = append(record, cell), append(values, value)
		}
		_ = w.Write(record)
	}
	w.Flush()
	return out.String(), values
}

func TestATableWithNamesNeverLosesARow(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		separator, columns := []rune{',', ';', '\t'}[r.IntN(3)], 1+r.IntN(3)
		text, want := namedTable(r, separator, columns)
		for _, end := range []string{"", strings.Repeat(string(separator), columns) + "\n"} {
			if got, _, err := Parse([]byte(text + end)); err != nil || fmt.Sprint(got) != fmt.Sprint(want) {
				t.Fatalf("%q: got %v, %v; want %v", text+end, got, err, want)
			}
		}
		if len(slices.DeleteFunc(want, func(v float32) bool { return v != v })) < 2 {
			continue // One name and its number may be a note above a column.
		}
		for _, short := range []string{"last", "0.bias", "7", "\n7.5", "last" + strings.Repeat(string(separator)+"1.5", columns-1)} {
			if got, _, err := Parse([]byte(text + short)); err == nil || !strings.Contains(err.Error(), "line ") {
				t.Fatalf("%q: got %v, %v; want an error that names a line", text+short, got, err)
			}
		}
	}
}
