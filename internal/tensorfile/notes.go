package tensorfile

import (
	"fmt"
	"slices"

	"github.com/quantscope/quantscope/internal/safetext"
)

// Notes returns what a user must know about the file as a whole, such as that it is one part of a
// model. Each is a sentence that is safe to print.
func (f *File) Notes() []string { return slices.Clone(f.notes) }

func (f *File) note(format string, args ...any) {
	if sentence := safetext.Line(fmt.Sprintf(format, args...)); !slices.Contains(f.notes, sentence) {
		f.notes = append(f.notes, sentence)
	}
}
