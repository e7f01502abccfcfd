package scenarios

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/clipperhouse/displaywidth"

	"github.com/quantscope/quantscope/internal/safetext"
)

const maxMistakesShown = 50

// place is a position in the file, counted from 1 in lines and characters.
type place struct{ line, column int }

type mistake struct {
	place
	message string
}

// Mistakes is everything wrong with a scenario. Its text has several lines,
// and is safe to print.
type Mistakes struct {
	name  string
	lines []string
	found []mistake
}

func (m *Mistakes) add(at place, format string, args ...any) {
	next := mistake{at, fmt.Sprintf(format, args...)}
	if len(m.found) <= maxMistakesShown && !slices.Contains(m.found, next) {
		m.found = append(m.found, next)
	}
}

func (m *Mistakes) Error() string {
	found := slices.Clone(m.found)
	slices.SortStableFunc(found, func(a, b mistake) int { return cmp.Or(a.line-b.line, a.column-b.column) })
	var out []string
	for _, f := range found[:min(len(found), maxMistakesShown)] {
		out = append(out, safetext.Line(fmt.Sprintf("%s:%d:%d: %s", m.name, f.line, f.column, f.message)))
		if f.line <= len(m.lines) {
			text, indent := excerpt(m.lines[f.line-1], f.column)
			out = append(out, fmt.Sprintf("%5d | %s", f.line, text), fmt.Sprintf("%5s | %*s^", "", indent, ""))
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

// unknownWord names a word that is not among the known ones.
func unknownWord(what, word string, known []string) string {
	return safetext.Unknown(what, word, known, "choose from "+strings.Join(known, ", "))
}
