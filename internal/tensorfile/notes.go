package tensorfile

import (
	"fmt"
	"slices"
	"strings"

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

// reparametrizations end the names of what PyTorch computes a weight from: the tensor, and another beside it.
var reparametrizations = []struct{ ending, beside, uses string }{
	{"_orig", "_mask", "it is pruned, so the layer uses it times its mask"},
	{"_orig", "_u", "it has spectral normalization, so the layer uses it divided by its norm"},
	{"_v", "_g", "it has weight normalization, so the layer uses its direction times a stored length"},
	{".original1", ".original0", "it is parametrized, so the layer uses a function of it"},
	{".original", ".original", "it is parametrized, so the layer uses a function of it"},
}

// noteReparametrized marks the tensors that a layer's weight is only computed from.
func (f *File) noteReparametrized() {
	for i, t := range f.tensors {
		for _, r := range reparametrizations {
			if weight, ok := strings.CutSuffix(t.Name, r.ending); ok && t.Note == "" && strings.HasSuffix(weight, "weight") && f.has(weight+r.beside) {
				f.tensors[i].Note = r.uses + ", and these figures are not of that"
			}
		}
	}
}
