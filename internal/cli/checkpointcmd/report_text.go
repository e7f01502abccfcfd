package checkpointcmd

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"charm.land/lipgloss/v2"

	"github.com/quantscope/quantscope/internal/checkpoint"
	"github.com/quantscope/quantscope/internal/checkpoint/role"
	"github.com/quantscope/quantscope/internal/cli/output"
	"github.com/quantscope/quantscope/internal/feature/method"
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
	lead := []reportColumn{{"tensor", output.Left, 0, func(t *checkpoint.Tensor) string { return safetext.Line(t.Name) }}}
	if slices.ContainsFunc(f.tensors, func(t *checkpoint.Tensor) bool { return !t.InModel || !t.Role.IsParameter() }) {
		lead = append(lead, reportColumn{"role", output.Left, 1, (*checkpoint.Tensor).RoleName})
	}
	lead = append(lead, reportColumn{"shape", output.Right, 2, func(t *checkpoint.Tensor) string { return numfmt.Shape(t.Shape) }})
	storedAs := func(t *checkpoint.Tensor) string { return safetext.Line(t.StoredAs()) }
	if slices.ContainsFunc(f.tensors, func(t *checkpoint.Tensor) bool { return role.IsQuantized(t.Info) }) {
		lead = append(lead, reportColumn{"stored as", output.Left, 1, storedAs},
			reportColumn{"bits", output.Right, 1, func(t *checkpoint.Tensor) string { return fmt.Sprintf("%.2f", t.StoredBits()) }})
	} else if f.Target == nil {
		lead = append(lead, reportColumn{"type", output.Left, 5, storedAs})
	}
	before := reportColumn{"before", output.Right, 4, func(t *checkpoint.Tensor) string { return numfmt.Bytes(t.Bytes) }}
	if f.Target != nil {
		return slices.Concat(lead, []reportColumn{before}, pickColumns("overall", false), pickColumns("at the median row", true))
	}
	columns := append(lead, []reportColumn{
		{"peak/RMS", output.Right, 2, func(t *checkpoint.Tensor) string { return oneDecimal(t.OutlierRatio()) }},
		before,
		{"after", output.Right, 3, func(t *checkpoint.Tensor) string { return numfmt.Bytes(t.QuantizedBytes()) }},
		{"SQNR", output.Right, 0, func(t *checkpoint.Tensor) string { return oneDecimal(t.SQNR) }},
		{"median", output.Right, 0, func(t *checkpoint.Tensor) string { return oneDecimal(t.Median) }},
		{"flushed", output.Right, 0, func(t *checkpoint.Tensor) string { return numfmt.Percent(t.Flushed) }},
		{"wiped", output.Right, 0, func(t *checkpoint.Tensor) string { return fmt.Sprintf("%d/%d", t.Wiped, t.Rows) }},
	}...)
	if f.outputs.Known == 0 {
		return columns
	}
	outputs := []reportColumn{{"output", output.Right, 0, func(t *checkpoint.Tensor) string { return outputCell(t.Output) }}}
	if f.method() != "" {
		outputs = append(outputs, reportColumn{"by rtn", output.Right, 0, func(t *checkpoint.Tensor) string {
			if t.Output == nil || !t.Output.Solved {
				return ""
			}
			return oneDecimal(t.Output.Rounded)
		}})
	}
	weight := slices.IndexFunc(columns, func(c reportColumn) bool { return c.title == "SQNR" })
	columns[len(columns)-2].drop = 1 // flushed makes room, and so does wiped if it is all zeros
	if !slices.ContainsFunc(f.tensors, func(t *checkpoint.Tensor) bool { return t.Wiped > 0 }) {
		columns[len(columns)-1].drop = 2
	}
	return slices.Insert(columns, weight, outputs...)
}

// method names what was fitted to the samples, or is empty.
func (f *findings) method() string {
	if f.outputs.Known == 0 {
		return ""
	}
	return method.Describe(method.Of(f.settings.State))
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
		{title, output.Left, 0, of(asStored, func(p checkpoint.Pick) string { return p.String() })},
		{"bits", output.Right, 0, of("", func(p checkpoint.Pick) string { return fmt.Sprintf("%.2f", p.BitsPerValue) })},
		{"dB", output.Right, 1, of("", func(p checkpoint.Pick) string { return oneDecimal(p.Score(medianRow)) })},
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
	count := numfmt.Plural(len(f.lines), "tensor", "tensors")
	if len(f.rest) > 0 {
		count = numfmt.Count(len(f.tensors)) + " of " + count
	}
	say("%s: %s, %s", f.file, f.format, count)
	if f.Target != nil {
		say("The cheapest choice that reaches %v dB, on %v", f.Target.SQNR, f.Device)
	} else if f.outputs.Known > 0 {
		say("%s, on %v; in dB: the SQNR of the layer's output, of the weight, and of its median row",
			strings.TrimSuffix(f.settings.Describe()+", by "+f.method(), ", by "), f.Device)
	} else {
		say("%s, on %v; SQNR and its median over the rows in dB", f.settings.Describe(), f.Device)
	}
	if total.Tensors > 0 {
		fmt.Fprintf(&b, "\n%s\n", reportTable(f.columns(), f.tensors, width))
	}
	for _, sentence := range f.conclusions(total) {
		say("%s", sentence)
	}
	if len(f.skipped) > 0 {
		fmt.Fprintln(&b, "\nSkipped:")
	}
	for _, t := range f.skipped {
		fmt.Fprintf(&b, "  %s: %s\n", safetext.Line(t.Name), safetext.Line(t.Reason))
	}
	return b.String()
}

// conclusions come after the table, where a long one leaves them on the screen.
func (f *findings) conclusions(total checkpoint.Total) []string {
	const mostRemarks = 6
	if total.Tensors == 0 {
		return f.warnings()
	}
	sentences := f.headline(total)
	if len(f.rest) > 0 {
		sentences = append(sentences, model.LeftOut(f.rest)+" --roles all shows them.")
	}
	remarks := model.Remarks(f.tensors)
	if more := len(remarks) - mostRemarks; more > 1 {
		remarks = append(remarks[:mostRemarks], fmt.Sprintf("--json has %d more such notes.", more))
	}
	return slices.Concat(sentences, f.warnings(), outputRemarks(f.outputs), remarks,
		[]string{strings.TrimSpace(model.NonFiniteWarning(f.tensors) + " " + caveat(f.outputs, "Weight SQNR is a proxy: confirm on the model's own task."))})
}

func (f *findings) headline(total checkpoint.Total) []string {
	size := func(bytes int64) string {
		return fmt.Sprintf("%s (%.2f bits a value)", numfmt.Bytes(bytes), 8*float64(bytes)/float64(total.Values))
	}
	before := "In all, " + numfmt.Bytes(total.Bytes)
	if len(f.rest) > 0 && total.Others == 0 && f.display.Roles == checkpoint.Model && f.display.Filter == model.NoFilter {
		before = "The model's " + numfmt.Bytes(total.Bytes)
	}
	if f.Target != nil {
		sentence := fmt.Sprintf("%s becomes %s overall, or %s at the median row.", before, size(total.Cheapest), size(total.CheapestByRow))
		if slices.ContainsFunc(f.tensors, func(t *checkpoint.Tensor) bool { return t.Role == role.BiasOrNorm }) {
			sentence += " Biases and norms stay in float."
		}
		return []string{sentence}
	}
	sentences := []string{fmt.Sprintf("%s becomes %s, with the scales.", before, size(total.QuantizedBytes))}
	if total.Leader() == nil {
		return sentences
	}
	sentences = append(sentences, model.TensorInsight(total.Leader(), total.Tensors > 1))
	weights, _ := checkpoint.Scope(role.Weight).Split(f.tensors)
	if worst := checkpoint.Sum(weights).Worst; worst != nil && total.Leader().Role == role.BiasOrNorm {
		sentences = append(sentences, "But biases and norms usually stay in float. Of the weights, "+model.TensorInsight(worst, len(weights) > 1))
	}
	return sentences
}

// reportTable drops columns to fit, but never shortens a name: it is there to be pasted.
func reportTable(columns []reportColumn, tensors []*checkpoint.Tensor, width int) string {
	rows, layout := make([][]string, 1+len(tensors)), output.Columns(2)
	for _, column := range columns {
		rows[0], layout.Widths = append(rows[0], column.title), append(layout.Widths, column.align)
		for j, t := range tensors {
			rows[j+1] = append(rows[j+1], column.cell(t))
		}
	}
	text := layout.Render(rows...)
	first := slices.MaxFunc(columns, func(a, b reportColumn) int { return a.drop - b.drop }).drop
	if first > 0 && lipgloss.Width(text) > width {
		return reportTable(slices.DeleteFunc(columns, func(c reportColumn) bool { return c.drop == first }), tensors, width)
	}
	return text
}
