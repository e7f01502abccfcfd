package dtype

import (
	_ "embed"
	"math/bits"
	"sync"

	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/compute/formula"
)

// GGUF's vector-quantized types. An index picks the magnitudes of eight or four neighbouring
// values from a codebook, and their signs are stored apart. A sub-block with the stored
// scale s is multiplied by 2s+1. Unpacked, a code is the signed level itself.
var (
	IQ2XXS = blocks(signedLevels("iq2_xxs", 32), 66, unpackIQ2XXS)
	IQ2XS  = blocks(signedLevels("iq2_xs", 16), 74, unpackIQ2XS)
	IQ2S   = blocks(signedLevels("iq2_s", 16), 82, unpackIQ2S)
	IQ3XXS = blocks(signedLevels("iq3_xxs", 32), 98, unpackIQ3XXS)
	IQ3S   = blocks(signedLevels("iq3_s", 32), 110, unpackIQ3S)

	// These have no signs: an entry holds -1, 0 and 1, and one bit shifts it by ±1/8.
	// Unpacked, a code counts eighths up from -9/8.
	IQ1S = blocks(integers("iq1_s", 256, 32, 5, 9), 50, unpackIQ1S)
	IQ1M = blocks(integers("iq1_m", 256, 16, 5, 9), 56, unpackIQ1M)
)

func signedLevels(name string, subLen int) *formula.Codec {
	bytes := formula.CodecOf(device.Q8)
	return &formula.Codec{Name: name, BlockLen: 256, SubLen: subLen, Codes: bytes.Codes, Levels: bytes.Levels}
}

// packedCodebooks holds ggml's codebooks, as scripts/record_gguf.py takes them from the gguf
// package. An entry is 16 bits: the ranks of its levels, the first in the low bits.
//
//go:embed codebooks.bin
var packedCodebooks string

// codebookSet has a byte for each level of an entry.
type codebookSet struct {
	iq2xxs, iq3xxs [256]uint64
	iq2xs, iq3s    [512]uint64
	iq2s           [1024]uint64
	iq1            [2048]uint64
}

var codebooks = sync.OnceValue(func() *codebookSet {
	c, packed := new(codebookSet), []byte(packedCodebooks)
	unpack := func(entries []uint64, width int, levels ...uint64) {
		for i := range entries {
			for k := range 16 / width {
				entries[i] |= levels[le.Uint16(packed[2*i:])>>(k*width)&(1<<width-1)] << (8 * k)
			}
		}
		packed = packed[2*len(entries):]
	}
	unpack(c.iq2xxs[:], 2, 8, 25, 43)
	unpack(c.iq2xs[:], 2, 8, 25, 43)
	unpack(c.iq2s[:], 2, 8, 25, 43)
	unpack(c.iq3xxs[:], 4, 4, 12, 20, 28, 36, 44, 52, 62)
	unpack(c.iq3s[:], 4, 1, 3, 5, 7, 9, 11, 13, 15)
	unpack(c.iq1[:], 2, 0, 8, 16)
	return c
})

// putSigned sets the codes from 8*i on to eight magnitudes, negated where signs has a bit.
// No magnitude is 0, so no carry leaves its byte.
func putSigned(b *formula.Block, i int, magnitudes uint64, signs byte) {
	negative := bitsToBytes(signs)
	le.PutUint64(b.Codes[8*i:], magnitudes^(negative*0xff)+negative)
}

// evenSigns completes the seven signs in the low bits: the eighth makes the negative values even in number.
func evenSigns(stored uint32) byte {
	seven := byte(stored & 127)
	return seven | byte(bits.OnesCount8(seven))<<7
}

func oddScale[T byte | uint16 | uint32](s T) int8 { return int8(2*s + 1) }

// nibbleScales reads two sub-block scales from each byte.
func nibbleScales(b *formula.Block, src []byte) {
	for i, packed := range src {
		b.SubScales[2*i], b.SubScales[2*i+1] = oddScale(packed&15), oddScale(packed>>4)
	}
}

// unpackIQ2XXS reads d, then for each sub-block four indices, and a word of four sets of signs and a scale.
func unpackIQ2XXS(b *formula.Block, src []byte) {
	book := &codebooks().iq2xxs
	b.Scale = halfAt(src, 0) / 8
	for g := range 8 {
		word := le.Uint32(src[6+8*g:])
		b.SubScales[g] = oddScale(word >> 28)
		for k, index := range src[2+8*g:][:4] {
			putSigned(b, 4*g+k, book[index], evenSigns(word>>(7*k)))
		}
	}
}

// unpackIQ2XS reads d, 32 words of a nine-bit index and its signs, and 8 bytes of scales.
func unpackIQ2XS(b *formula.Block, src []byte) {
	book := &codebooks().iq2xs
	b.Scale = halfAt(src, 0) / 8
	nibbleScales(b, src[66:])
	for i := range 32 {
		word := uint32(le.Uint16(src[2+2*i:]))
		putSigned(b, i, book[word&511], evenSigns(word>>9))
	}
}

// unpackIQ2S reads d, 32 indices, 32 bytes of signs, 8 of the indices' top two bits, and 8 of scales.
func unpackIQ2S(b *formula.Block, src []byte) {
	book := &codebooks().iq2s
	b.Scale = halfAt(src, 0) / 8
	nibbleScales(b, src[74:])
	for i, low := range src[2:34] {
		putSigned(b, i, book[int(low)|int(src[66+i/4]>>(i%4*2)&3)<<8], src[34+i])
	}
}

// unpackIQ3XXS reads d, 64 indices, and for each sub-block a word of four sets of signs and a scale.
func unpackIQ3XXS(b *formula.Block, src []byte) {
	book := &codebooks().iq3xxs
	b.Scale = halfAt(src, 0) / 4
	for i := range 32 {
		word := le.Uint32(src[66+i/4*4:])
		b.SubScales[i/4] = oddScale(word >> 28)
		putSigned(b, i, book[src[2+2*i]]|book[src[3+2*i]]<<32, evenSigns(word>>(i%4*7)))
	}
}

// unpackIQ3S reads d, 64 indices, 8 bytes of their ninth bits, 32 of signs, and 4 of scales.
func unpackIQ3S(b *formula.Block, src []byte) {
	book := &codebooks().iq3s
	b.Scale = halfAt(src, 0)
	nibbleScales(b, src[106:])
	for i := range 32 {
		ninth := int(src[66+i/4] >> (i % 4 * 2))
		putSigned(b, i, book[int(src[2+2*i])|ninth&1<<8]|book[int(src[3+2*i])|ninth&2<<7]<<32, src[74+i])
	}
}

// putShifted sets the codes from 8*i on to an entry plus 1/8, or minus 1/8 if down is 1.
func putShifted(b *formula.Block, i int, entry, down uint64) {
	le.PutUint64(b.Codes[8*i:], entry+(1-down)*2*eachByte)
}

// unpackIQ1S reads d, 32 indices, and for each sub-block 16 bits: the top three of four indices, a scale and the shift.
func unpackIQ1S(b *formula.Block, src []byte) {
	book := &codebooks().iq1
	b.Scale = halfAt(src, 0) / 8
	for i, low := range src[2:34] {
		word := le.Uint16(src[34+i/4*2:])
		b.SubScales[i/4] = oddScale(word >> 12 & 7)
		putShifted(b, i, book[uint16(low)|word>>(i%4*3)&7<<8], uint64(word>>15))
	}
}

// unpackIQ1M reads 32 indices, a nibble for each with its top three bits and its shift, and
// four words of four three-bit scales. Each of those words ends with a quarter of d.
func unpackIQ1M(b *formula.Block, src []byte) {
	book := &codebooks().iq1
	var d uint16
	for w := range 4 {
		word := le.Uint16(src[48+2*w:])
		d |= word >> 12 << (4 * w)
		for k := range 4 {
			b.SubScales[4*w+k] = oddScale(word >> (3 * k) & 7)
		}
	}
	b.Scale = halves()[d] / 8
	for i, low := range src[:32] {
		nibble := uint64(src[32+i/2] >> (i % 2 * 4) & 15)
		putShifted(b, i, book[uint64(low)|nibble&7<<8], nibble>>3)
	}
}
