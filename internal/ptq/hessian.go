package ptq

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/quantscope/quantscope/internal/compute"
	"github.com/quantscope/quantscope/internal/compute/device"
)

// hessian is H = XᵀX, which says what any change to a row of the weight does to the
// output: an error e adds e·H·eᵀ to its squared error. It is kept in factors.
type hessian struct {
	order   []int32   // H's rows and columns are X's columns in this order
	damping []float64 // is added to its diagonal
	// H = root·rootᵀ and H⁻¹ = lower·upper. root and upper are upper triangles, and each other's inverses.
	root, upper, lower device.Matrix
	work               device.Matrix
}

// The damping is a share of the diagonal's mean, as in GPTQ, which makes a dead
// channel harmless. The shrinkage is a share of each channel's own entry: the fewer
// samples there are for each channel, the more of the correlations are chance, and
// with very few GPTQ becomes plain rounding.
const damping, shrinkage = 0.01, 1

var errSingular = errors.New("the layer's inputs give a Hessian that cannot be inverted, however it is damped")

func (r *Rounder) product(y, x, w device.Matrix) error {
	return r.kernels.MatMul(device.Linear{Y: y, X: x, W: w, Alpha: 1})
}

// hessian takes x through a transform. With largestFirst, the channels are in order of their power.
func (r *Rounder) hessian(ctx context.Context, memory *compute.Arena, x device.Matrix, t Transform, largestFirst bool) (*hessian, error) {
	n, chunk := x.Cols, min(x.Rows, 1024)
	sum, rows, columns := memory.Matrix(n, n), memory.Matrix(chunk, n), memory.Matrix(n, chunk)
	h := &hessian{root: memory.Matrix(n, n), upper: memory.Matrix(n, n), lower: memory.Matrix(n, n), work: memory.Matrix(n, n)}
	diagonal, sums, total, err := make([]float64, n), make([]device.ColumnSums, n), 0.0, memory.Err
	for first := 0; err == nil && first < x.Rows; first += chunk {
		count := min(chunk, x.Rows-first)
		part, transposed := rows.Window(0, count, 0, n), columns.Window(0, n, 0, count)
		err = cmp.Or(
			ctx.Err(), r.TransformInput(part, x.Window(first, count, 0, n), t), r.kernels.Transpose(transposed, part),
			r.addSquare(sum, transposed, first > 0, first+count == x.Rows), r.kernels.SumColumns(sums, part, device.Matrix{}),
		)
		for j := range sums {
			diagonal[j], total = diagonal[j]+sums[j].Squares, total+sums[j].Squares
		}
	}
	for j := range n {
		h.order = append(h.order, int32(j))
	}
	if largestFirst {
		slices.SortStableFunc(h.order, func(a, b int32) int { return cmp.Compare(diagonal[b], diagonal[a]) })
	}
	order := memory.Upload(device.Bytes(h.order), 1).Data
	if err = cmp.Or(err, memory.Err); err != nil {
		return nil, err
	}
	// Rounding can still leave a pivot below 0, which more damping cures.
	for times := 1.0; times < 1e4; times *= 10 {
		h.damping = h.damping[:0]
		for _, j := range h.order {
			h.damping = append(h.damping, times*damping*cmp.Or(total/float64(n), 1)+shrinkage*float64(n)/float64(x.Rows)*diagonal[j])
		}
		err = cmp.Or(
			r.kernels.Gather(h.work, sum, order, false), r.kernels.Transpose(h.root, h.work), r.kernels.Gather(h.work, h.root, order, false),
			r.kernels.Zero(h.root.Data), r.kernels.Zero(h.upper.Data), r.kernels.Zero(h.lower.Data),
			r.factor(ctx, h, 0, n),
		)
		if !errors.Is(err, errSingular) {
			break
		}
	}
	return h, err
}

// addSquare writes or adds x·xᵀ to y's upper half, in bands, and with mirror completes y from it.
func (r *Rounder) addSquare(y, x device.Matrix, add, mirror bool) (err error) {
	const band = 192
	for top := 0; err == nil && top < x.Rows; top += band {
		rows, rest := min(band, x.Rows-top), x.Rows-top
		err = r.kernels.MatMul(device.Linear{
			Y: y.Window(top, rows, top, rest), X: x.Window(top, rows, 0, x.Cols), W: x.Window(top, rest, 0, x.Cols), Alpha: 1, Add: add,
		})
		if err == nil && mirror && rest > rows {
			err = r.kernels.Transpose(y.Window(top+rows, rest-rows, top, rows), y.Window(top, rows, top+rows, rest-rows))
		}
	}
	return err
}

// factor is Cholesky's factorization of the channels from … to-1, and its inverse, by
// halves. So nearly all of the work is matrix products, and stays on the device.
func (r *Rounder) factor(ctx context.Context, h *hessian, from, to int) error {
	if to-from <= blockColumns {
		return cmp.Or(ctx.Err(), r.factorOnHost(h, from, to-from))
	}
	half := from + (to-from+blockColumns)/(2*blockColumns)*blockColumns
	first, second := [2]int{from, half - from}, [2]int{half, to - half}
	part := func(m device.Matrix, rows, cols [2]int) device.Matrix {
		return m.Window(rows[0], rows[1], cols[0], cols[1])
	}
	corner, scratch := part(h.root, first, second), part(h.work, second, first)
	err := r.factor(ctx, h, half, to)
	if err == nil {
		err = cmp.Or(
			r.product(corner, part(h.work, first, second), part(h.upper, second, second)),
			r.kernels.MatMul(device.Linear{Y: part(h.work, first, first), X: corner, W: corner, Alpha: -1, Add: true}),
			r.factor(ctx, h, from, half),
		)
	}
	return cmp.Or(err,
		r.product(scratch, part(h.lower, second, second), corner),
		r.kernels.MatMul(device.Linear{Y: part(h.lower, second, first), X: scratch, W: part(h.upper, first, first), Alpha: -1}),
		r.kernels.Transpose(part(h.upper, first, second), part(h.lower, second, first)),
	)
}

// factorOnHost does the n channels from first on, in float64.
func (r *Rounder) factorOnHost(h *hessian, first, n int) error {
	square := func(m device.Matrix) device.Matrix { return m.Window(first, n, first, n) }
	values, err := r.downloadTransposed(square(h.work))
	if err != nil {
		return err
	}
	var root, inverse [blockColumns][blockColumns]float64
	for j := n - 1; j >= 0; j-- {
		for i := j; i >= 0; i-- {
			rest := float64(values[i*n+j])
			for k := j + 1; k < n; k++ {
				rest -= root[i][k] * root[j][k]
			}
			if i < j {
				root[i][j] = rest / root[j][j]
			} else if root[j][j] = math.Sqrt(rest + h.damping[first+j]); !(root[j][j] > 0) {
				return errSingular
			}
		}
	}
	rootT, inverseT := make([]float32, n*n), make([]float32, n*n)
	for j := range n {
		inverse[j][j] = 1
		for i := j; i >= 0; i-- {
			for k := i + 1; k <= j; k++ {
				inverse[i][j] -= root[i][k] * inverse[k][j]
			}
			inverse[i][j] /= root[i][i]
			rootT[j*n+i], inverseT[j*n+i] = float32(root[i][j]), float32(inverse[i][j])
		}
	}
	return cmp.Or(
		r.uploadTransposed(square(h.root), rootT), r.uploadTransposed(square(h.upper), inverseT),
		r.kernels.Transpose(square(h.lower), square(h.upper)),
	)
}

// downloadTransposed takes a window too, which a plain download cannot.
func (r *Rounder) downloadTransposed(m device.Matrix) ([]float32, error) {
	values := make([]float32, m.Rows*m.Cols)
	staged, err := r.staging.Matrix(m.Cols, m.Rows)
	if err != nil {
		return nil, err
	}
	return values, cmp.Or(r.kernels.Transpose(staged, m), r.kernels.Download(device.Bytes(values), staged.Data))
}

func (r *Rounder) uploadTransposed(m device.Matrix, values []float32) error {
	staged, err := r.staging.Matrix(m.Cols, m.Rows)
	if err != nil {
		return err
	}
	return cmp.Or(r.kernels.Upload(staged.Data, device.Bytes(values)), r.kernels.Transpose(m, staged))
}
