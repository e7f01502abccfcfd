package dtype

import "github.com/quantscope/quantscope/internal/compute/formula"

// GGUF's types for weights that were trained to be binary (-1, 1) or ternary (-1, 0, 1).
var (
	Q10  = blocks(&formula.Codec{Name: "q1_0", BlockLen: 128, Levels: &formula.Table{-1, 1}}, 18, unpackQ10)
	Q20  = blocks(integers("q2_0", 64, 0, 2, 1), 18, unpackQ20)
	TQ10 = blocks(integers("tq1_0", 256, 0, 2, 1), 54, unpackTQ10)
	TQ20 = blocks(integers("tq2_0", 256, 0, 2, 1), 66, unpackTQ20)
)

// unpackQ10 reads d, and a bit for each value.
func unpackQ10(b *formula.Block, src []byte) {
	b.Scale = halfAt(src, 0)
	for i, packed := range src[2:] {
		le.PutUint64(b.Codes[8*i:], bitsToBytes(packed))
	}
}

// unpackQ20 reads d, and four neighbouring codes from each byte.
func unpackQ20(b *formula.Block, src []byte) {
	b.Scale = halfAt(src, 0)
	for i, packed := range src[2:] {
		p := uint32(packed)
		le.PutUint32(b.Codes[4*i:], (p|p<<6|p<<12|p<<18)&0x03030303)
	}
}

// unpackTQ10 reads 48 bytes of five codes each, 4 of four, and d.
func unpackTQ10(b *formula.Block, src []byte) {
	b.Scale = halfAt(src, 52)
	spreadTernary(b.Codes[:160], src[:32])
	spreadTernary(b.Codes[160:240], src[32:48])
	spreadTernary(b.Codes[240:], src[48:52])
}

// spreadTernary takes each byte as a fraction of 256, whose digits in base 3 are codes:
// first every byte's leading digit, then every byte's next.
func spreadTernary(codes, src []byte) {
	for power := byte(1); len(codes) > 0; power, codes = power*3, codes[len(src):] {
		for i, packed := range src {
			codes[i] = byte(uint16(packed*power) * 3 >> 8)
		}
	}
}

// unpackTQ20 reads 64 bytes of codes, and d.
func unpackTQ20(b *formula.Block, src []byte) {
	b.Scale = halfAt(src, 64)
	spread(b, src[:64], 32, 2, 0)
}
