package lab

import (
	"fmt"

	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/internal/safetext"
)

// UsageError is a request that is wrong in itself, as opposed to a failed run.
type UsageError struct{ message string }

func (e *UsageError) Error() string { return e.message }

// UsageErrorf returns a [UsageError].
func UsageErrorf(format string, args ...any) error {
	return &UsageError{fmt.Sprintf(format, args...)}
}

// AsUsage marks a validation error from package quant.
func AsUsage(err error) error {
	if err == nil {
		return nil
	}
	return &UsageError{err.Error()}
}

// Unknown is the error for a word that is not among the known ones.
func Unknown(what, word string, known []string) error {
	advice := ""
	if len(known) <= 12 {
		advice = "choose " + numfmt.Listed(known, "or")
	}
	return &UsageError{safetext.Unknown(what, word, known, advice)}
}

// LookUp finds a table's row by name, or suggests one.
func LookUp[T any](what, name string, table []T, nameOf func(T) string) (row T, err error) {
	for _, row := range table {
		if nameOf(row) == name {
			return row, nil
		}
	}
	return row, Unknown(what, name, namesOf(table, nameOf))
}

func namesOf[T any](table []T, nameOf func(T) string) []string {
	names := make([]string, len(table))
	for i, row := range table {
		names[i] = nameOf(row)
	}
	return names
}
