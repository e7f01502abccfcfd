package tensor

import (
	"cmp"
	"context"
	"slices"

	"github.com/quantscope/quantscope/internal/feature/tensor/dataset"
	"github.com/quantscope/quantscope/internal/lab"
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
func Values(ctx context.Context, l *lab.Lab) (values []float32, err error) {
	err = l.Read(ctx, func(env *lab.Env, s *lab.State) error {
		b, err := StateOf(s).Batch(env)
		if err == nil {
			values, err = b.Tensor.Values()
		}
		return err
	})
	return values, err
}

// Export computes every value of the result. The upstream gradient may be nil.
func Export(ctx context.Context, l *lab.Lab, upstream *lab.Batch) (arrays Arrays, err error) {
	if shape := StateOf(l.State()).OuterShape(); upstream != nil && !slices.Equal(upstream.Shape, shape) {
		return arrays, lab.UsageErrorf("the upstream gradient has the shape %v, but the tensor has the shape %v", upstream.Shape, shape)
	}
	err = l.Read(ctx, func(env *lab.Env, s *lab.State) error {
		b, err := StateOf(s).Batch(env)
		if err == nil {
			arrays, err = StateOf(s).export(b, upstream)
		}
		return err
	})
	return arrays, err
}

func (s State) export(b *dataset.Batch, upstream *lab.Batch) (a Arrays, err error) {
	q, p, err := s.Quantizer(b.Tensor)
	if err != nil {
		return a, err
	}
	defer q.Free()
	if a.Codes, err = q.Codes(b.Tensor); err != nil {
		return a, err
	}
	if !s.FakeQuant {
		a.Mask = slices.Repeat([]bool{true}, s.Len())
		if upstream != nil {
			a.GradInput, a.GradScale, a.GradZeroPoint = upstream.Values, make([]float64, len(p.Scale)), make([]float64, len(p.Scale))
		}
		a.Output, err = b.Tensor.Values()
		return a, err
	}
	var held resources
	defer held.free()
	y, mask := held.tensor(s.Device, s.Shape), held.mask(s.Device, s.Shape)
	if held.err != nil {
		return a, held.err
	}
	if err := q.FakeQuantize(y, mask, b.Tensor); err != nil {
		return a, err
	}
	if a.Output, err = y.Values(); err != nil {
		return a, err
	}
	if a.Mask, err = mask.Values(); err != nil || upstream == nil {
		return a, err
	}
	g := quant.Gradients{Input: y}
	if err := cmp.Or(y.SetValues(upstream.Values), q.Backward(&g, b.Tensor, y, s.Rule(), s.GradFactor.Or(quant.AutoFactor))); err != nil {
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
