// Package simd holds the CPU device's inner loops in AVX2 assembly.
//
// Each loop repeats a scalar formula of package quant or synth, bit for bit,
// on whole vectors; the caller finishes what is left over. No loop checks a
// bound or needs alignment, and an output may be the very slice of an input.
//
// The assembly is written by the program in gen, a module of its own:
//
//	go generate ./internal/simd
package simd

//go:generate go run -C gen . -out ../avx2_amd64.s

// Lanes is the number of float32 in a vector.
const Lanes = 8

// TileLen is the most values that pass from one loop to the next, few enough
// for all that is known of them to stay in the first-level cache.
const TileLen = 1024

// padded lets a loop write past the end, and staggers arrays across the cache.
const padded = TileLen + 2*Lanes

// Floats holds one number for each value of a tile.
type Floats [padded]float32

// Ints is like [Floats].
type Ints [padded]int32

// Slopes are the derivatives of a tile's outputs.
type Slopes struct{ Input, Scale, ZeroPoint Floats }

// Terms are what a tile's values add to a summary. For an input that is not
// finite the first four are zero, the output is NaN, and the code is one past
// the grid.
type Terms struct {
	Signal             Floats // x
	Rounding, Clipping Floats // y - x in one of them, and 0 in the other
	Flags              Ints
	Output             Floats
	Codes              Ints
}

// The flags of [Terms] have a byte each, so that one addition counts all four.
const (
	Finite = 1 << (8 * iota)
	Clipped
	Zero
	Flushed
)

// Tally counts Size whole numbers, from First on. Any other is left out.
type Tally struct {
	// Counts has Copies counters for each number, and then Lanes for what is left
	// out. Neighbours use different ones, so that equal numbers need not wait for
	// each other. Copies is 1, 2, 4 or 8.
	Counts              []uint64
	First, Size, Copies int32
	// Pending are indices of Counts that are still to be incremented. A loop does
	// that for as many as it has values, and leaves its own in their place. So
	// the counting overlaps the arithmetic, and never waits for it.
	Pending []int32
}

// Range is the least and the greatest of some values.
type Range struct{ Lo, Hi float32 }

// Quantizer lays parameters over the first Len values of a tile: each of Sets
// sets in turn takes Run values, and then the first set comes again. Len is a
// positive multiple of [Lanes]. So is Run, unless it is 1 and Sets is.
type Quantizer struct {
	Kind             int // a device.Kind
	Len, Sets, Run   int
	Scale, ZeroPoint *float32
	TensorScale      float32
	Min, Max         float32
	// A value's slopes are those of the inside if Above < code < Below.
	Above, Below float32
	NormalFloat  *SearchTree
}

// SearchTree finds the nearest of 16 levels in four comparisons.
type SearchTree struct {
	// Limits[d][i] is the greatest value that goes left at node i of depth d.
	Limits [4][Lanes]float32
	// Leaves[0] holds the levels of even codes, and Leaves[1] those of odd ones.
	Leaves [2][Lanes]float32
}

// Shape tells a reduction which values of a tile go to which result. Result i
// takes Steps vectors, Stride values apart, from the value i*Pitch on. With
// Columns each lane has a result of its own, and Count counts vectors of them.
// Count and Steps are positive.
type Shape struct {
	Count, Pitch  int
	Steps, Stride int
	Columns       bool
}
