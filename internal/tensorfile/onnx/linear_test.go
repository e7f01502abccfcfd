package onnx

import (
	"math"
	"testing"

	"github.com/quantscope/quantscope/internal/compute/formula"
)

func TestHalfScalesRoundAsFloat16Does(t *testing.T) {
	for bits := uint32(0); bits < math.Float32bits(formula.Float16.Largest); bits += 1 << 12 { // every tie among them
		for _, value := range []float32{math.Float32frombits(bits), -math.Float32frombits(bits + 1)} {
			got := [1]float32{value}
			dequantizeHalf(got[:], []float32{1}, []float32{0})
			if want, _, _, _ := formula.Float16.Nearest(value); got[0] != want {
				t.Fatalf("%v became %v, want %v", value, got[0], want)
			}
		}
	}
}
