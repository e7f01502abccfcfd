package onnx

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/safetext"
	"github.com/quantscope/quantscope/internal/tensorfile/bounds"
	"github.com/quantscope/quantscope/internal/tensorfile/dtype"
)

// The numbers of a TensorProto's fields.
const (
	tensorDims, tensorType, tensorName, tensorRaw, tensorExternal, tensorLocation = 1, 2, 8, 9, 13, 14

	floatData, int32Data, int64Data, doubleData, uint64Data = 4, 5, 7, 10, 11
)

// element is a type of value, and the field that holds it when the data is not raw.
type element struct {
	*dtype.Type
	field protowire.Number
}

// elements holds the types by their numbers in the file.
var elements = map[int]element{
	1: {dtype.Float32, floatData}, 11: {dtype.Float64, doubleData}, 10: {dtype.Float16, int32Data}, 16: {dtype.BFloat16, int32Data},
	2: {dtype.Uint8, int32Data}, 4: {dtype.Uint16, int32Data}, 12: {dtype.Uint32, uint64Data}, 13: {dtype.Uint64, uint64Data},
	3: {dtype.Int8, int32Data}, 5: {dtype.Int16, int32Data}, 6: {dtype.Int32, int32Data}, 7: {dtype.Int64, int64Data},
	21: {dtype.Uint4, int32Data}, 22: {dtype.Int4, int32Data}, 25: {dtype.Uint2, int32Data}, 26: {dtype.Int2, int32Data},
	17: {dtype.Float8E4M3FN, int32Data}, 18: {dtype.Float8E4M3FNUZ, int32Data},
	19: {dtype.Float8E5M2, int32Data}, 20: {dtype.Float8E5M2FNUZ, int32Data}, 24: {dtype.Float8E8M0, int32Data},
	23: {dtype.Float4E2M1, int32Data}, 27: {dtype.Float6E2M3, int32Data}, 28: {dtype.Float6E3M2, int32Data},
	9: {dtype.Bool, int32Data},
}

const uint8Element, textElement, complex64Element, complex128Element = 2, 8, 14, 15

func (e element) bits() int       { return 8 * e.BlockBytes / e.BlockLen }
func (e element) isInteger() bool { return strings.Contains(e.Name, "int") }

// isIndex is true for the types of shapes, axes and masks.
func (e element) isIndex() bool { return e.Type == dtype.Int64 || e.Type == dtype.Bool }

func (e element) size(n int) int64 { return (int64(n)*int64(e.bits()) + 7) / 8 }

// read fills dst from r. The last block may be cut short.
func (e element) read(dst []float32, r io.Reader) error {
	whole := len(dst) / e.BlockLen * e.BlockLen
	if err := e.Read(dst[:whole], r); err != nil || whole == len(dst) {
		return err
	}
	packed, values := make([]byte, e.BlockBytes), make([]float32, e.BlockLen)
	_, err := io.ReadFull(r, packed[:e.size(len(dst)-whole)])
	err = cmp.Or(err, e.Read(values, bytes.NewReader(packed)))
	copy(dst[whole:], values)
	return err
}

func (t *Tensor) len() int { return device.Product(t.Shape) }

// values reads a tensor into new memory.
func (t *Tensor) values() ([]float32, error) {
	if t.Read == nil {
		return nil, t.Err
	}
	values, err := bounds.Resize(nil, t.len())
	if err != nil {
		return nil, err
	}
	return values, t.Read(values)
}

func (t *Tensor) setElement(e element) {
	t.element, t.DType, t.Bytes = e, e.Name, e.size(t.len())
	t.Read = func(dst []float32) error {
		r, err := t.open()
		if err != nil {
			return err
		}
		return e.read(dst, r)
	}
}

func (t *Tensor) setSection(src io.ReaderAt, offset int64) {
	t.open = func() (io.Reader, error) { return io.NewSectionReader(src, offset, t.Bytes), nil }
}

// tensor reads a TensorProto, without its values.
func (p *parser) tensor(message field) *Tensor {
	t := &Tensor{Shape: []int{}}
	var kind int
	var raw field
	var isExternal bool
	var external [][2]string
	var typed [uint64Data + 1]int64 // the bytes in each field
	for f := range p.fields(message) {
		switch f.number {
		case tensorDims:
			for size := range p.numbers(f, protowire.VarintType) {
				if t.Shape = append(t.Shape, int(size)); !p.spend(8) {
					break
				}
			}
		case tensorType:
			kind = int(f.value)
		case tensorName:
			t.Name = p.text(f)
		case tensorRaw:
			raw = f
		case tensorLocation:
			isExternal = f.value == 1
		case tensorExternal:
			key, value := p.pair(f)
			external = append(external, [2]string{key, value})
		case floatData, int32Data, int64Data, doubleData, uint64Data:
			typed[f.number] += f.size()
		}
	}
	if _, err := bounds.Count(t.Shape); err != nil {
		p.fail(fmt.Errorf("tensor %s: %w", safetext.Quoted(t.Name), err))
	}
	e, known := elements[kind]
	if p.err != nil || !known {
		return &Tensor{Name: t.Name, Err: unsupported(kind)}
	}
	t.setElement(e)
	switch {
	case isExternal:
		p.fail(p.placeExternal(t, external))
	case raw.size() > 0 && raw.size() == t.Bytes:
		t.setSection(p.src, raw.start)
	case raw.size() == 0 && typed[e.field] >= t.Bytes/int64(e.BlockBytes): // An entry takes a byte at least.
		t.setTyped(p.src, message, e.field)
	default:
		t.Read, t.Err = nil, errWrongSize
	}
	return t
}

var errWrongSize = errors.New("its data does not have the size that its shape gives")

func unsupported(kind int) error {
	switch kind {
	case textElement:
		return errors.New("it holds text")
	case complex64Element, complex128Element:
		return errors.New("complex numbers are not supported")
	}
	return fmt.Errorf("ONNX type number %d is not supported", kind)
}

// floats makes a tensor of an attribute's numbers.
func (p *parser) floats(message field, number protowire.Number, shape []int) *Tensor {
	t := &Tensor{Shape: shape}
	t.setElement(element{dtype.Float32, floatData})
	t.setTyped(p.src, message, number)
	return t
}

// setTyped finds the data in a repeated field, and packs it as raw data would be. An entry
// holds one value's bits, except that it holds a whole byte of two- or four-bit values.
func (t *Tensor) setTyped(src *io.SectionReader, message field, number protowire.Number) {
	kind, entryBits := protowire.VarintType, t.element.bits()
	switch {
	case t.element.field == floatData:
		kind = protowire.Fixed32Type
	case t.element.field == doubleData:
		kind = protowire.Fixed64Type
	case entryBits <= 4:
		entryBits = 8
	}
	t.open = func() (io.Reader, error) {
		r, data := &reader{src: src}, make([]byte, 0, t.Bytes)
		var pending uint64
		var pendingBits int
		for f := range r.fields(message) {
			if f.number != number {
				continue
			}
			if kind != protowire.VarintType && f.size() == t.Bytes {
				return io.NewSectionReader(src, f.start, f.size()), nil
			}
			for entry := range r.numbers(f, kind) {
				pending |= entry & (1<<entryBits - 1) << pendingBits
				for pendingBits += entryBits; pendingBits >= 8; pendingBits, pending = pendingBits-8, pending>>8 {
					data = append(data, byte(pending))
				}
				if int64(len(data)) > t.Bytes {
					return nil, errWrongSize
				}
			}
		}
		if pendingBits > 0 {
			data = append(data, byte(pending))
		}
		if int64(len(data)) != t.Bytes {
			r.fail(errWrongSize)
		}
		return bytes.NewReader(data), r.err
	}
}

// dataFile is a file of external data.
type dataFile struct {
	*io.SectionReader
	holders map[[2]int64]*Tensor // by offset and size
	used    int64
}

func (p *parser) placeExternal(t *Tensor, entries [][2]string) error {
	var location string
	var offset int64
	var err error
	for _, entry := range entries {
		switch entry[0] {
		case "location":
			location = entry[1]
		case "offset":
			if offset, err = strconv.ParseInt(entry[1], 10, 64); err != nil || offset < 0 || offset > bounds.MaxListed {
				return fmt.Errorf("the header lies about sizes: tensor %s starts at byte %s", safetext.Quoted(t.Name), safetext.Quoted(entry[1]))
			}
		case "length":
			if length, err := strconv.ParseInt(entry[1], 10, 64); err != nil || length != 0 && length != t.Bytes {
				t.Read, t.Err = nil, errWrongSize
				return nil
			}
		}
	}
	file := p.files[location]
	if file == nil {
		file = &dataFile{holders: map[[2]int64]*Tensor{}}
		if file.SectionReader, err = p.external(location); err != nil {
			return err
		}
		p.files[location] = file
	}
	if offset+t.Bytes > file.Size() {
		return fmt.Errorf("its external data %s: %w", safetext.Quoted(location), bounds.Truncated("tensor "+safetext.Quoted(t.Name), offset+t.Bytes, file.Size()))
	}
	t.setSection(file, offset)
	if first := file.holders[[2]int64{offset, t.Bytes}]; first == nil {
		file.holders[[2]int64{offset, t.Bytes}], file.used = t, file.used+t.Bytes
	} else if t.Bytes > 0 && first.element == t.element {
		t.Tied = first.Name
	}
	if file.used > file.Size() {
		return errors.New("the header lies about sizes: its tensors overlap")
	}
	return nil
}
