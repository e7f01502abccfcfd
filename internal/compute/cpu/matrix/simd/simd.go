// Package simd holds the inner loops of the matrix kernels, for each instruction set.
//
// product.go and rows.go define what every loop does. The assembly checks no
// bound, needs no alignment, and takes lengths that are positive multiples of
// [Panel]. It is written by hand: the product once for each architecture, and the
// loops over rows once for all, in rows.h. GODEBUG=cpu.avx512f=off leaves AVX2.
package simd

// The product is made of tiles, whose sums stay in registers.
const (
	TileRows = 6
	Panel    = 16        // the columns of a tile: a cache line
	Wide     = 4 * Panel // the columns of a wide tile
)

// Streams is how many distant rows Dots reads side by side. A core fetches
// four streams from memory half as fast again as it does one.
const Streams = 4

// Tile is C = (Alpha * A·B + Old) + Bias, for A of Rows × Depth and B of Depth × Panel.
// Each sum runs over the depth in order, so tiles of any width give the same bits.
type Tile struct {
	C, A, B, Old, Bias                   []float32 // Old may be C
	CStride, AStride, BStride, OldStride int
	PanelStride                          int // from one panel of B to the next, in a wide tile
	Rows, Depth                          int // 1 to TileRows, and at least 1
	Alpha                                float32
}

// Loops are those of one instruction set.
type Loops struct {
	Name string
	// WideTile may be nil.
	Tile, WideTile func(t *Tile)
	// Dots writes y[i] = x · w[i*stride:]. len(y) is a positive multiple of [Streams].
	Dots func(y, x, w []float32, stride int)
	// Transpose writes the first cols columns of 8 rows of x as rows of y.
	Transpose func(y, x []float32, yStride, xStride, cols int)

	rows *rowLoops // nil leaves every value to Go
}

// Portable are the loops in plain Go. They take any length.
var Portable = Loops{Name: "portable", Tile: tile, Dots: dots, Transpose: transpose}

// Available lists what this processor can run, the fastest last.
func Available() []*Loops { return append([]*Loops{&Portable}, vectorLoops()...) }
