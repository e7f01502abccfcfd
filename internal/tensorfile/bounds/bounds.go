// Package bounds holds the limits that every file reader applies, and the words for breaking them.
package bounds

import (
	"errors"
	"fmt"

	"github.com/quantscope/quantscope/internal/hostmem"
)

// The limits on what a file may claim.
const (
	MaxValues      = 1 << 31 // in one tensor, when it is read
	MaxRank        = 64
	MaxDepth       = 64
	MaxTensors     = 1 << 20
	MaxHeaderBytes = 100 << 20
	// MaxListed keeps all arithmetic on sizes far from overflow.
	MaxListed = 1 << 48
)

// The errors for MaxTensors and MaxDepth.
var (
	ErrTooManyTensors = fmt.Errorf("the file holds more than the limit of %d tensors", MaxTensors)
	ErrTooDeep        = fmt.Errorf("its header is nested past the limit of %d levels", MaxDepth)
)

// Count returns the number of values in a shape that a file claims.
func Count(shape []int) (int, error) {
	if len(shape) > MaxRank {
		return 0, fmt.Errorf("the header gives %d dimensions; the limit is %d", len(shape), MaxRank)
	}
	n, empty := 1, false
	for _, size := range shape {
		switch {
		case size < 0:
			return 0, errors.New("the header gives a negative dimension")
		case size == 0:
			empty = true
		case size > MaxListed/n:
			return 0, impossibleShape(shape)
		default:
			n *= size
		}
	}
	if !empty {
		return n, nil
	}
	if n > MaxValues {
		return 0, impossibleShape(shape)
	}
	return 0, nil
}

func impossibleShape(shape []int) error {
	return fmt.Errorf("the header lies about sizes: shape %v is impossibly large", shape)
}

// Resize returns room for n values, or refuses before allocating.
func Resize(dst []float32, n int) ([]float32, error) {
	if dst != nil && n <= cap(dst) {
		return dst[:n], nil
	}
	if n > MaxValues {
		return nil, fmt.Errorf("it has %d values; the limit is %d (%s as float32)", n, MaxValues, Size(4*MaxValues))
	}
	dst, err := hostmem.Floats(n)
	if err != nil {
		return nil, fmt.Errorf("it does not fit in memory as float32: %w", err)
	}
	return dst, nil
}

// Truncated says that what, a part of the file, reaches past its end.
func Truncated(what string, need, have int64) error {
	return fmt.Errorf("the file is truncated: %s needs %s but the file has %s (an incomplete download, or a header that lies about sizes)",
		what, ExactSize(need), ExactSize(have))
}

// ExactSize keeps the count, since two sizes that differ may round alike.
func ExactSize(bytes int64) string {
	if bytes < 1<<20 {
		return Size(bytes)
	}
	return fmt.Sprintf("%d bytes (%s)", bytes, Size(bytes))
}

// Size writes a number of bytes for a message.
func Size(bytes int64) string {
	switch {
	case bytes >= 1<<30:
		return fmt.Sprintf("%.1f GiB", float64(bytes)/(1<<30))
	case bytes >= 1<<20:
		return fmt.Sprintf("%.1f MiB", float64(bytes)/(1<<20))
	}
	return fmt.Sprintf("%d bytes", bytes)
}
