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
	asOPT   bool
	// dtype is what transformers is to run in. It rounds the scales to that.
	dtype string
	// shardBytes is about as much as is held in memory, and as a file takes.
	shardBytes int64
}

// New refuses, by name, what the format cannot express. It reads no weights.
func New(source *pretrained.Model, r lm.Recipe) (*Export, error) {
	m := source.Outline
	e := &Export{source: source, recipe: r, schemes: map[int]scheme{}, asOPT: m.Architecture == "gpt2", dtype: "float32", shardBytes: 500e6}
	switch {
	case source.File.Format() == "gguf":
		return nil, errors.New("a GGUF file has no config.json and no tokenizer files to export; give the model's Hugging Face folder")
	case r.Method.Rotate:
		return nil, errors.New("rotate cannot be exported: transformers would not rotate the layers' inputs")
	case r.KV != quant.ObserverConfig{}:
		return nil, errors.New("kv-bits cannot be exported: it is the program that runs a model that gives each head of each token a scale")
	case e.asOPT && m.Epsilon != 1e-5:
		return nil, errors.New("GPT-2 is exported as OPT, which has no layer_norm_epsilon but 1e-5")
	case len(r.Weights) == 0:
		return nil, errors.New("no layer is quantized, so there is nothing to export")
	}
	if e.asOPT {
		e.note("GPT-2 is written as an OPT model with GPT-2's activation. That is the same network in Linear layers; " +
			"compressed-tensors passes over GPT-2's own Conv1D layers.")
	}
	if len(r.Inputs) > 0 && r.Activations.Grid.Bits() < 8 {
		e.note("Activations this coarse turn a difference in a last bit into a whole step, so no two programs give quite the same figures.")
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
	s, err := schemeOf(c, []int{l.Shape[0] / len(e.modules(l)), l.Shape[1]}, inputs, rescalesRows(e.recipe, e.source.Outline, l))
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
	tensors, out := m.Tensors(), shards{folder: folder, limit: e.shardBytes, metadata: map[string]string{"format": "pt"}}
	if e.asOPT {
		out.metadata[names.ConvertedFrom] = "gpt2"
	}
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

func (w *writing) arrays(t names.Tensor) (arrays []tensorfile.Array, err error) {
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
	if rescaled {
		t.DType = "float32" // which keeps the product what it was
	}
	if w.asOPT && t.Name == names.Positions {
		values = append(make([]float32, names.OPTPadding*t.Shape[1]), values...)
	}
	parts := w.stored(t.Name)
	each := len(values) / len(parts)
	shape := append([]int{each / (t.Len() / t.Shape[0])}, t.Shape[1:]...)
	for i, name := range parts {
		arrays = append(arrays, tensorfile.Array{Name: name, Shape: shape, Data: narrowed(values[i*each:][:each], t.DType)})
	}
	return arrays, nil
}

// layer encodes a quantized weight, with values as its room. Every method takes its levels
// from the transformed float weight, so fitting them again gives the same.
func (w *writing) layer(l *transformer.Layer, values []float32) (arrays []tensorfile.Array, err error) {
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
	s, modules := w.schemes[l.Index], w.modules(l)
	rows := l.Weight.Rows / len(modules)
	for i, module := range modules {
		coded, err := encode(s, values, l.Weight.Cols, i*rows, rows, levels, w.folded[l.Name].rows)
		if err != nil {
			return nil, err
		}
		if arrays = append(arrays, coded.arrays(module)...); w.recipe.Static && w.recipe.Inputs[l.Index] {
			p, err := w.quantized.StaticInput(l)
			if err != nil {
				return nil, err
			}
			arrays = append(arrays, staticInput(module, s.Inputs, p)...)
		}
	}
	return arrays, nil
}

// stored returns a tensor's name in the folder, or those of the equal parts that its rows go to.
func (e *Export) stored(name string) []string {
	switch {
	case strings.HasPrefix(name, "lm_head."):
		return []string{name}
	case e.asOPT:
		return names.InOPT(name)
	}
	return []string{"model." + name}
}

// modules is stored for a layer.
func (e *Export) modules(l *transformer.Layer) (modules []string) {
	for _, name := range e.stored(l.Name) {
		modules = append(modules, strings.TrimSuffix(name, ".weight"))
	}
	return modules
}
