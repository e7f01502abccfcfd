package views

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/quant"
	"github.com/quantscope/quantscope/tui/canvas"
	"github.com/quantscope/quantscope/tui/chart"
)

// Memory is what the views remember from one frame to the next.
type Memory struct {
	data     string
	axes     map[axisKey]*chart.Range
	tableTop int
	// notches counts the turns of the wheel since the snapshot turned was drawn.
	turned  *lab.Snapshot
	notches int
}

type axisKey struct {
	view, name string
	rows       int
	log        bool
}

// scene is a snapshot being drawn.
type scene struct {
	*lab.Snapshot
	c         *canvas.Canvas
	memory    *Memory
	highlight string
	playKey   string
	hotspots  []Hotspot
	live      bool // there is a keyboard, and more frames will follow
}

func (s *scene) layouts() []layout {
	if s.Snapshot == nil || table[s.View].layouts == nil {
		return nil
	}
	if s.memory == nil {
		s.memory = new(Memory)
	}
	if s.memory.axes == nil || s.memory.data != s.Input.Label {
		*s.memory = Memory{data: s.Input.Label, axes: map[axisKey]*chart.Range{}}
	}
	return table[s.View].layouts(s)
}

// held returns the remembered range of a y axis.
func (s *scene) held(name string, r canvas.Rect, log bool) *chart.Range {
	key := axisKey{s.View, name, r.H, log}
	if s.memory.axes[key] == nil {
		s.memory.axes[key] = new(chart.Range)
	}
	return s.memory.axes[key]
}

func (s *scene) drawPage(r canvas.Rect, page block, signpost []canvas.Span) {
	page.place(r, false, func(p *panel, at canvas.Rect, joined bool) {
		box := canvas.Box{Title: s.spelled(p.title), Highlight: p.name == s.highlight}
		box.Note = s.firstFitting(at.W-canvas.Width(box.Title)-9, p.notes)
		if inside := s.c.Box(at, box); !inside.Empty() {
			if joined {
				s.c.Divider(at.Inset(1, 0), box)
			}
			p.draw(inside)
		}
		if !s.live || at.H < 2 {
			return
		}
		edge := at.Row(at.H-1).Inset(2, 0)
		if at.Right() == r.Right() && at.Bottom() == r.Bottom() && signpost != nil {
			var post canvas.Rect
			post, edge = edge.CutRight(canvas.SpansWidth(signpost...) + 2)
			s.inlay(post, signpost...)
		}
		s.drawHints(edge, p.hints)
	})
}

// drawHints sets as many hints into a border as fit.
func (s *scene) drawHints(edge canvas.Rect, hints []hint) {
	for _, h := range hints {
		spans := []canvas.Span{canvas.Accent.Span(s.keyed(h.key)), canvas.Muted.Span(" " + h.does)}
		if width := canvas.SpansWidth(spans...) + 2; width < edge.W {
			at, _ := edge.CutLeft(width)
			s.inlay(at, spans...)
			_, edge = edge.CutLeft(width + 1)
		}
	}
}

// keyed names the key that plays, where that is not space.
func (s *scene) keyed(text string) string {
	if s.playKey == "" {
		return text
	}
	return strings.Replace(text, "space", s.playKey, 1)
}

func (s *scene) inlay(r canvas.Rect, spans ...canvas.Span) {
	s.c.Clear(r)
	s.c.Line(r.Inset(1, 0), canvas.Left, spans...)
}

// say writes a sentence in the middle of a panel that has no chart to show.
func (s *scene) say(r canvas.Rect, text string) {
	r, text = r.Inset(1, 0), s.keyed(text)
	for word := range strings.FieldsSeq(text) {
		if canvas.Width(word) > r.W { // pieces of words would say less than nothing
			text = "…"
		}
	}
	lines := canvas.Wrap(r.W, canvas.Muted.Span(text))
	r = r.Center(r.W, len(lines))
	for i, line := range lines {
		s.c.Line(r.Row(i), canvas.Center, line...)
	}
}

// sayAside writes a line in the row nearest the middle of a chart where it hides nothing.
func (s *scene) sayAside(plot canvas.Rect, text string) {
	text = s.keyed(text)
	for i := range plot.H {
		row := (plot.H-1)/2 + (i+1)/2*(2*(i%2)-1) // below and above by turns
		at := plot.Row(row).Center(canvas.Width(text)+2, 1)
		if at.W > canvas.Width(text) && s.blank(at) {
			s.c.TextCenter(at, text, canvas.Muted)
			return
		}
	}
}

func (s *scene) blank(row canvas.Rect) bool {
	for x := row.X; x < row.Right(); x++ {
		if glyph, _ := s.c.At(x, row.Y); glyph != ' ' {
			return false
		}
	}
	return !row.Empty()
}

// setName names the channel, group or block that a chart of one grid belongs
// to. It is empty if the tensor has a single grid.
func (s *scene) setName() string {
	if s.Sets() <= 1 {
		return ""
	}
	kind := "group"
	switch {
	case s.Format.Block() > 0:
		kind = "block"
	case s.Params.Granularity == quant.PerChannel(s.Axis.Value):
		kind = "channel"
	}
	return fmt.Sprintf("%s %d", kind, s.Set)
}

// ofSet adds the set's name to a title.
func (s *scene) ofSet(title string) string {
	if name := s.setName(); name != "" {
		return title + " · " + name
	}
	return title
}

func (s *scene) windowAxis(name string) chart.Axis {
	return chart.Axis{Name: name, Min: s.Window.Lo, Max: s.Window.Hi}
}

// keep is the inputs that are not clipped, or nil if none is.
func (s *scene) keep(grid lab.GridInfo) *chart.Range {
	if !s.FakeQuant {
		return nil
	}
	return &chart.Range{Lo: grid.Keep.Lo, Hi: grid.Keep.Hi}
}

// onRows is a y axis from -1 to 1. Its ticks, so many to a unit, are evenly
// spaced rows if there are enough of those.
func onRows(r canvas.Rect, header bool, ticks int) chart.Axis {
	rows := r.H - 2
	if header && r.H >= 6 {
		rows--
	}
	perUnit := max((rows-1)/2, 1)
	if perUnit > ticks {
		perUnit -= perUnit % ticks
	}
	rows = max(rows, 3)
	row, below := 1/float64(perUnit), (rows-1)/2
	least := -(float64(below) + 0.5) * row
	return chart.Axis{Min: least, Max: least + row*float64(rows), Ticks: []float64{1, -1, 0}}
}

// roomyName names a y axis only where a row can be spared: the title says it too.
func roomyName(r canvas.Rect, name string) string {
	if r.H < 10 {
		return ""
	}
	return name
}

var asciiSpellings = strings.NewReplacer(" · ", ", ", "·", "*", "²", "^2", "±", "+-", "→", "->", "…", "...", "⠒", "-")

// spelled rewrites the signs whose one ASCII stand-in would be misread.
func (s *scene) spelled(text string) string {
	if s.c.ASCII {
		return asciiSpellings.Replace(text)
	}
	return text
}

func (s *scene) firstFitting(width int, choices []string) string {
	for _, text := range choices {
		if text = s.spelled(text); canvas.Width(text) <= width {
			return text
		}
	}
	return ""
}

func number[T float32 | float64](v T) string { return numfmt.Sig(float64(v), 3) }

// decibels has no unit, which a heading gives.
func decibels(v float64) string {
	switch {
	case v != v:
		return "–"
	case v > 1e9:
		return "exact"
	}
	return strconv.FormatFloat(v, 'f', 1, 64)
}

// typed writes a number as a setting takes it.
func typed(v float64, digits int) string { return strconv.FormatFloat(v, 'g', digits, 64) }
