package matrix

import (
	"math"

	"github.com/quantscope/quantscope/internal/compute/device"
)

func dot(a, b []float32) float32 {
	var sum float64
	for i, v := range a {
		sum += float64(v) * float64(b[i])
	}
	return float32(sum)
}

func (Kernels) Gather(y, table device.Matrix, indices device.Buffer, add bool) error {
	for i, index := range device.View[int32](indices)[:y.Rows] {
		row := y.Row(i)
		for j, v := range table.Row(int(index)) {
			if add {
				v += row[j]
			}
			row[j] = v
		}
	}
	return nil
}

func (Kernels) ScaleColumns(y, x device.Matrix, factors device.Buffer) error {
	by := floats(factors)
	for i := range x.Rows {
		row := y.Row(i)
		for j, v := range x.Row(i) {
			row[j] = v * by[j]
		}
	}
	return nil
}

func (Kernels) Hadamard(x device.Matrix, size int) error {
	scale := float32(1 / math.Sqrt(float64(size)))
	for i := range x.Rows {
		row := x.Row(i)
		for half := 1; half < size; half *= 2 {
			for j := range row {
				if j&half == 0 {
					row[j], row[j+half] = row[j]+row[j+half], row[j]-row[j+half]
				}
			}
		}
		for j := range row {
			row[j] *= scale
		}
	}
	return nil
}

func (Kernels) Normalize(n device.Norm) error {
	weight, bias := floats(n.Weight), floats(n.Bias)
	for i := range n.X.Rows {
		x, y := n.X.Row(i), n.Y.Row(i)
		var mean, squares float64
		if n.Center {
			for _, v := range x {
				mean += float64(v)
			}
			mean /= float64(len(x))
		}
		for _, v := range x {
			squares += (float64(v) - mean) * (float64(v) - mean)
		}
		scale := 1 / math.Sqrt(squares/float64(len(x))+float64(n.Epsilon))
		for j, v := range x {
			if y[j] = float32((float64(v)-mean)*scale) * weight[j]; bias != nil {
				y[j] += bias[j]
			}
		}
	}
	return nil
}

func (k Kernels) Activate(a device.Activation) error {
	k.parallelFor(a.X.Rows, func(i int) {
		row := a.X.Row(i)
		for j, v := range row {
			x := float64(v)
			gate := x
			if a.Function == device.GELUTanh { // (1 + tanh(u))/2 is sigmoid(2u)
				gate = 2 * math.Sqrt(2/math.Pi) * (x + 0.044715*x*x*x)
			}
			if row[j] = float32(x / (1 + math.Exp(-gate))); a.Times.Rows > 0 {
				row[j] *= a.Times.Row(i)[j]
			}
		}
	})
	return nil
}

func (Kernels) Rope(r device.Rope) error {
	half := r.Angles.Cols / 2
	for i := range r.X.Rows {
		angles := r.Angles.Row(i % r.Angles.Rows)
		for head := r.X.Row(i); len(head) > 0; head = head[2*half:] {
			for j, cos := range angles[:half] {
				a, b, sin := head[j], head[j+half], angles[j+half]
				head[j], head[j+half] = a*cos-b*sin, b*cos+a*sin
			}
		}
	}
	return nil
}

func (k Kernels) Attend(a device.Attention) error {
	size, queries, keys := a.HeadSize, a.Q.Rows/a.Sequences, a.K.Rows/a.Sequences
	scale := 1 / math.Sqrt(float64(size))
	k.parallelFor(a.Q.Rows, func(i int) {
		first, scores := i/queries*keys, make([]float64, keys-queries+i%queries+1)
		for at := 0; at < a.Q.Cols; at += size {
			shared := at / size / (a.Q.Cols / a.K.Cols) * size
			peak, sum := math.Inf(-1), 0.0
			for j := range scores {
				scores[j] = scale * float64(dot(a.Q.Row(i)[at:][:size], a.K.Row(first + j)[shared:]))
				peak = max(peak, scores[j])
			}
			for j := range scores {
				scores[j] = math.Exp(scores[j] - peak)
				sum += scores[j]
			}
			y := a.Y.Row(i)[at:][:size]
			clear(y)
			for j, weight := range scores {
				for c, v := range a.V.Row(first + j)[shared:][:size] {
					y[c] += float32(weight/sum) * v
				}
			}
		}
	})
	return nil
}

func (Kernels) SumColumns(dst []device.ColumnSums, x, minus device.Matrix) error {
	clear(dst)
	for i := range x.Rows {
		for j, v := range x.Row(i) {
			if minus.Rows > 0 {
				v -= minus.Row(i)[j]
			}
			abs := math.Abs(float64(v))
			dst[j] = device.ColumnSums{Abs: dst[j].Abs + abs, Squares: dst[j].Squares + abs*abs, Peak: max(dst[j].Peak, abs)}
		}
	}
	return nil
}

func (k Kernels) Score(dst []device.TokenScore, reference, logits device.Matrix, targets device.Buffer) error {
	k.parallelFor(logits.Rows, func(i int) {
		rows, s := [2][]float32{reference.Row(i), logits.Row(i)}, device.TokenScore{}
		var normalizer [2]float64
		for side, row := range rows {
			for j, v := range row {
				if v > row[s.Top[side]] {
					s.Top[side] = int32(j)
				}
			}
			peak, sum := float64(row[s.Top[side]]), 0.0
			for _, v := range row {
				sum += math.Exp(float64(v) - peak)
			}
			normalizer[side] = peak + math.Log(sum)
			s.Loss[side] = normalizer[side] - float64(row[device.View[int32](targets)[i]])
		}
		for j, v := range rows[0] {
			logP := float64(v) - normalizer[0]
			s.KL += math.Exp(logP) * (logP - (float64(rows[1][j]) - normalizer[1]))
		}
		dst[i] = s
	})
	return nil
}
