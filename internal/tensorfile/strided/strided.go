// Package strided puts the values of a transposed or sliced tensor in row-major order.
package strided

import (
	"slices"

	"github.com/quantscope/quantscope/internal/tensorfile/bounds"
)

// View places a tensor's values in a storage: index i lies at the sum of i[k]*strides[k].
type View struct{ Shape, Strides []int }

// RowMajor returns C's order.
func RowMajor(shape []int) View {
	reversed := slices.Clone(shape)
	slices.Reverse(reversed)
	strides := ColumnMajor(reversed).Strides
	slices.Reverse(strides)
	return View{shape, strides}
}

// ColumnMajor returns Fortran's order.
func ColumnMajor(shape []int) View {
	strides := make([]int, len(shape))
	stride := 1
	for k, size := range shape {
		strides[k] = stride
		stride *= size
	}
	return View{shape, strides}
}

// RowMajor reports whether the values lie in order, with no gaps.
func (v View) RowMajor() bool {
	want := 1
	for k := len(v.Shape) - 1; k >= 0; k-- {
		if v.Shape[k] > 1 && v.Strides[k] != want {
			return false
		}
		want *= v.Shape[k]
	}
	return true
}

// Span returns the length of storage from the first value to the last, capped just past bounds.MaxListed.
func (v View) Span() int {
	last := 0
	for k, size := range v.Shape {
		if size == 0 {
			return 0
		}
		if size > 1 && v.Strides[k] > bounds.MaxListed/(size-1) {
			last = bounds.MaxListed
			continue
		}
		last = min(last+(size-1)*v.Strides[k], bounds.MaxListed)
	}
	return last + 1
}

// Fill puts the values in dst in row-major order, given a way to read the storage's span.
func (v View) Fill(dst []float32, readSpan func([]float32) error) error {
	if len(dst) == 0 || v.RowMajor() {
		return readSpan(dst)
	}
	storage, err := bounds.Resize(nil, v.Span())
	if err != nil {
		return err
	}
	if err := readSpan(storage); err != nil {
		return err
	}
	v.Gather(dst, storage)
	return nil
}

// Gather copies the values of a view that is neither empty nor a scalar from its storage to dst.
func (v View) Gather(dst, storage []float32) { gather(dst, storage, v.Shape, v.Strides) }

func gather(dst, storage []float32, shape, strides []int) {
	if len(shape) == 1 {
		for i := range dst {
			dst[i] = storage[i*strides[0]]
		}
		return
	}
	inner := len(dst) / shape[0]
	for i := range shape[0] {
		gather(dst[i*inner:(i+1)*inner], storage[i*strides[0]:], shape[1:], strides[1:])
	}
}
