package canvas

import "fmt"

// List is a box of rows that scroll to show the selected one.
type List struct {
	Box
	Rows     int
	Selected int // -1 for none
	Top      int // the first row to show; it moves as little as will show Selected
	Draw     func(r Rect, row int)
}

// List draws l in r. Pass the frame's Top as l.Top next time.
func (c *Canvas) List(r Rect, l List) TableFrame {
	inside := c.Box(r, l.Box)
	f := TableFrame{Top: scrollTo(l.Selected, l.Top, inside.H, l.Rows)}
	f.Body, _ = inside.CutTop(l.Rows)
	for i := range f.Body.H {
		l.Draw(inside.Row(i), f.Top+i)
		if f.Top+i == l.Selected {
			c.Select(inside.Row(i))
		}
	}
	c.ScrollBar(r.Inset(0, 1), f.Top, l.Rows)
	return f
}

// scrollTo moves the top of a window as little as will show a row, unless that is -1.
func scrollTo(row, top, height, total int) int {
	if row >= 0 {
		top = min(max(top, row-height+1), row)
	}
	return upTo(top, total-height)
}

// Numbered is a row of a numbered List, with a pointer if it is selected.
func Numbered[N int | string](number N, title Span, selected bool) []Span {
	pointer := Text.Span(" ")
	if selected {
		pointer, title.Style = Accent.Bold().Span("▸"), Accent.Bold()
	}
	return []Span{pointer, Muted.Span(fmt.Sprintf("%3v  ", number)), title}
}
