// Package pager is the overlay that scrolls: the help, a script, or an outline to choose from.
package pager

import (
	"strings"

	"charm.land/bubbles/v2/viewport"
	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/quantscope/quantscope/tui/canvas"
)

// Pager is a box over the panels. It has an outline, or else text.
type Pager struct {
	Outline []string
	Chosen  int    // in the outline
	Other   *Pager // a page to turn to, if there is one

	title     string
	top, rows int

	// Lip Gloss is too slow for every frame, so text is composed once for each size of screen.
	compose func(screenWidth int) string
	area    canvas.Rect
	view    viewport.Model
	lines   [][]canvas.Span
}

// Choose returns a pager of lines, of which one is chosen.
func Choose(title string, outline []string, chosen int) *Pager {
	return &Pager{title: title, Outline: outline, Chosen: chosen}
}

// Script returns a pager of Python that is safe to print. Long lines break at the edge, since spaces matter in code.
func Script(title, script string) *Pager {
	return &Pager{title: title, compose: func(screenWidth int) string {
		width, lines := min(screenWidth-4, 100), strings.Split(script, "\n")
		for i, line := range lines {
			if lines[i] = ansi.Hardwrap(line, width, true); strings.HasPrefix(strings.TrimSpace(line), "#") {
				lines[i] = canvas.Muted.LipGloss().Render(lines[i])
			}
		}
		return lipgloss.PlaceHorizontal(width, lipgloss.Left, strings.Join(lines, "\n"))
	}}
}

// Title names the pager.
func (p *Pager) Title() string { return p.title }

// Scroll moves down the text or the outline, or up if rows is negative.
func (p *Pager) Scroll(rows int) {
	if p.Outline != nil {
		p.Chosen = min(max(p.Chosen+rows, 0), len(p.Outline)-1)
	} else {
		p.top = max(p.top+rows, 0)
	}
}

// Page scrolls by all but one of the rows last drawn.
func (p *Pager) Page(direction int) { p.Scroll(direction * max(p.rows-1, 1)) }

// Draw fades what is in r, draws the pager over it, and returns its box. It tells placed of an outline's rows.
func (p *Pager) Draw(c *canvas.Canvas, r canvas.Rect, placed func(row canvas.Rect, index int)) (box canvas.Rect) {
	c.Restyle(r, func(canvas.Style) canvas.Style { return canvas.Faint.Dim(0.8) })
	border := canvas.Box{Title: p.title, Highlight: true}
	if p.Outline != nil {
		box = r.Center(min(r.W-4, 110), len(p.Outline)+2)
		f := c.List(box, canvas.List{Box: border, Rows: len(p.Outline), Selected: p.Chosen, Top: p.top, Draw: func(row canvas.Rect, i int) {
			c.Line(row, canvas.Left, canvas.Numbered(i+1, canvas.Text.Span(p.Outline[i]), i == p.Chosen)...)
			placed(row, i)
		}})
		p.top, p.rows = f.Top, f.Body.H
		return box
	}
	if r != p.area {
		text := p.compose(r.W)
		p.area, p.rows, p.lines = r, min(lipgloss.Height(text), r.H-2), canvas.Rendered(text)
		p.view = viewport.New(viewport.WithWidth(lipgloss.Width(text)), viewport.WithHeight(p.rows))
		p.view.SetContent(text)
	}
	p.view.SetYOffset(p.top)
	p.top = p.view.YOffset()
	box = r.Center(p.view.Width()+4, p.rows+2)
	c.Lines(c.Box(box, border).Inset(1, 0), p.lines[p.top:])
	c.ScrollBar(box.Inset(0, 1), p.top, p.view.TotalLineCount())
	if !p.view.AtBottom() {
		c.TextRight(box.Row(box.H-1).Inset(2, 0), " ▼ more ", canvas.Accent)
	}
	return box
}
