package tensorfile

import (
	"archive/zip"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/quantscope/quantscope/internal/atomicfile"
	"github.com/quantscope/quantscope/internal/safetext"
)

// Array is a tensor to write. Data is a []float32, []float64, []int32, []int64, []uint8, []bool or [Raw]
// in row-major order. An empty shape is a scalar.
type Array struct {
	Name  string
	Shape []int
	Data  any
}

// Raw is little-endian values of a type that goes by its safetensors name, such as BF16. Only that format takes it.
type Raw struct {
	DType string
	Bytes []byte
}

// Bytes returns the size of the data.
func (a Array) Bytes() int64 {
	e, _ := encode(a)
	return int64(e.width) * int64(e.values)
}

// encoded is an Array that has been checked, with its type's names in both formats.
type encoded struct {
	Array
	npy, safetensors string
	width, values    int
	writeData        func(io.Writer) error
}

func encode(a Array) (encoded, error) {
	switch data := a.Data.(type) {
	case []float32:
		return encodeAs(a, data, "<f4", "F32")
	case []float64:
		return encodeAs(a, data, "<f8", "F64")
	case []int32:
		return encodeAs(a, data, "<i4", "I32")
	case []int64:
		return encodeAs(a, data, "<i8", "I64")
	case []uint8:
		return encodeAs(a, data, "|u1", "U8")
	case []bool:
		return encodeAs(a, data, "|b1", "BOOL")
	case Raw:
		t := safetensorsTypes[data.DType]
		if n, err := count(a.Shape); err != nil || t == nil || n*t.BlockBytes != len(data.Bytes) {
			return encoded{}, fmt.Errorf("array %q has %d bytes, which do not fill shape %v with %s", a.Name, len(data.Bytes), a.Shape, data.DType)
		}
		return encoded{a, "", data.DType, t.BlockBytes, len(data.Bytes) / t.BlockBytes, func(w io.Writer) error { _, err := w.Write(data.Bytes); return err }}, nil
	}
	return encoded{}, fmt.Errorf("array %q has the unsupported type %T", a.Name, a.Data)
}

func encodeAs[T any](a Array, data []T, npy, safetensors string) (encoded, error) {
	if n, err := count(a.Shape); err != nil || n != len(data) {
		return encoded{}, fmt.Errorf("array %q has %d values, which do not fill shape %v", a.Name, len(data), a.Shape)
	}
	writeData := func(w io.Writer) (err error) {
		var buffer []byte
		for part := range slices.Chunk(data, 1<<15) {
			if buffer, err = binary.Append(buffer[:0], le, part); err != nil {
				return err
			}
			if _, err = w.Write(buffer); err != nil {
				return err
			}
		}
		return nil
	}
	return encoded{a, npy, safetensors, safetensorsTypes[safetensors].BlockBytes, len(data), writeData}, nil
}

func encodeAll(arrays []Array) ([]encoded, error) {
	all := make([]encoded, len(arrays))
	seen := map[string]bool{}
	for i, a := range arrays {
		if a.Name == "" || a.Name == metadataKey || !utf8.ValidString(a.Name) {
			return nil, fmt.Errorf("%q cannot be an array's name", a.Name)
		}
		if seen[a.Name] {
			return nil, fmt.Errorf("two arrays are named %q", a.Name)
		}
		seen[a.Name] = true
		var err error
		if all[i], err = encode(a); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// WriteSafetensors writes arrays and metadata to w. The same input gives the same bytes.
func WriteSafetensors(w io.Writer, arrays []Array, metadata map[string]string) error {
	all, err := encodeAll(arrays)
	if err != nil {
		return err
	}
	// Widest first, so that every array is aligned for readers that map the file.
	slices.SortStableFunc(all, func(a, b encoded) int { return cmp.Compare(b.width, a.width) })
	fields := map[string]any{}
	if len(metadata) > 0 {
		fields[metadataKey] = metadata
	}
	var offset int64
	for _, a := range all {
		end := offset + int64(a.width*a.values)
		fields[a.Name] = safetensorsEntry{DType: a.safetensors, Shape: append([]int{}, a.Shape...), Offsets: [2]int64{offset, end}}
		offset = end
	}
	header, err := json.Marshal(fields)
	if err != nil {
		return err
	}
	header = safetext.JSON(header)
	header = append(header, strings.Repeat(" ", -len(header)&7)...)
	if _, err := w.Write(append(le.AppendUint64(nil, uint64(len(header))), header...)); err != nil {
		return err
	}
	for _, a := range all {
		if err := a.writeData(w); err != nil {
			return err
		}
	}
	return nil
}

func writeFirstNPY(w io.Writer, arrays []Array) error {
	if len(arrays) == 0 {
		return errors.New("there is no array to save")
	}
	a, err := encode(arrays[0])
	if err != nil {
		return err
	}
	return writeNPY(w, a)
}

func writeNPY(w io.Writer, a encoded) error {
	shape := strings.ReplaceAll(strings.Trim(fmt.Sprint(a.Shape), "[]"), " ", ", ")
	if len(a.Shape) == 1 {
		shape += ","
	}
	literal := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': (%s), }", a.npy, shape)
	const framing = len(npyMagic) + 5 // The version, the length and the final newline.
	literal += strings.Repeat(" ", -(framing+len(literal))&63) + "\n"
	header := le.AppendUint16([]byte(npyMagic+"\x01\x00"), uint16(len(literal)))
	if _, err := w.Write(append(header, literal...)); err != nil {
		return err
	}
	return a.writeData(w)
}

func writeNPZ(w io.Writer, arrays []Array) error {
	all, err := encodeAll(arrays)
	if err != nil {
		return err
	}
	archive := zip.NewWriter(w)
	epoch := time.Date(1980, time.January, 1, 0, 0, 0, 0, time.UTC) // A fixed date keeps output reproducible.
	for _, a := range all {
		member, err := archive.CreateHeader(&zip.FileHeader{Name: a.Name + ".npy", Method: zip.Store, Modified: epoch})
		if err != nil {
			return err
		}
		if err := writeNPY(member, a); err != nil {
			return err
		}
	}
	return archive.Close()
}

var writers = map[string]func(io.Writer, []Array) error{
	".npy":         writeFirstNPY,
	".npz":         writeNPZ,
	".safetensors": func(w io.Writer, arrays []Array) error { return WriteSafetensors(w, arrays, nil) },
}

// Save writes arrays to path, completely or not at all. The extension picks the
// format: .npz, .safetensors, or .npy for the first array alone.
func Save(path string, arrays []Array) error {
	write := writers[extension(path)]
	if write == nil {
		return inFile(path, errors.New("the output's name must end in .npz, .safetensors or .npy"))
	}
	return atomicfile.Write(path, func(w io.Writer) error { return write(w, arrays) })
}
