package diff

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/quantscope/quantscope/internal/checkpoint/role"
	"github.com/quantscope/quantscope/internal/numfmt"
)

// Caveat goes with every comparison.
const Caveat = "Weight SQNR is a proxy, and a low one can be deliberate: GPTQ moves weights on purpose, to keep a layer's output."

// Rescaled reports whether the second's channels are scaled, so that the SQNR is more than the rounding.
func (l *Line) Rescaled() bool { return l.Measured && !math.IsNaN(l.Unscaled) }

// Altered reports whether a bias or a norm that stayed in float has moved by
// more than rounding would move it: even bfloat16 keeps 48 dB.
func (l *Line) Altered() bool {
	inFloat := l.Second.Stored == "" && slices.Contains([]string{"float64", "float32", "float16", "bfloat16"}, l.Second.DType)
	return l.Measured && l.Role == role.BiasOrNorm && inFloat && l.SQNR < 40
}

// Warning says in a few words why the line's SQNR is not simply that of rounding, or is empty.
func (l *Line) Warning() string {
	switch {
	case l.Broken > 0:
		return numfmt.Count(l.Broken) + " became NaN or Inf"
	case l.Rescaled() && l.Unscaled >= 140:
		return "rescaled; otherwise exact"
	case l.Rescaled():
		return fmt.Sprintf("rescaled; about %.0f dB without", l.Unscaled)
	case l.Altered():
		return "altered, not only rounded"
	}
	return ""
}

// Notes say how the two tensors were lined up, and what was left out.
func (l *Line) Notes() (notes []string) {
	note := func(applies bool, format string, args ...any) {
		if applies {
			notes = append(notes, fmt.Sprintf(format, args...))
		}
	}
	note(l.ByValues, "matched by its values")
	note(l.First.Transposed != l.Second.Transposed, "transposed")
	note(l.First.Heads != l.Second.Heads, "GGUF's order of rows undone")
	note(len(l.First.Parts) != len(l.Second.Parts), "q, k and v joined")
	note(l.First.Offset != l.Second.Offset, "GGUF's added 1 taken off")
	if l.Fold != nil {
		numbered := strings.Trim(l.Fold.Module, "0123456789.") == "" // as in a Sequential
		note(numbered, "BatchNorm %s folded in", l.Fold.Module)
		note(!numbered, "%s folded in", l.Fold.Module)
	}
	note(l.First.Tied != "", "tied to %s in the first", l.First.Tied)
	note(l.Second.Tied != "", "tied to %s in the second", l.Second.Tied)
	note(l.Measured && l.First.Len() != l.Second.Len(), "only the %s rows that both have", numfmt.Count(l.Rows))
	note(l.NonFinite > 0, "%s NaN or Inf left out", numfmt.Count(l.NonFinite))
	note(l.First.Note != "", "%s", strings.TrimSuffix(l.First.Note, "."))
	note(l.Second.Note != "" && l.Second.Note != l.First.Note, "%s", strings.TrimSuffix(l.Second.Note, "."))
	return notes
}

// Warnings are sentences on the lines whose numbers need care, the gravest first.
func Warnings(lines []*Line) (sentences []string) {
	count := func(is func(*Line) bool) (n int) {
		for _, l := range lines {
			if is(l) {
				n++
			}
		}
		return n
	}
	if n := count(func(l *Line) bool { return l.Broken > 0 }); n > 0 {
		sentences = append(sentences, numfmt.Plural(n, "tensor has", "tensors have")+" NaN or Inf where the first is finite, which the SQNR leaves out.")
	}
	if n := count((*Line).Rescaled); n > 0 {
		sentences = append(sentences, numfmt.Plural(n, "weight has", "weights have")+
			" rescaled channels, as after AWQ or SmoothQuant. Other layers can make up for that, so the SQNR overstates the harm.")
	} else if n := count((*Line).Altered); n > 0 {
		sentences = append(sentences, numfmt.Plural(n, "bias or norm differs", "biases or norms differ")+
			" by more than rounding: the second may have been trained further or rescaled, and the weights' SQNR would count that too.")
	}
	quantized := func(l *Line) bool { return l.Role == role.Weight && l.Measured && l.First.StoredBits() < 16 }
	if n := count(quantized); n > 0 && count(func(l *Line) bool { return quantized(l) && l.Second.StoredBits() < 16 }) == 0 {
		sentences = append(sentences, numfmt.Plural(n, "weight is", "weights are")+" quantized in the first, and float in the second. If the second is the original, swap the two.")
	} else if n > 0 {
		sentences = append(sentences, numfmt.Plural(n, "weight is", "weights are")+" quantized in the first too, so the SQNR is not against the original.")
	}
	return sentences
}

// OnlyInOne are sentences on what one checkpoint lacks, with at most so many names in each.
func (m *Matching) OnlyInOne(most int) (sentences []string) {
	for i, names := range [][]string{m.OnlyInFirst, m.OnlyInSecond} {
		if len(names) > 0 {
			sentences = append(sentences, fmt.Sprintf("Only in the %s: %s.", [...]string{"first", "second"}[i], SomeOf(names, most)))
		}
	}
	return sentences
}

// SomeOf lists about so many names, and counts the rest.
func SomeOf(names []string, most int) string {
	if more := len(names) - most; more > 1 {
		names = append(names[:most:most], numfmt.Count(more)+" more")
	}
	return numfmt.Listed(names, "and")
}

// Insight is one true sentence about a measured line, under a name, which may be the worst of several.
func (l *Line) Insight(name string, worst bool) string {
	stored := fmt.Sprintf("%s is %s, at %s bits a value", name, FormatOf(l.Second), numfmt.Brief(l.Second.StoredBits()))
	switch {
	case l.MSE == 0:
		return stored + ", and every finite value is as it was."
	case l.Output.Known():
		return l.Output.Insight(fmt.Sprintf("%s, as %s,", name, FormatOf(l.Second)), l.SQNR, worst)
	case l.Wiped > 0 && l.Rows > 1:
		return fmt.Sprintf("%s. It has SQNR %s, and loses %s of its %s rows.", stored, numfmt.Decibels(l.SQNR), numfmt.Count(l.Wiped), numfmt.Count(l.Rows))
	case l.Worst == nil || !numfmt.Finite(l.Median):
		return fmt.Sprintf("%s, and has SQNR %s.", stored, numfmt.Decibels(l.SQNR))
	case worst:
		return fmt.Sprintf("%s, and has the worst median row, %s.", stored, numfmt.Decibels(l.Median))
	}
	return fmt.Sprintf("%s. Its median row has %s, and its worst %s.", stored, numfmt.Decibels(l.Median), numfmt.Decibels(l.Worst[0].SQNR))
}
