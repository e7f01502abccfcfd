package diff

import (
	"math"
	"slices"

	"github.com/quantscope/quantscope/internal/numfmt"
)

// unscaledSQNR looks for what AWQ, SmoothQuant and cross-layer equalization do:
// they scale a layer's channels, and make up for it in its neighbour. On a grid of
// rows and columns it fits first ≈ second · rowGain · columnGain, by least squares.
// It returns the SQNR of that fit, or NaN if the gains explain little.
func unscaledSQNR(first, second []float32, length int) float64 {
	const least, most, rounds = 16, 96, 4
	all := len(first) / length
	rows, columns := min(all, most), min(length, most)
	if min(rows, columns) < least {
		return math.NaN()
	}
	x, y := make([]float32, rows*columns), make([]float32, rows*columns)
	for i := range x {
		place := i/columns*all/rows*length + i%columns*length/columns
		x[i], y[i] = first[place], second[place]
	}
	fitted := slices.Clone(y)
	for range rounds {
		for column := range columns {
			fitGain(x[column:], fitted[column:], rows, columns)
		}
		for row := range rows {
			fitGain(x[row*columns:], fitted[row*columns:], columns, 1)
		}
	}
	// Each gain fits some noise too, which is put back.
	after := sumsOf(x, fitted)
	after.noise /= (1 - 1/float64(rows)) * (1 - 1/float64(columns))
	// Gains also mend clipping a little, but at the cost of the typical value, and
	// the shrinking of a very coarse grid, but not by much.
	if after.nonFinite > 0 || after.sqnr() < max(sumsOf(x, y).sqnr()+1, 8) || !(medianError(x, fitted) < 0.85*medianError(x, y)) {
		return math.NaN()
	}
	return min(after.sqnr(), 140) // float32's own
}

// fitGain scales n values of y, a stride apart, to lie closest to x's.
func fitGain(x, y []float32, n, stride int) {
	var xy, yy float64
	for i := 0; i < n*stride; i += stride {
		xy, yy = xy+float64(float64(x[i])*float64(y[i])), yy+float64(float64(y[i])*float64(y[i]))
	}
	for i := 0; i < n*stride && numfmt.Finite(xy/yy); i += stride {
		y[i] = float32(float64(y[i]) * (xy / yy))
	}
}

func medianError(x, y []float32) float64 {
	errors := make([]float64, len(x))
	for i := range x {
		errors[i] = math.Abs(float64(y[i] - x[i]))
	}
	slices.Sort(errors)
	return errors[len(errors)/2]
}
