package output

import (
	"encoding/json"
	"math"
	"testing"
)

func TestFloat32sRoundTripThroughFloat64(t *testing.T) {
	// 0x15ae43fd's shortest form, 7.038531e-26, is rounded to a neighbour by way of float64.
	for _, bits := range []uint32{0x15ae43fd, 1, 0x7f7fffff, 0x3dcccccd, 1 << 31} {
		var read float64
		text := appendFloat32(nil, math.Float32frombits(bits))
		if err := json.Unmarshal(text, &read); err != nil || math.Float32bits(float32(read)) != bits {
			t.Errorf("%#x was written as %s (%v)", bits, text, err)
		}
	}
}
