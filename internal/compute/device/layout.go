package device

// Layout sees a tensor as [Outer, Channels, Inner] and divides it into sets,
// the values that share one scale.
//
// With Group 0 a set is a channel, and a whole tensor is one channel. Otherwise
// Outer is 1, a channel is a row, and a set is Group consecutive values of a
// row; a row's last set may be short.
type Layout struct {
	Outer, Channels, Inner int
	Group                  int
}

// Whole is the layout of n values in one set.
func Whole(n int) Layout { return Layout{Outer: 1, Channels: 1, Inner: n} }

// Len returns the number of values.
func (l Layout) Len() int { return l.Outer * l.Channels * l.Inner }

// Sets returns the number of sets.
func (l Layout) Sets() int { return l.Channels * l.SetsPerChannel() }

// SetsPerChannel returns the number of groups in a row, or 1 without groups.
func (l Layout) SetsPerChannel() int {
	if l.Group == 0 {
		return 1
	}
	return (l.Inner + l.Group - 1) / l.Group
}

// SetOf returns the set of the value at a flat index.
func (l Layout) SetOf(index int) int {
	channel := index / l.Inner % l.Channels
	if l.Group == 0 {
		return channel
	}
	return channel*l.SetsPerChannel() + index%l.Inner/l.Group
}

// SetLen returns the number of values in a set.
func (l Layout) SetLen(set int) int {
	if l.Group == 0 {
		return l.Outer * l.Inner
	}
	return min(l.Group, l.Inner-set%l.SetsPerChannel()*l.Group)
}

// IndexOf returns the flat index of a set's i-th value.
func (l Layout) IndexOf(set, i int) int {
	if l.Group == 0 {
		return (i/l.Inner*l.Channels+set)*l.Inner + i%l.Inner
	}
	perRow := l.SetsPerChannel()
	return set/perRow*l.Inner + set%perRow*l.Group + i
}

// Product returns the number of values in a shape.
func Product(shape []int) int {
	n := 1
	for _, size := range shape {
		n *= size
	}
	return n
}
