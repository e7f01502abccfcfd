package onnx

import (
	"errors"
	"fmt"
	"io"
	"iter"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/quantscope/quantscope/internal/tensorfile/bounds"
)

// field is one field of a protocol buffer. A number is in value. For any
// type, start and end enclose its content in the file, which may not have been read.
type field struct {
	number     protowire.Number
	kind       protowire.Type
	value      uint64
	start, end int64
}

func (f field) size() int64 { return f.end - f.start }

// reader walks a protocol buffer through a small window, so that a tensor's
// data is passed over unread. After the first failure it yields nothing.
type reader struct {
	src    *io.SectionReader
	window []byte
	at     int64 // where the window is in the file
	spent  int64
	err    error
}

var errDamaged = errors.New("the ONNX model is damaged: it is not a well-formed protocol buffer")

func (r *reader) fail(err error) {
	if r.err == nil {
		r.err = err
	}
}

// peek returns the bytes from start to end, or at least a tag's and a number's worth of them.
func (r *reader) peek(start, end int64) []byte {
	const enough, windowBytes = 20, 16 << 10
	if start < r.at || min(start+enough, end) > r.at+int64(len(r.window)) {
		if r.window == nil {
			r.window = make([]byte, min(windowBytes, r.src.Size()))
		}
		r.at, r.window = start, r.window[:min(int64(cap(r.window)), r.src.Size()-start)]
		if n, err := r.src.ReadAt(r.window, start); n < len(r.window) {
			r.fail(err)
		}
	}
	return r.window[start-r.at : min(end-r.at, int64(len(r.window)))]
}

// fields yields the fields of a message.
func (r *reader) fields(message field) iter.Seq[field] {
	return func(yield func(field) bool) {
		for at := message.start; at < message.end && r.err == nil; {
			number, kind, n := protowire.ConsumeTag(r.peek(at, message.end))
			if n < 0 {
				r.malformed(n, message.end)
				return
			}
			f := r.content(number, kind, at+int64(n), message.end)
			if at = f.end; r.err != nil || !yield(f) {
				return
			}
		}
	}
}

// content reads what follows a tag.
func (r *reader) content(number protowire.Number, kind protowire.Type, start, limit int64) field {
	f, data, n := field{number: number, kind: kind, start: start}, r.peek(start, limit), 0
	switch kind {
	case protowire.VarintType, protowire.BytesType:
		f.value, n = protowire.ConsumeVarint(data)
	case protowire.Fixed64Type:
		f.value, n = protowire.ConsumeFixed64(data)
	case protowire.Fixed32Type:
		var word uint32
		word, n = protowire.ConsumeFixed32(data)
		f.value = uint64(word)
	default:
		r.fail(errDamaged)
	}
	if f.end = start + int64(n); kind == protowire.BytesType {
		f.start, f.end = f.end, f.end+int64(min(f.value, bounds.MaxListed))
	}
	if n < 0 {
		r.malformed(n, limit)
	} else if f.end > limit {
		r.overrun(f.end, limit)
	}
	return f
}

// malformed fails for one of protowire's error codes.
func (r *reader) malformed(code int, limit int64) {
	if errors.Is(protowire.ParseError(code), io.ErrUnexpectedEOF) {
		r.overrun(limit+1, limit)
	}
	r.fail(errDamaged)
}

// overrun fails for a field that ends after its message does.
func (r *reader) overrun(end, limit int64) {
	if limit == r.src.Size() {
		r.fail(bounds.Truncated("the model", end, limit))
	}
	r.fail(errDamaged)
}

// numbers yields a repeated field's numbers, whether it is packed or holds just one.
func (r *reader) numbers(f field, kind protowire.Type) iter.Seq[uint64] {
	return func(yield func(uint64) bool) {
		if f.kind != protowire.BytesType && f.kind != kind {
			r.fail(errDamaged)
		}
		for at := f.start; at < f.end && r.err == nil; {
			item := r.content(f.number, kind, at, f.end)
			if at = item.end; r.err != nil || !yield(item.value) {
				return
			}
		}
	}
}

// spend counts the memory that the graph takes, before it is allocated.
func (r *reader) spend(bytes int64) bool {
	if r.spent += bytes; r.spent > bounds.MaxHeaderBytes {
		r.fail(fmt.Errorf("the graph's names and nodes take more than the limit of %s", bounds.Size(bounds.MaxHeaderBytes)))
	}
	return r.err == nil
}

func (r *reader) text(f field) string {
	if !r.spend(f.size() + 48) {
		return ""
	}
	if near := r.peek(f.start, f.end); int64(len(near)) == f.size() {
		return string(near)
	}
	text := make([]byte, f.size())
	_, err := io.ReadFull(io.NewSectionReader(r.src, f.start, f.size()), text)
	r.fail(err)
	return string(text)
}

// pair reads a StringStringEntryProto.
func (r *reader) pair(message field) (key, value string) {
	for f := range r.fields(message) {
		switch f.number {
		case 1:
			key = r.text(f)
		case 2:
			value = r.text(f)
		}
	}
	return key, value
}
