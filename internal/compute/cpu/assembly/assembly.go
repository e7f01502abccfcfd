// Package assembly holds the CPU device's inner loops, in AVX2, AVX-512 and NEON.
//
// Each loop repeats a scalar formula of package formula or synth, bit for bit,
// on whole vectors; the caller finishes what is left over. No loop checks a
// bound or needs alignment, and an output may be the very slice of an input.
//
// The assembly is written by the program in gen, a module of its own:
//
//	go generate ./internal/compute/cpu/assembly
package assembly

//go:generate go run -C gen . -out ../avx_amd64.s
//go:generate go run -C gen -tags neon . -out ../neon_arm64.s

// Lanes is the number of float32 in a vector, which NEON keeps in two registers.
const Lanes = 8

// Quantizer lays parameters over the first Len values of a tile: each of Sets
// sets in turn takes Run values, and then the first set comes again. Len is a
// positive multiple of [Lanes]. So is Run, unless it is 1 and Sets is.
type Quantizer struct {
	Kind             int // a device.Kind
	Len, Sets, Run   int
	Scale, ZeroPoint *float32
	TensorScale      float32
	Min, Max         float32
	Zero             float32 // a K-quant's code for the level 0
	// A value's derivatives are those of the inside if Above < code < Below.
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
