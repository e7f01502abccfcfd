package quant

import (
	"fmt"

	"github.com/quantscope/quantscope/internal/compute"
	"github.com/quantscope/quantscope/internal/compute/device"
)

// Stored is a tensor of real integers with their parameters: PyTorch's
// quantized tensor. An 8-bit code is the code of fake quantization, so
// dequantizing gives exactly the fake-quantized value.
type Stored struct {
	codes     *compute.Array
	dtype     DType
	scheme    Scheme
	bound     device.Quantizer
	quantizer *Quantizer // owns bound's memory
}

// Shape returns the size of each axis.
func (s *Stored) Shape() []int { return (*Tensor)(s.codes).Shape() }

// Len returns the number of values.
func (s *Stored) Len() int { return s.codes.Len() }

// Device returns the device that holds the values.
func (s *Stored) Device() *Device { return (*Device)(s.codes.Device()) }

// Quantize stores x as integers, on x's device.
func Quantize(x *Tensor, e Encoding) (*Stored, error) {
	if err := x.base().Usable("the input"); err != nil {
		return nil, err
	}
	p, err := e.params()
	if err != nil {
		return nil, err
	}
	s := &Stored{dtype: e.DType, scheme: e.Scheme}
	if s.quantizer, err = x.Device().quantizerOf(p); err != nil {
		return nil, err
	}
	if s.bound, err = compute.Bind(s.quantizer, x); err == nil {
		if s.codes, err = x.Device().base().NewArray(x.base().Shape(), e.DType.size(), false); err == nil {
			err = s.CopyFrom(x)
		}
	}
	return unlessFailed(s, err)
}

// Free releases the memory, which ends its views too. On a view it does nothing.
func (s *Stored) Free() {
	if s != nil && (s.codes == nil || !s.codes.IsView()) {
		s.codes.Free()
		s.quantizer.Free()
	}
}

// DType returns the type of the integers.
func (s *Stored) DType() DType { return s.dtype }

// Encoding returns how the integers stand for floats. A slice of the channels
// has only their own parameters.
func (s *Stored) Encoding() (e Encoding, err error) {
	if err := s.codes.Usable("the stored tensor"); err != nil {
		return e, err
	}
	e = Encoding{DType: s.dtype, Scheme: s.scheme}
	e.Axis, _ = s.quantizer.base().Granularity.Axis()
	if s.quantizer.grid() != s.dtype.zeroPoints() {
		e.Grid = s.quantizer.grid()
	}
	sets := s.bound.Scale.Size / 4
	if e.Scale, err = download[float32](s.Device(), s.bound.Scale, sets); err == nil {
		e.ZeroPoint, err = download[float32](s.Device(), s.bound.ZeroPoint, sets)
	}
	return e, err
}

// CopyFrom quantizes a tensor of the same shape and device into s.
func (s *Stored) CopyFrom(src *Tensor) error {
	if err := s.accepts("the source", src); err != nil || s.Len() == 0 {
		return err
	}
	return s.Device().kernels().Quantize(compute.BufferOf(s.codes), device.Storage(s.dtype), src.buffer(), s.bound)
}

// Dequantize writes the floats that the integers stand for.
func (s *Stored) Dequantize(dst *Tensor) error {
	if err := s.accepts("the destination", dst); err != nil || s.Len() == 0 {
		return err
	}
	return s.Device().kernels().Dequantize(dst.buffer(), compute.BufferOf(s.codes), device.Storage(s.dtype), s.bound)
}

func (s *Stored) accepts(name string, t *Tensor) error {
	if err := s.codes.Usable("the stored tensor"); err != nil {
		return err
	}
	return t.base().Matches(name, s.codes, "the stored tensor")
}

// Ints copies the integers to the host: PyTorch's int_repr.
func (s *Stored) Ints() ([]int32, error) {
	if err := s.codes.Usable("the stored tensor"); err != nil {
		return nil, err
	}
	if err := roomOnHost(5 * s.Len()); err != nil { // for the bytes and the integers
		return nil, err
	}
	switch s.dtype {
	case QUInt8:
		codes, err := download[uint8](s.Device(), compute.BufferOf(s.codes), s.Len())
		return asInt32(codes), err
	case QInt8:
		codes, err := download[int8](s.Device(), compute.BufferOf(s.codes), s.Len())
		return asInt32(codes), err
	}
	return download[int32](s.Device(), compute.BufferOf(s.codes), s.Len())
}

// Slice returns a view of the indices from … to-1 of the first axis.
func (s *Stored) Slice(from, to int) (*Stored, error) {
	a, err := s.codes.Rows(from, to)
	if err != nil {
		return nil, err
	}
	view := &Stored{codes: a, dtype: s.dtype, scheme: s.scheme, bound: s.bound, quantizer: s.quantizer}
	g := s.quantizer.base().Granularity
	if axis, ok := g.Axis(); ok && axis%len(a.Shape()) == 0 {
		view.narrowSets(from, to)
	}
	view.bound.Layout, err = g.Layout(a.Shape())
	return view, err
}

func (s *Stored) narrowSets(from, to int) {
	s.bound.Scale = s.bound.Scale.Slice(4*from, 4*(to-from))
	s.bound.ZeroPoint = s.bound.ZeroPoint.Slice(4*from, 4*(to-from))
}

// Item returns the float that one integer stands for. The index has one
// number an axis.
func (s *Stored) Item(index ...int) (float32, error) {
	item, value, err := s.item(index, 0)
	if err != nil {
		return 0, err
	}
	defer value.Free()
	if err := item.Dequantize(value); err != nil {
		return 0, err
	}
	values, err := value.Values()
	if err != nil {
		return 0, err
	}
	return values[0], nil
}

// Set quantizes one float into the tensor.
func (s *Stored) Set(x float32, index ...int) error {
	item, value, err := s.item(index, x)
	if err != nil {
		return err
	}
	defer value.Free()
	return item.CopyFrom(value)
}

// item returns a view of one integer, and a tensor beside it that holds x.
func (s *Stored) item(index []int, x float32) (*Stored, *Tensor, error) {
	if err := s.codes.Usable("the stored tensor"); err != nil {
		return nil, nil, err
	}
	shape := s.codes.Shape()
	flat, inside := 0, len(index) == len(shape)
	for axis := 0; inside && axis < len(index); axis++ {
		inside = index[axis] >= 0 && index[axis] < shape[axis]
		flat = flat*shape[axis] + index[axis]
	}
	if !inside {
		return nil, nil, fmt.Errorf("the index %v is out of range for shape %v", index, shape)
	}
	item, set := *s, s.bound.Layout.SetOf(flat)
	item.codes = s.codes.Part(flat*s.dtype.size(), s.dtype.size(), []int{1})
	item.narrowSets(set, set+1)
	item.bound.Layout = device.Whole(1)
	value, err := s.Device().TensorOf([]float32{x})
	return &item, value, err
}
