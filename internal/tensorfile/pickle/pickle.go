// Package pickle reads Python pickles as inert data. Where Python would import a name or call
// it, the result here only records that name and its arguments.
package pickle

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
)

const (
	maxBytes      = 256 << 20
	maxSteps      = 1 << 22
	maxContainers = 1 << 20
)

// A value is nil, a bool, int, float64 or string (for bytes too), or one of these types, or what
// the caller makes of a persistent id. Containers may be shared, and may hold themselves.
type (
	// Global is a name, such as "torch.FloatStorage".
	Global string
	// BigInt is an integer too large for an int, as the pickle spells it.
	BigInt string
	// Span is a long run of bytes, which was left in the file: see [NewFileReader].
	Span struct{ Offset, Len int64 }
	// List is a list, tuple or set.
	List struct{ Items []any }
	// Object is a dict (its Class is empty), or the call Class(Args...) with what was put in it after.
	Object struct {
		Class Global
		Args  []any
		Items []any
		Pairs []Pair
		State any
	}
	// Pair is one entry of a dict.
	Pair struct{ Key, Value any }
)

// Reader reads consecutive pickles from a stream.
type Reader struct {
	in         *bufio.Reader
	persistent func(id any) (any, error)
	file       *io.SectionReader // Nil unless long bytes are left in it.
	offset     int64
	skipped    int64 // The bytes of the spans, which take no memory.
	steps      int
	containers int
	stack      []any
	marks      []int
	memo       []any
	err        error // After the first failure every operand is zero.
}

// NewReader returns a reader that passes each persistent id through persistent.
func NewReader(r io.Reader, persistent func(id any) (any, error)) *Reader {
	return &Reader{in: bufio.NewReaderSize(r, 64<<10), persistent: persistent}
}

// NewFileReader returns a reader that passes over long bytes, and gives a [Span] for them.
func NewFileReader(file *io.SectionReader, persistent func(id any) (any, error)) *Reader {
	return &Reader{in: bufio.NewReader(io.NewSectionReader(file, 0, file.Size())), persistent: persistent, file: file}
}

// Offset returns the number of bytes in the pickles read so far.
func (r *Reader) Offset() int64 { return r.offset }

// Steps returns the number of instructions read so far: a bound on the distinct values.
func (r *Reader) Steps() int { return r.steps }

// Load reads the next pickle. If the stream ends first, the error is io.ErrUnexpectedEOF.
func (r *Reader) Load() (any, error) {
	r.stack, r.marks, r.memo = nil, nil, nil
	for r.err == nil {
		if r.steps++; r.steps > maxSteps || r.containers > maxContainers {
			return nil, fmt.Errorf("its pickle is past the limit of %d instructions or %d containers", maxSteps, maxContainers)
		}
		op := byte(r.unsigned(1))
		if op == opStop {
			value := r.pop()
			return value, r.err
		}
		if value, ok := r.scalar(op); ok {
			r.push(value)
		} else if !r.container(op) && !r.call(op) && !r.bookkeeping(op) {
			r.damaged("instruction 0x%02x is unknown", op)
		}
	}
	return nil, r.err
}

func (r *Reader) fail(err error) {
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	if r.err == nil {
		r.err = err
	}
}

func (r *Reader) damaged(format string, args ...any) {
	r.fail(fmt.Errorf("its pickle is damaged at byte %d: %s", r.offset, fmt.Sprintf(format, args...)))
}

func (r *Reader) push(value any) { r.stack = append(r.stack, value) }

func (r *Reader) pushNew(container any) {
	r.containers++
	r.push(container)
}

// take removes the top n values, which must lie above the last mark.
func (r *Reader) take(n int) []any {
	from := len(r.stack) - n
	if from < r.floor() {
		r.damaged("a value is missing")
		return make([]any, n)
	}
	values := slices.Clone(r.stack[from:])
	r.stack = r.stack[:from]
	return values
}

func (r *Reader) floor() int {
	if len(r.marks) == 0 {
		return 0
	}
	return r.marks[len(r.marks)-1]
}

func (r *Reader) top() any {
	if len(r.stack) == r.floor() {
		r.damaged("a value is missing")
		return nil
	}
	return r.stack[len(r.stack)-1]
}

func (r *Reader) pop() any {
	value := r.top()
	if r.err == nil {
		r.stack = r.stack[:len(r.stack)-1]
	}
	return value
}

func (r *Reader) takeMarked() []any {
	if len(r.marks) == 0 {
		r.damaged("a mark is missing")
		return nil
	}
	values := r.take(len(r.stack) - r.floor())
	r.marks = r.marks[:len(r.marks)-1]
	return values
}

// unsigned reads a little-endian integer of width bytes.
func (r *Reader) unsigned(width int) uint64 {
	var word [8]byte
	next, err := r.in.Peek(width)
	if r.fail(err); r.err != nil {
		return 0
	}
	copy(word[:], next)
	r.discard(width)
	return binary.LittleEndian.Uint64(word[:])
}

// discard passes over bytes that were peeked at.
func (r *Reader) discard(n int) {
	_, _ = r.in.Discard(n)
	r.offset += int64(n)
}

// counted reads a length of width bytes, then that many bytes. Memory follows the bytes that are
// really there, not the length.
func (r *Reader) counted(width int) string { return r.text(r.unsigned(width)) }

// bytes is counted for what may be an array's data.
func (r *Reader) bytes(width int) any {
	n := r.unsigned(width)
	if r.file == nil || n <= uint64(r.in.Size()) {
		return r.text(n)
	}
	if n > uint64(r.file.Size()-r.offset) {
		r.fail(io.ErrUnexpectedEOF)
		return ""
	}
	span := Span{r.offset, int64(n)}
	r.offset, r.skipped = r.offset+span.Len, r.skipped+span.Len
	r.in.Reset(io.NewSectionReader(r.file, r.offset, r.file.Size()-r.offset))
	return span
}

func (r *Reader) text(n uint64) string {
	if n > uint64(max(maxBytes-r.offset+r.skipped, 0)) {
		r.fail(fmt.Errorf("its pickle lies about sizes, or is past the limit of %d MiB: one item claims %d bytes", maxBytes>>20, n))
		return ""
	}
	var text strings.Builder
	for left := int(n); left > 0 && r.err == nil; left = int(n) - text.Len() {
		next, err := r.in.Peek(min(left, r.in.Size()))
		r.fail(err)
		text.Write(next)
		r.discard(len(next))
	}
	return text.String()
}

func (r *Reader) line() string {
	line, err := r.in.ReadSlice('\n')
	if r.offset += int64(len(line)); errors.Is(err, bufio.ErrBufferFull) || r.offset-r.skipped > maxBytes {
		r.damaged("a line is too long")
	} else if err != nil {
		r.fail(io.ErrUnexpectedEOF)
	}
	return strings.TrimSuffix(string(line), "\n")
}

// decimal reads an integer written as text, where "00" and "01" are the booleans.
func (r *Reader) decimal() any {
	text := strings.TrimSuffix(r.line(), "L")
	if text == "00" || text == "01" {
		return text == "01"
	}
	n, err := strconv.Atoi(text)
	if errors.Is(err, strconv.ErrRange) {
		return BigInt(text)
	} else if err != nil {
		r.damaged("an integer is malformed")
	}
	return n
}

// long decodes a little-endian two's complement integer.
func long(bytes string) any {
	if len(bytes) > 8 {
		return BigInt(bytes)
	}
	var word [8]byte
	copy(word[:], bytes)
	unused := 64 - 8*len(bytes)
	return int(binary.LittleEndian.Uint64(word[:])) << unused >> unused
}
