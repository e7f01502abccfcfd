package observe

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/quant"
)

func insight(s *tensor.Snapshot, charts *Charts) string {
	now := charts.History[len(charts.History)-1]
	switch {
	case len(charts.Race) > 1:
		return raceInsight(charts.Race)
	case s.Limit() != "":
		return ""
	case s.Format != quant.Int:
		return fmt.Sprintf("The format %v takes its scales from each batch, and needs no observer.", s.Format)
	case !s.Observe:
		return fmt.Sprintf("observe is off, so the parameters stay %s. They clip %s of this batch.", s.Origin(), numfmt.Percent(s.Result.Clipped))
	case now.Extremes.Empty() || now.Range.Empty():
		return ""
	case s.Sets() > 1:
		return fmt.Sprintf("Each of %s sets has its own range. The selected one's is %s … %s.", numfmt.Count(s.Sets()), numfmt.Brief(now.Range.Lo), numfmt.Brief(now.Range.Hi))
	case len(charts.History) == 1 && len(s.History[0].EarlierLo) == 0 && now.Range == lab.RangeOf(s.History[0].RangeLo, s.History[0].RangeHi, s.Set):
		return fmt.Sprintf("The first batch sets the range to %s … %s. Later batches may move it.", numfmt.Brief(now.Range.Lo), numfmt.Brief(now.Range.Hi))
	}
	stretch := (now.Range.Hi - now.Range.Lo) / (now.Extremes.Hi - now.Extremes.Lo)
	switch {
	case stretch > 1.5 && numfmt.Finite(stretch) && s.Observer == quant.MinMax:
		return fmt.Sprintf("minmax never forgets: its range is %s times as wide as this batch.", numfmt.Sig(stretch, 2))
	case stretch > 1.5 && numfmt.Finite(stretch):
		return fmt.Sprintf("The range is %s times as wide as this batch, which uses %d of %d codes.", numfmt.Sig(stretch, 2), s.Result.CodesUsed, s.Result.Levels)
	case s.Result.Clipping > s.Result.Rounding:
		return fmt.Sprintf("This batch spans %s … %s and the range only %s … %s, so most of the error is clipping.",
			numfmt.Brief(now.Extremes.Lo), numfmt.Brief(now.Extremes.Hi), numfmt.Brief(now.Range.Lo), numfmt.Brief(now.Range.Hi))
	case charts.HalfLife > 0:
		return fmt.Sprintf("Each batch moves the range %s of the way to its extremes: half way takes %s batches.",
			numfmt.Percent(s.Averaging), numfmt.Sig(charts.HalfLife, 2))
	}
	return fmt.Sprintf("The range %s … %s clips %s of this batch.", numfmt.Brief(now.Range.Lo), numfmt.Brief(now.Range.Hi), numfmt.Percent(s.Result.Clipped))
}

func raceInsight(race []tensor.Racer) string {
	here := slices.MaxFunc(race, func(a, b tensor.Racer) int { return cmp.Compare(a.SQNR, b.SQNR) })
	clean := slices.MaxFunc(race, func(a, b tensor.Racer) int { return cmp.Compare(a.HeldOut, b.HeldOut) })
	var level []string // as good as the leader, on the screen
	for _, r := range race {
		if r.Method != here.Method && numfmt.Decibels(r.SQNR) == numfmt.Decibels(here.SQNR) {
			level = append(level, r.Method.String())
		}
	}
	alsoClean := numfmt.Decibels(here.HeldOut) == numfmt.Decibels(clean.HeldOut) // as the table's stars have it
	switch {
	case !slices.ContainsFunc(race, func(r tensor.Racer) bool { return r.SQNR < here.SQNR-0.05 }):
		return "The observers are level on this batch. An outlier would tell them apart."
	case !numfmt.Finite(here.SQNR):
		return fmt.Sprintf("%v quantizes this batch exactly.", here.Method)
	case len(level) > 0 && (alsoClean || !(clean.HeldOut > here.HeldOut+0.05)):
		return fmt.Sprintf("%s are level in the lead on this batch, with %s.", numfmt.Listed(append(level, here.Method.String()), "and"), numfmt.Decibels(here.SQNR))
	case !numfmt.Finite(clean.HeldOut):
		return fmt.Sprintf("%v leads on this batch, with %s.", here.Method, numfmt.Decibels(here.SQNR))
	case alsoClean:
		return fmt.Sprintf("%v leads on this batch (%s) and on the held-out one (%s).", here.Method, numfmt.Decibels(here.SQNR), numfmt.Decibels(here.HeldOut))
	}
	return fmt.Sprintf("%v leads on this batch (%s), but %v on the held-out one (%s against %s).",
		here.Method, numfmt.Decibels(here.SQNR), clean.Method, numfmt.Decibels(clean.HeldOut), numfmt.Decibels(here.HeldOut))
}
