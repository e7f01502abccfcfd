// Package optimizer has Adam, for one parameter and for many.
package optimizer

import (
	"math"
	"slices"
)

// PyTorch's defaults.
const (
	beta1   = 0.9
	beta2   = 0.999
	epsilon = 1e-8
)

// moments takes a gradient into Kingma and Ba's two moving averages.
func moments[T float32 | float64](mean, square, gradient T) (T, T) {
	return T(beta1*mean) + T((1-beta1)*gradient), T(beta2*square) + T((1-beta2)*gradient*gradient) //nolint:unconvert // it forbids a fused multiply-add
}

// update is how far a parameter falls. The gains undo the averages' start from 0,
// and the first holds the learning rate too.
func update[T float32 | float64](mean, square, meanGain, squareGain T) T {
	return meanGain * mean / (T(math.Sqrt(float64(square*squareGain))) + epsilon)
}

// bias is 1 - beta^steps for each average: what it would be with gradients of 1.
type bias struct{ mean, square float64 }

func (b *bias) step(rate float64) (meanGain, squareGain float64) {
	b.mean, b.square = moments(b.mean, b.square, 1)
	return rate / b.mean, 1 / b.square
}

// Adam is one parameter's state. The zero value has taken no step.
type Adam struct {
	mean, square float64
	bias         bias
}

// Direction takes in a gradient. The parameter then falls by the learning rate
// times the result.
func (a *Adam) Direction(gradient float64) float64 {
	a.mean, a.square = moments(a.mean, a.square, gradient)
	meanGain, squareGain := a.bias.step(1)
	return update(a.mean, a.square, meanGain, squareGain)
}

// VectorAdam is [Adam] in float32, for many parameters that step together.
type VectorAdam struct {
	mean, square []float32
	bias         bias
}

// Clone returns a copy that can step without changing a.
func (a VectorAdam) Clone() VectorAdam {
	return VectorAdam{slices.Clone(a.mean), slices.Clone(a.square), a.bias}
}

// Step moves the parameters against their gradients.
func (a *VectorAdam) Step(parameters, gradients []float32, rate float64) {
	// A moment far too small to move a parameter becomes 0, because arithmetic on subnormals is slow.
	const negligible = 1e-30
	if a.mean == nil {
		a.mean, a.square = make([]float32, len(parameters)), make([]float32, len(parameters))
	}
	meanGain, squareGain := a.bias.step(rate)
	for i, g := range gradients {
		mean, square := moments(a.mean[i], a.square[i], g)
		if mean*mean < negligible {
			mean = 0
		}
		if square < negligible {
			square = 0
		}
		a.mean[i], a.square[i] = mean, square
		parameters[i] -= update(mean, square, float32(meanGain), float32(squareGain))
	}
}

// Descend returns value - rate*direction, within ±limit however wildly the optimizer diverges.
func Descend(value, rate, direction, limit float64) float32 {
	next := value - float64(rate*direction)
	if math.IsNaN(next) {
		next = value
	}
	return float32(min(max(next, -limit), limit))
}
