// Package gguf reads the header of a GGUF file, llama.cpp's format: its metadata, and where each tensor lies.
package gguf

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"math/bits"
	"slices"

	"github.com/quantscope/quantscope/internal/safetext"
	"github.com/quantscope/quantscope/internal/tensorfile/bounds"
	"github.com/quantscope/quantscope/internal/tensorfile/dtype"
)

// types holds the types that can be decoded, by their numbers in the file.
var types = map[uint64]*dtype.Type{
	0: dtype.Float32, 1: dtype.Float16, 28: dtype.Float64, 30: dtype.BFloat16, 43: dtype.Float8E4M3FN,
	24: dtype.Int8, 25: dtype.Int16, 26: dtype.Int32, 27: dtype.Int64,
	2: dtype.Q40, 3: dtype.Q41, 6: dtype.Q50, 7: dtype.Q51, 8: dtype.Q80, 41: dtype.Q10, 42: dtype.Q20,
	10: dtype.Q2K, 11: dtype.Q3K, 12: dtype.Q4K, 13: dtype.Q5K, 14: dtype.Q6K,
	19: dtype.IQ1S, 29: dtype.IQ1M, 16: dtype.IQ2XXS, 17: dtype.IQ2XS, 22: dtype.IQ2S,
	18: dtype.IQ3XXS, 21: dtype.IQ3S, 20: dtype.IQ4NL, 23: dtype.IQ4XS,
	34: dtype.TQ10, 35: dtype.TQ20, 39: dtype.MXFP4, 40: dtype.NVFP4,
}

// ggml keeps activations in these, not weights. Their sizes still show whether a file is complete.
var unsupported = map[uint64]*dtype.Type{
	9:  {Name: "q8_1", BlockLen: 32, BlockBytes: 36},
	15: {Name: "q8_k", BlockLen: 256, BlockBytes: 292},
}

// Forks of llama.cpp gave the numbers from this one on to other types, before llama.cpp used them.
const firstDisputed = 40

// Header is all of a file but its tensors' values.
type Header struct {
	Metadata Metadata
	Tensors  []Tensor
}

// Tensor has its values at Offset in the file, in row-major order, unless Err says why they cannot be read.
type Tensor struct {
	Name   string
	Shape  []int
	Type   *dtype.Type
	Offset int64
	Err    error

	kind   uint64
	length int
}

// Parse reads the header, and checks that the file holds the data that it promises.
func Parse(src *io.SectionReader) (*Header, error) {
	h, r := &Header{Metadata: Metadata{}}, newReader(src, 0)
	r.version()
	tensorCount, keyCount := r.entries(), r.entries()
	for ; keyCount > 0 && r.err == nil; keyCount-- {
		key := r.text()
		h.Metadata[key] = r.value(r.number(4))
	}
	for ; tensorCount > 0 && r.err == nil; tensorCount-- {
		h.Tensors = append(h.Tensors, r.tensor())
	}
	if r.err != nil {
		return nil, r.err
	}
	alignment, err := h.Metadata.Int("general.alignment")
	if errors.Is(err, ErrNoKey) {
		alignment = 32
	} else if alignment <= 0 || alignment > math.MaxInt32 {
		return nil, fmt.Errorf("the GGUF header is damaged: its alignment is %s", safetext.Quoted(fmt.Sprint(h.Metadata["general.alignment"])))
	}
	return h, h.place(r.offset, int64(alignment), src.Size())
}

func (r *reader) version() {
	r.skip(4, 1)
	switch version := r.number(4); {
	case version == 2 || version == 3:
	case bits.ReverseBytes32(uint32(version)) == 3:
		r.fail(errors.New("it is a big-endian GGUF file; convert it with gguf-convert-endian"))
	default:
		r.fail(fmt.Errorf("GGUF version %d is not supported (2 and 3 are)", version))
	}
}

func (r *reader) tensor() Tensor {
	t := Tensor{Name: r.text(), Shape: []int{}}
	rank := r.number(4)
	if rank > bounds.MaxRank {
		r.fail(fmt.Errorf("the header gives tensor %s %d dimensions; the limit is %d", safetext.Quoted(t.Name), rank, bounds.MaxRank))
		return t
	}
	for range rank {
		t.Shape = append(t.Shape, int(min(r.number(8), math.MaxInt64)))
	}
	slices.Reverse(t.Shape) // GGUF lists the fastest dimension first.
	t.kind = r.number(4)
	offset := r.number(8)
	var err error
	if t.length, err = bounds.Count(t.Shape); err != nil {
		r.fail(fmt.Errorf("tensor %s: %w", safetext.Quoted(t.Name), err))
	} else if offset > bounds.MaxListed {
		r.fail(fmt.Errorf("the header lies about sizes: tensor %s starts at byte %d", safetext.Quoted(t.Name), offset))
	}
	t.Offset = int64(offset)
	return t
}

// place gives each tensor its type, and its offset from the start of the file.
func (h *Header) place(headerEnd, alignment, fileSize int64) error {
	start, foreign := (headerEnd+alignment-1)/alignment*alignment, foreignKinds(h.Tensors, alignment)
	var end, total int64
	for i := range h.Tensors {
		t := &h.Tensors[i]
		t.Offset += start
		var size int64
		switch kind := types[t.kind]; {
		case unsupported[t.kind] != nil:
			t.Err, size = fmt.Errorf("type %s is not supported", unsupported[t.kind].Name), unsupported[t.kind].Size(t.length)
		case kind == nil:
			t.Err = fmt.Errorf("GGUF type number %d is not supported", t.kind)
		case foreign[t.kind]:
			t.Err = fmt.Errorf("GGUF type number %d is %s, but this file gives it another size, as some forks of llama.cpp do", t.kind, kind.Name)
		case kind.BlockLen > 1 && (len(t.Shape) == 0 || t.Shape[len(t.Shape)-1]%kind.BlockLen != 0):
			t.Err = fmt.Errorf("its rows are not whole %s blocks of %d values", kind.Name, kind.BlockLen)
		default:
			t.Type, size = kind, kind.Size(t.length)
			total = min(total+size, fileSize+1)
		}
		end = max(end, t.Offset+size)
	}
	if end > fileSize {
		return bounds.Truncated("its data", end, fileSize)
	}
	if total > max(fileSize-start, 0) {
		return errors.New("the header lies about sizes: its tensors overlap")
	}
	return nil
}

// foreignKinds finds the disputed type numbers that mean something else in this file. Only
// padding lies between tensors, so the distance to the next one shows a tensor's true size.
func foreignKinds(tensors []Tensor, alignment int64) map[uint64]bool {
	tensors = slices.SortedStableFunc(slices.Values(tensors), func(a, b Tensor) int { return cmp.Compare(a.Offset, b.Offset) })
	foreign := map[uint64]bool{}
	for i := 0; i+1 < len(tensors); i++ {
		if t := tensors[i]; t.kind >= firstDisputed && types[t.kind] != nil {
			padding := tensors[i+1].Offset - t.Offset - types[t.kind].Size(t.length)
			foreign[t.kind] = foreign[t.kind] || padding < 0 || padding >= alignment
		}
	}
	return foreign
}
