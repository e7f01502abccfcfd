package model

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/quantscope/quantscope/internal/checkpoint"
	"github.com/quantscope/quantscope/internal/checkpoint/role"
	"github.com/quantscope/quantscope/internal/feature/model"
	"github.com/quantscope/quantscope/internal/feature/tensor/dataset"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/internal/safetext"
	"github.com/quantscope/quantscope/tui/canvas"
	"github.com/quantscope/quantscope/tui/panel"
)

// tensorsPanel has room for at least so many tensors, and takes more only if there are more.
func (s *scene) tensorsPanel(rows int) panel.Block {
	m := s.charts
	height := min(m.InFile, rows) + 4
	if len(m.Warnings) > 0 && m.InFile <= rows {
		height += warningLines
	}
	p := panel.Panel{
		Name: "tensors", Title: "Tensors of " + m.Label, Notes: s.tensorsNotes(), Hints: []panel.Hint{{Key: "enter", Does: "opens"}, {Key: "/", Does: "filters"}},
		Width: 44, Height: height, Text: m.InFile <= rows, Draw: s.drawTensors,
	}
	if m.Roles != checkpoint.Model {
		p.Hints = slices.Insert(p.Hints, 1, panel.Hint{Key: "A", Does: "shows the model"})
	} else if len(m.Rest) > 0 {
		p.Hints = slices.Insert(p.Hints, 1, panel.Hint{Key: "A", Does: "shows " + numfmt.Count(len(m.Rest)) + " more"})
	}
	if m.Single {
		p.Title, p.Hints = "One tensor, calibrated afresh", []panel.Hint{{Key: ":data " + dataset.ToyModel, Does: "shows a checkpoint"}}
	}
	return p.Block()
}

func (s *scene) tensorsNotes() []string {
	how := s.Describe()
	if !s.FakeQuant {
		how = "if fake-quant were on"
	}
	if s.charts.Method != "" {
		how += ", " + s.charts.Method
	}
	if s.charts.Filter == model.NoFilter && s.charts.Total.Outputs.Known > 0 {
		return []string{how + " · SQNR of the layer's output and of the weight, in dB", how + " · dB", how, cmp.Or(s.charts.Method, "SQNR in dB")}
	} else if s.charts.Filter == model.NoFilter || s.charts.Single {
		return []string{how + " · SQNR and median row in dB", how}
	}
	filter := "/" + safetext.Line(s.charts.Filter)
	return []string{filter + " · " + how, filter}
}

// tensorColumn is a column of the table, with the order that a click on it sets.
type tensorColumn struct {
	canvas.Column
	order checkpoint.Order
	// A column that is not listed is empty until the tensor is measured.
	listed bool
	cell   func(*checkpoint.Tensor) canvas.Span
}

func (s *scene) tensorColumns(width int) []tensorColumn {
	right := func(title string, width, drop int) canvas.Column {
		return canvas.Column{Title: title, Width: width, Align: canvas.Right, Drop: drop}
	}
	drawn := func(title string, width, drop int, draw func(canvas.Rect, *checkpoint.Tensor)) canvas.Column {
		return canvas.Column{Title: title, Width: width, Grow: true, Drop: drop, Draw: func(r canvas.Rect, row int) { draw(r, s.charts.Tensors[row]) }}
	}
	nameWidth, shapeWidth, typeWidth, roleWidth, quantized := 0, 0, 0, 0, false
	names := Names{}
	for _, t := range s.charts.Tensors {
		names.Add(dataset.TensorWord(t.Name))
		nameWidth, typeWidth = max(nameWidth, len(dataset.TensorWord(t.Name))+2), max(typeWidth, len(t.StoredAs()))
		if quantized = quantized || role.IsQuantized(t.Info); t.Role != "" && (!t.InModel || !t.Role.IsParameter()) {
			roleWidth = len(role.BiasOrNorm)
		}
		shapeWidth = max(shapeWidth, canvas.Width(numfmt.Shape(t.Shape)))
	}
	name := drawn("tensor", min(nameWidth, max(width*2/5, 16)), 0, func(r canvas.Rect, t *checkpoint.Tensor) { s.drawTensorName(r, t, names) })
	name.Grow = nameWidth > name.Width || width < 90
	if quantized || roleWidth > 0 { // they take the histogram's place, which else has the spare width
		name.Grow = name.Grow || width < 120
	}
	stored := canvas.Column{Title: "type", Width: typeWidth, Drop: 8}
	if quantized {
		stored.Title, stored.Drop = "stored as", 2
	}
	columns := []tensorColumn{
		{Column: name, order: checkpoint.ByName},
		{canvas.Column{Title: "role", Width: roleWidth, Drop: 2}, "", true, roleOf},
		{right("shape", shapeWidth, 5), "", true, func(t *checkpoint.Tensor) canvas.Span { return canvas.Muted.Span(numfmt.Shape(t.Shape)) }},
		{stored, "", true, func(t *checkpoint.Tensor) canvas.Span { return canvas.Muted.Span(safetext.Line(t.StoredAs())) }},
		{right("bits", 5, 3), "", true, func(t *checkpoint.Tensor) canvas.Span { return canvas.Muted.Span(fmt.Sprintf("%.2f", t.StoredBits())) }},
		{Column: drawn("log histogram", 13, 4, s.drawHistogramOf)},
		{right("peak/RMS", 9, 3), checkpoint.ByOutlier, false, outlierRatio},
		{right("before", 7, 7), checkpoint.BySize, true, func(t *checkpoint.Tensor) canvas.Span { return canvas.Muted.Span(numfmt.Bytes(t.Bytes)) }},
		{right("after", 7, 6), "", false, func(t *checkpoint.Tensor) canvas.Span { return canvas.Output.Span(numfmt.Bytes(t.QuantizedBytes())) }},
		{right("SQNR", 5, 0), checkpoint.BySQNR, false, func(t *checkpoint.Tensor) canvas.Span { return canvas.Text.Span(panel.Decibels(t.SQNR)) }},
		{right("median", 7, 0), checkpoint.ByMedian, false, func(t *checkpoint.Tensor) canvas.Span {
			return SQNRStyle(t.Median).Bold().Span(panel.Decibels(t.Median))
		}},
		{Column: drawn("0 to 50 dB", 10, 9, s.drawMeter), order: checkpoint.ByMedian},
		{right("flushed", 8, 2), checkpoint.ByFlushed, false, func(t *checkpoint.Tensor) canvas.Span { return canvas.Rounding.Span(numfmt.Percent(t.Flushed)) }},
		{right("wiped", 6, 1), checkpoint.ByWiped, false, func(t *checkpoint.Tensor) canvas.Span { return wipedRows(t.Wiped) }},
	}
	if s.charts.Total.Outputs.Known > 0 { // the output comes first, and takes the meter
		const first = 9
		weight, median, meter := columns[first], columns[first+1], columns[first+2]
		weight.Title, weight.Width, median.Drop, meter.order = "weight", 7, 2, checkpoint.ByOutput
		median.cell = func(t *checkpoint.Tensor) canvas.Span { return SQNRStyle(t.Median).Span(panel.Decibels(t.Median)) }
		if s.charts.Sort == checkpoint.ByMedian {
			weight.Drop, median.Drop = median.Drop, 0
		}
		output := tensorColumn{right("output", 7, 0), checkpoint.ByOutput, false, func(t *checkpoint.Tensor) canvas.Span { return OutputCell(t.Output) }}
		columns = slices.Replace(columns, first, first+3, output, meter, weight, median)
	}
	const roleColumn, bitsColumn = 1, 4
	if !quantized {
		columns = slices.Delete(columns, bitsColumn, bitsColumn+1)
	}
	if roleWidth == 0 {
		columns = slices.Delete(columns, roleColumn, roleColumn+1)
	}
	return columns
}

func roleOf(t *checkpoint.Tensor) canvas.Span {
	if t.InModel {
		return canvas.Muted.Span(t.RoleName())
	}
	return canvas.Text.Span(t.RoleName())
}

// SQNRStyle warns where the error is over a quarter of the signal, and more so over half.
func SQNRStyle(sqnr float64) canvas.Style {
	switch {
	case sqnr < 6:
		return canvas.Bad
	case sqnr < 12:
		return canvas.Warning
	}
	return canvas.Text
}

// OutputCell is blank for a tensor that is no weight.
func OutputCell(o *checkpoint.Output) canvas.Span {
	switch {
	case o == nil:
		return canvas.Span{}
	case o.Faulty:
		return canvas.Warning.Span("fault")
	case !o.Known():
		return canvas.Faint.Span("none")
	}
	return SQNRStyle(o.SQNR).Bold().Span(panel.Decibels(o.SQNR))
}

func outlierRatio(t *checkpoint.Tensor) canvas.Span {
	switch ratio := t.OutlierRatio(); {
	case !numfmt.Finite(ratio):
		return canvas.Faint.Span("–")
	case ratio > 8:
		return canvas.Clipped.Span(numfmt.Sig(ratio, 2) + "×")
	default:
		return canvas.Text.Span(numfmt.Sig(ratio, 2) + "×")
	}
}

func wipedRows(n int) canvas.Span {
	if n > 0 {
		return canvas.Bad.Bold().Span(numfmt.Count(n))
	}
	return canvas.Faint.Span("0")
}

func (s *scene) drawTensorName(r canvas.Rect, t *checkpoint.Tensor, names Names) {
	style, mark := canvas.Text, ""
	if !t.Measured {
		style = canvas.Faint
	}
	if t.Name == s.charts.Open {
		mark = " ●"
	}
	s.Canvas.Line(r, canvas.Left, style.Span(names.Shortened(dataset.TensorWord(t.Name), r.W-canvas.Width(mark))), canvas.Accent.Span(mark))
}

// drawHistogramOf draws logarithms, so that a lone outlier shows beside the bulk.
func (s *scene) drawHistogramOf(r canvas.Rect, t *checkpoint.Tensor) {
	heights := make([]float64, min(r.W, len(t.Histogram)))
	for i := range heights {
		bins := t.Histogram[i*len(t.Histogram)/len(heights) : (i+1)*len(t.Histogram)/len(heights)]
		for _, count := range bins {
			heights[i] += float64(count) / float64(len(bins))
		}
		heights[i] = math.Log1p(heights[i])
	}
	if len(heights) > 0 {
		s.Canvas.Sparkline(r, heights, canvas.Input)
	}
}

func (s *scene) drawMeter(r canvas.Rect, t *checkpoint.Tensor) {
	sqnr := t.Median
	if s.charts.Total.Outputs.Known > 0 {
		sqnr = t.Output.Decibels()
	}
	if t.Measured {
		DrawMeter(s.Canvas, r, sqnr)
	}
}

// DrawMeter shows an SQNR from 0 to 50 dB, and nothing for NaN.
func DrawMeter(c *canvas.Canvas, r canvas.Rect, sqnr float64) {
	style := SQNRStyle(sqnr)
	if style == canvas.Text {
		style = canvas.Good
	}
	if !math.IsNaN(sqnr) {
		c.Meter(r, min(max(sqnr/50, 0), 1), style.Dim(0.3))
	}
}

func (s *scene) drawTensors(r canvas.Rect) {
	m := s.charts
	foot, r := r.CutBottom(1)
	s.drawTotal(foot.Inset(2, 0))
	if r = s.drawWarnings(r); len(m.Tensors) == 0 {
		s.Say(r, "No name matches "+m.Narrowing()+".")
		return
	}
	columns := s.tensorColumns(r.W)
	t := canvas.Table{Rows: len(m.Tensors), Selected: m.Selected, Top: s.Memory.TableTop, Cell: func(row, column int) canvas.Span {
		switch t, c := m.Tensors[row], columns[column]; {
		case t.Measured || c.listed && t.Shape != nil:
			return c.cell(t)
		case t.Skipped == "":
			return canvas.Faint.Span("·")
		case c.order == checkpoint.ByOutput.Among(m.Total.Outputs):
			return canvas.Warning.Span("skipped")
		}
		return canvas.Span{}
	}}
	for _, column := range columns {
		t.Columns = append(t.Columns, column.Column)
	}
	if sorted := slices.IndexFunc(columns, func(c tensorColumn) bool { return c.order == s.charts.Sort }); sorted >= 0 && !m.Single {
		t.Columns[sorted].Title += s.sortMark()
	}
	frame := s.Canvas.Table(r, t)
	s.Memory.TableTop = frame.Top
	for i, header := range frame.Headers {
		s.addSortHotspot(header, columns[i].order)
	}
	s.addRowHotspots(frame)
}

// sortMark points up where the numbers rise down the table.
func (s *scene) sortMark() string {
	if rising := slices.Contains([]checkpoint.Order{checkpoint.ByOutput, checkpoint.ByMedian, checkpoint.BySQNR, checkpoint.ByName}, s.charts.Sort); rising != s.charts.Reverse {
		return "▴"
	}
	return "▾"
}

func (s *scene) addSortHotspot(header canvas.Rect, order checkpoint.Order) {
	sort := lab.Action{Verb: lab.Set, Set: []lab.Assignment{
		{Name: "sort", Value: string(order)}, {Name: "reverse", Value: fmt.Sprint(order == s.charts.Sort && !s.charts.Reverse)},
	}}
	if order != "" {
		s.AddHotspot(panel.Hotspot{Rect: header, Click: func(_, _ int) (lab.Action, bool) { return sort, true }})
	}
}

// addRowHotspots makes a click select a tensor, and a click on the selected one open it.
func (s *scene) addRowHotspots(frame canvas.TableFrame) {
	m := s.charts
	if m.Single {
		return
	}
	choose := func(row int) lab.Action { return model.SelectTensor(m.Tensors[row].Name) }
	selected := frame.Body.Row(m.Selected - frame.Top)
	s.AddHotspot(panel.Hotspot{Rect: selected, Click: func(_, _ int) (lab.Action, bool) {
		return lab.Action{Verb: model.Open, Arg: m.Selection().Name}, true
	}})
	s.AddListHotspot(frame.Body, frame.RowAt, m.Selected, len(m.Tensors), panel.WheelRows, choose)
}

// drawTotal shows the progress, and after it the sizes.
func (s *scene) drawTotal(r canvas.Rect) {
	m, total := s.charts, s.charts.Total
	if m.Done < m.Listed {
		state, style := "measuring", canvas.Accent
		if !s.charts.Survey {
			state, style = "stopped at", canvas.Warning
		}
		rest := s.Canvas.Text(r, fmt.Sprintf("%s %s/%s ", state, numfmt.Count(m.Done), numfmt.Count(m.Listed)), style)
		s.Canvas.Progress(rest, m.Progress, style)
		return
	}
	if total.Tensors == 0 {
		return
	}
	count := numfmt.Count(total.Tensors)
	if total.Tensors < m.InFile {
		count += " of " + numfmt.Count(m.InFile)
	}
	sizes := fmt.Sprintf("%s → %s", numfmt.Bytes(total.Bytes), numfmt.Bytes(total.QuantizedBytes))
	bits := fmt.Sprintf(", %.2f bits a value", total.BitsPerValue())
	if m.Roles == checkpoint.Model && len(m.Rest) > 0 && total.Others == 0 && m.Filter == model.NoFilter {
		sizes = "the model, " + count + ": " + sizes
	} else if !m.Single {
		sizes = count + " in all: " + sizes
	}
	s.Canvas.TextRight(r, s.FirstFitting(r.W, []string{sizes + bits + " with the scales", sizes + bits, sizes}), canvas.Muted)
}
