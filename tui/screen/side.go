package screen

import (
	"cmp"
	"fmt"
	"math"

	"github.com/quantscope/quantscope/internal/feature"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/internal/safetext"
	"github.com/quantscope/quantscope/tui/canvas"
	"github.com/quantscope/quantscope/tui/panel"
)

// BriefMetrics is how many of the side panel's metrics are always shown.
const BriefMetrics = 5

// isHuge reports whether a screen has room for meters and the data's facts in the side panel.
func isHuge(all canvas.Rect) bool { return all.W >= 180 && all.H >= 42 }

func SideWidth(all canvas.Rect) int {
	switch {
	case isHuge(all):
		return 48
	case all.W >= 110:
		return 31
	}
	return 27
}

// hasSide is false while a lesson has taught no knob and no metric.
func (s *Screen) hasSide() bool {
	return s.AllKnobs || s.Shown().Knobs == nil || len(s.TaughtKnobs())+len(s.shownMetrics()) > 0
}

// side draws the settings, the result and what the data is.
func (d *Drawing) side(r canvas.Rect) {
	inside := d.Box(r, canvas.Box{Title: "Settings"})
	if d.Summary.Origin != nil {
		d.edgeNote(r.Row(0), d.Summary.OriginStyle.Span(firstFitting(r.W-17, d.Summary.Origin...)))
	}
	metrics, brief := d.shownMetrics(), canvas.Muted.Span(firstFitting(r.W-6, d.Summary.Brief...))
	if isHuge(d.Bounds()) && d.Summary.Facts != nil && !d.AllKnobs {
		var facts canvas.Rect
		facts, inside = inside.CutBottom(len(d.Summary.Facts) + 1)
		d.data(facts)
	} else {
		d.edgeNote(r.Row(r.H-1), brief)
	}
	rows := min(BriefMetrics, len(metrics))
	if inside.H >= 24 {
		rows = len(metrics)
	}
	if rows == 0 {
		d.knobList(inside)
		return
	}
	result, knobs := inside.CutBottom(rows + 1)
	d.knobList(knobs)
	d.result(result, metrics)
}

// edgeNote sets a text into the right end of a box's edge.
func (d *Drawing) edgeNote(edge canvas.Rect, note canvas.Span) {
	note.Text = " " + note.Text + " "
	d.Line(edge.Inset(2, 0), canvas.Right, note)
}

func (d *Drawing) result(r canvas.Rect, metrics []panel.Metric) {
	rows := d.Divider(r, canvas.Box{Title: "Result"}).Inset(1, 0)
	edge := canvas.Rect{X: r.X - 1, Y: r.Y, W: r.W + 2, H: 1}
	room, batch, count := edge.W-15, d.progress(), numfmt.Count(d.Summary.Count)
	switch {
	case d.Summary.Unit == "":
	case d.Summary.Pin != "" && room > 30:
		d.edgeNote(edge, canvas.Muted.Span(firstFitting(room, "against "+safetext.Line(d.Summary.Pin), "against the pin")))
	case d.Activity != nil && !d.Activity.Streams:
		d.edgeNote(edge, d.activitySpan())
	case d.Activity != nil:
		d.edgeNote(edge, canvas.Good.Span(firstFitting(room, "▶ "+batch, "▶ "+count)))
	default:
		d.edgeNote(edge, canvas.Muted.Span(firstFitting(room, batch, count)))
	}
	for i, metric := range metrics[:min(rows.H, len(metrics))] {
		d.metric(rows.Row(i), metric)
	}
	if d.Summary.Stale {
		d.Restyle(rows, func(canvas.Style) canvas.Style { return canvas.Faint })
		d.edgeNote(edge, canvas.Warning.Span("stale"))
	}
}

// changeWidth is the room for a metric's change from the pin.
const changeWidth = 7

func (d *Drawing) metric(row canvas.Rect, look panel.Metric) {
	const labelWidth, valueWidth = 16, 13
	s := d.Snapshot
	metric, _ := feature.All.Metric(look.Name) // a test holds every view to known names
	value := metric.Of(s)
	if pinned, ok := metric.Pinned(s); ok {
		var cell canvas.Rect
		cell, row = row.CutRight(changeWidth)
		d.Line(cell, canvas.Right, change(metric, value, pinned))
	}
	text, style, fraction, name := metric.Format(value), look.Style, math.NaN(), metric.Label
	if look.Mark != nil {
		text += look.Mark(s)
	}
	if len(name+" 36.4 pt") > row.W { // not by this value, so that the label holds still while it moves
		name = cmp.Or(look.Short, name)
	}
	_, label := row.CutRight(canvas.Width(text) + 1) // it gives way to the value
	_, rest := row.CutLeft(label.W - d.Text(label, name, canvas.Muted).W)
	if metric.Unit.IsShare() {
		fraction = value
	}
	if look.OutOf != nil {
		most := numfmt.Count(look.OutOf(s))
		text, fraction = firstFitting(min(rest.W-1, valueWidth), text+" of "+most, text+"/"+most, text), value/float64(look.OutOf(s))
	}
	if value > 0 {
		style = cmp.Or(look.Alarm, style)
	}
	d.TextRight(rest, text, style)
	if _, meter := row.CutLeft(labelWidth); meter.W >= valueWidth+8 && !math.IsNaN(fraction) {
		_, meter = meter.CutRight(valueWidth)
		d.Meter(meter, fraction, cmp.Or(look.Meter, canvas.Output))
	}
}

// change writes a metric's move from its pinned value: in percentage points
// for a share, as a ratio for a plain number, and otherwise as a difference.
func change(metric lab.Metric, now, pinned float64) canvas.Span {
	arrow, sign := "▲", 1
	switch {
	case math.IsNaN(now) || math.IsNaN(pinned):
		return canvas.Span{}
	case now == pinned:
		return canvas.Faint.Span("=")
	case now < pinned:
		arrow, sign = "▼", -1
	}
	style := [...]canvas.Style{canvas.Bad, canvas.Muted, canvas.Good}[sign*metric.Better+1]
	size, unit := math.Abs(now-pinned), ""
	switch metric.Unit {
	case lab.Fraction:
		size, unit = size*100, "%"
	case lab.Accuracy, lab.Points:
		size *= 100
	case lab.Plain:
		size, unit = max(now/pinned, pinned/now), "×"
	}
	switch {
	case math.IsInf(size, 0) || size >= 1e12:
		return style.Span(arrow)
	case size < 0.005 || unit == "×" && size < 1.005: // it would read 0.00 or 1.00×
		return canvas.Faint.Span("≈")
	case size >= 99.95 || metric.Unit == lab.Whole:
		return style.Span(arrow + numfmt.Compact(math.Round(size)) + unit)
	case size < 0.095 || unit == "×" && size < 2:
		return style.Span(fmt.Sprintf("%s%.2f%s", arrow, size, unit))
	}
	return style.Span(fmt.Sprintf("%s%.1f%s", arrow, size, unit))
}

func (d *Drawing) data(r canvas.Rect) {
	rows := d.Divider(r, canvas.Box{Title: "Data"}).Inset(1, 0)
	for i, fact := range d.Summary.Facts {
		label, value := rows.Row(i).CutLeft(11)
		d.Text(label, fact[0], canvas.Muted)
		d.Text(value, safetext.Line(fact[1]), canvas.Text)
	}
}
