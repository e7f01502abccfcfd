package cli

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"charm.land/lipgloss/v2"

	"github.com/quantscope/quantscope/internal/checkpoint"
	"github.com/quantscope/quantscope/internal/feature/model"
	"github.com/quantscope/quantscope/internal/feature/tensor/dataset"
	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/internal/safetext"
	"github.com/quantscope/quantscope/tui/canvas"
)

// reportColumn is one column of the printed table.
type reportColumn struct {
	title string
	align int
	drop  int // on a narrow terminal the highest goes first; 0 stays
	cell  func(*checkpoint.Tensor) string
}

func (f *findings) columns() []reportColumn {
	name := reportColumn{"tensor", left, 0, func(t *checkpoint.Tensor) string { return safetext.Line(t.Name) }}
	shape := reportColumn{"shape", right, 2, func(t *checkpoint.Tensor) string { return numfmt.Shape(t.Shape) }}
	before := reportColumn{"before", right, 4, func(t *checkpoint.Tensor) string { return numfmt.Bytes(t.Bytes) }}
	if f.Target != nil {
		return slices.Concat([]reportColumn{name, shape, before}, pickColumns("overall", false), pickColumns("at the median row", true))
	}
	return []reportColumn{
		name, shape,
		{"type", left, 5, func(t *checkpoint.Tensor) string { return t.DType }},
		{"peak/RMS", right, 1, func(t *checkpoint.Tensor) string { return oneDecimal(t.OutlierRatio()) }},
		before,
		{"after", right, 3, func(t *checkpoint.Tensor) string { return numfmt.Bytes(t.QuantizedBytes()) }},
		{"SQNR", right, 0, func(t *checkpoint.Tensor) string { return oneDecimal(t.SQNR) }},
		{"median", right, 0, func(t *checkpoint.Tensor) string { return oneDecimal(t.Median) }},
		{"flushed", right, 0, func(t *checkpoint.Tensor) string { return numfmt.Percent(t.Flushed) }},
		{"wiped", right, 0, func(t *checkpoint.Tensor) string { return fmt.Sprintf("%d/%d", t.Wiped, t.Rows) }},
	}
}

func pickColumns(title string, medianRow bool) []reportColumn {
	of := func(otherwise string, cell func(checkpoint.Pick) string) func(*checkpoint.Tensor) string {
		return func(t *checkpoint.Tensor) string {
			pick := t.Cheapest.Overall
			if medianRow {
				pick = t.Cheapest.MedianRow
			}
			if pick.Trial == nil {
				return otherwise
			}
			return cell(pick)
		}
	}
	return []reportColumn{
		{title, left, 0, of(asStored, func(p checkpoint.Pick) string { return p.String() })},
		{"bits", right, 0, of("", func(p checkpoint.Pick) string { return fmt.Sprintf("%.2f", p.BitsPerValue) })},
		{"dB", right, 1, of("", func(p checkpoint.Pick) string { return oneDecimal(p.Score(medianRow)) })},
	}
}

func oneDecimal(v float64) string {
	switch {
	case math.IsNaN(v):
		return "-"
	case math.IsInf(v, 1):
		return "exact"
	}
	return fmt.Sprintf("%.1f", v)
}

func (f *findings) asText(width int) string {
	var b strings.Builder
	total, prose := checkpoint.Sum(f.tensors), min(width, 100)
	say := func(format string, args ...any) {
		fmt.Fprintln(&b, canvas.WrapText(prose, safetext.Line(fmt.Sprintf(format, args...))))
	}
	if f.file == dataset.ToyModel {
		f.format = "synthetic"
	}
	say("%s: %s, %s", f.file, f.format, numfmt.Plural(total.Tensors, "tensor", "tensors"))
	if f.Target != nil {
		say("The cheapest choice that reaches %v dB, on %v", f.Target.SQNR, f.Device)
	} else {
		say("%s, on %v; SQNR and its median over the rows in dB", f.settings.Describe(), f.Device)
	}
	if total.Tensors > 0 {
		fmt.Fprintf(&b, "\n%s\n", reportTable(f.columns(), f.tensors, width))
		for _, sentence := range f.conclusions(total) {
			say("%s", sentence)
		}
	}
	if len(f.skipped) > 0 {
		fmt.Fprintln(&b, "\nSkipped:")
	}
	for _, t := range f.skipped {
		fmt.Fprintf(&b, "  %s: %s\n", safetext.Line(t.Name), safetext.Line(t.Reason))
	}
	return b.String()
}

func (f *findings) conclusions(total checkpoint.Total) []string {
	size := func(bytes int64) string {
		return fmt.Sprintf("%s (%.2f bits a value)", numfmt.Bytes(bytes), 8*float64(bytes)/float64(total.Values))
	}
	caveats := strings.TrimSpace(model.NonFiniteWarning(f.tensors) + " Weight SQNR is a proxy: confirm on the model's own task.")
	if f.Target != nil {
		return []string{
			fmt.Sprintf("In all, %s becomes %s overall, or %s at the median row.", numfmt.Bytes(total.Bytes), size(total.Cheapest), size(total.CheapestByRow)),
			caveats,
		}
	}
	sentences := []string{fmt.Sprintf("In all, %s becomes %s, with the scales.", numfmt.Bytes(total.Bytes), size(total.QuantizedBytes))}
	if total.Worst != nil {
		sentences = append(sentences, model.TensorInsight(total.Worst, total.Tensors > 1))
	}
	if noted := slices.DeleteFunc(slices.Clone(f.tensors), func(t *checkpoint.Tensor) bool { return t.Note == "" }); len(noted) > 0 {
		others := ""
		if len(noted) > 1 {
			others = fmt.Sprintf(" (and %d more)", len(noted)-1)
		}
		sentences = append(sentences, fmt.Sprintf("%s%s: %s.", noted[0].Name, others, noted[0].Note))
	}
	return append(sentences, caveats)
}

// reportTable drops columns to fit, but never shortens a name: it is there to be pasted.
func reportTable(columns []reportColumn, tensors []*checkpoint.Tensor, width int) string {
	rows, layout := make([][]string, 1+len(tensors)), table{gap: 2}
	for _, column := range columns {
		rows[0], layout.widths = append(rows[0], column.title), append(layout.widths, column.align)
		for j, t := range tensors {
			rows[j+1] = append(rows[j+1], column.cell(t))
		}
	}
	text := layout.render(rows...)
	first := slices.MaxFunc(columns, func(a, b reportColumn) int { return a.drop - b.drop }).drop
	if first > 0 && lipgloss.Width(text) > width {
		return reportTable(slices.DeleteFunc(columns, func(c reportColumn) bool { return c.drop == first }), tensors, width)
	}
	return text
}
