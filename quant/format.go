package quant

import (
	"cmp"

	"github.com/quantscope/quantscope/internal/compute"
	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/compute/formula"
)

// Format names the formula that takes a value to its code and back.
type Format int

// The integer formats take their parameters from an observer or the caller.
// The others take them from the tensor itself: see [Device.Fit].
const (
	// Int is PyTorch's fake quantization: q = clamp(rint(x*(1/s)) + z).
	Int = Format(device.Affine)
	// IntFloatZeroPoint has an unrounded zero point: q = clamp(rint(x*(1/s) + z)).
	IntFloatZeroPoint = Format(device.FloatZeroPoint)
	// IntLSQ divides, and clamps before it rounds: q = rint(clamp(x/s)) + z.
	IntLSQ = Format(device.Divided)

	FP8E4M3 = Format(device.FP8E4M3) // 8-bit floats up to 448, with a float32 scale a set
	FP8E5M2 = Format(device.FP8E5M2) // 8-bit floats up to 57344, likewise
	Q8_0    = Format(device.Q8)      // GGUF: 32 8-bit integers and a float16 scale
	Q4_0    = Format(device.Q4)      // GGUF: 32 4-bit integers and a float16 scale
	NF4     = Format(device.NF4)     // QLoRA: 64 NormalFloat levels and a float32 scale
	MXFP4   = Format(device.MXFP4)   // OCP: 32 4-bit floats and a power-of-two scale
	NVFP4   = Format(device.NVFP4)   // NVIDIA: 16 4-bit floats and an 8-bit float scale

	// GGUF's K-quants have super-blocks of 256 values. Each sub-block's scale, and its
	// minimum if it has one, is a small integer times a float16 of the super-block.
	Q2_K = Format(device.Q2K) // 2 bits; sub-blocks of 16 with minimums
	Q3_K = Format(device.Q3K) // 3 bits; sub-blocks of 16
	Q4_K = Format(device.Q4K) // 4 bits; sub-blocks of 32 with minimums
	Q5_K = Format(device.Q5K) // 5 bits; sub-blocks of 32 with minimums
	Q6_K = Format(device.Q6K) // 6 bits; sub-blocks of 16
)

// Formats returns [Int] and the formats that take their scales from the tensor.
func Formats() []Format {
	formats := []Format{Int}
	for f := Int; f.known(); f++ {
		if !f.IsInt() {
			formats = append(formats, f)
		}
	}
	return formats
}

func (f Format) known() bool           { return f >= 0 && int(f) < len(formula.Codecs) }
func (f Format) codec() *formula.Codec { return formula.CodecOf(device.Kind(f)) }

// String returns the format's name.
func (f Format) String() string { return f.codec().Name }

// IsInt reports whether f is one of the integer formats.
func (f Format) IsInt() bool { return f == Int || f == IntFloatZeroPoint || f == IntLSQ }

// IsKQuant reports whether f is one of [Q2_K] to [Q6_K].
func (f Format) IsKQuant() bool { return device.Kind(f).IsKQuant() }

// Block returns the number of values that share a scale, or 0 if the
// granularity is the caller's choice. For a K-quant it is the super-block.
func (f Format) Block() int { return f.codec().BlockLen }

// ScaleBits returns the size of one stored scale, or of all of a super-block's scales and minimums.
func (f Format) ScaleBits() int { return f.codec().ScaleBits }

// Codes returns the grid of a format that is not an integer one.
func (f Format) Codes() Grid { return Grid(f.codec().Codes) }

// HasTensorScale reports whether the format uses [Params.TensorScale].
func (f Format) HasTensorScale() bool { return f.codec().HasTensorScale }

// Granularity returns the format's own blocks or sub-blocks, or chosen if it has none.
func (f Format) Granularity(chosen Granularity) Granularity {
	if f.Block() > 0 {
		return Granularity(compute.PerGroup(cmp.Or(f.codec().SubLen, f.Block()), f.codec().Flat))
	}
	return chosen
}
