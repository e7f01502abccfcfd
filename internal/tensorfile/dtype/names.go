package dtype

import (
	"errors"
	"fmt"
	"runtime"
	"strings"

	"github.com/quantscope/quantscope/internal/tensorfile/bounds"
)

// ErrComplex is why a complex tensor is skipped.
var ErrComplex = errors.New("complex numbers are not supported; save the real and imaginary parts apart")

// Named returns the type that PyTorch and ml_dtypes call name, such as "bfloat16", or nil.
func Named(name string) *Type {
	for _, t := range []*Type{
		Float64, Float32, Float16, BFloat16, Float8E4M3FN, Float8E4M3FNUZ, Float8E5M2, Float8E5M2FNUZ, Float8E8M0,
		Int8, Int16, Int32, Int64, Uint8, Uint16, Uint32, Uint64, Bool,
	} {
		if t.Name == name {
			return t
		}
	}
	return nil
}

var numpyTypes = map[string]*Type{
	"f2": Float16, "f4": Float32, "f8": Float64, "b1": Bool,
	"i1": Int8, "i2": Int16, "i4": Int32, "i8": Int64,
	"u1": Uint8, "u2": Uint16, "u4": Uint32, "u8": Uint64,
}

// NumPy resolves a NumPy type string such as "<f4". The empty string stands for a record type.
func NumPy(descr string) (*Type, error) {
	code := strings.TrimLeft(descr, "<>|=")
	t := numpyTypes[code]
	if code == "f16" && runtime.GOARCH == "amd64" { // As in NumPy, a long double is this machine's.
		t = Float80
	}
	switch {
	case t != nil && descr[0] == '>':
		return t.BigEndian(), nil
	case t != nil:
		return t, nil
	case code == "":
		return nil, errors.New("it is a structured array; save each field as an array of its own")
	case code[0] == 'O':
		return nil, errors.New("it is an array of Python objects (a ragged list, perhaps), not of numbers")
	case code[0] == 'c':
		return nil, ErrComplex
	case code[0] == 'U' || code[0] == 'S':
		return nil, errors.New("it holds text, not numbers")
	case code[0] == 'M' || code[0] == 'm':
		return nil, errors.New("it holds dates or times, not numbers")
	}
	return nil, fmt.Errorf("NumPy type %s is not supported; save it with astype(\"float32\")", bounds.Quote(descr))
}
