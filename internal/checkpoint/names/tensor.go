package names

import (
	"fmt"
	"slices"

	"github.com/quantscope/quantscope/internal/hostmem"
	"github.com/quantscope/quantscope/internal/safetext"
	"github.com/quantscope/quantscope/internal/tensorfile"
)

// Source reads a tensor by its name in the file, as [tensorfile.File] does.
type Source interface {
	Read(dst []float32, name string) ([]float32, error)
}

// Tensor has the name and the shape that it is presented with, and says how the file's differs.
type Tensor struct {
	tensorfile.Info
	InFile string // its name there
	// Transposed tells that the file has a matrix's axes the other way round.
	Transposed bool
	// Heads, unless 0, is the number of attention heads whose rows the file interleaves.
	Heads int
	// Offset is what the file has added to every value.
	Offset float32
	// Experts, if not nil, are the tensors that this one is a stack of.
	Experts []Tensor
}

// Transpose returns a matrix with its axes swapped.
func (t Tensor) Transpose() Tensor {
	t.Shape, t.Transposed = []int{t.Shape[1], t.Shape[0]}, !t.Transposed
	return t
}

// Read returns the values, in dst if its capacity allows. It takes the file, so
// that a Tensor outlives the one that it was listed from.
func (t Tensor) Read(dst []float32, file Source) (_ []float32, err error) {
	if t.Experts != nil {
		return t.readExperts(dst, file)
	}
	room := dst
	if t.Transposed {
		room = nil
	}
	values, err := file.Read(room, t.InFile)
	if err != nil {
		return nil, err
	}
	if len(values) != t.Len() {
		return nil, fmt.Errorf("tensor %s has changed since the file was opened", safetext.Quoted(t.InFile))
	}
	if t.Transposed {
		if dst, err = t.resize(dst); err != nil {
			return nil, err
		}
		Transpose(dst, values, t.Shape[1])
		values = dst
	}
	if t.Heads > 0 && len(values) > 0 {
		deinterleave(values, t.Shape[0], t.Heads)
	}
	if t.Offset != 0 {
		for i := range values {
			values[i] -= t.Offset
		}
	}
	return values, nil
}

func (t Tensor) readExperts(dst []float32, file Source) ([]float32, error) {
	dst, err := t.resize(dst)
	for i := 0; err == nil && i < len(t.Experts); i++ {
		var values []float32
		part := dst[i*t.Experts[i].Len():]
		values, err = t.Experts[i].Read(part, file)
		copy(part, values)
	}
	return dst, err
}

func (t Tensor) resize(dst []float32) ([]float32, error) {
	if n := t.Len(); n > cap(dst) {
		if err := hostmem.Check(4 * int64(n)); err != nil {
			return nil, fmt.Errorf("tensor %s: %w", safetext.Quoted(t.InFile), err)
		}
		dst = make([]float32, n)
	}
	return dst[:t.Len()], nil
}

// Transpose writes to dst the transpose of src, which has so many rows.
func Transpose(dst, src []float32, rows int) {
	const band = 16 // rows at a time, so that each write fills a cache line
	columns := len(src) / max(rows, 1)
	for first := 0; first < rows; first += band {
		for column := range columns {
			for row := first; row < min(first+band, rows); row++ {
				dst[column*rows+row] = src[row*columns+column]
			}
		}
	}
}

// deinterleave undoes GGUF's order of a head's rows. Rotary embedding turns rows
// in pairs: llama.cpp pairs 2i with 2i+1, and transformers i with i + half.
func deinterleave(values []float32, rows, heads int) {
	length, half := len(values)/rows, rows/heads/2
	stored := make([]float32, len(values)/heads)
	for head := range slices.Chunk(values, len(stored)) {
		copy(stored, head)
		for row := range 2 * half {
			copy(head[(row/2+row%2*half)*length:], stored[row*length:][:length])
		}
	}
}
