// Package matrix is the CPU's [device.MatrixKernels]. It cuts the work up for
// the threads and the caches, and leaves the arithmetic to package simd.
package matrix

import (
	"sync"
	"unsafe"

	"github.com/quantscope/quantscope/internal/compute/cpu/matrix/simd"
	"github.com/quantscope/quantscope/internal/compute/device"
)

// Kernels implements [device.MatrixKernels].
type Kernels struct {
	loops       *simd.Loops
	parallelFor func(n int, work func(i int))
}

// New returns the kernels with the fastest loops that this processor has.
// They share their work out through parallelFor, which calls work for 0 … n-1.
func New(parallelFor func(n int, work func(i int))) Kernels {
	all := All(parallelFor)
	return all[len(all)-1]
}

// All is like [New] for every instruction set that this processor has, the fastest last.
func All(parallelFor func(n int, work func(i int))) (all []Kernels) {
	for _, loops := range simd.Available() {
		all = append(all, Kernels{loops, parallelFor})
	}
	return all
}

// InstructionSet is "portable", "avx2", "avx512" or "neon".
func (k Kernels) InstructionSet() string { return k.loops.Name }

// minShared is the fewest values to pass over that are worth a second thread.
const minShared = 1 << 16

// each calls work for 0 … parts-1, which together take about as long as a pass over so many values.
func (k Kernels) each(parts, values int, work func(part int, s *scratch)) {
	run := func(part int) {
		s := scratches.Get().(*scratch)
		work(part, s)
		scratches.Put(s)
	}
	if values >= minShared {
		k.parallelFor(parts, run)
		return
	}
	for part := range parts {
		run(part)
	}
}

// scratch is one thread's working memory.
type scratch struct {
	tile                         simd.Tile
	edge                         [(1 + simd.TileRows) * simd.Panel]float32 // a bias and a tile
	packed, values, scores, sums buffer
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

// buffer grows to the largest need so far.
type buffer []float32

// floats returns n undefined values that start on a cache line.
func (b *buffer) floats(n int) []float32 {
	if len(*b) < n+simd.Panel {
		*b = make(buffer, n+n/4+simd.Panel)
	}
	return (*b)[-uintptr(unsafe.Pointer(&(*b)[0]))/4%simd.Panel:][:n]
}

// view is a [device.Matrix] as a slice.
type view struct {
	values             []float32
	rows, cols, stride int
}

func viewOf(m device.Matrix) view { return view{floats(m.Data), m.Rows, m.Cols, m.Stride} }

func (v view) row(i int) []float32 { return v.values[i*v.stride:][:v.cols] }

// window returns a part of v, cut off at its edges.
func (v view) window(row, rows, col, cols int) view {
	return view{v.values[row*v.stride+col:], min(rows, v.rows-row), min(cols, v.cols-col), v.stride}
}

func (v view) copyFrom(src view) {
	for i := range src.rows {
		copy(v.row(i), src.row(i))
	}
}

func floats(b device.Buffer) []float32 { return device.View[float32](b) }

func ceilDiv(a, b int) int    { return (a + b - 1) / b }
func roundUp(n, unit int) int { return ceilDiv(n, unit) * unit }
func wholePanels(n int) int   { return n / simd.Panel * simd.Panel }
