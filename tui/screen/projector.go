package screen

import (
	"slices"

	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/scenarios"
	"github.com/quantscope/quantscope/tui/canvas"
	"github.com/quantscope/quantscope/tui/panel"
)

// readoutRows is the height of the knobs and metrics under a projector's charts.
const readoutRows = 3

// projection is [Drawing.wholeLab] for a projector.
func (d *Drawing) projection(r canvas.Rect) (rest canvas.Rect, kept int) {
	if d.Stage == nil {
		kept = remarkRows(d.Bounds())
		_, charts := r.CutBottom(kept)
		d.largeCharts(charts)
		return r, kept
	}
	d.largeCharts(d.narrationBox(r))
	_, rest = r.CutBottom(readoutRows)
	return rest, 0
}

// largeCharts draws the view's main panels over up to two columns of knobs and two of metrics.
func (d *Drawing) largeCharts(r canvas.Rect) {
	knobWidth, metricWidth := 26, 24
	if d.Summary.Pin != "" {
		metricWidth += changeWidth
	}
	readout, charts := r.CutBottom(readoutRows)
	d.body(charts)

	knobs, room := d.KnobRows(), readoutRows
	if r.W >= 2*(knobWidth+metricWidth) {
		room *= 2
	}
	names := d.StressedKnobs()
	stressed := func(row KnobRow) bool { return slices.Contains(names, row.Setting.Name) }
	if slices.ContainsFunc(knobs[min(room, len(knobs)):], stressed) { // what has just changed must be in sight
		others := slices.DeleteFunc(slices.Clone(knobs), stressed)
		knobs = append(slices.DeleteFunc(knobs, func(row KnobRow) bool { return !stressed(row) }), others...)
	}
	selected := slices.IndexFunc(knobs, func(row KnobRow) bool { return row.Setting.Name == d.Knob })
	d.Placement.KnobTop = scrolled(d.Screen.KnobTop, selected, room, len(knobs))
	knobs = knobs[d.Placement.KnobTop:][:min(room, len(knobs))]
	metrics := d.shownMetrics()
	metrics = metrics[:min(len(metrics), 2*readoutRows)]

	columns := func(rows int) int { return (rows + readoutRows - 1) / readoutRows }
	spare := min((r.W-columns(len(knobs))*knobWidth-columns(len(metrics))*metricWidth)/max(columns(len(knobs))+columns(len(metrics)), 1), 6)
	next := func(width int) (column canvas.Rect) {
		if column, readout = readout.CutLeft(width + spare); column.X > r.X {
			var rule canvas.Rect
			rule, column = column.CutLeft(1)
			d.Fill(rule, '│', canvas.Border)
		}
		return column
	}
	for rows := range slices.Chunk(knobs, readoutRows) {
		d.knobs(next(knobWidth), rows)
	}
	for rows := range slices.Chunk(metrics, readoutRows) {
		column := next(metricWidth).Inset(1, 0)
		for y, metric := range rows {
			d.metric(column.Row(y), metric)
		}
	}
}

// Still draws a scenario's stop for a slide: as on a projector, but without the narration or any key.
func Still(c *canvas.Canvas, views panel.Views, memory *panel.Memory, snapshot *lab.Snapshot, status scenarios.Status) {
	s := Screen{Views: views, Memory: memory, Snapshot: snapshot, Preview: snapshot, Summary: views.Named(snapshot.View).Summary(snapshot),
		Stage: &Stage{Status: status}, Projector: true, still: true}
	(&Drawing{Screen: s, Canvas: c}).largeCharts(c.Bounds())
}
