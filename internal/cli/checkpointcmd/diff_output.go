package checkpointcmd

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"charm.land/lipgloss/v2"

	"github.com/quantscope/quantscope/internal/checkpoint/diff"
	"github.com/quantscope/quantscope/internal/checkpoint/role"
	"github.com/quantscope/quantscope/internal/cli/output"
	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/internal/safetext"
	"github.com/quantscope/quantscope/internal/tensorfile"
	"github.com/quantscope/quantscope/tui/canvas"
)

func (c *comparison) asJSON() any {
	type row struct {
		Row  int            `json:"row"`
		SQNR output.Float64 `json:"sqnr_db"`
	}
	type tensor struct {
		Name        string         `json:"name"`
		SecondName  string         `json:"second_name"`
		Role        role.Role      `json:"role"`
		Shape       []int          `json:"shape"`
		FirstStored string         `json:"first_stored"`
		Stored      string         `json:"stored"`
		FirstBytes  int64          `json:"first_bytes"`
		Bytes       int64          `json:"bytes"`
		Bits        output.Float64 `json:"bits_per_value"`
		MSE         output.Float64 `json:"mse"`
		SQNR        output.Float64 `json:"sqnr_db"`
		Median      output.Float64 `json:"median_row_sqnr_db"`
		Rows        int            `json:"rows"`
		Wiped       int            `json:"wiped_rows"`
		Worst       []row          `json:"worst_rows"`
		NonFinite   int            `json:"non_finite"`
		Unscaled    output.Float64 `json:"unscaled_sqnr_db"`
		Warning     string         `json:"warning,omitempty"`
		Note        string         `json:"note,omitempty"`
		*OutputJSON
	}
	type skipped struct {
		Name   string `json:"name"`
		Reason string `json:"reason"`
	}
	var out struct {
		Tensors      []tensor  `json:"tensors"`
		OnlyInFirst  []string  `json:"only_in_first"`
		OnlyInSecond []string  `json:"only_in_second"`
		Skipped      []skipped `json:"skipped"`
		Warnings     []string  `json:"warnings"`
		Total        struct {
			Tensors    int            `json:"tensors"`
			Values     int            `json:"values"`
			FirstBytes int64          `json:"first_bytes"`
			Bytes      int64          `json:"bytes"`
			Bits       output.Float64 `json:"bits_per_value"`
		} `json:"total"`
	}
	out.Tensors, out.Skipped = []tensor{}, []skipped{}
	for _, l := range c.lines {
		t := tensor{
			l.Name, l.Second.InFile, l.Role, l.First.Shape, diff.FormatOf(l.First), diff.FormatOf(l.Second), l.First.Bytes, l.Second.Bytes,
			output.Float64(l.Second.StoredBits()), output.Float64(l.MSE), output.Float64(l.SQNR), output.Float64(l.Median), l.Rows, l.Wiped, []row{},
			l.NonFinite, output.Float64(l.Unscaled), l.Warning(), strings.Join(l.Notes(), "; "), nil,
		}
		if c.outputs.Known > 0 {
			t.OutputJSON = OutputJSONOf(l.Output)
		}
		for _, worst := range l.Worst {
			t.Worst = append(t.Worst, row{worst.Index, output.Float64(worst.SQNR)})
		}
		out.Tensors = append(out.Tensors, t)
	}
	for _, t := range c.Unread {
		out.Skipped = append(out.Skipped, skipped(t))
	}
	out.OnlyInFirst, out.OnlyInSecond = append([]string{}, c.OnlyInFirst...), append([]string{}, c.OnlyInSecond...)
	out.Warnings = append([]string{}, slices.Concat(c.Notes, diff.Warnings(c.lines), outputWarnings(c.outputs))...)
	total := diff.Sum(c.lines)
	out.Total.Tensors, out.Total.Values, out.Total.Bits = total.Tensors, total.Values, output.Float64(total.BitsPerValue())
	out.Total.FirstBytes, out.Total.Bytes = total.FirstBytes, total.SecondBytes
	return out
}

// mostNames is how many tensors a sentence lists. The JSON has them all.
const mostNames = 12

func (c *comparison) asText(width int) string {
	var b strings.Builder
	say := func(sentences ...string) {
		for _, sentence := range sentences {
			fmt.Fprintln(&b, canvas.WrapText(min(width, 100), safetext.Line(sentence)))
		}
	}
	say(fmt.Sprintf("%s against %s", c.names[1], c.names[0]))
	shown := slices.DeleteFunc(slices.Clone(c.lines), func(l *diff.Line) bool { return l.Exact() && l.Role != role.Weight && len(c.lines) > 1 })
	if len(shown) > 0 {
		legend, table := diffTable(shown, width)
		say(legend)
		fmt.Fprintf(&b, "\n%s", table)
	}
	total := diff.Sum(c.lines)
	if total.Weights > 1 {
		fmt.Fprintf(&b, "\n%s", formatsTable(total.Formats))
	}
	fmt.Fprintln(&b)
	if total.Tensors > 0 {
		say(fmt.Sprintf("%s compared: %s became %s, %.2f bits a value with the scales.",
			numfmt.Plural(total.Tensors, "tensor", "tensors"), numfmt.Bytes(total.FirstBytes), numfmt.Bytes(total.SecondBytes), total.BitsPerValue()))
	}
	if len(c.lines) > 0 && !slices.ContainsFunc(c.lines, func(l *diff.Line) bool { return !l.Exact() }) {
		say("Every finite value that was compared is unchanged.")
	} else if same := len(c.lines) - len(shown); same > 0 {
		say(numfmt.Plural(same, "bias, norm or buffer is", "biases, norms or buffers are") + " unchanged, and not listed.")
	}
	if total.Leader() != nil {
		say(total.Leader().Insight(total.Leader().Name, total.Weights > 1))
	}
	if say(slices.Concat(c.Notes, diff.Warnings(c.lines), outputWarnings(c.outputs), outputRemarks(c.outputs), c.OnlyInOne(mostNames))...); total.Leader() != nil {
		say(caveat(c.outputs, diff.Caveat))
	}
	if len(c.Unread) > 0 {
		fmt.Fprintln(&b, "\nNot compared:")
	}
	for _, sentence := range byReason(c.Unread) {
		fmt.Fprintf(&b, "  %s\n", strings.ReplaceAll(canvas.WrapText(min(width, 100)-4, safetext.Line(sentence)), "\n", "\n    "))
	}
	return b.String()
}

// byReason gives each reason once, after the first few tensors that it holds for.
func byReason(skipped []tensorfile.Skipped) (sentences []string) {
	var reasons []string
	names := map[string][]string{}
	for _, t := range skipped {
		if names[t.Reason] == nil {
			reasons = append(reasons, t.Reason)
		}
		names[t.Reason] = append(names[t.Reason], t.Name)
	}
	for _, reason := range reasons {
		sentences = append(sentences, diff.SomeOf(names[reason], mostNames)+": "+reason)
	}
	return sentences
}

// diffTable drops columns to fit, but never shortens a name or drops a warning.
// The legend is of the columns that stay.
func diffTable(lines []*diff.Line, width int) (legend, table string) {
	layout := output.Columns(2, output.Left, output.Right, output.Left, output.Right, output.Right, output.Right, output.Right, output.Right, output.Right, output.Right, output.Left, output.Left)
	rows := [][]string{{"tensor", "shape", "stored", "bits", "output", "SQNR", "median", "worst", "at row", "wiped", "", ""}}
	const shape, outputs, median, worst, atRow, wiped, warning, notes = 1, 4, 6, 7, 8, 9, 10, 11
	for _, l := range lines {
		row := []string{
			safetext.Line(l.Name), numfmt.Shape(l.First.Shape), diff.FormatOf(l.Second), fmt.Sprintf("%.2f", l.Second.StoredBits()), outputCell(l.Output), oneDecimal(l.SQNR),
			oneDecimal(l.Median), oneDecimal(math.NaN()), "", fmt.Sprint(l.Wiped), l.Warning(), safetext.Line(strings.Join(l.Notes(), "; ")),
		}
		if l.Worst != nil {
			row[worst], row[atRow] = oneDecimal(l.Worst[0].SQNR), fmt.Sprint(l.Worst[0].Index)
		}
		rows = append(rows, row)
	}
	dropped := map[int]bool{
		outputs: !slices.ContainsFunc(lines, func(l *diff.Line) bool { return l.Output.Known() }),
		warning: !slices.ContainsFunc(lines, func(l *diff.Line) bool { return l.Warning() != "" }),
		wiped:   !slices.ContainsFunc(lines, func(l *diff.Line) bool { return l.Wiped > 0 }),
	}
	spare, of := []int{notes, shape, atRow, worst}, []string{"of the whole"}
	if !dropped[outputs] { // it then ranks the lines, as the median does otherwise
		spare, of = append(spare, median), []string{"of the layer's output", "of the whole weight"}
	}
	for table = layout.Without(dropped, rows); len(spare) > 0 && lipgloss.Width(table) > width; spare = spare[1:] {
		dropped[spare[0]] = true
		table = layout.Without(dropped, rows)
	}
	if !dropped[median] {
		of = append(of, "of the median row")
	}
	if !dropped[worst] {
		of = append(of, "of the worst row")
	}
	return "SQNR in dB: " + numfmt.Listed(of, "and"), table
}

func formatsTable(formats []diff.Format) string {
	rows := [][]string{{"stored", "weights", "values", "bits", "SQNR"}}
	for _, f := range formats {
		rows = append(rows, []string{f.Name, numfmt.Count(f.Tensors), numfmt.Percent(f.Share), fmt.Sprintf("%.2f", f.BitsPerValue()), f.Range(oneDecimal)})
	}
	return output.Columns(2, output.Left, output.Right, output.Right, output.Right, output.Left).Render(rows...)
}
