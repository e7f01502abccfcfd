package tui

import (
	"fmt"
	"math"

	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/internal/safetext"
	"github.com/quantscope/quantscope/tui/canvas"
)

// briefMetrics is how many of the side panel's metrics are always shown.
const briefMetrics = 5

// showsAllKnobs reports whether a screen has room for two columns of knobs.
func showsAllKnobs(width, height int) bool { return width >= 180 && height >= 42 }

func sideWidth(all canvas.Rect) int {
	switch {
	case showsAllKnobs(all.W, all.H):
		return 56
	case all.W >= 110:
		return 31
	}
	return 27
}

// side draws the settings, the result and what the data is.
func (d *drawing) side(r canvas.Rect) {
	inside := d.Box(r, canvas.Box{Title: "Settings"})
	origin, ofBatch := d.snapshot.Origin, d.snapshot.Train == nil
	if ofBatch && d.snapshot.Model == nil {
		d.edgeNote(r.Row(0), originStyle(origin).Span(firstFitting(r.W-17, "scale and zero point "+string(origin), string(origin))))
	}

	all := d.Bounds()
	if !showsAllKnobs(all.W, all.H) {
		rows := briefMetrics
		if inside.H >= 28 {
			rows = len(d.metrics())
		}
		result, knobs := inside.CutBottom(rows + 1)
		d.knobList(knobs)
		d.result(result)
		d.edgeNote(r.Row(r.H-1), canvas.Muted.Span(d.dataSummary(r.W-6)))
		return
	}
	left, right := d.knobColumns()
	knobs, rest := inside.CutTop(max(len(left), len(right)))
	columns := knobs.Columns(1, 1)
	d.knobs(columns[0], left)
	d.knobs(columns[1], right)
	result, rest := rest.CutTop(len(d.metrics()) + 1)
	d.result(result)
	if rest.H > 2 && ofBatch {
		d.data(rest)
	} else {
		d.edgeNote(r.Row(r.H-1), canvas.Muted.Span(d.dataSummary(r.W-6)))
	}
}

// edgeNote sets a text into the right end of a box's edge.
func (d *drawing) edgeNote(edge canvas.Rect, note canvas.Span) {
	note.Text = " " + note.Text + " "
	d.Line(edge.Inset(2, 0), canvas.Right, note)
}

func (d *drawing) result(r canvas.Rect) {
	rows := d.Divider(r, canvas.Box{Title: "Result"}).Inset(1, 0)
	edge := canvas.Rect{X: r.X - 1, Y: r.Y, W: r.W + 2, H: 1}
	room, batch := edge.W-15, d.batchText()
	_, count := d.progress()
	switch {
	case d.snapshot.Model != nil:
	case d.snapshot.Pinned != nil && room > 30:
		d.edgeNote(edge, canvas.Muted.Span(firstFitting(room, "against "+safetext.Line(d.snapshot.Pinned.Label), "against the pin")))
	case d.activity == learning || d.activity == training:
		d.edgeNote(edge, d.activitySpan())
	case d.activity == streaming:
		d.edgeNote(edge, canvas.Good.Span(firstFitting(room, "▶ "+batch, "▶ "+count)))
	default:
		d.edgeNote(edge, canvas.Muted.Span(firstFitting(room, batch, count)))
	}
	for i, metric := range d.metrics()[:min(rows.H, len(d.metrics()))] {
		d.metric(rows.Row(i), metric)
	}
}

func (d *drawing) metric(row canvas.Rect, metric lab.Metric) {
	const changeWidth, labelWidth, valueWidth = 7, 16, 13
	s := d.snapshot
	value := metric.Of(s)
	if pinned, ok := metric.Pinned(s); ok {
		var cell canvas.Rect
		cell, row = row.CutRight(changeWidth)
		d.Line(cell, canvas.Right, change(metric, value, pinned))
	}
	text, style, fraction := metric.Format(value), canvas.Text, math.NaN()
	_, label := row.CutRight(canvas.Width(text) + 1) // it gives way to the value
	_, rest := row.CutLeft(label.W - d.Text(label, labelIn(row.W, metric), canvas.Muted).W)
	if metric.Unit.IsShare() {
		fraction = value
	}
	switch metric.Name {
	case "sqnr-db":
		style = canvas.Text.Bold()
	case "codes-used":
		levels := numfmt.Count(s.Result.Levels)
		text, fraction = firstFitting(min(rest.W-1, valueWidth), text+" of "+levels, text+"/"+levels, text), value/float64(s.Result.Levels)
	case "clipped", "non-finite":
		if value > 0 {
			style = canvas.Clipped
		}
	}
	d.TextRight(rest, text, style)
	if _, meter := row.CutLeft(labelWidth); meter.W >= valueWidth+8 && !math.IsNaN(fraction) {
		_, meter = meter.CutRight(valueWidth)
		d.Meter(meter, fraction, meterStyle(metric))
	}
}

func meterStyle(metric lab.Metric) canvas.Style {
	switch metric.Name {
	case "clipped", "clipping-share":
		return canvas.Clipped
	case "flushed":
		return canvas.Rounding
	}
	return canvas.Output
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
	case size >= 99.95 || metric.Unit == lab.Whole:
		return style.Span(arrow + numfmt.Compact(math.Round(size)) + unit)
	case size < 0.095 || unit == "×" && size < 2:
		return style.Span(fmt.Sprintf("%s%.2f%s", arrow, size, unit))
	}
	return style.Span(fmt.Sprintf("%s%.1f%s", arrow, size, unit))
}

// dataState says how the data becomes batches, at length and in short.
func (s screen) dataState() (long, short string) {
	in := s.snapshot.Input
	switch in.Kind {
	case lab.WholeFile:
		return "taken whole: every batch is the same", "whole"
	case lab.SlicedFile:
		slice := fmt.Sprintf("slice %d/%d", in.Batch%max(in.Slices, 1)+1, in.Slices)
		return slice + " of the first axis", slice
	case lab.LiveFeed:
		return "from a live feed", "live feed"
	}
	return "seeded: each one is freshly drawn", "seeded"
}

func (s screen) dataSummary(width int) string {
	if s.snapshot.Train != nil {
		return "handwritten digits"
	}
	in := s.snapshot.Input
	if in.Kind == lab.WholeCheckpoint {
		return firstFitting(width, in.Label, "checkpoint")
	}
	_, state := s.dataState()
	shape := numfmt.Shape(in.Shape)
	return firstFitting(width, in.Label+" "+shape+" · "+state, in.Label+" "+shape+" "+state,
		shape+" · "+state, shape+" "+state, numfmt.Compact(in.Len)+" · "+state, state)
}

func (d *drawing) data(r canvas.Rect) {
	in := d.snapshot.Input
	rows := d.Divider(r, canvas.Box{Title: "Data"}).Inset(1, 0)
	state, _ := d.dataState()
	extent := "no finite value"
	if !in.Range.Empty() {
		extent = numfmt.Sig(in.Range.Lo, 4) + " to " + numfmt.Sig(in.Range.Hi, 4)
	}
	facts := [][2]string{
		{"tensor", in.Label},
		{"shape", numfmt.Shape(in.Shape) + " · " + numfmt.Count(in.Len) + " values"},
		{"batches", state},
		{"range", extent},
		{"quantized", d.snapshot.Describe()},
	}
	if in.File.Path != "" {
		facts = append(facts, [2]string{"stored as", in.File.DType + " in " + in.File.Format}, [2]string{"file", in.File.Path})
	}
	if in.Kind == lab.WholeCheckpoint {
		facts = [][2]string{{"model", in.Label}, {"tensors", numfmt.Count(len(in.File.Tensors))}}
		if in.File.Path != "" {
			facts = append(facts, [2]string{"stored as", in.File.Format}, [2]string{"file", in.File.Path})
		}
	}
	for i, fact := range facts {
		label, value := rows.Row(i).CutLeft(11)
		d.Text(label, fact[0], canvas.Muted)
		d.Text(value, safetext.Line(fact[1]), canvas.Text)
	}
}
