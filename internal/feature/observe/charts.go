package observe

import (
	"fmt"
	"math"

	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/internal/feature/tensor/worked"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/quant"
)

// Charts is what the Observe view draws, for the selected set.
type Charts struct {
	History []Step // oldest first; the last is the current batch
	// Formula is the observer's update and the choice of parameters, with this
	// batch's numbers.
	Formula []worked.Line
	// HalfLife is the number of batches after which a moving average has gone
	// half way to a new level. It is 0 for the other observers.
	HalfLife float64
	Race     []tensor.Racer
}

// Step is one batch of the stream. A range with no finite value is empty.
type Step struct {
	Batch            int
	Event            tensor.Event
	Observed         bool
	Extremes, Range  lab.Range
	Scale, ZeroPoint float64
}

func short[T float32 | float64](x T) string { return numfmt.Sig(float64(x), 4) }

// term is a number that follows an operator.
func term[T float32 | float64](x T) string {
	if x < 0 {
		return "(" + short(x) + ")"
	}
	return short(x)
}

func chart(m *tensor.Measuring) (_ *Charts, err error) {
	s := m.State
	set := s.SelectedSet(s.IntParams.Granularity)
	charts := &Charts{}
	for _, entry := range s.History {
		if set < len(entry.Scale) {
			charts.History = append(charts.History, Step{
				Batch: entry.Batch, Event: entry.Event, Observed: entry.Observed,
				Extremes: lab.RangeOf(entry.BatchLo, entry.BatchHi, set), Range: lab.RangeOf(entry.RangeLo, entry.RangeHi, set),
				Scale: float64(entry.Scale[set]), ZeroPoint: float64(entry.ZeroPoint[set]),
			})
		}
	}
	// Knobs turned since the batch arrived have changed these.
	now := &charts.History[len(charts.History)-1]
	now.Range, now.Scale, now.ZeroPoint = m.Range, s.SelectedScale(), s.SelectedZeroPoint()
	if s.Observer.Averages() {
		charts.HalfLife = math.Log(0.5) / math.Log1p(-s.Averaging)
	}
	charts.Formula = append(updateLines(s, set, m.Range), choiceLines(s, m.Range)...)
	charts.Race, err = s.Standings(m.Batch)
	return charts, err
}

func updateLines(s tensor.State, set int, chosen lab.Range) []worked.Line {
	last := &s.History[len(s.History)-1]
	earlier, batch := lab.RangeOf(last.EarlierLo, last.EarlierHi, set), lab.RangeOf(last.BatchLo, last.BatchHi, set)
	running := lab.RangeOf(last.RunningLo, last.RunningHi, set)
	ends := []worked.Line{{Name: "lo", Result: short(chosen.Lo)}, {Name: "hi", Result: short(chosen.Hi)}}
	switch {
	case chosen.Empty():
		return []worked.Line{worked.Remark("The observer has seen no finite value yet.")}
	case !last.Observed || running != lab.RangeOf(s.Observed.Min, s.Observed.Max, set):
		return append(ends, worked.Remark("This batch did not move the range."))
	case batch.Empty():
		return append(ends, worked.Remark("This batch has no finite value, and is skipped."))
	case s.Observer.Searches():
		return append(ends, worked.Remark("Of the values so far, %s to %s, this range %s.", short(running.Lo), short(running.Hi), s.Observer.Goal()))
	case earlier.Empty():
		ends[0].Formula, ends[1].Formula = "first batch's min", "first batch's max"
	case !s.Observer.Averages():
		ends[0].Formula, ends[0].Numbers = "min(lo, batch min)", fmt.Sprintf("min(%s, %s)", short(earlier.Lo), short(batch.Lo))
		ends[1].Formula, ends[1].Numbers = "max(hi, batch max)", fmt.Sprintf("max(%s, %s)", short(earlier.Hi), short(batch.Hi))
	default:
		averaged := func(old, seen float64) string {
			return fmt.Sprintf("%s + %s·(%s − %s)", short(old), short(last.Averaging), short(seen), term(old))
		}
		ends[0].Formula, ends[0].Numbers = "lo + c·(min − lo)", averaged(earlier.Lo, batch.Lo)
		ends[1].Formula, ends[1].Numbers = "hi + c·(max − hi)", averaged(earlier.Hi, batch.Hi)
	}
	return ends
}

func choiceLines(s tensor.State, r lab.Range) []worked.Line {
	scale := worked.Line{Name: "s", Result: short(s.SelectedScale())}
	zeroPoint := worked.Line{Name: "z", Result: short(s.SelectedZeroPoint())}
	grid := s.Grid()
	gaps, lo, hi := grid.Max-grid.Min, min(r.Lo, 0), max(r.Hi, 0)
	switch {
	case s.Format != quant.Int:
		return []worked.Line{worked.Remark("The format %v ignores the observer, and takes its scales from each batch.", s.Format)}
	case s.Held():
		return []worked.Line{scale, zeroPoint, worked.Remark("These are %s, and do not follow the range.", s.Origin())}
	case r.Empty() || s.SelectedScale() == quant.Epsilon || s.Observer == quant.Fused && (!s.FakeQuant || lo == hi):
	case s.Observer == quant.Fused && s.Symmetric && lo < 0 && 0 < hi:
		scale.Formula = fmt.Sprintf("max(|lo|/%d, hi/%d)", gaps/2+1, gaps/2)
		scale.Numbers = fmt.Sprintf("max(%s/%d, %s/%d)", short(-lo), gaps/2+1, short(hi), gaps/2)
		if gaps%2 == 0 {
			stretch := fmt.Sprintf("·%d/%d", gaps+1, gaps)
			scale.Formula, scale.Numbers = scale.Formula+stretch, scale.Numbers+stretch
		}
		zeroPoint.Formula = "the grid's centre"
	case s.Symmetric && s.Observer != quant.Fused:
		half := short(float64(gaps) / 2)
		scale.Formula, scale.Numbers = "max(|lo|, hi)/"+half, short(max(-lo, hi))+"/"+half
		zeroPoint.Formula = "the grid's centre"
	case s.FloatZeroPoint:
		if s.SelectedScale() != 1 {
			scale.Formula, scale.Numbers = fmt.Sprintf("(hi − lo)/%d", gaps), fmt.Sprintf("(%s − %s)/%d", short(r.Hi), term(r.Lo), gaps)
		}
		zeroPoint.Formula, zeroPoint.Numbers = "−lo/s", short(-r.Lo)+"/"+scale.Result
	default:
		scale.Formula, scale.Numbers = fmt.Sprintf("(hi − lo)/%d", gaps), fmt.Sprintf("(%s − %s)/%d", short(hi), term(lo), gaps)
		zeroPoint.Formula, zeroPoint.Numbers = "qmin − round(lo/s)", fmt.Sprintf("%d − round(%s)", grid.Min, short(lo/s.SelectedScale()))
		if lo != r.Lo || hi != r.Hi {
			return []worked.Line{worked.Remark("The range is widened to hold 0."), scale, zeroPoint}
		}
	}
	return []worked.Line{scale, zeroPoint}
}
