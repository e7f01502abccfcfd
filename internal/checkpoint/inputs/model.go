package inputs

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
	"github.com/quantscope/quantscope/internal/hostmem"
	"github.com/quantscope/quantscope/internal/job"
	"github.com/quantscope/quantscope/internal/nn/lm"
	"github.com/quantscope/quantscope/internal/nn/pretrained"
	"github.com/quantscope/quantscope/internal/nn/transformer"
	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/quant"
)

const (
	// A language model reads about so many tokens from the start of each text, in whole windows.
	heldOutTokens, fittingTokens = 512, 4096
	// keptValues of the samples, 256 MiB, stay for the next time. Beyond them only the latest block's do.
	keptValues = 1 << 26
)

// Texts are what a language model reads.
type Texts struct {
	// HeldOut is measured on. Fitting may be empty, if no method is to be fitted.
	HeldOut, Fitting string
	// Context is the tokens in a window; 0 for the default.
	Context int
}

// model runs a language model with one block in memory at a time.
type model struct {
	*pretrained.Model
	device  *quant.Device
	layers  map[string]*transformer.Layer // by the name in the file
	text    lm.Text
	heldOut int // the tokens at its start

	stream []float32 // the residual stream, as it enters the block next
	next   int
	seen   map[int][]float32 // by the index of the first layer to read them
	room   int               // for values that stay
	extra  []int             // those that found none
}

// OpenModel takes the samples from running a float model on a device, as they are asked for.
// It never holds more than one block of it. Unless it fails, the source closes m.
func OpenModel(m *pretrained.Model, d *quant.Device, texts Texts) (*Source, error) {
	length := cmp.Or(texts.Context, min(pretrained.DefaultContext, m.MaxContext))
	cut := func(text string, tokens int) (lm.Text, error) {
		const longToken = 64 // bytes; the rest of a long text need not be tokenized
		return m.Cut(strings.ToValidUTF8(text[:min(len(text), longToken*max(tokens, length))], ""), length, max(tokens/length, 1))
	}
	text, err := cut(texts.HeldOut, heldOutTokens)
	if err != nil {
		return nil, err
	}
	r := &model{Model: m, device: d, layers: map[string]*transformer.Layer{}, text: text, heldOut: len(text.Tokens), seen: map[int][]float32{}, room: keptValues}
	if texts.Fitting != "" {
		fitting, err := cut(texts.Fitting, fittingTokens)
		if err != nil {
			return nil, fmt.Errorf("calibration: %w", err)
		}
		for i := range min(fitting.Windows(), text.Windows()) {
			if slices.Equal(fitting.Slice(i, i+1).Tokens, text.Slice(i, i+1).Tokens) {
				return nil, errors.New("the text and the calibration text start alike, so no samples would be held out")
			}
		}
		r.text.Tokens = slices.Concat(text.Tokens, fitting.Tokens)
	}
	block, samples := m.Outline.Parameters/max(m.Blocks, 1), len(r.text.Tokens)*(4*m.Width+m.MLPWidth)
	if err := hostmem.Check(4 * int64(max(block, m.Outline.Embedding().Len())+samples+min(samples*m.Blocks, keptValues))); err != nil {
		return nil, fmt.Errorf("one block of the model and its samples do not fit: %w", err)
	}
	for _, l := range slices.Backward(m.Outline.Layers) { // a tied weight is the embedding
		r.layers[l.InFile] = l
	}
	return &Source{Label: numfmt.Plural(r.heldOut, "token", "tokens") + " of text", weights: weightsOf(m.File), reader: r}, nil
}

func (m *model) samples(ctx context.Context, weight names.Tensor) (*Samples, error) {
	l := m.layers[weight.InFile]
	if l == nil || l.Index == 0 {
		return nil, absent("it is a table that is looked up")
	}
	if m.seen[l.Shares.Index] == nil {
		block := l.Block
		if block < 0 {
			block = m.Blocks
		}
		if err := m.runTo(job.Quiet(ctx), block); err != nil {
			m.stream = nil // it may be partly through a block
			return nil, err
		}
	}
	rows, in := m.seen[l.Shares.Index], l.Weight.Cols
	s := &Samples{HeldOut: rows[:m.heldOut*in], Fitting: rows[m.heldOut*in:], Out: l.Weight.Rows, In: in, Groups: 1, Transposed: l.Transposed}
	s.Sources, s.Unscaled = lm.Sources(&m.Config, l)
	return s, nil
}

// runTo goes on from where the stream is, or starts again if that is past the block.
func (m *model) runTo(ctx context.Context, block int) error {
	parts, err := transformer.Describe(m.Config, m.File)
	if err != nil {
		return err
	}
	defer parts.Free()
	if m.stream == nil || m.next > block {
		m.stream, m.next = make([]float32, len(m.text.Tokens)*m.Width), -1
	}
	for ; err == nil && m.next <= block; m.next++ {
		if err = parts.LoadPart(ctx, m.device, m.next); err == nil {
			err = m.runPart(ctx, parts)
		}
	}
	return err
}

// runPart takes every window through the part that is loaded, and keeps what its layers read.
func (m *model) runPart(ctx context.Context, parts *transformer.Model) error {
	length, kernels, inputs := m.text.Context, compute.KernelsOf(m.device), map[int][]float32{}
	p, err := parts.NewPass(length, length)
	if err != nil {
		return err
	}
	defer p.Free()
	for _, index := range m.extra {
		delete(m.seen, index)
	}
	m.extra = nil
	window := 0
	p.Input = func(l *transformer.Layer, x device.Matrix) (_ device.Matrix, err error) {
		if n := length * x.Cols; l.Shares == l && m.seen[l.Index] == nil {
			if window == 0 {
				inputs[l.Index] = make([]float32, m.text.Windows()*n)
			}
			err = kernels.Download(device.Bytes(inputs[l.Index][window*n:][:n]), x.Data.Slice(0, 4*n))
		}
		return x, err
	}
	stream := transformer.Stream{Matrix: p.Matrix(length, m.Width), Sequences: 1}
	for err = p.Err; err == nil && window < m.text.Windows(); window++ {
		values := device.Bytes(m.stream[window*length*m.Width:][:length*m.Width])
		switch err = cmp.Or(ctx.Err(), kernels.Upload(stream.Data, values)); {
		case err != nil:
		case m.next < 0:
			err = p.Embed(stream, m.text.Slice(window, window+1).Tokens)
		case m.next < m.Blocks:
			err = p.Block(m.next, stream)
		default:
			err = p.ShowHead(stream.Matrix)
		}
		if err == nil {
			err = kernels.Download(values, stream.Data)
		}
	}
	if err != nil {
		return err
	}
	for index, values := range inputs {
		if m.seen[index] = values; len(values) <= m.room {
			m.room -= len(values)
		} else {
			m.extra = append(m.extra, index)
		}
	}
	return nil
}

func (m *model) close() {
	_ = m.Close() // it was only read
	m.stream, m.seen = nil, map[int][]float32{}
}
