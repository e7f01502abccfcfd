package quant

import (
	"fmt"

	"github.com/quantscope/quantscope/internal/compute/device"
)

// DType is the integer type of a [Stored] tensor.
type DType int

// PyTorch's quantized types.
const (
	QUInt8 = DType(device.Uint8)
	QInt8  = DType(device.Int8)
	QInt32 = DType(device.Int32)
)

// String returns PyTorch's name for the type.
func (t DType) String() string { return nameOf(int(t), "quint8", "qint8", "qint32") }

func (t DType) size() int {
	if t == QInt32 {
		return 4
	}
	return 1
}

// zeroPoints returns the type's codes, or for qint32 those that float32 holds exactly.
func (t DType) zeroPoints() Grid {
	switch t {
	case QUInt8:
		return Unsigned(8)
	case QInt8:
		return Signed(8)
	}
	return Grid{-1 << 24, 1 << 24}
}

// Scheme says how a [Stored] tensor's parameters apply: PyTorch's qscheme.
type Scheme int

// The schemes.
const (
	PerTensorAffine Scheme = iota
	PerChannelAffine
	// PerChannelSymmetric has its zero points at the grid's centre.
	PerChannelSymmetric
	// PerChannelFloatZeroPoint is PyTorch's per_channel_affine_float_qparams.
	PerChannelFloatZeroPoint
)

// Encoding describes how a [Stored] tensor's integers stand for floats.
type Encoding struct {
	DType  DType
	Scheme Scheme
	Axis   int // of the channels
	// Grid, unless zero, narrows an 8-bit type to fewer codes.
	Grid Grid
	// Scale and ZeroPoint hold one value a channel. A nil ZeroPoint means zeros,
	// or the centre for [PerChannelSymmetric].
	Scale, ZeroPoint []float32
}

func (e Encoding) params() (Params, error) {
	p := Params{Grid: e.DType.zeroPoints(), Granularity: PerChannel(e.Axis), Scale: e.Scale, ZeroPoint: e.ZeroPoint}
	if e.DType < QUInt8 || e.DType > QInt32 {
		return p, fmt.Errorf("there is no quantized type number %d", e.DType)
	}
	if e.Grid != (Grid{}) {
		if e.DType == QInt32 || e.Grid.Min < p.Grid.Min || e.Grid.Max > p.Grid.Max {
			return p, fmt.Errorf("%v cannot be narrowed to the grid %v", e.DType, e.Grid)
		}
		if err := e.Grid.check(e.Scheme == PerChannelSymmetric); err != nil {
			return p, err
		}
		p.Grid = e.Grid
	}
	switch e.Scheme {
	case PerTensorAffine:
		p.Granularity = PerTensor()
	case PerChannelAffine:
	case PerChannelSymmetric:
		center := float32(p.Grid.Center())
		for _, z := range e.ZeroPoint {
			if z != center {
				return p, fmt.Errorf("a symmetric %v tensor has the zero point %v, not %v", e.DType, center, z)
			}
		}
		if p.ZeroPoint == nil {
			p.ZeroPoint = filled(len(p.Scale), center)
		}
	case PerChannelFloatZeroPoint:
		p.Format = IntFloatZeroPoint
		return p, p.validateScales()
	default:
		return p, fmt.Errorf("there is no scheme number %d", e.Scheme)
	}
	if err := p.validateScales(); err != nil {
		return p, err
	}
	return p, validateZeroPoints(p.ZeroPoint, p.Grid)
}

func nameOf(index int, names ...string) string {
	if index < 0 || index >= len(names) {
		return "unknown"
	}
	return names[index]
}
