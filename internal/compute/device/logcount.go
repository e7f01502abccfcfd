package device

import (
	"math"
	"math/bits"
	"slices"
)

// LogCounter builds one sparse log histogram after another on the host. A GPU
// uses it too, for sets so short that their values are smaller than their counts.
type LogCounter struct {
	counts [LogBins]uint64
	used   [LogBins / 64]uint64
	bins   int // that are not empty
}

// Add counts the finite values of x.
func (c *LogCounter) Add(x []float32) {
	for _, v := range x {
		if v >= -math.MaxFloat32 && v <= math.MaxFloat32 {
			bin := LogBin(v)
			if c.counts[bin]++; c.counts[bin] == 1 {
				c.used[bin/64] |= 1 << (bin % 64)
				c.bins++
			}
		}
	}
}

// Drain appends the non-empty bins to dst, in order, and empties the counter.
func (c *LogCounter) Drain(dst []LogCount) []LogCount {
	dst = slices.Grow(dst, c.bins)
	c.bins = 0
	for word, used := range &c.used {
		for ; used != 0; used &= used - 1 {
			bin := word*64 + bits.TrailingZeros64(used)
			dst = append(dst, LogCount{Bin: uint16(bin), Count: c.counts[bin]})
			c.counts[bin] = 0
		}
		c.used[word] = 0
	}
	return dst
}
