package lab

import (
	"fmt"
	"math"

	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/quant"
)

// ObserveCharts is what the Observe view draws, for the selected set.
type ObserveCharts struct {
	History []Step // oldest first; the last is the current batch
	// Formula is the observer's update and the choice of parameters, with this
	// batch's numbers.
	Formula []Line
	// HalfLife is the number of batches after which a moving average has gone
	// half way to a new level. It is 0 for the other observers.
	HalfLife float64
	Race     []Racer
}

// Step is one batch of the stream. A range with no finite value is empty.
type Step struct {
	Batch            int
	Event            Event
	Observed         bool
	Extremes, Range  Range
	Scale, ZeroPoint float64
}

// Line is one step of a worked formula: Name = Formula = Numbers = Result. A
// remark has only a Formula.
type Line struct{ Name, Formula, Numbers, Result string }

// String joins the parts that the line has.
func (l Line) String() string {
	text := ""
	for _, part := range []string{l.Name, l.Formula, l.Numbers, l.Result} {
		if part != "" && text != "" {
			text += " = "
		}
		text += part
	}
	return text
}

func remark(format string, args ...any) Line { return Line{Formula: fmt.Sprintf(format, args...)} }

func short[T float32 | float64](x T) string { return numfmt.Sig(float64(x), 4) }

// term is a number that follows an operator.
func term[T float32 | float64](x T) string {
	if x < 0 {
		return "(" + short(x) + ")"
	}
	return short(x)
}

func chartObserve(m *measuring) (err error) {
	s := m.state
	set := s.selectedSet(s.params.Granularity)
	charts := &ObserveCharts{}
	m.Stream = charts
	for _, entry := range s.history {
		if set < len(entry.scale) {
			charts.History = append(charts.History, Step{
				Batch: entry.batch, Event: entry.event, Observed: entry.observed,
				Extremes: rangeOf(entry.batchLo, entry.batchHi, set), Range: rangeOf(entry.rangeLo, entry.rangeHi, set),
				Scale: float64(entry.scale[set]), ZeroPoint: float64(entry.zeroPoint[set]),
			})
		}
	}
	// Knobs turned since the batch arrived have changed these.
	now := &charts.History[len(charts.History)-1]
	now.Range, now.Scale, now.ZeroPoint = m.Range, s.selectedScale(), s.selectedZeroPoint()
	if s.Observer.Averages() {
		charts.HalfLife = math.Log(0.5) / math.Log1p(-s.Averaging)
	}
	charts.Formula = append(s.updateLines(set, m.Range), s.choiceLines(m.Range)...)
	charts.Race, err = s.standings(m.batch)
	return err
}

func (s *state) updateLines(set int, chosen Range) []Line {
	last := &s.history[len(s.history)-1]
	earlier, batch := rangeOf(last.earlierLo, last.earlierHi, set), rangeOf(last.batchLo, last.batchHi, set)
	running := rangeOf(last.runningLo, last.runningHi, set)
	ends := []Line{{Name: "lo", Result: short(chosen.Lo)}, {Name: "hi", Result: short(chosen.Hi)}}
	switch {
	case chosen.Empty():
		return []Line{remark("The observer has seen no finite value yet.")}
	case !last.observed || running != rangeOf(s.observer.Min, s.observer.Max, set):
		return append(ends, remark("This batch did not move the range."))
	case batch.Empty():
		return append(ends, remark("This batch has no finite value, and is skipped."))
	case s.Observer.Searches():
		return append(ends, remark("Of the values so far, %s to %s, this range %s.", short(running.Lo), short(running.Hi), s.Observer.Goal()))
	case earlier.Empty():
		ends[0].Formula, ends[1].Formula = "first batch's min", "first batch's max"
	case !s.Observer.Averages():
		ends[0].Formula, ends[0].Numbers = "min(lo, batch min)", fmt.Sprintf("min(%s, %s)", short(earlier.Lo), short(batch.Lo))
		ends[1].Formula, ends[1].Numbers = "max(hi, batch max)", fmt.Sprintf("max(%s, %s)", short(earlier.Hi), short(batch.Hi))
	default:
		averaged := func(old, seen float64) string {
			return fmt.Sprintf("%s + %s·(%s − %s)", short(old), short(last.averaging), short(seen), term(old))
		}
		ends[0].Formula, ends[0].Numbers = "lo + c·(min − lo)", averaged(earlier.Lo, batch.Lo)
		ends[1].Formula, ends[1].Numbers = "hi + c·(max − hi)", averaged(earlier.Hi, batch.Hi)
	}
	return ends
}

func (s *state) choiceLines(r Range) []Line {
	scale := Line{Name: "s", Result: short(s.selectedScale())}
	zeroPoint := Line{Name: "z", Result: short(s.selectedZeroPoint())}
	grid := s.Grid()
	gaps, lo, hi := grid.Max-grid.Min, min(r.Lo, 0), max(r.Hi, 0)
	switch {
	case s.Format != quant.Int:
		return []Line{remark("The format %v ignores the observer, and takes its scales from each batch.", s.Format)}
	case s.anchor != nil:
		return []Line{scale, zeroPoint, remark("These are %s, and do not follow the range.", s.origin)}
	case r.Empty() || s.selectedScale() == quant.Epsilon || s.Observer == quant.Fused && (!s.FakeQuant || lo == hi):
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
		if s.selectedScale() != 1 {
			scale.Formula, scale.Numbers = fmt.Sprintf("(hi − lo)/%d", gaps), fmt.Sprintf("(%s − %s)/%d", short(r.Hi), term(r.Lo), gaps)
		}
		zeroPoint.Formula, zeroPoint.Numbers = "−lo/s", short(-r.Lo)+"/"+scale.Result
	default:
		scale.Formula, scale.Numbers = fmt.Sprintf("(hi − lo)/%d", gaps), fmt.Sprintf("(%s − %s)/%d", short(hi), term(lo), gaps)
		zeroPoint.Formula, zeroPoint.Numbers = "qmin − round(lo/s)", fmt.Sprintf("%d − round(%s)", grid.Min, short(lo/s.selectedScale()))
		if lo != r.Lo || hi != r.Hi {
			return []Line{remark("The range is widened to hold 0."), scale, zeroPoint}
		}
	}
	return []Line{scale, zeroPoint}
}
