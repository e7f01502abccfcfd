package compute

import (
	"fmt"

	"github.com/quantscope/quantscope/internal/compute/device"
)

// Granularity says which values share a scale. The zero value is per tensor.
type Granularity struct {
	channels, groups bool
	flat             bool // its groups run across rows, as NF4's blocks do
	n                int  // the axis, or the group size
}

// PerChannel gives each index of an axis a set.
func PerChannel(axis int) Granularity { return Granularity{channels: true, n: axis} }

// PerGroup cuts each row into groups, or with flat the whole tensor.
func PerGroup(size int, flat bool) Granularity { return Granularity{groups: true, flat: flat, n: size} }

// Axis returns the axis, if g is per channel.
func (g Granularity) Axis() (int, bool) { return g.n, g.channels }

// Group returns the size of a group, if g is per group.
func (g Granularity) Group() (int, bool) { return g.n, g.groups }

// String describes the granularity.
func (g Granularity) String() string {
	switch {
	case g == Granularity{}:
		return "per tensor"
	case g.channels:
		return fmt.Sprintf("per channel on axis %d", g.n)
	}
	return fmt.Sprintf("per group of %d", g.n)
}

// Layout divides a shape into sets.
func (g Granularity) Layout(shape []int) (device.Layout, error) {
	whole := device.Whole(device.Product(shape))
	switch {
	case g == Granularity{}:
		return whole, nil
	case g.channels:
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
	if !g.flat && len(shape) > 1 {
		l.Channels, l.Inner = shape[0], device.Product(shape[1:])
	}
	l.Group = max(min(g.n, l.Inner), 1)
	return l, nil
}

// Check reports what is wrong with g whatever the shape.
func (g Granularity) Check() error {
	if g.groups && g.n < 1 {
		return fmt.Errorf("a group must hold at least one value, not %d", g.n)
	}
	return nil
}

// ShapeText formats a shape without making it escape to the heap.
func ShapeText(shape []int) string { return fmt.Sprint(append([]int{}, shape...)) }
