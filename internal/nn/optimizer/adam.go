// Package optimizer has Adam, for one parameter and for many.
package optimizer

import "math"

// PyTorch's defaults.
const (
	beta1   = 0.9
	beta2   = 0.999
	epsilon = 1e-8
)

// Adam is one parameter's state in Kingma and Ba's optimizer. The zero value
// has taken no step.
type Adam struct {
	mean, square         float64
	meanSeen, squareSeen float64 // 1 - beta^steps, which undoes the start from 0
}

// Direction takes in a gradient. The parameter then falls by the learning rate
// times the result.
func (a *Adam) Direction(gradient float64) float64 {
	a.mean, a.meanSeen = average(a.mean, gradient, beta1), average(a.meanSeen, 1, beta1)
	a.square, a.squareSeen = average(a.square, gradient*gradient, beta2), average(a.squareSeen, 1, beta2)
	return a.mean / a.meanSeen / (math.Sqrt(a.square/a.squareSeen) + epsilon)
}

func average(old, value, beta float64) float64 { return float64(beta*old) + float64((1-beta)*value) }

// Descend returns value - rate*direction, within ±limit however wildly the optimizer diverges.
func Descend(value, rate, direction, limit float64) float32 {
	next := value - float64(rate*direction)
	if math.IsNaN(next) {
		next = value
	}
	return float32(min(max(next, -limit), limit))
}
