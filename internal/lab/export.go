package lab

import (
	"cmp"
	"context"
	"slices"

	"github.com/quantscope/quantscope/quant"
)

// Arrays is the whole result of the current batch, on the host.
type Arrays struct {
	Output []float32
	Codes  []int32
	Mask   []bool
	// The gradients are set if there was an upstream one. The parameters' have
	// one value a set.
	GradInput                []float32
	GradScale, GradZeroPoint []float64
}

// Values copies the current batch to the host.
func (l *Lab) Values() ([]float32, error) {
	b, err := l.batch(&l.state)
	if err != nil {
		return nil, err
	}
	return b.tensor.Values()
}

// Export computes every value of the result. The upstream gradient may be nil.
func (l *Lab) Export(upstream *Batch) (arrays Arrays, err error) {
	if upstream != nil && !slices.Equal(upstream.Shape, l.state.shape) {
		return arrays, usageErrorf("the upstream gradient has the shape %v, but the tensor has the shape %v", upstream.Shape, l.state.shape)
	}
	err = l.change(context.Background(), func(s *state) error {
		b, err := l.batch(s)
		if err == nil {
			arrays, err = s.export(b, upstream)
		}
		return err
	})
	return arrays, err
}

func (s *state) export(b *batch, upstream *Batch) (a Arrays, err error) {
	q, p, err := s.quantizer(b)
	if err != nil {
		return a, err
	}
	defer q.Free()
	if a.Codes, err = q.Codes(b.tensor); err != nil {
		return a, err
	}
	if !s.FakeQuant {
		a.Mask = slices.Repeat([]bool{true}, s.len())
		if upstream != nil {
			a.GradInput, a.GradScale, a.GradZeroPoint = upstream.Values, make([]float64, len(p.Scale)), make([]float64, len(p.Scale))
		}
		a.Output, err = b.tensor.Values()
		return a, err
	}
	var held resources
	defer held.free()
	y, mask := held.tensor(s.device, s.shape), held.mask(s.device, s.shape)
	if held.err != nil {
		return a, held.err
	}
	if err := q.FakeQuantize(y, mask, b.tensor); err != nil {
		return a, err
	}
	if a.Output, err = y.Values(); err != nil {
		return a, err
	}
	if a.Mask, err = mask.Values(); err != nil || upstream == nil {
		return a, err
	}
	g := quant.Gradients{Input: y}
	if err := cmp.Or(y.SetValues(upstream.Values), q.Backward(&g, b.tensor, y, s.Rule(), s.GradFactor.Or(quant.AutoFactor))); err != nil {
		return a, err
	}
	a.GradScale, a.GradZeroPoint = g.Scale, g.ZeroPoint
	a.GradInput, err = y.Values()
	return a, err
}

// resources allocates several tensors with one check, and frees them together.
type resources struct {
	held []interface{ Free() }
	err  error
}

func (r *resources) tensor(d *quant.Device, shape []int) (t *quant.Tensor) {
	if r.err == nil {
		if t, r.err = d.NewTensor(shape...); r.err == nil {
			r.held = append(r.held, t)
		}
	}
	return t
}

func (r *resources) mask(d *quant.Device, shape []int) (m *quant.Mask) {
	if r.err == nil {
		if m, r.err = d.NewMask(shape...); r.err == nil {
			r.held = append(r.held, m)
		}
	}
	return m
}

func (r *resources) free() {
	for _, held := range r.held {
		held.Free()
	}
}
