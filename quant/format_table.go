package quant

import (
	"github.com/quantscope/quantscope/internal/compute"
	"github.com/quantscope/quantscope/internal/compute/device"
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
)

// formatFacts is all that sets a format apart. An integer format has only a name and scaleBits.
type formatFacts struct {
	name      string
	codes     Grid
	block     int  // values that share a scale; 0 if the caller chooses
	flat      bool // its blocks run across rows
	scaleBits int

	// scale gives a set its scale, from its first finite value of the largest magnitude.
	scale func(peak, tensorScale float32) float32
	// levels are the outputs, in units of the scale.
	levels         codebook
	divides        bool // x/s, and not x*(1/s)
	halfScale      bool // the way back uses the scale as a float16, as a file holds it
	hasTensorScale bool // every scale is multiplied by one for the whole tensor
}

var formatTable = [...]formatFacts{
	Int:               {name: "int", scaleBits: 32},
	IntFloatZeroPoint: {name: "int with a float zero point", scaleBits: 32},
	IntLSQ:            {name: "int for lsq", scaleBits: 32},
	FP8E4M3: {
		name: "fp8-e4m3", codes: Grid{0, 255}, scaleBits: 32,
		scale: absmaxOver(e4m3.largest), levels: &e4m3, divides: true,
	},
	FP8E5M2: {
		name: "fp8-e5m2", codes: Grid{0, 255}, scaleBits: 32,
		scale: absmaxOver(e5m2.largest), levels: &e5m2, divides: true,
	},
	Q8_0: {
		name: "q8_0", codes: Grid{-127, 127}, block: 32, scaleBits: 16,
		scale: absmaxOver(127), levels: &q8Levels{}, halfScale: true,
	},
	Q4_0: {
		name: "q4_0", codes: Grid{0, 15}, block: 32, scaleBits: 16,
		scale: q4Scale, levels: &q4Levels{}, halfScale: true,
	},
	NF4: {
		name: "nf4", codes: Grid{0, 15}, block: 64, flat: true, scaleBits: 32,
		scale: absmaxOver(1), levels: &normalFloatLevels{},
	},
	MXFP4: {
		name: "mxfp4", codes: Grid{0, 15}, block: 32, scaleBits: 8,
		scale: mxfp4Scale, levels: &e2m1,
	},
	NVFP4: {
		name: "nvfp4", codes: Grid{0, 15}, block: 16, scaleBits: 8,
		scale: nvfp4Scale, levels: &e2m1, hasTensorScale: true,
	},
}

// unknownFormat has levels so that [Params.Scalar], which cannot fail, does not panic.
var unknownFormat = formatFacts{name: "unknown", levels: &e2m1}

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

func (f Format) known() bool { return f >= 0 && int(f) < len(formatTable) }

func (f Format) facts() *formatFacts {
	if !f.known() {
		return &unknownFormat
	}
	return &formatTable[f]
}

// String returns the format's name.
func (f Format) String() string { return f.facts().name }

// IsInt reports whether f is one of the integer formats.
func (f Format) IsInt() bool { return f == Int || f == IntFloatZeroPoint || f == IntLSQ }

// Block returns the number of values that share a scale, or 0 if the
// granularity is the caller's choice.
func (f Format) Block() int { return f.facts().block }

// ScaleBits returns the size of one stored scale.
func (f Format) ScaleBits() int { return f.facts().scaleBits }

// Codes returns the grid of a format that is not an integer one.
func (f Format) Codes() Grid { return f.facts().codes }

// HasTensorScale reports whether the format uses [Params.TensorScale].
func (f Format) HasTensorScale() bool { return f.facts().hasTensorScale }

// Granularity returns the format's own blocks, or chosen if it has none.
func (f Format) Granularity(chosen Granularity) Granularity {
	if f.Block() > 0 {
		return Granularity(compute.PerGroup(f.Block(), f.facts().flat))
	}
	return chosen
}
