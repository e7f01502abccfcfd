package safetext

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/hbollon/go-edlib"
)

// longestWord bounds the quadratic comparison; nobody mistypes anything longer.
const longestWord = 256

// Suggest returns the candidate that word most likely meant, or "" if none is close. A slip of
// the fingers comes first, then the shortest candidate that holds the word.
func Suggest(word string, candidates []string) string {
	word = strings.ToLower(word)
	typed := []rune(word)
	if len(typed) == 0 || len(typed) > longestWord {
		return ""
	}
	nearest, holder := "", ""
	limit := min(max(len(typed)/3, 1), len(typed)-1, 3) + 1
	for _, candidate := range candidates {
		lower := strings.ToLower(candidate)
		if runes := []rune(lower); max(len(runes)-len(typed), len(typed)-len(runes)) < limit {
			if d := edlib.OSADamerauLevenshteinDistance(word, lower); d < limit {
				nearest, limit = candidate, d
			}
		}
		if len(typed) >= 3 && strings.Contains(lower, word) && (holder == "" || len(candidate) < len(holder)) {
			holder = candidate
		}
	}
	return cmp.Or(nearest, holder)
}

// Quoted shows a user's text in a message, briefly and harmlessly.
func Quoted(text string) string { return `"` + Line(Brief(text)) + `"` }

// Unknown says that a word is not among the known ones, and which of them was
// meant. If none is close it ends with the advice, which may be empty.
func Unknown(what, word string, known []string, advice string) string {
	if nearest := Suggest(word, known); nearest != "" {
		advice = "did you mean " + nearest + "?"
	}
	if advice != "" {
		advice = "; " + advice
	}
	return fmt.Sprintf("there is no %s %s%s", what, Quoted(word), advice)
}
