package gguf

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"

	"github.com/quantscope/quantscope/internal/tensorfile/bounds"
)

// reader reads the header's fields. After the first failure every field is zero.
type reader struct {
	src    *io.SectionReader
	in     *bufio.Reader
	offset int64
	err    error
}

func newReader(src *io.SectionReader, offset int64) *reader {
	return &reader{src: src, offset: offset, in: bufio.NewReaderSize(io.NewSectionReader(src, offset, src.Size()-offset), 64<<10)}
}

func (r *reader) fail(err error) {
	if r.err == nil {
		r.err = err
	}
}

// claim checks that n items of the given width fit in the header, before anything is allocated.
func (r *reader) claim(n uint64, width int) bool {
	if n > uint64(max(bounds.MaxHeaderBytes-r.offset, 0))/uint64(width) {
		r.fail(fmt.Errorf("the header lies about sizes: a length of %d takes it past the limit of %s", n, bounds.Size(bounds.MaxHeaderBytes)))
	} else if need := r.offset + int64(n)*int64(width); need > r.src.Size() {
		r.fail(bounds.Truncated("its header", need, r.src.Size()))
	}
	return r.err == nil
}

func (r *reader) skip(n uint64, width int) {
	if r.claim(n, width) {
		skipped, err := r.in.Discard(int(n) * width)
		r.offset += int64(skipped)
		r.fail(err)
	}
}

func (r *reader) number(width int) uint64 {
	var word [8]byte
	next, _ := r.in.Peek(width) // If it is short, skip says why.
	copy(word[:], next)
	if r.skip(1, width); r.err != nil {
		return 0
	}
	return binary.LittleEndian.Uint64(word[:])
}

func (r *reader) text() string {
	n := r.number(8)
	if !r.claim(n, 1) {
		return ""
	}
	text := make([]byte, n)
	_, err := io.ReadFull(r.in, text)
	r.offset += int64(n)
	r.fail(err)
	return string(text)
}

// entries reads the number of tensors or of metadata keys.
func (r *reader) entries() uint64 {
	n := r.number(8)
	if n > bounds.MaxTensors {
		r.fail(fmt.Errorf("the header lies about sizes: it claims %d entries; the limit is %d", n, bounds.MaxTensors))
	}
	return n
}
