// Package export writes a quantized language model as a compressed-tensors folder.
package export

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/quantscope/quantscope/internal/checkpoint/names"
	"github.com/quantscope/quantscope/internal/compute"
	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/compute/formula"
	"github.com/quantscope/quantscope/internal/job"
	"github.com/quantscope/quantscope/internal/nn/lm"
	"github.com/quantscope/quantscope/internal/nn/pretrained"
	"github.com/quantscope/quantscope/internal/nn/transformer"
	"github.com/quantscope/quantscope/internal/ptq"
	"github.com/quantscope/quantscope/internal/tensorfile"
	"github.com/quantscope/quantscope/internal/tensorfile/strided"
	"github.com/quantscope/quantscope/quant"
)

// Export is a model and a recipe that the format can express.
type Export struct {
	// Notes say where the folder is not what one would take it to be.
	Notes []string

	source  *pretrained.Model
	recipe  lm.Recipe
	schemes map[int]scheme // by layer index
	tied    bool           // the folder's head is its embedding
	bigCode bool
	// dtype is what transformers is to run in. It rounds the scales to that.
	dtype string
	// shardBytes is about as much as is held in memory, and as a file takes.
	shardBytes int64
}

// New refuses, by name, what the format cannot express. It reads no weights.
func New(source *pretrained.Model, r lm.Recipe) (*Export, error) {
	m := source.Outline
	e := &Export{source: source, recipe: r, schemes: map[int]scheme{}, bigCode: m.Architecture == "gpt2", dtype: "float32", shardBytes: 500e6}
	switch {
	case source.File.Format() == "gguf":
		return nil, errors.New("a GGUF file has no config.json and no tokenizer files to export; give the model's Hugging Face folder")
	case r.Method.Rotate:
		return nil, errors.New("rotate cannot be exported: transformers would not rotate the layers' inputs")
	case r.KV != quant.ObserverConfig{}:
		return nil, errors.New("kv-bits cannot be exported: it is the program that runs a model that gives each head of each token a scale")
	case len(r.Weights) == 0:
		return nil, errors.New("no layer is quantized, so there is nothing to export")
	}
	if e.bigCode {
		e.note("GPT-2 is written as GPTBigCode without multi-query attention. That is the same network with Linear layers, " +
			"and compressed-tensors passes over GPT-2's Conv1D layers.")
	}
	for _, l := range m.Layers {
		if err := e.choose(l); err != nil {
			return nil, fmt.Errorf("compressed-tensors cannot hold %w", err)
		}
	}
	_, embedding := r.Weights[m.Embedding().Index]
	_, head := r.Weights[m.Head().Index]
	if e.tied = m.Head().Tied != "" && !embedding && !head; m.Head().Tied != "" && embedding && head {
		e.note("transformers ties only float weights, so the head is stored apart from the embedding.")
	}
	if rescales(r) {
		e.note("The inputs' scales are folded into the norms and the rows that make those inputs.")
	}
	return e, nil
}

func (e *Export) choose(l *transformer.Layer) (err error) {
	c, quantized := e.recipe.Weights[l.Index]
	if !quantized {
		return nil
	}
	var inputs arguments
	if e.recipe.Inputs[l.Index] {
		if inputs, err = inputsOf(e.recipe); err != nil {
			return err
		}
	}
	s, err := schemeOf(c, l.Shape, inputs, rescalesRows(e.recipe, e.source.Outline, l))
	if l.Kind == "embedding" && err == nil { // transformers fails on one that is packed
		if isFP4(c.Format) {
			return fmt.Errorf("an embedding in %v that transformers loads", c.Format)
		} else if s.Format == packedInts {
			s.Format = plainInts
		}
		if s.Weights.Bits < 8 {
			e.note("transformers loads no packed embedding, so each of its codes takes a byte.")
		}
	}
	if isFP4(c.Format) {
		e.dtype = "bfloat16"
		e.note("transformers runs FP4 only in bfloat16, so its figures differ a little from eval's.")
	}
	if e.schemes[l.Index] = s; s.Weights.Strategy == "channel" && c.Granularity == quant.PerTensor() {
		e.note("A weight whose rows are rescaled has a scale for each row, in place of its one.")
	} else if s.Weights.Strategy == "block" {
		e.note("Short groups and columns' scales are stored as blocks, which runtimes other than transformers may refuse.")
	}
	return err
}

func (e *Export) note(text string) {
	if !slices.Contains(e.Notes, text) {
		e.Notes = append(e.Notes, text)
	}
}

// writing is one call of Write.
type writing struct {
	*Export
	model     *transformer.Model
	quantized *lm.Quantized
	side      lm.Side
	file      *names.Model
	folded    map[string]factors
	rounder   *ptq.Rounder
	scratch   compute.Scratch
}

// Write fills an empty folder, a tensor at a time. side is what q gave for the recipe.
func (e *Export) Write(ctx context.Context, folder string, q *lm.Quantized, side lm.Side) error {
	m := side.Model
	w := &writing{e, m, q, side, names.Of(e.source.File), fold(m, q), ptq.NewRounder(m.Device), compute.NewScratch(m.Device)}
	defer w.rounder.Free()
	defer w.scratch.Free()
	tensors, out := m.Tensors(), shards{folder: folder, limit: e.shardBytes}
	if m.Head().Tied != "" && !e.tied {
		tensors = append(tensors, m.Head().Tensor)
	}
	for i, t := range tensors {
		if err := job.Step(ctx, i, len(tensors)); err != nil {
			return err
		}
		arrays, err := w.arrays(t)
		if err != nil {
			return fmt.Errorf("%s: %w", t.Name, err)
		}
		if err := out.add(arrays); err != nil {
			return err
		}
	}
	return cmp.Or(out.finish(), e.writeConfig(folder), e.copyCompanions(folder), ctx.Err())
}

func (w *writing) arrays(t names.Tensor) ([]tensorfile.Array, error) {
	values, err := w.file.Read(nil, t.Name)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(values, func(v float32) bool { return !formula.Finite(v) }) {
		return nil, errors.New("it holds NaN or Inf")
	}
	i := slices.IndexFunc(w.model.Layers, func(l *transformer.Layer) bool { return l.Name == t.Name })
	if _, quantized := w.schemes[i]; quantized {
		return w.layer(w.model.Layers[i], values)
	}
	f, rescaled := w.folded[t.Name]
	f.apply(values, t.Shape[0])
	if values = byHead(w.Export, t.Name, values); rescaled {
		t.DType = "float32" // which keeps the product what it was
	}
	return []tensorfile.Array{{Name: w.wrapped(t.Name), Shape: t.Shape, Data: narrowed(values, t.DType)}}, nil
}

// layer encodes a quantized weight, with values as its room. Every method takes its levels
// from the transformed float weight, so fitting them again gives the same.
func (w *writing) layer(l *transformer.Layer, values []float32) ([]tensorfile.Array, error) {
	float, err := w.scratch.Matrix(l.Weight.Rows, l.Weight.Cols)
	if err == nil {
		err = w.rounder.TransformWeight(float, l.Weight, w.quantized.Transform(l))
	}
	if err != nil {
		return nil, err
	}
	levels, err := w.rounder.Levels(float, w.recipe.Weights[l.Index])
	if err = cmp.Or(err, compute.KernelsOf(w.model.Device).Download(device.Bytes(values), w.side.Weights[l.Index].Data)); err != nil {
		return nil, err
	}
	s, name := w.schemes[l.Index], w.wrapped(module(l))
	coded, err := encode(s, values, l.Weight.Rows, levels, w.folded[l.Name].rows)
	if err != nil {
		return nil, err
	}
	if coded.codes = byHead(w.Export, l.Name, coded.codes); coded.down > 1 {
		coded.scales, coded.zeros = byHead(w.Export, l.Name, coded.scales), byHead(w.Export, l.Name, coded.zeros)
	}
	if !w.recipe.Static || !w.recipe.Inputs[l.Index] {
		return coded.arrays(name), nil
	}
	p, err := w.quantized.StaticInput(l)
	if err != nil {
		return nil, err
	}
	return append(coded.arrays(name), staticInput(name, s.Inputs, p)...), nil
}

// byHead puts c_attn's rows in GPTBigCode's order: each head's q, k and v together.
func byHead[T any](e *Export, name string, values []T) []T {
	if !e.bigCode || !strings.Contains(name, ".c_attn.") {
		return values
	}
	return strided.TransposeRuns(values, 3, e.source.Heads)
}

// wrapped returns the name that a model with a head has in transformers.
func (e *Export) wrapped(name string) string {
	switch {
	case strings.HasPrefix(name, "lm_head"):
		return name
	case e.bigCode:
		return "transformer." + name
	}
	return "model." + name
}
