// Package dtype turns the bytes of stored tensors into float32 values.
//
// Every decoder reads little-endian data, and rounds to the nearest float32 once.
// Every supported processor is little-endian too.
package dtype

import (
	"encoding/binary"
	"io"
	"math"
	"slices"
	"sync"
	"unsafe"

	"github.com/quantscope/quantscope/internal/compute/device"
)

// Type is a way of storing values: in blocks of BlockLen values, BlockBytes bytes each.
type Type struct {
	Name                 string
	BlockLen, BlockBytes int
	decode               func(dst []float32, src []byte)
	bigEndian            bool
}

var le = binary.LittleEndian

// The types that store one value at a time.
var (
	Float32  = plain("float32", 4, func(dst []float32, src []byte) { copy(device.Bytes(dst), src) })
	Float64  = plain("float64", 8, convert[float64])
	Float16  = plain("float16", 2, decodeFloat16)
	BFloat16 = plain("bfloat16", 2, decodeBFloat16)
	Int8     = plain("int8", 1, convert[int8])
	Int16    = plain("int16", 2, convert[int16])
	Int32    = plain("int32", 4, convert[int32])
	Int64    = plain("int64", 8, convert[int64])
	Uint8    = plain("uint8", 1, convert[uint8])
	Uint16   = plain("uint16", 2, convert[uint16])
	Uint32   = plain("uint32", 4, convert[uint32])
	Uint64   = plain("uint64", 8, convert[uint64])
	Bool     = byteType("bool", func(b byte) float32 { return float32(min(b, 1)) })
)

func plain(name string, size int, decode func([]float32, []byte)) *Type {
	return &Type{Name: name, BlockLen: 1, BlockBytes: size, decode: decode}
}

// byteType makes a one-byte type that decodes through a table.
func byteType(name string, value func(byte) float32) *Type {
	var table [256]float32
	for b := range table {
		table[b] = value(byte(b))
	}
	return plain(name, 1, func(dst []float32, src []byte) {
		for i, b := range src {
			dst[i] = table[b]
		}
	})
}

// BigEndian returns the same type with its bytes reversed. It is meant for types without blocks.
func (t *Type) BigEndian() *Type {
	reversed := *t
	reversed.bigEndian = t.BlockBytes > 1
	return &reversed
}

// Size returns the bytes that n values take; n is a whole number of blocks.
func (t *Type) Size(n int) int64 { return int64(n/t.BlockLen) * int64(t.BlockBytes) }

// chunkBytes is small enough to stay in the processor's cache between the read and the decoding.
const chunkBytes = 128 << 10

// Chunks are arrays of words so that they are aligned for every element type.
var chunks = sync.Pool{New: func() any { return new([chunkBytes / 8]uint64) }}

// Read fills dst, a whole number of blocks, from r. It reads no byte more than it needs.
func (t *Type) Read(dst []float32, r io.Reader) error {
	if t == Float32 {
		_, err := io.ReadFull(r, device.Bytes(dst))
		return err
	}
	chunk := chunks.Get().(*[chunkBytes / 8]uint64)
	defer chunks.Put(chunk)
	for part := range slices.Chunk(dst, chunkBytes/t.BlockBytes*t.BlockLen) {
		src := device.Bytes(chunk[:])[:t.Size(len(part))]
		if _, err := io.ReadFull(r, src); err != nil {
			return err
		}
		if t.bigEndian {
			for value := range slices.Chunk(src, t.BlockBytes) {
				slices.Reverse(value)
			}
		}
		t.decode(part, src)
	}
	return nil
}

type number interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64 | float32 | float64
}

func convert[T number](dst []float32, src []byte) {
	for i, value := range unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(src))), len(dst)) {
		dst[i] = float32(value)
	}
}

// decodeBFloat16 widens eight values a step: a bfloat16 is the upper half of a float32.
func decodeBFloat16(dst []float32, src []byte) {
	const low, high = 0xffff << 16, 0xffff << 48
	whole := len(dst) &^ 7
	out := device.Bytes(dst)
	for i := 0; i < whole; i += 8 {
		from, to := (*[16]byte)(src[2*i:2*i+16]), (*[32]byte)(out[4*i:4*i+32])
		a, b := le.Uint64(from[:]), le.Uint64(from[8:])
		le.PutUint64(to[:], a<<16&low|a<<32&high)
		le.PutUint64(to[8:], a>>16&low|a&high)
		le.PutUint64(to[16:], b<<16&low|b<<32&high)
		le.PutUint64(to[24:], b>>16&low|b&high)
	}
	for i := whole; i < len(dst); i++ {
		dst[i] = math.Float32frombits(uint32(le.Uint16(src[2*i:])) << 16)
	}
}
