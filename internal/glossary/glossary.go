// Package glossary holds the meaning of each term of the field, once, for the
// help, the lessons and the manual.
package glossary

import (
	_ "embed"
	"regexp"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"
)

// Term is one entry.
type Term struct {
	Name  string   `yaml:"term"`
	Also  []string // other spellings
	Means string
	// Assumed tells that the course takes it as known.
	Assumed bool
}

// Topic is a run of terms, the simplest first.
type Topic struct {
	Title string `yaml:"topic"`
	Terms []*Term
}

//go:embed glossary.yaml
var source string

// Topics returns the whole glossary.
var Topics = sync.OnceValue(func() (topics []Topic) {
	decoder := yaml.NewDecoder(strings.NewReader(source))
	decoder.KnownFields(true)
	if err := decoder.Decode(&topics); err != nil {
		panic(err) // the file is embedded, and a test reads it
	}
	return topics
})

// Spellings returns every way to write every term.
func Spellings() (all []string) {
	for _, topic := range Topics() {
		for _, term := range topic.Terms {
			all = append(append(all, term.Name), term.Also...)
		}
	}
	return all
}

var byKey = sync.OnceValue(func() map[string]*Term {
	terms := map[string]*Term{}
	for _, topic := range Topics() {
		for _, term := range topic.Terms {
			for _, spelling := range append([]string{term.Name}, term.Also...) {
				terms[key(spelling)] = term
			}
		}
	}
	return terms
})

func key(spelling string) string {
	return strings.Join(strings.Fields(strings.ToLower(strings.ReplaceAll(spelling, "-", " "))), " ")
}

// Lookup returns the term with a spelling, or nil. Case, hyphens and a final s make no difference.
func Lookup(spelling string) *Term {
	k := key(spelling)
	if term := byKey()[k]; term != nil {
		return term
	}
	return byKey()[strings.TrimSuffix(k, "s")]
}

// Mention is a term at text[Start:End].
type Mention struct {
	*Term
	Start, End int
}

// longestSpelling is in words.
const longestSpelling = 5

var word = regexp.MustCompile(`[\pL\pN_]+`)

// Mentions finds the terms in a text, as whole words. The longest wins, so a "log scale" is no "scale".
func Mentions(text string) (found []Mention) {
	words := word.FindAllStringIndex(text, -1)
	for len(words) > 0 {
		n := min(longestSpelling, len(words))
		for ; n > 0; n-- {
			start, end := words[0][0], words[n-1][1]
			// Two spaces part the columns of a screen, not the words of a term.
			if term := Lookup(text[start:end]); term != nil && !strings.Contains(text[start:end], "  ") {
				found = append(found, Mention{term, start, end})
				break
			}
		}
		words = words[max(n, 1):]
	}
	return found
}

// In returns the terms of a text, each once, in the order in which they come.
func In(text string) (terms []*Term) {
	for _, mention := range Mentions(text) {
		if !slices.Contains(terms, mention.Term) {
			terms = append(terms, mention.Term)
		}
	}
	return terms
}
