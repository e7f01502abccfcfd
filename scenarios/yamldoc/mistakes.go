package yamldoc

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/clipperhouse/displaywidth"

	"github.com/quantscope/quantscope/internal/safetext"
)

const maxMistakesShown = 50

// Place is a position in the file, counted from 1 in lines and characters.
type Place struct{ Line, Column int }

type mistake struct {
	Place
	message string
}

// Mistakes is everything wrong with a scenario. Its text has several lines,
// and is safe to print.
type Mistakes struct {
	name  string
	lines []string
	found []mistake
}

// Count is the number of mistakes so far.
func (m *Mistakes) Count() int { return len(m.found) }

// Full tells that further mistakes would not be shown, and so need no search.
func (m *Mistakes) Full() bool { return len(m.found) > maxMistakesShown }

// First returns the first mistake that was found, without its place.
func (m *Mistakes) First() string { return m.found[0].message }

// Add notes a mistake, once.
func (m *Mistakes) Add(at Place, format string, args ...any) {
	next := mistake{at, fmt.Sprintf(format, args...)}
	if len(m.found) <= maxMistakesShown && !slices.Contains(m.found, next) {
		m.found = append(m.found, next)
	}
}

func (m *Mistakes) Error() string {
	found := slices.Clone(m.found)
	slices.SortStableFunc(found, func(a, b mistake) int { return cmp.Or(a.Line-b.Line, a.Column-b.Column) })
	var out []string
	for _, f := range found[:min(len(found), maxMistakesShown)] {
		out = append(out, safetext.Line(fmt.Sprintf("%s:%d:%d: %s", m.name, f.Line, f.Column, f.message)))
		if f.Line <= len(m.lines) {
			text, indent := excerpt(m.lines[f.Line-1], f.Column)
			out = append(out, fmt.Sprintf("%5d | %s", f.Line, text), fmt.Sprintf("%5s | %*s^", "", indent, ""))
		}
	}
	if len(found) > maxMistakesShown {
		out = append(out, "There are more mistakes than these.")
	}
	return strings.Join(out, "\n")
}

// excerpt returns the part of a line around a column, and the cells before it.
func excerpt(line string, column int) (text string, indent int) {
	const reach = 70
	runes := []rune(strings.ReplaceAll(line, "\t", " "))
	at := min(column-1, len(runes))
	before, after := string(runes[max(at-reach, 0):at]), string(runes[at:min(at+reach, len(runes))])
	before = safetext.Line(before)
	return before + safetext.Line(after), displaywidth.String(before)
}

// UnknownWord names a word that is not among the known ones.
func UnknownWord(what, word string, known []string) string {
	return safetext.Unknown(what, word, known, "choose from "+strings.Join(known, ", "))
}
