package lm

import (
	"context"
	"errors"
	"fmt"
	"maps"

	"github.com/quantscope/quantscope/internal/checkpoint"
	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/job"
	"github.com/quantscope/quantscope/internal/nn/transformer"
	"github.com/quantscope/quantscope/internal/ptq"
)

// solved is what the methods' results depend on.
type solved struct {
	Recipe
	text Text
}

// treats reports whether a layer's weight goes through the recipe's method.
func (r Recipe) treats(l *transformer.Layer) bool {
	_, quantized := r.Weights[l.Index]
	return r.Method != ptq.Method{} && l.Block >= 0 && (quantized || r.Inputs[l.Index])
}

// treated returns those of the layers that share first's input.
func (r Recipe) treated(m *transformer.Model, first *transformer.Layer) (layers []*transformer.Layer) {
	for _, l := range m.Layers[first.Index:] {
		if l.Shares == first && r.treats(l) {
			layers = append(layers, l)
		}
	}
	return layers
}

// firstTreated returns a layer that has the transform of first's input, or else first.
func (r Recipe) firstTreated(m *transformer.Model, first *transformer.Layer) *transformer.Layer {
	return append(r.treated(m, first), first)[0]
}

// Fitted returns the part of a calibration text that the methods use. It runs as one
// batch, so it has a limit, which grows with the number of channels to be fitted.
func Fitted(c *transformer.Config, text Text) Text {
	return text.Slice(0, max(max(1<<14, 4*c.MLPWidth)/text.Context, 1))
}

// solve applies the method in one pass over the calibration text. Each layer is
// quantized as its input arrives, so it is fitted to what the quantized layers before it give.
func (q *Quantized) solve(ctx context.Context, r Recipe, text Text) (err error) {
	if !r.Method.NeedsInputs() {
		text = Text{}
	}
	if was := q.solved; was.Method == r.Method && (r.Method == ptq.Method{} ||
		maps.Equal(was.Weights, r.Weights) && was.text.equal(text) && was.sameLayers(r, q.model)) {
		return nil
	}
	q.forgetRanges()
	q.solved, q.transforms = solved{}, map[*transformer.Layer]ptq.Transform{}
	var last *transformer.Layer
	for _, l := range q.model.Layers {
		if r.treats(l) {
			last = l
		}
	}
	switch {
	case last == nil:
	case r.Method.NeedsInputs():
		err = q.solveOnText(ctx, r, text, last)
	default:
		for i := 0; err == nil && i <= last.Index; i++ {
			err = q.solveInput(job.Part(ctx, i, last.Index+1), r, q.model.Layers[i], device.Matrix{})
		}
	}
	if err != nil {
		q.transforms = nil
		return err
	}
	q.solved = solved{r, text}
	return nil
}

func (r Recipe) sameLayers(other Recipe, m *transformer.Model) bool {
	for _, l := range m.Layers {
		if r.treats(l) != other.treats(l) {
			return false
		}
	}
	return true
}

func (q *Quantized) solveOnText(ctx context.Context, r Recipe, text Text, last *transformer.Layer) error {
	m := q.model
	if len(text.Tokens) == 0 {
		return errors.New("the method needs a calibration text")
	}
	text = Fitted(&m.Config, text)
	p, err := m.NewPass(len(text.Tokens), text.Context)
	if err != nil {
		return err
	}
	defer p.Free()
	p.Weights = make([]device.Matrix, len(m.Layers))
	p.Input = func(l *transformer.Layer, x device.Matrix) (device.Matrix, error) {
		if err := q.solveInput(job.Part(ctx, l.Index, last.Index+1), r, l, x); err != nil {
			return x, err
		}
		if l == last {
			return x, errSeen
		}
		if r.treats(l) {
			p.Weights[l.Index] = q.weights[l.Index].matrix
		}
		return q.transformInput(l, x)
	}
	stream := transformer.Stream{Matrix: p.Matrix(len(text.Tokens), m.Width), Sequences: text.Windows()}
	if err = p.Err; err == nil {
		err = p.Run(job.Quiet(ctx), stream, text.Tokens)
	}
	if errors.Is(err, errSeen) {
		return nil
	}
	return err
}

// solveInput quantizes the layers that share first's input, x.
func (q *Quantized) solveInput(ctx context.Context, r Recipe, first *transformer.Layer, x device.Matrix) error {
	layers := r.treated(q.model, first)
	if len(layers) == 0 {
		return nil
	}
	problem := ptq.Problem{X: x}
	problem.Sources, problem.Unscaled = Sources(&q.model.Config, first)
	for _, l := range layers {
		w := &q.weights[l.Index]
		w.matrix, w.choice = device.Matrix{}, checkpoint.Choice{}
		result, err := w.memory.Matrix(l.Weight.Rows, l.Weight.Cols)
		if err != nil {
			return err
		}
		each := ptq.Weight{Float: l.Weight, Result: result}
		if c, quantized := r.Weights[l.Index]; quantized {
			each.Choice = &c
		}
		problem.Weights = append(problem.Weights, each)
	}
	solution, err := q.rounder.Solve(ctx, problem, r.Method)
	if err != nil {
		return fmt.Errorf("%s: %w", first.Name, err)
	}
	for i, l := range layers {
		if q.weights[l.Index].matrix = problem.Weights[i].Result; !solution.IsIdentity() {
			q.transforms[l] = solution.Transform
		}
	}
	return job.Step(ctx, 1, 1)
}

// Sources says how a model can divide a layer's input by scales at no cost, as
// [ptq.Problem] asks. Most inputs come from a norm's weight or from up's rows.
func Sources(c *transformer.Config, l *transformer.Layer) (sources []int, unscaled bool) {
	if l.Kind == "o" && c.KVHeads < c.Heads { // heads that share their values share v's rows
		for j := range l.Weight.Cols {
			sources = append(sources, j/c.HeadSize/(c.Heads/c.KVHeads)*c.HeadSize+j%c.HeadSize)
		}
	}
	return sources, l.Kind == "down" && c.Architecture == "gpt2" // no scale passes through GELU
}

// Transform returns what the last recipe does to a layer's input, and has done to its weight.
func (q *Quantized) Transform(l *transformer.Layer) ptq.Transform { return q.transforms[l] }

func (q *Quantized) transformInput(l *transformer.Layer, x device.Matrix) (device.Matrix, error) {
	t, ok := q.transforms[l]
	if !ok {
		return x, nil
	}
	y, err := q.input.Matrix(x.Rows, x.Cols)
	if err != nil {
		return y, err
	}
	return y, q.rounder.TransformInput(y, x, t)
}

// errSeen ends a pass at the last layer that is to be solved.
var errSeen = errors.New("every input has been seen")
