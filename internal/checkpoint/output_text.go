package checkpoint

import (
	"fmt"
	"slices"

	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/internal/safetext"
)

// Outputs gathers the outputs of some weights, for the sentences about them all. The zero value has none.
type Outputs struct {
	// Known counts those with figures, and Least is the one with the least SQNR.
	Known int
	Least *Output

	gains  []float64 // of a method over rounding
	topics []topic
}

// topic is the weights that have one reason, or one note.
type topic struct {
	first, clause string
	more          int
	faulty        bool
}

// Add counts a weight's output, unless that is nil.
func (all *Outputs) Add(name string, o *Output) {
	if o == nil {
		return
	}
	if o.Known() {
		if all.Known++; all.Least == nil || o.SQNR < all.Least.SQNR {
			all.Least = o
		}
	}
	if o.Solved && numfmt.Finite(o.SQNR-o.Rounded) {
		all.gains = append(all.gains, o.SQNR-o.Rounded)
	}
	// Faults are worded for each weight, so the first speaks for them all.
	i := slices.IndexFunc(all.topics, func(t topic) bool { return t.clause == o.Clause() || t.faulty && o.Faulty })
	if i >= 0 {
		all.topics[i].more++
	} else if o.Clause() != "" {
		all.topics = append(all.topics, topic{name, o.Clause(), 0, o.Faulty})
	}
}

// Clause is what a reader of one weight's figures should know, or is empty. o may be nil.
func (o *Output) Clause() string {
	switch {
	case o == nil:
		return ""
	case o.Missing != "":
		return "no output SQNR, as " + o.Missing
	}
	return o.Note
}

// Sentences returns warnings of samples that are at fault, and remarks on the other weights without figures and on the method.
func (all *Outputs) Sentences() (warnings, remarks []string) {
	if n := len(all.gains); n > 0 {
		gains := slices.Sorted(slices.Values(all.gains))
		sentence := fmt.Sprintf("Against rounding, the method changes the median layer's output by %+.1f dB", (gains[(n-1)/2]+gains[n/2])/2)
		if worse, _ := slices.BinarySearch(gains, -0.05); worse > 0 {
			sentence += fmt.Sprintf("; it makes %s of %s worse", numfmt.Count(worse), numfmt.Count(n))
		}
		remarks = append(remarks, sentence+". A weight without samples is only rounded.")
	}
	for _, t := range all.topics {
		switch others := numfmt.Plural(t.more, "other weight has", "other weights have"); {
		case t.faulty && t.more > 0:
			warnings = append(warnings, safetext.Line(fmt.Sprintf("%s: %s. %s a fault too.", t.first, t.clause, others)))
		case t.faulty:
			warnings = append(warnings, safetext.Line(t.first+": "+t.clause+"."))
		case t.more > 0:
			remarks = append(remarks, safetext.Line(fmt.Sprintf("%s (and %s more): %s.", t.first, numfmt.Count(t.more), t.clause)))
		default:
			remarks = append(remarks, safetext.Line(t.first+": "+t.clause+"."))
		}
	}
	return warnings, remarks
}

// Insight is one true sentence about a known output, which may be the worst of several, and its weight's SQNR.
func (o *Output) Insight(name string, weight float64, worst bool) string {
	lead := "output SQNR"
	if worst {
		lead = "the worst output,"
	}
	sentence := fmt.Sprintf("%s has %s %s", name, lead, numfmt.Decibels(o.SQNR))
	if o.Solved {
		sentence += fmt.Sprintf(" (rounding gives %s)", numfmt.Decibels(o.Rounded))
	}
	return fmt.Sprintf("%s; its weight has %s.", sentence, numfmt.Decibels(weight))
}

// Basis says what a known output was measured on.
func (o *Output) Basis() string {
	return fmt.Sprintf("Output SQNR is of X·Wᵀ, on held-out samples from %s.", o.From)
}

// OutputCaveat goes with a ranking by output.
const OutputCaveat = "Each layer is measured alone, on the float model's inputs: confirm on the model's own task."
