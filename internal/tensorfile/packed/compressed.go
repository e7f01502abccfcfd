package packed

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/quantscope/quantscope/internal/compute/formula"
)

// readCompressed reads compressed-tensors' weight_packed: integers in int32, or FP4 in bytes.
func (l *layer) readCompressed() error {
	if format := l.Config().Format; slices.Contains([]string{"marlin-24", "mxfp6-pack-quantized", "lut-b"}, format) {
		return fmt.Errorf("it is stored in the %.40q layout of compressed-tensors, which is not supported", format)
	}
	scales, global := l.part(l.Name, "_scale"), l.part(l.Name, "_global_scale")
	shape, zeros, index := l.part(l.Name, "_shape"), l.part(l.Name, "_zero_point"), l.part(l.Name, "_g_idx")
	switch {
	case scales == nil:
		return l.missing("weight_scale")
	case l.codes.DType == "int32" && global == nil:
		return l.readPackedIntegers(scales, shape, zeros, index)
	case l.codes.DType != "uint8" || zeros != nil || index != nil || l.part(l.Name, "_codebook") != nil:
		return l.misfit("compressed-tensors' packed integers, NVFP4 or MXFP4")
	case scales.isMinifloat() && !scales.isExponents() && global == nil:
		return l.missing("weight_global_scale")
	}
	return l.readFP4(l.codes.Shape, scales, global, func(scale, global float32) float32 { return scale / global })
}

// readPackedIntegers reads the format "pack-quantized". Codes are signed, and stored plus half of
// their range; each row is packed by itself.
func (l *layer) readPackedIntegers(scales, shape, zeros, index *Tensor) error {
	const format = "compressed-tensors' pack-quantized layout"
	config := l.Config()
	switch {
	case shape == nil:
		return l.missing("weight_shape")
	case zeros == nil && config.Asymmetric:
		return l.missing("weight_zero_point")
	case index == nil && config.ActOrder:
		return l.missing("weight_g_idx")
	case l.codes.Raw == nil:
		return errNoRaw
	case shape.len() != len(l.codes.Shape) || !scales.isFloat():
		return l.misfit(format)
	}
	sizes, err := shape.floats()
	if err != nil {
		return err
	}
	stack, rows, rowWords := matrix(l.codes.Shape)
	const largestExact = 1 << 24
	if last := sizes[len(sizes)-1]; !(last >= 1 && last < largestExact) || sizes[len(sizes)-2] != float32(rows) {
		return l.misfit(fmt.Sprint("its weight_shape, ", sizes))
	}
	cols := int(sizes[len(sizes)-1])
	bits := l.onlyWidth([]int{1, 2, 3, 4, 5, 6, 7, 8}, func(bits int) bool {
		return wordsFor(cols, bits) == rowWords && (config.Bits == nil || slices.Contains(config.Bits, bits))
	})
	l.Shape = withLast(l.codes.Shape, cols)
	g, granularity, ok := l.gridOf(l.Shape, scales.Shape)
	if bits == 0 || !ok || index != nil && index.len() != cols {
		return l.misfit(format)
	}
	unpack := newUnpacker(bits, &formula.Integers{Zero: float32(int(1) << (bits - 1))})
	readZeros := zeros.floatsOrNil
	if zeros != nil && zeros.DType == "int32" {
		across := scales.len() / (stack * rows)
		if across == 0 || zeros.Raw == nil || !zeros.is("int32", slices.Concat(l.Shape[:len(l.Shape)-2], []int{wordsFor(rows, bits), across})...) || g.blockRows != 1 {
			return l.misfit(format)
		}
		readZeros = func() ([]float32, error) { return unpackColumns(zeros, unpack, rows) }
	} else if zeros != nil && zeros.len() != scales.len() {
		return l.misfit(format)
	}
	if l.Partial && config.Method == "" && zeros == nil {
		l.note("this shard has no weight_zero_point for it, so it is taken to be symmetric")
	}
	l.DType = fmt.Sprint("int", bits)
	l.Stored = l.DType + "/" + granularity
	if index != nil && config.ActOrder {
		l.Stored += " act-order"
	}
	l.Decode = func(dst []float32) error {
		p, err := g.readParams(scales, readZeros, index)
		if err != nil {
			return err
		}
		return l.codes.withWords(func(words []uint32) { g.decode(dst, p, unpack, words, 4*rowWords) })
	}
	return nil
}

func (g grid) readParams(scales *Tensor, readZeros func() ([]float32, error), index *Tensor) (p params, err error) {
	var errs [3]error
	p.scales, errs[0] = scales.scales()
	p.zeros, errs[1] = readZeros()
	p.groups, errs[2] = g.columnGroups(index)
	return p, cmp.Or(errs[:]...)
}

func (t *Tensor) floatsOrNil() ([]float32, error) {
	if t == nil {
		return nil, nil
	}
	return t.floats()
}

// unpackColumns unpacks matrices whose words run down the columns, as the zero points' do.
func unpackColumns(t *Tensor, unpack unpacker, rows int) (values []float32, err error) {
	_, wordRows, cols := matrix(t.Shape)
	err = t.withWords(func(words []uint32) {
		for one := range slices.Chunk(words, wordRows*cols) {
			values = append(values, transposed(unpackRows(unpack, transposed(one, wordRows), cols, rows), cols)...)
		}
	})
	return values, err
}
