package onnx

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/quantscope/quantscope/internal/compute/formula"
	"github.com/quantscope/quantscope/internal/tensorfile/dtype"
)

// operand says which of an operator's inputs hold codes, their scales and their
// zero points, and along which axis of the codes the scales run.
type operand struct{ codes, scale, zero, axis int }

// elsewhere marks a scale that a later node applies.
const elsewhere = -1

// operands holds ONNX's and ONNX Runtime's operators that compute on codes.
var operands = map[string][]operand{
	"QLinearConv":           {{3, 4, 5, 0}},
	"QLinearConvTranspose":  {{3, 4, 5, 1}},
	"QLinearMatMul":         {{0, 1, 2, -2}, {3, 4, 5, -1}},
	"QGemm":                 {{3, 4, 5, 1}},
	"QLinearAdd":            {{0, 1, 2, 0}, {3, 4, 5, 0}},
	"QLinearMul":            {{0, 1, 2, 0}, {3, 4, 5, 0}},
	"ConvInteger":           {{1, elsewhere, 3, 0}},
	"MatMulInteger":         {{0, elsewhere, 2, -2}, {1, elsewhere, 3, -1}},
	"MatMulIntegerToFloat":  {{1, 3, 5, -1}},
	"DynamicQuantizeMatMul": {{1, 2, 3, -1}},
	"QAttention":            {{1, 4, 7, -1}},
	"DynamicQuantizeLSTM":   {{1, 8, 9, 0}, {2, 10, 11, 0}},
}

// biasInputs says which input is an int32 bias.
var biasInputs = map[string]int{"QLinearConv": 8, "QLinearConvTranspose": 8, "QGemm": 6}

// weights returns what a node makes of the codes among its inputs. An item is nil where those are no constant.
func (n *node) weights() (weights []*Tensor) {
	switch n.op {
	case "DequantizeLinear":
		return []*Tensor{n.graph.constant(n.outputs[0], 0)}
	case "MatMulNBits":
		return []*Tensor{n.matMulNBits()}
	case "MatMulBnb4":
		return []*Tensor{n.matMulBnb4()}
	case "GatherBlockQuantized":
		return []*Tensor{n.gatherBlockQuantized()}
	}
	for _, o := range operands[n.op] {
		weights = append(weights, n.operand(o))
	}
	if i, ok := biasInputs[n.op]; ok {
		weights = append(weights, n.bias(i))
	}
	return weights
}

func failed(codes *Tensor, err error) *Tensor {
	t := derive(codes, codes.Shape)
	t.Err = err
	return t
}

var errNoScale = errors.New("it holds quantized codes whose scale or zero point is not a constant of the graph")

// linear finds the scale and the zero point by their names. The latter may be "".
func (g *graph) linear(scale, zero string, axis, block, depth int) (linear, bool) {
	l := linear{scale: g.constant(scale, depth), zero: g.constant(zero, depth), axis: axis, block: block}
	return l, l.scale != nil && (l.zero != nil || zero == "")
}

// constant returns a value that is stored, or that follows from stored ones
// through the few operators that stand between a weight and its use. Otherwise it is nil.
func (g *graph) constant(name string, depth int) *Tensor {
	const longestChain = 32
	for ; g != nil && name != "" && depth < longestChain; g = g.parent {
		if t, known := g.constants[name]; known {
			return t
		}
		if n := g.producers[name]; n != nil {
			g.constants[name] = nil // ends a cycle
			g.constants[name] = n.output(depth + 1)
			return g.constants[name]
		}
	}
	return nil
}

func (g *graph) producer(name string) *node {
	for ; g != nil; g = g.parent {
		if n := g.producers[name]; n != nil {
			return n
		}
	}
	return &node{}
}

func (n *node) output(depth int) *Tensor {
	if !slices.Contains([]string{"Identity", "Cast", "Clip", "QuantizeLinear", "DequantizeLinear"}, n.op) {
		return nil
	}
	x := n.graph.constant(n.input(0), depth)
	if x == nil || x.Err != nil || n.op == "Identity" {
		return x
	}
	switch n.op {
	case "Cast":
		return cast(x, elements[n.integer("to", 0)])
	case "Clip":
		return clip(x, n.graph.constant(n.input(1), depth), n.graph.constant(n.input(2), depth))
	}
	l, ok := n.graph.linear(n.input(1), n.input(2), n.integer("axis", 1), n.integer("block_size", 0), depth)
	if n.op == "DequantizeLinear" {
		if !ok {
			return failed(x, errNoScale)
		}
		return l.decode(x, "qdq")
	}
	codes := elements[n.integer("output_dtype", 0)]
	if l.zero != nil {
		codes = l.zero.element
	} else if codes.Type == nil {
		codes = elements[uint8Element]
	}
	if !ok || quantizer(codes) == nil {
		return nil
	}
	t := l.apply(x, quantizer(codes))
	t.element = codes
	return t
}

// cast follows a change of type that keeps the values.
func cast(x *Tensor, to element) *Tensor {
	if to.Type == nil || !x.element.isInteger() && to.Type != dtype.Float32 {
		return nil
	}
	t := *x
	t.element, t.open = to, nil
	return &t
}

// clip is how Brevitas narrows codes to fewer bits than their type has.
func clip(x, low, high *Tensor) *Tensor {
	if low == nil || high == nil || low.len() != 1 || high.len() != 1 {
		return nil
	}
	return mapped(x, func(x []float32, limits [][]float32) {
		for i := range x {
			x[i] = formula.Clamp(x[i], limits[0][0], limits[1][0])
		}
	}, low, high)
}

// codes returns an input that is a constant and can be read.
func (n *node) codes(i int) *Tensor {
	if t := n.graph.constant(n.input(i), 0); t != nil && t.Err == nil {
		return t
	}
	return nil
}

func (n *node) operand(o operand) *Tensor {
	codes, scale := n.codes(o.codes), n.input(o.scale)
	if codes == nil {
		return nil
	}
	if o.scale == elsewhere {
		scale = n.laterScale(n.input(o.codes))
	}
	l, ok := n.graph.linear(scale, n.input(o.zero), o.axis, 0, 0)
	if !ok {
		return failed(codes, errNoScale)
	}
	isLSTM, rank := n.op == "DynamicQuantizeLSTM", len(codes.Shape)
	if n.integer("transB", 0) != 0 {
		l.axis = 0
	} else if rank > 2 && len(l.scale.Shape) > 1 && (o.axis == -1 || isLSTM) { // for each column of each matrix in a stack
		l.axis, l.block = -2, wholeAxis
	}
	if isLSTM { // It wants the transposes of LSTM's weights.
		return transposed(l.decode(codes, "qlinear"))
	}
	return l.decode(codes, "qlinear")
}

// laterScale names the scale of MatMulInteger's or ConvInteger's weight: ONNX Runtime's name for
// it, or else the constant in output*(input scale * weight scale), where the input's is dynamic.
func (n *node) laterScale(codes string) string {
	if name := strings.TrimSuffix(codes, "_quantized") + "_scale"; n.graph.constant(name, 0) != nil {
		return name
	}
	mul := n.graph.consumers[n.outputs[0]]
	if mul != nil && mul.op == "Cast" {
		mul = n.graph.consumers[mul.outputs[0]]
	}
	if mul == nil || mul.op != "Mul" {
		return ""
	}
	for side := range 2 {
		product := n.graph.producer(mul.input(side))
		for i := range 2 {
			if product.op == "Mul" && n.graph.producer(product.input(i)).op == "DynamicQuantizeLinear" {
				return product.input(1 - i)
			}
		}
	}
	return ""
}

// bias decodes a bias, whose scale is the input's times the weight's.
func (n *node) bias(i int) *Tensor {
	codes, input, weight := n.codes(i), n.codes(1), n.codes(4)
	if codes == nil {
		return nil
	}
	if alpha, given := n.attributes["alpha"]; input == nil || weight == nil || input.len() != 1 || given && alpha != 1 {
		return failed(codes, errNoScale)
	}
	scale := mapped(weight, func(x []float32, others [][]float32) {
		for i := range x {
			x[i] *= others[0][0]
		}
	}, input)
	t := linear{scale: scale, axis: -1}.decode(codes, "qlinear")
	t.sources = codes.sources // The scales count where they belong.
	return t
}

var unsignedTypes = map[int]*dtype.Type{2: dtype.Uint2, 4: dtype.Uint4, 8: dtype.Uint8}

// decodePacked decodes codes of a shape that lie several to a byte. So do their zero points, unless they are floats.
func (n *node) decodePacked(l linear, codes *Tensor, shape []int, scheme string) *Tensor {
	bits, last := n.integer("bits", 4), len(shape)-1
	kind := unsignedTypes[bits]
	if kind == nil || l.block <= 0 || n.integer("weight_prepacked", 0) != 0 {
		return failed(codes, fmt.Errorf("%s's layout (%d bits, blocks of %d, or prepacked for a GPU) is not supported", n.op, bits, l.block))
	}
	codes = unpacked(codes, kind, shape)
	if codes.Err != nil {
		return codes
	}
	l.defaultZero = float32(int(1) << (bits - 1))
	if l.zero != nil && l.zero.element.Type == dtype.Uint8 {
		blocks := slices.Clone(shape)
		if axis := (l.axis + len(shape)) % len(shape); axis >= 0 && axis <= last {
			blocks[axis] = ceilDiv(shape[axis], l.block)
		}
		l.zero = unpacked(l.zero, kind, blocks)
	}
	return l.decode(codes, scheme)
}

// matMulNBits finds the [K, N] weight stored as N rows, each of whole blocks.
func (n *node) matMulNBits() *Tensor {
	codes, k := n.codes(1), n.integer("K", 0)
	if codes == nil {
		return nil
	}
	l, ok := n.graph.linear(n.input(2), n.input(3), 1, n.integer("block_size", 0), 0)
	if l.groups = n.codes(4); !ok || n.input(4) != "" && (l.groups == nil || l.groups.len() < k) {
		return failed(codes, errNoScale)
	}
	return transposed(n.decodePacked(l, codes, []int{n.integer("N", 0), k}, "nbits"))
}

func (n *node) gatherBlockQuantized() *Tensor {
	codes := n.codes(0)
	if codes == nil || len(codes.Shape) == 0 {
		return nil
	}
	l, ok := n.graph.linear(n.input(2), n.input(3), n.integer("quantize_axis", 1), n.integer("block_size", 128), 0)
	if !ok {
		return failed(codes, errNoScale)
	}
	if codes.element.Type != dtype.Uint8 {
		if l.block == 0 {
			l.block = wholeAxis
		}
		return l.decode(codes, "nbits")
	}
	shape := slices.Clone(codes.Shape)
	shape[len(shape)-1] *= 8 / max(n.integer("bits", 4), 1)
	return n.decodePacked(l, codes, shape, "nbits")
}

// bitsandbytes' types, by MatMulBnb4's quant_type.
var bnbTypes = map[int]*dtype.Type{
	0: dtype.Narrow("fp4", 4, func(code int32) float32 {
		return [8]float32{0, 0.0625, 8, 12, 4, 6, 2, 3}[code&7] / 12 * float32(1-code>>3*2)
	}),
	1: dtype.Narrow("nf4", 4, formula.NormalFloat.Level),
}

// matMulBnb4 finds the [K, N] weight transposed and flattened, with the first of two codes in a byte's high bits.
func (n *node) matMulBnb4() *Tensor {
	codes, rows, columns := n.codes(1), n.integer("N", 0), n.integer("K", 0)
	if codes == nil {
		return nil
	}
	l, ok := n.graph.linear(n.input(2), "", 0, n.integer("block_size", 0), 0)
	kind := bnbTypes[n.integer("quant_type", -1)]
	if !ok || kind == nil || rows <= 0 || rows*columns%2 != 0 {
		return failed(codes, errors.New("it holds codes for MatMulBnb4, in a form that is not supported"))
	}
	t := l.decode(mapped(unpacked(codes, kind, []int{rows * columns}), func(x []float32, _ [][]float32) {
		for i := 0; i < len(x); i += 2 {
			x[i], x[i+1] = x[i+1], x[i]
		}
	}), "bnb")
	t.Shape = []int{rows, columns}
	if n.integer("transB", 1) == 0 {
		return t
	}
	return transposed(t)
}
