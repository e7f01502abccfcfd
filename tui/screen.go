package tui

import (
	"fmt"
	"time"

	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/tui/canvas"
	"github.com/quantscope/quantscope/tui/pager"
	"github.com/quantscope/quantscope/tui/panel"
	"github.com/quantscope/quantscope/tui/prompt"
)

// MinWidth and MinHeight are the least terminal that is drawn in.
const MinWidth, MinHeight = 72, 20

// screen is all that a whole screen is drawn from. It needs no terminal.
type screen struct {
	views    panel.Views
	keyTable []binding

	// snapshot has the numbers. preview has the settings, which may be ahead of them.
	snapshot, preview *lab.Snapshot
	summary           panel.Summary   // of the snapshot
	took              time.Duration   // to compute the snapshot; not shown if 0
	stale             bool            // work is late
	percent           int             // of that work; 0 if it does not say
	outdated          bool            // the last snapshot failed or was stopped
	activity          *panel.Activity // nil in a pause

	knob     string // the selected setting
	knobTop  int
	allKnobs bool // the list has every setting, not the view's few
	explain  bool // its help comes before the insight, where only one fits
	page     int
	memory   *panel.Memory

	stage     *stage // nil unless a scenario plays
	recording string // the file, or empty
	projector bool   // presenter mode: large charts, and a clicker's keys
	blank     bool   // the presenter has turned the screen off
	still     bool   // a picture, with no keys to offer
	newcomer  bool

	message message
	prompt  *prompt.Prompt
	pager   *pager.Pager
}

// message is a notice or an error. Its text may be a user's.
type message struct {
	text      string
	failed    bool
	transient bool // it tells of a wait, which the next update ends
}

// placement is where a screen's parts came to be.
type placement struct {
	targets       []target
	hotspots      []panel.Hotspot
	page, pages   int
	narrationLeft int // lines below those shown
	narrationRows int
	knobTop       int
}

// drawing is a screen being drawn.
type drawing struct {
	screen
	*canvas.Canvas
	placement
}

func (s screen) mode() mode {
	switch {
	case s.prompt != nil:
		return inPrompt
	case s.pager != nil:
		return inPager
	}
	return inLab
}

func (s screen) selected() lab.Setting { return settingNamed(s.knob) }

// draw fills a blank canvas.
func (s screen) draw(c *canvas.Canvas) placement {
	d := &drawing{screen: s, Canvas: c}
	all := c.Bounds()
	if all.W < MinWidth || all.H < MinHeight {
		d.tooSmall(all)
		return d.placement
	}
	header, rest := all.CutTop(1)
	hints, rest := rest.CutBottom(1)
	arrange := d.wholeLab
	if c.Heavy = s.projector; s.projector {
		arrange = d.projection
	}
	d.header(header)
	rest, kept := arrange(rest)
	_, middle := rest.CutBottom(kept)
	if s.mode() != inLab {
		d.targets, d.hotspots = nil, nil
	}
	if s.pager != nil {
		d.overlay(middle)
	}
	if s.prompt != nil {
		guide, above := rest.CutBottom(remarkRows(all))
		d.promptArea(above, guide, hints)
	} else {
		d.remarks(rest, kept)
		d.hints(hints.Inset(1, 0))
	}
	return d.placement
}

// wholeLab draws the side panel, the charts and any narration in r. It returns
// the part that remarks may cover, and how many rows of that are kept for them.
func (d *drawing) wholeLab(r canvas.Rect) (rest canvas.Rect, kept int) {
	all := d.Bounds()
	boxed, kept := d.stage != nil && hasRoomForStage(all), remarkRows(all)
	if boxed {
		kept = 1
	} else if d.stage != nil {
		r, kept = d.narrationBand(r), 0
	}
	_, middle := r.CutBottom(kept)
	side, body := middle.CutLeft(sideWidth(all))
	if boxed {
		body = d.narrationBox(body)
	}
	d.side(side)
	d.body(body)
	return r, kept
}

func (d *drawing) body(r canvas.Rect) {
	frame := panel.Frame{Views: d.views, Canvas: d.Canvas, Snapshot: d.snapshot, Page: d.screen.page, Memory: d.memory, Highlight: d.highlight()}
	if d.stage != nil {
		frame.PlayKey, frame.Alone, frame.Sealed, frame.Forbids = playKey, d.stage.Alone, d.sealed(), d.forbids
	}
	frame.Large, frame.Still = d.projector, d.still
	frame.Draw(r)
	d.placement.page, d.pages, d.hotspots = frame.Page, frame.Pages, frame.Hotspots
	if d.pages > 1 {
		d.onClick(r.Row(r.H-1), func(m *model) { m.turnPage(1) }) // that edge names the other pages
	}
}

func (d *drawing) tooSmall(all canvas.Rect) {
	lines := [][]canvas.Span{
		{canvas.Warning.Bold().Span("Terminal too small")},
		{canvas.Muted.Span("needs "), canvas.Text.Bold().Span(fmt.Sprintf("%d×%d", MinWidth, MinHeight))},
		{canvas.Muted.Span("has "), canvas.Text.Span(fmt.Sprintf("%d×%d", all.W, all.H))},
		{canvas.Accent.Span("q"), canvas.Muted.Span(" quits")},
	}
	block := all.Center(all.W, len(lines))
	for i, line := range lines {
		d.Line(block.Row(i), canvas.Center, line...)
	}
}

func (d *drawing) onClick(r canvas.Rect, click func(*model)) {
	d.targets = append(d.targets, target{Rect: r, click: func(m *model, _ int) { click(m) }})
}

// firstFitting returns the first text that is at most width wide, or else the last.
func firstFitting(width int, texts ...string) string {
	for _, text := range texts {
		if canvas.Width(text) <= width {
			return text
		}
	}
	return texts[len(texts)-1]
}

// scrolled returns the top of a window of so many rows, moved as little as
// will show a row.
func scrolled(top, row, rows, total int) int {
	return max(min(max(top, row-rows+1), row, total-rows), 0)
}
