package tui

import (
	"slices"

	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/scenarios"
	"github.com/quantscope/quantscope/tui/canvas"
	"github.com/quantscope/quantscope/tui/panel"
)

// readoutRows is the height of the knobs and metrics under a projector's charts.
const readoutRows = 3

// clickerKeys are those of presenter mode. A clicker sends f5 to start a show.
func clickerKeys() []binding {
	clicking := func(s *screen) bool { return s.projector && s.stage != nil }
	const name = "Presenter mode"
	return slices.Concat(
		staged(func(*screen) bool { return true }, group(name, inLab,
			bind("F", "Show large charts for a projector, or the whole lab again.", plain(func(m *model) { m.project(!m.projector) })).
				hintedBy(4, "F", (*drawing).projectorHint),
			bind("f5", "Show large charts.", plain(func(m *model) { m.project(true) }), "f5", "shift+f5"),
		)),
		staged(clicking, group(name, inLab,
			bind("→ ↓  pgdn", "In a scenario: show the answer, or go on.", plain((*model).next), "right", "down"),
			bind("← ↑  pgup", "Go back.", plain((*model).back), "left", "up").hinted(0, "←", "back"),
			bind("shift+↑ ↓", "Choose a knob.", (*model).Choose, "shift+up", "shift+down").hintedBy(3, "shift+↑↓", knobHint("choose")),
			bind("shift+← →", "Turn it.", func(m *model, d int) { m.turn(d, false) }, "shift+left", "shift+right").hintedBy(2, "shift+←→", knobHint("turn")),
		)),
		staged(func(s *screen) bool { return clicking(s) && s.stage.reply.Typed == "" }, group(name, inLab,
			bind("b  .", "Blank the screen, until the next key.", plain((*model).blankScreen), "b", "B", ".", ",").hinted(1, "b", "blank"),
		)),
	)
}

func knobHint(text string) func(*drawing) string {
	return func(d *drawing) string { return onlyIf(d.question() == nil, text) }
}

func (d *drawing) projectorHint() string {
	if d.projector {
		return "whole lab"
	}
	return onlyIf(d.stage != nil && !d.stage.lesson, "projector")
}

func (m *model) project(on bool) {
	if on != m.projector {
		m.projector, m.page = on, 0
	}
}

func (m *model) blankScreen() {
	m.Pause()
	m.blank, m.stage.autoplay = true, false
	m.rearm()
}

// projection is [drawing.wholeLab] for a projector.
func (d *drawing) projection(r canvas.Rect) (rest canvas.Rect, kept int) {
	if d.stage == nil {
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
func (d *drawing) largeCharts(r canvas.Rect) {
	knobWidth, metricWidth := 26, 24
	if d.summary.Pin != "" {
		metricWidth += changeWidth
	}
	readout, charts := r.CutBottom(readoutRows)
	d.body(charts)

	knobs, room := d.knobRows(), readoutRows
	if r.W >= 2*(knobWidth+metricWidth) {
		room *= 2
	}
	stressed := func(row knobRow) bool { return d.stresses(row.setting.Name) }
	if slices.ContainsFunc(knobs[min(room, len(knobs)):], stressed) { // what has just changed must be in sight
		others := slices.DeleteFunc(slices.Clone(knobs), stressed)
		knobs = append(slices.DeleteFunc(knobs, func(row knobRow) bool { return !stressed(row) }), others...)
	}
	selected := slices.IndexFunc(knobs, func(row knobRow) bool { return row.setting.Name == d.knob })
	d.placement.knobTop = scrolled(d.screen.knobTop, selected, room, len(knobs))
	knobs = knobs[d.placement.knobTop:][:min(room, len(knobs))]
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
	s := screen{views: views, memory: memory, snapshot: snapshot, preview: snapshot, summary: views.Named(snapshot.View).Summary(snapshot),
		stage: &stage{Status: status}, projector: true, still: true}
	(&drawing{screen: s, Canvas: c}).largeCharts(c.Bounds())
}
