package compute

import (
	"fmt"

	"github.com/quantscope/quantscope/internal/compute/device"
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

// PerChannel gives each index of an axis a set.
func PerChannel(axis int) Granularity { return Granularity{perChannel, axis} }

// PerGroup cuts each row into groups, or with flat the whole tensor.
func PerGroup(size int, flat bool) Granularity {
	if flat {
		return Granularity{perFlatGroup, size}
	}
	return Granularity{perGroup, size}
}

// Axis returns the axis, if g is per channel.
func (g Granularity) Axis() (int, bool) { return g.n, g.kind == perChannel }

// Group returns the size of a group, if g is per group.
func (g Granularity) Group() (int, bool) { return g.n, g.kind >= perGroup }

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

// Layout divides a shape into sets.
func (g Granularity) Layout(shape []int) (device.Layout, error) {
	whole := device.Whole(device.Product(shape))
	switch g.kind {
	case perTensor:
		return whole, nil
	case perChannel:
		if g.n < -len(shape) || g.n >= len(shape) {
			return whole, fmt.Errorf("axis %d is out of range for shape %s", g.n, ShapeText(shape))
		}
		axis := (g.n + len(shape)) % len(shape)
		return device.Layout{Outer: device.Product(shape[:axis]), Channels: shape[axis], Inner: device.Product(shape[axis+1:])}, nil
	}
	if err := g.Check(); err != nil {
		return whole, err
	}
	l := whole
	if g.kind == perGroup && len(shape) > 1 {
		l.Channels, l.Inner = shape[0], device.Product(shape[1:])
	}
	l.Group = max(min(g.n, l.Inner), 1)
	return l, nil
}

// Check reports what is wrong with g whatever the shape.
func (g Granularity) Check() error {
	if g.kind == perGroup && g.n < 1 {
		return fmt.Errorf("a group must hold at least one value, not %d", g.n)
	}
	return nil
}

// ShapeText formats a shape without making it escape to the heap.
func ShapeText(shape []int) string { return fmt.Sprint(append([]int{}, shape...)) }
