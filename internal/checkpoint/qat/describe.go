package qat

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/internal/safetext"
)

// Sort puts the flagged first, then the weights from the lowest SQNR, and keeps the rest in order.
func Sort(findings []*Finding) {
	key := func(f *Finding) float64 {
		if f.Measured && !math.IsNaN(f.SQNR) {
			return min(f.SQNR, math.MaxFloat64)
		}
		return math.Inf(1)
	}
	slices.SortStableFunc(findings, func(a, b *Finding) int {
		return cmp.Or(cmp.Compare(min(len(b.Flags), 1), min(len(a.Flags), 1)), cmp.Compare(key(a), key(b)))
	})
}

// Total counts findings. Worst is the measured one with the least SQNR, or nil.
type Total struct {
	Quantizers, Flagged, Measured, Assumed int
	Worst                                  *Finding
}

// Sum counts findings.
func Sum(findings []*Finding) Total {
	t := Total{Quantizers: len(findings)}
	for _, f := range findings {
		t.Flagged += min(len(f.Flags), 1)
		if f.Scheme.Basis == Assumed {
			t.Assumed++
		}
		if f.Measured {
			if t.Measured++; t.Worst == nil || f.SQNR < t.Worst.SQNR || math.IsNaN(t.Worst.SQNR) {
				t.Worst = f
			}
		}
	}
	return t
}

// ShownScale returns the scale of the set to show: as it is stored, or as it follows from the range. It is NaN if there is none.
func (f *Finding) ShownScale() float64 {
	switch {
	case f.Measured && f.derives():
		return float64(f.Params.Scale[f.Set])
	case len(f.Scale) > 0:
		return float64(f.Scale[min(f.Set, len(f.Scale)-1)])
	}
	return math.NaN()
}

// Doubt is the mark for what rests on an assumed grid, or empty.
func (f *Finding) Doubt() string {
	if f.Scheme.Basis == Assumed {
		return "?"
	}
	return ""
}

// Faults lists the flags' names.
func (f *Finding) Faults() string {
	var names []string
	for _, flag := range f.Flags {
		names = append(names, string(flag.Fault))
	}
	return strings.Join(names, ", ")
}

// Subject says what the quantizer is applied to.
func (f *Finding) Subject() string {
	switch w := f.Weight; {
	case w.BatchNorm != "":
		return safetext.Line(w.Name + ", folded with " + w.BatchNorm)
	case w.Name != "":
		return safetext.Line(w.Name)
	case f.OfWeight():
		return "a weight that is not in the file"
	case isNumbered(f.Name) && f.PerChannel:
		return "a weight that cannot be told"
	case isNumbered(f.Name) && f.Scheme.Symmetric:
		return "activations, or a weight that cannot be told"
	case f.Name == "":
		return "a tensor that is not in the file"
	}
	return "activations"
}

// Reason says how the scheme is known.
func (f *Finding) Reason() string {
	switch {
	case f.Scheme.Basis == Stored:
		return "the model was saved whole"
	case f.Scheme.Basis == Inferred:
		return "on it the range gives the scale"
	case f.Scheme.Basis == Set:
		return "by your settings"
	case f.Kind == Learnable && !f.unset():
		return "a learned scale does not tell"
	}
	return "the state does not tell"
}

// Naming puts the quantizer's name before one of its sentences.
func (f *Finding) Naming(sentence string) string {
	return safetext.Line(f.Label()) + ": " + strings.ToLower(sentence[:1]) + sentence[1:]
}

// Verdict is the gravest flag's sentence, or else one on the numbers.
func (f *Finding) Verdict() string {
	switch gain := f.BestSQNR - f.SQNR; {
	case len(f.Flags) > 0:
		return f.Flags[0].Sentence
	case !f.Measured:
		return fmt.Sprintf("It quantizes %s, so there is nothing here to measure it on.", f.Subject())
	case math.IsNaN(f.SQNR):
		return "Its weight has no finite value."
	case f.MSE == 0:
		return "Its weight lies exactly on the grid, so nothing is lost."
	case gain < 1:
		return fmt.Sprintf("%s, within 1 dB of the best scales.", f.gives())
	default:
		return fmt.Sprintf("%s, with %s clipped; the best scales would give %s.", f.gives(), numfmt.Percent(f.Clipped), numfmt.Decibels(f.BestSQNR))
	}
}

func (f *Finding) gives() string {
	lead, weight := "It gives", "weight"
	if !f.FakeQuant {
		lead = "It is not quantizing yet, but would give"
	}
	if f.Scheme.Basis == Assumed {
		lead = fmt.Sprintf("If its grid is %v, i%s", f.Scheme.Grid, lead[1:])
	}
	if f.Weight.BatchNorm != "" {
		weight = "folded weight"
	}
	return fmt.Sprintf("%s its %s %s", lead, weight, numfmt.Decibels(f.SQNR))
}
