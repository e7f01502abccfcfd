package exercise

import (
	"slices"
	"strings"
)

// Outline returns a player's outline as it may be shown at a stop. Past the
// next question or challenge, any narration may hold its answer, so only what
// is asked there stands.
func Outline(lines []string, stop int) []string {
	lines, open := slices.Clone(lines), false
	for i := max(stop, 0); i < len(lines); i++ {
		asked := askedIn(lines[i])
		switch {
		case open && asked == "":
			lines[i] = "…"
		case open:
			lines[i] = asked
		}
		open = open || asked != ""
	}
	return lines
}

// askedIn returns the part of a line that asks something, or nothing.
func askedIn(line string) string {
	for _, mark := range []string{"Question: ", "Challenge: ", "Predict:"} {
		if at := strings.Index(line, mark); at >= 0 {
			return line[at:]
		}
	}
	if !strings.HasSuffix(line, "?") {
		return ""
	}
	return strings.TrimSpace(line[strings.LastIndex(line, ". ")+1:])
}
