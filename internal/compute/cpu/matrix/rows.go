package matrix

import (
	"math"
	"math/bits"
	"slices"

	"github.com/quantscope/quantscope/internal/compute/cpu/matrix/simd"
	"github.com/quantscope/quantscope/internal/compute/device"
)

// eachRow shares out the rows of x, for work that is about cost passes over each.
func (k Kernels) eachRow(x view, cost int, work func(i int, s *scratch)) {
	height := max(1<<15/(cost*x.cols), 1)
	k.each(ceilDiv(x.rows, height), cost*x.rows*x.cols, func(part int, s *scratch) {
		for i := part * height; i < min((part+1)*height, x.rows); i++ {
			work(i, s)
		}
	})
}

func (k Kernels) Gather(y, table device.Matrix, indices device.Buffer, add bool) error {
	for i, index := range device.View[int32](indices)[:y.Rows] {
		if add {
			k.loops.Add(y.Row(i), table.Row(int(index)))
		} else {
			copy(y.Row(i), table.Row(int(index)))
		}
	}
	return nil
}

func (k Kernels) ScaleColumns(y, x device.Matrix, factors device.Buffer) error {
	to, from, by := viewOf(y), viewOf(x), floats(factors)
	k.eachRow(from, 1, func(i int, _ *scratch) { k.loops.Scale(to.row(i), from.row(i), by, 0, 1) })
	return nil
}

// sylvester is the Hadamard matrix as wide as a panel. Its corners are the smaller ones.
var sylvester = func() (h [simd.Panel * simd.Panel]float32) {
	for i := range h {
		h[i] = float32(1 - 2*(bits.OnesCount(uint(i/simd.Panel)&uint(i%simd.Panel))%2))
	}
	return h
}()

// Hadamard does the butterflies that are narrower than a panel as one product.
func (k Kernels) Hadamard(x device.Matrix, size int) error {
	rows, first := viewOf(x), min(size, simd.Panel)
	k.eachRow(rows, 4, func(i int, s *scratch) {
		row := rows.row(i)
		runs := func(values []float32) view { return view{values, len(row) / first, first, first} }
		old := s.scores.floats(len(row))
		copy(old, row)
		k.multiply(&product{c: runs(row), a: runs(old), b: panels{sylvester[:], simd.Panel, 0}, alpha: float32(1 / math.Sqrt(float64(size)))}, s)
		for half := first; half < size; half *= 2 {
			for at := 0; at < len(row); at += 2 * half {
				k.loops.Butterfly(row[at:at+half], row[at+half:])
			}
		}
	})
	return nil
}

func (k Kernels) Normalize(n device.Norm) error {
	y, x, weight, bias := viewOf(n.Y), viewOf(n.X), floats(n.Weight), floats(n.Bias)
	epsilon, center, count := float64(n.Epsilon), n.Center, float64(x.cols)
	k.eachRow(x, 1, func(i int, _ *scratch) {
		var mean float32
		sum, squares := k.loops.Moments(x.row(i), 0)
		if center { // again around the mean, which that corrects
			mean = float32(sum / count)
			sum, squares = k.loops.Moments(x.row(i), mean)
			mean, squares = mean+float32(sum/count), max(squares-sum*sum/count, 0)
		}
		k.loops.Scale(y.row(i), x.row(i), weight, mean, float32(1/math.Sqrt(squares/count+epsilon)))
		if bias != nil {
			k.loops.Add(y.row(i), bias[:x.cols])
		}
	})
	return nil
}

func (k Kernels) Activate(a device.Activation) error {
	x, times := viewOf(a.X), viewOf(a.Times)
	linear, cubic := 1.0, 0.0
	if a.Function == device.GELUTanh { // (1 + tanh(u))/2 is sigmoid(2u)
		linear = 2 * math.Sqrt(2/math.Pi)
		cubic = 0.044715 * linear
	}
	k.eachRow(x, 3, func(i int, _ *scratch) {
		row := x.row(i)
		if k.loops.Gate(row, float32(linear), float32(cubic)); times.rows > 0 {
			k.loops.Scale(row, row, times.row(i), 0, 1)
		}
	})
	return nil
}

func (k Kernels) Rope(r device.Rope) error {
	x, angles, half := viewOf(r.X), viewOf(r.Angles), r.Angles.Cols/2
	k.eachRow(x, 1, func(i int, _ *scratch) {
		cos := angles.row(i % angles.rows)
		for head := x.row(i); len(head) > 0; head = head[2*half:] {
			k.loops.Rotate(head[:half], head[half:], cos, cos[half:])
		}
	})
	return nil
}

// SumColumns is scalar, since squares of float32 need the range of float64.
func (k Kernels) SumColumns(dst []device.ColumnSums, x, minus device.Matrix) error {
	const width, height = simd.Wide, 64 // a block stays in the first-level cache
	values, others := viewOf(x), viewOf(minus)
	if others.rows == 0 {
		others = view{make([]float32, x.Cols), x.Rows, x.Cols, 0}
	}
	clear(dst)
	k.each(ceilDiv(x.Cols, width), 4*x.Rows*x.Cols, func(part int, _ *scratch) {
		for row := 0; row < values.rows; row += height {
			a, b := values.window(row, height, part*width, width), others.window(row, height, part*width, width)
			for j := range a.cols {
				sums := &dst[part*width+j]
				total, squares, peak := sums.Abs, sums.Squares, math.Float64bits(sums.Peak)
				for i := range a.rows {
					abs := math.Abs(float64(a.values[i*a.stride+j] - b.values[i*b.stride+j]))
					// Magnitudes are in the order of their bits, with NaN last.
					total, squares, peak = total+abs, squares+abs*abs, max(peak, math.Float64bits(abs))
				}
				*sums = device.ColumnSums{Abs: total, Squares: squares, Peak: math.Float64frombits(peak)}
			}
		}
	})
	return nil
}

// chunkLen is the most values that are summed in float32. Chunks are summed in float64.
const chunkLen = 512

func (k Kernels) Score(dst []device.TokenScore, reference, logits device.Matrix, targets device.Buffer) error {
	sides, truth := [2]view{viewOf(reference), viewOf(logits)}, device.View[int32](targets)
	k.eachRow(sides[0], 8, func(i int, s *scratch) {
		var score device.TokenScore
		var peak, logSum [2]float32
		for side, matrix := range sides {
			row, sum := matrix.row(i), 0.0
			top := k.argMax(row)
			for chunk := range slices.Chunk(row, chunkLen) {
				sum += k.loops.Exp(s.scores.floats(chunkLen), chunk, row[top])
			}
			score.Top[side], score.Loss[side] = int32(top), float64(row[top])-float64(row[truth[i]])+math.Log(sum)
			peak[side], logSum[side] = row[top], float32(math.Log(sum))
		}
		a, b := sides[0].row(i), sides[1].row(i)
		for at := 0; at < len(a); at += chunkLen {
			score.KL += k.loops.Divergence(a[at:min(at+chunkLen, len(a))], b[at:], peak[0], peak[1], logSum[0], logSum[1])
		}
		dst[i] = score
	})
	return nil
}

// argMax returns the first index of the greatest value. With a NaN it may return any.
func (k Kernels) argMax(x []float32) int {
	const step = 128
	best, peak := 0, x[0]
	for at := 0; at < len(x); at += step {
		if v := k.loops.Max(x[at:min(at+step, len(x))]); v > peak {
			best, peak = at, v
		}
	}
	return best + max(slices.Index(x[best:], peak), 0)
}
