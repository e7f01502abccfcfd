package dtype

import (
	"math"
	"sync"

	"github.com/quantscope/quantscope/internal/compute/formula"
)

var (
	e4m3uz = formula.Minifloat{ExponentBits: 4, MantissaBits: 3, Bias: 8}
	e5m2uz = formula.Minifloat{ExponentBits: 5, MantissaBits: 2, Bias: 16}
	e2m1   = func() (levels formula.Table) {
		for code := range levels {
			levels[code] = formula.E2M1.Decode(int32(code))
		}
		return levels
	}()
)

// The floats of a byte or less, under PyTorch's names: e is exponent bits and m mantissa bits,
// "fn" has no infinity, and "uz" has NaN in place of negative zero.
var (
	Float8E5M2     = byteType("float8_e5m2", func(b byte) float32 { return half(uint16(b) << 8) })
	Float8E4M3FN   = byteType("float8_e4m3fn", func(b byte) float32 { return nanIf(b&0x7f == 0x7f, formula.E4M3.Decode(int32(b))) })
	Float8E4M3FNUZ = byteType("float8_e4m3fnuz", func(b byte) float32 { return nanIf(b == 0x80, e4m3uz.Decode(int32(b))) })
	Float8E5M2FNUZ = byteType("float8_e5m2fnuz", func(b byte) float32 { return nanIf(b == 0x80, e5m2uz.Decode(int32(b))) })
	Float8E8M0     = byteType("float8_e8m0fnu", func(b byte) float32 { return nanIf(b == 0xff, float32(math.Ldexp(1, int(b)-127))) })

	// Float4E2M1 holds two values a byte, the first in the low bits.
	Float4E2M1 = &Type{Name: "float4_e2m1fn", BlockLen: 2, BlockBytes: 1, decode: decodeFloat4}

	// Float80 is x86's long double, padded to 16 bytes.
	Float80 = plain("float128", 16, decodeFloat80)
)

func nanIf(isNaN bool, value float32) float32 {
	if isNaN {
		return float32(math.NaN())
	}
	return value
}

func half(bits uint16) float32 {
	if bits&0x7c00 == 0x7c00 { // Infinity or NaN.
		return math.Float32frombits(uint32(bits&0x8000)<<16 | 0x7f800000 | uint32(bits&0x3ff)<<13)
	}
	return formula.Float16.Decode(int32(bits))
}

var halves = sync.OnceValue(func() *[1 << 16]float32 {
	table := new([1 << 16]float32)
	for bits := range table {
		table[bits] = half(uint16(bits))
	}
	return table
})

func decodeFloat16(dst []float32, src []byte) {
	table := halves()
	for i := range dst {
		dst[i] = table[le.Uint16(src[2*i:2*i+2])]
	}
}

func decodeFloat4(dst []float32, src []byte) {
	for i, b := range src {
		dst[2*i], dst[2*i+1] = e2m1[b&15], e2m1[b>>4]
	}
}

func decodeFloat80(dst []float32, src []byte) {
	for i := range dst {
		mantissa, top := le.Uint64(src[16*i:]), le.Uint16(src[16*i+8:])
		exponent := int(top & 0x7fff)
		// The dropped bits leave a mark in the last place, so that only the final step rounds.
		kept := mantissa>>11 | min(mantissa&0x7ff, 1)
		value := float32(math.Ldexp(float64(kept), exponent-16383-52))
		if top>>15 != 0 {
			value = -value
		}
		dst[i] = nanIf(exponent == 0x7fff && mantissa<<1 != 0, value)
	}
}
