package packed

import (
	"sync"

	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/compute/formula"
	"github.com/quantscope/quantscope/internal/tensorfile/strided"
)

// unpacker writes the level of each of src's first len(dst) codes.
type unpacker func(dst []float32, src []byte)

// newUnpacker reads codes that follow one another from the lowest bit up, across bytes.
func newUnpacker(bits int, levels formula.Codebook) unpacker {
	var table [256]float32
	for code := range int32(1) << bits {
		table[code] = levels.Level(code)
	}
	switch bits {
	case 4:
		return nibbles(table[:], 0)
	case 8:
		return func(dst []float32, src []byte) {
			for i, code := range src[:len(dst)] {
				dst[i] = table[code]
			}
		}
	}
	return func(dst []float32, src []byte) {
		width, mask := uint(bits&7), uint64(1)<<bits-1
		var window [8]byte
		for ; len(dst) > 0; dst, src = dst[min(8, len(dst)):], src[min(bits, len(src)):] {
			from := src // Eight codes take as many bytes as one takes bits.
			if len(from) < 8 {
				copy(window[:], src)
				from = window[:]
			}
			word := le.Uint64(from)
			for i := range dst[:min(8, len(dst))] {
				dst[i], word = table[byte(word&mask)], word>>width
			}
		}
	}
}

// nibbles looks up both codes of a byte at once. The first is at bit 0 or 4.
func nibbles(levels []float32, first int) unpacker {
	var pairs [256][2]float32
	for b := range pairs {
		pairs[b] = [2]float32{levels[b>>first&15], levels[b>>(4-first)&15]}
	}
	return func(dst []float32, src []byte) {
		whole := len(dst) / 8
		for i := range whole {
			to, from := dst[8*i:8*i+8], src[4*i:4*i+4]
			*(*[2]float32)(to), *(*[2]float32)(to[2:]) = pairs[from[0]], pairs[from[1]]
			*(*[2]float32)(to[4:]), *(*[2]float32)(to[6:]) = pairs[from[2]], pairs[from[3]]
		}
		for i := 8 * whole; i < len(dst); i++ {
			dst[i] = pairs[src[i/2]][i%2]
		}
	}
}

var (
	unsigned  = &formula.Integers{}
	unpackFP4 = func() unpacker {
		var levels [16]float32
		for code := range levels {
			levels[code] = formula.E2M1.Decode(int32(code))
		}
		return nibbles(levels[:], 0)
	}()
)

// wordsFor returns the 32-bit words that n codes take.
func wordsFor(n, bits int) int { return ceilDiv(n*bits, 32) }

// unpackRows unpacks a matrix of cols codes a row, each row starting at a word.
func unpackRows(unpack unpacker, words []uint32, rows, cols int) []float32 {
	values, stride := make([]float32, rows*cols), len(words)/rows
	for r := range rows {
		unpack(values[r*cols:][:cols], device.Bytes(words[r*stride:]))
	}
	return values
}

// buffers spares each layer of a model the page faults of fresh memory for its codes.
var buffers = sync.Pool{New: func() any { return new([]uint32) }}

func borrow(n int) (words []uint32, giveBack func()) {
	buffer := buffers.Get().(*[]uint32)
	if cap(*buffer) < n {
		*buffer = make([]uint32, n)
	}
	return (*buffer)[:n], func() { buffers.Put(buffer) }
}

// withWords lends a tensor's bytes to use, as words.
func (t *Tensor) withWords(use func(words []uint32)) error {
	words, giveBack := borrow(ceilDiv(int(t.Bytes), 4))
	defer giveBack()
	err := t.Raw(device.Bytes(words)[:t.Bytes])
	if err == nil {
		use(words)
	}
	return err
}

func transposed[T any](src []T, rows int) []T {
	return strided.Transpose(make([]T, len(src)), src, rows, len(src)/rows)
}
