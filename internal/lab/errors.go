package lab

import (
	"fmt"
	"strings"

	"github.com/quantscope/quantscope/internal/safetext"
)

// UsageError is a request that is wrong in itself, as opposed to a failed run.
type UsageError struct{ message string }

func (e *UsageError) Error() string { return e.message }

func usageErrorf(format string, args ...any) error {
	return &UsageError{fmt.Sprintf(format, args...)}
}

// asUsage marks a validation error from package quant.
func asUsage(err error) error {
	if err == nil {
		return nil
	}
	return &UsageError{err.Error()}
}

// dataError is a fault of a file, which another device would not mend.
type dataError struct{ error }

func (e *dataError) Unwrap() error { return e.error }

// unknown is the error for a word that is not among the known ones.
func unknown(what, word string, known []string) error {
	advice := ""
	if len(known) <= 12 {
		advice = "choose " + listed(known, "or")
	}
	return &UsageError{safetext.Unknown(what, word, known, advice)}
}

func quoted(text string) string { return safetext.Quoted(text) }

func listed(words []string, conjunction string) string {
	if len(words) < 2 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:len(words)-1], ", ") + " " + conjunction + " " + words[len(words)-1]
}
