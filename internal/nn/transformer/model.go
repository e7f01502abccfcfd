package transformer

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/quantscope/quantscope/internal/checkpoint/names"
	"github.com/quantscope/quantscope/internal/compute"
	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/hostmem"
	"github.com/quantscope/quantscope/internal/job"
	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/internal/safetext"
	"github.com/quantscope/quantscope/internal/tensorfile"
	"github.com/quantscope/quantscope/quant"
)

// Layer is a linear layer, the head or the embedding.
type Layer struct {
	// Tensor has the weight's names, its shape as [out, in], and how it is stored.
	names.Tensor
	// Kind is its short name within a block, such as "q" or "down"; or "embedding" or "head".
	Kind string
	// Index is its place in [Model.Layers]. Block is -1 outside the blocks.
	Index, Block int
	// Shares is the first layer that reads the same input, which may be this one.
	Shares *Layer
	// Norm, in a block's first layer to read a norm's output, names that module.
	Norm string

	Weight device.Matrix // once loaded
	bias   device.Buffer
}

// Module returns the layer's name without ".weight": layers.0.mlp.down_proj.
func (l *Layer) Module() string { return strings.TrimSuffix(l.Name, ".weight") }

type norm struct{ weight, bias device.Buffer }

// block has either q, k and v, or all three stacked in q. Only Qwen3 has qNorm and kNorm, and GPT-2 no gate.
type block struct {
	attentionNorm, qNorm, kNorm, mlpNorm norm
	q, k, v, output, gate, up, down      *Layer
}

// Model is a transformer. Once loaded it never changes, so passes may share it.
type Model struct {
	Config
	// Layers are the embedding, every block's linear layers as they run, and the head.
	Layers []*Layer
	// Parameters counts the values and StoredBytes their size in the file, a tied head's once.
	Parameters  int
	StoredBytes int64
	Device      *quant.Device // once loaded

	positions device.Buffer // GPT-2's table
	blocks    []block
	finalNorm norm

	source  *names.Model
	tensors []slot
	part    int // of the tensors that are being listed
	memory  compute.Arena
	err     error // the first, while the tensors are listed
}

// slot is a tensor of the file, and the place for its values.
type slot struct {
	names.Tensor
	buffer *device.Buffer
	part   int // see [Model.LoadPart]
}

// Embedding returns the first layer.
func (m *Model) Embedding() *Layer { return m.Layers[0] }

// Head returns the last layer. Its Tied is set if its weight is the embedding's.
func (m *Model) Head() *Layer { return m.Layers[len(m.Layers)-1] }

// Find returns a layer by its module's name or its weight's, here or in the file; or nil.
func (m *Model) Find(name string) *Layer {
	for _, l := range m.Layers {
		if slices.Contains([]string{l.Name, l.Module(), l.InFile}, name) || name+".weight" == l.InFile {
			return l
		}
	}
	return nil
}

// Tensors lists all that the model reads from its file, without a tied head.
func (m *Model) Tensors() (tensors []names.Tensor) {
	for _, t := range m.tensors {
		tensors = append(tensors, t.Tensor)
	}
	return tensors
}

// buffers are in some checkpoints, though they follow from the configuration.
var buffers = regexp.MustCompile(`\.attn\.(masked_)?bias$|inv_freq$|^` + ropeFactors + `$`)

// Describe finds the model's tensors in a file, and checks their shapes. It reads no values.
func Describe(c Config, file *tensorfile.File) (*Model, error) {
	m := &Model{Config: c, source: names.Of(file), blocks: make([]block, c.Blocks), part: -1}
	for _, t := range m.source.Skipped { // or a model would run without its bias, or with the embedding for its head
		if !buffers.MatchString(t.Name) {
			m.fail("the tensor %s cannot be read: %s", safetext.Quoted(t.Name), safetext.Line(t.Reason))
		}
	}
	if c.isGPT2() {
		m.listGPT2()
	} else {
		m.listLlama()
	}
	if head, ok := m.source.Find(names.Head); ok && head.Tied != "" && !c.Tied {
		m.fail("the file has no %s, and tie_word_embeddings is false", names.Head)
	}
	m.part++
	m.layer(-1, "head", "lm_head", c.Vocabulary, c.Width)
	used := map[string]bool{m.Head().InFile: true}
	for _, t := range m.tensors {
		used[t.InFile] = true
	}
	for _, l := range m.Layers[1:] {
		if bias, ok := m.source.Find(l.Module() + ".bias"); ok {
			used[bias.InFile] = true // or passed over, as transformers does
		}
	}
	for _, t := range m.source.Tensors {
		if !used[t.InFile] && !buffers.MatchString(t.InFile) {
			m.fail("the tensor %s has no place in a %s model of this configuration", safetext.Quoted(t.InFile), c.Architecture)
		}
	}
	return m, m.err
}

func (m *Model) listGPT2() {
	w := m.Width
	m.layer(-1, "embedding", "wte", m.Vocabulary, w)
	m.need(&m.positions, "wpe.weight", m.MaxContext, w)
	for i := range m.blocks {
		b, in := &m.blocks[i], fmt.Sprintf("h.%d.", i)
		m.part = i
		m.norm(&b.attentionNorm, in+"ln_1", w)
		b.q = m.layer(i, "qkv", in+"attn.c_attn", 3*w, w)
		b.output = m.layer(i, "o", in+"attn.c_proj", w, w)
		m.norm(&b.mlpNorm, in+"ln_2", w)
		b.up = m.layer(i, "up", in+"mlp.c_fc", m.MLPWidth, w)
		b.down = m.layer(i, "down", in+"mlp.c_proj", w, m.MLPWidth)
		b.q.Norm, b.up.Norm = in+"ln_1", in+"ln_2"
	}
	m.part = m.Blocks
	m.norm(&m.finalNorm, "ln_f", w)
}

func (m *Model) listLlama() {
	w, queries, keys := m.Width, m.Heads*m.HeadSize, m.KVHeads*m.HeadSize
	m.layer(-1, "embedding", "embed_tokens", m.Vocabulary, w)
	for i := range m.blocks {
		b, in := &m.blocks[i], fmt.Sprintf("layers.%d.", i)
		m.part = i
		m.norm(&b.attentionNorm, in+"input_layernorm", w)
		b.q = m.layer(i, "q", in+"self_attn.q_proj", queries, w)
		b.k = m.layer(i, "k", in+"self_attn.k_proj", keys, w)
		b.v = m.layer(i, "v", in+"self_attn.v_proj", keys, w)
		if m.Architecture == "qwen3" {
			m.norm(&b.qNorm, in+"self_attn.q_norm", m.HeadSize)
			m.norm(&b.kNorm, in+"self_attn.k_norm", m.HeadSize)
		}
		b.output = m.layer(i, "o", in+"self_attn.o_proj", w, queries)
		m.norm(&b.mlpNorm, in+"post_attention_layernorm", w)
		b.gate = m.layer(i, "gate", in+"mlp.gate_proj", m.MLPWidth, w)
		b.up = m.layer(i, "up", in+"mlp.up_proj", m.MLPWidth, w)
		b.down = m.layer(i, "down", in+"mlp.down_proj", w, m.MLPWidth)
		b.k.Shares, b.v.Shares, b.up.Shares = b.q, b.q, b.gate
		b.q.Norm, b.gate.Norm = in+"input_layernorm", in+"post_attention_layernorm"
	}
	m.part = m.Blocks
	m.norm(&m.finalNorm, "norm", w)
}

func (m *Model) layer(block int, kind, module string, out, in int) *Layer {
	l := &Layer{Kind: kind, Index: len(m.Layers), Block: block, Weight: device.Matrix{Rows: out, Cols: in, Stride: in}}
	l.Shares, l.Tensor = l, m.need(&l.Weight.Data, module+".weight", out, in)
	if _, ok := m.source.Find(module + ".bias"); ok && kind != "embedding" && !slices.Contains(m.Unbiased, kind) {
		m.need(&l.bias, module+".bias", out)
	}
	m.Layers = append(m.Layers, l)
	return l
}

func (m *Model) norm(n *norm, module string, size int) {
	if m.need(&n.weight, module+".weight", size); m.isGPT2() {
		m.need(&n.bias, module+".bias", size)
	}
}

func (m *Model) need(buffer *device.Buffer, name string, shape ...int) names.Tensor {
	t, ok := m.source.Find(name)
	switch {
	case m.err != nil:
	case !ok:
		_, m.err = m.source.Read(nil, name) // it says why
	case !slices.Equal(t.Shape, shape):
		m.fail("the tensor %s is %v, but the configuration needs %v", safetext.Quoted(t.InFile), t.Shape, shape)
	case name != names.Head || t.Tied == "":
		m.tensors = append(m.tensors, slot{t, buffer, m.part})
		m.Parameters, m.StoredBytes = m.Parameters+t.Len(), m.StoredBytes+t.Bytes
	}
	return t
}

func (m *Model) fail(format string, args ...any) {
	if m.err == nil {
		m.err = fmt.Errorf(format, args...)
	}
}

// Fits refuses a device that has no room for so many times the float32 model.
func (m *Model) Fits(d *quant.Device, times float64) error {
	need, info := int64(times*4*float64(m.Parameters)), compute.KernelsOf(d).Info()
	if d == quant.CPU() {
		if err := hostmem.Check(need); err != nil {
			return fmt.Errorf("a model of %s parameters does not fit: %w", numfmt.Count(m.Parameters), err)
		}
	} else if need > info.Memory {
		return &device.Error{Err: fmt.Errorf("a model of %s parameters needs %s, and %s has %s: %w",
			numfmt.Count(m.Parameters), numfmt.Bytes(need), info.Name, numfmt.Bytes(info.Memory), device.ErrOutOfMemory)}
	}
	return nil
}

// Load reads the weights onto a device, once. The file may be closed afterwards.
func (m *Model) Load(ctx context.Context, d *quant.Device) error {
	err := m.load(ctx, d, m.tensors)
	if m.source = nil; err == nil && m.Head().Tied != "" {
		m.Head().Weight = m.Embedding().Weight
	}
	return err
}

// LoadPart is for running a model that need not fit in memory. It replaces the weights
// by those of one block; -1 is the embedding, and Blocks the norm before the head.
func (m *Model) LoadPart(ctx context.Context, d *quant.Device, part int) error {
	m.Free()
	for _, t := range m.tensors {
		*t.buffer = device.Buffer{}
	}
	return m.load(ctx, d, slices.DeleteFunc(slices.Clone(m.tensors), func(t slot) bool { return t.part != part }))
}

func (m *Model) load(ctx context.Context, d *quant.Device, tensors []slot) (err error) {
	m.Device, m.memory = d, compute.NewArena(d)
	var staging []float32
	done := 0
	for _, t := range tensors {
		if err = job.Step(ctx, done, m.Parameters); err != nil {
			break
		}
		*t.buffer, done = m.memory.Matrix(1, t.Len()).Data, done+t.Len()
		if err = m.memory.Err; err != nil {
			break
		}
		if d == quant.CPU() {
			staging = device.View[float32](*t.buffer) // read in place
		}
		if staging, err = m.source.Read(staging, t.Name); err == nil {
			err = compute.KernelsOf(d).Upload(*t.buffer, device.Bytes(staging))
		}
		if err != nil {
			break
		}
	}
	if err != nil {
		m.Free()
	}
	return err
}

// Free releases the weights.
func (m *Model) Free() { m.memory.Free() }
