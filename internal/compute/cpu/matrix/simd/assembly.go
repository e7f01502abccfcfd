//go:build (amd64 || arm64) && !purego

package simd

// assembly returns the loops that every architecture's file defines.
func assembly(name string) *Loops {
	return &Loops{Name: name, Tile: vectorTile, Dots: vectorDots, Transpose: vectorTranspose, rows: &rowLoops{
		max: vectorMax, exp: vectorExp, gate: vectorGate, divergence: vectorDivergence, moments: vectorMoments,
		scale: vectorScale, add: vectorAdd, butterfly: vectorButterfly, rotate: vectorRotate,
	}}
}

func vectorTile(t *Tile)
func vectorDots(y, x, w []float32, stride int)
func vectorTranspose(y, x []float32, yStride, xStride, cols int)

func vectorMax(x []float32) float32
func vectorExp(y, x []float32, shift float32) float32
func vectorGate(x []float32, linear, cubic float32)
func vectorDivergence(a, b []float32, peakA, peakB, logSumA, logSumB float32) float32
func vectorMoments(x []float32, shift float32) (sum, squares float32)
func vectorScale(y, x, w []float32, shift, gain float32)
func vectorAdd(y, x []float32)
func vectorButterfly(a, b []float32)
func vectorRotate(a, b, cos, sin []float32)
