package cli

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/quantscope/quantscope/internal/checkpoint"
	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/feature"
	"github.com/quantscope/quantscope/internal/feature/model"
	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/internal/feature/tensor/dataset"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/internal/tensorfile"
	"github.com/quantscope/quantscope/quant"
)

type reportRun struct {
	*app
	settings         *settingFlags
	json, csv, ascii bool
	minSQNR          float64
}

// findings is a finished report.
type findings struct {
	checkpoint.Survey
	settings     tensor.State
	display      model.Display
	file, format string
	tensors      []*checkpoint.Tensor // those that were measured
	skipped      []tensorfile.Skipped
}

func (a *app) reportCommand() *cobra.Command {
	r := &reportRun{app: a}
	cmd := &cobra.Command{
		Use:   "report FILE [settings]",
		Short: "Measure every tensor of a checkpoint",
		Long: "Quantizes each tensor of a checkpoint by its own values, and ranks them by the SQNR of their median row. " +
			"Weight SQNR is a proxy: it shows where to look, not what accuracy a model keeps.",
		Example: `quantscope report model.safetensors --bits 4
quantscope report model.gguf --format nf4 --filter weight --csv
quantscope report model-folder --symmetric --min-sqnr 20
quantscope report toy-model --bits 4    # built in, and synthetic`,
		ValidArgsFunction: completeDataArgument,
		RunE:              r.run,
	}
	flags := cmd.Flags()
	flags.BoolVar(&r.json, "json", false, "Prints one JSON object, with the tensors in the file's order unless --sort is given.")
	flags.BoolVar(&r.csv, "csv", false, "Prints CSV, in the same order.")
	flags.Float64Var(&r.minSQNR, "min-sqnr", 0, "Names each tensor's cheapest choice that reaches `DB`, overall and at the median row.")
	flags.BoolVar(&r.ascii, "ascii", false, asciiHelp)
	r.settings = addSettingFlags(cmd, func(s lab.Setting) bool {
		return s.Section == "Grid" || slices.Contains([]string{
			"data", "backend", "observer", "averaging", "percentile", "observe", "gradient", "filter", "sort", "reverse",
		}, s.Name)
	})
	return cmd
}

func (r *reportRun) run(cmd *cobra.Command, args []string) error {
	f, err := r.plan(cmd, args)
	if err != nil {
		return err
	}
	file, name, err := dataset.Open(f.settings.Data, "")
	if err != nil {
		return err
	}
	defer file.Close()
	f.Source, f.file, f.format = file, file.Path(), file.Format()
	tensors, err := f.choose(file, name)
	if err != nil {
		return err
	}
	if err := r.measure(f, tensors); err != nil {
		return err
	}
	order := f.display.Sort
	if (r.json || r.csv) && !r.settings.has("sort") {
		order = checkpoint.ByFile
	}
	order.Sort(f.tensors, f.display.Reverse)
	switch {
	case r.json:
		err = r.printJSON(f.asJSON())
	case r.csv:
		err = f.writeCSV(r.stdout)
	default:
		r.printText(f.asText(r.width(math.MaxInt)), r.ascii)
	}
	if err == nil && len(f.tensors) == 0 {
		err = fmt.Errorf("no tensor of %s could be measured", f.file)
	}
	return err
}

// plan refuses a wrong call before any work.
func (r *reportRun) plan(cmd *cobra.Command, args []string) (*findings, error) {
	if len(args) == 0 && !r.settings.has("data") {
		return nil, usageErrorf("report needs a FILE, as in: quantscope report model.safetensors --bits 4")
	}
	if err := errors.Join(r.settings.takeData(args), oneOutputForm(cmd, "json", "csv")); err != nil {
		return nil, err
	}
	resolved, err := feature.All.Resolve(r.settings.given...)
	if err != nil {
		return nil, err
	}
	settings := tensor.StateOf(resolved)
	if slices.Contains(dataset.SourceNames(), settings.Data) || tensorfile.IsFeed(settings.Data) {
		return nil, usageErrorf("report takes a file, or %s; for one batch, run: quantscope quantize %s", dataset.ToyModel, shellWord(settings.Data))
	}
	f := &findings{settings: settings, display: model.DisplayOf(resolved), Survey: checkpoint.Survey{Choice: tensor.ChoiceOf(settings.Knobs), Adjust: settings.Adjustment()}}
	if err := r.checkTyped(f); err != nil {
		return nil, err
	}
	if cmd.Flags().Changed("min-sqnr") {
		if !numfmt.Finite(r.minSQNR) {
			return nil, usageErrorf("--min-sqnr takes a number of decibels, not %v", r.minSQNR)
		}
		f.Target = &checkpoint.Target{SQNR: r.minSQNR, Base: tensor.BaseChoice(settings.Knobs)}
	}
	r.warnOfUnused(r.settings, resolved)
	return f, nil
}

// checkTyped tries typed parameters that are one number each: they suit every tensor or none.
func (r *reportRun) checkTyped(f *findings) error {
	scale, _ := r.settings.lookUp("scale")
	zeroPoint, _ := r.settings.lookUp("zero-point")
	if f.Adjust == nil || strings.Contains(scale+zeroPoint, ",") {
		return nil
	}
	_, err := f.Adjust(quant.Params{Format: f.Choice.Format, Grid: f.settings.Grid(), Scale: []float32{1}, ZeroPoint: []float32{0}})
	return err
}

// choose returns the tensors to measure, and notes those that cannot be read.
func (f *findings) choose(file *tensorfile.File, name string) ([]tensorfile.Info, error) {
	if name != "" {
		info, err := file.Find(name)
		return []tensorfile.Info{info}, err
	}
	tensors := slices.DeleteFunc(file.Tensors(), func(t tensorfile.Info) bool { return !f.display.Shows(t.Name) })
	f.skipped = slices.DeleteFunc(file.Skipped(), func(t tensorfile.Skipped) bool { return !f.display.Shows(t.Name) })
	if len(tensors)+len(f.skipped) == 0 && f.display.Filter != model.NoFilter {
		return nil, fmt.Errorf("no tensor of %s matches the filter %q", f.file, f.display.Filter)
	}
	return tensors, nil
}

// measure moves to the CPU if the GPU fails, unless the backend is cuda.
func (r *reportRun) measure(f *findings, tensors []tensorfile.Info) (err error) {
	if f.Device, err = r.device(f.settings.Backend); err != nil {
		return err
	}
	var done, values, allValues int
	for _, t := range tensors {
		allValues += t.Len()
	}
	progress := r.newProgress()
	defer progress.clear()
	emit := func(t checkpoint.Tensor) {
		done, values = done+1, values+t.Len()
		progress.show(float64(values)/float64(max(allValues, 1)), done, len(tensors), "tensors")
		if t.Measured {
			f.tensors = append(f.tensors, &t)
		} else {
			f.skipped = append(f.skipped, tensorfile.Skipped{Name: t.Name, Reason: t.Skipped})
		}
	}
	err = f.Run(r.ctx, tensors, emit)
	if errors.As(err, new(*device.Error)) && f.settings.Backend != "cuda" {
		progress.clear()
		r.notef("the GPU failed (%v), so the report carries on with the CPU", err)
		f.Device = quant.CPU()
		err = f.Run(r.ctx, tensors[done:], emit)
	}
	return err
}
