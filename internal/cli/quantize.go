package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/quantscope/quantscope/internal/checkpoint"
	"github.com/quantscope/quantscope/internal/cli/checkpointcmd"
	"github.com/quantscope/quantscope/internal/cli/completion"
	"github.com/quantscope/quantscope/internal/cli/host"
	"github.com/quantscope/quantscope/internal/cli/output"
	"github.com/quantscope/quantscope/internal/cli/paths"
	"github.com/quantscope/quantscope/internal/feature/language"
	"github.com/quantscope/quantscope/internal/feature/layer"
	"github.com/quantscope/quantscope/internal/feature/method"
	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/internal/feature/tensor/dataset"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/internal/pyscript"
	"github.com/quantscope/quantscope/internal/tensorfile"
	"github.com/quantscope/quantscope/quant"
)

type quantizeRun struct {
	*app
	settings                  *settingFlags
	state                     stateFiles
	upstream, out             string
	plot, json, python, ascii bool
}

func (a *app) quantizeCommand() *cobra.Command {
	r := &quantizeRun{app: a}
	cmd := &cobra.Command{
		Use:         "quantize DATA [settings]",
		Annotations: map[string]string{takesData: "true"},
		Short:       "Quantize one tensor, and measure the error",
		Long:        "Shows one tensor to the observer, fake-quantizes it, and measures the error.",
		Example: `quantscope quantize model.safetensors:conv1.weight --bits 4 --axis 0
quantscope quantize x.npy --scale 0.1 --zero-point -3 --signed --out y.npz
quantscope quantize x.npy --upstream dy.npy --gradient lsq --json
quantscope quantize outliers --bits 4 --plot
quantscope quantize "[0.5, -1.25, 3]" --python`,
		ValidArgsFunction: completion.DataArgument,
		RunE:              r.run,
	}
	flags := cmd.Flags()
	flags.BoolVar(&r.json, "json", false, "Prints one JSON object.")
	flags.BoolVar(&r.plot, "plot", false, "Prints the charts too, as plain text. --view picks them.")
	flags.BoolVar(&r.python, "python", false, "Prints a PyTorch script that reproduces the result.")
	flags.BoolVar(&r.ascii, "ascii", false, host.ASCIIHelp)
	paths.AddFlag(cmd, &r.out, "out", "Writes the output, the codes, the mask and the parameters as .npz or .safetensors; as .npy, the output alone.")
	paths.AddFlag(cmd, &r.upstream, "upstream", "Passes this gradient back: FILE or FILE:TENSOR, with the shape of the data.")
	_ = cmd.RegisterFlagCompletionFunc("upstream", completion.Tensor)
	r.state.addFlags(cmd)
	r.settings = addSettingFlags(cmd, func(s lab.Setting) bool { return withoutAScreen(s) || checkpointcmd.JudgesOutputs(s) })
	return cmd
}

// withoutAScreen keeps the settings that matter where nothing plays or learns.
func withoutAScreen(s lab.Setting) bool {
	return !language.Owns(s) && !layer.Owns(s) && s.Section != method.Section && !slices.Contains([]string{"speed", "optimizer", "learning-rate", "zero-point-rate"}, s.Name)
}

func (r *quantizeRun) run(cmd *cobra.Command, args []string) error {
	if err := r.check(cmd, args); err != nil {
		return err
	}
	upstream, err := readUpstream(r.upstream)
	if err != nil {
		return err
	}
	s, err := r.openLab(r.settings, lab.Options{KeepBackend: true, OneTensor: true, StateFile: r.state.load})
	if err != nil {
		return err
	}
	defer s.Close()
	shown, measured, err := snapshots(r.ctx, s.Lab, r.plot)
	if err != nil {
		return err
	}
	arrays, err := r.export(s.Lab, upstream)
	if err != nil {
		return err
	}
	weight, err := r.judge(s.Lab, tensor.Of(measured))
	if err != nil {
		return err
	} else if weight.how != "" {
		arrays = weight.arrays
	}
	script := ""
	if r.python {
		if script, err = pyscript.WithUpstream(r.ctx, s.Lab, upstream); err != nil {
			return err
		}
	}
	r.noteBackend(measured)
	if limit := tensor.Of(measured).Limit(); limit != "" && (r.json || r.python) {
		r.notef("warning: %s", limit) // the summary says it otherwise
	}
	if s := tensor.Of(measured); len(s.Input.Shape) > 1 && !checkpoint.Fits(s.Format, s.Input.Shape) {
		r.notef("warning: %s", checkpoint.Unfit(s.Format, s.Input.Shape))
	}
	if !r.plot {
		r.warnOfUndrawn(r.settings, r.python)
	}
	if err := r.save(s.Lab, weight.trim(outputArrays(tensor.Of(measured), arrays))); err != nil {
		return err
	}
	switch {
	case r.json:
		j := quantizeJSONOf(tensor.Of(measured), arrays)
		weight.amend(&j)
		return r.printJSON(j)
	case weight.how != "":
		r.printSolved(tensor.Of(measured), weight)
	case r.python:
		fmt.Fprint(r.stdout, script)
	case r.plot:
		r.printPlot(shown, r.ascii)
		fallthrough
	default:
		r.printSummary(measured, shown.Insight, arrays, r.ascii)
		if o := weight.Output; o != nil {
			r.printText(fmt.Sprintf("The layer's output has SQNR %s, on held-out samples from %s.\n", numfmt.Decibels(o.SQNR), o.From), r.ascii)
		}
	}
	return nil
}

// check refuses a wrong call before any work.
func (r *quantizeRun) check(cmd *cobra.Command, args []string) error {
	if err := r.settings.requireData(cmd, args); err != nil {
		return err
	}
	if err := host.OneOutputForm(cmd, "json", "plot", "python"); err != nil {
		return err
	}
	if r.out != "" && r.state.save != "" && paths.Same(r.out, r.state.save) {
		return usageErrorf("--out and --save-state name the same file, %s", r.out)
	}
	inputs := r.state.inputs(append(r.settings.data(), r.upstream)...)
	if err := r.state.check(r.settings, inputs); err != nil {
		return err
	}
	return paths.CheckOutput("out", r.out, inputs, ".npz", ".safetensors", ".npy")
}

// readUpstream returns nil if there is no spec.
func readUpstream(spec string) (*pyscript.Upstream, error) {
	if spec == "" {
		return nil, nil
	}
	batch, file, err := dataset.ReadTensor(spec)
	if errors.Is(err, tensorfile.ErrSeveralTensors) {
		return nil, usageErrorf("--upstream: %w", err)
	} else if err != nil {
		return nil, fmt.Errorf("--upstream: %w", err)
	}
	return &pyscript.Upstream{Batch: batch, File: file}, nil
}

// export brings the whole result to the host, if a flag needs it.
func (r *quantizeRun) export(l *lab.Lab, upstream *pyscript.Upstream) (tensor.Arrays, error) {
	switch {
	case upstream != nil:
		return tensor.Export(r.ctx, l, &upstream.Batch)
	case r.out != "":
		return tensor.Export(r.ctx, l, nil)
	}
	return tensor.Arrays{}, nil
}

func (r *quantizeRun) save(l *lab.Lab, arrays []tensorfile.Array) error {
	if err := r.ctx.Err(); err != nil {
		return err
	}
	if r.out != "" {
		if err := tensorfile.Save(r.out, arrays); err != nil {
			return err
		}
	}
	return r.state.write(l)
}

func outputArrays(s *tensor.Snapshot, result tensor.Arrays) []tensorfile.Array {
	shape, sets := s.OuterShape(), []int{s.Sets()}
	var zeroPoint any = s.Params.ZeroPoint
	if s.Params.Format != quant.IntFloatZeroPoint {
		codes := make([]int32, s.Sets())
		for set, z := range s.ZeroPoints() {
			codes[set] = int32(z)
		}
		zeroPoint = codes
	}
	arrays := []tensorfile.Array{
		{Name: "output", Shape: shape, Data: result.Output},
		{Name: "codes", Shape: shape, Data: result.Codes},
		{Name: "mask", Shape: shape, Data: result.Mask},
		{Name: "scale", Shape: sets, Data: s.Params.Scale},
		{Name: "zero_point", Shape: sets, Data: zeroPoint},
	}
	if s.Params.Format.HasTensorScale() {
		arrays = append(arrays, tensorfile.Array{Name: "tensor_scale", Shape: []int{}, Data: []float32{s.Params.TensorScale}})
	}
	if s.Params.Format.IsKQuant() {
		arrays = append(arrays, tensorfile.Array{Name: "minimum", Shape: sets, Data: s.Params.ZeroPoint})
	}
	if result.GradInput != nil {
		arrays = append(arrays, tensorfile.Array{Name: "grad_input", Shape: shape, Data: result.GradInput})
	}
	return arrays
}

type quantizeJSON struct {
	Backend       string          `json:"backend"`
	Device        string          `json:"device"`
	Shape         []int           `json:"shape"`
	Format        string          `json:"format"`
	QMin          int             `json:"qmin"`
	QMax          int             `json:"qmax"`
	Scale         output.Float32s `json:"scale"`
	ZeroPoint     output.Float32s `json:"zero_point"`
	Minimum       output.Float32s `json:"minimum,omitempty"`
	TensorScale   *output.Float32 `json:"tensor_scale,omitempty"`
	Origin        tensor.Origin   `json:"origin"`
	MSE           output.Float64  `json:"mse"`
	SQNR          output.Float64  `json:"sqnr_db"`
	Clipped       output.Float64  `json:"clipped"`
	Flushed       output.Float64  `json:"flushed"`
	NonFinite     int             `json:"non_finite"`
	CodesUsed     int             `json:"codes_used"`
	BitsPerValue  output.Float64  `json:"bits_per_value"`
	GradScale     output.Float64s `json:"grad_scale,omitempty"`
	GradZeroPoint output.Float64s `json:"grad_zero_point,omitempty"`
	Method        string          `json:"method,omitempty"`
	*checkpointcmd.OutputJSON
}

func quantizeJSONOf(s *tensor.Snapshot, arrays tensor.Arrays) quantizeJSON {
	result := s.Result
	j := quantizeJSON{
		Backend: s.Device.Backend(), Device: s.Device.String(), Shape: append([]int{}, s.OuterShape()...),
		Format: s.Format.String(), QMin: s.Params.Grid.Min, QMax: s.Params.Grid.Max,
		Scale: s.Params.Scale, ZeroPoint: s.ZeroPoints(), Origin: s.Origin(),
		MSE: output.Float64(result.MSE), SQNR: output.Float64(result.SQNR),
		Clipped: output.Float64(result.Clipped), Flushed: output.Float64(result.Flushed),
		NonFinite: result.NonFinite, CodesUsed: result.CodesUsed, BitsPerValue: output.Float64(result.BitsPerValue),
		GradScale: arrays.GradScale, GradZeroPoint: arrays.GradZeroPoint,
	}
	if s.Format.HasTensorScale() {
		j.TensorScale = new(output.Float32(s.Params.TensorScale))
	} else if s.Format.IsKQuant() {
		j.Minimum = s.Params.ZeroPoint
	}
	return j
}
