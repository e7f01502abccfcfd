package compat

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// Each line of words.txt is the start of a command line, a colon, and the
// commands, flags or values that the release's shell completion offered after it.
func TestCommandsFlagsAndTheirValuesRemain(t *testing.T) {
	eachRelease(t, func(t *testing.T, dir string) {
		for _, line := range readLines(t, filepath.Join(dir, "words.txt")) {
			typed, words, _ := strings.Cut(line, ":")
			args := append([]string{"__complete"}, strings.Fields(typed)...)
			if !strings.HasSuffix(typed, "--") {
				args = append(args, "")
			}
			var offered []string
			for _, line := range splitLines(quantscope(t, dir, args...)) {
				word, _, _ := strings.Cut(line, "\t")
				offered = append(offered, word)
			}
			for word := range strings.FieldsSeq(words) {
				if !slices.Contains(offered, word) {
					t.Errorf("%s is gone after %q", word, typed)
				}
			}
		}
	})
}
