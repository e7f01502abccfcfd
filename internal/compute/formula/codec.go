package formula

import (
	"math/bits"

	"github.com/quantscope/quantscope/internal/compute/device"
)

// Codec is all that sets a block or float format apart, except for the way in
// which a file packs its bits. An integer kind has only a Name and ScaleBits.
type Codec struct {
	Name   string
	Codes  Grid
	Levels Codebook
	// BlockLen values share a scale; 0 if the caller chooses. SubLen of them,
	// unless 0, share a small integer that multiplies it.
	BlockLen, SubLen int
	SubCodes         Grid // of that integer, and of a sub-block's minimum
	Flat             bool // its blocks run across rows
	ScaleBits        int  // of all of a block's scales and minimums

	// Scale gives a block its scale, from its [Peak]. A K-quant has none, nor has a format that is only read.
	Scale          func(peak, tensorScale float32) float32
	Divides        bool // x/s, and not x*(1/s)
	HalfScale      bool // the way back uses the scale as a float16, as a file holds it
	HasTensorScale bool // every scale is multiplied by one for the whole tensor
}

// Codecs holds the codec of each kind.
var Codecs = [...]Codec{
	device.Affine:         {Name: "int", ScaleBits: 32},
	device.FloatZeroPoint: {Name: "int with a float zero point", ScaleBits: 32},
	device.Divided:        {Name: "int for lsq", ScaleBits: 32},

	device.FP8E4M3: {Name: "fp8-e4m3", Codes: Grid{0, 255}, Levels: E4M3, ScaleBits: 32, Scale: absmaxOver(E4M3.Largest), Divides: true},
	device.FP8E5M2: {Name: "fp8-e5m2", Codes: Grid{0, 255}, Levels: E5M2, ScaleBits: 32, Scale: absmaxOver(E5M2.Largest), Divides: true},
	device.Q8:      {Name: "q8_0", Codes: Grid{-127, 127}, Levels: &signedBytes{}, BlockLen: 32, ScaleBits: 16, Scale: absmaxOver(127), HalfScale: true},
	device.Q4:      {Name: "q4_0", Codes: Grid{0, 15}, Levels: &Integers{8, 15}, BlockLen: 32, ScaleBits: 16, Scale: q4Scale, HalfScale: true},
	device.NF4:     {Name: "nf4", Codes: Grid{0, 15}, Levels: NormalFloat, BlockLen: 64, Flat: true, ScaleBits: 32, Scale: absmaxOver(1)},
	device.MXFP4:   {Name: "mxfp4", Codes: Grid{0, 15}, Levels: E2M1, BlockLen: 32, ScaleBits: 8, Scale: mxfp4Scale},
	device.NVFP4:   {Name: "nvfp4", Codes: Grid{0, 15}, Levels: E2M1, BlockLen: 16, ScaleBits: 8, Scale: nvfp4Scale, HasTensorScale: true},

	device.Q2K: kQuant("q2_k", Rounded{0, 3}, 16, Grid{0, 15}),
	device.Q3K: kQuant("q3_k", Rounded{4, 7}, 16, Grid{-32, 31}),
	device.Q4K: kQuant("q4_k", Rounded{0, 15}, 32, Grid{0, 63}),
	device.Q5K: kQuant("q5_k", Rounded{0, 31}, 32, Grid{0, 63}),
	device.Q6K: kQuant("q6_k", Rounded{32, 63}, 16, Grid{-128, 127}),
}

// kQuant has super-blocks of 256 values. Each stores a float16 and an integer a
// sub-block for the scales, and as much again if there are minimums. Rows in a file
// are whole super-blocks. The built-in data's need not be, so the blocks are flat.
func kQuant(name string, levels Rounded, subLen int, subCodes Grid) Codec {
	c := Codec{Name: name, Codes: Grid{0, int(levels.Max)}, Levels: &levels, BlockLen: 256, SubLen: subLen, SubCodes: subCodes, Flat: true}
	if c.ScaleBits = 16 + c.BlockLen/subLen*c.SubBits(); c.HasMinimum() {
		c.ScaleBits *= 2
	}
	return c
}

// SubBits is the width of a sub-block's scale, and of its minimum.
func (c *Codec) SubBits() int { return bits.Len(uint(c.SubCodes.Max - c.SubCodes.Min)) }

// HasMinimum reports whether sub-blocks have minimums. The other K-quants have signed levels and scales.
func (c *Codec) HasMinimum() bool { return c.SubLen > 0 && c.Levels.Level(0) == 0 }

// unknown has levels so that a [Scalar], which cannot fail, does not panic.
var unknown = Codec{Name: "unknown", Levels: E2M1}

// CodecOf returns the codec of any number, even one that is no kind.
func CodecOf(kind device.Kind) *Codec {
	if kind < 0 || int(kind) >= len(Codecs) {
		return &unknown
	}
	return &Codecs[kind]
}

// Peak returns the first finite value of the largest magnitude, or 0.
func Peak(x []float32) (largest float32) {
	for _, v := range x {
		if Abs(v) > Abs(largest) && Finite(v) {
			largest = v
		}
	}
	return largest
}

// absmaxOver takes the peak to the level largest.
func absmaxOver(largest float32) func(peak, _ float32) float32 {
	return func(peak, _ float32) float32 { return Abs(peak) / largest }
}

// q4Scale gives the peak the code 0, on the grid's longer side.
func q4Scale(peak, _ float32) float32 { return peak / -8 }

func mxfp4Scale(peak, _ float32) float32 { return powerOfTwo(max(exponent(Abs(peak))-2, -127)) }

func nvfp4Scale(peak, tensorScale float32) float32 {
	scale, _, _, _ := E4M3.Nearest(Clamp(Abs(peak)/E2M1.Largest/tensorScale, 0x1p-6, E4M3.Largest))
	return scale
}

// TensorScale lets NVFP4's largest block use the largest e4m3 scale.
func TensorScale(peak float32) float32 { return Abs(peak) / (E4M3.Largest * E2M1.Largest) }

func (s *Scalar) setCodec(c *Codec, scale, minimum, tensorScale float32) {
	s.codec, s.scale, s.inverse, s.step, s.zeroPoint = c, scale, 1/scale, scale, 0
	switch {
	case c.HalfScale:
		s.step, _, _, _ = Float16.Nearest(scale)
	case c.HasTensorScale:
		s.inverse, s.step = 1/tensorScale/scale, tensorScale*scale
	case c.SubLen > 0:
		s.zeroPoint = minimum
	}
}

// quantizeFormat scales x, takes the format's nearest level, and scales back.
func (s *Scalar) quantizeFormat(v *Value, x float32) {
	var scaled float32
	if isNaN := x != x; !isNaN && Finite(s.inverse) {
		scaled = float32(x * s.inverse)
		if s.codec.Divides {
			scaled = x / s.scale
		} else if s.codec.SubLen > 0 {
			scaled = float32((x + s.zeroPoint) * s.inverse)
		}
	}
	v.Scaled = scaled
	level, rounded, code, clipped := s.codec.Levels.Nearest(scaled)
	clipped = clipped || !Finite(x)
	v.Rounded, v.Code, v.Output, v.Clipped, v.Mask = rounded, code, float32(level*s.step)-s.zeroPoint, clipped, !clipped
}

// Block is an encoded block with its bits unpacked. In sub-block g, a code stands for
//
//	Scale*SubScales[g] * level(code) - Min*SubMins[g]
//
// Without sub-blocks it stands for Scale*level(code) - Min.
type Block struct {
	Scale, Min         float32
	SubScales, SubMins [16]int8
	Codes              [256]byte // a negative code is in two's complement
}

// Sub returns a sub-block's scale and minimum. Both products are exact.
func (b *Block) Sub(g int) (scale, minimum float32) {
	return b.Scale * float32(b.SubScales[g]), float32(b.Min * float32(b.SubMins[g]))
}

// Encode quantizes one block of a codec that has a Scale.
func (c *Codec) Encode(x []float32, tensorScale float32) (b Block) {
	var s Scalar
	var v Value
	s.setCodec(c, c.Scale(Peak(x), tensorScale), 0, tensorScale)
	for i := range x {
		s.quantizeFormat(&v, x[i])
		b.Codes[i] = byte(v.Code)
	}
	b.Scale = s.step
	return b
}

// Decoder returns a function that writes a block's values to y. It looks their levels up in a table.
func (c *Codec) Decoder() func(y []float32, b *Block) {
	levels := new([256]float32)
	for i := range int32(len(levels)) {
		code := i - 128*OneIf[int32](c.Codes.Min < 0)
		levels[byte(code)] = c.Levels.Level(code)
	}
	return func(y []float32, b *Block) {
		if c.SubLen == 0 {
			decode(y, b.Codes[:], levels, b.Scale, b.Min)
			return
		}
		for g, i := 0, 0; i < len(y); g, i = g+1, i+c.SubLen {
			scale, minimum := b.Sub(g)
			decode(y[i:][:c.SubLen], b.Codes[i:], levels, scale, minimum)
		}
	}
}

func decode(y []float32, codes []byte, levels *[256]float32, scale, minimum float32) {
	for i, code := range codes[:len(y)] {
		y[i] = float32(scale*levels[code]) - minimum
	}
}
