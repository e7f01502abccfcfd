package transformer

import (
	"context"
	"fmt"
	"math"

	"github.com/quantscope/quantscope/internal/compute"
	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/job"
)

// Changes make a variant of a model. The zero value changes nothing.
type Changes struct {
	// Weights, by [Layer.Index], replace the model's own where they have rows.
	Weights []device.Matrix
	// Input sees each linear layer's input, and returns what the layer is to read instead.
	// It may not write to x, which other layers share.
	Input func(l *Layer, x device.Matrix) (device.Matrix, error)
	// KV may change a block's new keys, after the rope, and values in place.
	KV func(block int, k, v device.Matrix) error
}

// Stream is the residual stream of some sequences of equal length, a row a token.
type Stream struct {
	device.Matrix
	Sequences int
	// Cache, if not nil, holds what came before the one sequence.
	Cache *Cache
}

// Cache keeps each block's keys and values while a text is generated.
type Cache struct {
	// Len is the number of tokens in it. Lowering it takes tokens back.
	Len          int
	keys, values []device.Matrix
}

// Pass is the scratch memory to run a model in. It serves one goroutine.
type Pass struct {
	*Model
	Changes
	// Arena is freed with the pass, and is the place for its streams and logits.
	compute.Arena

	kernels                             device.Kernels
	normed, q, k, v, attended, gate, up device.Buffer
	indices                             device.Buffer
	angles                              device.Matrix
	rows, context                       int
}

// NewPass makes room for so many tokens at a time, in sequences of at most context.
func (m *Model) NewPass(rows, context int) (*Pass, error) {
	if context > m.MaxContext {
		return nil, fmt.Errorf("the model takes at most %d tokens at a time, not %d", m.MaxContext, context)
	}
	p := &Pass{Model: m, Arena: compute.NewArena(m.Device), kernels: compute.KernelsOf(m.Device), rows: rows, context: context}
	room := func(cols int) device.Buffer { return p.Matrix(rows, cols).Data }
	queries, keys := m.Heads*m.HeadSize, m.KVHeads*m.HeadSize
	p.normed, p.q, p.k, p.v, p.attended = room(m.Width), room(queries), room(keys), room(keys), room(queries)
	p.gate, p.indices = room(m.MLPWidth), room(1)
	if !m.isGPT2() {
		p.up, p.angles = room(m.MLPWidth), p.Upload(device.Bytes(m.angles(context)), m.HeadSize)
	}
	if err := p.Err; err != nil {
		p.Free()
		return nil, err
	}
	return p, nil
}

// angles has each position's cosines, then its sines. The angle is a float32, as in transformers.
func (c *Config) angles(positions int) []float32 {
	table := make([]float32, positions*c.HeadSize)
	for position := range positions {
		for i, frequency := range c.Frequencies {
			sin, cos := math.Sincos(float64(float32(position) * frequency))
			table[position*c.HeadSize+i], table[position*c.HeadSize+c.HeadSize/2+i] = float32(cos), float32(sin)
		}
	}
	return table
}

// Free releases the pass's memory, and not the model's.
func (p *Pass) Free() { p.Arena.Free() }

// NewCache returns an empty cache for the pass's context. It is freed with the pass.
func (p *Pass) NewCache() (*Cache, error) {
	c := &Cache{}
	for range p.blocks {
		c.keys = append(c.keys, p.Matrix(p.context, p.KVHeads*p.HeadSize))
		c.values = append(c.values, p.Matrix(p.context, p.KVHeads*p.HeadSize))
	}
	return c, p.Err
}

// Run fills s with the last block's output for tokens, which has one for each row.
func (p *Pass) Run(ctx context.Context, s Stream, tokens []int32) error {
	err := p.Embed(s, tokens)
	for i := 0; err == nil && i < p.Blocks; i++ {
		if err = job.Step(ctx, i, p.Blocks); err == nil {
			err = p.Block(i, s)
		}
	}
	if err == nil && s.Cache != nil {
		s.Cache.Len += s.Rows
	}
	return err
}

// span returns the position of each sequence's first token, and its length.
func (s Stream) span() (first, length int) {
	if s.Cache != nil {
		first = s.Cache.Len
	}
	return first, s.Rows / s.Sequences
}

// Embed starts the stream.
func (p *Pass) Embed(s Stream, tokens []int32) error {
	first, length := s.span()
	if s.Rows > p.rows || first+length > p.context {
		return fmt.Errorf("%d tokens up to position %d do not fit a pass of %d and %d", s.Rows, first+length, p.rows, p.context)
	}
	positions := make([]int32, len(tokens))
	for i, token := range tokens {
		if token < 0 || int(token) >= p.Vocabulary {
			return fmt.Errorf("the tokenizer gives the id %d, but the model has only %d tokens", token, p.Vocabulary)
		}
		positions[i] = int32(first + i%length)
	}
	run := steps{Pass: p}
	run.gather(s.Matrix, p.weight(p.Embedding()), tokens, false)
	if p.isGPT2() {
		run.gather(s.Matrix, device.NewMatrix(p.positions, p.MaxContext, p.Width), positions, true)
	}
	return run.err
}

// Block adds a block's attention, and then its MLP, to the stream.
func (p *Pass) Block(index int, s Stream) error {
	b, run := &p.blocks[index], steps{Pass: p}
	matrix := func(b device.Buffer, cols int) device.Matrix { return device.NewMatrix(b, s.Rows, cols) }
	queries, keys := p.Heads*p.HeadSize, p.KVHeads*p.HeadSize
	x, q, attended, hidden := matrix(p.normed, p.Width), matrix(p.q, queries), matrix(p.attended, queries), matrix(p.gate, p.MLPWidth)
	k, v := matrix(p.k, keys), matrix(p.v, keys)
	allK, allV := k, v
	first, length := s.span()
	if c := s.Cache; c != nil {
		k, allK = c.keys[index].Window(first, length, 0, keys), c.keys[index].Window(0, first+length, 0, keys)
		v, allV = c.values[index].Window(first, length, 0, keys), c.values[index].Window(0, first+length, 0, keys)
	}

	run.normalize(x, s.Matrix, b.attentionNorm)
	if p.isGPT2() {
		run.linear(b.q, x, replace, q, k, v)
	} else {
		run.linear(b.q, x, replace, q)
		run.linear(b.k, x, replace, k)
		run.linear(b.v, x, replace, v)
		angles := p.angles.Window(first, length, 0, p.HeadSize)
		run.rope(q, b.qNorm, angles)
		run.rope(k, b.kNorm, angles)
	}
	if p.KV != nil {
		run.do(func() error { return p.KV(index, k, v) })
	}
	run.do(func() error {
		return p.kernels.Attend(device.Attention{Y: attended, Q: q, K: allK, V: allV, HeadSize: p.HeadSize, Sequences: s.Sequences})
	})
	run.linear(b.output, attended, add, s.Matrix)

	run.normalize(x, s.Matrix, b.mlpNorm)
	activation := device.Activation{X: hidden, Function: device.GELUTanh}
	if p.isGPT2() {
		run.linear(b.up, x, replace, hidden)
	} else {
		activation.Function, activation.Times = device.SiLU, matrix(p.up, p.MLPWidth)
		run.linear(b.gate, x, replace, hidden)
		run.linear(b.up, x, replace, activation.Times)
	}
	run.do(func() error { return p.kernels.Activate(activation) })
	run.linear(b.down, hidden, add, s.Matrix)
	return run.err
}

// Logits writes the predictions for some rows of the last block's output, which it leaves as they are.
func (p *Pass) Logits(logits, stream device.Matrix) error { return p.head(stream, logits) }

// ShowHead gives the head's input to Input, as Logits does, and spares the product.
func (p *Pass) ShowHead(stream device.Matrix) error { return p.head(stream) }

func (p *Pass) head(stream device.Matrix, logits ...device.Matrix) error {
	x, run := device.NewMatrix(p.normed, stream.Rows, p.Width), steps{Pass: p}
	run.normalize(x, stream, p.finalNorm)
	run.linear(p.Head(), x, replace, logits...)
	return run.err
}

func (p *Pass) weight(l *Layer) device.Matrix {
	if l.Index < len(p.Weights) && p.Weights[l.Index].Rows > 0 {
		return p.Weights[l.Index]
	}
	return l.Weight
}

// steps do nothing after one has failed, so that a block reads as a list.
type steps struct {
	*Pass
	err error
}

func (s *steps) do(step func() error) {
	if s.err == nil {
		s.err = step()
	}
}

func (s *steps) gather(y, table device.Matrix, rows []int32, add bool) {
	indices := s.indices.Slice(0, 4*len(rows))
	s.do(func() error { return s.kernels.Upload(indices, device.Bytes(rows)) })
	s.do(func() error { return s.kernels.Gather(y, table, indices, add) })
}

func (s *steps) normalize(y, x device.Matrix, n norm) {
	s.do(func() error {
		return s.kernels.Normalize(device.Norm{Y: y, X: x, Weight: n.weight, Bias: n.bias, Epsilon: s.Epsilon, Center: s.isGPT2()})
	})
}

// rope first normalizes each head, in a model that does.
func (s *steps) rope(x device.Matrix, n norm, angles device.Matrix) {
	if n.weight.Present() {
		heads := device.NewMatrix(x.Data, x.Rows*x.Cols/s.HeadSize, s.HeadSize)
		s.normalize(heads, heads, n)
	}
	s.do(func() error { return s.kernels.Rope(device.Rope{X: x, Angles: angles}) })
}

// What a linear layer does with its output's old values.
const replace, add = false, true

// linear deals the layer's outputs out to ys in turn.
func (s *steps) linear(l *Layer, x device.Matrix, add bool, ys ...device.Matrix) {
	if s.Input != nil {
		s.do(func() (err error) { x, err = s.Input(l, x); return err })
	}
	first := 0
	for _, y := range ys {
		product := device.Linear{Y: y, X: x, W: s.weight(l).Window(first, y.Cols, 0, l.Weight.Cols), Alpha: 1, Add: add}
		if l.bias.Present() {
			product.Bias = l.bias.Slice(4*first, 4*y.Cols)
		}
		s.do(func() error { return s.kernels.MatMul(product) })
		first += y.Cols
	}
}
