// Package vector has the memory that the CPU device shares with the loops of
// every instruction set. None of it depends on the width of their vectors.
package vector

// Slack is the number of spare elements after an array, which a loop may overwrite.
// It is a cache line of float32, so it also staggers arrays across the cache.
const Slack = 16

// TileLen is the most values that pass from one loop to the next, few enough
// for all that is known of them to stay in the first-level cache.
const TileLen = 1024

// Floats holds one number for each value of a tile.
type Floats [TileLen + Slack]float32

// Ints is like [Floats].
type Ints [TileLen + Slack]int32

// Derivatives are those of a tile's outputs.
type Derivatives struct{ Input, Scale, ZeroPoint Floats }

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

// Counter is a histogram of Size whole numbers, from First on. Any other is left out.
type Counter struct {
	// Counts has Copies counters for each number, and then Slack for what is left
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
