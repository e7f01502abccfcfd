package dataset

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/quantscope/quantscope/internal/safetext"
)

// Notice returns what to tell a user who comes to this data from other data, which may be
// none: what the reader had to assume, and what the file as a whole is. It may be empty.
func (d *Info) Notice(from Info) string {
	var sentences []string
	sameFile := d.File.Path != "" && d.File.Path == from.File.Path
	if sameFile && d.Version != from.Version {
		sentences = append(sentences, d.fileName()+" has changed, and these numbers are the new file's.")
	}
	if note := safetext.Line(d.Stored.Note); note != "" {
		first, width := utf8.DecodeRuneInString(note)
		sentences = append(sentences, string(unicode.ToUpper(first))+strings.TrimSuffix(note[width:], ".")+".")
	}
	if !sameFile || d.Version != from.Version {
		sentences = append(sentences, d.Notes...)
	}
	return strings.Join(sentences, " ")
}

func (d *Info) fileName() string {
	return safetext.Line(filepath.Base(cmp.Or(d.File.Path, d.key.spec)))
}

// Restores returns an error unless this data has the values that it had when it was read as then.
func (d *Info) Restores(then Info) error {
	if d.Version != then.Version {
		return fmt.Errorf("%s has changed since that step, whose values are gone", d.fileName())
	}
	return nil
}
