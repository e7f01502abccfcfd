package compute

import (
	"fmt"

	"github.com/quantscope/quantscope/internal/compute/device"
)

// Quantizer owns parameters on a device.
type Quantizer quantizerFields

type quantizerFields = struct{ parameters Parameters }

// Parameters returns what q owns.
func (q *Quantizer) Parameters() *Parameters { return &q.parameters }

// Parameters are a formula with its scales and zero points.
type Parameters struct {
	Kind        device.Kind
	Min, Max    int32
	Granularity Granularity
	Sets        int
	Memory      *Memory // scales, zero points, and the tensor scale

	// These are kept from call to call, to save allocations.
	Sums                []device.GradientSums
	ZeroPoints, Staging []float32
	Factors             *Memory
}

// Over lays the parameters over a layout of as many sets.
func (p *Parameters) Over(l device.Layout) device.Quantizer {
	return device.Quantizer{
		Kind: p.Kind, Layout: l, Min: p.Min, Max: p.Max,
		Scale: p.Memory.Column(0, p.Sets), ZeroPoint: p.Memory.Column(1, p.Sets),
		TensorScale: p.Memory.Buffer.Slice(8*p.Sets, 4),
	}
}

// Bind checks that a quantizer suits a tensor, and lays its parameters over it.
func Bind[Q ~quantizerFields, T ~arrayFields](q *Q, t *T) (device.Quantizer, error) {
	p, x := Quantizer(*q).parameters, Array{}
	if p.Memory.Freed {
		return device.Quantizer{}, FreedError("the quantizer")
	}
	if t != nil {
		x = Array(*t)
	}
	if err := x.On("the input", p.Memory.Device, "the quantizer"); err != nil {
		return device.Quantizer{}, err
	}
	l, err := p.Granularity.Layout(x.shape)
	if err == nil && l.Sets() != p.Sets && x.Len() > 0 {
		err = fmt.Errorf("the input of shape %v needs %d scales %v, but there are %d", x.shape, l.Sets(), p.Granularity, p.Sets)
	}
	return p.Over(l), err
}
