package quant

import (
	"fmt"
	"slices"

	"github.com/quantscope/quantscope/internal/device"
)

// maxValues keeps byte counts far from overflow.
const maxValues = 1 << 48

// array is what tensors of every element type have in common.
type array struct {
	memory *memory
	buffer device.Buffer
	shape  []int
	view   bool
}

func (d *Device) newArray(shape []int, elementSize int) (array, error) {
	n := 1
	for _, size := range shape {
		if size < 0 {
			return array{}, fmt.Errorf("the shape %s has a negative size", shapeText(shape))
		}
		if size > 0 && n > maxValues/size {
			return array{}, fmt.Errorf("the shape %s is too large: %w", shapeText(shape), ErrOutOfMemory)
		}
		n *= max(size, 1)
	}
	m, err := d.allocate(device.Product(shape) * elementSize)
	if err != nil {
		return array{}, err
	}
	return array{memory: m, buffer: m.buffer, shape: append([]int{}, shape...)}, nil
}

func (d *Device) newZeroedArray(shape []int, elementSize int) (array, error) {
	a, err := d.newArray(shape, elementSize)
	if err != nil || !a.buffer.Present() {
		return a, err
	}
	if err := d.kernels.Zero(a.buffer); err != nil {
		a.free()
		return array{}, err
	}
	return a, nil
}

// Shape returns the size of each axis.
func (a *array) Shape() []int { return slices.Clone(a.shape) }

// Len returns the number of values.
func (a *array) Len() int { return device.Product(a.shape) }

// Device returns the device that holds the values.
func (a *array) Device() *Device { return a.memory.device }

func (a *array) free() {
	if a != nil && !a.view {
		a.memory.free()
		a.buffer = device.Buffer{}
	}
}

// rows returns a view of the indices from … to-1 of the first axis.
func (a *array) rows(from, to int) (array, error) {
	if err := a.usable("the tensor"); err != nil {
		return array{}, err
	}
	if len(a.shape) == 0 || from < 0 || to < from || to > a.shape[0] {
		return array{}, fmt.Errorf("the slice %d:%d is out of range for shape %v", from, to, a.shape)
	}
	rowSize := a.buffer.Size / max(a.shape[0], 1)
	shape := a.Shape()
	shape[0] = to - from
	return array{memory: a.memory, buffer: a.buffer.Slice(from*rowSize, (to-from)*rowSize), shape: shape, view: true}, nil
}

func (a *array) usable(name string) error {
	switch {
	case a == nil || a.memory == nil:
		return fmt.Errorf("%s is missing", name)
	case a.memory.freed:
		return errFreed(name)
	}
	return nil
}

// on checks that a can be used by an owner on d.
func (a *array) on(name string, d *Device, owner string) error {
	if err := a.usable(name); err != nil {
		return err
	}
	if a.Device() != d {
		return fmt.Errorf("%s is on %v, but %s is on %v", name, a.Device(), owner, d)
	}
	return nil
}

// matches checks that a has the device and the shape of a usable other, and
// is either the same memory or apart from it.
func (a *array) matches(name string, other *array, otherName string) error {
	if err := a.on(name, other.Device(), otherName); err != nil {
		return err
	}
	if !slices.Equal(a.shape, other.shape) {
		return fmt.Errorf("%s has shape %v, but %s has shape %v", name, a.shape, otherName, other.shape)
	}
	if a.overlaps(other) && a.offset() != other.offset() {
		return fmt.Errorf("%s partly overlaps %s", name, otherName)
	}
	return nil
}

// overlaps reports whether two arrays of one size, either of them optional,
// share any memory.
func (a *array) overlaps(other *array) bool {
	if a == nil || other == nil || a.memory != other.memory {
		return false
	}
	apart := a.offset() - other.offset()
	return max(apart, -apart) < a.buffer.Size
}

func (a *array) offset() int {
	whole := a.memory.buffer
	return cap(whole.Host) - cap(a.buffer.Host) + int(a.buffer.Addr-whole.Addr)
}

// notEmpty checks an input from which parameters are to be derived.
func (a *array) notEmpty() error {
	if a.Len() == 0 {
		return fmt.Errorf("the input of shape %v is empty", a.shape)
	}
	return nil
}

// optionalBuffer returns the buffer of an output that may be left out.
func (a *array) optionalBuffer() device.Buffer {
	if a == nil {
		return device.Buffer{}
	}
	return a.buffer
}
