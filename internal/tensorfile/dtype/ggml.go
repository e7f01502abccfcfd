package dtype

import (
	"math"

	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/compute/formula"
)

// The block types of GGUF files. Each is a codec, and a function that unpacks a
// block's bits: the float16 scale d, sometimes a minimum, and small integer codes.
// The K types cut 256 values into sub-blocks, each with an integer scale of its own.
var (
	Q40   = blocks(formula.CodecOf(device.Q4), 18, unpackNibbles)
	Q41   = blocks(integers("q4_1", 32, 0, 4, 0), 20, unpackQ41)
	Q50   = blocks(integers("q5_0", 32, 0, 5, 16), 22, unpackQ50)
	Q51   = blocks(integers("q5_1", 32, 0, 5, 0), 24, unpackQ51)
	Q80   = blocks(formula.CodecOf(device.Q8), 34, unpackQ80)
	Q2K   = blocks(formula.CodecOf(device.Q2K), 84, unpackQ2K)
	Q3K   = blocks(formula.CodecOf(device.Q3K), 110, unpackQ3K)
	Q4K   = blocks(formula.CodecOf(device.Q4K), 144, unpackQ4K)
	Q5K   = blocks(formula.CodecOf(device.Q5K), 176, unpackQ5K)
	Q6K   = blocks(formula.CodecOf(device.Q6K), 210, unpackQ6K)
	IQ4NL = blocks(&formula.Codec{Name: "iq4_nl", BlockLen: 32, Levels: iq4Levels}, 18, unpackNibbles)
	IQ4XS = blocks(&formula.Codec{Name: "iq4_xs", BlockLen: 256, SubLen: 32, Levels: iq4Levels}, 136, unpackIQ4XS)
	MXFP4 = blocks(&formula.Codec{Name: "mxfp4", BlockLen: 32, Levels: doubledE2M1{formula.E2M1}}, 17, unpackMXFP4)
	NVFP4 = &Type{Name: "nvfp4", BlockLen: 64, BlockBytes: 36, decode: decodeNVFP4}
)

var iq4Levels = &formula.Table{-127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113}

// doubledE2M1 reads MXFP4 as ggml does: twice the level, with no -0, times half the scale.
type doubledE2M1 struct{ formula.Codebook }

func (l doubledE2M1) Level(code int32) float32 {
	return formula.PositiveZero(2 * l.Codebook.Level(code))
}

func integers(name string, blockLen, subLen, bits int, zero float32) *formula.Codec {
	return &formula.Codec{Name: name, BlockLen: blockLen, SubLen: subLen, Levels: &formula.Integers{Zero: zero, Max: float32(int(1)<<bits - 1)}}
}

func blocks(c *formula.Codec, size int, unpack func(b *formula.Block, src []byte)) *Type {
	decode := c.Decoder()
	return &Type{Name: c.Name, BlockLen: c.BlockLen, BlockBytes: size, decode: func(dst []float32, src []byte) {
		b := new(formula.Block)
		for i := range len(dst) / c.BlockLen {
			unpack(b, src[i*size:][:size])
			decode(dst[i*c.BlockLen:][:c.BlockLen], b)
		}
	}}
}

func halfAt(src []byte, offset int) float32 { return halves()[le.Uint16(src[offset:])] }

// eachByte repeats a byte across a word, so that eight codes are unpacked at once.
const eachByte = 0x0101010101010101

// bitsToBytes makes bit k into byte k: that byte keeps only its own bit, and the sum carries it to the top.
func bitsToBytes(packed byte) uint64 {
	return (eachByte*uint64(packed)&0x8040201008040201 + eachByte*0x7f) >> 7 & eachByte
}

// spread unpacks fields of width bits, and puts them in the codes from the bit at
// on, above what those hold already. Each run of bytes gives run codes from its
// lowest fields, then run more from the next, and so on. run is a multiple of 8.
func spread(b *formula.Block, src []byte, run int, width, at uint) {
	field, kept, codes := eachByte*(uint64(1)<<width-1), eachByte*(uint64(1)<<at-1), b.Codes[:]
	for ; len(src) > 0; src = src[run:] {
		for shift := uint(0); shift < 8; shift, codes = shift+width, codes[run:] {
			for i := 0; i < run; i += 8 {
				word := codes[i : i+8]
				le.PutUint64(word, le.Uint64(word)&kept|le.Uint64(src[i:i+8])>>shift&field<<(at&7))
			}
		}
	}
}

func unpackNibbles(b *formula.Block, src []byte) {
	b.Scale = halfAt(src, 0)
	lowBits(b, src)
}

// lowBits reads the 16 bytes that end a block of 32: their low halves, then their high halves.
func lowBits(b *formula.Block, src []byte) {
	const low = eachByte * 15
	first, second := le.Uint64(src[len(src)-16:]), le.Uint64(src[len(src)-8:])
	le.PutUint64(b.Codes[0:], first&low)
	le.PutUint64(b.Codes[8:], second&low)
	le.PutUint64(b.Codes[16:], first>>4&low)
	le.PutUint64(b.Codes[24:], second>>4&low)
}

func unpackMXFP4(b *formula.Block, src []byte) {
	b.Scale = float32(math.Ldexp(1, int(src[0])-128))
	lowBits(b, src)
}

var decodeNVFP4Group = (&formula.Codec{Levels: doubledE2M1{formula.E2M1}}).Decoder()

// decodeNVFP4 reads the e4m3 scales of four groups of 16 values, then 8 bytes for each
// group: their low halves, then their high halves. A scale has no sign, and its NaN is 0.
func decodeNVFP4(dst []float32, src []byte) {
	b := new(formula.Block)
	for ; len(src) > 0; dst, src = dst[64:], src[36:] {
		for g, scale := range src[:4] {
			if b.Scale = formula.E4M3.Decode(int32(scale&0x7f)) / 2; scale == 0x7f {
				b.Scale = 0
			}
			spread(b, src[4+8*g:][:8], 8, 4, 0)
			decodeNVFP4Group(dst[16*g:][:16], b)
		}
	}
}

func unpackQ41(b *formula.Block, src []byte) {
	unpackNibbles(b, src)
	b.Min = -halfAt(src, 2) // the file adds it
}

// unpackQ50 reads d, 32 fifth bits, and 16 bytes of low bits.
func unpackQ50(b *formula.Block, src []byte) {
	unpackNibbles(b, src)
	for i, fifth := range src[len(src)-20:][:4] {
		le.PutUint64(b.Codes[8*i:], le.Uint64(b.Codes[8*i:])|bitsToBytes(fifth)<<4)
	}
}

func unpackQ51(b *formula.Block, src []byte) {
	unpackQ50(b, src)
	b.Min = -halfAt(src, 2)
}

func unpackQ80(b *formula.Block, src []byte) {
	b.Scale, *(*[32]byte)(b.Codes[:]) = halfAt(src, 0), [32]byte(src[2:])
}

// unpackQ2K reads 16 bytes of sub-block scales and minimums, 64 of codes, d and dmin.
func unpackQ2K(b *formula.Block, src []byte) {
	b.Scale, b.Min = halfAt(src, 80), halfAt(src, 82)
	for g, packed := range src[:16] {
		b.SubScales[g], b.SubMins[g] = int8(packed&15), int8(packed>>4)
	}
	spread(b, src[16:80], 32, 2, 0)
}

// unpackQ3K reads 32 bytes of third bits, 64 of low two bits, 12 of six-bit sub-block scales, and d.
func unpackQ3K(b *formula.Block, src []byte) {
	b.Scale = halfAt(src, 108)
	for g := range 16 {
		b.SubScales[g] = int8(src[96+g%8]>>(g/8*4)&15|src[104+g%4]>>(g/4*2)&3<<4) - 32
	}
	spread(b, src[32:96], 32, 2, 0)
	spread(b, src[:32], 32, 1, 2)
}

// unpackQ4K reads d, dmin, 12 bytes of six-bit sub-block scales and minimums, and 128 of codes.
func unpackQ4K(b *formula.Block, src []byte) {
	b.Scale, b.Min = halfAt(src, 0), halfAt(src, 2)
	for g := range 4 { // The last four borrow the spare top bits of the first four.
		scale, minimum, last := src[4+g], src[8+g], src[12+g]
		b.SubScales[g], b.SubScales[g+4] = int8(scale&63), int8(last&15|scale>>6<<4)
		b.SubMins[g], b.SubMins[g+4] = int8(minimum&63), int8(last>>4|minimum>>6<<4)
	}
	spread(b, src[len(src)-128:], 32, 4, 0)
}

// unpackQ5K finds 32 bytes of fifth bits before the codes.
func unpackQ5K(b *formula.Block, src []byte) {
	unpackQ4K(b, src)
	spread(b, src[16:48], 32, 1, 4)
}

// unpackQ6K reads 128 bytes of low four bits, 64 of high two bits, 16 signed sub-block scales, and d.
func unpackQ6K(b *formula.Block, src []byte) {
	b.Scale = halfAt(src, 208)
	copy(device.Bytes(b.SubScales[:]), src[192:])
	spread(b, src[:128], 64, 4, 0)
	spread(b, src[128:192], 32, 2, 4)
}

// unpackIQ4XS reads d, 6 bytes of six-bit sub-block scales, and 128 of codes.
func unpackIQ4XS(b *formula.Block, src []byte) {
	b.Scale = halfAt(src, 0)
	for g := range 8 {
		b.SubScales[g] = int8(src[4+g/2]>>(g%2*4)&15|src[2+g/4]>>(g%4*2)&3<<4) - 32
	}
	spread(b, src[8:], 16, 4, 0)
}
