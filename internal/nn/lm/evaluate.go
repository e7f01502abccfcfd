package lm

import (
	"cmp"
	"context"
	"fmt"

	"github.com/quantscope/quantscope/internal/compute"
	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/job"
	"github.com/quantscope/quantscope/internal/nn/transformer"
	"github.com/quantscope/quantscope/quant"
)

// These bound an evaluator's memory, however long the text.
const (
	cpuBatch, gpuBatch = 1 << 9, 1 << 12 // tokens that run together, unless a window is longer
	cpuLogits          = 1 << 24         // that each side holds at once
	gpuLogits          = 1 << 27
	keptOutputs        = 1 << 23 // values of the float model's outputs that are kept between comparisons
)

// Evaluator compares other sides with the float model on one text, a batch of
// windows at a time. It serves one goroutine.
type Evaluator struct {
	Text    Text
	model   *transformer.Model
	kernels device.Kernels
	windows int // in a batch
	kept    int // values of references
	passes  map[*transformer.Model]*transformer.Pass

	memory compute.Arena
	// Each pair has the float model's first. outputs are the scored rows of the streams.
	streams, outputs, logits [2]device.Matrix
	scored, targets          device.Buffer

	references map[int][]float32 // the float model's outputs, by batch
	held       [2]int            // the batch and the first row of logits[0]
}

// NewEvaluator makes room on the model's device.
func NewEvaluator(m *transformer.Model, text Text) (*Evaluator, error) {
	tokens, logits, kept := gpuBatch, gpuLogits, keptOutputs
	if m.Device == quant.CPU() { // these take less than half the room of a model of GPT-2's size or more
		tokens, logits, kept = cpuBatch, min(max(m.Parameters/10, cpuLogits/4), cpuLogits), min(max(m.Parameters/64, kept/8), kept)
	}
	e := &Evaluator{
		Text: text, model: m, kernels: compute.KernelsOf(m.Device), memory: compute.NewArena(m.Device),
		windows: min(max(tokens/text.Context, 1), text.Windows()), held: [2]int{-1}, kept: kept,
		passes: map[*transformer.Model]*transformer.Pass{}, references: map[int][]float32{},
	}
	scored := e.Batch(0).Scored()
	for side := range 2 {
		e.streams[side], e.outputs[side] = e.memory.Matrix(e.windows*text.Context, m.Width), e.memory.Matrix(len(scored), m.Width)
		e.logits[side] = e.memory.Matrix(min(len(scored), max(logits/m.Vocabulary, 1)), m.Vocabulary)
	}
	e.scored, e.targets = e.memory.Upload(device.Bytes(scored), 1).Data, e.memory.Matrix(len(scored), 1).Data
	if err := e.memory.Err; err != nil {
		e.Free()
		return nil, err
	}
	return e, nil
}

// Free releases the evaluator's memory, and not the models'.
func (e *Evaluator) Free() {
	for _, p := range e.passes {
		p.Free()
	}
	e.memory.Free()
}

// Batches returns their number.
func (e *Evaluator) Batches() int { return (e.Text.Windows() + e.windows - 1) / e.windows }

// Batch returns a batch's windows.
func (e *Evaluator) Batch(i int) Text { return e.Text.Slice(i*e.windows, (i+1)*e.windows) }

// Comparison is what two sides predict at each of a batch's [Text.Scored] positions.
type Comparison struct {
	Text   Text
	Scores []device.TokenScore
	// outputs are the last block's, for [Evaluator.Predict].
	outputs [2][]float32
}

// Evaluate compares a side on the whole text.
func (e *Evaluator) Evaluate(ctx context.Context, side Side) (totals Totals, err error) {
	for batch := range e.Batches() {
		c, err := e.Compare(job.Part(ctx, batch, e.Batches()), side, batch)
		if err != nil {
			return Totals{}, err
		}
		totals.Add(c.Scores)
	}
	return totals, nil
}

// Compare runs a side on one batch. The float model runs only if its outputs are not kept.
func (e *Evaluator) Compare(ctx context.Context, side Side, batch int) (c Comparison, err error) {
	c.Text = e.Batch(batch)
	if c.outputs[0] = e.references[batch]; c.outputs[0] == nil {
		if c.outputs[0], err = e.reference(job.Part(ctx, 0, 2), batch); err != nil {
			return c, err
		}
		ctx = job.Part(ctx, 1, 2)
	}
	if c.outputs[1], err = e.run(ctx, side, c.Text); err == nil {
		c.Scores, err = e.score(ctx, side, batch, c.outputs[0])
	}
	return c, err
}

func (e *Evaluator) reference(ctx context.Context, batch int) (outputs []float32, err error) {
	if outputs = e.references[batch]; outputs == nil {
		outputs, err = e.run(ctx, Side{Model: e.model}, e.Batch(batch))
	}
	if err == nil && (batch == 0 || (batch+1)*len(outputs) <= e.kept) {
		e.references[batch] = outputs
	}
	return outputs, err
}

// pass returns the side's model's pass, set to the side's changes.
func (e *Evaluator) pass(side Side) (p *transformer.Pass, err error) {
	if m := side.Model; m.Width != e.model.Width || m.Vocabulary != e.model.Vocabulary || m.Blocks != e.model.Blocks {
		return nil, fmt.Errorf("the models differ: %d blocks of width %d with %d tokens, and %d of %d with %d",
			e.model.Blocks, e.model.Width, e.model.Vocabulary, m.Blocks, m.Width, m.Vocabulary)
	}
	if p = e.passes[side.Model]; p == nil {
		if p, err = side.Model.NewPass(e.streams[0].Rows, e.Text.Context); err != nil {
			return nil, err
		}
		e.passes[side.Model] = p
	}
	p.Changes = side.Changes
	return p, nil
}

func firstRows(m device.Matrix, rows int) device.Matrix { return m.Window(0, rows, 0, m.Cols) }

func (e *Evaluator) stream(side int, text Text) transformer.Stream {
	return transformer.Stream{Matrix: firstRows(e.streams[side], len(text.Tokens)), Sequences: text.Windows()}
}

// gather copies the scored rows of a stream to its outputs.
func (e *Evaluator) gather(side int, text Text) (device.Matrix, error) {
	outputs := firstRows(e.outputs[side], e.outputs[side].Rows/e.windows*text.Windows())
	return outputs, e.kernels.Gather(outputs, e.stream(side, text).Matrix, e.scored.Slice(0, 4*outputs.Rows), false)
}

// run leaves a side's outputs second in their pair, and returns a copy.
func (e *Evaluator) run(ctx context.Context, side Side, text Text) ([]float32, error) {
	p, err := e.pass(side)
	if err == nil {
		err = p.Run(ctx, e.stream(1, text), text.Tokens)
	}
	if err != nil {
		return nil, err
	}
	outputs, err := e.gather(1, text)
	values := make([]float32, outputs.Rows*outputs.Cols)
	return values, cmp.Or(err, e.kernels.Download(device.Bytes(values), outputs.Data))
}

func (e *Evaluator) head(side Side, logits, outputs device.Matrix) error {
	p, err := e.pass(side)
	if err != nil {
		return err
	}
	return p.Logits(logits, outputs)
}

// score compares the outputs that run has left with the float model's.
func (e *Evaluator) score(ctx context.Context, side Side, batch int, reference []float32) ([]device.TokenScore, error) {
	text := e.Batch(batch)
	targets := text.Scored()
	for i, position := range targets {
		targets[i] = text.Tokens[position+1]
	}
	scores := make([]device.TokenScore, len(targets))
	err := cmp.Or(
		e.kernels.Upload(e.targets.Slice(0, 4*len(targets)), device.Bytes(targets)),
		e.kernels.Upload(firstRows(e.outputs[0], len(targets)).Data, device.Bytes(reference)),
	)
	for first := 0; err == nil && first < len(scores); first += e.logits[0].Rows {
		n := min(e.logits[0].Rows, len(scores)-first)
		want, got := firstRows(e.logits[0], n), firstRows(e.logits[1], n)
		if here := [2]int{batch, first}; e.held != here {
			e.held = [2]int{-1}
			if err = e.head(Side{Model: e.model}, want, e.outputs[0].Window(first, n, 0, e.model.Width)); err != nil {
				break
			}
			e.held = here
		}
		if err = cmp.Or(ctx.Err(), e.head(side, got, e.outputs[1].Window(first, n, 0, e.model.Width))); err == nil {
			err = e.kernels.Score(scores[first:][:n], want, got, e.targets.Slice(4*first, 4*n))
		}
	}
	return scores, err
}

// Predict returns the float model's logits and the side's for one of a comparison's scores.
func (e *Evaluator) Predict(side Side, c Comparison, index int) (logits [2][]float32, err error) {
	output, onDevice := firstRows(e.outputs[1], 1), firstRows(e.logits[1], 1)
	for i, each := range []Side{{Model: e.model}, side} {
		logits[i] = make([]float32, e.model.Vocabulary)
		err = cmp.Or(err,
			e.kernels.Upload(output.Data, device.Bytes(c.outputs[i][index*output.Cols:][:output.Cols])),
			e.head(each, onDevice, output),
			e.kernels.Download(device.Bytes(logits[i]), onDevice.Data),
		)
	}
	return logits, err
}
