package gguf

import (
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/quantscope/quantscope/internal/tensorfile/bounds"
)

// maxItems bounds an array that is read. The largest vocabularies have a few hundred thousand tokens.
const maxItems = 1 << 22

// ErrNoKey means that the metadata lacks a key.
var ErrNoKey = errors.New("the GGUF metadata has no key")

// Metadata holds a file's keys and values. An array stays in the file until it is
// asked for, so the file must still be open. fmt.Sprint gives any value as text.
type Metadata map[string]any

// The kinds of value, by their numbers in the file.
const (
	kindUint8 = iota
	kindInt8
	kindUint16
	kindInt16
	kindUint32
	kindInt32
	kindFloat32
	kindBool
	kindString
	kindArray
	kindUint64
	kindInt64
	kindFloat64
)

var widths = [...]int{
	kindUint8: 1, kindInt8: 1, kindBool: 1, kindUint16: 2, kindInt16: 2,
	kindUint32: 4, kindInt32: 4, kindFloat32: 4, kindUint64: 8, kindInt64: 8, kindFloat64: 8,
}

// array is where an array's items are.
type array struct {
	src          *io.SectionReader
	offset       int64
	kind, length uint64
}

func (a array) String() string { return fmt.Sprintf("[%d items]", a.length) }

// String returns the text under key.
func (m Metadata) String(key string) (string, error) { return scalar(m, key, "text", as[string]) }

// Bool returns the flag under key.
func (m Metadata) Bool(key string) (bool, error) { return scalar(m, key, "true or false", as[bool]) }

// Int returns the integer, of any width, under key.
func (m Metadata) Int(key string) (int, error) { return scalar(m, key, "an integer", asInt) }

// Float returns the number under key.
func (m Metadata) Float(key string) (float64, error) { return scalar(m, key, "a number", asFloat) }

// Strings reads the array of text under key. Here and in Ints and Floats, a lone value is
// a list of one, since a setting such as a head count is given once, or for each layer.
func (m Metadata) Strings(key string) ([]string, error) { return list(m, key, "text", as[string]) }

// Ints reads the array of integers under key.
func (m Metadata) Ints(key string) ([]int, error) { return list(m, key, "an integer", asInt) }

// Floats reads the array of numbers under key.
func (m Metadata) Floats(key string) ([]float64, error) { return list(m, key, "a number", asFloat) }

func as[T any](value any) (T, bool) {
	t, ok := value.(T)
	return t, ok
}

func asInt(value any) (int, bool) {
	if n, ok := value.(uint64); ok {
		return int(n), n <= math.MaxInt
	}
	n, ok := value.(int64)
	return int(n), ok
}

func asFloat(value any) (float64, bool) {
	switch x := value.(type) {
	case float32:
		return float64(x), true
	case float64:
		return x, true
	}
	n, ok := asInt(value)
	return float64(n), ok
}

func scalar[T any](m Metadata, key, want string, convert func(any) (T, bool)) (T, error) {
	var zero T
	value, ok := m[key]
	if !ok {
		return zero, fmt.Errorf("%w %s", ErrNoKey, key)
	}
	t, ok := convert(value)
	if !ok {
		return zero, fmt.Errorf("GGUF metadata %s is %.40q, not %s", key, fmt.Sprint(value), want)
	}
	return t, nil
}

func list[T any](m Metadata, key, want string, convert func(any) (T, bool)) ([]T, error) {
	a, ok := m[key].(array)
	if !ok {
		t, err := scalar(m, key, want, convert)
		if err != nil {
			return nil, err
		}
		return []T{t}, nil
	}
	if a.length > maxItems {
		return nil, fmt.Errorf("GGUF metadata %s has %d items; the limit is %d", key, a.length, maxItems)
	}
	items, r := make([]T, a.length), newReader(a.src, a.offset)
	for i := range items {
		value := r.value(a.kind)
		if r.err != nil {
			return nil, fmt.Errorf("GGUF metadata %s: %w", key, r.err)
		}
		if items[i], ok = convert(value); !ok {
			return nil, fmt.Errorf("GGUF metadata %s holds %.40q, which is not %s", key, fmt.Sprint(value), want)
		}
	}
	return items, nil
}

func (r *reader) value(kind uint64) any {
	switch kind {
	case kindString:
		return r.text()
	case kindArray:
		return r.array(0)
	case kindBool:
		return r.number(1) != 0
	case kindFloat32:
		return math.Float32frombits(uint32(r.number(4)))
	case kindFloat64:
		return math.Float64frombits(r.number(8))
	case kindInt8, kindInt16, kindInt32, kindInt64:
		unused := 64 - 8*widths[kind]
		return int64(r.number(widths[kind])) << unused >> unused
	}
	return r.number(r.width(kind))
}

func (r *reader) width(kind uint64) int {
	if kind >= uint64(len(widths)) {
		r.fail(fmt.Errorf("the GGUF header is damaged: %d is not a kind of metadata", kind))
		return 1
	}
	return widths[kind]
}

// array passes over an array's items.
func (r *reader) array(depth int) array {
	a := array{src: r.src, kind: r.number(4), length: r.number(8)}
	a.offset = r.offset
	if depth > bounds.MaxDepth {
		r.fail(bounds.ErrTooDeep)
	}
	if a.kind != kindString && a.kind != kindArray {
		r.skip(a.length, r.width(a.kind))
		return a
	}
	r.claim(a.length, 8)
	for i := uint64(0); i < a.length && r.err == nil; i++ {
		if a.kind == kindString {
			r.skip(r.number(8), 1)
		} else {
			r.array(depth + 1)
		}
	}
	return a
}
