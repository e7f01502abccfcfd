package ptq

import (
	"math"

	"github.com/quantscope/quantscope/internal/compute/device"
)

// smooth returns the scales of SmoothQuant (Xiao et al., 2023):
//
//	s[j] = max|X[:, j]|^α / max|W[:, j]|^(1-α)
//
// With α = 1 every input channel peaks at 1, and the weight has all the outliers.
// With α = 0 it is the other way round.
func (r *Rounder) smooth(p Problem, inputs []device.ColumnSums, alpha float64) ([]float32, error) {
	n := len(inputs)
	x, w, columns := make([]float64, n), make([]float64, n), make([]device.ColumnSums, n)
	for _, weight := range p.Weights {
		if err := r.kernels.SumColumns(columns, weight.Float, device.Matrix{}); err != nil {
			return nil, err
		}
		for j := range n {
			x[j], w[j] = inputs[j].Peak, max(w[j], columns[j].Peak)
		}
	}
	x, w = revived(p.share(x)), revived(p.share(w))
	scales := make([]float32, n)
	for j := range scales {
		scales[j] = float32(math.Pow(x[j], alpha) / math.Pow(w[j], 1-alpha))
	}
	return scales, nil
}

// revived raises the sizes of dead channels. One that is silent in the samples
// may not be later, and a scale near 0 would then blow it up.
func revived(sizes []float64) []float64 {
	var logs, live float64
	alive := func(size float64) bool { return size > 0 && size <= math.MaxFloat32 }
	for _, size := range sizes {
		if alive(size) {
			logs, live = logs+math.Log(size), live+1
		}
	}
	typical := math.Exp(logs / max(live, 1))
	for j, size := range sizes {
		if sizes[j] = max(size, typical/100); !alive(size) {
			sizes[j] = typical
		}
	}
	return sizes
}
