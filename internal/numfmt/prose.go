package numfmt

import (
	"fmt"
	"strings"
)

// Brief writes a number for a sentence, with three significant digits.
func Brief(x float64) string { return Sig(x, 3) }

// Decibels writes a level with its unit.
func Decibels(x float64) string { return fmt.Sprintf("%.1f dB", x) }

// Points writes an accuracy, or a difference between two, in hundredths.
func Points(share float64) string { return fmt.Sprintf("%.1f", 100*share) }

// Plural writes a count with its noun.
func Plural(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return Count(n) + " " + many
}

// Listed joins words as in "a, b and c".
func Listed(words []string, conjunction string) string {
	if len(words) < 2 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:len(words)-1], ", ") + " " + conjunction + " " + words[len(words)-1]
}
