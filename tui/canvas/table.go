package canvas

// Column is one column of a Table.
type Column struct {
	Title string
	Width int // the least it needs; its title always fits
	Align Align
	Grow  bool // shares the spare width
	// Drop orders the columns that go when the table is narrow: the highest
	// first, and of equals the rightmost.
	Drop int
	// Draw, if set, draws this column's cells in place of Table.Cell, as for a Meter or a Sparkline.
	Draw func(cell Rect, row int)
}

// Table is a header over rows that scroll. Only the visible cells are asked for,
// so it may have any number of rows.
type Table struct {
	Columns  []Column
	Rows     int
	Cell     func(row, column int) Span
	Selected int // -1 for none
	Top      int // the first row to show; it moves as needed to show Selected
}

// TableFrame says where a table was drawn.
type TableFrame struct {
	Body    Rect   // the visible rows
	Top     int    // the first of them; pass it as Table.Top next time
	Headers []Rect // each column's header; empty if the column was dropped
}

// RowAt is the row drawn at the cell (x, y).
func (f TableFrame) RowAt(x, y int) (row int, ok bool) {
	return f.Top + y - f.Body.Y, f.Body.Contains(x, y)
}

const columnGap = 2

// Table draws t in r. Its first column holds a pointer to the selected row,
// and its last the scroll bar.
func (c *Canvas) Table(r Rect, t Table) TableFrame {
	header, window := r.CutTop(1)
	f := TableFrame{Top: scrollTo(t.Selected, t.Top, window.H, t.Rows), Headers: placeColumns(header.Inset(2, 0), t.Columns)}
	f.Body, _ = window.CutTop(t.Rows - f.Top)

	for i, column := range t.Columns {
		c.Line(f.Headers[i], column.Align, Muted.Bold().Span(column.Title))
	}
	for i := range f.Body.H {
		c.tableRow(f.Body.Row(i), t, f.Top+i, f.Headers)
	}
	c.ScrollBar(window, f.Top, t.Rows)
	return f
}

func (c *Canvas) tableRow(line Rect, t Table, row int, headers []Rect) {
	for i, column := range t.Columns {
		switch cell := (Rect{headers[i].X, line.Y, headers[i].W, 1}); {
		case cell.Empty():
		case column.Draw != nil:
			column.Draw(cell, row)
		case t.Cell != nil:
			c.Line(cell, column.Align, t.Cell(row, i))
		}
	}
	if row == t.Selected {
		_, line = line.CutRight(1)
		c.Set(line, line.X, line.Y, '▸', Accent)
		c.Select(line)
	}
}

func placeColumns(row Rect, columns []Column) []Rect {
	widths, spare := fitColumns(row.W, columns)
	growing := 0
	for i, column := range columns {
		if column.Grow && widths[i] > 0 {
			growing++
		}
	}
	places := make([]Rect, len(columns))
	for i, width := range widths {
		if width == 0 {
			continue
		}
		if columns[i].Grow {
			share := spare / growing
			width, spare, growing = width+share, spare-share, growing-1
		}
		places[i], row = row.CutLeft(width)
		_, row = row.CutLeft(columnGap)
	}
	return places
}

// fitColumns drops columns, by giving them no width, until the rest fit or one is left.
func fitColumns(room int, columns []Column) (widths []int, spare int) {
	widths, spare = make([]int, len(columns)), room+columnGap
	for i, column := range columns {
		widths[i] = max(column.Width, Width(column.Title), 1)
		spare -= widths[i] + columnGap
	}
	for left := len(columns); spare < 0 && left > 1; left-- {
		drop := -1
		for i, column := range columns {
			if widths[i] > 0 && (drop < 0 || column.Drop >= columns[drop].Drop) {
				drop = i
			}
		}
		spare += widths[drop] + columnGap
		widths[drop] = 0
	}
	return widths, max(spare, 0)
}
