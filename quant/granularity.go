package quant

import (
	"fmt"

	"github.com/quantscope/quantscope/internal/device"
)

// Granularity says which values share a scale. The zero value is per tensor.
type Granularity struct {
	kind granularityKind
	n    int // the axis, or the group size
}

type granularityKind int

const (
	perTensor granularityKind = iota
	perChannel
	perGroup
	perFlatGroup // groups that run across rows, as NF4's blocks do
)

// PerTensor gives the whole tensor one scale.
func PerTensor() Granularity { return Granularity{} }

// PerChannel gives each index of an axis a scale. A negative axis counts from
// the last.
func PerChannel(axis int) Granularity { return Granularity{perChannel, axis} }

// PerGroup gives a scale to each run of size values in a row. A row is one
// index of the first axis with the rest flattened, and a vector is one row. A
// row's last group may be short.
func PerGroup(size int) Granularity { return Granularity{perGroup, size} }

// String describes the granularity.
func (g Granularity) String() string {
	switch g.kind {
	case perTensor:
		return "per tensor"
	case perChannel:
		return fmt.Sprintf("per channel on axis %d", g.n)
	}
	return fmt.Sprintf("per group of %d", g.n)
}

// Sets returns the number of scales that a tensor of this shape needs.
func (g Granularity) Sets(shape []int) (int, error) {
	l, err := g.layout(shape)
	return l.Sets(), err
}

func (g Granularity) layout(shape []int) (device.Layout, error) {
	whole := device.Whole(device.Product(shape))
	switch g.kind {
	case perTensor:
		return whole, nil
	case perChannel:
		if g.n < -len(shape) || g.n >= len(shape) {
			return whole, fmt.Errorf("axis %d is out of range for shape %s", g.n, shapeText(shape))
		}
		axis := (g.n + len(shape)) % len(shape)
		return device.Layout{Outer: device.Product(shape[:axis]), Channels: shape[axis], Inner: device.Product(shape[axis+1:])}, nil
	}
	if err := g.check(); err != nil {
		return whole, err
	}
	l := whole
	if g.kind == perGroup && len(shape) > 1 {
		l.Channels, l.Inner = shape[0], device.Product(shape[1:])
	}
	l.Group = max(min(g.n, l.Inner), 1)
	return l, nil
}

// check reports what is wrong with g whatever the shape.
func (g Granularity) check() error {
	if g.kind == perGroup && g.n < 1 {
		return fmt.Errorf("a group must hold at least one value, not %d", g.n)
	}
	return nil
}

// shapeText formats a shape without making it escape to the heap.
func shapeText(shape []int) string { return fmt.Sprint(append([]int{}, shape...)) }
