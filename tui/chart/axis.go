// Package chart draws charts with labelled axes into a rectangle of a canvas.
// It serves the quantscope command and is no promised API.
//
// A chart is a plain struct: fill it in and call Draw, which stays inside the
// rectangle and returns a [Frame] for mouse hit-testing and annotations.
//
//	frame := chart.Plot{
//		X:      chart.Axis{Name: "scale", Log: true},
//		Y:      chart.Axis{Name: "MSE", Log: true},
//		Series: []chart.Series{{Name: "rounding", X: scales, Y: errors, Style: canvas.Rounding}},
//	}.Draw(c, panel)
//
// Any numbers may be passed: those that are not finite, or not positive on a
// logarithmic axis, are left out. The y labels have a gutter of fixed width, so
// charts of one width and one x range line up. In a small rectangle the legend
// goes first, then the axes.
package chart

import (
	"math"

	"github.com/quantscope/quantscope/internal/numfmt"
)

// Axis describes one axis of a chart. The zero Axis is linear and fits the data.
type Axis struct {
	Name string
	// Min and Max fix the range, so that the axis holds still while a knob turns.
	// If they are equal, the axis fits the data. A logarithmic y axis may reach a little further.
	Min, Max float64
	Log      bool
	Zero     bool                 // a fitted range includes zero
	Integer  bool                 // ticks are whole numbers: batches, bits, codes
	Format   func(float64) string // writes a tick; on a y axis, in at most six cells
	// Ticks, if set, are the only values labelled on a y axis. Of those that
	// share a row, the earlier one is.
	Ticks []float64
	// Held, if set, carries a fitted y range from one drawing to the next. It is
	// kept for as long as the data is inside it and does not get lost in it.
	Held *Range
	// NonNegative says that no value can be below zero, so a fitted range is not widened that way.
	NonNegative bool
	// Span is the least length of a fitted y range, so that noise does not fill it.
	Span float64
	// Tight gives up evenly spaced ticks where they would leave much of a fitted y range blank.
	Tight bool
}

// Range is the values from Lo to Hi.
type Range struct{ Lo, Hi float64 }

// excludes reports whether v is outside r. A nil Range keeps everything.
func (r *Range) excludes(v float64) bool { return r != nil && (v < r.Lo || v > r.Hi) }

// Floats converts counts or float32 values to what charts take.
func Floats[T ~int | ~int32 | ~int64 | ~uint32 | ~uint64 | ~float32](values []T) []float64 {
	floats := make([]float64, len(values))
	for i, v := range values {
		floats[i] = float64(v)
	}
	return floats
}

// Scales stay within these sizes, so that their arithmetic cannot overflow.
const (
	huge = 1e300
	tiny = 1e-290
)

// extent gathers the range of the values that an axis can show.
type extent struct {
	Axis
	lo, hi float64
	any    bool
}

func (e *extent) add(values ...float64) {
	for _, v := range values {
		switch {
		case !e.shows(v):
		case !e.any:
			e.lo, e.hi, e.any = v, v, true
		case v < e.lo:
			e.lo = v
		case v > e.hi:
			e.hi = v
		}
	}
}

func (a Axis) shows(v float64) bool { return numfmt.Finite(v) && (!a.Log || v > 0) }

func (a Axis) fixed() bool { return a.Min != a.Max && a.shows(a.Min) && a.shows(a.Max) }

// scale settles the axis's range: as fixed, or else that of the data.
func (e extent) scale() scale {
	switch {
	case e.fixed():
		return newScale(e.Axis, min(e.Min, e.Max), max(e.Min, e.Max))
	case !e.any && e.Log:
		return newScale(e.Axis, 1, 10)
	case !e.any, e.NonNegative && e.hi == 0:
		return newScale(e.Axis, 0, 1)
	case e.Zero:
		e.add(0)
	}
	return newScale(e.Axis, e.lo, e.hi)
}

// rounded is scale with a fitted range widened to round numbers, so that it seldom changes.
func (e extent) rounded() scale {
	s := e.scale()
	if e.fixed() || (s.Log && s.hi < 10*s.lo) {
		return s
	}
	if s.Log {
		return newScale(s.Axis, math.Pow10(int(math.Floor(s.from+1e-9))), math.Pow10(int(math.Ceil(s.to-1e-9))))
	}
	step := stepAtLeast((s.hi - s.lo) / 10)
	return newScale(s.Axis, min(math.Floor(s.lo/step)*step, s.lo), max(math.Ceil(s.hi/step)*step, s.hi))
}

// onRows is scale with a fitted range widened until round values fall in the
// middle of evenly spaced rows.
func (e extent) onRows(rows int) scale {
	data := e.scale()
	if lack := e.Span - (e.hi - e.lo); e.any && lack > 0 && !e.Log {
		data.lo, data.hi = e.lo, e.hi
		if e.NonNegative && e.lo < lack/2 {
			e.add(0, e.Span)
		} else {
			e.add(e.lo-lack/2, e.hi+lack/2)
		}
	}
	return e.fitRows(rows).held(data)
}

// held returns the range of the drawing before in place of s, if the data suits it.
func (s scale) held(data scale) scale {
	if s.Held == nil || s.fixed() {
		return s
	}
	if s.Held.Lo < s.Held.Hi {
		before := newScale(s.Axis, s.Held.Lo, s.Held.Hi)
		from, to := before.position(data.lo), before.position(data.hi)
		if visible(from) && visible(to) && max(to-from, s.Span/(before.hi-before.lo)) >= 0.25 {
			return before
		}
	}
	*s.Held = Range{s.lo, s.hi}
	return s
}

func (e extent) fitRows(rows int) scale {
	s := e.scale()
	if e.fixed() && s.Log {
		return s.decadesOnRows(rows)
	}
	if e.fixed() || s.Log || rows < 4 {
		return e.rounded()
	}
	for _, perRow := range rowSizes((s.hi-s.lo)/float64(rows), rows) {
		first, last := math.Round(s.lo/perRow), math.Round(s.hi/perRow)
		spare := float64(rows) - (last - first + 1)
		if spare < 0 {
			continue
		}
		if e.Tight && spare > float64(rows)/3 {
			break
		}
		if s.lo < 0 || first >= spare { // data that is not negative gets no negative axis
			first -= math.Floor(spare / 2)
		} else {
			first = 0
		}
		return newScale(s.Axis, (first-0.5)*perRow, (first+float64(rows)-0.5)*perRow)
	}
	return e.rounded()
}

// decadesOnRows lowers the foot of a logarithmic scale until powers of ten fall
// in the middle of evenly spaced rows, unless that would leave much of it blank.
func (s scale) decadesOnRows(rows int) scale {
	for perDecade := float64(rows); perDecade >= 2; perDecade-- {
		first, last := math.Floor(s.from*perDecade+0.5+slack), math.Ceil(s.to*perDecade-0.5-slack)
		if spare := float64(rows) - (last - first + 1); spare >= 0 && spare <= float64(rows)/4 {
			return newScale(s.Axis, math.Pow(10, (first-spare-0.5)/perDecade), math.Pow(10, (last+0.5)/perDecade))
		}
	}
	return s
}

// padded is scale with a margin around a fitted range, so that no mark sits on its edge.
func (e extent) padded() scale {
	s := e.scale()
	if e.fixed() {
		return s
	}
	return newScale(s.Axis, s.value(-0.05), s.value(1.05))
}
