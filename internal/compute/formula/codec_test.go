package formula

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/quantscope/quantscope/internal/compute/device"
)

func TestQ4GivesThePeakTheLongerSide(t *testing.T) {
	// The peak 4 makes the scale -0.5, and a code is trunc(x/scale + 8.5), at most 15.
	b := CodecOf(device.Q4).Encode([]float32{4, -4, 0, 1.25, -0.75}, 0)
	if want := []byte{0, 15, 8, 6, 10}; b.Scale != -0.5 || !slices.Equal(b.Codes[:5], want) {
		t.Errorf("the scale is %v and the codes %v, want -0.5 and %v", b.Scale, b.Codes[:5], want)
	}
}

func TestSubBlocksHaveTheirOwnScalesAndMinimums(t *testing.T) {
	c := Codec{BlockLen: 4, SubLen: 2, Levels: &Integers{Zero: 1, Max: 3}}
	b := Block{Scale: 0.5, Min: 0.25, SubScales: [16]int8{2, -6}, SubMins: [16]int8{4, 1}, Codes: [256]byte{0, 3, 1, 2}}
	y := make([]float32, 4)
	if c.Decoder()(y, &b); !slices.Equal(y, []float32{-1 - 1, 2 - 1, 0 - 0.25, -3 - 0.25}) {
		t.Errorf("the block stands for %v", y)
	}
}

// What a file would hold must read back as what the quantizer shows.
func TestDecodingAnEncodedBlockIsFakeQuantization(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for kind := device.FP8E4M3; !kind.IsKQuant(); kind++ {
		c := CodecOf(kind)
		x, y := make([]float32, max(c.BlockLen, 16)), make([]float32, max(c.BlockLen, 16))
		for range 50 {
			for i := range x {
				x[i] = float32(random.NormFloat64())
			}
			tensorScale := TensorScale(Peak(x))
			b := c.Encode(x, tensorScale)
			c.Decoder()(y, &b)
			s := new(Scalar).Set(kind, c.Codes, c.Scale(Peak(x), tensorScale), 0, tensorScale)
			for i := range x {
				var v Value
				if s.Quantize(&v, x[i]); y[i] != v.Output {
					t.Fatalf("%s reads %v back as %v, but fake-quantizes it to %v", c.Name, x[i], y[i], v.Output)
				}
			}
		}
	}
}
