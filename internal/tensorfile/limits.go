package tensorfile

import (
	"errors"
	"fmt"

	"github.com/quantscope/quantscope/internal/hostmem"
)

// MaxValues is the most values that one tensor may have when it is read: 8 GiB as float32.
const MaxValues = 1 << 31

const (
	maxRank        = 64
	maxDepth       = 64
	maxTensors     = 1 << 20
	maxHeaderBytes = 100 << 20
	// maxListed keeps all arithmetic on sizes far from overflow.
	maxListed = 1 << 48
)

var (
	errTooManyTensors = fmt.Errorf("the file holds more than the limit of %d tensors", maxTensors)
	errTooDeep        = fmt.Errorf("its header is nested past the limit of %d levels", maxDepth)
)

// count returns the number of values in a shape that a file claims.
func count(shape []int) (int, error) {
	if len(shape) > maxRank {
		return 0, fmt.Errorf("the header gives %d dimensions; the limit is %d", len(shape), maxRank)
	}
	n, empty := 1, false
	for _, size := range shape {
		switch {
		case size < 0:
			return 0, errors.New("the header gives a negative dimension")
		case size == 0:
			empty = true
		case size > maxListed/n:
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

// resize returns room for n values, or refuses before allocating.
func resize(dst []float32, n int) ([]float32, error) {
	if dst != nil && n <= cap(dst) {
		return dst[:n], nil
	}
	if n > MaxValues {
		return nil, fmt.Errorf("it has %d values; the limit is %d (%s as float32)", n, MaxValues, size(4*MaxValues))
	}
	const worthAsking = 64 << 20
	if need := 4 * int64(n); need > worthAsking {
		if free := hostmem.FreeWithSwap(); free > 0 && need > free {
			return nil, fmt.Errorf("it needs %s as float32, and only %s of memory is free", size(need), size(free))
		}
	}
	return make([]float32, n), nil
}
