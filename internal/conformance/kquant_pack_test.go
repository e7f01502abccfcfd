package conformance

import (
	"encoding/binary"

	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/compute/formula"
)

// packKQuant returns a super-block's bytes in a GGUF file.
func packKQuant(kind device.Kind, b *formula.Block) (dst []byte) {
	switch kind {
	case device.Q2K:
		for g := range 16 {
			dst = append(dst, byte(b.SubScales[g])|byte(b.SubMins[g])<<4)
		}
		return appendHalves(gather(dst, b, 32, 2, 0), b.Scale, b.Min)
	case device.Q3K:
		var scales [12]byte
		for g := range 16 {
			scale := byte(b.SubScales[g] + 32)
			scales[g%8] |= scale & 15 << (g / 8 * 4)
			scales[8+g%4] |= scale >> 4 << (g / 4 * 2)
		}
		return appendHalves(append(gather(gather(nil, b, 32, 1, 2), b, 32, 2, 0), scales[:]...), b.Scale)
	case device.Q6K:
		return appendHalves(append(gather(gather(nil, b, 64, 4, 0), b, 32, 2, 4), device.Bytes(b.SubScales[:])...), b.Scale)
	}
	dst = append(appendHalves(nil, b.Scale, b.Min), make([]byte, 12)...)
	for g := range 4 {
		scale, minimum := byte(b.SubScales[g+4]), byte(b.SubMins[g+4])
		dst[4+g], dst[8+g], dst[12+g] = byte(b.SubScales[g])|scale>>4<<6, byte(b.SubMins[g])|minimum>>4<<6, scale&15|minimum<<4
	}
	if kind == device.Q5K {
		dst = gather(dst, b, 32, 1, 4)
	}
	return gather(dst, b, 32, 4, 0)
}

// gather is the inverse of [spread].
func gather(dst []byte, b *formula.Block, run, width, at int) []byte {
	packed, fields := make([]byte, len(b.Codes)*width/8), 8/width
	for i, code := range b.Codes {
		packed[i/run/fields*run+i%run] |= code >> at & (1<<width - 1) << (i / run % fields * width)
	}
	return append(dst, packed...)
}

func appendHalves(dst []byte, values ...float32) []byte {
	for _, v := range values {
		_, _, bits, _ := formula.Float16.Nearest(v)
		dst = binary.LittleEndian.AppendUint16(dst, uint16(bits))
	}
	return dst
}
