package checkpointcmd

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"charm.land/lipgloss/v2"

	"github.com/quantscope/quantscope/internal/checkpoint/qat"
	"github.com/quantscope/quantscope/internal/cli/output"
	"github.com/quantscope/quantscope/internal/feature/tensor/module"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/internal/safetext"
	"github.com/quantscope/quantscope/internal/tensorfile"
	"github.com/quantscope/quantscope/tui/canvas"
)

// quantizerFindings are those of a QAT checkpoint, in the file's order.
type quantizerFindings []*qat.Finding

// surveyQuantizers is for a report on a whole file. CSV has no place for them.
func (r *reportRun) surveyQuantizers(f *findings, file *tensorfile.File, tensor string) error {
	if tensor != "" || r.csv {
		return nil
	}
	var named lab.Names
	for _, a := range r.Given() {
		named = append(named, a.Name)
	}
	c := qat.NewCheckpoint(file.Tensors(), file)
	names := slices.DeleteFunc(slices.Clone(c.Names()), func(name string) bool { return !f.display.Shows(name) })
	progress := output.NewProgress(r.Stderr)
	defer progress.Clear()
	return c.Survey(r.Ctx, names, module.Given(qat.Given{}, &f.settings.Knobs, named), func(found qat.Finding) {
		f.quantizers = append(f.quantizers, &found)
		progress.Show(float64(len(f.quantizers))/float64(len(names)), len(f.quantizers), len(names), "quantizers")
	})
}

type quantizerJSON struct {
	Name      string          `json:"name"`
	Kind      qat.Kind        `json:"kind"`
	Weight    string          `json:"weight,omitempty"`
	BatchNorm string          `json:"folded_with,omitempty"`
	Matched   bool            `json:"weight_told_by_range,omitempty"`
	Grid      *gridJSON       `json:"grid"`
	Observe   bool            `json:"observe"`
	FakeQuant bool            `json:"fake_quant"`
	Learning  bool            `json:"learning"`
	Scale     output.Float32s `json:"scale"`
	ZeroPoint output.Float32s `json:"zero_point"`
	Min       output.Float32s `json:"min"`
	Max       output.Float32s `json:"max"`
	Best      output.Float32s `json:"best_scale"`
	SQNR      output.Float64  `json:"sqnr_db"`
	BestSQNR  output.Float64  `json:"best_sqnr_db"`
	Clipped   output.Float64  `json:"clipped"`
	Flushed   output.Float64  `json:"flushed"`
	Flags     []flagJSON      `json:"flags"`
}

type gridJSON struct {
	QMin      int       `json:"qmin"`
	QMax      int       `json:"qmax"`
	Symmetric bool      `json:"symmetric"`
	Basis     qat.Basis `json:"basis"`
}

type flagJSON struct {
	Fault    qat.Fault `json:"fault"`
	Channel  int       `json:"channel"`
	Sentence string    `json:"message"`
}

func (all quantizerFindings) asJSON() (list []quantizerJSON) {
	for _, f := range all {
		none := output.Float64(math.NaN())
		j := quantizerJSON{
			Name: f.Name, Kind: f.Kind, Weight: f.Weight.Name, BatchNorm: f.Weight.BatchNorm, Matched: f.Weight.Matched,
			Observe: f.Observe, FakeQuant: f.FakeQuant, Learning: f.Learning, Scale: f.Scale, ZeroPoint: f.ZeroPoint, Min: f.Min, Max: f.Max,
			Best: f.Best, SQNR: none, BestSQNR: none, Clipped: none, Flushed: none, Flags: []flagJSON{},
		}
		if s := f.Scheme; f.Unreadable == "" {
			j.Grid = &gridJSON{s.Grid.Min, s.Grid.Max, s.Symmetric, s.Basis}
		}
		if f.Measured {
			j.SQNR, j.BestSQNR, j.Clipped, j.Flushed = output.Float64(f.SQNR), output.Float64(f.BestSQNR), output.Float64(f.Clipped), output.Float64(f.Flushed)
		}
		for _, flag := range f.Flags {
			j.Flags = append(j.Flags, flagJSON{flag.Fault, flag.Set, flag.Sentence})
		}
		list = append(list, j)
	}
	return list
}

// asText follows the table of tensors, and is empty if there are no quantizers.
func (all quantizerFindings) asText(width int) string {
	if len(all) == 0 {
		return ""
	}
	var b strings.Builder
	say := func(format string, args ...any) {
		fmt.Fprintln(&b, canvas.WrapText(min(width, 100), safetext.Line(fmt.Sprintf(format, args...))))
	}
	all, total := slices.Clone(all), qat.Sum(all)
	qat.Sort(all)
	fmt.Fprintln(&b)
	say("Above, each tensor is calibrated afresh. The file also holds %s, measured here under the stored parameters; SQNR in dB.",
		numfmt.Plural(total.Quantizers, "quantizer", "quantizers"))
	fmt.Fprintf(&b, "\n%s\n", all.table(width))
	for _, f := range all {
		for _, flag := range f.Flags {
			say("%s", f.Naming(flag.Sentence))
		}
		if f.Weight.Matched {
			say("%s is told by its range to quantize %s.", f.Label(), f.Subject())
		}
	}
	const folded = "A weight with a fused BatchNorm is measured folded, as PyTorch quantizes it"
	if slices.ContainsFunc(all, func(f *qat.Finding) bool { return f.EpsAssumed }) {
		say("%s; the BatchNorm's eps is taken as 1e-5.", folded)
	} else if slices.ContainsFunc(all, func(f *qat.Finding) bool { return f.Weight.BatchNorm != "" }) {
		say("%s.", folded)
	}
	if total.Measured < total.Quantizers {
		say("A dash means that there is nothing to measure: a checkpoint holds no activations.")
	}
	if slices.ContainsFunc(all, func(f *qat.Finding) bool { return f.Sets() > 1 }) {
		say("Of several channels, the scale shown is that of a flagged one, or of the one with the most to gain.")
	}
	if slices.ContainsFunc(all, func(f *qat.Finding) bool { return f.Scheme.Basis != qat.Stored }) {
		say("A state holds no grid. It is inferred from the stored range and scale, or else assumed (?); --bits, --symmetric, --qmin and --qmax set the weights'.")
	}
	return b.String()
}

// table drops columns to fit, but never shortens a name: it is there to be pasted.
func (all quantizerFindings) table(width int) string {
	rows, aligns := [][]string{strings.Fields("quantizer grid scale best SQNR at-best clipped flushed flags")}, []int{output.Left, output.Right, output.Right, output.Right, output.Right, output.Right, output.Right, output.Right, output.Left}
	for _, f := range all {
		row := []string{safetext.Line(f.Label()), "-", "-", "-", "-", "-", "-", "-", f.Faults()}
		if f.Unreadable == "" {
			row[1] = f.Scheme.Grid.String() + f.Doubt()
		}
		if f.Scale != nil || f.Measured {
			row[2] = numfmt.Brief(f.ShownScale())
		}
		if f.Measured {
			copy(row[3:], []string{
				numfmt.Brief(float64(f.Best[f.Set])) + f.Doubt(), oneDecimal(f.SQNR) + f.Doubt(), oneDecimal(f.BestSQNR) + f.Doubt(),
				numfmt.Percent(f.Clipped), numfmt.Percent(f.Flushed),
			})
		}
		rows = append(rows, row)
	}
	text := output.Columns(2, aligns...).Render(rows...)
	for _, title := range []string{"at-best", "flags"} { // the flags are spelled out below
		if i := slices.Index(rows[0], title); lipgloss.Width(text) > width {
			for j := range rows {
				rows[j] = slices.Delete(rows[j], i, i+1)
			}
			aligns = slices.Delete(aligns, i, i+1)
			text = output.Columns(2, aligns...).Render(rows...)
		}
	}
	return text
}
