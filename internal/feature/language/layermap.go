package language

import (
	"cmp"
	"context"
	"iter"
	"math"
	"slices"

	"github.com/quantscope/quantscope/internal/compute"
	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/job"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/nn/lm"
	"github.com/quantscope/quantscope/internal/nn/transformer"
	"github.com/quantscope/quantscope/internal/ptq"
)

// Map is the cost of each layer, quantized alone.
type Map struct {
	// Cells has one for each of the model's layers. Selected and Worst index it; Worst is -1 until one is measured.
	Cells           []Cell
	Selected, Worst int
	// Done of the Quantized layers are measured. Off tells that no more will be.
	Done, Quantized int
	Off             bool
	// Unavailable says why there can be no map, or is empty.
	Unavailable string
}

// Cell is one layer of the map. Its KL is NaN until it is measured.
type Cell struct {
	Freshness
	*transformer.Layer
	Quantized bool
	Tried     bool // under the present settings, so a KL of NaN is its result
	KL        lm.Estimate
	SQNR      float64 // of its weights
}

// Complete reports whether every quantized layer is measured under the present settings.
func (m *Map) Complete() bool { return m != nil && m.Quantized > 0 && m.Done == m.Quantized }

// Blank reports whether the map was turned off before it had anything to show.
func (m *Map) Blank() bool {
	return m.Off && m.Unavailable == "" && !slices.ContainsFunc(m.Cells, func(c Cell) bool { return c.Quantized && !math.IsNaN(c.KL.Mean) })
}

// Rank returns a layer's place by some harm, the most harmful first, from 1.
func (m *Map) Rank(layer int, harm func(Cell) float64) (place int) {
	for _, c := range m.Cells {
		if harm(c) > harm(m.Cells[layer]) {
			place++
		}
	}
	return place + 1
}

// trial is one layer alone on the batches so far.
type trial struct {
	totals lm.Totals
	sqnr   float64
}

// layerMap fills the places that are not measured yet from the last map, which may be nil.
func (m *measuring) layerMap(last *Map) *Map {
	layers := m.layers()
	trials, finished := run(m, &m.cache.trials, m.key, task[trial]{
		doing: "trying each layer", off: m.mapIsOff() || len(layers) == 0,
		work: func(ctx context.Context, e *engine, from int, emit func(trial)) error {
			return eachBatch(ctx, e, from/len(layers), func(ctx context.Context, batch int) (err error) {
				done, quiet := max(from-batch*len(layers), 0), job.Quiet(ctx)
				return cmp.Or(e.evaluator.Sensitivity(quiet, e.side, batch, layers[done:], func(layer int, scores []device.TokenScore) {
					var t trial
					if t.totals.Add(scores); err == nil {
						t.sqnr, err = e.weightSQNR(layer)
					}
					if done++; err == nil {
						emit(t)
						_ = job.Step(ctx, done, len(layers)) // the next layer meets the same error
					}
				}), err)
			})
		},
	})
	out := &Map{Worst: -1, Quantized: len(layers), Off: m.mapIsOff()}
	if m.unfit != nil {
		out.Unavailable, last = "No map: "+m.unfit.Error()+".", nil
	} else if len(layers) == 0 {
		out.Unavailable = "No layer is quantized."
	}
	for _, l := range m.float.Outline.Layers {
		out.Cells = append(out.Cells, Cell{Layer: l, KL: lm.Estimate{Mean: math.NaN(), Error: math.NaN()}, SQNR: math.NaN()})
	}
	for i, layer := range layers {
		c := &out.Cells[layer]
		var totals lm.Totals
		for at := i; at < len(trials); at += len(layers) {
			totals.Join(trials[at].totals)
		}
		if i < len(trials) {
			c.KL, c.SQNR, c.Tried = totals.KL(), trials[i].sqnr, true
		} else if last != nil {
			c.KL, c.SQNR, c.Stale = last.Cells[layer].KL, last.Cells[layer].SQNR, true
		}
		if c.Quantized = true; finished || totals.Tokens == len(m.tokens) {
			out.Done++
		}
		if !math.IsNaN(c.KL.Mean) && (out.Worst < 0 || c.KL.Mean > out.Cells[out.Worst].KL.Mean) {
			out.Worst = layer
		}
	}
	if l, err := findLayer(m.float.Outline, m.Layer); m.Layer != Auto && err == nil {
		out.Selected = l.Index
	} else if out.Selected = out.Worst; out.Worst < 0 {
		out.Selected = 1 // the first in a block
	}
	return out
}

func (e *engine) weightSQNR(layer int) (float64, error) {
	float, rounded := e.model.Layers[layer].Weight, e.side.Only(e.model, layer).Weights[layer]
	signal, noise := make([]device.ColumnSums, float.Cols), make([]device.ColumnSums, float.Cols)
	kernels := compute.KernelsOf(e.model.Device)
	if t := e.quantized.Transform(e.model.Layers[layer]); e.side.Model == e.model && !t.IsIdentity() {
		memory, rounder := compute.NewArena(e.model.Device), ptq.NewRounder(e.model.Device)
		defer memory.Free()
		defer rounder.Free()
		restored := memory.Matrix(float.Rows, float.Cols)
		if memory.Err != nil {
			return 0, memory.Err
		}
		if err := cmp.Or(kernels.Copy(restored.Data, rounded.Data), rounder.RestoreWeight(restored, t)); err != nil {
			return 0, err
		}
		rounded = restored
	}
	err := cmp.Or(kernels.SumColumns(signal, float, device.Matrix{}), kernels.SumColumns(noise, rounded, float))
	return ptq.SQNR(signal, noise), err
}

// LayerNames returns a model's, as completions.
func LayerNames(m *transformer.Model) iter.Seq2[string, string] {
	return func(yield func(word, name string) bool) {
		for _, l := range m.Layers {
			if name := l.Module(); !yield(name, name) {
				return
			}
		}
	}
}

func findLayer(m *transformer.Model, name string) (*transformer.Layer, error) {
	if l := m.Find(name); l != nil {
		return l, nil
	}
	return lab.LookUp("layer", name, m.Layers, (*transformer.Layer).Module)
}
