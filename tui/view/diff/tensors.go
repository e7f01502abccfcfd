package diff

import (
	"fmt"
	"slices"

	"github.com/quantscope/quantscope/internal/checkpoint"
	"github.com/quantscope/quantscope/internal/checkpoint/diff"
	"github.com/quantscope/quantscope/internal/feature/model"
	"github.com/quantscope/quantscope/internal/feature/tensor/dataset"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/internal/safetext"
	"github.com/quantscope/quantscope/tui/canvas"
	"github.com/quantscope/quantscope/tui/panel"
	modelview "github.com/quantscope/quantscope/tui/view/model"
)

// tensorsPanel has room for at least so many tensors, and takes more only if there are more.
func (s *scene) tensorsPanel(rows int) panel.Block {
	c, pairs := s.charts, rows+1
	if c.Matching != nil {
		pairs = max(len(c.Matching.Pairs), 2)
	}
	p := panel.Panel{
		Name: "tensors", Title: c.Second, Notes: []string{"against " + c.First + " · SQNR in dB", "SQNR in dB", "dB"},
		Hints: []panel.Hint{{Key: "/", Does: "filters"}}, Width: 44, Height: min(pairs, rows) + 4, Text: pairs <= rows, Draw: s.drawTensors,
	}
	if c.Filter != model.NoFilter {
		filter := "/" + safetext.Line(c.Filter)
		p.Notes = []string{filter + " · against " + c.First, filter}
	}
	return p.Block()
}

// column is a column of the table, with the order that a click on it sets.
type column struct {
	canvas.Column
	order checkpoint.Order
	// A column that is not listed is empty until the pair is measured.
	listed bool
	cell   func(*diff.Line) canvas.Span
}

func (s *scene) columns(width int) []column {
	right := func(title string, width, drop int) canvas.Column {
		return canvas.Column{Title: title, Width: width, Align: canvas.Right, Drop: drop}
	}
	drawn := func(title string, width, drop int, draw func(canvas.Rect, *diff.Line)) canvas.Column {
		return canvas.Column{Title: title, Width: width, Grow: true, Drop: drop, Draw: func(r canvas.Rect, row int) { draw(r, s.charts.Lines[row]) }}
	}
	nameWidth, shapeWidth, storedWidth := 0, 0, 0
	names := modelview.Names{}
	for _, l := range s.charts.Lines {
		names.Add(dataset.TensorWord(l.Name))
		nameWidth, storedWidth = max(nameWidth, len(l.Name)+2), max(storedWidth, len(diff.FormatOf(l.Second)))
		shapeWidth = max(shapeWidth, canvas.Width(numfmt.Shape(l.First.Shape)))
	}
	name := drawn("tensor", min(nameWidth, max(width*3/8, 16)), 0, func(r canvas.Rect, l *diff.Line) { s.drawName(r, l, names) })
	name.Grow = nameWidth > name.Width || width < 80
	columns := []column{
		{Column: name, order: checkpoint.ByName},
		{right("shape", shapeWidth, 6), "", true, func(l *diff.Line) canvas.Span { return canvas.Muted.Span(numfmt.Shape(l.First.Shape)) }},
		{canvas.Column{Title: "stored", Width: min(storedWidth, max(width/6, 6))}, "", true, func(l *diff.Line) canvas.Span { return canvas.Output.Span(diff.FormatOf(l.Second)) }},
		{right("bits", 5, 2), "", true, func(l *diff.Line) canvas.Span { return canvas.Text.Span(fmt.Sprintf("%.2f", l.Second.StoredBits())) }},
		{right("size", 7, 7), checkpoint.BySize, true, func(l *diff.Line) canvas.Span { return canvas.Muted.Span(numfmt.Bytes(l.Second.Bytes)) }},
		{right("SQNR", 5, 1), checkpoint.BySQNR, false, func(l *diff.Line) canvas.Span { return canvas.Text.Span(panel.Decibels(l.SQNR)) }},
		{right("median", 7, 0), checkpoint.ByMedian, false, func(l *diff.Line) canvas.Span {
			return modelview.SQNRStyle(l.Median).Bold().Span(panel.Decibels(l.Median))
		}},
		{Column: drawn("0 to 50 dB", 10, 5, s.drawMeter), order: checkpoint.ByMedian},
		{right("worst row", 9, 3), "", false, worstRow},
		{right("wiped", 6, 4), checkpoint.ByWiped, false, wipedRows},
	}
	if s.charts.Total.Outputs.Known > 0 { // the output comes first, and takes the meter
		const first = 5
		weight, median, meter := columns[first], columns[first+1], columns[first+2]
		weight.Title, weight.Width, median.Drop, meter.order = "weight", 7, 3, checkpoint.ByOutput
		median.cell = func(l *diff.Line) canvas.Span { return modelview.SQNRStyle(l.Median).Span(panel.Decibels(l.Median)) }
		if s.charts.Sort == checkpoint.ByMedian {
			weight.Drop, median.Drop = median.Drop, 0
		}
		output := column{right("output", 7, 0), checkpoint.ByOutput, false, func(l *diff.Line) canvas.Span { return modelview.OutputCell(l.Output) }}
		columns = slices.Replace(columns, first, first+3, output, meter, weight, median)
	}
	return columns
}

func worstRow(l *diff.Line) canvas.Span {
	if l.Worst == nil {
		return canvas.Faint.Span("–")
	}
	return modelview.SQNRStyle(l.Worst[0].SQNR).Span(panel.Decibels(l.Worst[0].SQNR))
}

func wipedRows(l *diff.Line) canvas.Span {
	if l.Wiped > 0 {
		return canvas.Bad.Bold().Span(numfmt.Count(l.Wiped))
	}
	return canvas.Faint.Span("0")
}

func (s *scene) drawName(r canvas.Rect, l *diff.Line, names modelview.Names) {
	style, mark := canvas.Text, ""
	if !l.Counts() {
		style = canvas.Faint
	}
	if l.Warning() != "" {
		mark = " !"
	}
	s.Canvas.Line(r, canvas.Left, style.Span(names.Shortened(dataset.TensorWord(l.Name), r.W-len(mark))), canvas.Warning.Bold().Span(mark))
}

func (s *scene) drawMeter(r canvas.Rect, l *diff.Line) {
	sqnr := l.Median
	if s.charts.Total.Outputs.Known > 0 {
		sqnr = l.Output.Decibels()
	}
	if l.Measured {
		modelview.DrawMeter(s.Canvas, r, sqnr)
	}
}

func (s *scene) drawTensors(r canvas.Rect) {
	c := s.charts
	foot, r := r.CutBottom(1)
	switch {
	case c.Matching == nil:
		s.Say(r, "Pairing the tensors…")
		return
	case len(c.Matching.Pairs) == 0:
		s.Say(r, "They have no tensor in common.")
		return
	}
	if s.drawTotal(foot.Inset(2, 0)); len(c.Lines) == 0 {
		s.Say(r, "No name matches the filter.")
		return
	}
	columns := s.columns(r.W)
	t := canvas.Table{Rows: len(c.Lines), Selected: c.Selected, Top: s.Memory.TableTop, Cell: func(row, i int) canvas.Span {
		switch l := c.Lines[row]; {
		case l.Measured || columns[i].listed:
			return columns[i].cell(l)
		case l.Skipped == "":
			return canvas.Faint.Span("·")
		case columns[i].order == checkpoint.ByOutput.Among(c.Total.Outputs):
			return canvas.Warning.Span("skipped")
		}
		return canvas.Span{}
	}}
	for _, column := range columns {
		t.Columns = append(t.Columns, column.Column)
	}
	if sorted := slices.IndexFunc(columns, func(each column) bool { return each.order == c.Sort }); sorted >= 0 {
		t.Columns[sorted].Title += s.sortMark()
	}
	frame := s.Canvas.Table(r, t)
	s.Memory.TableTop = frame.Top
	for i, header := range frame.Headers {
		if order := columns[i].order; order != "" {
			s.onClick(header, lab.Action{Verb: lab.Set, Set: []lab.Assignment{
				{Name: "sort", Value: string(order)}, {Name: "reverse", Value: fmt.Sprint(order == c.Sort && !c.Reverse)},
			}})
		}
	}
	s.onClick(frame.Body.Row(c.Selected-frame.Top), lab.SetAction("histograms", fmt.Sprint(!c.ShowsHistograms)))
	s.AddListHotspot(frame.Body, frame.RowAt, c.Selected, len(c.Lines), panel.WheelRows, func(row int) lab.Action { return model.SelectTensor(c.Lines[row].Name) })
}

func (s *scene) onClick(r canvas.Rect, a lab.Action) {
	s.AddHotspot(panel.Hotspot{Rect: r, Click: func(_, _ int) (lab.Action, bool) { return a, true }})
}

// sortMark points up where the numbers rise down the table.
func (s *scene) sortMark() string {
	if falling := s.charts.Sort == checkpoint.BySize || s.charts.Sort == checkpoint.ByWiped; falling == s.charts.Reverse {
		return "▴"
	}
	return "▾"
}

// drawTotal shows the progress, and after it the sizes.
func (s *scene) drawTotal(r canvas.Rect) {
	c, total := s.charts, s.charts.Total
	if !c.Finished() {
		state, style := "comparing", canvas.Accent
		if !c.Survey {
			state, style = "stopped at", canvas.Warning
		}
		s.Canvas.Progress(s.Canvas.Text(r, fmt.Sprintf("%s %s/%s ", state, numfmt.Count(c.Done), numfmt.Count(len(c.Matching.Pairs))), style), c.Progress, style)
	} else if total.Tensors > 0 {
		sizes := fmt.Sprintf("%s compared: %s → %s", numfmt.Count(total.Tensors), numfmt.Bytes(total.FirstBytes), numfmt.Bytes(total.SecondBytes))
		bits := fmt.Sprintf(", %.2f bits a value", total.BitsPerValue())
		s.Canvas.TextRight(r, s.FirstFitting(r.W, []string{sizes + bits + " with the scales", sizes + bits, sizes}), canvas.Muted)
	}
}
