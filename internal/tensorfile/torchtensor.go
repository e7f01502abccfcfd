package tensorfile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"strings"

	"github.com/quantscope/quantscope/internal/tensorfile/dtype"
	"github.com/quantscope/quantscope/internal/tensorfile/pickle"
)

var errMalformedTensor = errors.New("its description in the pickle is malformed")

// torchTensor is a view of a storage, with the way back to real values if it is quantized.
type torchTensor struct {
	view
	storage    *storage
	dtype      *dtype.Type
	offset     int
	dequantize func(values []float32) error
}

// isTensor reports whether Python would have made a tensor or an array of the call.
func isTensor(o *pickle.Object) bool {
	name := lastName(o.Class)
	if strings.HasPrefix(string(o.Class), "numpy.") {
		return name == "_reconstruct" || name == "_frombuffer"
	}
	return strings.HasPrefix(string(o.Class), "torch.") && (strings.HasPrefix(name, "_rebuild_") || name == "Parameter")
}

// rebuild does with a recorded call what PyTorch's function of that name does with its arguments.
func rebuild(o *pickle.Object) (*torchTensor, error) {
	name, args := unwrap(o)
	switch name {
	case "_rebuild_tensor", "_rebuild_tensor_v2":
		return newTorchTensor(args, nil, arg[*pickle.Object](args, 6))
	case "_rebuild_tensor_v3":
		return rebuildUntyped(args)
	case "_rebuild_qtensor":
		return rebuildQuantized(args)
	case "_rebuild_sparse_tensor", "_rebuild_sparse_csr_tensor":
		return nil, errors.New("it is a sparse tensor; save it with to_dense()")
	case "_rebuild_meta_tensor_no_storage":
		return nil, errors.New("it is a meta tensor, which has no values")
	case "_rebuild_wrapper_subclass", "_rebuild_nested_tensor":
		return nil, errors.New("it is a tensor subclass whose values only its Python code can work out")
	case "_reconstruct", "_frombuffer":
		return nil, errors.New("it is a NumPy array inside the pickle; save it as a tensor, or with numpy.save")
	case "":
		return nil, errMalformedTensor
	}
	return nil, fmt.Errorf("it is built by %s, which is not supported", quote(name))
}

// unwrap looks through parameters and subclasses to the call that makes the plain tensor.
func unwrap(o *pickle.Object) (name string, args []any) {
	name, args = lastName(o.Class), o.Args
	for range maxDepth {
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
func rebuildUntyped(args []any) (*torchTensor, error) {
	name := lastName(arg[pickle.Global](args, 6))
	for _, t := range safetensorsTypes {
		if t.Name == name && t.BlockLen == 1 {
			return newTorchTensor(args, t, arg[*pickle.Object](args, 7))
		}
	}
	return nil, fmt.Errorf("type %s is not supported", quote(name))
}

// newTorchTensor takes the arguments (storage, offset, shape, strides), and a type if it is not the storage's.
func newTorchTensor(args []any, elements *dtype.Type, flags *pickle.Object) (*torchTensor, error) {
	t := &torchTensor{storage: arg[*storage](args, 0), offset: arg[int](args, 1), dtype: elements}
	t.shape, t.strides = naturals(arg[any](args, 2)), naturals(arg[any](args, 3))
	if t.storage == nil || t.offset < 0 || t.offset > maxListed || t.shape == nil || t.strides == nil || len(t.shape) != len(t.strides) {
		return nil, errMalformedTensor
	}
	if t.dtype == nil {
		t.dtype = t.storage.dtype
	}
	n, err := count(t.shape)
	switch {
	case err != nil:
		return nil, err
	case strings.HasPrefix(t.storage.kind, "Complex"):
		return nil, errComplex
	case t.dtype == nil:
		return nil, fmt.Errorf("storage type %s is not supported", quote(t.storage.kind))
	case flags != nil && len(flags.Pairs) > 0:
		return nil, errors.New("it is a lazily negated view; save it with resolve_neg()")
	case t.storage.open == nil:
		return nil, errors.New("its data is missing from the file")
	case n > 0 && t.dtype.Size(t.offset+t.span()) > t.storage.bytes:
		return nil, fmt.Errorf("its header lies about sizes: shape %v reaches past the %s of its storage", t.shape, exactSize(t.storage.bytes))
	}
	if t.storage.bigEndian {
		t.dtype = t.dtype.BigEndian()
	}
	return t, nil
}

// naturals returns a tuple of non-negative integers, or nil for anything else.
func naturals(value any) []int {
	list, ok := value.(*pickle.List)
	if !ok || len(list.Items) > maxRank {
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
func rebuildQuantized(args []any) (*torchTensor, error) {
	t, err := newTorchTensor(args, nil, nil)
	if err != nil {
		return nil, err
	}
	params := itemsOf(arg[any](args, 4))
	if scale, ok := arg[any](params, 1).(float64); ok {
		t.dequantize = func(values []float32) error {
			dequantize(values, float64(float32(scale)), float32(arg[int](params, 2)))
			return nil
		}
		return t, nil
	}
	scales, zeroPoints, axis := plainTensor(params, 1), plainTensor(params, 2), arg[int](params, 3)
	if axis < 0 || axis >= len(t.shape) || !scales.isVector(t.shape[axis]) || !zeroPoints.isVector(t.shape[axis]) {
		return nil, errMalformedTensor
	}
	t.dequantize = func(values []float32) error {
		s, z := make([]float64, t.shape[axis]), make([]float32, t.shape[axis])
		if err := errors.Join(scales.readDoubles(s), zeroPoints.read(z)); err != nil {
			return err
		}
		inner := Info{Shape: t.shape[axis+1:]}.Len()
		for run := range len(values) / inner {
			dequantize(values[run*inner:][:inner], s[run%len(s)], z[run%len(z)])
		}
		return nil
	}
	return t, nil
}

func plainTensor(args []any, i int) *torchTensor {
	o := arg[*pickle.Object](args, i)
	if o == nil {
		return nil
	}
	t, _ := newTorchTensor(o.Args, nil, nil)
	return t
}

func (t *torchTensor) isVector(n int) bool {
	return t != nil && len(t.shape) == 1 && t.shape[0] == n && t.rowMajor()
}

// readDoubles keeps every bit of per-channel scales, which PyTorch applies in float64.
func (t *torchTensor) readDoubles(dst []float64) error {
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
	return binary.Read(r, le, dst)
}

func dequantize(codes []float32, scale float64, zeroPoint float32) {
	for i, code := range codes {
		codes[i] = float32(float64(code-zeroPoint) * scale)
	}
}

func (t *torchTensor) describe(name string) Info {
	info := describe(name, t.dtype, t.shape)
	if t.dequantize != nil {
		info.DType = "q" + info.DType
	}
	return info
}

func (t *torchTensor) read(dst []float32) error {
	if len(dst) == 0 {
		return nil
	}
	r, err := t.storage.open(t.dtype.Size(t.offset))
	if err != nil {
		return err
	}
	defer r.Close()
	err = t.fill(dst, func(span []float32) error { return t.dtype.Read(span, r) })
	if err != nil || t.dequantize == nil {
		return err
	}
	return t.dequantize(dst)
}
