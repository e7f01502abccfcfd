package optimizer

import (
	"math"
	"testing"
)

// The expected values follow Algorithm 1 of Kingma and Ba's paper.
func TestBothAdamsFollowThePaper(t *testing.T) {
	var one Adam
	var many VectorAdam
	var m, v float64
	for i, g := range []float64{3, -1, 0, 0.25, 8} {
		m, v = 0.9*m+0.1*g, 0.999*v+0.001*g*g
		steps := float64(i + 1)
		want := m / (1 - math.Pow(0.9, steps)) / (math.Sqrt(v/(1-math.Pow(0.999, steps))) + 1e-8)
		parameter := []float32{0}
		many.Step(parameter, []float32{float32(g)}, 0.5)
		if got := one.Direction(g); math.Abs(got-want) > 1e-12 || math.Abs(float64(parameter[0])+0.5*want) > 1e-6 {
			t.Errorf("step %v has the direction %v and moves by %v, want %v and %v", steps, got, parameter[0], want, -0.5*want)
		}
	}
}
