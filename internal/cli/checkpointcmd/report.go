// Package checkpointcmd holds the commands that measure whole checkpoints.
package checkpointcmd

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/quantscope/quantscope/internal/checkpoint"
	"github.com/quantscope/quantscope/internal/checkpoint/inputs"
	"github.com/quantscope/quantscope/internal/cli/host"
	"github.com/quantscope/quantscope/internal/cli/output"
	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/feature"
	"github.com/quantscope/quantscope/internal/feature/method"
	"github.com/quantscope/quantscope/internal/feature/model"
	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/internal/feature/tensor/dataset"
	"github.com/quantscope/quantscope/internal/hub"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/internal/shell"
	"github.com/quantscope/quantscope/internal/tensorfile"
	"github.com/quantscope/quantscope/quant"
)

type reportRun struct {
	host.Host
	json, csv, ascii bool
	minSQNR          float64
}

// findings is a finished report.
type findings struct {
	checkpoint.Survey
	settings     tensor.State
	display      model.Display
	file, format string
	notes        []string // on the file
	// lines are in the order to print, and those outside the scope may not have been measured.
	// Of them, tensors are in the scope, and rest are not.
	lines, tensors, rest []*checkpoint.Tensor
	skipped              []tensorfile.Skipped
	quantizers           quantizerFindings
	samples              inputs.Request
	outputs              checkpoint.Outputs // of the tensors in the scope
}

// Report returns the command.
func Report(h host.Host) *cobra.Command {
	r := &reportRun{Host: h}
	cmd := &cobra.Command{
		Use:   "report FILE [settings]",
		Short: "Measure every tensor of a checkpoint",
		Long: "Quantizes each tensor of a checkpoint by its own values, and ranks the model's by the SQNR of their median row, " +
			"or with --inputs or a language model by that of their layer's output. Both are proxies: they show where to look, not what accuracy a model keeps.",
		Example: `quantscope report model.safetensors --bits 4
quantscope report model.gguf --format nf4 --filter weight --csv
quantscope report model-folder --symmetric --min-sqnr 20
quantscope report model.pt --bits 4 --inputs inputs.safetensors --algorithm gptq
quantscope report toy-model --bits 4    # built in, and synthetic`,
		ValidArgsFunction: h.CompleteData,
		RunE:              r.run,
	}
	flags := cmd.Flags()
	flags.BoolVar(&r.json, "json", false, "Prints one JSON object, with every tensor in the file's order unless --roles or --sort is given.")
	flags.BoolVar(&r.csv, "csv", false, "Prints CSV, in the same order.")
	flags.Float64Var(&r.minSQNR, "min-sqnr", 0, "Names each weight's cheapest choice that reaches `DB`, overall and at the median row.")
	flags.BoolVar(&r.ascii, "ascii", false, host.ASCIIHelp)
	r.AddSettings(cmd, func(s lab.Setting) bool {
		return s.Section == "Grid" || JudgesOutputs(s) || slices.Contains([]string{
			"data", "backend", "observer", "averaging", "percentile", "observe", "gradient", "filter", "roles", "sort", "reverse",
		}, s.Name)
	})
	return cmd
}

func (r *reportRun) run(cmd *cobra.Command, args []string) error {
	f, err := r.plan(cmd, args)
	if err == nil {
		err = r.Download(f.settings.Data)
	}
	if err != nil {
		return err
	}
	file, name, err := dataset.Open(f.settings.Data, "")
	if err != nil {
		return err
	}
	defer file.Close()
	f.Source, f.file, f.format, f.notes = file, shownName(f.settings.Data, file), file.Format(), file.Notes()
	if err := f.choose(file, name); err != nil {
		return err
	}
	if f.Target == nil {
		if f.samples, err = Request(f.settings.State, r.Given(), f.settings.Data, file, r.Notef); err != nil {
			return err
		}
	}
	forPrograms := r.json || r.csv
	if err := r.measure(f, file, forPrograms && !r.Has("roles")); err != nil {
		return err
	}
	if err := r.surveyQuantizers(f, file, name); err != nil {
		return err
	}
	order := f.display.Sort
	if forPrograms && !r.Has("sort") {
		order = checkpoint.ByFile
	}
	order.Sort(f.lines, f.display.Reverse)
	f.tensors, f.rest = f.display.Roles.Split(f.lines)
	f.outputs = checkpoint.Sum(f.tensors).Outputs
	switch {
	case r.json:
		err = r.PrintJSON(f.asJSON())
	case r.csv:
		for _, warning := range f.warnings() {
			r.Notef("note: %s", warning)
		}
		err = f.writeCSV(r.Stdout)
	default:
		r.PrintText(f.asText(r.Columns(math.MaxInt))+f.quantizers.asText(r.Columns(math.MaxInt)), r.ascii)
	}
	if err == nil && checkpoint.Sum(f.tensors).Tensors == 0 {
		err = fmt.Errorf("no tensor of %s could be measured", f.file)
	}
	return cmp.Or(err, checkOutputs(f.samples, f.outputs))
}

// plan refuses a wrong call before any work.
func (r *reportRun) plan(cmd *cobra.Command, args []string) (*findings, error) {
	if len(args) == 0 && !r.Has("data") {
		return nil, lab.UsageErrorf("report needs a FILE, as in: quantscope report model.safetensors --bits 4")
	}
	if err := errors.Join(r.TakeData(args), host.OneOutputForm(cmd, "json", "csv")); err != nil {
		return nil, err
	}
	resolved, err := feature.All.Resolve(r.Given()...)
	if err != nil {
		return nil, err
	}
	settings := tensor.StateOf(resolved)
	if slices.Contains(dataset.SourceNames(), settings.Data) || tensorfile.IsFeed(settings.Data) {
		return nil, lab.UsageErrorf("report takes a file, or %s; for one batch, run: quantscope quantize %s", dataset.ToyModel, shell.Word(settings.Data))
	}
	f := &findings{settings: settings, display: model.DisplayOf(resolved), Survey: checkpoint.Survey{Choice: tensor.ChoiceOf(settings.Knobs), Adjust: settings.Adjustment()}}
	if err := r.checkTyped(f); err != nil {
		return nil, err
	}
	if cmd.Flags().Changed("min-sqnr") {
		if !numfmt.Finite(r.minSQNR) {
			return nil, lab.UsageErrorf("--min-sqnr takes a number of decibels, not %v", r.minSQNR)
		}
		f.Target = &checkpoint.Target{SQNR: r.minSQNR, Base: tensor.BaseChoice(settings.Knobs), KQuants: settings.Format.IsKQuant()}
	}
	r.warnOfIgnored(f, resolved)
	return f, nil
}

// warnOfIgnored knows that --min-sqnr chooses the format itself, and takes the settings of an integer grid whatever --format is.
func (r *reportRun) warnOfIgnored(f *findings, resolved *lab.State) {
	if f.Target == nil {
		r.WarnOfUnused(resolved)
		return
	}
	chosen, integer := strings.Fields("bits format axis group qmin qmax reduce-range scale zero-point observe"), resolved.Clone()
	for _, given := range r.Given() {
		if slices.Contains(chosen, given.Name) {
			r.Notef("warning: --%s has no effect on the choices of --min-sqnr, which tries every width, granularity and format", given.Name)
		} else if setting, _ := feature.All.Setting(given.Name); JudgesOutputs(setting) {
			r.Notef("warning: --%s has no effect with --min-sqnr, which rounds, and goes by the weight's error", given.Name)
		}
	}
	if r.Has("preset") {
		r.Notef("warning: of --preset, the choices of --min-sqnr take only the observer, the symmetry and the signedness")
	}
	if base := f.Target.Base; base.Per(quant.PerChannel(0)).Method != base.Method {
		r.Notef("warning: the observer %v works per tensor only, so the other choices of --min-sqnr use minmax", base.Method)
	}
	integer.Format = quant.Int
	r.WarnOfUnused(integer, chosen...)
}

// warnings are the sentences that every form of the report carries.
func (f *findings) warnings() []string {
	in := slices.Clone(f.tensors)
	for _, t := range checkpoint.List(nil, f.skipped) {
		in = append(in, &t)
	}
	return append([]string{}, slices.Concat(f.notes, model.Warnings(f.display.Roles, in, f.rest), outputWarnings(f.outputs))...)
}

// checkTyped tries typed parameters that are one number each: they suit every tensor or none.
func (r *reportRun) checkTyped(f *findings) error {
	isList := func(a lab.Assignment) bool {
		return (a.Name == "scale" || a.Name == "zero-point") && strings.Contains(a.Value, ",")
	}
	if f.Adjust == nil || slices.ContainsFunc(r.Given(), isList) {
		return nil
	}
	_, err := f.Adjust(quant.Params{Format: f.Choice.Format, Grid: f.settings.Grid(), Scale: []float32{1}, ZeroPoint: []float32{0}})
	return err
}

// shownName keeps an address as it was typed, since its place in the cache says little.
func shownName(spec string, file *tensorfile.File) string {
	if hub.IsAddress(spec) {
		return spec
	}
	return file.Path()
}

// choose lists the tensor that is named, or else those that pass the filter, and notes those that cannot be read.
func (f *findings) choose(file *tensorfile.File, name string) error {
	shows, lines := f.display.Shows, checkpoint.List(file.Tensors(), file.Skipped())
	if name != "" {
		info, err := file.Find(name)
		if err != nil {
			return err
		}
		shows = func(other string) bool { return other == info.Name }
		if !slices.ContainsFunc(lines, func(t checkpoint.Tensor) bool { return shows(t.Name) }) {
			lines = checkpoint.List([]tensorfile.Info{info}, nil) // a part of a decoded weight
		}
	}
	for _, t := range lines {
		switch {
		case !shows(t.Name):
		case t.Skipped != "":
			f.skipped = append(f.skipped, tensorfile.Skipped{Name: t.Name, Reason: t.Skipped})
		default:
			f.lines = append(f.lines, &t)
		}
	}
	if f.tensors, _ = f.display.Roles.Split(f.lines); len(f.tensors)+len(f.skipped) == 0 && len(lines) > 0 {
		return fmt.Errorf("no tensor of %s matches %s", f.file, f.display.Narrowing())
	}
	return nil
}

// measure fills in the lines in the scope, or all of them. It moves to the CPU if the GPU fails, unless the backend is cuda.
func (r *reportRun) measure(f *findings, file *tensorfile.File, all bool) (err error) {
	if f.Device, err = r.Device(f.settings.Backend); err != nil {
		return err
	}
	var done, values, allValues int
	var tensors []checkpoint.Tensor
	wanted := f.tensors
	if all {
		wanted = f.lines
	}
	order := checkpoint.RunningOrder(len(wanted), f.samples.Model != "", func(i int) string { return wanted[i].Name })
	for _, i := range order {
		tensors, allValues = append(tensors, *wanted[i]), allValues+wanted[i].Len()
	}
	progress := output.NewProgress(r.Stderr)
	defer progress.Clear()
	emit := func(t checkpoint.Tensor) {
		*wanted[order[done]] = t
		done, values = done+1, values+t.Len()
		progress.Show(float64(values)/float64(max(allValues, 1)), done, len(tensors), "tensors")
		if !t.Measured {
			f.skipped = append(f.skipped, tensorfile.Skipped{Name: t.Name, Reason: t.Skipped})
		}
	}
	survey := func() error {
		if f.samples.Any() {
			source, err := f.samples.Open(f.Device, file)
			if err != nil {
				return err
			}
			defer source.Close()
			f.Judge = source.Judge(method.Of(f.settings.State), nil)
		}
		return f.Run(r.Ctx, tensors[done:], emit)
	}
	err = survey()
	if errors.As(err, new(*device.Error)) && f.settings.Backend != "cuda" {
		progress.Clear()
		r.Notef("the GPU failed (%v), so the report carries on with the CPU", err)
		f.Device = quant.CPU()
		err = survey()
	}
	f.lines = slices.DeleteFunc(f.lines, func(t *checkpoint.Tensor) bool { return t.Skipped != "" })
	checkpoint.MarkCopies(f.lines)
	return err
}
