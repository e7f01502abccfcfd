package simd

import "math"

// rowLoops do the whole panels of a row. The method of the same name does the rest, and so defines them.
type rowLoops struct {
	max        func(x []float32) float32
	exp        func(y, x []float32, shift float32) float32
	gate       func(x []float32, linear, cubic float32)
	divergence func(a, b []float32, peakA, peakB, logSumA, logSumB float32) float32
	moments    func(x []float32, shift float32) (sum, squares float32)
	scale      func(y, x, w []float32, shift, gain float32)
	add        func(y, x []float32)
	butterfly  func(a, b []float32)
	rotate     func(a, b, cos, sin []float32)
}

// whole returns how many of x's values the assembly takes.
func (l *Loops) whole(x []float32) int {
	if l.rows == nil {
		return 0
	}
	return len(x) &^ (Panel - 1)
}

// Indices of constants, which begin with 1/n! for n = 0 … 6.
const (
	expMin = 7 + iota
	expMax
	log2E
	rounder
	ln2High
	ln2Low
	smallSquare
)

var constants = [...]float32{
	1, 1, 1. / 2, 1. / 6, 1. / 24, 1. / 120, 1. / 720,
	expMin: -88, expMax: 89, // these give 0 and +Inf
	log2E:   math.Log2E,
	rounder: 3<<22 + 127,                             // a sum with it is whole, and ends in the bits of an exponent
	ln2High: 355. / 512, ln2Low: math.Ln2 - 355./512, // so that n*ln2High is exact
	smallSquare: 1. / 16,
}

// exp is 2ⁿ·exp(r) for x = n·ln 2 + r, to 3e-7. What would be subnormal may be 0.
func exp(x float32) float32 {
	c := &constants
	if x < c[expMin] {
		x = c[expMin]
	} else if x > c[expMax] {
		x = c[expMax]
	}
	rounded := x*c[log2E] + c[rounder]
	n := rounded - c[rounder]
	r := x - n*c[ln2High] - n*c[ln2Low]
	return (1 + r*(1+r*expTail(r))) * math.Float32frombits(math.Float32bits(rounded)<<23)
}

// expTail is (exp(x) - 1 - x)/x² by Taylor's series, for a small x.
func expTail(x float32) float32 {
	c := &constants
	return c[2] + x*(c[3]+x*(c[4]+x*(c[5]+x*c[6])))
}

// Max returns the greatest value. With a NaN it may return any.
func (l *Loops) Max(x []float32) float32 {
	n, peak := l.whole(x), x[0]
	if n > 0 {
		peak = l.rows.max(x[:n])
	}
	for _, v := range x[n:] {
		if v > peak {
			peak = v
		}
	}
	return peak
}

// Exp writes y = exp(x - shift), and returns its sum.
func (l *Loops) Exp(y, x []float32, shift float32) float64 {
	n, sum := l.whole(x), 0.0
	if n > 0 {
		sum = float64(l.rows.exp(y, x[:n], shift))
	}
	for i := n; i < len(x); i++ {
		y[i] = exp(x[i] - shift)
		sum += float64(y[i])
	}
	return sum
}

// Gate multiplies x by sigmoid(linear·x + cubic·x³).
func (l *Loops) Gate(x []float32, linear, cubic float32) {
	n := l.whole(x)
	if n > 0 {
		l.rows.gate(x[:n], linear, cubic)
	}
	for i, v := range x[n:] {
		x[n+i] = v / (1 + exp(-(cubic*v*v+linear)*v))
	}
}

// Divergence sums q - p - p·d, where ln p = a - peakA - logSumA, q is likewise of b, and d = ln(q/p).
// Over whole distributions that is KL(p ‖ q). No term is negative, so nothing cancels between them,
// and for a small d a term is taken from the series of p·(exp(d) - 1 - d).
func (l *Loops) Divergence(a, b []float32, peakA, peakB, logSumA, logSumB float32) float64 {
	n, sum := l.whole(a), 0.0
	if n > 0 {
		sum = float64(l.rows.divergence(a[:n], b, peakA, peakB, logSumA, logSumB))
	}
	for i := n; i < len(a); i++ {
		u, v := a[i]-peakA, b[i]-peakB
		if p, d := exp(u-logSumA), (v-u)-(logSumB-logSumA); d*d < constants[smallSquare] {
			sum += float64(expTail(d) * (d * d) * p)
		} else {
			sum += float64(exp(v-logSumB) - p - p*d)
		}
	}
	return sum
}

// Moments returns the sums of x - shift and of its square.
func (l *Loops) Moments(x []float32, shift float32) (sum, squares float64) {
	n := l.whole(x)
	if n > 0 {
		first, second := l.rows.moments(x[:n], shift)
		sum, squares = float64(first), float64(second)
	}
	for _, v := range x[n:] {
		d := float64(v - shift)
		sum, squares = sum+d, squares+d*d
	}
	return sum, squares
}

// Scale writes y = (x - shift)·gain·w.
func (l *Loops) Scale(y, x, w []float32, shift, gain float32) {
	n := l.whole(x)
	if n > 0 {
		l.rows.scale(y, x[:n], w, shift, gain)
	}
	for i := n; i < len(x); i++ {
		y[i] = (x[i] - shift) * gain * w[i]
	}
}

// Add adds x to y.
func (l *Loops) Add(y, x []float32) {
	n := l.whole(x)
	if n > 0 {
		l.rows.add(y, x[:n])
	}
	for i := n; i < len(x); i++ {
		y[i] += x[i]
	}
}

// Butterfly replaces a and b by a + b and a - b.
func (l *Loops) Butterfly(a, b []float32) {
	n := l.whole(a)
	if n > 0 {
		l.rows.butterfly(a[:n], b)
	}
	for i := n; i < len(a); i++ {
		a[i], b[i] = a[i]+b[i], a[i]-b[i]
	}
}

// Rotate turns each point (a, b) by its angle.
func (l *Loops) Rotate(a, b, cos, sin []float32) {
	n := l.whole(a)
	if n > 0 {
		l.rows.rotate(a[:n], b, cos, sin)
	}
	for i := n; i < len(a); i++ {
		a[i], b[i] = a[i]*cos[i]-b[i]*sin[i], b[i]*cos[i]+a[i]*sin[i]
	}
}
