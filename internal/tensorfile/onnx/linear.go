package onnx

import (
	"bufio"
	"fmt"
	"math"
	"slices"

	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/compute/formula"
	"github.com/quantscope/quantscope/internal/tensorfile/bounds"
	"github.com/quantscope/quantscope/internal/tensorfile/dtype"
	"github.com/quantscope/quantscope/internal/tensorfile/strided"
)

// linear is ONNX's linear quantization: a code q stands for (q - zero)*scale. There is one scale for
// the tensor, one for each index along axis, or, if block is set, one for each block along axis.
type linear struct {
	scale, zero *Tensor // without zero, the zero point is defaultZero
	defaultZero float32
	axis, block int
	groups      *Tensor // each index's block, if the blocks are not runs of neighbours
}

// wholeAxis is a block that no axis outgrows.
const wholeAxis = bounds.MaxListed

// fit checks that the scales suit a shape, and makes axis count from the front.
func (l *linear) fit(shape []int) error {
	want := 1
	if len(shape) == 1 {
		l.axis = 0
	}
	if l.axis < 0 {
		l.axis += len(shape)
	}
	if l.scale.len() != 1 && l.axis >= 0 && l.axis < len(shape) && device.Product(shape) > 0 {
		if want = shape[l.axis]; l.block > 0 {
			want = device.Product(shape) / want * ceilDiv(want, l.block)
		}
	}
	if l.scale.len() != want {
		return fmt.Errorf("its %d scales do not fit its shape %v", l.scale.len(), shape)
	}
	if l.zero != nil && l.zero.len() != want && l.zero.len() != 1 {
		return fmt.Errorf("it has %d scales and %d zero points", want, l.zero.len())
	}
	return nil
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

func (l *linear) granularity() string {
	switch {
	case l.scale.len() == 1:
		return ""
	case l.block > 0 && l.block != wholeAxis:
		return fmt.Sprintf("/g%d", l.block)
	}
	return "/channel"
}

// step changes values in place. They have a scale and a zero point each, or all share one.
type step func(x, scales, zeros []float32)

func dequantize(x, scales, zeros []float32) {
	if len(scales) == 1 {
		scale, zero := scales[0], zeros[0]
		for i, q := range x {
			x[i] = (q - zero) * scale
		}
		return
	}
	for i, q := range x {
		x[i] = (q - zeros[i]) * scales[i]
	}
}

// dequantizeHalf gives float16 values, as the operators do when the scale is a float16. Adding a number
// whose last bit has float16's spacing, and taking it away again, is several times faster than Float16.Nearest.
func dequantizeHalf(x, scales, zeros []float32) {
	dequantize(x, scales, zeros)
	for i, value := range x {
		exponent := min(max(math.Float32bits(value)>>23&0xff, 127-14), 127+15)
		large := math.Float32frombits((exponent+13)<<23 | 1<<22)
		x[i] = float32(value+large) - large
	}
}

var floatCodes = map[*dtype.Type]*formula.Minifloat{
	dtype.Float8E4M3FN: formula.E4M3, dtype.Float8E5M2: formula.E5M2, dtype.Float4E2M1: formula.E2M1,
	dtype.Float8E4M3FNUZ: {ExponentBits: 4, MantissaBits: 3, Bias: 8, Largest: 240},
	dtype.Float8E5M2FNUZ: {ExponentBits: 5, MantissaBits: 2, Bias: 16, Largest: 57344},
}

// quantizer returns QuantizeLinear, saturate(round(x/scale) + zero), or nil if e is no type of codes.
func quantizer(e element) step {
	var code func(scaled, zero float32) float32
	switch float := floatCodes[e.Type]; {
	case float != nil:
		code = func(scaled, _ float32) float32 {
			if !math.IsNaN(float64(scaled)) {
				scaled, _, _, _ = float.Nearest(scaled)
			}
			return scaled
		}
	case e.Type != nil && e.isInteger():
		levels, low := float32(math.Ldexp(1, e.bits())), float32(0)
		if e.Name[0] != 'u' {
			low = -levels / 2
		}
		code = func(scaled, zero float32) float32 { return formula.Clamp(formula.Rint(scaled)+zero, low, low+levels-1) }
	default:
		return nil
	}
	return func(x, scales, zeros []float32) {
		for i := range x {
			k := min(i, len(scales)-1)
			x[i] = code(x[i]/scales[k], zeros[k])
		}
	}
}

// decode returns the values that codes stand for.
func (l linear) decode(codes *Tensor, scheme string) *Tensor {
	change := dequantize
	if l.scale.element.Type == dtype.Float16 {
		change = dequantizeHalf
	}
	t := l.apply(codes, change)
	t.Stored, t.element = scheme+" "+codes.element.Name+l.granularity(), l.scale.element
	return t
}

// apply returns x after a step.
func (l linear) apply(x *Tensor, change step) *Tensor {
	t := derive(x, x.Shape, l.scale, l.zero, l.groups)
	if t.Err == nil {
		t.Err = l.fit(x.Shape)
	}
	t.Read = func(dst []float32) error {
		if err := x.Read(dst); err != nil || len(dst) == 0 {
			return err
		}
		scales, zeros, err := l.parameters()
		if err != nil {
			return err
		}
		if len(scales) == 1 {
			change(dst, scales, zeros)
			return nil
		}
		return l.eachRun(dst, x.Shape, func(run []float32, first, n int) { change(run, scales[first:][:n], zeros[first:][:n]) })
	}
	return t
}

// parameters reads the scales, and as many zero points.
func (l *linear) parameters() (scales, zeros []float32, err error) {
	if scales, err = l.scale.values(); err != nil {
		return nil, nil, err
	}
	if zeros = []float32{l.defaultZero}; l.zero != nil {
		zeros, err = l.zero.values()
	}
	if len(zeros) == 1 {
		zeros = slices.Repeat(zeros, len(scales))
	}
	return scales, zeros, err
}

// eachRun cuts x into runs that share the scale at first, or have the n scales from there on.
func (l *linear) eachRun(x []float32, shape []int, do func(run []float32, first, n int)) error {
	along, inner, block := shape[l.axis], device.Product(shape[l.axis+1:]), l.block
	var groups []float32
	if l.groups != nil {
		var err error
		if groups, err = l.groups.values(); err != nil {
			return err
		}
	}
	for outer := 0; len(x) > 0; outer, x = outer+1, x[along*inner:] {
		switch {
		case block <= 0 && inner == 1:
			do(x[:along], 0, along)
		case block <= 0:
			for j := range along {
				do(x[j*inner:][:inner], j, 1)
			}
		case groups != nil: // Only MatMulNBits has them, on its last axis.
			for j, g := range groups[:min(len(groups), along)] {
				if !(g >= 0 && g < float32(ceilDiv(along, block))) {
					return fmt.Errorf("its group index %v is out of range", g)
				}
				do(x[j:j+1], outer*ceilDiv(along, block)+int(g), 1)
			}
		case inner == 1:
			for j := 0; j < along; j += block {
				do(x[j:min(j+block, along)], outer*ceilDiv(along, block)+j/block, 1)
			}
		default:
			for j := range along {
				do(x[j*inner:][:inner], (outer*ceilDiv(along, block)+j/block)*inner, inner)
			}
		}
	}
	return nil
}

// maxSources bounds the work of one read, where nodes feed each other.
const maxSources = 16

// derive starts a tensor that is computed from x and from others, which may be nil. It inherits their errors.
func derive(x *Tensor, shape []int, others ...*Tensor) *Tensor {
	t := &Tensor{Shape: shape, element: x.element, Stored: x.Stored, Err: x.Err, sources: slices.Clone(x.sources), computed: true}
	for _, other := range others {
		if other == nil {
			continue
		}
		if t.sources = append(t.sources, other.sources...); t.Err == nil && other.Err != nil {
			t.Err = fmt.Errorf("its scales or zero points cannot be read: %w", other.Err)
		}
	}
	if len(t.sources) > maxSources {
		t.sources, t.Err = t.sources[:maxSources], fmt.Errorf("it is computed from more than the limit of %d tensors", maxSources)
	}
	return t
}

// mapped returns x with a function applied to its values and to those of others.
func mapped(x *Tensor, change func(x []float32, others [][]float32), others ...*Tensor) *Tensor {
	t := derive(x, x.Shape, others...)
	t.Read = func(dst []float32) (err error) {
		values := make([][]float32, len(others))
		for i, other := range others {
			if values[i], err = other.values(); err != nil {
				return err
			}
		}
		if err = x.Read(dst); err == nil {
			change(dst, values)
		}
		return err
	}
	return t
}

// unpacked reads a tensor of bytes as rows of narrower values, and drops each row's padding.
func unpacked(x *Tensor, kind *dtype.Type, shape []int) *Tensor {
	t := derive(x, shape)
	t.element = element{Type: kind}
	columns := shape[len(shape)-1]
	rows := int64(device.Product(shape[:len(shape)-1]))
	_, tooLarge := bounds.Count(shape)
	if t.Err == nil && (tooLarge != nil || x.open == nil || x.element.Type != dtype.Uint8 || rows <= 0 || columns <= 0 ||
		x.Bytes%rows != 0 || x.Bytes/rows < t.element.size(columns)) {
		t.Err = fmt.Errorf("its %d bytes are not the %s codes of shape %v", x.Bytes, kind.Name, shape)
	}
	t.Read = func(dst []float32) error {
		r, err := x.open()
		if err != nil {
			return err
		}
		padding := int(x.Bytes/rows - t.element.size(columns))
		if padding == 0 && columns%kind.BlockLen == 0 {
			return kind.Read(dst, r)
		}
		in := bufio.NewReaderSize(r, 64<<10)
		for row := range slices.Chunk(dst, columns) {
			if err := t.element.read(row, in); err != nil {
				return err
			}
			if _, err := in.Discard(padding); err != nil {
				return err
			}
		}
		return nil
	}
	return t
}

// transposed swaps the last two axes.
func transposed(x *Tensor) *Tensor {
	rank := len(x.Shape)
	if rank < 2 {
		return x
	}
	rows, columns := x.Shape[rank-2], x.Shape[rank-1]
	t := derive(x, append(slices.Clone(x.Shape[:rank-2]), columns, rows))
	t.Read = func(dst []float32) error {
		src, err := x.values()
		if err == nil {
			strided.Transpose(dst, src, rows, columns)
		}
		return err
	}
	return t
}
