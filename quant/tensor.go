package quant

import (
	"fmt"
	"slices"

	"github.com/quantscope/quantscope/internal/compute"
	"github.com/quantscope/quantscope/internal/compute/device"
)

// Tensor is a row-major array of float32 on a device.
type Tensor compute.Array

func (t *Tensor) base() *compute.Array  { return (*compute.Array)(t) }
func (t *Tensor) buffer() device.Buffer { return compute.BufferOf(t) }

// Shape returns the size of each axis.
func (t *Tensor) Shape() []int { return slices.Clone(t.base().Shape()) }

// Len returns the number of values.
func (t *Tensor) Len() int { return t.base().Len() }

// Device returns the device that holds the values.
func (t *Tensor) Device() *Device { return (*Device)(t.base().Device()) }

// NewTensor returns a tensor of zeros. With no shape it is a scalar.
func (d *Device) NewTensor(shape ...int) (*Tensor, error) {
	a, err := d.base().NewArray(shape, 4, true)
	return (*Tensor)(a), err
}

// TensorOf copies values into a new tensor. With no shape it is a vector.
func (d *Device) TensorOf(values []float32, shape ...int) (*Tensor, error) {
	if shape == nil {
		shape = []int{len(values)}
	}
	if device.Product(shape) != len(values) {
		return nil, fmt.Errorf("the shape %s holds %d values, not %d", compute.ShapeText(shape), device.Product(shape), len(values))
	}
	a, err := d.base().NewArray(shape, 4, false)
	if err == nil {
		err = (*Tensor)(a).SetValues(values)
	}
	return unlessFailed((*Tensor)(a), err)
}

// Values copies the tensor to the host.
func (t *Tensor) Values() ([]float32, error) {
	if err := t.base().Usable("the tensor"); err != nil {
		return nil, err
	}
	return download[float32](t.Device(), t.buffer(), t.Len())
}

// SetValues overwrites the tensor from the host.
func (t *Tensor) SetValues(values []float32) error {
	if err := t.base().Usable("the tensor"); err != nil {
		return err
	}
	if len(values) != t.Len() {
		return fmt.Errorf("the tensor has %d values, but the slice has %d", t.Len(), len(values))
	}
	return upload(t.Device(), t.buffer(), values)
}

// CopyFrom overwrites the tensor with one of the same shape and device.
func (t *Tensor) CopyFrom(src *Tensor) error {
	if err := t.base().Usable("the destination"); err != nil {
		return err
	}
	if err := src.base().Matches("the source", t.base(), "the destination"); err != nil {
		return err
	}
	if t.Len() == 0 || t.base().Overlaps(src.base()) {
		return nil
	}
	return t.Device().kernels().Copy(t.buffer(), src.buffer())
}

// Slice returns a view of the indices from … to-1 of the first axis.
func (t *Tensor) Slice(from, to int) (*Tensor, error) {
	a, err := t.base().Rows(from, to)
	return (*Tensor)(a), err
}

// Free releases the memory, which ends its views too. On a view, or on nil, it does nothing.
func (t *Tensor) Free() { t.base().Free() }

// Mask records, for each value of a tensor, whether its gradient passes.
type Mask compute.Array

func (m *Mask) base() *compute.Array { return (*compute.Array)(m) }

// Shape returns the size of each axis.
func (m *Mask) Shape() []int { return (*Tensor)(m).Shape() }

// Len returns the number of values.
func (m *Mask) Len() int { return m.base().Len() }

// Device returns the device that holds the values.
func (m *Mask) Device() *Device { return (*Tensor)(m).Device() }

// NewMask returns a mask that is false everywhere.
func (d *Device) NewMask(shape ...int) (*Mask, error) {
	a, err := d.base().NewArray(shape, 1, true)
	return (*Mask)(a), err
}

// Values copies the mask to the host.
func (m *Mask) Values() ([]bool, error) {
	if err := m.base().Usable("the mask"); err != nil {
		return nil, err
	}
	return download[bool](m.Device(), compute.BufferOf(m), m.Len())
}

// Backward is the straight-through backward pass, dx = dy * mask. dx may be dy.
func (m *Mask) Backward(dx, dy *Tensor) error {
	if err := m.base().Usable("the mask"); err != nil {
		return err
	}
	if err := dy.base().Matches("the upstream gradient", m.base(), "the mask"); err != nil {
		return err
	}
	if err := dx.base().Matches("the input gradient", dy.base(), "the upstream gradient"); err != nil || m.Len() == 0 {
		return err
	}
	return m.Device().kernels().MaskGradient(dx.buffer(), dy.buffer(), compute.BufferOf(m))
}

// Free releases the memory. On nil it does nothing.
func (m *Mask) Free() { m.base().Free() }
