package torch

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/tensorfile/bounds"
	"github.com/quantscope/quantscope/internal/tensorfile/dtype"
	"github.com/quantscope/quantscope/internal/tensorfile/pickle"
	"github.com/quantscope/quantscope/internal/tensorfile/strided"
)

var (
	errMalformedTensor = errors.New("its description in the file is malformed")
	errSubclass        = errors.New("it is a tensor subclass whose values only its Python code can work out")
	errNoData          = errors.New("its data is missing from the file")
)

// tensor is a view of a storage, with the way back to real values if it is quantized.
type tensor struct {
	strided.View
	storage    *storage
	dtype      *dtype.Type
	offset     int
	dequantize func(values []float32) error
	scheme     string // "tensor" or "channel", if it is quantized
	paramBytes int64  // of its scales and zero points
}

// isTensor reports whether Python would have made a tensor of the call.
func isTensor(o *pickle.Object) bool {
	name := lastName(o.Class)
	return strings.HasPrefix(string(o.Class), "torch.") && (strings.HasPrefix(name, "_rebuild_") || name == "Parameter")
}

// rebuild does with a recorded call what PyTorch's function of that name does with its arguments.
func rebuild(o *pickle.Object) (*tensor, error) {
	name, args := unwrap(o)
	switch name {
	case "_rebuild_tensor", "_rebuild_tensor_v2":
		return newTensor(args, nil, arg[*pickle.Object](args, 6))
	case "_rebuild_tensor_v3":
		return rebuildUntyped(args)
	case "_rebuild_qtensor":
		return rebuildQuantized(args)
	case "_rebuild_sparse_tensor", "_rebuild_sparse_csr_tensor":
		return nil, errors.New("it is a sparse tensor; save it with to_dense()")
	case "_rebuild_meta_tensor_no_storage":
		return nil, errors.New("it is a meta tensor, which has no values")
	case "_rebuild_wrapper_subclass", "_rebuild_nested_tensor":
		return nil, errSubclass
	case "":
		return nil, errMalformedTensor
	}
	return nil, fmt.Errorf("it is built by %s, which is not supported", bounds.Quote(name))
}

// unwrap looks through parameters and subclasses to the call that makes the plain tensor.
func unwrap(o *pickle.Object) (name string, args []any) {
	name, args = lastName(o.Class), o.Args
	for range bounds.MaxDepth {
		switch name {
		case "Parameter", "_rebuild_parameter", "_rebuild_parameter_with_state", "_rebuild_device_tensor_from_cpu_tensor":
			inner := arg[*pickle.Object](args, 0)
			if inner == nil {
				return "", nil
			}
			name, args = lastName(inner.Class), inner.Args
		case "_rebuild_from_type", "_rebuild_from_type_v2":
			name, args = lastName(arg[pickle.Global](args, 0)), itemsOf(arg[any](args, 2))
		default:
			return name, args
		}
	}
	return "", nil
}

// rebuildUntyped handles the newer types, which are stored as bytes and named by an argument.
func rebuildUntyped(args []any) (*tensor, error) {
	name := lastName(arg[pickle.Global](args, 6))
	if t := dtype.Named(name); t != nil {
		return newTensor(args, t, arg[*pickle.Object](args, 7))
	}
	return nil, fmt.Errorf("type %s is not supported", bounds.Quote(name))
}

// newTensor takes the arguments (storage, offset, shape, strides), and a type if it is not the storage's.
func newTensor(args []any, elements *dtype.Type, flags *pickle.Object) (*tensor, error) {
	t := &tensor{storage: arg[*storage](args, 0), offset: arg[int](args, 1), dtype: elements}
	t.Shape, t.Strides = naturals(arg[any](args, 2)), naturals(arg[any](args, 3))
	switch {
	case arg[*pickle.Object](args, 0) != nil:
		return nil, errors.New("it is a PyTorch tensor that torch.save did not write; save it with torch.save, or as a NumPy array")
	case flags != nil && len(flags.Pairs) > 0:
		return nil, errors.New("it is a lazily negated view; save it with resolve_neg()")
	}
	return t.checked()
}

// checked returns t if it lies within its storage, with its type settled.
func (t *tensor) checked() (*tensor, error) {
	if t.storage == nil || t.offset < 0 || t.offset > bounds.MaxListed || t.Shape == nil || t.Strides == nil || len(t.Shape) != len(t.Strides) {
		return nil, errMalformedTensor
	}
	if t.dtype == nil {
		t.dtype = t.storage.dtype
	}
	n, err := bounds.Count(t.Shape)
	switch {
	case err != nil:
		return nil, err
	case strings.HasPrefix(t.storage.kind, "Complex"):
		return nil, dtype.ErrComplex
	case t.dtype == nil:
		return nil, fmt.Errorf("storage type %s is not supported", bounds.Quote(t.storage.kind))
	case t.storage.open == nil:
		return nil, errNoData
	case n > 0 && t.dtype.Size(t.offset+t.Span()) > t.storage.bytes:
		return nil, fmt.Errorf("its header lies about sizes: shape %v reaches past the %s of its storage", t.Shape, bounds.ExactSize(t.storage.bytes))
	}
	if t.storage.bigEndian {
		t.dtype = t.dtype.BigEndian()
	}
	return t, nil
}

// naturals returns a tuple of non-negative integers, or nil for anything else.
func naturals(value any) []int {
	list, ok := value.(*pickle.List)
	if !ok || len(list.Items) > bounds.MaxRank {
		return nil
	}
	numbers := make([]int, len(list.Items))
	for i, item := range list.Items {
		if numbers[i], ok = item.(int); !ok || numbers[i] < 0 {
			return nil
		}
	}
	return numbers
}

// rebuildQuantized reads (scheme, scale, zero point) or (scheme, scales, zero points, axis).
func rebuildQuantized(args []any) (*tensor, error) {
	t, err := newTensor(args, nil, nil)
	if err != nil {
		return nil, err
	}
	params := itemsOf(arg[any](args, 4))
	if scale, ok := arg[any](params, 1).(float64); ok {
		t.scheme, t.paramBytes = "tensor", 16 // a double and a long
		t.dequantize = func(values []float32) error {
			dequantize(values, float64(float32(scale)), float32(arg[int](params, 2)))
			return nil
		}
		return t, nil
	}
	scales, zeroPoints, axis := plainTensor(params, 1), plainTensor(params, 2), arg[int](params, 3)
	if axis < 0 || axis >= len(t.Shape) || !scales.isVector(t.Shape[axis]) || !zeroPoints.isVector(t.Shape[axis]) {
		return nil, errMalformedTensor
	}
	t.scheme, t.paramBytes = "channel", scales.bytes()+zeroPoints.bytes()
	t.dequantize = func(values []float32) error {
		s, z := make([]float64, t.Shape[axis]), make([]float32, t.Shape[axis])
		if err := errors.Join(scales.readDoubles(s), zeroPoints.read(z)); err != nil {
			return err
		}
		inner := device.Product(t.Shape[axis+1:])
		for run := range len(values) / inner {
			dequantize(values[run*inner:][:inner], s[run%len(s)], z[run%len(z)])
		}
		return nil
	}
	return t, nil
}

func plainTensor(args []any, i int) *tensor {
	o := arg[*pickle.Object](args, i)
	if o == nil {
		return nil
	}
	t, _ := newTensor(o.Args, nil, nil)
	return t
}

func (t *tensor) isVector(n int) bool {
	return t != nil && len(t.Shape) == 1 && t.Shape[0] == n && t.RowMajor()
}

// readDoubles keeps every bit of per-channel scales, which PyTorch applies in float64.
func (t *tensor) readDoubles(dst []float64) error {
	if t.dtype.Name != dtype.Float64.Name {
		singles := make([]float32, len(dst))
		err := t.read(singles)
		for i, value := range singles {
			dst[i] = float64(value)
		}
		return err
	}
	r, err := t.storage.open(t.dtype.Size(t.offset))
	if err != nil {
		return err
	}
	defer r.Close()
	if t.storage.bigEndian {
		return binary.Read(r, binary.BigEndian, dst)
	}
	return binary.Read(r, binary.LittleEndian, dst)
}

func dequantize(codes []float32, scale float64, zeroPoint float32) {
	for i, code := range codes {
		codes[i] = float32(float64(code-zeroPoint) * scale)
	}
}

func (t *tensor) len() int { return device.Product(t.Shape) }

func (t *tensor) bytes() int64 { return t.dtype.Size(t.len()) + t.paramBytes }

// viewKey is equal for tensors that are the very same view of one storage.
type viewKey struct {
	storage *storage
	layout  string
}

func (t *tensor) describe(name string) Tensor {
	d := Tensor{Name: name, DType: t.dtype.Name, Shape: t.Shape, Bytes: t.bytes(), Read: t.read, ReadRaw: t.readRaw}
	if t.scheme != "" {
		d.DType = "q" + d.DType
		d.Stored = d.DType + "/" + t.scheme
	}
	if t.len() > 0 {
		d.View = viewKey{t.storage, fmt.Sprint(d.DType, t.offset, t.View)}
	}
	return d
}

func (t *tensor) read(dst []float32) error {
	if len(dst) == 0 {
		return nil
	}
	r, err := t.storage.open(t.dtype.Size(t.offset))
	if err != nil {
		return err
	}
	defer r.Close()
	err = t.Fill(dst, func(span []float32) error { return t.dtype.Read(span, r) })
	if err != nil || t.dequantize == nil {
		return err
	}
	return t.dequantize(dst)
}

// readRaw reads the bytes of a view whose type is up to four bytes wide.
func (t *tensor) readRaw(dst []byte) error {
	width := t.dtype.BlockBytes
	if t.RowMajor() && !t.storage.bigEndian {
		r, err := t.storage.open(t.dtype.Size(t.offset))
		if err != nil {
			return err
		}
		defer r.Close()
		_, err = io.ReadFull(r, dst)
		return err
	}
	carrier := *t // A type whose values reach float32 with every bit intact.
	carrier.dtype, carrier.dequantize = map[int]*dtype.Type{1: dtype.Uint8, 2: dtype.Uint16, 4: dtype.Float32}[width], nil
	if carrier.dtype == nil {
		return errMalformedTensor
	}
	if t.storage.bigEndian {
		carrier.dtype = carrier.dtype.BigEndian()
	}
	values, err := bounds.Resize(nil, len(dst)/width)
	if err == nil {
		err = carrier.read(values)
	}
	for i, value := range values {
		switch width {
		case 1:
			dst[i] = byte(value)
		case 2:
			binary.LittleEndian.PutUint16(dst[2*i:], uint16(value))
		default:
			copy(dst[4*i:], device.Bytes(values[i:i+1]))
		}
	}
	return err
}
