// Package screen draws the whole screen from a plain struct, and says where the mouse can act on it.
// It has no clock and no terminal. It serves the quantscope command and is no promised API.
package screen

import (
	"fmt"
	"time"

	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/tui/canvas"
	"github.com/quantscope/quantscope/tui/complete"
	"github.com/quantscope/quantscope/tui/pager"
	"github.com/quantscope/quantscope/tui/panel"
	"github.com/quantscope/quantscope/tui/prompt"
)

// MinWidth and MinHeight are the least terminal that is drawn in.
const MinWidth, MinHeight = 72, 20

// Screen is all that a whole screen is drawn from. It needs no terminal.
type Screen struct {
	Views      panel.Views
	KeyTable   []KeyRow
	Vocabulary []complete.Command // what the prompt takes

	// Snapshot has the numbers. Preview has the settings, which may be ahead of them.
	Snapshot, Preview *lab.Snapshot
	Summary           panel.Summary   // of the snapshot
	Took              time.Duration   // to compute the snapshot; not shown if 0
	Stale             bool            // work is late
	Percent           int             // of that work; 0 if it does not say
	Outdated          bool            // the last snapshot failed or was stopped
	Activity          *panel.Activity // nil in a pause

	Knob     string // the selected setting
	KnobTop  int
	AllKnobs bool // the list has every setting, not the view's few
	Explain  bool // its help comes before the insight, where only one fits
	Page     int
	Memory   *panel.Memory

	Stage     *Stage // nil unless a scenario plays
	Recording string // the file, or empty
	Projector bool   // presenter mode: large charts, and a clicker's keys
	Blank     bool   // the presenter has turned the screen off
	still     bool   // a picture, with no keys to offer
	Newcomer  bool

	Message Message
	Prompt  *prompt.Prompt
	Pager   *pager.Pager
}

// Message is a notice or an error. Its text may be a user's.
type Message struct {
	Text      string
	Failed    bool
	Transient bool // it tells of a wait, which the next update ends
}

// Placement is where a screen's parts came to be.
type Placement struct {
	Targets       []Target
	Hotspots      []panel.Hotspot
	Page, Pages   int
	NarrationLeft int // lines below those shown
	NarrationRows int
	KnobTop       int
}

// Drawing is a screen being drawn.
type Drawing struct {
	Screen
	*canvas.Canvas
	Placement
}

func (s Screen) Mode() Mode {
	switch {
	case s.Prompt != nil:
		return InPrompt
	case s.Pager != nil:
		return InPager
	}
	return InLab
}

func (s Screen) Selected() lab.Setting { return SettingNamed(s.Knob) }

// Draw fills a blank canvas.
func (s Screen) Draw(c *canvas.Canvas) Placement {
	d := &Drawing{Screen: s, Canvas: c}
	all := c.Bounds()
	if all.W < MinWidth || all.H < MinHeight {
		d.tooSmall(all)
		return d.Placement
	}
	header, rest := all.CutTop(1)
	hints, rest := rest.CutBottom(1)
	arrange := d.wholeLab
	if c.Heavy = s.Projector; s.Projector {
		arrange = d.projection
	}
	d.header(header)
	rest, kept := arrange(rest)
	_, middle := rest.CutBottom(kept)
	if s.Mode() != InLab {
		d.Targets, d.Hotspots = nil, nil
	}
	if s.Pager != nil {
		d.overlay(middle)
	}
	if s.Prompt != nil {
		guide, above := rest.CutBottom(remarkRows(all))
		d.promptArea(above, guide, hints)
	} else {
		d.remarks(rest, kept)
		d.hints(hints.Inset(1, 0))
	}
	return d.Placement
}

// wholeLab draws the side panel, the charts and any narration in r. It returns
// the part that remarks may cover, and how many rows of that are kept for them.
func (d *Drawing) wholeLab(r canvas.Rect) (rest canvas.Rect, kept int) {
	all := d.Bounds()
	boxed, kept := d.Stage != nil && hasRoomForStage(all), remarkRows(all)
	if boxed {
		kept = 1
	} else if d.Stage != nil {
		r, kept = d.narrationBand(r), 0
	}
	_, middle := r.CutBottom(kept)
	body := middle
	if d.hasSide() {
		var side canvas.Rect
		side, body = middle.CutLeft(SideWidth(all))
		d.side(side)
	}
	if boxed {
		body = d.narrationBox(body)
	}
	d.body(body)
	return r, kept
}

func (d *Drawing) body(r canvas.Rect) {
	frame := panel.Frame{Views: d.Views, Canvas: d.Canvas, Snapshot: d.Snapshot, Page: d.Screen.Page, Memory: d.Memory, Highlight: d.Highlight()}
	if d.Stage != nil {
		frame.PlayKey, frame.Alone, frame.Sealed, frame.Forbids = PlayKey, d.Stage.Alone, d.Sealed(), d.forbids
	}
	frame.Large, frame.Still, frame.Muted = d.Projector, d.still, d.asking()
	frame.Draw(r)
	d.Placement.Page, d.Pages, d.Hotspots = frame.Page, frame.Pages, frame.Hotspots
	if d.Pages > 1 {
		d.onClick(frame.Area.Row(frame.Area.H-1), func(c Controls) { c.TurnPage(1) }) // that edge names the other pages
	}
}

func (d *Drawing) tooSmall(all canvas.Rect) {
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
