package export

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/quantscope/quantscope/internal/compute/formula"
	"github.com/quantscope/quantscope/internal/ptq"
	"github.com/quantscope/quantscope/internal/tensorfile"
	"github.com/quantscope/quantscope/internal/tensorfile/strided"
	"github.com/quantscope/quantscope/quant"
)

// weight is a quantized matrix as codes, with a scale and a zero point for each block.
// Integers are signed, in two's complement.
type weight struct {
	scheme
	rows, cols, down, across int // of values, and of blocks
	codes, zeros             []byte
	scales                   []float32
	tensorScale              float32
}

// encode finds the codes of some rows, from top on, whose values lie on levels. divisors, unless nil, rescale the rows.
func encode(s scheme, values []float32, cols, top, rows int, levels *ptq.Levels, divisors []float32) (*weight, error) {
	values = values[top*cols:][:rows*cols]
	height, width := s.Weights.block(rows, cols)
	w := &weight{scheme: s, rows: rows, cols: cols, down: rows / height, across: (cols + width - 1) / width, codes: make([]byte, len(values))}
	w.zeros, w.scales, w.tensorScale = make([]byte, w.down*w.across), make([]float32, w.down*w.across), levels.TensorScale
	var origin int32
	if levels.Kind.IsInt() {
		origin = int32(s.Weights.origin(quant.Grid(levels.Grid)))
	}
	var scalar formula.Scalar
	var v formula.Value
	for row := range rows {
		for block := range w.across {
			first, at := row*cols+block*width, row/height*w.across+block
			set := levels.Layout.SetOf(top*cols + first)
			scalar.Set(levels.Kind, levels.Grid, levels.Scales[set], levels.ZeroPoints[set], levels.TensorScale)
			if w.scales[at], w.zeros[at] = levels.Scales[set], byte(int32(levels.ZeroPoints[set])-origin); divisors != nil {
				w.scales[at] /= divisors[top+row]
			}
			for i := first; i < min(first+width, (row+1)*cols); i++ {
				if scalar.Quantize(&v, values[i]); v.Output != values[i] {
					return nil, fmt.Errorf("its value %v in row %d has no code", values[i], top+row)
				}
				w.codes[i] = byte(v.Code - origin)
			}
		}
	}
	return w, nil
}

// arrays returns the tensors that stand for a module's weight.
func (w *weight) arrays(module string) (arrays []tensorfile.Array) {
	add := func(part string, data any, shape ...int) {
		arrays = append(arrays, tensorfile.Array{Name: module + ".weight" + part, Shape: shape, Data: data})
	}
	bits, blocks := w.Weights.Bits, []int{w.down, w.across}
	if w.Weights.Strategy == "tensor" {
		blocks = []int{1}
	}
	var scales any = w.scales
	switch w.Format {
	case packedInts:
		words := pack(w.codes, w.rows, bits)
		add("_packed", words, w.rows, len(words)/w.rows)
		add("_shape", []int64{int64(w.rows), int64(w.cols)}, 2)
	case plainInts:
		add("", tensorfile.Raw{DType: "I8", Bytes: w.codes}, w.rows, w.cols)
	case plainFP8:
		add("", tensorfile.Raw{DType: "F8_E4M3", Bytes: w.codes}, w.rows, w.cols)
	case mxfp4:
		add("_packed", nibbles(w.codes), w.rows, w.cols/2)
		scales = mapped(w.scales, func(scale float32) uint8 { return uint8(math.Float32bits(scale) >> 23) })
	case nvfp4:
		add("_packed", nibbles(w.codes), w.rows, w.cols/2)
		add("_global_scale", []float32{min(1/w.tensorScale, math.MaxFloat32)}, 1) // it divides
		scales = tensorfile.Raw{DType: "F8_E4M3", Bytes: mapped(w.scales, func(scale float32) byte { return byte(codeOf(formula.E4M3, scale)) })}
	}
	add("_scale", scales, blocks...)
	switch {
	case w.Weights.Symmetric:
	case w.Format == packedInts && (w.Weights.Strategy == "group" || w.Weights.Strategy == "channel"): // these are packed down the columns
		words := pack(transposed(w.zeros, w.rows), w.across, bits)
		add("_zero_point", transposed(words, w.across), len(words)/w.across, w.across)
	default:
		add("_zero_point", tensorfile.Raw{DType: "I8", Bytes: w.zeros}, blocks...)
	}
	return arrays
}

// pack stores each code plus half of its range, from the lowest bit up. Each row starts a word.
func pack(codes []byte, rows, bits int) []int32 {
	cols := len(codes) / rows
	perRow := (cols*bits + 31) / 32
	words := make([]int32, rows*perRow)
	for row := range rows {
		for j, code := range codes[row*cols:][:cols] {
			at, shifted := row*perRow+j*bits/32, uint64(code+1<<(bits-1))<<(j*bits%32)
			if words[at] |= int32(shifted); shifted>>32 != 0 {
				words[at+1] |= int32(shifted >> 32)
			}
		}
	}
	return words
}

func nibbles(codes []byte) []byte {
	pairs := make([]byte, len(codes)/2)
	for i := range pairs {
		pairs[i] = codes[2*i] | codes[2*i+1]<<4
	}
	return pairs
}

// staticInput returns the scale and the zero point of a module's input.
func staticInput(module string, a arguments, p quant.Params) []tensorfile.Array {
	arrays := []tensorfile.Array{{Name: module + ".input_scale", Shape: []int{1}, Data: p.Scale}}
	if a.Symmetric {
		return arrays
	}
	zero := tensorfile.Raw{DType: "I16", Bytes: binary.LittleEndian.AppendUint16(nil, uint16(int(p.ZeroPoint[0])-a.origin(p.Grid)))}
	if a.Bits <= 8 {
		zero = tensorfile.Raw{DType: "I8", Bytes: zero.Bytes[:1]}
	}
	return append(arrays, tensorfile.Array{Name: module + ".input_zero_point", Shape: []int{1}, Data: zero})
}

// narrowed returns values in the 16-bit type that they were read from, or else as they are.
func narrowed(values []float32, dtype string) any {
	name := map[string]string{"float16": "F16", "bfloat16": "BF16"}[dtype]
	if name == "" {
		return values
	}
	bytes := make([]byte, 0, 2*len(values))
	for _, v := range values {
		code := uint16(math.Float32bits(v) >> 16)
		if name == "F16" {
			code = uint16(codeOf(formula.Float16, v))
		}
		bytes = binary.LittleEndian.AppendUint16(bytes, code)
	}
	return tensorfile.Raw{DType: name, Bytes: bytes}
}

func codeOf(f *formula.Minifloat, x float32) int32 {
	_, _, code, _ := f.Nearest(x)
	return code
}

func mapped(scales []float32, f func(float32) byte) []byte {
	codes := make([]byte, len(scales))
	for i, scale := range scales {
		codes[i] = f(scale)
	}
	return codes
}

func transposed[T any](values []T, rows int) []T {
	return strided.Transpose(make([]T, len(values)), values, rows, len(values)/rows)
}
