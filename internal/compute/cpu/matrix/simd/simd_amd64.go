//go:build !purego

package simd

import "golang.org/x/sys/cpu"

func vectorLoops() []*Loops {
	if !cpu.X86.HasAVX2 || !cpu.X86.HasFMA {
		return nil
	}
	avx2 := Loops{Name: "avx2", Tile: vectorTile, Dots: vectorDots, Transpose: vectorTranspose}
	return []*Loops{&avx2}
}

func vectorTile(t *Tile)
func vectorDots(y, x, w []float32, stride int)
func vectorTranspose(y, x []float32, yStride, xStride, cols int)
