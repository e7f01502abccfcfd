// Package lmcmd holds the commands that run a language model. Each takes the
// Language view's settings through [Host.addSettings], and starts with [Host.open].
package lmcmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/quantscope/quantscope/internal/checkpoint/names"
	"github.com/quantscope/quantscope/internal/cli/host"
	"github.com/quantscope/quantscope/internal/cli/output"
	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/compute/formula"
	"github.com/quantscope/quantscope/internal/feature"
	"github.com/quantscope/quantscope/internal/feature/diff"
	"github.com/quantscope/quantscope/internal/feature/language"
	"github.com/quantscope/quantscope/internal/feature/method"
	"github.com/quantscope/quantscope/internal/feature/tensor/dataset"
	"github.com/quantscope/quantscope/internal/hostmem"
	"github.com/quantscope/quantscope/internal/hub"
	"github.com/quantscope/quantscope/internal/job"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/nn/lm"
	"github.com/quantscope/quantscope/internal/nn/pretrained"
	"github.com/quantscope/quantscope/internal/nn/story"
	"github.com/quantscope/quantscope/internal/nn/transformer"
	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/internal/ptq"
	"github.com/quantscope/quantscope/internal/safetext"
	"github.com/quantscope/quantscope/internal/shell"
	"github.com/quantscope/quantscope/quant"
)

const models = story.Name + ", a Hugging Face folder, a GGUF file or hf://OWNER/NAME"

// Host adds what these commands share.
type Host struct {
	host.Host
	// calibrates is set by a command that reads the calibration text under any recipe, and unscored by one that scores no text.
	calibrates, unscored bool
}

// addSettings adds those that decide a model's figures.
func (h Host) addSettings(cmd *cobra.Command, except ...string) {
	h.AddSettings(cmd, func(s lab.Setting) bool {
		if slices.Contains(except, s.Name) {
			return false
		}
		return slices.Contains([]string{"backend", "observer", "averaging", "percentile", "algorithm", "smooth", "rotate"}, s.Name) ||
			(s.Section == "Grid" || s.Section == language.Section) && !slices.Contains([]string{"model", "scale", "zero-point"}, s.Name)
	})
	cmd.ValidArgsFunction = cobra.FixedCompletions([]cobra.Completion{story.Name}, cobra.ShellCompDirectiveDefault)
}

// run is a command's model, with its settings and its texts. No weight has been read.
type run struct {
	Host
	*pretrained.Model
	state  *lab.State
	recipe lm.Recipe
	// Each is empty unless the command or the recipe needs it.
	text, calibration lm.Text
	progress          *output.Progress
}

// open takes the MODEL argument, and settings beyond the flags. It refuses a wrong
// call, and a text that cannot be read, before any download. The caller closes the run.
func (h Host) open(cmd *cobra.Command, args []string, more ...lab.Assignment) (_ *run, err error) {
	if len(args) == 2 && cmd.Flags().Lookup("against") != nil {
		return nil, lab.UsageErrorf("%s takes one MODEL; if %s is a quantized copy of it, put --against before that", cmd.Name(), safetext.Quoted(args[1]))
	}
	if len(args) != 1 || args[0] == "" {
		return nil, lab.UsageErrorf("%s takes one MODEL: %s, as in: %s %s --bits 4", cmd.Name(), models, cmd.CommandPath(), story.Name)
	}
	r := &run{Host: h, progress: output.NewProgress(h.Stderr)}
	// The setting model opens the Language view, which knows what each setting does here.
	if r.state, err = feature.All.Resolve(slices.Concat(h.Given(), more, []lab.Assignment{{Name: "model", Value: args[0]}})...); err != nil {
		return nil, err
	}
	if h.calibrates {
		h.WarnOfUnused(r.state, "calibration")
	} else {
		h.WarnOfUnused(r.state)
	}
	s := language.SettingsOf(r.state)
	text, errText := readText("text", s.Text, story.Text)
	calibration, errCalibration := readText("calibration", s.Calibration, story.Calibration)
	if err := cmp.Or(errText, errCalibration, language.ReadPlan(r.state, "")); err != nil {
		return nil, err
	}
	if r.Model, err = h.openModel(args[0]); err != nil {
		return nil, err
	}
	_, against := diff.Against(r.state)
	if !against {
		r.recipe, err = language.Recipe(r.state, r.Outline)
	}
	length := s.ContextFor(r.MaxContext)
	if err == nil && !h.unscored {
		r.text, err = r.Cut(text, length, s.Windows.Or(0))
	}
	if err == nil && (h.calibrates || r.recipe.NeedsCalibration()) {
		if r.calibration, err = r.Cut(calibration, length, 0); err != nil {
			err = fmt.Errorf("calibration: %w", err)
		}
	}
	if err != nil {
		_ = r.Close()
		return nil, err
	}
	if !h.unscored {
		r.warnOfText(s.Windows.Or(0))
	}
	if how := method.Describe(method.Of(r.state)); how != "" && !against && r.recipe.Method == (ptq.Method{}) {
		h.Notef("warning: %s has no effect: no layer inside the blocks is quantized", how)
	}
	if bits, _ := lm.SizeOfCopy(r.Outline); bits < 12 {
		h.Notef("warning: this model is quantized already, to %.2f bits a value, and stands for float here; to see what that cost, run: eval ORIGINAL --against %s",
			bits, shell.Word(r.Name))
	}
	return r, nil
}

func (r *run) warnOfText(windows int) {
	if windows > r.text.Windows() {
		r.Notef("warning: of the %d windows that were asked for, the text fills %d", windows, r.text.Windows())
	}
	if n := r.text.Context; len(r.calibration.Tokens) > 0 && slices.Equal(r.text.Tokens[:n], r.calibration.Tokens[:n]) {
		r.Notef("warning: the text starts as the calibration text does, so the result is scored on what it was fitted to")
	}
}

func (h Host) openModel(name string) (*pretrained.Model, error) {
	if err := h.Download(name); err != nil {
		return nil, err
	}
	if _, err := os.Stat(name); errors.Is(err, fs.ErrNotExist) && name != story.Name && !hub.IsAddress(name) {
		if dataset.IsBuiltIn(name) {
			return nil, fmt.Errorf("%s is not a language model; a model is %s", safetext.Line(name), models)
		}
		return nil, fmt.Errorf("%s: no such file or directory; a model is %s", safetext.Line(name), models)
	}
	return pretrained.Open(name)
}

// checkFinite reads a model's tensors, and names the first that holds NaN or Inf.
func checkFinite(m *pretrained.Model) (err error) {
	file, values := names.Of(m.File), []float32(nil)
	for _, t := range m.Outline.Tensors() {
		if values, err = file.Read(values, t.Name); err != nil {
			return err
		}
		if slices.ContainsFunc(values, func(v float32) bool { return !formula.Finite(v) }) {
			return fmt.Errorf("%s holds NaN or Inf", t.Name)
		}
	}
	return nil
}

func readText(setting, path, builtIn string) (string, error) {
	if path == language.BuiltIn {
		return builtIn, nil
	}
	text, err := pretrained.ReadText(path)
	if err != nil {
		return "", fmt.Errorf("--%s: %w", setting, err)
	}
	return text, nil
}

// heading is the first line of a report.
func (r *run) heading(d *quant.Device) string {
	return fmt.Sprintf("%s: %s, %s parameters, on %v", safetext.Line(r.Name), r.Architecture, numfmt.Compact(r.Outline.Parameters), d)
}

// stage returns the context for work whose progress is shown as a part of so many units.
func (r *run) stage(total int, units string) context.Context {
	return job.WithProgress(r.Ctx, func(done, steps int) {
		share := float64(done) / float64(max(steps, 1))
		r.progress.Show(share, int(share*float64(total)), total, units)
	})
}

// loaded runs work on the model's weights. If the GPU fails it starts again on the CPU, unless the backend is cuda.
func (r *run) loaded(work func(*transformer.Model) error) error {
	defer hostmem.CollectOften(4 * int64(r.Outline.Parameters))()
	on := func(d *quant.Device) error {
		defer r.progress.Clear()
		m, err := r.Load(r.stage(r.Outline.Parameters, "parameters read"), d)
		if err != nil {
			return err
		}
		defer m.Free()
		return work(m)
	}
	d, err := r.Device(r.state.Backend)
	if err == nil {
		err = on(d)
	}
	if d != quant.CPU() && errors.As(err, new(*device.Error)) && r.state.Backend != "cuda" {
		r.Notef("the GPU failed (%v), so the run starts again on the CPU", err)
		err = on(quant.CPU())
	}
	return err
}
