package screen

import (
	"slices"

	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/safetext"
	"github.com/quantscope/quantscope/tui/canvas"
	"github.com/quantscope/quantscope/tui/panel"
	"github.com/quantscope/quantscope/tui/terminal"
)

// remarkRows is the room kept for the insight, the knob's help and messages.
func remarkRows(all canvas.Rect) int {
	if all.H >= 34 && all.W < 150 {
		return 3
	}
	return 2
}

// remark is a paragraph at the foot of the screen, with a mark in its margin.
type remark struct {
	order int // from the top
	mark  canvas.Span
	spans []canvas.Span
}

// remarksByUrgency returns what there is to say.
func (s Screen) remarksByUrgency() []remark {
	insight := remark{0, canvas.Grid.Span("◆"), []canvas.Span{canvas.Text.Span(safetext.Line(s.Snapshot.Insight))}}
	remarks := []remark{insight, {1, canvas.Accent.Span("›"), s.knobHelp(s.Selected())}}
	if s.Explain || s.Snapshot.Insight == "" {
		slices.Reverse(remarks)
	}
	if s.Stage != nil {
		remarks = s.remarksOnStage(insight, remarks)
	}
	if s.Message.Text == "" {
		return remarks
	}
	mark, style := "●", canvas.Accent
	if s.Message.Failed {
		mark, style = "✗", canvas.Bad
	}
	text := safetext.Paragraphs(s.Message.Text)
	return append([]remark{{2, style.Bold().Span(mark), []canvas.Span{style.Span(text)}}}, remarks...)
}

// remarksOnStage keeps the insight for when the scenario is left, since it would
// give away a prediction or a challenge.
func (s Screen) remarksOnStage(insight remark, remarks []remark) []remark {
	return slices.DeleteFunc(remarks, func(r remark) bool {
		if r.order == insight.order {
			return !s.Stage.Strayed || s.Stage.Attempt != nil || s.Stage.Shown.Metrics != nil
		}
		return !s.Explain
	})
}

func (s Screen) knobHelp(setting lab.Setting) []canvas.Span {
	spans := []canvas.Span{canvas.Accent.Span(setting.Name + ": "), canvas.Muted.Span(setting.Help)}
	if reason := s.Preview.Unused(setting); reason != "" {
		spans = append(spans, canvas.Warning.Span(" Unused now: "+reason+"."))
	}
	if setting.Name == "backend" && s.Snapshot.Fallback != "" {
		spans = append(spans, canvas.Warning.Span(" On the CPU: "+safetext.Line(s.Snapshot.Fallback)))
	}
	return spans
}

// remarks draws those that fit in the last rows of r. The most urgent is always
// drawn in full, over the panels if need be, so that the charts never move.
func (d *Drawing) remarks(r canvas.Rect, rows int) {
	const margin = 3
	width, used := r.W-margin-1, 0
	var shown []remark
	for _, candidate := range d.remarksByUrgency() {
		if rows == 0 && candidate.order == 0 {
			continue // the insight is not worth covering a chart
		}
		if height := len(canvas.Wrap(width, candidate.spans...)); used == 0 || used+height <= rows {
			shown, used = append(shown, candidate), used+height
		}
	}
	slices.SortFunc(shown, func(a, b remark) int { return a.order - b.order })
	area, _ := r.CutBottom(max(rows, used))
	d.Clear(area)
	_, text := area.CutLeft(margin)
	text.W = width
	for _, each := range shown {
		d.Line(canvas.Rect{X: r.X + 1, Y: text.Y, W: 1, H: min(text.H, 1)}, canvas.Left, each.mark)
		text = d.Lines(text, canvas.Wrap(width, each.spans...))
	}
	if d.Newcomer && d.Message.Text == "" && !area.Empty() {
		d.invite(area.Row(area.H-1).Inset(1, 0))
	}
}

// invite points to the course, if the end of the row is free.
func (d *Drawing) invite(row canvas.Rect) {
	spans := []canvas.Span{canvas.Muted.Span("New here? "), canvas.Accent.Span(CourseKey), canvas.Muted.Span(" opens the course")}
	room, _ := row.CutRight(canvas.SpansWidth(spans...) + 3)
	for x := room.X; x < room.Right(); x++ {
		if glyph, _ := d.At(x, room.Y); glyph != ' ' {
			return
		}
	}
	d.onClick(d.Line(room, canvas.Right, spans...), Controls.OpenCourse)
}

// hints draws the most useful keys that fit. Each can be clicked.
func (d *Drawing) hints(r canvas.Rect) {
	const gap, lastRank = 2, 9
	spans := make([][]canvas.Span, len(d.KeyTable))
	room := r.W + gap
	for rank := range lastRank + 1 {
		for i := range d.KeyTable {
			k := &d.KeyTable[i]
			h, name := d.hintOnStage(k)
			if min(h.Rank, lastRank) != rank || h.Label == "" || d.KeyFor(name) != k {
				continue
			}
			text := d.hintText(k, h)
			hint := []canvas.Span{canvas.Accent.Span(terminal.KeyLabel(h.Label, d.ASCII)), canvas.Muted.Span(" " + text)}
			if width := canvas.SpansWidth(hint...) + gap; text != "" && width <= room {
				spans[i], room = hint, room-width
			}
		}
	}
	for i, hint := range spans {
		if hint != nil {
			used := d.Line(r, canvas.Left, hint...)
			if act := d.KeyTable[i].Act; act != nil {
				d.onClick(used, func(Controls) { act(1) })
			}
			_, r = r.CutLeft(used.W + gap)
		}
	}
}

// hintText is empty for a key that is of no use at present.
func (d *Drawing) hintText(k *KeyRow, h panel.KeyHint) string {
	view := d.Views.Named(d.Preview.View)
	borrowed := func(name string) bool { return slices.Contains(view.Borrows, name) }
	switch {
	case k.Now != nil:
		return k.Now(d)
	case k.Plays != nil && k.Plays == d.Activity:
		return "pause"
	case h.Local && k.View != view.Name && !slices.ContainsFunc(k.Keys(), borrowed), h.If != nil && !h.If(d.Snapshot, d.Preview):
		return ""
	}
	return h.Text
}
