package model

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/quantscope/quantscope/internal/checkpoint"
	"github.com/quantscope/quantscope/internal/checkpoint/role"
	"github.com/quantscope/quantscope/internal/feature/tensor/dataset"
	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/internal/safetext"
	"github.com/quantscope/quantscope/quant"
)

func insight(charts *Charts) string {
	t := charts.Selection()
	switch {
	case charts.Unavailable != "":
		return charts.Unavailable
	case t == nil:
		return "No tensor matches " + charts.Narrowing() + "."
	case t.Skipped != "":
		return fmt.Sprintf("%s is skipped: %s.", shortName(t), safetext.Line(t.Skipped))
	case !t.Measured || charts.Done < charts.Listed && charts.Tensor == dataset.FirstRow:
		return progressInsight(charts)
	}
	if t.Limit != "" { // alone, where a narrow screen cannot cut it off
		return shortName(t) + ": " + t.Limit
	}
	sentence := TensorInsight(t, t == charts.Total.Leader() && charts.Total.Tensors > 1 && charts.Done == charts.Listed)
	if warning := NonFiniteWarning(charts.Tensors); warning != "" && !charts.Single {
		return sentence + " " + warning
	}
	switch {
	case t.Output.Known(): // the shoot-out knows nothing of outputs, so it gives no advice
		return sentence + caveat(t)
	case t.Output != nil && charts.Total.Outputs.Known > 0:
		return sentence + " It is not ranked: " + safetext.Line(t.Output.Missing) + "."
	}
	return sentence + cmp.Or(caveat(t), remedy(charts, t))
}

// caveat is what matters more about a tensor than a better choice, or is empty.
func caveat(t *checkpoint.Tensor) string {
	switch {
	case t.Unfit != "":
		return " " + t.Unfit + "."
	case t.Note != "":
		return " Note: " + strings.TrimSuffix(safetext.Line(t.Note), ".") + "."
	case t.SameAs != "":
		return " It is tied to " + safetext.Line(t.SameAs) + ", and counts once."
	case t.Role == role.BiasOrNorm:
		return " A bias or a norm usually stays in float."
	case t.Role != role.Weight:
		return " It is no weight, but among the " + roleWords[t.Role] + "."
	}
	return ""
}

// NonFiniteWarning names the tensors whose figures leave out NaN or Inf, or is empty.
func NonFiniteWarning(tensors []*checkpoint.Tensor) string {
	damaged := slices.DeleteFunc(slices.Clone(tensors), func(t *checkpoint.Tensor) bool { return t.NonFinite == 0 })
	if len(damaged) == 0 {
		return ""
	}
	sentence := fmt.Sprintf("%s holds %s NaN or Inf, left out here", shortName(damaged[0]), numfmt.Count(damaged[0].NonFinite))
	if len(damaged) > 1 {
		sentence += fmt.Sprintf("; %s some too", numfmt.Plural(len(damaged)-1, "other tensor has", "other tensors have"))
	}
	return sentence + "."
}

func progressInsight(charts *Charts) string {
	sentence := fmt.Sprintf("%s of %s measured", numfmt.Count(charts.Done), numfmt.Plural(charts.Listed, "tensor", "tensors"))
	if !charts.Survey {
		sentence += ", and the survey is stopped"
	}
	if worst := charts.Total.Leader(); worst != nil && worst.Output.Known() {
		return fmt.Sprintf("%s. So far %s has the worst output, %s.", sentence, shortName(worst), numfmt.Decibels(worst.Output.SQNR))
	} else if worst != nil && numfmt.Finite(worst.Median) {
		return fmt.Sprintf("%s. So far %s has the worst median row, %s.", sentence, shortName(worst), numfmt.Decibels(worst.Median))
	}
	return sentence + "."
}

// shortName keeps the end of a long name, which says the most.
func shortName(t *checkpoint.Tensor) string {
	const longest = 40
	name := []rune(t.Name)
	if len(name) > longest {
		name = append([]rune{'…'}, name[len(name)-longest+1:]...)
	}
	return safetext.Line(string(name))
}

// TensorInsight is one true sentence about a measured tensor, which may be the worst of several.
func TensorInsight(t *checkpoint.Tensor, worst bool) string {
	name, cause := shortName(t), ""
	if isQuantized(t) {
		name += ", quantized again from " + safetext.Line(t.StoredAs()) + ","
	}
	if reach := max(-t.Min, t.Max); reach < quant.Epsilon && t.Flushed > 0.5 {
		cause = fmt.Sprintf(": its values, up to %s, are below the least scale", numfmt.Sig(float64(reach), 2))
	} else if ratio := t.OutlierRatio(); ratio > 8 && t.Limit == "" {
		cause = fmt.Sprintf(": its peak is %s times its RMS", numfmt.Sig(ratio, 2))
	}
	switch {
	case t.NonFinite == t.Len():
		return name + " has no finite value, so there is nothing to measure."
	case t.MSE == 0:
		return name + " lies exactly on the grid, so nothing is lost."
	case t.Output.Known():
		return t.Output.Insight(name, t.SQNR, worst)
	case t.Wiped > 0 && t.Rows > 1:
		return fmt.Sprintf("%s has SQNR %s, but loses %s of its %s rows%s.", name, numfmt.Decibels(t.SQNR), numfmt.Count(t.Wiped), numfmt.Count(t.Rows), cause)
	case t.Rows == 1 || !numfmt.Finite(t.Median):
		return fmt.Sprintf("%s has SQNR %s, with %s flushed to zero%s.", name, numfmt.Decibels(t.SQNR), numfmt.Percent(t.Flushed), cause)
	case worst:
		return fmt.Sprintf("%s has SQNR %s, and the worst median row, %s%s.", name, numfmt.Decibels(t.SQNR), numfmt.Decibels(t.Median), cause)
	}
	return fmt.Sprintf("%s has SQNR %s, and its median row %s%s.", name, numfmt.Decibels(t.SQNR), numfmt.Decibels(t.Median), cause)
}

// remedy names a choice of about the same size that wipes fewer rows, or as few
// and does clearly better by the judge's measure.
func remedy(charts *Charts, t *checkpoint.Tensor) string {
	const extraBits, worthwhile = 0.6, 1
	rows := t.Rows > 1 && charts.JudgesRows()
	affordable := slices.DeleteFunc(slices.Clone(charts.Shootout.Trials), func(trial checkpoint.Trial) bool {
		return trial.Impossible || trial.BitsPerValue > t.BitsPerValue+extraBits
	})
	if len(affordable) == 0 {
		return ""
	}
	best := slices.MaxFunc(affordable, func(a, b checkpoint.Trial) int {
		return cmp.Or(cmp.Compare(b.Wiped, a.Wiped), cmp.Compare(a.Score(rows), b.Score(rows)))
	})
	score := best.Score(rows)
	if better := best.Wiped < t.Wiped || best.Wiped == t.Wiped && score > t.Score(rows)+worthwhile; !better || !numfmt.Finite(score) {
		return ""
	}
	// The rows come first, where a narrow screen cannot cut them off.
	verb, measure := "has", "SQNR"
	if best.Wiped > 0 {
		verb = fmt.Sprintf("still wipes %s, with", numfmt.Plural(best.Wiped, "row", "rows"))
	} else if t.Wiped > 0 {
		verb = "wipes none, with"
	}
	if rows {
		measure = "median row"
	}
	return fmt.Sprintf(" %v %s %s %s at %s bits.", best.Candidate, verb, measure, numfmt.Decibels(score), numfmt.Brief(best.BitsPerValue))
}
