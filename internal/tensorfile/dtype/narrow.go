package dtype

import "github.com/quantscope/quantscope/internal/compute/formula"

// The types of less than a byte, under ONNX's names.
var (
	Uint2      = Narrow("uint2", 2, func(code int32) float32 { return float32(code) })
	Uint4      = Narrow("uint4", 4, func(code int32) float32 { return float32(code) })
	Int2       = Narrow("int2", 2, func(code int32) float32 { return float32(code << 30 >> 30) })
	Int4       = Narrow("int4", 4, func(code int32) float32 { return float32(code << 28 >> 28) })
	Float6E2M3 = Narrow("float6_e2m3fn", 6, (&formula.Minifloat{ExponentBits: 2, MantissaBits: 3, Bias: 1}).Decode)
	Float6E3M2 = Narrow("float6_e3m2fn", 6, (&formula.Minifloat{ExponentBits: 3, MantissaBits: 2, Bias: 3}).Decode)
)

// Narrow makes a type of 2, 4 or 6 bits a value. They fill each byte from its lowest bit.
func Narrow(name string, bits int, level func(code int32) float32) *Type {
	var levels [256]float32 // by a byte whose low bits are the code
	for b := range levels {
		levels[b] = level(int32(b) & (1<<bits - 1))
	}
	t := &Type{Name: name, BlockLen: 4, BlockBytes: bits / 2}
	switch bits {
	case 2:
		t.decode = func(dst []float32, src []byte) {
			for i, b := range src {
				*(*[4]float32)(dst[4*i:]) = [4]float32{levels[b], levels[b>>2], levels[b>>4], levels[b>>6]}
			}
		}
	case 4:
		t.BlockLen, t.BlockBytes = 2, 1
		t.decode = func(dst []float32, src []byte) {
			for i, b := range src {
				*(*[2]float32)(dst[2*i:]) = [2]float32{levels[b], levels[b>>4]}
			}
		}
	default:
		t.decode = func(dst []float32, src []byte) {
			for ; len(src) > 0; dst, src = dst[4:], src[3:] {
				a, b, c := src[0], src[1], src[2]
				*(*[4]float32)(dst) = [4]float32{levels[a], levels[a>>6|b<<2], levels[b>>4|c<<4], levels[c>>2]}
			}
		}
	}
	return t
}
