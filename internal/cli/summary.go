package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/quantscope/quantscope/internal/cli/output"
	"github.com/quantscope/quantscope/internal/feature"
	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/internal/feature/tensor/dataset"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/quant"
	"github.com/quantscope/quantscope/tui/canvas"
	"github.com/quantscope/quantscope/tui/view"
)

// snapshots returns the snapshot that is shown, of the open view if that is plotted,
// and the tensor's. They are the same unless the view is of something else.
func snapshots(ctx context.Context, l *lab.Lab, plot bool) (shown, measured *lab.Snapshot, err error) {
	if plot {
		if shown, err = l.Snapshot(ctx); err != nil || tensor.Of(shown) != nil {
			return shown, shown, err
		}
	}
	measured, err = l.SnapshotOf(ctx, lab.ResultOnly)
	return cmp.Or(shown, measured), measured, err
}

func (a *app) printPlot(s *lab.Snapshot, ascii bool) {
	width := min(max(a.width(100), 60), 240)
	fmt.Fprintf(a.stdout, "%s\n\n", strings.TrimRight(view.All.Text(s, width, 0, ascii), "\n"))
}

// warnOfUndrawn is for a run without --plot. A script, too, follows the view.
func (a *app) warnOfUndrawn(settings *settingFlags, script bool) {
	for _, given := range settings.given {
		setting, _ := feature.All.Setting(given.Name)
		onlyDrawn := setting.Display || slices.Contains([]string{"race", "weight-target", "weight-rate"}, given.Name)
		if onlyDrawn && (!script || given.Name != "view") {
			a.notef("warning: --%s has no effect without --plot", given.Name)
		}
	}
}

func (a *app) printSummary(measured *lab.Snapshot, insight string, arrays tensor.Arrays, ascii bool) {
	s := tensor.Of(measured)
	var b strings.Builder
	fmt.Fprintf(&b, "%s\n%s, on %s\n\n", describeInput(s.Input), describeQuantizer(s), s.Device)
	row := func(cells ...string) { b.WriteString("  " + output.Columns(1, -13, -13, output.Left).Row(cells...)) }
	row("scale", exactOrSpan(s.Params.Scale), describeOrigin(s))
	if s.Format == quant.Int {
		row("zero point", exactOrSpan(s.Params.ZeroPoint), "")
	} else if s.Format.IsKQuant() && slices.Max(s.Params.ZeroPoint) > 0 {
		row("minimum", exactOrSpan(s.Params.ZeroPoint), "subtracted from each level")
	}
	for _, name := range []string{"sqnr-db", "mse", "clipped", "flushed", "codes-used", "bits-per-value", "non-finite"} {
		metric, _ := feature.All.Metric(name)
		value := metric.Format(metric.Of(measured))
		switch {
		case name == "codes-used":
			row(metric.Label, value+" of "+numfmt.Count(s.Result.Levels), "")
		case name != "non-finite":
			row(metric.Label, value, "")
		case s.Result.NonFinite > 0:
			row(metric.Label, value, "left out of the statistics")
		}
	}
	if arrays.GradScale != nil {
		row("dL/ds", span(arrays.GradScale), "by the rule "+s.Rule().String())
		row("dL/dz", span(arrays.GradZeroPoint), "")
	}
	if insight != "" {
		fmt.Fprintf(&b, "\n%s\n", canvas.WrapText(min(a.width(80), 100), insight))
	}
	a.printText(b.String(), ascii)
}

func describeInput(in tensor.DataInfo) string {
	facts := []string{strings.TrimSpace(numfmt.Shape(in.Shape) + " " + in.File.DType)}
	if in.Kind == dataset.SlicedFile {
		facts = append(facts, fmt.Sprintf("slice %d of %d", in.Batch%in.Slices, in.Slices))
	}
	if !in.Range.Empty() {
		facts = append(facts, "from "+numfmt.Sig(in.Range.Lo, 4)+" to "+numfmt.Sig(in.Range.Hi, 4))
	}
	return in.Label + ": " + strings.Join(facts, ", ")
}

func describeQuantizer(s *tensor.Snapshot) string {
	if s.Format != quant.Int || !s.FakeQuant {
		return s.Describe()
	}
	return fmt.Sprintf("%s, codes %d to %d", s.Describe(), s.Params.Grid.Min, s.Params.Grid.Max)
}

func describeOrigin(s *tensor.Snapshot) string {
	origin := string(s.Origin())
	if s.Format.IsKQuant() {
		return "searched for on the CPU"
	}
	if s.Origin() == tensor.Observed {
		origin += " by " + s.Observer.String()
	}
	if s.Sets() > 1 {
		origin = numfmt.Count(s.Sets()) + " scales, " + origin
	}
	return origin
}

// exactOrSpan writes one shared value so that it can be typed back exactly.
func exactOrSpan(values []float32) string {
	if slices.Min(values) == slices.Max(values) {
		return numfmt.Float32(values[0])
	}
	return span(values)
}

// span writes the least and the greatest of values.
func span[T float32 | float64](values []T) string {
	lo, hi := float64(slices.Min(values)), float64(slices.Max(values))
	if !(lo < hi) {
		return numfmt.Sig(lo, 6)
	}
	return numfmt.Sig(lo, 3) + " to " + numfmt.Sig(hi, 3)
}

// printText prints prose. In ASCII it spells symbols out, and escapes the rest.
func (a *app) printText(text string, ascii bool) {
	if ascii {
		var b strings.Builder
		for _, r := range canvas.Spell(text) {
			if r < 0x80 {
				b.WriteRune(r)
			} else {
				b.WriteString(strings.Trim(fmt.Sprintf("%+q", r), "'"))
			}
		}
		text = b.String()
	}
	fmt.Fprint(a.stdout, text)
}
