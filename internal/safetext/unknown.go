package safetext

import "fmt"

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
