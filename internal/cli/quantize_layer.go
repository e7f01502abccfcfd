package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/quantscope/quantscope/internal/checkpoint"
	"github.com/quantscope/quantscope/internal/cli/checkpointcmd"
	"github.com/quantscope/quantscope/internal/cli/output"
	"github.com/quantscope/quantscope/internal/feature/method"
	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/internal/feature/tensor/dataset"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/internal/tensorfile"
	"github.com/quantscope/quantscope/quant"
)

// judged is the tensor as a layer's weight. Its Output is nil without samples.
type judged struct {
	checkpoint.Tensor
	// If a method has chosen the levels, how names it, and arrays are its result. They
	// have codes only if the lab's parameters describe it, which a change of basis rules out.
	how    string
	arrays tensor.Arrays
}

// judge measures the layer's output, after the method if there is one.
func (r *quantizeRun) judge(l *lab.Lab, s *tensor.Snapshot) (j judged, err error) {
	state := l.State().Clone()
	m, data := method.Of(state), tensor.StateOf(state).Data
	asked := method.Describe(m) != "" || !slices.Contains([]string{method.Auto, method.None}, method.SettingsOf(state).Inputs)
	if method.Describe(m) != "" && (r.plot || r.python || r.upstream != "" || r.state.load != "" || r.state.save != "" || !s.FakeQuant) {
		return j, usageErrorf("%s excludes --plot, --python, --upstream, --fake-quant=false and state files, which are about rounding; the lab's Layer view draws it", method.Describe(m))
	}
	whole := s.Input.Kind == dataset.WholeFile && (len(s.Input.File.Paths) > 0 || dataset.IsBuiltIn(data) || dataset.IsLiteral(data))
	if !whole || strings.HasSuffix(data, "#weight") {
		if asked {
			err = usageErrorf("samples are for a weight as its file has it, FILE:TENSOR, and %s is none", dataset.Label(data))
		}
		return j, err
	}
	if !asked && !method.Request(state, "", m).Any() && !r.settings.has("text", "context", "calibration") {
		return j, nil
	}
	file, _, err := dataset.Open(data, "")
	if err != nil {
		return j, err
	}
	defer file.Close()
	request, err := checkpointcmd.Request(state, r.settings.given, data, file, r.notef)
	if err != nil || !request.Any() {
		return j, err
	}
	source, err := request.Open(s.Device, file)
	if err != nil {
		return j, err
	}
	defer source.Close()
	info, errInfo := file.Find(s.Input.File.Tensor)
	values, errValues := tensor.Values(r.ctx, l)
	if err := cmp.Or(errInfo, errValues); err != nil {
		return j, err
	}
	x, err := s.Device.TensorOf(values, info.Shape...)
	if err != nil {
		return j, err
	}
	defer x.Free()
	j.Info = info
	round := func(y *quant.Tensor) error {
		arrays, err := tensor.Export(r.ctx, l, nil)
		if err != nil {
			return err
		}
		return y.SetValues(arrays.Output)
	}
	solved := func(y *quant.Tensor) error { j.how = method.Describe(m); return j.keep(y, s.Params) }
	switch err = source.Judge(m, solved)(r.ctx, &j.Tensor, tensor.ChoiceOf(s.Knobs), x, round); {
	case err != nil:
	case !j.Output.Known() && asked:
		err = fmt.Errorf("%s: %s", dataset.Label(data), j.Output.Clause())
	case !j.Output.Known():
		j.Output = nil
	case j.Output.Note != "":
		r.notef("warning: %s", j.Output.Note)
	}
	return j, err
}

// keep takes a method's result, with its codes if it lies on p's levels.
func (j *judged) keep(y *quant.Tensor, p quant.Params) (err error) {
	if j.arrays.Output, err = y.Values(); err != nil {
		return err
	}
	q, err := y.Device().NewQuantizer(p)
	if err != nil {
		return err
	}
	defer q.Free()
	codes, errCodes := q.Codes(y)
	errAgain := q.FakeQuantize(y, nil, y)
	again, errValues := y.Values()
	if slices.Equal(again, j.arrays.Output) {
		j.arrays.Codes = codes
	}
	return cmp.Or(errCodes, errAgain, errValues)
}

// amend puts the method's figures in the place of rounding's.
func (j *judged) amend(out *quantizeJSON) {
	if j.Output != nil {
		out.OutputJSON = checkpointcmd.OutputJSONOf(j.Output)
	}
	if j.how == "" {
		return
	}
	out.Method, out.BitsPerValue, out.CodesUsed = j.how, output.Float64(j.BitsPerValue), len(slices.Compact(slices.Sorted(slices.Values(j.arrays.Codes))))
	out.MSE, out.SQNR, out.Clipped, out.Flushed = output.Float64(j.MSE), output.Float64(j.SQNR), output.Float64(j.Clipped), output.Float64(j.Flushed)
	if j.arrays.Codes == nil {
		out.Scale, out.ZeroPoint, out.TensorScale = output.Float32s{}, output.Float32s{}, nil
	}
}

// trim leaves out the arrays that say nothing of the method's result.
func (j *judged) trim(arrays []tensorfile.Array) []tensorfile.Array {
	return slices.DeleteFunc(arrays, func(a tensorfile.Array) bool {
		return j.how != "" && (a.Name == "mask" || a.Name != "output" && j.arrays.Codes == nil)
	})
}

// printSolved is the summary of a method's result.
func (r *quantizeRun) printSolved(s *tensor.Snapshot, j judged) {
	table := output.Columns(2, output.Left, output.Right).Render(
		[]string{"  output SQNR", numfmt.Decibels(j.Output.SQNR)}, []string{"  the same, by rounding", numfmt.Decibels(j.Output.Rounded)},
		[]string{"  weight SQNR", numfmt.Decibels(j.SQNR)}, []string{"  bits a value", numfmt.Brief(j.BitsPerValue)})
	r.printText(fmt.Sprintf("%s\n%s, by %s, on %s\n\n%s\n%s\n", describeInput(s.Input), describeQuantizer(s), j.how, s.Device, table, j.Output.Basis()), r.ascii)
}
