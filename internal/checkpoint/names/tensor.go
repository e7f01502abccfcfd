package names

import (
	"fmt"
	"slices"

	"github.com/quantscope/quantscope/internal/safetext"
	"github.com/quantscope/quantscope/internal/tensorfile"
	"github.com/quantscope/quantscope/internal/tensorfile/bounds"
	"github.com/quantscope/quantscope/internal/tensorfile/strided"
)

// Source reads a tensor by its name in the file, as [tensorfile.File] does.
type Source interface {
	Read(dst []float32, name string) ([]float32, error)
}

// Tensor has the name and the shape that it is presented with, and says how the file's differs.
type Tensor struct {
	tensorfile.Info
	InFile string // its name there
	// Transposed tells that the file has the last two axes the other way round.
	Transposed bool
	// Heads, unless 0, is the number of attention heads whose rows the file interleaves.
	Heads int
	// Offset is what the file has added to every value.
	Offset float32
	// Experts, if not nil, are the tensors that this one is a stack of.
	Experts []Tensor
	// Parts, if not nil, hold its rows in equal shares.
	Parts []Tensor
	// Padding is the number of values that the file has before the first.
	Padding int
}

// Transpose returns a matrix, or a stack of them, with its last two axes swapped.
func (t Tensor) Transpose() Tensor {
	t.Shape, t.Transposed, t.Experts = slices.Clone(t.Shape), !t.Transposed, slices.Clone(t.Experts)
	slices.Reverse(t.Shape[len(t.Shape)-2:])
	for i, expert := range t.Experts {
		t.Experts[i] = expert.Transpose()
	}
	return t
}

// Read returns the values, in dst if its capacity allows. It takes the file, so
// that a Tensor outlives the one that it was listed from.
func (t Tensor) Read(dst []float32, file Source) (_ []float32, err error) {
	if parts := slices.Concat(t.Experts, t.Parts); parts != nil {
		return t.readParts(dst, parts, file)
	}
	room := dst
	if t.Transposed || t.Padding > 0 {
		room = nil
	}
	values, err := file.Read(room, t.InFile)
	if err != nil {
		return nil, err
	}
	if len(values) != t.Padding+t.Len() {
		return nil, fmt.Errorf("tensor %s has changed since the file was opened", safetext.Quoted(t.InFile))
	}
	if t.Padding > 0 {
		values = append(dst[:0], values[t.Padding:]...)
	}
	if t.Transposed {
		if dst, err = t.resize(dst); err != nil {
			return nil, err
		}
		last := len(t.Shape) - 1
		values = strided.Transpose(dst, values, t.Shape[last], t.Shape[last-1])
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

func (t Tensor) readParts(dst []float32, parts []Tensor, file Source) ([]float32, error) {
	dst, err := t.resize(dst)
	for i := 0; err == nil && i < len(parts); i++ {
		var values []float32
		part := dst[i*parts[i].Len():]
		values, err = parts[i].Read(part, file)
		copy(part, values)
	}
	return dst, err
}

func (t Tensor) resize(dst []float32) ([]float32, error) {
	dst, err := bounds.Resize(dst, t.Len())
	if err != nil {
		return nil, fmt.Errorf("tensor %s: %w", safetext.Quoted(t.InFile), err)
	}
	return dst, nil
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
