//go:build !purego

package simd

func vectorLoops() []*Loops { return []*Loops{assembly("neon")} }

// constantVectors let a loop load a constant with one instruction.
var constantVectors [len(constants)][4]float32

func init() {
	for i, c := range constants {
		constantVectors[i] = [4]float32{c, c, c, c}
	}
}
