package lm

import (
	"context"
	"errors"
	"fmt"

	"github.com/quantscope/quantscope/internal/checkpoint"
	"github.com/quantscope/quantscope/internal/compute"
	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/job"
	"github.com/quantscope/quantscope/internal/nn/transformer"
	"github.com/quantscope/quantscope/internal/ptq"
	"github.com/quantscope/quantscope/quant"
)

// Side is one side of a comparison: a loaded model, with changes or without.
type Side struct {
	Model *transformer.Model
	transformer.Changes
}

// Recipe says how to quantize a model.
type Recipe struct {
	// Weights has a choice for each [transformer.Layer.Index] whose weight is quantized.
	Weights map[int]checkpoint.Choice
	// Method is for those inside the blocks. The embedding and the head are rounded.
	Method ptq.Method
	// Inputs has those whose input is, by Activations.
	Inputs map[int]bool
	// Activations has a scale for each token, unless Static gives each layer one, from the calibration text.
	Activations quant.ObserverConfig
	Static      bool
	// KV, unless it is the zero value, has a scale for each head of each token.
	KV quant.ObserverConfig
}

// NeedsCalibration reports whether [Quantized.Follow] reads the calibration text.
func (r Recipe) NeedsCalibration() bool {
	return r.Static && len(r.Inputs) > 0 || r.Method.NeedsInputs() && len(r.Weights)+len(r.Inputs) > 0
}

// Size returns the bits a value of the quantized weights, and the bytes of the
// whole model, in which the rest stays as it is stored.
func (r Recipe) Size(m *transformer.Model) (bitsPerValue float64, bytes int64) {
	var bits, values float64
	rest := m.StoredBytes
	for _, l := range m.Layers {
		c, quantized := r.Weights[l.Index]
		other, both := r.Weights[m.Embedding().Index]
		tied := m.Head().Tied != ""
		if !quantized || l == m.Head() && tied && both && other == c { // one copy serves both
			continue
		}
		bits, values = bits+c.BitsPerValue(l.Shape)*float64(l.Len()), values+float64(l.Len())
		// A tied matrix leaves the file only when neither of its uses is float.
		if _, head := r.Weights[m.Head().Index]; !tied || l.Block >= 0 || l == m.Embedding() && head {
			rest -= l.Bytes
		}
	}
	return bits / values, rest + int64(bits/8)
}

// Quantized is a model's quantized copy. It follows one recipe after another,
// and redoes only what has changed. It serves one goroutine.
type Quantized struct {
	model   *transformer.Model
	rounder *ptq.Rounder
	weights []weight

	solved     solved
	transforms map[*transformer.Layer]ptq.Transform

	// The static quantizers go by the first layer to read an input.
	static     map[*transformer.Layer]*quant.Quantizer
	calibrated quant.ObserverConfig
	seen       Text
	input      compute.Scratch
}

type weight struct {
	memory compute.Scratch
	matrix device.Matrix     // has no rows until it is whole
	choice checkpoint.Choice // the zero value if it is a method's result
}

// NewQuantized allocates nothing yet.
func NewQuantized(m *transformer.Model) *Quantized {
	q := &Quantized{model: m, rounder: ptq.NewRounder(m.Device), input: compute.NewScratch(m.Device)}
	for range m.Layers {
		q.weights = append(q.weights, weight{memory: compute.NewScratch(m.Device)})
	}
	return q
}

// Free releases the copy.
func (q *Quantized) Free() {
	for i := range q.weights {
		q.weights[i].memory.Free()
	}
	q.forgetRanges()
	q.rounder.Free()
	q.input.Free()
}

// Follow returns the model under a recipe, which is good until the next call. Only some need the calibration text.
func (q *Quantized) Follow(ctx context.Context, r Recipe, calibration Text) (Side, error) {
	side := Side{q.model, transformer.Changes{Weights: make([]device.Matrix, len(q.weights))}}
	if err := q.solve(ctx, r, calibration); err != nil {
		return Side{}, err
	}
	for i, l := range q.model.Layers {
		c, quantized := r.Weights[i]
		if w := &q.weights[i]; r.treats(l) {
			side.Weights[i] = w.matrix
		} else if other, both := r.Weights[0]; quantized && both && other == c && l == q.model.Head() && l.Tied != "" {
			side.Weights[i] = side.Weights[0] // the embedding's copy serves both
		} else if quantized {
			if err := job.Step(ctx, i, len(q.weights)); err != nil {
				return Side{}, err
			}
			if err := q.round(w, l, c); err != nil {
				return Side{}, fmt.Errorf("%s: %w", l.Name, err)
			}
			side.Weights[i] = w.matrix
		}
	}
	if len(r.Inputs) > 0 || len(q.transforms) > 0 {
		if len(r.Inputs) > 0 && r.Static {
			if err := q.calibrate(ctx, r.Activations, calibration); err != nil {
				return Side{}, err
			}
		}
		side.Input = func(l *transformer.Layer, x device.Matrix) (device.Matrix, error) { return q.roundInput(&r, l, x) }
	}
	if r.KV != (quant.ObserverConfig{}) {
		c := dynamic(r.KV, quant.PerGroup(q.model.HeadSize))
		side.KV = func(_ int, k, v device.Matrix) error {
			return errors.Join(q.rounder.Round(k, k, c), q.rounder.Round(v, v, c))
		}
	}
	return side, nil
}

func (q *Quantized) round(w *weight, l *transformer.Layer, c checkpoint.Choice) error {
	if w.matrix.Rows > 0 && w.choice == c {
		return nil
	}
	w.matrix = device.Matrix{}
	m, err := w.memory.Matrix(l.Weight.Rows, l.Weight.Cols)
	if err == nil {
		err = q.rounder.Round(m, l.Weight, c)
	}
	if err == nil {
		w.matrix, w.choice = m, c
	}
	return err
}

// dynamic takes each range from the extremes, since a model that is running has no time to search.
func dynamic(config quant.ObserverConfig, g quant.Granularity) checkpoint.Choice {
	return checkpoint.Choice{ObserverConfig: quant.ObserverConfig{Method: quant.MinMax, Grid: config.Grid, Symmetric: config.Symmetric, Granularity: g}}
}

func (q *Quantized) roundInput(r *Recipe, l *transformer.Layer, x device.Matrix) (device.Matrix, error) {
	x, err := q.transformInput(l, x)
	if err != nil || !r.Inputs[l.Index] {
		return x, err
	}
	y, err := q.input.Matrix(x.Rows, x.Cols)
	switch d := q.model.Device; {
	case err != nil:
		return y, err
	case r.Static:
		return y, q.static[l.Shares].FakeQuantize(ptq.Tensor(d, y), nil, ptq.Tensor(d, x))
	}
	return y, q.rounder.Round(y, x, dynamic(r.Activations, quant.PerChannel(0)))
}

// calibrate gives each input of the float model an observer, and streams the text through them, a window a batch.
func (q *Quantized) calibrate(ctx context.Context, config quant.ObserverConfig, text Text) error {
	config.Granularity = quant.PerTensor()
	if q.static != nil && q.calibrated == config && q.seen.equal(text) {
		return nil
	}
	q.forgetRanges()
	d, observers := q.model.Device, map[*transformer.Layer]*quant.Observer{}
	defer func() {
		for _, o := range observers {
			o.Free()
		}
	}()
	err := Watch(ctx, q.model, text, func(l *transformer.Layer, x device.Matrix) (err error) {
		if observers[l] == nil {
			if observers[l], err = d.NewObserver(config); err != nil {
				return err
			}
		}
		if x, err = q.transformInput(q.solved.firstTreated(q.model, l), x); err != nil {
			return err
		}
		return observers[l].Observe(ptq.Tensor(d, x))
	})
	q.static = map[*transformer.Layer]*quant.Quantizer{}
	for l, o := range observers {
		var p quant.Params
		if err == nil {
			p, err = o.Params()
		}
		if err == nil {
			q.static[l], err = d.NewQuantizer(p)
		}
	}
	if q.calibrated, q.seen = config, text; err != nil {
		q.forgetRanges()
	}
	return err
}

// StaticInput returns the parameters of a layer's input, after a recipe with static activations.
func (q *Quantized) StaticInput(l *transformer.Layer) (quant.Params, error) {
	return q.static[l.Shares].Params()
}

func (q *Quantized) forgetRanges() {
	for _, quantizer := range q.static {
		quantizer.Free()
	}
	q.static = nil
}

// Watch runs the float model over a text, and shows see each distinct input of
// its linear layers, with the first layer that reads it. x is one window, and lasts for the call.
func Watch(ctx context.Context, m *transformer.Model, text Text, see func(l *transformer.Layer, x device.Matrix) error) error {
	p, err := m.NewPass(text.Context, text.Context)
	if err != nil {
		return err
	}
	defer p.Free()
	p.Input = func(l *transformer.Layer, x device.Matrix) (_ device.Matrix, err error) {
		if l.Shares == l {
			err = see(l, x)
		}
		return x, err
	}
	stream := transformer.Stream{Matrix: p.Matrix(text.Context, m.Width), Sequences: 1}
	err = p.Err
	for i := 0; err == nil && i < text.Windows(); i++ {
		if err = p.Run(job.Part(ctx, i, text.Windows()), stream, text.Slice(i, i+1).Tokens); err == nil {
			err = p.ShowHead(stream.Matrix)
		}
	}
	return err
}
