package panel

import (
	"cmp"
	"slices"

	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/tui/canvas"
)

// Frame is one drawing of a view: what to draw, and what came of it.
type Frame struct {
	Views    Views
	Canvas   *canvas.Canvas
	Snapshot *lab.Snapshot
	// Page says whose turn it is, where the panels do not all fit. It wraps,
	// and Draw sets it to the page that it showed.
	Page int
	// Highlight names a panel to stress. It is shown whatever the page.
	Highlight string
	// Alone hides the other panels.
	Alone bool
	// Sealed keeps them, and the other views' panels, out of reach.
	Sealed bool
	// Forbids, if set, names the verbs whose keys are not to be offered.
	Forbids func(verb string) bool
	// Muted offers none of the view's keys, as while a question takes what is typed.
	Muted bool
	// Large shows one or two panels at a time.
	Large bool
	// Still leaves out the hints of keys.
	Still bool
	// PlayKey, if set, is the key that does what space does in the lab.
	PlayKey string
	// Memory, if not nil, keeps axes and scroll positions still between frames.
	Memory *Memory

	// Draw sets these. Pages is 1 if every panel is shown, and Area is what the panels fill.
	Pages    int
	Area     canvas.Rect
	Hotspots []Hotspot
}

// Draw draws the snapshot's view in r.
func (f *Frame) Draw(r canvas.Rect) {
	f.Pages, f.Area, f.Hotspots = 1, r, f.Hotspots[:0]
	s := &Scene{Snapshot: f.Snapshot, Canvas: f.Canvas, Memory: cmp.Or(f.Memory, new(Memory)), Live: !f.Still,
		PlayKey: cmp.Or(f.PlayKey, "space"), highlight: f.Highlight, muted: f.Muted, hotspots: f.Hotspots}
	view := f.Views.Named(s.View)
	for _, k := range view.Keys {
		if k.Hint.Verb != "" && f.Forbids != nil && f.Forbids(k.Hint.Verb) {
			s.forbidden = append(s.forbidden, k.Keys()...)
		}
	}
	layouts := view.Layouts(s)
	if f.Sealed && !slices.Contains(view.Panels, f.Highlight) {
		layouts = s.Unavailable("hidden", "Hidden", "This view would give the answer away. It opens once you submit.")
	}
	if len(layouts) == 0 || r.Empty() {
		return
	}
	pages := fitting(layouts, r)
	if f.Large {
		pages = large(layouts, view.Main, r)
	}
	page := pages.holding(f.Highlight)
	if page >= 0 && f.Alone {
		var signpost []canvas.Span
		if !f.Sealed {
			signpost, f.Pages = []canvas.Span{canvas.Accent.Span("tab"), canvas.Muted.Span(": other panels")}, len(pages)+1
		}
		alone := pages[page].spotlit(f.Highlight, r.W)
		f.Area = alone.card(r)
		s.drawPage(f.Area, alone, signpost)
		f.Page, f.Hotspots = page, s.hotspots
		return
	}
	if page < 0 {
		page = (f.Page%len(pages) + len(pages)) % len(pages)
	}
	s.drawPage(r, pages[page], pages.signpost(page, r.W))
	f.Page, f.Pages, f.Hotspots = page, len(pages), s.hotspots
}

// Text returns the snapshot's view as plain text, with all its panels and no
// key hints. A height of 0 is as tall as it needs; too little squeezes the panels.
func (views Views) Text(snapshot *lab.Snapshot, width, height int, ascii bool) string {
	s := &Scene{Snapshot: snapshot, Canvas: &canvas.Canvas{ASCII: ascii}, Memory: new(Memory)}
	layouts := views.Named(s.View).Layouts(s)
	if len(layouts) == 0 || width <= 0 {
		return ""
	}
	whole := stacked(layouts, width, height)
	if height <= 0 {
		height = whole.easyHeight()
	}
	s.Canvas.Reset(width, height)
	s.drawPage(s.Canvas.Bounds(), whole, nil)
	return s.Canvas.Plain()
}
