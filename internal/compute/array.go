package compute

import (
	"fmt"
	"slices"

	"github.com/quantscope/quantscope/internal/compute/device"
)

// maxValues keeps byte counts far from overflow.
const maxValues = 1 << 48

// Array is what tensors of every element type have in common.
type Array arrayFields

type arrayFields = struct {
	memory *Memory
	buffer device.Buffer
	shape  []int
	view   bool
}

// NewArray returns an array of zero bytes, or unless zeroed with undefined contents.
func (d *Device) NewArray(shape []int, elementSize int, zeroed bool) (*Array, error) {
	n := 1
	for _, size := range shape {
		if size < 0 {
			return nil, fmt.Errorf("the shape %s has a negative size", ShapeText(shape))
		}
		if size > 0 && n > maxValues/size {
			return nil, fmt.Errorf("the shape %s is too large: %w", ShapeText(shape), device.ErrOutOfMemory)
		}
		n *= max(size, 1)
	}
	m, err := d.Allocate(device.Product(shape) * elementSize)
	if err == nil && zeroed && m.Buffer.Present() {
		err = d.kernels.Zero(m.Buffer)
	}
	if err != nil {
		m.Free()
		return nil, err
	}
	return &Array{memory: m, buffer: m.Buffer, shape: append([]int{}, shape...)}, nil
}

// Borrow returns a view of b, which must hold the shape's values and stays the caller's.
func (d *Device) Borrow(b device.Buffer, shape ...int) *Array {
	return &Array{memory: &Memory{Device: d, Buffer: b}, buffer: b, shape: slices.Clone(shape), view: true}
}

// BufferOf returns a tensor's memory, or the zero Buffer for nil.
func BufferOf[T ~arrayFields](t *T) device.Buffer {
	if t == nil {
		return device.Buffer{}
	}
	return Array(*t).buffer
}

// Shape returns a's own slice, which the caller must not change.
func (a *Array) Shape() []int    { return a.shape }
func (a *Array) Len() int        { return device.Product(a.shape) }
func (a *Array) Device() *Device { return a.memory.Device }
func (a *Array) IsView() bool    { return a.view }

// Free releases the memory, unless a is nil or a view.
func (a *Array) Free() {
	if a != nil && !a.view {
		a.memory.Free()
		a.buffer = device.Buffer{}
	}
}

// Rows returns a view of the indices from … to-1 of the first axis.
func (a *Array) Rows(from, to int) (*Array, error) {
	if err := a.Usable("the tensor"); err != nil {
		return nil, err
	}
	if len(a.shape) == 0 || from < 0 || to < from || to > a.shape[0] {
		return nil, fmt.Errorf("the slice %d:%d is out of range for shape %v", from, to, a.shape)
	}
	rowSize := a.buffer.Size / max(a.shape[0], 1)
	shape := slices.Clone(a.shape)
	shape[0] = to - from
	return a.Part(from*rowSize, (to-from)*rowSize, shape), nil
}

// Part returns a view of size bytes, from offset on.
func (a *Array) Part(offset, size int, shape []int) *Array {
	return &Array{memory: a.memory, buffer: a.buffer.Slice(offset, size), shape: shape, view: true}
}

// Usable checks that a exists and has not been freed.
func (a *Array) Usable(name string) error {
	switch {
	case a == nil || a.memory == nil:
		return fmt.Errorf("%s is missing", name)
	case a.memory.Freed:
		return FreedError(name)
	}
	return nil
}

// On checks that a can be used by an owner on d.
func (a *Array) On(name string, d *Device, owner string) error {
	if err := a.Usable(name); err != nil {
		return err
	}
	if a.Device() != d {
		return fmt.Errorf("%s is on %v, but %s is on %v", name, a.Device(), owner, d)
	}
	return nil
}

// Matches checks that a has the device and the shape of a usable other, and
// is either the same memory or apart from it.
func (a *Array) Matches(name string, other *Array, otherName string) error {
	if err := a.On(name, other.Device(), otherName); err != nil {
		return err
	}
	if !slices.Equal(a.shape, other.shape) {
		return fmt.Errorf("%s has shape %v, but %s has shape %v", name, a.shape, otherName, other.shape)
	}
	if a.Overlaps(other) && a.offset() != other.offset() {
		return fmt.Errorf("%s partly overlaps %s", name, otherName)
	}
	return nil
}

// Overlaps reports whether two arrays of one size, either of them optional,
// share any memory.
func (a *Array) Overlaps(other *Array) bool {
	if a == nil || other == nil || a.memory != other.memory {
		return false
	}
	apart := a.offset() - other.offset()
	return max(apart, -apart) < a.buffer.Size
}

func (a *Array) offset() int {
	whole := a.memory.Buffer
	return cap(whole.Host) - cap(a.buffer.Host) + int(a.buffer.Addr-whole.Addr)
}

// NotEmpty checks an input from which parameters are to be derived.
func (a *Array) NotEmpty() error {
	if a.Len() == 0 {
		return fmt.Errorf("the input of shape %v is empty", a.shape)
	}
	return nil
}
