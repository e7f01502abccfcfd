package output

import (
	"strconv"

	"github.com/quantscope/quantscope/internal/numfmt"
)

// The types below are JSON numbers that read back exactly, or null if they are not finite.
type (
	Float32  float32
	Float64  float64
	Float32s []float32
	Float64s []float64
)

func (v Float32) MarshalJSON() ([]byte, error)  { return appendFloat32(nil, float32(v)), nil }
func (v Float64) MarshalJSON() ([]byte, error)  { return appendFloat64(nil, float64(v)), nil }
func (v Float32s) MarshalJSON() ([]byte, error) { return jsonArray(v, appendFloat32), nil }
func (v Float64s) MarshalJSON() ([]byte, error) { return jsonArray(v, appendFloat64), nil }

func appendFloat64(dst []byte, v float64) []byte {
	if !numfmt.Finite(v) {
		return append(dst, "null"...)
	}
	return strconv.AppendFloat(dst, v, 'g', -1, 64)
}

func appendFloat32(dst []byte, v float32) []byte { return appendFloat64(dst, numfmt.Widened(v)) }

func jsonArray[T any](values []T, appendOne func([]byte, T) []byte) []byte {
	array := []byte{'['}
	for i, v := range values {
		if i > 0 {
			array = append(array, ',')
		}
		array = appendOne(array, v)
	}
	return append(array, ']')
}
