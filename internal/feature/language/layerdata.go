package language

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/quantscope/quantscope/internal/compute"
	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/feature/channels"
	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/internal/feature/tensor/dataset"
	"github.com/quantscope/quantscope/internal/job"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/nn/lm"
	"github.com/quantscope/quantscope/internal/nn/transformer"
	"github.com/quantscope/quantscope/internal/safetext"
)

// The setting data takes MODEL:LAYER with one of these after it.
const (
	weightMark = "#weight"
	inputMark  = "#input"
)

// A layer's inputs are of at most so many windows, and unless one window has more, so many values.
const maxInputWindows, maxInputValues = 8, 1 << 22

// lookUp returns the name of the model that the view runs, and a layer without its weights:
// the selected one, unless it is named. With layer auto it waits for the map.
func (s state) lookUp(env *lab.Env, layer string) (model string, l *transformer.Layer, err error) {
	m, err := lab.Cache[cache](env).open(floatSide, s.subject(), env.Dir)
	if err != nil {
		return "", nil, err
	}
	if layer = cmp.Or(layer, s.Layer); layer != Auto {
		l, err = findLayer(m.Outline, layer)
		return m.version.name, l, err
	}
	p, err := s.plan(env)
	if err != nil {
		return "", nil, lab.AsUsage(err)
	}
	measuring := newMeasuring(env, s, p)
	layers := measuring.layerMap(nil)
	return m.version.name, layers.Cells[layers.Selected].Layer, measuring.Err
}

func openWeights(env *lab.Env, s *lab.State, a lab.Action) error {
	model, l, err := stateOf(s).lookUp(env, a.Arg)
	if err != nil {
		return err
	}
	name := dataset.TensorWord(l.InFile)
	if l.Transposed || l.Heads > 0 || l.Parts != nil { // the file has it in another order
		name = l.Module() + weightMark
	}
	return stateOf(s).open(env, l, model+":"+name, tensor.QuantizeView, "The weights of %s, a row an output.")
}

func openInputs(env *lab.Env, s *lab.State, a lab.Action) error {
	model, l, err := stateOf(s).lookUp(env, a.Arg)
	if err != nil {
		return err
	}
	// A scale for each of a weight's rows would be one for each token here, and hide the channels.
	own, perRow := stateOf(s), s.Axis.Set && s.Axis.Value%2 == 0
	notice := "What %s reads, a bar for each input channel."
	var axis []lab.Assignment
	if perRow {
		notice, axis = notice+" The weights keep their axis.", []lab.Assignment{{Name: "axis", Value: "none"}}
	}
	kept := own.weightsAxis
	if own.weightsAxis = (lab.Optional[int]{}); perRow {
		kept = s.Axis
	}
	err = own.open(env, l, model+":"+l.Module()+inputMark, channels.View, notice, axis...)
	own.weightsAxis = kept
	return err
}

// restoreAxis gives the weights their axis back once the inputs are left, unless another has been chosen.
func (s state) restoreAxis(given lab.Names) {
	switch {
	case !s.weightsAxis.Set:
	case given.Any("axis", "group", "preset"):
		s.weightsAxis = lab.Optional[int]{}
	case given.Any("data") || s.OpenView().Standalone:
		s.Axis, s.weightsAxis = s.weightsAxis, lab.Optional[int]{}
	}
}

func (s state) open(env *lab.Env, l *transformer.Layer, data, view, notice string, also ...lab.Assignment) error {
	err := env.Set(s.State, append([]lab.Assignment{{Name: "data", Value: data}, {Name: "slices", Value: "false"}, {Name: "view", Value: view}}, also...)...)
	s.Layer, s.Notice = l.Module(), "" // new data has a new observer, needless to say
	s.Notify(notice, Describe(l))
	return err
}

// LayerData is the [tensor.Deriver] of a layer's weights as [out, in], and of its inputs.
func LayerData(shared *lab.State) *tensor.Derivation {
	s, spec := stateOf(shared), tensor.StateOf(shared).Data
	name, isWeight := strings.CutSuffix(spec, weightMark)
	name, isInput := strings.CutSuffix(name, inputMark)
	colon := strings.LastIndex(name, ":")
	if isWeight == isInput || colon < 1 {
		return nil
	}
	d := &tensor.Derivation{File: name[:colon]}
	if isInput {
		d.Basis = basis{text: s.calibration, context: s.Context.Value}
	}
	d.Make = func(env *lab.Env) (out dataset.Computed, err error) {
		m, err := lab.Cache[cache](env).open(floatSide, d.File, env.Dir)
		if err != nil {
			return out, err
		}
		l, err := findLayer(m.Outline, name[colon+1:])
		if err != nil {
			return out, err
		}
		if out.Tensor = l.InFile; isInput {
			out.Batch, err = inputsOf(env, shared, d.File, l)
			out.Sliced, out.ChannelAxis = true, 1
			return out, err
		}
		return out, withModel(env, shared, d.File, func(loaded *transformer.Model) (err error) {
			out.Shape = l.Shape
			out.Values, err = download(loaded, nil, loaded.Layers[l.Index].Weight)
			return err
		})
	}
	return d
}

// withModel lends a model, loaded on the lab's device. The view's jobs stop meanwhile.
func withModel(env *lab.Env, s *lab.State, name string, use func(*transformer.Model) error) error {
	c := lab.Cache[cache](env)
	m, err := c.open(floatSide, name, env.Dir)
	if err != nil {
		return err
	}
	c.jobs.Pause()
	c.jobs.Lock()
	defer c.jobs.Unlock()
	if err := c.engine.load(env.Ctx, m, s.Device); err != nil {
		return err
	}
	return use(c.engine.model)
}

// inputsOf returns what a layer of the float model reads on the start of the calibration text, as [windows, tokens, in].
func inputsOf(env *lab.Env, shared *lab.State, model string, l *transformer.Layer) (inputs lab.Batch, err error) {
	if l.Index == 0 {
		return inputs, lab.UsageErrorf("the embedding reads tokens, not activations")
	}
	s, c := stateOf(shared), lab.Cache[cache](env)
	m, err := c.open(floatSide, model, env.Dir)
	if err != nil {
		return inputs, err
	}
	length := s.ContextFor(m.MaxContext)
	text, err := c.cut(&c.observed, m, basis{m.version, s.calibration, length, min(max(maxInputValues/length/l.Weight.Cols, 1), maxInputWindows)})
	if err != nil {
		return inputs, lab.AsUsage(fmt.Errorf("calibration: %w", err))
	}
	n := text.cut.Windows()
	inputs.Shape = []int{n, length, l.Weight.Cols}
	err = withModel(env, shared, model, func(loaded *transformer.Model) (err error) {
		for i := 0; err == nil && i < n; i++ {
			inputs.Values, err = appendInput(job.Part(env.Ctx, i, n), inputs.Values, loaded, l, text.cut.Slice(i, i+1))
		}
		return err
	})
	return inputs, err
}

// appendInput runs a window only as far as the layer.
func appendInput(ctx context.Context, values []float32, m *transformer.Model, l *transformer.Layer, window lm.Text) ([]float32, error) {
	seen := errors.New("the input has been seen")
	err := lm.Watch(ctx, m, window, func(reader *transformer.Layer, x device.Matrix) (err error) {
		if reader.Index != l.Shares.Index {
			return nil
		}
		values, err = download(m, values, x)
		return cmp.Or(err, seen)
	})
	if !errors.Is(err, seen) {
		return nil, cmp.Or(err, fmt.Errorf("%s was never run", safetext.Line(l.Name)))
	}
	return values, nil
}

// download appends the values of a matrix that is no window of a wider one.
func download(m *transformer.Model, values []float32, x device.Matrix) ([]float32, error) {
	n := x.Rows * x.Cols
	values = append(values, make([]float32, n)...)
	return values, compute.KernelsOf(m.Device).Download(device.Bytes(values[len(values)-n:]), x.Data.Slice(0, 4*n))
}
