package dtype

import (
	"bytes"
	"math"
	"slices"
	"testing"
)

// The types that a library can write are checked against it in package tensorfile.

func read(t *testing.T, kind *Type, data []byte) []float32 {
	t.Helper()
	values := make([]float32, len(data)/kind.BlockBytes*kind.BlockLen)
	if err := kind.Read(values, bytes.NewReader(data)); err != nil {
		t.Fatal(err)
	}
	return values
}

func TestEverySixteenBitPatternAcrossChunks(t *testing.T) {
	var data []byte
	for i := range 3<<16 + 5 {
		data = le.AppendUint16(data, uint16(i))
	}
	for i, got := range read(t, BFloat16, data) {
		if math.Float32bits(got) != uint32(i)<<16 {
			t.Fatalf("bfloat16 %#x is %v", i, got)
		}
	}
	for i, got := range read(t, Float16, data) {
		// Moved into a float32's fields, a finite half is too small by 2^(127-15).
		want := math.Float32frombits(uint32(i)&0x8000<<16|uint32(i)&0x7fff<<13) * 0x1p112
		if i&0x7c00 != 0x7c00 && math.Float32bits(got) != math.Float32bits(want) {
			t.Fatalf("float16 %#x is %v, want %v", i, got, want)
		}
	}
}

func TestFourBitFloats(t *testing.T) {
	if got, want := read(t, Float4E2M1, []byte{0x10, 0x32, 0x54, 0x76, 0xf9}), []float32{0, 0.5, 1, 1.5, 2, 3, 4, 6, -0.5, -6}; !slices.Equal(got, want) {
		t.Errorf("float4: got %v, want %v", got, want)
	}
	block := make([]byte, 17)
	block[0], block[1], block[16] = 127+2, 0x91, 0x73 // A scale of 4.
	want := make([]float32, 32)
	want[0], want[16], want[15], want[31] = 2, -2, 6, 24
	if got := read(t, MXFP4, block); !slices.Equal(got, want) {
		t.Errorf("mxfp4: got %v, want %v", got, want)
	}
}

func BenchmarkRead(b *testing.B) {
	values := make([]float32, 1<<24)
	for _, kind := range []*Type{Float32, BFloat16, Float16, Float8E4M3FN, Q40, Q50, Q80, Q4K, Q6K, IQ2XS, IQ3S, NVFP4} {
		data := bytes.Repeat([]byte{0x3c}, int(kind.Size(len(values))))
		b.Run(kind.Name, func(b *testing.B) {
			b.SetBytes(4 * int64(len(values)))
			for b.Loop() {
				if err := kind.Read(values, bytes.NewReader(data)); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
