package panel

import (
	"slices"
	"strconv"
	"strings"

	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/tui/canvas"
	"github.com/quantscope/quantscope/tui/chart"
)

// Memory is what the views remember from one frame to the next.
type Memory struct {
	TableTop int // the first row shown of a long table

	data string
	axes map[axisKey]*chart.Range
	// notches counts the turns of the wheel since the snapshot turned was drawn.
	turned  *lab.Snapshot
	notches int
}

type axisKey struct {
	view, name string
	rows       int
	log        bool
}

// About forgets everything if the data is not that of the last frame.
func (m *Memory) About(data string) {
	if m.data != data {
		*m = Memory{data: data}
	}
}

// Scene is a snapshot being drawn.
type Scene struct {
	*lab.Snapshot
	Canvas  *canvas.Canvas
	Memory  *Memory
	Live    bool   // there is a keyboard, and more frames will follow
	PlayKey string // the key that plays and pauses

	highlight string
	muted     bool
	forbidden []string // keys
	hotspots  []Hotspot
}

// Offers reports whether a key, or the first of a label's, may be suggested.
func (s *Scene) Offers(label string) bool {
	key, _, _ := strings.Cut(label, " ")
	if key == s.PlayKey {
		key = "space"
	}
	return s.Live && !s.muted && !slices.Contains(s.forbidden, key)
}

// Held returns the remembered range of a y axis.
func (s *Scene) Held(name string, r canvas.Rect, log bool) *chart.Range {
	key := axisKey{s.View, name, r.H, log}
	if s.Memory.axes == nil {
		s.Memory.axes = map[axisKey]*chart.Range{}
	}
	if s.Memory.axes[key] == nil {
		s.Memory.axes[key] = new(chart.Range)
	}
	return s.Memory.axes[key]
}

func (s *Scene) drawPage(r canvas.Rect, page Block, signpost []canvas.Span) {
	page.place(r, false, func(p *Panel, at canvas.Rect, joined bool) {
		box := canvas.Box{Title: s.Spelled(p.Title), Highlight: p.Name == s.highlight}
		box.Note = s.FirstFitting(at.W-canvas.Width(box.Title)-9, p.Notes)
		if inside := s.Canvas.Box(at, box); !inside.Empty() {
			if joined {
				s.Canvas.Divider(at.Inset(1, 0), box)
			}
			p.Draw(inside)
		}
		if !s.Live || at.H < 2 {
			return
		}
		edge := at.Row(at.H-1).Inset(2, 0)
		if at.Right() == r.Right() && at.Bottom() == r.Bottom() && signpost != nil {
			var post canvas.Rect
			post, edge = edge.CutRight(canvas.SpansWidth(signpost...) + 2)
			s.inlay(post, signpost...)
		}
		s.drawHints(edge, p.Hints)
	})
}

// drawHints sets as many hints into a border as fit.
func (s *Scene) drawHints(edge canvas.Rect, hints []Hint) {
	for _, h := range hints {
		spans := []canvas.Span{canvas.Accent.Span(h.Key), canvas.Muted.Span(" " + h.Does)}
		if width := canvas.SpansWidth(spans...) + 2; width < edge.W && s.Offers(h.Key) {
			at, _ := edge.CutLeft(width)
			s.inlay(at, spans...)
			_, edge = edge.CutLeft(width + 1)
		}
	}
}

func (s *Scene) inlay(r canvas.Rect, spans ...canvas.Span) {
	s.Canvas.Clear(r)
	s.Canvas.Line(r.Inset(1, 0), canvas.Left, spans...)
}

// Say writes a sentence in the middle of a panel that has no chart to show.
func (s *Scene) Say(r canvas.Rect, text string) {
	r = r.Inset(1, 0)
	for word := range strings.FieldsSeq(text) {
		if canvas.Width(word) > r.W { // pieces of words would say less than nothing
			text = "…"
		}
	}
	lines := canvas.Wrap(r.W, canvas.Muted.Span(text))
	r = r.Center(r.W, len(lines))
	for i, line := range lines {
		s.Canvas.Line(r.Row(i), canvas.Center, line...)
	}
}

// SayAside writes a line in the row nearest the middle of a chart where it hides nothing.
func (s *Scene) SayAside(plot canvas.Rect, text string) {
	for i := range plot.H {
		row := (plot.H-1)/2 + (i+1)/2*(2*(i%2)-1) // below and above by turns
		at := plot.Row(row).Center(canvas.Width(text)+2, 1)
		if at.W > canvas.Width(text) && s.blank(at) {
			s.Canvas.TextCenter(at, text, canvas.Muted)
			return
		}
	}
}

func (s *Scene) blank(row canvas.Rect) bool {
	for x := row.X; x < row.Right(); x++ {
		if glyph, _ := s.Canvas.At(x, row.Y); glyph != ' ' {
			return false
		}
	}
	return !row.Empty()
}

// RoomyName names a y axis only where a row can be spared: the title says it too.
func RoomyName(r canvas.Rect, name string) string {
	if r.H < 10 {
		return ""
	}
	return name
}

// Spelled rewrites the signs whose one ASCII stand-in would be misread.
func (s *Scene) Spelled(text string) string {
	if s.Canvas.ASCII {
		return canvas.Spell(text)
	}
	return text
}

// FirstFitting returns the first choice that is at most width wide, or nothing.
func (s *Scene) FirstFitting(width int, choices []string) string {
	for _, text := range choices {
		if text = s.Spelled(text); canvas.Width(text) <= width {
			return text
		}
	}
	return ""
}

// Number has three significant digits.
func Number[T float32 | float64](v T) string { return numfmt.Sig(float64(v), 3) }

// Decibels has no unit, which a heading gives.
func Decibels(v float64) string {
	switch {
	case v != v:
		return "–"
	case v > 1e9:
		return "exact"
	}
	return strconv.FormatFloat(v, 'f', 1, 64)
}

// Figures is a table's column of numbers, which shares the spare width.
func Figures(title string, width, drop int) canvas.Column {
	return canvas.Column{Title: title, Width: width, Align: canvas.Right, Grow: true, Drop: drop}
}

// Unavailable is the layouts of a view that can only say why it has no charts.
func (s *Scene) Unavailable(name, title, why string) []Layout {
	return []Layout{Pages(Panel{Name: name, Title: title, Width: 30, Height: 5, Text: true, Draw: func(r canvas.Rect) { s.Say(r, why) }}.Block())}
}
