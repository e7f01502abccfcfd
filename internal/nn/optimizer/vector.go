package optimizer

import (
	"math"
	"slices"
)

// negligible is far below what can move a parameter. A moment that decays past
// it becomes 0, because arithmetic on subnormal numbers is slow.
const negligible = 1e-30

// VectorAdam is [Adam] for many parameters that step together, in a quarter of
// the memory. The zero value has taken no step.
type VectorAdam struct {
	mean, square         []float32
	meanSeen, squareSeen float64
}

// Clone returns a copy that can step without changing a.
func (a VectorAdam) Clone() VectorAdam {
	a.mean, a.square = slices.Clone(a.mean), slices.Clone(a.square)
	return a
}

// Step moves the parameters against their gradients.
func (a *VectorAdam) Step(parameters, gradients []float32, rate float64) {
	if a.mean == nil {
		a.mean, a.square = make([]float32, len(parameters)), make([]float32, len(parameters))
	}
	a.meanSeen, a.squareSeen = average(a.meanSeen, 1, beta1), average(a.squareSeen, 1, beta2)
	length, correction := float32(rate/a.meanSeen), float32(1/a.squareSeen)
	for i, g := range gradients {
		mean := float32(beta1*a.mean[i]) + float32((1-beta1)*g)
		square := float32(beta2*a.square[i]) + float32((1-beta2)*g*g)
		if mean*mean < negligible {
			mean = 0
		}
		if square < negligible {
			square = 0
		}
		a.mean[i], a.square[i] = mean, square
		parameters[i] -= length * mean / (float32(math.Sqrt(float64(square*correction))) + epsilon)
	}
}
