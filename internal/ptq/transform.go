package ptq

import (
	"cmp"
	"math/bits"
	"math/rand/v2"

	"github.com/quantscope/quantscope/internal/compute/device"
)

// Transform changes a layer's weight and its input so that their product stays the same:
//
//	X·Wᵀ = (X/s·R)·(W*s·R)ᵀ
//
// s has a scale for each input channel. R is a rotation, as in QuaRot (Ashkboos et al.,
// 2024): random signs, then a Hadamard matrix, which spreads each channel evenly over
// a run of them, so that none is an outlier. The zero value changes nothing.
type Transform struct {
	Scales   []float32 // nil for ones
	Hadamard int       // the channels in a run; 0 for no rotation
}

// HadamardSize is the longest run that a rotation can mix, in rows of this length. It is 1 if they are odd.
func HadamardSize(cols int) int { return min(1<<bits.TrailingZeros(uint(cols)), 1024) }

// IsIdentity reports whether t changes nothing.
func (t Transform) IsIdentity() bool { return t.Scales == nil && t.Hadamard == 0 }

// TransformWeight writes W*s·R to y, which may be w.
func (r *Rounder) TransformWeight(y, w device.Matrix, t Transform) error {
	return cmp.Or(r.scale(y, w, t, false), r.mix(y, t))
}

// TransformInput writes X/s·R to y, which may be x.
func (r *Rounder) TransformInput(y, x device.Matrix, t Transform) error {
	return cmp.Or(r.scale(y, x, t, true), r.mix(y, t))
}

// RestoreWeight undoes TransformWeight in place, so that w takes the input as it was.
func (r *Rounder) RestoreWeight(w device.Matrix, t Transform) error {
	return cmp.Or(r.mix(w, t), r.scale(w, w, t, true))
}

// mix is its own inverse.
func (r *Rounder) mix(x device.Matrix, t Transform) error {
	if t.Hadamard <= 1 {
		return nil
	}
	return r.kernels.Hadamard(x, t.Hadamard)
}

// scale also gives a rotation its signs. Without them, an input whose channels
// all lean one way would end up in one channel.
func (r *Rounder) scale(y, x device.Matrix, t Transform, divide bool) error {
	factors, signs := make([]float32, x.Cols), rand.NewPCG(1, 2)
	for j := range factors {
		switch {
		case t.Scales == nil:
			factors[j] = 1
		case divide:
			factors[j] = 1 / t.Scales[j]
		default:
			factors[j] = t.Scales[j]
		}
		if t.Hadamard > 1 && signs.Uint64()&1 == 1 {
			factors[j] = -factors[j]
		}
	}
	onDevice, err := r.factors.Matrix(1, x.Cols)
	if err != nil {
		return err
	}
	return cmp.Or(r.kernels.Upload(onDevice.Data, device.Bytes(factors)), r.kernels.ScaleColumns(y, x, onDevice.Data))
}
