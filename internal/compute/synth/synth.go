// Package synth defines the built-in data.
//
// A value is a pure function of a recipe and an index, in integer and singly
// rounded float32 operations, so every device makes the same bits. The function
// is frozen: stored scenarios depend on it.
package synth

import (
	"math"

	"github.com/quantscope/quantscope/internal/compute/device"
)

const golden = 0x9e3779b97f4a7c15

// Key returns the key of one batch of a seeded stream.
func Key(seed, batch uint64) uint64 { return mix(mix(seed+golden) + batch*golden) }

// Fill writes the values from index first on.
func Fill(dst []float32, r device.Recipe, first int) {
	for i := range dst {
		dst[i] = float32(draw(&r, first+i)*r.Gain) + r.Offset
	}
}

func draw(r *device.Recipe, index int) float32 {
	random := mix(r.Key + uint64(index+1)*golden)
	switch r.Source {
	case device.Laplace: // unit variance
		return signed(-ln(unit(random))*0.70710678, random)
	case device.Uniform: // -1 … 1
		return float32(float32(random>>40)*0x1p-23) - 1
	case device.PostReLU:
		if g := gaussian(random); g > 0 {
			return g
		}
		return 0
	case device.HeavyTailed: // Student's t with four degrees of freedom
		more := mix(random)
		chiSquare := float32(ln(unit(more)*unit(more<<32))*-0.5) + 0x1p-20
		return gaussian(random) / sqrt(chiSquare)
	case device.Outliers: // one value in 4096 is 15 to 30 deviations out
		if more := mix(random); more&0xfff == 0 {
			return signed(float32(unit(more)*15)+15, random)
		}
	case device.Bimodal:
		return float32(gaussian(random)*0.5) + signed(2, random)
	case device.UnevenChannels:
		return gaussian(random) * rowGain(index/r.RowLen)
	}
	return gaussian(random)
}

// rowGain spreads 32 rows from 1/64 to 3.5, in a shuffled order.
func rowGain(row int) float32 {
	rank := uint32(row*13+20) & 31
	return math.Float32frombits((121<<2 + rank) << 21)
}

// mix is the SplitMix64 finalizer.
func mix(z uint64) uint64 {
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

// unit maps the top 31 bits into (0, 1].
func unit(random uint64) float32 { return (float32(int32(random>>33)) + 0.5) * 0x1p-31 }

// signed gives x the sign in the lowest bit, which no other draw uses.
func signed(x float32, random uint64) float32 {
	return math.Float32frombits(math.Float32bits(x) ^ uint32(random)<<31)
}

// gaussian is the Box-Muller transform over half a turn.
func gaussian(random uint64) float32 {
	radius := sqrt(ln(unit(random)) * -2)
	halfTurn := float32(float32(int32(uint32(random)>>8))*0x1p-24) - 0.5
	return radius * sin(halfTurn*3.14159265)
}

func sqrt(x float32) float32 { return float32(math.Sqrt(float64(x))) }

// ln splits x into 2^e * m, m near 1, and sums the series of 2*atanh((m-1)/(m+1)).
func ln(x float32) float32 {
	const rootHalf = 0x3f3504f3
	offset := int32(math.Float32bits(x)) - rootHalf
	m := math.Float32frombits(uint32(offset&0x7fffff) + rootHalf)
	t := (m - 1) / (m + 1)
	square := t * t
	series := float32(square*0.28571429) + 0.4
	series = float32(series*square) + 0.66666667
	series = float32(series*square) + 2
	return float32(series*t) + float32(float32(offset>>23)*0.69314718)
}

// sin is the Taylor series, for |x| ≤ π/2.
func sin(x float32) float32 {
	square := x * x
	series := float32(square*2.7557319e-6) - 1.9841270e-4
	series = float32(series*square) + 8.3333333e-3
	series = float32(series*square) - 0.16666667
	series = float32(series*square) + 1
	return series * x
}
