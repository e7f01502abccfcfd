package packed

import (
	"slices"
	"strings"

	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/compute/formula"
	"github.com/quantscope/quantscope/internal/tensorfile/dtype"
)

// isMXBlocks knows gpt-oss's NAME_blocks, or NAME.blocks: [..., blocks, 16] bytes.
func isMXBlocks(t *Tensor) bool {
	return len(t.Shape) >= 3 && t.Shape[len(t.Shape)-1] == 16 && (strings.HasSuffix(t.Name, "_blocks") || strings.HasSuffix(t.Name, ".blocks"))
}

func (l *layer) readMXBlocks() error {
	scales := l.part(l.Name, "_scales", ".scales")
	if scales == nil {
		return l.missing("scales")
	}
	blocks := l.codes.Shape[:len(l.codes.Shape)-1]
	return l.readFP4(withLast(blocks, 16*blocks[len(blocks)-1]), scales, nil, nil)
}

// readModelOpt reads NVIDIA's own NVFP4, whose tensor scale multiplies.
func (l *layer) readModelOpt() error {
	scales, global := l.part(l.Name, "_scale"), l.part(l.Name, "_scale_2")
	if scales == nil {
		return l.missing("weight_scale")
	}
	return l.readFP4(l.codes.Shape, scales, global, func(scale, global float32) float32 { return scale * global })
}

// readFP4 reads bytes of two E2M1 codes each, the first in the low bits. With a scale for the whole
// tensor, which combine applies to each block's, it is NVFP4; without one, MXFP4.
func (l *layer) readFP4(bytes []int, scales, global *Tensor, combine func(scale, global float32) float32) error {
	codec, fits := formula.CodecOf(device.MXFP4), scales.isExponents()
	if global != nil {
		codec, fits = formula.CodecOf(device.NVFP4), scales.isFloat() && global.isFloat() && global.len() == 1
	}
	cols := 2 * bytes[len(bytes)-1]
	if !fits || cols%codec.BlockLen != 0 || !slices.Equal(scales.Shape, withLast(bytes, cols/codec.BlockLen)) {
		return l.misfit(strings.ToUpper(codec.Name))
	}
	if l.codes.Raw == nil {
		return errNoRaw
	}
	l.Shape, l.DType, l.Stored = withLast(bytes, cols), dtype.Float4E2M1.Name, codec.Name
	g := grid{1, cols, 1, codec.BlockLen}
	l.Decode = func(dst []float32) error {
		blockScales, err := scales.scales()
		if err != nil {
			return err
		}
		if global != nil {
			whole, err := global.floats()
			if err != nil {
				return err
			}
			for i, scale := range blockScales {
				blockScales[i] = combine(scale, whole[0])
			}
		}
		return l.codes.withWords(func(words []uint32) { g.decode(dst, params{scales: blockScales}, unpackFP4, words, cols/2) })
	}
	return nil
}
