package lm

import (
	"cmp"
	"context"

	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/job"
	"github.com/quantscope/quantscope/internal/nn/transformer"
	"github.com/quantscope/quantscope/internal/ptq"
)

// Only returns the float model with one layer's weight and input taken from the side.
func (s Side) Only(float *transformer.Model, layer int) Side {
	only := Side{float, transformer.Changes{Weights: make([]device.Matrix, layer+1)}}
	if only.Weights[layer] = s.Model.Layers[layer].Weight; layer < len(s.Weights) && s.Weights[layer].Rows > 0 {
		only.Weights[layer] = s.Weights[layer]
	}
	if s.Input != nil {
		only.Input = func(l *transformer.Layer, x device.Matrix) (device.Matrix, error) {
			if l.Index != layer {
				return x, nil
			}
			return s.Input(l, x)
		}
	}
	return only
}

// Sensitivity scores a batch with one layer at a time taken from the side, and
// the rest float. The layers' indices must rise, so that the float blocks before each run only once.
func (e *Evaluator) Sensitivity(ctx context.Context, side Side, batch int, layers []int, emit func(layer int, scores []device.TokenScore)) error {
	quiet := job.Quiet(ctx)
	reference, err := e.reference(quiet, batch)
	text, float := e.Batch(batch), Side{Model: e.model}
	before, trial := e.stream(0, text), e.stream(1, text)
	if err == nil {
		err = e.embed(float, before, text)
	}
	ran := 0 // the blocks that before has been through
	for i := 0; err == nil && i < len(layers); i++ {
		l, only := e.model.Layers[layers[i]], side.Only(e.model, layers[i])
		from := max(l.Block, 0)
		if l == e.model.Head() {
			from = e.model.Blocks
		}
		err = cmp.Or(job.Step(ctx, i, len(layers)), e.blocks(ctx, float, before, ran, from), e.kernels.Copy(trial.Data, before.Data))
		if ran = from; err == nil && l == e.model.Embedding() {
			err = e.embed(only, trial, text)
		}
		if err = cmp.Or(err, e.blocks(ctx, only, trial, from, e.model.Blocks)); err == nil {
			_, err = e.gather(1, text)
		}
		var scores []device.TokenScore
		if err == nil {
			scores, err = e.score(ctx, only, batch, reference)
		}
		if err == nil {
			emit(l.Index, scores)
		}
	}
	return err
}

func (e *Evaluator) embed(side Side, s transformer.Stream, text Text) error {
	p, err := e.pass(side)
	if err != nil {
		return err
	}
	return p.Embed(s, text.Tokens)
}

func (e *Evaluator) blocks(ctx context.Context, side Side, s transformer.Stream, from, to int) error {
	p, err := e.pass(side)
	for i := from; err == nil && i < to; i++ {
		if err = ctx.Err(); err == nil {
			err = p.Block(i, s)
		}
	}
	return err
}

// BuildUp returns the SQNR, in decibels, of the side's residual stream after each
// block. It counts the scored tokens alone: a window's first is often so large that it would hide the rest.
func (e *Evaluator) BuildUp(ctx context.Context, side Side, batch int) (sqnr []float64, err error) {
	text, sides := e.Batch(batch), []Side{{Model: e.model}, side}
	signal, noise := make([]device.ColumnSums, e.model.Width), make([]device.ColumnSums, e.model.Width)
	err = cmp.Or(e.embed(sides[0], e.stream(0, text), text), e.embed(side, e.stream(1, text), text))
	for block := 0; err == nil && block < e.model.Blocks; block++ {
		var outputs [2]device.Matrix
		for i := range sides {
			if err = cmp.Or(job.Step(ctx, block, e.model.Blocks), e.blocks(ctx, sides[i], e.stream(i, text), block, block+1)); err == nil {
				outputs[i], err = e.gather(i, text)
			}
			if err != nil {
				return nil, err
			}
		}
		err = cmp.Or(e.kernels.SumColumns(signal, outputs[0], device.Matrix{}), e.kernels.SumColumns(noise, outputs[1], outputs[0]))
		sqnr = append(sqnr, ptq.SQNR(signal, noise))
	}
	return sqnr, err
}
