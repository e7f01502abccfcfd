package quant

import "github.com/quantscope/quantscope/internal/compute"

// Granularity says which values share a scale. The zero value is per tensor.
type Granularity compute.Granularity

// PerTensor gives the whole tensor one scale.
func PerTensor() Granularity { return Granularity{} }

// PerChannel gives each index of an axis a scale. A negative axis counts from
// the last.
func PerChannel(axis int) Granularity { return Granularity(compute.PerChannel(axis)) }

// PerGroup gives a scale to each run of size values in a row. A row is one
// index of the first axis with the rest flattened, and a vector is one row. A
// row's last group may be short.
func PerGroup(size int) Granularity { return Granularity(compute.PerGroup(size, false)) }

// Axis returns the axis as it was given, and whether g is per channel.
func (g Granularity) Axis() (axis int, ok bool) { return g.base().Axis() }

// Group returns the size of a group, and whether g is per group.
func (g Granularity) Group() (size int, ok bool) { return g.base().Group() }

// String describes the granularity.
func (g Granularity) String() string { return g.base().String() }

// Sets returns the number of scales that a tensor of this shape needs.
func (g Granularity) Sets(shape []int) (int, error) {
	l, err := g.base().Layout(shape)
	return l.Sets(), err
}

func (g Granularity) base() compute.Granularity { return compute.Granularity(g) }
