//go:build !purego

package simd

import "golang.org/x/sys/cpu"

func vectorLoops() []*Loops {
	switch {
	case !cpu.X86.HasAVX2 || !cpu.X86.HasFMA:
		return nil
	case !cpu.X86.HasAVX512F:
		return []*Loops{assembly("avx2")}
	}
	// Only the product is bound by arithmetic, so only it gains from wider vectors.
	avx512 := assembly("avx512")
	avx512.WideTile = wideTile
	return []*Loops{assembly("avx2"), avx512}
}

func wideTile(t *Tile)
