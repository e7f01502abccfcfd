package inspect

import (
	"fmt"
	"math"
	"strconv"

	"github.com/quantscope/quantscope/internal/feature/inspect"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/tui/canvas"
	"github.com/quantscope/quantscope/tui/panel"
)

func (s *scene) tablePanel() panel.Block {
	count := numfmt.Count(s.Input.Len) + " values"
	return panel.Panel{
		Name: "table", Title: "Tensor " + numfmt.Shape(s.Input.Shape), Hints: []panel.Hint{{Key: "=", Does: "assigns"}},
		Notes: []string{count + " · × clipped · * written", "× clipped · * written", "× clipped"},
		Width: 50, Height: 6, Draw: s.drawTable,
	}.Block()
}

// tableRow returns a row of the tensor, if it is among those that the snapshot holds.
func (s *scene) tableRow(index int) (inspect.Row, bool) {
	rows := s.charts.Table
	if i := index - rows[0].Index; i >= 0 && i < len(rows) {
		return rows[i], true
	}
	return inspect.Row{}, false
}

// valueColumn is a column of the table, with what it shows of a row.
type valueColumn struct {
	canvas.Column
	cell func(inspect.Row) canvas.Span
}

func (s *scene) valueColumns(roomy bool) []valueColumn {
	float, width := func(v float32) string { return numfmt.Sig(float64(v), 4) }, 9
	if roomy {
		float, width = numfmt.Float32, 13
	}
	columns := []valueColumn{
		{canvas.Column{Title: "index", Width: len(strconv.Itoa(s.Input.Len-1)) + 1, Align: canvas.Right}, func(r inspect.Row) canvas.Span {
			if r.Replaced {
				return canvas.Warning.Span("*" + strconv.Itoa(r.Index))
			}
			return canvas.Muted.Span(strconv.Itoa(r.Index))
		}},
		{panel.Figures("float", width, 0), func(r inspect.Row) canvas.Span { return canvas.Input.Span(float(r.X)) }},
		{panel.Figures("code", len(strconv.Itoa(s.Params.Grid.Max))+2, 0), func(r inspect.Row) canvas.Span {
			if r.Clipped {
				return canvas.Clipped.Bold().Span(fmt.Sprint("×", r.Code))
			}
			return canvas.Grid.Span(fmt.Sprint(r.Code))
		}},
		{panel.Figures("dequant.", width, 1), func(r inspect.Row) canvas.Span { return canvas.Output.Span(float(r.Output)) }},
		{panel.Figures("error", 8, 2), func(r inspect.Row) canvas.Span { return errorStyle(r).Span(panel.Number(r.Error)) }},
		{canvas.Column{Title: "|error|", Width: 8, Grow: true, Drop: 4, Draw: s.errorMeter()}, nil},
	}
	if len(s.Input.Shape) > 1 {
		at := valueColumn{canvas.Column{Title: "position", Width: len(position(s.Input.Shape)), Drop: 3}, func(r inspect.Row) canvas.Span {
			return canvas.Muted.Span(position(r.Position))
		}}
		columns = append([]valueColumn{columns[0], at}, columns[1:]...)
	}
	return columns
}

func errorStyle(r inspect.Row) canvas.Style {
	if r.Clipped {
		return canvas.Clipped
	}
	return canvas.Rounding
}

// errorMeter draws a row's error against the greatest that rounding makes nearby.
func (s *scene) errorMeter() func(canvas.Rect, int) {
	full := math.SmallestNonzeroFloat64
	if s.Format.IsInt() && s.Sets() == 1 { // or float32's own tiny errors could fill the meter
		full = float64(s.Scale()) / 2
	}
	for _, row := range s.charts.Table {
		if !row.Clipped && numfmt.Finite(row.Error) {
			full = max(full, math.Abs(row.Error))
		}
	}
	return func(cell canvas.Rect, index int) {
		if row, ok := s.tableRow(index); ok && numfmt.Finite(row.Error) {
			s.Canvas.Meter(cell, min(math.Abs(row.Error)/full, 1), errorStyle(row).Dim(0.5))
		}
	}
}

func (s *scene) drawTable(r canvas.Rect) {
	columns := s.valueColumns(r.W >= 80)
	t := canvas.Table{Rows: s.Input.Len, Selected: s.charts.Index, Top: s.Memory.TableTop, Cell: func(index, column int) canvas.Span {
		if row, ok := s.tableRow(index); ok {
			return columns[column].cell(row)
		}
		return canvas.Span{}
	}}
	if t.Selected < t.Top-r.H || t.Selected > t.Top+2*r.H { // a jump lands in the middle
		t.Top = t.Selected - r.H/2
	}
	for _, column := range columns {
		t.Columns = append(t.Columns, column.Column)
	}
	frame := s.Canvas.Table(r, t)
	s.Memory.TableTop = frame.Top
	s.AddListHotspot(frame.Body, frame.RowAt, s.Index, s.Input.Len, panel.WheelRows, s.selectIndex)
}

// selectIndex also drops a typed value, which would hide the selected one.
func (s *scene) selectIndex(index int) lab.Action {
	action := lab.SetAction("index", strconv.Itoa(index))
	if s.Probe.Set {
		action.Set = append(action.Set, lab.Assignment{Name: "value", Value: "none"})
	}
	return action
}
