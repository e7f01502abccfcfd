package device

// Kind names the formula that takes a value to its code and back.
type Kind int32

// The kinds. The CUDA kernels use the same numbers.
const (
	Affine         Kind = iota // r = rint(x*(1/s)) + z
	FloatZeroPoint             // r = rint(x*(1/s) + z)
	Divided                    // LSQ: y = rint(clamp(x/s, qmin-z, qmax-z)) * s
	FP8E4M3
	FP8E5M2
	Q8
	Q4
	NF4
	MXFP4
	NVFP4
	Q2K // the K-quants: y = L*s - m, with the level L = clamp(rint((x+m)*(1/s)))
	Q3K
	Q4K
	Q5K
	Q6K
)

// IsInt reports whether k has a grid and a zero point.
func (k Kind) IsInt() bool { return k >= Affine && k <= Divided }

// IsKQuant reports whether k's sets are sub-blocks, each with a scale and a minimum.
func (k Kind) IsKQuant() bool { return k >= Q2K && k <= Q6K }

// Quantizer is a formula with its parameters, laid over a tensor.
type Quantizer struct {
	Kind   Kind
	Layout Layout
	// Min and Max are the least and the greatest code.
	Min, Max int32
	// Scale and ZeroPoint hold one value a set. A zero point is never -0, and
	// for Affine it is a code. A K-quant keeps its minimums there, and the other formats ignore it.
	Scale, ZeroPoint Buffer
	// TensorScale is one value, for NVFP4 alone.
	TensorScale Buffer
}

// Forward is a fake quantization. Each output is optional, and Y may be X.
type Forward struct {
	Quantizer
	X     Buffer
	Y     Buffer
	Mask  Buffer // one byte a value, 0 or 1
	Codes Buffer // int32
	Saved Buffer // a copy of X, for a backward pass after Y has overwritten it
}

// Rule names the gradients of a fake quantization.
type Rule int32

// The rules. LSQ goes with the kind Divided and no other, and the formats take
// StraightThrough alone.
const (
	NoGradient Rule = iota
	StraightThrough
	Learnable
	Learnable2020
	LSQ
)

// Backward is the backward pass of a fake quantization.
type Backward struct {
	Quantizer
	Rule  Rule
	X, DY Buffer
	DX    Buffer // optional, and may be DY
	// Sums, if not nil, gets each set's sums of dy times the value's derivative,
	// without the gradient factor.
	Sums []GradientSums
	// StepTerms, optional and for LSQ alone, gets for each value
	// (derivative*dy)*Factors[set] + Beta*old. With Beta 0 the old value is not read.
	StepTerms, Factors Buffer
	Beta               float32
}

// GradientSums are the gradients of one set's parameters.
type GradientSums struct{ Scale, ZeroPoint float64 }

// Tracking is one observer update. Every buffer holds one value a set.
type Tracking struct {
	Lo, Hi           Buffer // the running range; +Inf and -Inf before any value
	BatchLo, BatchHi Buffer // from Extremes
	// Averaging is the moving average's constant; 0 keeps the extremes.
	Averaging float32
}

// Choice says how a range becomes a scale and a zero point. With neither flag
// it is the Python observers' affine choice, or its variant for FloatZeroPoint.
type Choice struct{ Fused, Symmetric bool }

// Fused is the fused observer and fake quantization, for the kind Affine.
//
// With the observe switch on it runs Extremes into BatchLo and BatchHi, and
// Track. With the fake-quant switch on it then runs Choose with Choice.Fused,
// and FakeQuantize; with it off, Y is a copy of X and the mask is all ones.
// Y is required, Mask is optional, and Codes and Saved are not used.
type Fused struct {
	Forward
	Tracking
	Symmetric bool
	Switches  Buffer // two int32: observe, fake-quant
}

// Storage is the integer type of a stored tensor.
type Storage int32

// The storage types. Int32 divides in float64, and ignores Min and Max.
const (
	Uint8 Storage = iota
	Int8
	Int32
)

// Source is a built-in distribution.
type Source int32

// The sources. Their numbers and values are frozen, so that recordings replay.
const (
	Gaussian Source = iota
	Laplace
	Uniform
	PostReLU
	HeavyTailed
	Outliers
	Bimodal
	UnevenChannels
)

// Recipe defines one batch of built-in data.
type Recipe struct {
	Source       Source
	Key          uint64 // from the seed and the batch number
	RowLen       int    // values in a row, for UnevenChannels
	Gain, Offset float32
}
