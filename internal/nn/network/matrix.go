package network

import "math"

// matrix is row-major.
type matrix struct {
	values        []float32
	rows, columns int
}

func newMatrix(rows, columns int) matrix {
	return matrix{make([]float32, rows*columns), rows, columns}
}

func (m matrix) row(i int) []float32 { return m.values[i*m.columns:][:m.columns] }

func (m matrix) transposed() matrix {
	t := newMatrix(m.columns, m.rows)
	for i := range m.rows {
		for j, v := range m.row(i) {
			t.values[j*m.rows+i] = v
		}
	}
	return t
}

// times returns the product m·b. It skips m's zeros, which are about half of
// all pixels, activations and gradients.
func (m matrix) times(b matrix) matrix {
	product := newMatrix(m.rows, b.columns)
	used := make([]int, m.columns)
	for i := range m.rows {
		addRows(product.row(i), m.row(i), b, used)
	}
	return product
}

// addRows adds to sum each row of b times its factor, four rows at a time.
// The conversions keep the compiler from fusing a multiply with an add. The
// race detector would slow it tenfold, to watch memory that is never shared
// while it is written.
//
//go:norace
func addRows(sum, factors []float32, b matrix, used []int) {
	count := 0
	for k, factor := range factors {
		used[count] = k
		if math.Float32bits(factor) != 0 {
			count++
		}
	}
	n := len(sum)
	for used = used[:count]; len(used) >= 4; used = used[4:] {
		f0, f1, f2, f3 := factors[used[0]], factors[used[1]], factors[used[2]], factors[used[3]]
		b0, b1, b2, b3 := b.values[used[0]*n:][:n], b.values[used[1]*n:][:n], b.values[used[2]*n:][:n], b.values[used[3]*n:][:n]
		for j := range sum {
			sum[j] += (float32(f0*b0[j]) + float32(f1*b1[j])) + (float32(f2*b2[j]) + float32(f3*b3[j]))
		}
	}
	for _, k := range used {
		for j, v := range b.values[k*n:][:n] {
			sum[j] += float32(factors[k] * v)
		}
	}
}

// exp is e^x for x ≤ 0, to about ten digits. The last bit of math.Exp depends
// on the processor, and training would magnify that.
func exp(x float64) float64 {
	const least = -40 // so small a probability is lost beside the others
	if !(x > least) {
		return 0
	}
	power := math.Round(x / math.Ln2)
	rest, series := x-float64(power*math.Ln2), 1.0
	for n := 9.0; n > 0; n-- {
		series = 1 + series*rest/n
	}
	return math.Ldexp(series, int(power))
}
